"""`gated` on REDD as a user would train it: default settings, ten minutes, three seeds."""

import hashlib
import logging
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import pandas as pd
import typer

import nilm_tf
from nilm_tf.cli.backend import start_quietly
from nilm_tf.metrics import score_records
from reproductions.options import Out, option, run_command
from reproductions.provenance import describe_environment, describe_houses, environment
from reproductions.results import markdown_table, page, write_table

logger = logging.getLogger("reproductions.gated_redd")

SEEDS = (0, 1, 2)
# The lowest published MAE on house 1: SCANet (Chen et al., 2020), and the attention paper for the fridge.
BEST_PUBLISHED = {"microwave": 13.75, "fridge": 15.77, "dishwasher": 10.14}


@dataclass(frozen=True)
class ReddOptions:
    data: Annotated[Path, option("--data", "DATA", "REDD.")]
    out: Out = Path("results")
    minutes: Annotated[float, option("--max-minutes", "M", "The time for each seed; by default 10.")] = 10
    at_once: Annotated[bool, typer.Option("--at-once", help="Train the seeds side by side, sharing the cores.")] = False


def run(options: ReddOptions) -> None:
    """Train on houses 2 to 5 with `nilm-tf train --max-minutes`, and score house 1."""
    houses = nilm_tf.read(options.data, houses=[1, 2, 3, 4, 5])
    start_quietly()
    data = describe_houses(houses.values())
    settings = (data, options.minutes, options.at_once, nilm_tf.models.get("gated").recipe)
    folder = options.out / "cells" / f"gated_redd-{hashlib.sha256(repr(settings).encode()).hexdigest()[:16]}"

    def trained(seed: int) -> Path:
        path = folder / f"seed_{seed}.keras"
        if not path.exists():
            arguments = ["--houses", "2,3,4,5", "--max-minutes", options.minutes, "--seed", seed, "--out", path]
            line = [sys.executable, "-m", "nilm_tf", "train", options.data, *arguments]
            subprocess.run(list(map(str, line)), stdout=sys.stderr, check=True)
        return path

    with ThreadPoolExecutor(len(SEEDS) if options.at_once else 1) as pool:
        models = [nilm_tf.load(path) for path in list(pool.map(trained, SEEDS))]
    steps = [model.card.provenance["steps"][0] for model in models]
    cells = [
        {"model": "gated", "seed": seed, "steps": taken, **record}
        for seed, taken, model in zip(SEEDS, steps, models, strict=True)
        for record in score_records(model.evaluate(houses[1]))
    ]
    rows = [
        [
            str(name),
            f"{scores['mae'].mean():.1f}",
            ", ".join(f"{mae:.1f}" for mae in scores["mae"]),
            f"{BEST_PUBLISHED[name]:.2f}" if name in BEST_PUBLISHED else "not comparable",
            *(format(scores[column].mean(), spec) for column, spec in (("zero_mae", ".1f"), ("mr", ".2f"))),
        ]
        for name, scores in pd.DataFrame(cells).groupby("appliance", sort=False)
    ]
    record = environment()
    sharing = ", the three at once on shared cores" if options.at_once else ""
    markdown = page(
        "`gated` on REDD house 1, trained on houses 2 to 5",
        markdown_table(["Appliance", "MAE (W)", "By seed", "Best published", "Always-zero", "Match rate"], rows),
        notes=[
            f"Each seed trained for {options.minutes:g} minutes{sharing}, and took {', '.join(map(str, steps))} steps.",
            f"Measured by `python -m reproductions.gated_redd` on {describe_environment(record)}.",
        ],
    )
    write_table(options.out, "gated_redd", markdown, cells, {"data": data, "minutes": options.minutes, **record})


def main(argv: Sequence[str] | None = None) -> None:
    run_command(run, argv, ReddOptions)


if __name__ == "__main__":
    main()
