"""The `convert` command."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from nilm_tf.cli.options import Data, DataOptions, with_data_options
from nilm_tf.errors import NilmError

logger = logging.getLogger(__name__)


@with_data_options
def convert(
    data: Data,
    out: Annotated[
        Path,
        typer.Option(
            metavar="FILE", help="The .csv or .parquet file to write. {house} stands for each house's number."
        ),
    ],
    period: Annotated[int | None, typer.Option(metavar="S", help="Seconds per row. Default: the data's own.")] = None,
    *,
    options: DataOptions,
) -> None:
    """Write DATA as a plain table of watts on a regular time grid, one file a house."""
    from nilm_tf.data.detail import COARSEST_SECONDS
    from nilm_tf.data.readers import read_house
    from nilm_tf.data.writing import check_table_output, write_table

    request, sources = options.request(period), options.sources(data)
    if len(sources) > 1 and "{house}" not in str(out):
        raise NilmError(
            f"{data} has houses {', '.join(map(str, sources))}, and a table holds one. "
            f"Choose one with --houses, or write each with --out '{out.with_name('house_{house}' + out.suffix)}'."
        )
    files = {key: Path(str(out).replace("{house}", str(key))) for key in sources}
    for key, file in files.items():
        check_table_output(file, data, sources[key].path)
    for key, source in sources.items():
        house = read_house(source, request)
        if house.resolution > max(house.period, COARSEST_SECONDS):
            logger.warning(
                "%s: readings come %g s apart, so rows at %d s only repeat them, and are too coarse to disaggregate.",
                house.name,
                house.resolution,
                house.period,
            )
        write_table(house.to_frame(copy=False), files[key])
        logger.info("Wrote %s rows at %d s to %s", f"{len(house):,}", house.period, files[key])
