"""Figure 8 of the attention paper."""

from collections.abc import Sequence

from reproductions.activation_figure import write_activation_figure
from reproductions.options import Options, run_command
from reproductions.protocols import UKDALE


def run(options: Options) -> None:
    """Draw each model's estimate over an activation of each UK-DALE appliance, with the models of table5."""
    write_activation_figure(8, UKDALE, options)


def main(argv: Sequence[str] | None = None) -> None:
    run_command(run, argv)


if __name__ == "__main__":
    main()
