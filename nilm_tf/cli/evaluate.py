"""`nilm-tf evaluate`."""

import json

import typer

from nilm_tf import presets
from nilm_tf.cli.backend import Model, load_while_reading
from nilm_tf.cli.options import Data, DataOptions, Json, with_data_options


@with_data_options
def evaluate(data: Data, model: Model = presets.DEFAULT, as_json: Json = False, *, options: DataOptions) -> None:
    """Score a model against DATA's submeters, beside always-zero. Several houses are pooled."""
    from nilm_tf.data.readers import read_source, warn_of
    from nilm_tf.metrics import format_scores, score_records

    sources = options.sources(data)
    loaded, read = load_while_reading(
        model,
        lambda period, names: [
            read_source(each, options.request(period, appliances=names)) for each in sources.values()
        ],
    )
    for house, account in read:
        warn_of(house, account)
    scores = loaded.evaluate([house for house, _ in read])
    if as_json:
        cells = [{"model": loaded.card.model, **cell} for cell in score_records(scores)]
        typer.echo(json.dumps({"houses": list(sources), "period": loaded.card.period, "cells": cells}, indent=2))
    else:
        typer.echo(format_scores(scores))
