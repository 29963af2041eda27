"""Writing houses in the folder layouts of REDD and UK-DALE."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from nilm_tf.data.house import House, Watts
from nilm_tf.files import PathLike, written_whole

_REDD_LABELS = {"fridge": "refrigerator", "dishwasher": "dishwaser"}
_UKDALE_LABELS = {"fridge": "fridge_freezer", "dishwasher": "dish_washer"}
_POWER_FACTOR = 0.9


def write_redd(houses: Mapping[int, House], folder: PathLike) -> Path:
    """Write `house_N` folders as in REDD's `low_freq`, with a reading per sample, and return `folder`.

    The mains and the washing machine are each split over two legs.
    """
    for number, house in houses.items():
        channels = _legs("mains", house.mains)
        for name, watts in house.appliances.items():
            if name == "washing_machine":
                channels += _legs("washer_dryer", watts)
            else:
                channels.append((_REDD_LABELS.get(name, name), watts))
        _write_channels(Path(folder, f"house_{number}"), house, channels, decimals=2)
    return Path(folder)


def write_ukdale(houses: Mapping[int, House], folder: PathLike) -> Path:
    """Write `house_N` folders as in UK-DALE, with a reading per sample, and return `folder`.

    Channels are in whole watts. Channel 1 is apparent power; the house's mains is the active column of `mains.dat`.
    """
    for number, house in houses.items():
        place, apparent = Path(folder, f"house_{number}"), house.mains / _POWER_FACTOR
        channels = [(_UKDALE_LABELS.get(name, name), watts) for name, watts in house.appliances.items()]
        _write_channels(place, house, [("aggregate", apparent), *channels], decimals=0)
        volts = np.full(len(house), 240, np.float32)
        _write_readings(place / "mains.dat", _unix_seconds(house).astype(float), [house.mains, apparent, volts], 2)
    return Path(folder)


def _legs(label: str, watts: Watts) -> list[tuple[str, Watts]]:
    return [(label, watts * np.float32(share)) for share in (0.6, 0.4)]


def _unix_seconds(house: House) -> np.ndarray:
    return int(house.start.timestamp()) + house.period * np.arange(len(house))


def _write_channels(place: Path, house: House, channels: Sequence[tuple[str, Watts]], decimals: int) -> None:
    for number, (_, watts) in enumerate(channels, 1):
        _write_readings(place / f"channel_{number}.dat", _unix_seconds(house), [watts], decimals)
    with written_whole(place / "labels.dat") as draft:
        draft.write_text("".join(f"{number} {label}\n" for number, (label, _) in enumerate(channels, 1)), "utf-8")


def _write_readings(path: Path, seconds: np.ndarray, columns: Sequence[Watts], decimals: int) -> None:
    readings = pd.DataFrame(np.column_stack(columns), index=seconds, dtype=float).dropna().round(decimals)
    with written_whole(path) as draft:
        (readings if decimals else readings.astype(int)).to_csv(draft, sep=" ", header=False)
