"""The `nilm-tf` command: its subcommands, its notices and its exit status."""

import logging
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated

import typer

from nilm_tf.cli.convert import convert
from nilm_tf.cli.demo import demo
from nilm_tf.cli.disaggregate import disaggregate
from nilm_tf.cli.evaluate import evaluate
from nilm_tf.cli.export import export
from nilm_tf.cli.inspect import inspect
from nilm_tf.cli.stream import stream
from nilm_tf.cli.train import train
from nilm_tf.errors import NilmError
from nilm_tf.files import NO_ROOM
from nilm_tf.version import __version__

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

app.command()(demo)
app.command()(inspect)
app.command()(convert)
app.command()(train)
app.command()(disaggregate)
app.command()(evaluate)
app.command()(export)
app.command()(stream)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"nilm-tf {__version__}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Estimate each appliance's power from a home's one mains meter."""


@contextmanager
def talking_to_user(*packages: str) -> Iterator[None]:
    """Show the log of `nilm_tf` and of `packages` on standard error, and end a mistake with one message and exit 2."""
    handler = logging.StreamHandler()
    before = [(logger, logger.level, logger.propagate) for logger in map(logging.getLogger, ("nilm_tf", *packages))]
    for logger, _, _ in before:
        logger.addHandler(handler)
        logger.setLevel(logging.INFO)
        logger.propagate = False  # TensorFlow gives the root logger a handler, which would repeat each line.
    try:
        yield
    except NilmError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(2)
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        sys.stdout = None  # Or what is left in its buffer fails again at exit.
        typer.echo(f"Error: Cannot write the output: {error.strerror}. Make room, or send it elsewhere.", err=True)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        for logger, level, propagate in before:
            logger.removeHandler(handler)
            logger.setLevel(level)
            logger.propagate = propagate


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command line, and exit with its status."""
    with talking_to_user():
        app(args=arguments, prog_name="nilm-tf")
