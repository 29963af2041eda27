"""`nilm-tf demo`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from nilm_tf import presets
from nilm_tf.cli.backend import load_quietly
from nilm_tf.files import check_output

logger = logging.getLogger(__name__)


def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the files.")] = Path("nilm-demo"),
) -> None:
    """Disaggregate a simulated week with the preset, and write the meter's file, the estimates and a report."""
    from nilm_tf.data.simulator import simulate
    from nilm_tf.data.writing import write_table

    meter = out / "simulated_meter.csv"
    check_output(meter)
    model = load_quietly(presets.DEFAULT)
    from nilm_tf.outputs import format_usage, write_estimates

    house = simulate(houses=1, days=7, period=10)[1]
    write_table(house.to_frame()[["mains"]], meter)
    logger.info("Wrote %s.", meter)
    table = write_estimates(model, house, out / "simulated_estimates.csv", out / "report.html", simulated=True)
    typer.echo(f"A simulated week, by the preset {presets.DEFAULT}:\n\n{format_usage(table)}\n")
    typer.echo("For your own meter: nilm-tf disaggregate my_meter.csv --out estimates.csv --report report.html")
