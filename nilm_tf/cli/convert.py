"""The `convert` command."""

from pathlib import Path
from typing import Annotated

import typer

from nilm_tf.cli.options import Data, DataOptions, with_data_options
from nilm_tf.files import check_output


@with_data_options
def convert(
    data: Data,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The .csv or .parquet file to write.")],
    period: Annotated[int | None, typer.Option(metavar="S", help="Seconds per row. Default: the data's own.")] = None,
    *,
    options: DataOptions,
) -> None:
    """Write DATA as a plain table of watts on a regular time grid."""
    from nilm_tf.data.writing import TABLE_SUFFIXES, write_table

    check_output(out, [data], TABLE_SUFFIXES)
    (house,) = options.read(data, period).values()
    write_table(house.to_frame(), out)
