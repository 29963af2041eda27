"""What the package knows about each kind of appliance."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Appliance:
    """A kind of appliance. The defaults serve any submeter that is not in `APPLIANCES`.

    Attributes:
        name: The name used in tables, commands and models.
        aliases: Other spellings, as `canonical_name` normalises them.
        on_watts: The threshold of on/off scores (Kelly and Knottenbelt, 2015).
        running_watts: The threshold of activations. It is lower for a kettle, since many draw under 2 kW.
        min_on_seconds: A shorter run is not an activation.
        min_off_seconds: A shorter pause does not end an activation.
        max_watts: The upper load limit of the energy confusion matrix.
        window_seconds: A window that holds one whole activation.
        mean_watts: The centre of the target's scaling, from Table 1 of the attention paper.
        std_watts: The spread of the target's scaling, from the same table.
    """

    name: str
    aliases: tuple[str, ...] = ()
    on_watts: float = 20
    running_watts: float = 20
    min_on_seconds: float = 30
    min_off_seconds: float = 60
    max_watts: float = 3000
    window_seconds: float = 3072
    mean_watts: float = 400
    std_watts: float = 700


MAINS_MEAN_WATTS = 522.0
MAINS_STD_WATTS = 814.0

_FRIDGE = ("refrigerator", "fridge_freezer", "fridgefreezer")
_WASHER = ("washer", "washer_dryer", "washingmachine", "clothes_washer")

APPLIANCES = {
    appliance.name: appliance
    for appliance in (
        Appliance("kettle", ("electric_kettle",), 2000, 500, 12, 0, 3100, 768, 700, 1000),
        Appliance("microwave", ("microwave_oven",), 200, 200, 12, 30, 3000, 1728, 500, 800),
        Appliance("fridge", _FRIDGE, 50, 50, 60, 12, 300, 3072, 200, 400),
        Appliance("dishwasher", ("dish_washer", "dishwaser"), 10, 10, 1800, 1800, 2500, 9216, 700, 1000),
        Appliance("washing_machine", _WASHER, 20, 20, 1800, 160, 2500, 6144, 400, 700),
    )
}

_NAMES = {alias: appliance.name for appliance in APPLIANCES.values() for alias in appliance.aliases}


def canonical_name(label: str) -> str:
    """The package's name for a label, such as `dishwasher` for `Dish Washer`."""
    name = re.sub(r"[\s_-]+", "_", label.strip().lower())
    return _NAMES.get(name, name)


def lookup(name: str) -> Appliance:
    """The table's entry for `name`, or general defaults for any other submeter."""
    return APPLIANCES.get(name) or Appliance(name)
