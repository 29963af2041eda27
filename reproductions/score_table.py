"""Tables 4 and 5: every model's scores beside the paper's."""

from reproductions.architectures import OURS, label
from reproductions.experiment import Experiment
from reproductions.options import Options
from reproductions.protocols import Protocol
from reproductions.published import COMPARED_MODELS, Scores
from reproductions.results import markdown_table, page, shown, spoken, write_table
from reproductions.scoring import (
    METRICS,
    NOT_COMPARABLE,
    Record,
    data_notes,
    mark_notes,
    marked,
    score_models,
    training_notes,
)

# What always answering zero scores wherever the appliance ran.
_ALWAYS_ZERO = {"sae": 1.0, "mr": 0.0}

_MATCH_RATE = (
    "The match rate is Equation 7, for which higher is better. The paper's text treats lower as better, and its "
    "values fit neither that equation nor one minus it throughout, so they cannot be ranked against these."
)


def write_score_table(number: int, protocol: Protocol, published: Scores, options: Options) -> None:
    experiment = Experiment(protocol, options, (*COMPARED_MODELS, OURS))
    records, fits = score_models(experiment, published)
    notes = [
        "Brackets hold the paper's values.",
        *data_notes(experiment, records),
        *training_notes(fits),
        *mark_notes(records),
        _MATCH_RATE,
    ]
    markdown = page(experiment.title(f"Table {number}"), _table(experiment, records), notes=notes)
    provenance = {**experiment.provenance(f"Table {number}"), "fits": fits}
    write_table(options.out, f"table{number}", markdown, records, provenance)


def _table(experiment: Experiment, records: list[Record]) -> str:
    cells = {(record["model"], record["appliance"]): record for record in records}
    columns = [[cells.get((model, name)) for model in experiment.models] for name in experiment.protocol.appliances]
    rows = []
    for metric, heading in METRICS.items():
        for row, model in enumerate(experiment.models):
            rows.append(["" if row else heading, label(model), *(_cell(column[row], metric) for column in columns)])
        rows.append(["", "Always zero", *(_always_zero(column[0], metric) for column in columns)])
    headings = [
        spoken(name).capitalize() + (f" {NOT_COMPARABLE}" if column[0] and column[0]["not_comparable"] else "")
        for name, column in zip(experiment.protocol.appliances, columns, strict=True)
    ]
    return markdown_table(["Metric", "Model", *headings], rows, labels=2)


def _cell(record: Record | None, metric: str) -> str:
    if record is None:
        return "no data"
    paper = record[f"paper_{metric}"]
    return marked(record, metric) + ("" if paper is None else f" ({shown(paper)})")


def _always_zero(record: Record | None, metric: str) -> str:
    if record is None:
        return "no data"
    if metric == "mae":
        return shown(record["zero_mae"])
    return shown(_ALWAYS_ZERO[metric] if record["zero_mae"] else None)
