"""The excerpts behind the committed results, and what a reader of those results must know about them."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Excerpt:
    """A third party's cut of a data set.

    Attributes:
        caveat: How it differs from the published data.
        not_comparable: Why an appliance's score cannot be set against the paper's.
    """

    data_set: str
    title: str
    caveat: str
    not_comparable: Mapping[str, str] = field(default_factory=dict)


_THIRTY_SECONDS = "In the 30 s excerpts, readings under 5 W were zeroed and appliances were clipped to the mains."

# By the start of the SHA-256 of `house_2.parquet`, which each of them has.
_EXCERPTS = {
    "6da8f523d2b6165a": Excerpt(
        "REDD",
        "the REDD excerpt",
        "The REDD excerpt has 4 to 19 days a house, with its gaps cut out and a nominal clock.",
        {
            "washing_machine": "the excerpt's house 3 holds both legs of the dryer (about 5 kW) and its house 1 only "
            "one, so a model that finds the whole dryer is scored as double"
        },
    ),
    "c540635b93882edd": Excerpt("REFIT", "the REFIT excerpt", _THIRTY_SECONDS),
    "e81812369f4eeb4f": Excerpt("UK-DALE", "the UK-DALE excerpt", _THIRTY_SECONDS),
}


def recognise(data: Path) -> Excerpt | None:
    """The excerpt that this folder holds, if it is a known one."""
    witness = data / "house_2.parquet"
    if not witness.is_file():
        return None
    with witness.open("rb") as file:
        return _EXCERPTS.get(hashlib.file_digest(file, "sha256").hexdigest()[:16])
