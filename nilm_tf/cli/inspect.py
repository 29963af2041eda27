"""The `inspect` command."""

import json

import typer

from nilm_tf.cli.options import Data, DataOptions, Json, with_data_options


@with_data_options
def inspect(data: Data, as_json: Json = False, *, options: DataOptions) -> None:
    """Say what DATA holds, how it was understood, and whether it is fine enough to disaggregate."""
    from nilm_tf.data.inspection import as_text, inspect_house

    request = options.request()
    houses = [inspect_house(key, source, request) for key, source in options.sources(data).items()]
    typer.echo(json.dumps({"houses": houses}, indent=2) if as_json else "\n\n".join(map(as_text, houses)))
