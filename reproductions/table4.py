"""Table 4 of the attention paper."""

from collections.abc import Sequence

from reproductions.options import Options, run_command
from reproductions.protocols import REDD
from reproductions.published import TABLE_4
from reproductions.score_table import write_score_table


def run(options: Options) -> None:
    """Train and score each model on REDD, beside the paper's Table 4. A second run continues the first."""
    write_score_table(4, REDD, TABLE_4, options)


def main(argv: Sequence[str] | None = None) -> None:
    run_command(run, argv)


if __name__ == "__main__":
    main()
