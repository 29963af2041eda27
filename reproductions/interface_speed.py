"""How long each command and the main public calls take, on a day and on a year of data."""

import logging
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Sequence
from pathlib import Path

from nilm_tf.cli.backend import start_quietly
from reproductions import interface_trials as trials
from reproductions.isolation import in_new_process, peak_bytes
from reproductions.options import run_command
from reproductions.provenance import describe_environment, environment
from reproductions.results import markdown_table, page, write_table
from reproductions.speed import Row, SpeedOptions

logger = logging.getLogger("reproductions.interface_speed")

DAYS = {"day": 1, "year": 365}
_TRIES = 2


def _command(folder: Path, arguments: str) -> tuple[float, int]:
    def run() -> None:
        with (folder / "mains.csv" if arguments == "stream" else Path(os.devnull)).open() as feed:
            line = [sys.executable, "-m", "nilm_tf", *arguments.split()]
            subprocess.run(line, cwd=folder, stdin=feed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)

    times = timeit.repeat(run, lambda: shutil.rmtree(folder / "out", ignore_errors=True), repeat=_TRIES, number=1)
    return min(times), peak_bytes(resource.RUSAGE_CHILDREN)


def _command_row(name: str, arguments: str, folders: dict[str, Path]) -> Row:
    logger.info("Timing nilm-tf %s.", name)
    figures = {size: in_new_process(_command, folder, arguments) for size, folder in folders.items()}
    peak = figures["year"][1] if "year" in figures else None
    return {"work": f"nilm-tf {name}", **{size: seconds for size, (seconds, _) in figures.items()}, "peak_bytes": peak}


def _calls(folder: Path, days: int) -> dict[str, float]:
    start_quietly()
    logging.disable()
    (folder / "out").mkdir(exist_ok=True)
    return {
        name: min(timeit.repeat(call, repeat=_TRIES, number=1)) for name, call in trials.calls(folder, days).items()
    }


def _line(row: Row) -> list[str]:
    peak = f"{row['peak_bytes'] / 1e9:.1f}" if row.get("peak_bytes") else ""
    return [row["work"], *(f"{row[size]:.3f}" if size in row else "" for size in DAYS), peak]


def run(options: SpeedOptions) -> None:
    """Time every command and the main calls. It takes about ten minutes, and needs an idle machine."""
    with tempfile.TemporaryDirectory() as scratch:
        folders = {size: Path(scratch, size) for size in DAYS}
        for size, folder in folders.items():
            in_new_process(trials.write_inputs, folder, DAYS[size])
        rows = [_command_row(*command, {"day": Path(scratch)}) for command in trials.commands_without_data().items()]
        rows += [_command_row(*command, folders) for command in trials.COMMANDS.items()]
        logger.info("Timing the Python calls.")
        calls = {size: in_new_process(_calls, folder, DAYS[size]) for size, folder in folders.items()}
    rows += [{"work": name, **{size: calls[size][name] for size in DAYS}} for name in calls["day"]]
    start_quietly()
    record = environment()
    markdown = page(
        f"Seconds for a simulated home at {trials.PERIOD} s, with the preset",
        markdown_table(["Command or call", "A day", "A year", "Peak (GB)"], map(_line, rows)),
        notes=[
            f"Each is the quicker of {_TRIES} tries, so a call leaves out imports and tracing. A command includes "
            "its start-up, and the first few take no data.",
            f"Measured by `python -m reproductions.interface_speed` on {describe_environment(record)}.",
        ],
    )
    write_table(options.out, "interface_speed", markdown, rows, {"data": "simulated", **record})


def main(argv: Sequence[str] | None = None) -> None:
    run_command(run, argv, SpeedOptions)


if __name__ == "__main__":
    main()
