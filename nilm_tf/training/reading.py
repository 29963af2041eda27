"""Reading no more of a data set than a recipe uses."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from nilm_tf.appliances import APPLIANCES, canonical_name
from nilm_tf.data.house import House
from nilm_tf.data.readers import read_house, read_source
from nilm_tf.data.readers.request import Request
from nilm_tf.data.readers.sources import Source
from nilm_tf.models.recipes import Recipe, RemixRecipe, WindowRecipe

logger = logging.getLogger(__name__)

# 400 MB over all houses. That is every circuit of REDD, and a few of the 53 of UK-DALE's house 1.
MOST_CIRCUIT_SAMPLES = 100_000_000


@dataclass(frozen=True)
class _Survey(Request):
    """A request that notes the submeters it turns down."""

    declined: list[str] = field(default_factory=list)

    def wants(self, appliance: str) -> bool:
        wanted, name = super().wants(appliance), canonical_name(appliance)
        if not wanted and name not in ("mains", "aggregate", *self.declined):
            self.declined.append(name)
        return wanted


def read_for_training(
    sources: Sequence[Source], request: Request, recipe: Recipe, asked: Collection[str] | None, known: Collection[str]
) -> list[House]:
    """The houses with the submeters that training needs. Remixing also gets other circuits, as memory allows.

    Args:
        sources: The houses, not yet read.
        request: How to read them.
        recipe: How the model trains.
        asked: The appliances to train, or None for the usual five.
        known: The appliances of the model that is being fine-tuned.
    """
    targets = frozenset([*APPLIANCES, *known] if asked is None else map(canonical_name, asked))
    needed = targets if isinstance(recipe, WindowRecipe) else targets | APPLIANCES.keys()
    surveys = [_Survey(**{**vars(request), "appliances": frozenset(needed)}) for _ in sources]
    houses = list(map(read_house, sources, surveys))
    found = targets & {name for house in houses for name in house.appliances}
    # If a target is missing, the other circuits are read too, so that the refusal can offer them.
    if not isinstance(recipe, RemixRecipe) and found and (asked is None or targets <= {*found, *known}):
        return houses

    room = MOST_CIRCUIT_SAMPLES
    for done, place in enumerate(sorted(range(len(houses)), key=lambda place: len(houses[place]))):
        others, samples = surveys[place].declined, len(houses[place])
        chosen = others[: room // (len(houses) - done) // samples]
        room -= len(chosen) * samples
        if len(chosen) < len(others):
            logger.info("%s: reading %d of its %d other circuits.", houses[place].name, len(chosen), len(others))
        if chosen:
            houses[place] = read_source(sources[place], replace(request, appliances=frozenset([*needed, *chosen])))[0]
    return houses
