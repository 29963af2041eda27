"""Table 2 of the attention paper."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import nilm_tf
from nilm_tf.cli.backend import start_quietly
from reproductions.budgets import BUDGETS, Budget
from reproductions.options import Options, run_command
from reproductions.protocols import REDD
from reproductions.published import MODEL_1, MODEL_2, TABLE_2
from reproductions.results import markdown_table, page, write_table

TITLE = "Table 2: the training settings of each budget"

_HEADINGS = {
    "window": "Window (samples)",
    "max_epochs": "Most epochs",
    "batch_size": "Batch (windows)",
    "patience": "Patience (epochs)",
    "learning_rate": "Learning rate",
    "epoch_windows": "Windows per epoch",
    "validation_windows": "Validation windows",
    "active_share": "Share drawn from activations",
}


def settings(budget: Budget, model: str) -> dict[str, Any]:
    """What a fit within this budget is really given. None means all windows."""
    training = budget.training(model)
    window = nilm_tf.models.get(model).sizes_for(REDD.appliances[:1], REDD.period, training.sizes)["window"]
    used = {"window": window, **asdict(training.recipe)}
    if budget.cap and isinstance(training.steps, int):
        used["max_epochs"] = training.steps * used["batch_size"] // used["epoch_windows"]
    return used


def run(options: Options) -> None:
    """The settings that the code trains with, beside the paper's Table 2. Only --out matters."""
    start_quietly()
    columns = {}
    for name, budget in reversed(BUDGETS.items()):
        columns[name] = settings(budget, MODEL_1)
        if MODEL_2 in budget.model_caps:
            columns[f"{name}, Model 2"] = settings(budget, MODEL_2)
    cells = [
        {"setting": key, "published": TABLE_2.get(key), **{name: used[key] for name, used in columns.items()}}
        for key in _HEADINGS
    ]
    rows = [
        [heading, _shown(TABLE_2.get(key), "not stated"), *(_shown(used[key], "all") for used in columns.values())]
        for key, heading in _HEADINGS.items()
    ]
    table = markdown_table(["Setting", "Published", *columns], rows)
    notes = ["Every budget uses Adam on the mean squared error, and keeps the weights of the best validation loss."]
    provenance = {"title": TITLE, "versions": {"nilm_tf": nilm_tf.__version__}}
    write_table(options.out, "table2", page(TITLE, table, notes=notes), cells, provenance)


def _shown(value: float | None, otherwise: str) -> str:
    return otherwise if value is None else f"{value:,g}"


def main(argv: Sequence[str] | None = None) -> None:
    run_command(run, argv)


if __name__ == "__main__":
    main()
