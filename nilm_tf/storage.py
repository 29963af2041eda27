"""The model file: a Keras archive of the networks, with the card beside them.

Loading reads the card, builds the networks from the registry and fills in their weights. It never deserialises
Keras's configuration, so a file can name no class or function, and runs no code.
"""

import json
import zipfile
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import keras

from nilm_tf import models
from nilm_tf.card import ModelCard
from nilm_tf.data.scaling import Scaling
from nilm_tf.errors import NilmError
from nilm_tf.files import PathLike, check_output, written_whole
from nilm_tf.models.scaled_network import ScaledNetwork

FORMAT_VERSION = 1
_CARD = "nilm_tf.json"


def write_model(path: PathLike, card: ModelCard, networks: Sequence[ScaledNetwork]) -> None:
    check_output(path, suffixes=(".keras",))
    record = {
        "format_version": FORMAT_VERSION,
        "card": asdict(card),
        "networks": [
            {"appliances": scaled.appliances, "sizes": scaled.sizes, "scaling": asdict(scaled.scaling)}
            for scaled in networks
        ],
    }
    with written_whole(path) as draft:
        _together(networks).save(draft.with_suffix(".keras"))
        draft.with_suffix(".keras").replace(draft)
        with zipfile.ZipFile(draft, "a", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(_CARD, json.dumps(record, indent=1))


def read_model(path: Path) -> tuple[ModelCard, list[ScaledNetwork]]:
    try:
        record = _read_record(path)
        card = ModelCard(**record["card"])
        networks = [
            ScaledNetwork(
                tuple(entry["appliances"]),
                models.build(card.model, **entry["sizes"]),
                entry["sizes"],
                Scaling(**entry["scaling"]),
            )
            for entry in record["networks"]
        ]
        _together(networks).load_weights(path)
    except NilmError:
        raise
    except (zipfile.BadZipFile, OSError, KeyError, TypeError, ValueError) as error:
        raise NilmError(
            f"{path} is damaged, or is not a model file. Copy it again, or make one with `nilm-tf train`."
        ) from error
    return card, networks


def _read_record(path: Path) -> dict[str, Any]:
    with zipfile.ZipFile(path) as archive:
        if _CARD not in archive.namelist():
            raise NilmError(
                f"{path} was not saved by nilm-tf. Give a file from `nilm-tf train` or `Disaggregator.save`."
            )
        if archive.testzip():
            raise zipfile.BadZipFile
        record: dict[str, Any] = json.loads(archive.read(_CARD))
    if record["format_version"] > FORMAT_VERSION:
        raise NilmError(
            f"{path} has format version {record['format_version']}, and this release reads up to version "
            f"{FORMAT_VERSION}. Upgrade nilm-tf."
        )
    return record


def _together(networks: Sequence[ScaledNetwork]) -> keras.Model:
    """The networks side by side, which is what `keras.saving.load_model` finds in the file."""
    inputs, outputs = [], []
    for number, scaled in enumerate(networks):
        scaled.network.name = f"network_{number}"
        inputs.append(keras.Input(scaled.network.input_shape[1:], name=f"mains_{number}"))
        outputs.append(scaled.network(inputs[-1]))
    return keras.Model(inputs, outputs, name="disaggregator")
