"""Every model's scores in an experiment, as flat records, and the notes that they need."""

import logging
from collections import defaultdict
from typing import Any

import numpy as np

from reproductions.architectures import is_joint, label
from reproductions.experiment import Experiment
from reproductions.provenance import describe_environment
from reproductions.published import Scores
from reproductions.results import shown, spoken

logger = logging.getLogger(__name__)

METRICS = {"mae": "MAE (W)", "sae": "SAE", "mr": "Match rate"}

UNDERTRAINED, NOT_COMPARABLE = "†", "‡"

Record = dict[str, Any]


def score_models(experiment: Experiment, published: Scores) -> tuple[list[Record], list[Record]]:
    """A record per model and appliance, and a record per fit."""
    cells = experiment.all_cells()
    records, fits = [], []
    for number, cell in enumerate(cells, 1):
        logger.info("Cell %d of %d.", number, len(cells))
        result = experiment.score(cell)
        fits.append(result["training"])
        for scores in result["scores"]:
            paper = published.get(cell.model, {}).get(scores["appliance"], {})
            records.append(
                {
                    "model": cell.model,
                    **scores,
                    **{f"paper_{metric}": paper.get(metric) for metric in METRICS},
                    "undertrained": is_undertrained(scores),
                    "not_comparable": _not_comparable(experiment, scores["appliance"]),
                    "steps": sum(result["training"]["steps"]),
                }
            )
    return records, fits


def is_undertrained(scores: Record) -> bool:
    """Whether a model fails to beat always answering zero. Where the appliance never ran, nothing can."""
    return bool(scores["zero_mae"]) and (scores["constant"] or scores["mae"] >= scores["zero_mae"])


def _not_comparable(experiment: Experiment, appliance: str) -> str | None:
    excerpt = experiment.test.excerpt
    return excerpt.not_comparable.get(appliance) if excerpt else None


def marked(record: Record, metric: str) -> str:
    """A score as text, marked if its model is undertrained."""
    return shown(record[metric]) + (UNDERTRAINED if record["undertrained"] else "")


def mark_notes(records: list[Record]) -> list[str]:
    """The meaning of each mark that these records get."""
    reasons = {record["appliance"]: record["not_comparable"] for record in records if record["not_comparable"]}
    notes = [
        f"{NOT_COMPARABLE} Not comparable with the paper's {spoken(name)}: {why}." for name, why in reasons.items()
    ]
    if any(record["undertrained"] for record in records):
        notes.insert(0, f"{UNDERTRAINED} Undertrained: its MAE is no better than always zero, or it is constant.")
    return notes


def data_notes(experiment: Experiment, records: list[Record]) -> list[str]:
    """What was trained on and scored on, and what the data lacks."""
    protocol, samples = experiment.protocol, max(record["samples"] for record in records)
    crop = f" (at most the first {protocol.crop:,} samples of each)" if experiment.is_cropped else ""
    sample = f"the same one sample in {experiment.every}, which is" if experiment.every > 1 else "all"
    notes = [
        f"Trained on {experiment.train}{crop} and scored on {experiment.test}, at {protocol.period} s, with seed "
        f"{experiment.options.seed}. Every row is scored on {sample} {samples:,} samples."
    ]
    if experiment.simulated:
        notes.append(
            "The simulated homes own the same machines and use them unusually often, so seconds of training suffice."
        )
    if experiment.is_stand_in:
        notes.append(
            f"This is not the paper's experiment on {protocol.data_set}, so its numbers are only for reference."
        )
    notes += dict.fromkeys(source.excerpt.caveat for source in (experiment.train, experiment.test) if source.excerpt)
    return notes + [f"No data for the {spoken(name)}: {reason}." for name, reason in experiment.missing.items()]


def training_notes(fits: list[Record]) -> list[str]:
    """How each model was trained, and on what machine. Models that trained alike share a note."""
    alike: dict[str, dict[str, None]] = defaultdict(dict)
    for fit in fits:
        alike[_training(fit)][label(fit["settings"]["model"])] = None
    machines = dict.fromkeys(map(describe_environment, fits))
    return [
        *(f"{', '.join(models)}: {training}." for training, models in alike.items()),
        f"Training took {sum(fit['seconds'] for fit in fits) / 60:,.0f} min by the clock, on {'; '.join(machines)}.",
    ]


def _training(fit: Record) -> str:
    settings, recipe = fit["settings"], fit["settings"]["recipe"]
    if is_joint(settings["model"]):
        return f"one network for all appliances, {sum(fit['steps']):,} steps; its estimates are capped at the mains"
    window = f" of {settings['sizes']['window']} samples" if "window" in settings["sizes"] else ""
    batches = f"{recipe['batch_size']:,} windows{window}"
    if settings["steps"] is None:
        return f"a network per appliance, in batches of {batches}, until its recipe stops it"
    stages = " and then ".join(f"{steps:,}" for steps in np.ravel(settings["steps"]))
    text = f"a network per appliance, up to {stages} steps of {batches}"
    if recipe.get("active_share"):
        text += f", one in {1 / recipe['active_share']:g} drawn from where the appliance is on"
    if recipe.get("validation_windows"):
        text += f"; the best weights on {recipe['validation_windows']:,} validation windows are kept"
    return text
