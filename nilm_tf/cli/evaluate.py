"""`nilm-tf evaluate`."""

import json

import typer

from nilm_tf import presets
from nilm_tf.cli.backend import Model, load_while_reading
from nilm_tf.cli.options import Data, DataOptions, Json, with_data_options


@with_data_options
def evaluate(data: Data, model: Model = presets.DEFAULT, as_json: Json = False, *, options: DataOptions) -> None:
    """Score a model against DATA's submeters, beside always-zero. Several houses are pooled."""
    from nilm_tf.metrics import format_scores, score_records

    sources = options.sources(data)
    loaded, houses = load_while_reading(model, sources.values(), options, submeters=True)
    scores = loaded.evaluate(houses)
    if as_json:
        cells = [{"model": loaded.card.model, **cell} for cell in score_records(scores)]
        typer.echo(json.dumps({"houses": list(sources), "period": loaded.card.period, "cells": cells}, indent=2))
    else:
        typer.echo(format_scores(scores))
