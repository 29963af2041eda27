"""What an earlier answer costs: the error of `nilm-tf stream` against its `--max-delay`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np

import nilm_tf
from nilm_tf import NilmError, presets
from nilm_tf.cli.backend import Model, load_quietly
from nilm_tf.cli.options import split
from nilm_tf.data.intake import loads_only
from nilm_tf.files import check_output
from nilm_tf.metrics import score_records, score_table
from reproductions.excerpts import recognise
from reproductions.options import Out, option, run_command
from reproductions.provenance import describe_houses, environment
from reproductions.results import markdown_table, page, write_table

DELAYS = (0, 60, 300, 900, 1800, 3600)


@dataclass(frozen=True)
class Options:
    data: Annotated[Path | None, option("--data", "DATA", "Homes with submeters; by default a simulated one.")] = None
    model: Model = presets.DEFAULT
    out: Out = Path("results")
    houses: Annotated[str | None, option("--houses", "2,3", "Score on these houses; by default all.")] = None
    samples: Annotated[int, option("--samples", "N", "Rows to score in all; by default 12,000.", min=1)] = 12_000


def run(options: Options) -> None:
    """Score the same random rows at each delay, each estimated only from the mains that a stream has seen by then."""
    check_output(options.out / "stream_delay.json")
    model = load_quietly(options.model)
    from nilm_tf.inference.lookahead import estimate_early
    from nilm_tf.streaming import Stream

    period, names = model.card.period, model.card.appliances
    if options.data:
        chosen = split(options.houses) if options.houses else None
        houses = nilm_tf.read(options.data, period, houses=chosen, appliances=names)
        excerpt = recognise(options.data)
        source = excerpt.title if excerpt else f"`{options.data.resolve().name}`"
    else:
        houses, source = dict(nilm_tf.simulate(1, 14, period).items()), "the simulated homes"
    metered = [name for name in names if any(name in house.appliances for house in houses.values())]
    if not metered:
        raise NilmError(f"Scoring needs a submeter for one of: {', '.join(names)}. Give other --data.")

    delays = sorted({Stream(model, limit).delay for limit in (*DELAYS, None)})
    truths, batches = [], []
    early: dict[int, list[Any]] = {delay: [] for delay in delays}
    for house in houses.values():
        batch = model.predict(house)
        mains = loads_only(house).mains
        known = np.flatnonzero(~np.isnan(mains))
        rows = np.sort(np.random.default_rng(0).permutation(known)[: -(-options.samples // len(houses))])
        truths.append(house.to_frame().iloc[rows].reindex(columns=names).to_numpy(np.float32).T)
        batches.append(batch.to_numpy()[rows].T)
        for delay in delays:
            early[delay].append(estimate_early(model.estimator, mains, rows, delay // period))

    def by_name(parts: Sequence[Any]) -> dict[str, Any]:
        return {name: np.concatenate([part[names.index(name)] for part in parts]) for name in metered}

    cells, lines = [], []
    for delay in delays:
        scores = score_table(by_name(truths), by_name(early[delay]))
        from_batch = score_table(by_name(batches), by_name(early[delay]))["mae"]
        cells += [
            {"model": model.card.model, "delay": delay, **cell, "mae_from_batch": float(from_batch[cell["appliance"]])}
            for cell in score_records(scores)
        ]
        figures = [f"{mae:.1f}" for mae in (*scores["mae"], scores["mae"].mean())]
        label = f"{delay:,} s" + " (default)" * (delay == delays[-1])
        lines.append([label, *figures, f"{scores['f1'].mean():.2f}", f"{from_batch.mean():.1f}"])
    lines.append(["Always zero", *(f"{mae:.1f}" for mae in (*scores["zero_mae"], scores["zero_mae"].mean())), "", ""])

    where = f"house{'s' * (len(houses) > 1)} {', '.join(map(str, houses))} of {source}"
    count = sum(truth.shape[1] for truth in truths)
    markdown = page(
        f"Mean absolute error in watts against the delay: `{Path(options.model).name}` on {where}",
        markdown_table(["Delay", *metered, "Mean", "Mean F1", "From batch"], lines),
        notes=[
            f"Every delay is scored on the same {count:,} rows of {period} s, drawn at random.",
            "From batch: the mean absolute difference from `predict`, in watts.",
        ],
    )
    provenance = {"data": where, "houses": describe_houses(houses.values()), "rows": count, "seed": 0, **environment()}
    write_table(options.out, "stream_delay", markdown, cells, provenance)


def main(argv: Sequence[str] | None = None) -> None:
    run_command(run, argv, Options)


if __name__ == "__main__":
    main()
