"""Every speed figure of the docs, as ratios measured in one run."""

import logging
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nilm_tf.cli.backend import start_quietly
from reproductions import speed_trials as trials
from reproductions.isolation import in_new_process, peak_bytes
from reproductions.options import Out, run_command
from reproductions.provenance import describe_environment, environment
from reproductions.published import MODEL_1, MODEL_2, MODEL_3, MODEL_4
from reproductions.results import markdown_table, page, write_table
from reproductions.speed_trials import BASELINE_WINDOWS, BATCH, DAY, ROUNDS, Figures

logger = logging.getLogger("reproductions.speed")

YEAR = 365 * DAY
Row = dict[str, Any]


@dataclass(frozen=True)
class SpeedOptions:
    out: Out = Path("results")


def _with_memory(trial: Callable[..., Figures], *arguments: Any) -> Figures:
    if trial is not trials.command:
        start_quietly()
    figures = trial(*arguments)
    return {"peak_bytes": peak_bytes(), **figures}


def _measure(trial: Callable[..., Figures], *arguments: Any) -> Figures:
    logger.info("Timing %s %s", trial.__name__, next((each for each in arguments if isinstance(each, str)), ""))
    return dict(in_new_process(_with_memory, trial, *arguments))


def _ratio(work: str, against: str, figures: Figures, target: float | None = None) -> Row:
    return {"work": work, "against": against, **figures, "ratio": figures["ours"] / figures["plain"], "target": target}


def _paper_models() -> list[Row]:
    plain = "its plain form"
    first = _measure(trials.prediction, MODEL_1, BASELINE_WINDOWS, BATCH, 14 * DAY)
    rows = [
        _ratio("Model 1, prediction", "the baseline", first, 20),
        _ratio("Model 2, prediction", plain, _measure(trials.prediction, MODEL_2, 600, 100, 1600)),
        _ratio("Model 2, training", plain, _measure(trials.training, MODEL_2, 100, 200)),
        _ratio("Model 3, prediction", plain, _measure(trials.prediction, MODEL_3, 1200, 100, 2 * DAY), 10),
        _ratio("Model 3, training", plain, _measure(trials.training, MODEL_3, 200, BATCH), 15),
        _ratio("Model 4, prediction", plain, _measure(trials.prediction, MODEL_4, 1200, 100, 2 * DAY)),
        _ratio("Model 4, training", plain, _measure(trials.training, MODEL_4, 200, BATCH)),
    ]
    fastest = max(row["ours"] for row in rows if row["work"].endswith("training"))
    feed = {**_measure(trials.pipeline, 1000), "plain": fastest}
    return [*rows, _ratio("The tf.data pipeline alone", "the fastest training step", feed, 20)]


def _gated() -> tuple[list[Row], list[Row]]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        _measure(trials.save_gated, folder, YEAR)
        calls, decade = _measure(trials.gated_prediction, folder, YEAR), _measure(trials.gated_decade, folder, YEAR)
        commands = {name: _measure(trials.command, folder, name) for name in ("hour", "day", "year")}

        def rates(through_command: bool, alone: Figures) -> Figures:
            figures = _measure(trials.gated_against_baseline, folder, YEAR, through_command)
            return {**figures, "peak_bytes": alone["peak_bytes"]}

        ratios = [
            _ratio("`gated`, four appliances, `predict`", "the baseline", rates(False, calls), 10_000),
            _ratio("`nilm-tf disaggregate`, a year", "the baseline", rates(True, commands["year"]), 2000),
        ]
    times = {
        "`predict`, an hour, first call": calls["first"],
        "`predict`, an hour": calls["hour"],
        "`predict`, a day": calls["day"],
        "`predict`, a year": calls["year"],
        f"`predict`, a year with {YEAR // 1750:,} gaps": calls["gaps"],
        "`predict`, a year, first call": decade["year"],
        "`predict`, ten years": decade["decade"],
        **{f"`nilm-tf disaggregate`, one {name}": figures["seconds"] for name, figures in commands.items()},
    }
    return ratios, [{"work": work, "seconds": seconds} for work, seconds in times.items()]


def _shown(ratio: float) -> str:
    return f"{ratio:,.0f}" if ratio >= 100 else f"{ratio:.1f}"


def _line(row: Row) -> list[str]:
    verdict = (
        "" if row["target"] is None else f"{row['target']:,}x, {'met' if row['ratio'] >= row['target'] else 'missed'}"
    )
    ratio = f"{_shown(row['ratio'])}x"
    spread = f"{_shown(row['lowest'])} to {_shown(row['highest'])}" if "lowest" in row else ""
    rates = [f"{row[side]:,.0f}" for side in ("plain", "ours")]
    return [row["work"], row["against"], *rates, ratio, spread, verdict, f"{row['peak_bytes'] / 1e9:.2f}"]


def run(options: SpeedOptions) -> None:
    """Time the models through the public interfaces. It takes about ten minutes, and needs an idle machine."""
    papers = _paper_models()
    ratios, times = _gated()
    start_quietly()
    record = environment()
    difference = max(row.get("difference", 0) for row in papers)
    header = ["Work", "Against", "Theirs (samples/s)", "Ours (samples/s)", "Ratio", "Range", "Target", "Peak (GB)"]
    markdown = page(
        "Speed, on simulated homes at 6 s",
        markdown_table(header, map(_line, [*papers, *ratios]), labels=2),
        markdown_table(
            ["`gated`, four appliances", "Seconds"], [[row["work"], f"{row['seconds']:.3f}"] for row in times]
        ),
        notes=[
            "The baseline is the plain Keras Model 1, window by window at batch 1000, with a network per appliance.",
            f"The two sides take {ROUNDS} turns each. Rates are medians, and the range is that of the turns' ratios.",
            "Plain forms of Models 2 to 4 run without XLA, 100 windows a pass in prediction and 50 in training.",
            f"Models 1 to 3 differ from their plain forms by at most {difference:.1e} of the target's scale.",
            "Peak memory is that of the whole process, which for the paper's models also runs the plain form.",
            f"Measured by `python -m reproductions.speed` on {describe_environment(record)}.",
        ],
    )
    write_table(options.out, "speed", markdown, [*papers, *ratios, *times], {"data": "simulated", **record})


def main(argv: Sequence[str] | None = None) -> None:
    run_command(run, argv, SpeedOptions)


if __name__ == "__main__":
    main()
