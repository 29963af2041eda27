"""Table 3 of the attention paper."""

import logging
from collections.abc import Sequence
from typing import Any

import nilm_tf
from nilm_tf import House, NilmError
from nilm_tf.cli.backend import start_quietly
from nilm_tf.cli.options import split
from nilm_tf.files import check_output
from reproductions.architectures import label, learns_from_one_submeter, resolve
from reproductions.budgets import PAPER
from reproductions.cells import Cell
from reproductions.options import Options, run_command
from reproductions.pace import measure_pace
from reproductions.provenance import describe_environment, environment
from reproductions.published import COMPARED_MODELS, TABLE_3, TABLE_3_WINDOWS
from reproductions.results import markdown_table, page, write_table

logger = logging.getLogger("reproductions.table3")

TITLE = f"Table 3: parameters, and the time to train on {TABLE_3_WINDOWS / 1e6:g} million windows"

_APPLIANCES = ("fridge",)


def count_parameters(model: str) -> int:
    """The weights of one appliance's network at its published sizes."""
    architecture = nilm_tf.models.get(model)
    return int(architecture.build(**architecture.sizes_for(_APPLIANCES, 6, {})).count_params())


def _measure(model: str, house: House) -> dict[str, Any]:
    logger.info("Timing %s.", label(model))
    training = PAPER.training(model)
    windows_per_second = training.recipe.batch_size / measure_pace(Cell(model, _APPLIANCES, [house], training)).step
    paper_parameters, paper_seconds = TABLE_3.get(model, (None, None))
    return {
        "model": model,
        "parameters": count_parameters(model),
        "paper_parameters": paper_parameters,
        "batch_size": training.recipe.batch_size,
        "windows_per_second": round(windows_per_second, 1),
        "seconds": round(TABLE_3_WINDOWS / windows_per_second),
        "paper_seconds": paper_seconds,
    }


def _row(cell: dict[str, Any]) -> list[str]:
    ours, paper = cell["parameters"], cell["paper_parameters"]
    return [
        label(cell["model"]),
        f"{ours:,}",
        f"{paper:,}" if paper else "",
        "" if not paper else "exact" if ours == paper else f"{ours / paper - 1:+.2%}",
        f"{cell['windows_per_second']:,.0f}",
        f"{cell['seconds']:,}",
        f"{cell['paper_seconds'] or ''}",
    ]


def run(options: Options) -> None:
    """Count and time each model at its published sizes, beside the paper's Table 3. Run it on an idle machine.
    Only --models and --out matter."""
    check_output(options.out / "table3.md")
    start_quietly()
    models = resolve(split(options.models or "") or COMPARED_MODELS)
    if others := [model for model in models if not learns_from_one_submeter(model)]:
        raise NilmError(f"{others[0]} does not train on the paper's windows, so it has no such time. Leave it out.")
    house = nilm_tf.simulate(houses=1, days=1)[1]
    cells, machine = [_measure(model, house) for model in models], environment()
    header = ["Model", "Parameters", "Paper's", "Difference", "Windows/s", "Time (s)", "Paper's time (s)"]
    notes = [
        "Our time is scaled up from a few seconds of full training steps on simulated windows, after compiling, on "
        f"{describe_environment(machine)}. The paper's is from one Tesla V100, so compare only the order.",
        "Models 2 and 3 train through their exact fast forms, which have the same weights and gradients.",
    ]
    markdown = page(TITLE, markdown_table(header, map(_row, cells)), notes=notes)
    write_table(options.out, "table3", markdown, cells, {"title": TITLE, **machine})


def main(argv: Sequence[str] | None = None) -> None:
    run_command(run, argv)


if __name__ == "__main__":
    main()
