"""Where an experiment's houses come from: the user's data, or simulated homes."""

import logging
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import nilm_tf
from nilm_tf import House, NilmError
from nilm_tf.data.simulator import write_redd, write_ukdale
from reproductions.busy_homes import HOUSES, PERIOD, busy_homes
from reproductions.excerpts import Excerpt, recognise
from reproductions.protocols import REDD, HouseIds, Protocol

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Source:
    """Some houses of one data set. Its title never holds a path."""

    title: str
    houses: Mapping[int | str, House]
    excerpt: Excerpt | None = None

    def only(self, ids: HouseIds) -> "Source":
        return replace(self, houses={key: self.houses[key] for key in ids})

    def __str__(self) -> str:
        return f"house{'s' if len(self.houses) > 1 else ''} {', '.join(map(str, self.houses))} of {self.title}"


def read_source(data: Path, ids: HouseIds, period: int, appliances: Sequence[str] | None = None) -> Source:
    """These houses of a file or folder, with every submeter unless `appliances` are named."""
    houses = nilm_tf.read(data, period, houses=list(ids), appliances=appliances)
    excerpt = recognise(data)
    return Source(excerpt.title if excerpt else f"`{data.resolve().name}`", houses, excerpt).only(ids)


def for_simulation(protocol: Protocol) -> Protocol:
    """The protocol for simulated homes. A short window needs a long period, and a short run many homes."""
    others = tuple(number for number in range(1, HOUSES + 1) if number not in protocol.test_houses)
    return replace(protocol, period=PERIOD, train_houses=others)


def simulated_source(protocol: Protocol) -> Source:
    """Simulated homes, written in the data set's own layout and read back, so that its real reader runs."""
    ids = tuple(dict.fromkeys([*protocol.train_houses, *protocol.test_houses]))
    if not set(ids) <= set(range(1, HOUSES + 1)):
        raise NilmError(f"The simulated houses are numbered 1 to {HOUSES}. Choose from them, or give --data.")
    logger.warning(
        "No --data was given, so the homes are simulated. For real results, get %s (%s) and give it as --data.",
        protocol.data_set,
        protocol.source,
    )
    region, write = ("us", write_redd) if protocol.data_set == REDD.data_set else ("uk", write_ukdale)
    homes = busy_homes(region, protocol.period)
    with tempfile.TemporaryDirectory() as scratch:
        folder = write({number: home for number, home in homes.items() if number in ids}, scratch)
        return replace(read_source(folder, ids, protocol.period), title="the simulated homes")
