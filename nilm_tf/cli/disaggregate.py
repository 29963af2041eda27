"""`nilm-tf disaggregate`."""

import logging
import os
from collections import Counter
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from nilm_tf import presets
from nilm_tf.cli.backend import Model, load_quietly, load_while_reading
from nilm_tf.cli.options import Data, DataOptions, with_data_options
from nilm_tf.errors import NilmError
from nilm_tf.files import check_output

logger = logging.getLogger(__name__)


class TableFormat(StrEnum):
    CSV = "csv"
    PARQUET = "parquet"


@with_data_options
def disaggregate(
    data: Data,
    out: Annotated[str, typer.Option(metavar="FILE", help="A .csv or .parquet file; for a folder of homes, a folder.")],
    model: Model = presets.DEFAULT,
    report: Annotated[Path | None, typer.Option(metavar="FILE.html", help="Also write a page about the home.")] = None,
    table_format: Annotated[
        TableFormat | None, typer.Option("--format", help="The format of an output folder's tables; by default csv.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run a folder of homes on this Dask scheduler.")
    ] = None,
    *,
    options: DataOptions,
) -> None:
    """Estimate each appliance's power from the mains. This needs no training and no submeters."""
    target = Path(out)
    named_as_folder = out.endswith(("/", os.sep)) or target.is_dir()
    if named_as_folder or (not target.suffix and (data.is_dir() or len(options.sources(data)) > 1)):
        if report:
            raise NilmError("A report describes one home. Choose it with --houses, and give --out a file.")
        _many_homes(data, target, model, f".{table_format or TableFormat.CSV}", scheduler, options)
    elif scheduler:
        raise NilmError("--scheduler shares out a folder of homes. Give --out a folder.")
    elif table_format and target.suffix.lower() != f".{table_format}":
        raise NilmError(f"--format is {table_format}, but --out is {out}. Give it a name that ends in .{table_format}.")
    else:
        _one_home(data, target, model, report, options)


def _one_home(data: Path, out: Path, model: str, report: Path | None, options: DataOptions) -> None:
    from nilm_tf.data.writing import check_table_output

    sources = options.sources(data)
    check_table_output(out, data, next(iter(sources.values())).path)
    check_output(out, [model])
    if report:
        check_output(report, [model, *filter(Path.is_file, [data])], (".html", ".htm"))
    if len(sources) > 1:
        raise NilmError(
            f"{data} has houses {', '.join(map(str, sources))}, and a table holds one. "
            "Choose one with --houses, or give --out a folder."
        )
    loaded, [house] = load_while_reading(model, sources.values(), options, submeters=bool(report))
    from nilm_tf.outputs import format_usage, write_estimates

    typer.echo(format_usage(write_estimates(loaded, house, out, report)))


def _many_homes(data: Path, out: Path, model: str, suffix: str, scheduler: str | None, options: DataOptions) -> None:
    sources = options.sources(data)
    loaded, path = load_quietly(model), presets.locate(model)
    from nilm_tf.fleet import plan_fleet, run_fleet
    from nilm_tf.integrations.cluster import run_fleet_on_cluster

    homes = plan_fleet(sources, options.request(loaded.card.period), path, out, suffix)
    counts: Counter[str] = Counter()
    for result in run_fleet_on_cluster(scheduler, path, homes) if scheduler else run_fleet(loaded, homes):
        counts[result.status] += 1
        if result.reason:
            logger.error("Failed: %s", result.reason)
    typer.echo(f"{counts['done']} done, {counts['skipped']} skipped as already finished, {counts['failed']} failed.")
    if counts["failed"]:
        raise NilmError(f"{counts['failed']} of {len(homes)} homes failed. Mend them and run this again.")
