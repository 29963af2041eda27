"""Table 1 of the attention paper."""

from collections.abc import Sequence

from nilm_tf import __version__
from nilm_tf.data.scaling import Scaling
from reproductions.options import Options, run_command
from reproductions.published import TABLE_1
from reproductions.results import markdown_table, page, spoken, write_table

TITLE = "Table 1: the scaling that Models 1 to 4 train with"


def _scaling(name: str) -> tuple[float | None, float]:
    scaling = Scaling.published(name)
    return (scaling.mains_mean, scaling.mains_std) if name == "mains" else (scaling.target_mean, scaling.target_std)


def run(options: Options) -> None:
    """The scaling that the code uses, beside the paper's Table 1. Only --out matters."""
    cells = [
        dict(zip(("series", "mean", "std", "paper_mean", "paper_std"), (name, *_scaling(name), *paper), strict=True))
        for name, paper in TABLE_1.items()
    ]
    rows = [
        [spoken(name).capitalize(), *(f"{watts:g}" for watts in (*_scaling(name), *paper))]
        for name, paper in TABLE_1.items()
    ]
    table = markdown_table(["Series", "Mean (W)", "Std (W)", "Paper's mean", "Paper's std"], rows)
    notes = ["These are constants taken over from Zhang et al. (2018), not statistics of the training data."]
    provenance = {"title": TITLE, "versions": {"nilm_tf": __version__}}
    write_table(options.out, "table1", page(TITLE, table, notes=notes), cells, provenance)


def main(argv: Sequence[str] | None = None) -> None:
    run_command(run, argv)


if __name__ == "__main__":
    main()
