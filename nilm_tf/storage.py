"""The model file: a Keras archive of the networks, with the card beside them.

Loading reads the card, builds the networks from the registry and fills in their weights. It never deserialises
Keras's configuration, so a file can name no class or function, and runs no code.
"""

import hashlib
import json
import math
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import h5py
import keras
import numpy as np

from nilm_tf import models
from nilm_tf.card import ModelCard
from nilm_tf.compatibility import make_weights_savable
from nilm_tf.data.scaling import Scaling
from nilm_tf.errors import NilmError
from nilm_tf.files import NO_ROOM, PathLike, check_output, written_whole
from nilm_tf.models.rebuilding import checked_sizes, rebuild
from nilm_tf.models.scaled_network import ScaledNetwork
from nilm_tf.presets import CARD

FORMAT_VERSION = 1
_WEIGHTS = "model.weights.h5"
# Files are written uncompressed. One that was zipped again may unpack to twice its size, and this much more.
_SPARE_BYTES = 1 << 24

Record = dict[str, Any]


class _Unreadable(NilmError):
    """A sound file, or a foreign one, that this release cannot use."""


def write_model(path: PathLike, card: ModelCard, networks: Sequence[ScaledNetwork]) -> None:
    check_output(path, suffixes=(".keras",))
    card.check()
    entries = [
        {"appliances": scaled.appliances, "sizes": scaled.sizes, "scaling": asdict(scaled.scaling)}
        for scaled in networks
    ]
    record = json.loads(json.dumps({"format_version": FORMAT_VERSION, "card": asdict(card), "networks": entries}))
    make_weights_savable()
    with written_whole(path) as draft:
        _together(networks).save(draft.with_suffix(".keras"))
        draft.with_suffix(".keras").replace(draft)
        with zipfile.ZipFile(draft, "a") as archive:
            archive.writestr(CARD, json.dumps({**record, "checksum": _checksum(record, archive)}, indent=1))


def read_model(path: Path) -> tuple[ModelCard, list[ScaledNetwork]]:
    try:
        with zipfile.ZipFile(path) as archive, TemporaryDirectory() as scratch:
            record = _read_record(path, archive)
            # HDF5 seeks, and every seek backwards inside an archive reads it again from the start.
            weights = Path(archive.extract(_WEIGHTS, scratch))
            card = ModelCard(**record["card"])
            card.check()
            networks = list(_build(path, card, record["networks"], _count_weights(weights)))
            _together(networks).load_weights(weights)
        if not all(np.isfinite(each.numpy()).all() for scaled in networks for each in scaled.network.weights):
            raise ValueError("Some weights are not finite.")
    except _Unreadable:
        raise
    except Exception as error:  # Four libraries parse these bytes, and each has errors of its own.
        if isinstance(error, OSError) and error.errno in NO_ROOM:
            raise NilmError(f"Cannot unpack {path}: {error.strerror}. Make room in the temporary folder.") from error
        raise NilmError(
            f"{path} is damaged or unreadable, or is not a model file. Copy it again, or make one with `nilm-tf train`."
        ) from error
    return card, networks


def _read_record(path: Path, archive: zipfile.ZipFile) -> Record:
    if CARD not in archive.namelist():
        raise _Unreadable(f"{path} was not saved by nilm-tf. Give a file from `nilm-tf train` or `Disaggregator.save`.")
    members = archive.infolist()
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        raise ValueError("Only deflation can be unpacked a piece at a time.")
    if sum(member.file_size for member in members) > 2 * path.stat().st_size + _SPARE_BYTES:
        raise ValueError("It unpacks to far more than weights could.")
    with archive.open(CARD) as card:
        record: Record = json.loads(card.read(archive.getinfo(CARD).file_size))
    if record["format_version"] > FORMAT_VERSION:
        raise _Unreadable(
            f"{path} has format version {record['format_version']}, and this release reads up to version "
            f"{FORMAT_VERSION}. Upgrade nilm-tf."
        )
    if record.pop("checksum", None) != _checksum(record, archive):
        raise _Unreadable(f"{path} was changed after it was saved. Copy the original again, or train it again.")
    return record


def _checksum(record: Record, archive: zipfile.ZipFile) -> str:
    """Ties the card to the weights. It shows up an edit, such as another period, that would silently spoil them."""
    return hashlib.sha256(json.dumps([record, archive.getinfo(_WEIGHTS).CRC], sort_keys=True).encode()).hexdigest()


def _count_weights(path: Path) -> int:
    """How many numbers an HDF5 file holds. Anything but plain arrays that lie whole within it raises."""
    with h5py.File(path, "r") as store:
        links: dict[str, Any] = {}
        store.visititems_links(links.__setitem__)
        if not all(isinstance(link, h5py.HardLink) for link in links.values()):
            raise ValueError("It links to something else.")
        arrays = [item for item in map(store.__getitem__, links) if isinstance(item, h5py.Dataset)]
        if any(each.external or each.is_virtual or each.chunks or each.dtype.kind not in "biuf" for each in arrays):
            raise ValueError("An array is stored elsewhere, is filtered, or is not of numbers.")
        if sum(array.nbytes for array in arrays) > path.stat().st_size:
            raise ValueError("The arrays are larger than the file.")
        return sum(array.size for array in arrays)


def _build(path: Path, card: ModelCard, entries: list[Record], weights: int) -> Iterator[ScaledNetwork]:
    """The networks of a file, which together have exactly as many weights as it holds."""
    if card.model not in models.names():
        raise _Unreadable(
            f"{path} holds a model named {card.model!r}, which is not registered. Upgrade nilm-tf, or if it is your "
            "own, call nilm_tf.models.register before loading."
        )
    if [name for entry in entries for name in entry["appliances"]] != card.appliances:
        raise ValueError("The networks are not those of the appliances.")
    architecture = models.get(card.model)
    for entry in entries:
        appliances, scaling = tuple(entry["appliances"]), Scaling(**entry["scaling"])
        sizes = checked_sizes(architecture, appliances, card.period, entry["sizes"])
        network = rebuild(architecture, sizes, weights)
        weights -= network.count_params()
        outputs = network.output_shape[-1] if isinstance(architecture.geometry, models.AnyLength) else 1
        offsets, spreads = (scaling.mains_mean or 0, scaling.target_mean), (scaling.mains_std, scaling.target_std)
        if outputs != len(appliances) or not all(map(math.isfinite, offsets + spreads)) or min(spreads) <= 0:
            raise ValueError("A network does not suit its appliances or its scaling.")
        yield ScaledNetwork(appliances, network, sizes, scaling)
    if weights:
        raise ValueError("Some weights belong to no network.")


def _together(networks: Sequence[ScaledNetwork]) -> keras.Model:
    """The networks side by side, which is what `keras.saving.load_model` finds in the file."""
    inputs, outputs = [], []
    for number, scaled in enumerate(networks):
        scaled.network.name = f"network_{number}"
        inputs.append(keras.Input(scaled.network.input_shape[1:], name=f"mains_{number}"))
        outputs.append(scaled.network(inputs[-1]))
    return keras.Model(inputs, outputs, name="disaggregator")
