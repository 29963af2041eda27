"""`nilm-tf train`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from nilm_tf.cli.backend import start_quietly
from nilm_tf.cli.options import DataOptions, split, with_data_options
from nilm_tf.errors import NilmError
from nilm_tf.files import check_output


@with_data_options
def train(
    data: Annotated[list[Path], typer.Argument(metavar="DATA...", help="Files or folders with submeters.")],
    out: Annotated[Path, typer.Option(metavar="MODEL.keras", help="Where to save the model.")],
    model: Annotated[str, typer.Option(metavar="NAME", help="The architecture.")] = "gated",
    appliances: Annotated[
        str | None, typer.Option(metavar="a,b", help="What to estimate; by default those of the usual five in DATA.")
    ] = None,
    period: Annotated[int | None, typer.Option(metavar="S", help="Seconds per sample; by default DATA's own.")] = None,
    max_minutes: Annotated[float | None, typer.Option(metavar="M", help="Stop after this long.")] = None,
    steps: Annotated[
        str | None, typer.Option(metavar="N", help="Stop after N updates. A model with two stages also takes N,N.")
    ] = None,
    batch_size: Annotated[int | None, typer.Option(metavar="N", min=1, help="Windows per update.")] = None,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="The same seed gives the same model.")] = 0,
    start_from: Annotated[
        str | None, typer.Option("--from", metavar="MODEL", help="Fine-tune this model file or preset.")
    ] = None,
    mixed_precision: Annotated[
        bool, typer.Option("--mixed-precision", help="Train in half precision, which is faster on a GPU.")
    ] = False,
    *,
    options: DataOptions,
) -> None:
    """Train a model on homes with submeters. After an interruption, the same command resumes."""
    check_output(out, [*filter(Path.is_file, data), *filter(None, [start_from])], (".keras",))
    if steps is not None and not all(count.isdecimal() for count in split(steps)):
        raise NilmError(f"--steps is {steps}. Give a whole number above 0.")
    counts = None if steps is None else [int(count) for count in split(steps)]
    chosen = None if appliances is None else split(appliances)
    sources = [source for path in data for source in options.sources(path).values()]
    request = options.request(period)

    start_quietly()
    from nilm_tf import models
    from nilm_tf.disaggregator import Disaggregator, load
    from nilm_tf.training.fitting import check_limits
    from nilm_tf.training.reading import read_for_training
    from nilm_tf.training.step import available_devices

    check_limits(max_minutes, counts)
    is_chief = available_devices().is_chief  # A cluster must be joined before any model is built.
    start = load(start_from) if start_from else None
    recipe = models.get(start.card.model if start else model).recipe.adapted(bool(counts or max_minutes), bool(start))
    recipe = replace(recipe, batch_size=batch_size or recipe.batch_size)
    if start and period is None:
        request = replace(request, period=start.card.period)
    houses = read_for_training(sources, request, recipe, chosen, start.card.appliances if start else ())
    trained = Disaggregator(
        model, chosen, period=period, seed=seed, recipe=recipe, start_from=start, mixed_precision=mixed_precision
    )
    card = trained.fit(houses, max_minutes=max_minutes, steps=counts, save_to=out).card
    if is_chief:
        taken = ",".join(map(str, card.provenance["steps"]))
        typer.echo(
            f"Saved {out}: {card.model} for {', '.join(card.appliances)} at {card.period} s, after {taken} steps."
        )
        if max_minutes:
            typer.echo(f"To repeat this run, give --steps {taken} in place of --max-minutes.")
