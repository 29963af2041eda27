"""Reading meter data, recognised by its content, into houses."""

import logging
import lzma
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import tzinfo
from pathlib import Path

import pandas as pd
import pyarrow as pa

from nilm_tf.data.house import House
from nilm_tf.data.readers.account import Account
from nilm_tf.data.readers.request import Moment, Names, Request
from nilm_tf.data.readers.sources import Key, Source, find_houses
from nilm_tf.data.readers.table import read_table
from nilm_tf.data.readers.typed import from_pandas
from nilm_tf.errors import NilmError
from nilm_tf.files import PathLike

logger = logging.getLogger(__name__)

_DAMAGE = (OSError, EOFError, UnicodeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowException)


def read(
    path: PathLike,
    period: int | None = None,
    *,
    houses: Key | Iterable[Key] | None = None,
    appliances: Names | None = None,
    mains: Names | None = None,
    unit: str | None = None,
    timezone: str | tzinfo | None = None,
    day_first: bool | None = None,
    start: Moment | None = None,
    end: Moment | None = None,
) -> dict[Key, House]:
    """Read a meter's export, or a data set, onto a regular grid of watts.

    Args:
        path: A CSV, Parquet or NILMTK HDF5 file; a folder of tables; or a REDD or UK-DALE folder, or one of its houses.
        period: Seconds per sample. By default 3 for REDD, 6 for UK-DALE, 8 for REFIT, else the usual interval.
        houses: The houses to read. By default, all.
        appliances: The submeters to read, of those that a house has. By default all; `()` reads the mains alone.
        mains: The mains column, or the phases to sum, where their names do not say.
        unit: The unit of columns that state none: `W`, `kW`, `Wh` or `kWh`.
        timezone: The zone of timestamps that have none, and the zone that times are shown in.
        day_first: Whether 01/04/2026 is in April.
        start: The first time to read.
        end: The time to stop before.

    Returns:
        Each house, by the number in its name (`house_2` is 2), or else by name. A lone file with no number is house 1.

    Raises:
        NilmError: The data cannot be read, or can be read in more than one way.
    """
    request = Request.of(
        period,
        appliances=appliances,
        mains=mains,
        unit=unit,
        timezone=timezone,
        day_first=day_first,
        start=start,
        end=end,
    )
    return {key: read_house(source, request) for key, source in select_houses(path, houses).items()}


def read_pandas(
    data: pd.Series | pd.DataFrame,
    period: int | None = None,
    *,
    name: str = "house",
    mains: Names | None = None,
    unit: str | None = None,
    timezone: str | tzinfo | None = None,
) -> House:
    """The work of `House.from_pandas`."""
    request, account = Request.of(period, mains=mains, unit=unit, timezone=timezone), Account()
    with _blaming(f"The {type(data).__name__}"):
        house = read_table(from_pandas(data), name, None, request, account)
    warn_of(house, account)
    # pandas 2 takes one zone from two libraries as two zones, and would join the caller's data to ours in UTC.
    if (zone := getattr(data.index, "tz", None)) and str(zone) == str(house.start.tz):
        return replace(house, start=house.start.tz_convert(zone))
    return house


def select_houses(path: PathLike, houses: Key | Iterable[Key] | None = None) -> dict[Key, Source]:
    """The houses at `path`, or those of them that are asked for, not yet read."""
    with _blaming(path):
        found = find_houses(Path(path).expanduser())
        if houses is None:
            return found
        chosen = {}
        for house in [houses] if isinstance(houses, int | str) else houses:
            name = str(house).lower().removeprefix("house").strip(" _")
            key = next((key for key in found if str(key).lower() in (name, str(house).lower())), None)
            if key is None:
                raise NilmError(f"It has no house {house}. Choose from {', '.join(map(str, found))}.")
            chosen[key] = found[key]
        return chosen


def read_source(source: Source, request: Request) -> tuple[House, Account]:
    """One house, with the account of what was understood."""
    account = Account()
    with _blaming(source.path):
        return source.read(request, account), account


def read_house(source: Source, request: Request) -> House:
    """One house, with a warning in the log for whatever was left out."""
    house, account = read_source(source, request)
    warn_of(house, account)
    return house


def warn_of(house: House, account: Account) -> None:
    """Log whatever reading the house left out."""
    for warning in account.warnings():
        logger.warning("%s: %s", house.name, warning)


@contextmanager
def _blaming(what: PathLike) -> Iterator[None]:
    """Put the data's name on any refusal, and refuse a damaged file without quoting its lines."""
    try:
        yield
    except NilmError as error:
        raise NilmError(f"{what}: {error}") from None
    except _DAMAGE as error:
        reason = getattr(error, "strerror", None) or "The file is damaged, cut short or not a table"
        raise NilmError(f"{what}: {reason}. Check that it opens elsewhere, or copy it again.") from error
