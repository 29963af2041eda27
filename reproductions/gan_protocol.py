"""The GAN paper's use of UK-DALE, which is Kelly and Knottenbelt's, and what each budget leaves of its training."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

import nilm_tf
from nilm_tf import House
from reproductions.budgets import Training
from reproductions.protocols import UKDALE, Protocol

GAN_MODELS = ("autoencoder", "dcgan", "acgan")
GAN_APPLIANCES = ("washing_machine", "fridge")

# The houses that train, and the unseen house.
_HOUSES = {
    "washing_machine": ((1, 5), 2),
    "fridge": ((1, 2, 4), 5),
    "kettle": ((1, 2, 4), 5),
    "microwave": ((1, 2), 5),
    "dishwasher": ((1, 2), 5),
}
_ZONE = "Europe/London"
# The part of each house that trains, in local time. What follows it is the house's test data.
SPANS: Mapping[int | str, tuple[str, str]] = {
    1: ("2013-04-12", "2014-12-15"),
    2: ("2013-05-22", "2013-10-03 06:16:00"),
    4: ("2013-03-09", "2013-09-24 06:15:14"),
    5: ("2014-06-29", "2014-09-01"),
}


def kelly_protocol(appliance: str) -> Protocol:
    """The houses for one appliance. Any that Kelly and Knottenbelt did not study gets the microwave's."""
    seen, unseen = _HOUSES.get(appliance, _HOUSES["microwave"])
    return replace(UKDALE, train_houses=seen, test_houses=(unseen,), appliances=(appliance,), crop=None)


def split_at_span(key: int | str, house: House) -> tuple[House, House]:
    """A UK-DALE house's training span, and what follows it. Either may be empty."""
    moments = (pd.Timestamp(moment, tz=_ZONE if house.start.tz else None) for moment in SPANS[key])
    first, last = (max(-((house.start - moment) // pd.Timedelta(seconds=house.period)), 0) for moment in moments)
    return house[first:last], house[last:]


@dataclass(frozen=True)
class Shortening:
    """A shorter run of the three recipes, whose rates still fall at the same shares of its length.

    Attributes:
        steps: The autoencoder's, and each encoder's.
        adversarial_steps: Each generator's.
        sizes: Sizes in place of the narrow ones of any limited run.
    """

    steps: int
    adversarial_steps: int
    sizes: Mapping[str, Any] = field(default_factory=dict)

    def training(self, model: str) -> Training:
        """How a model with an `AutoencoderRecipe` or an `AdversarialRecipe` trains."""
        architecture = nilm_tf.models.get(model)
        recipe: Any = architecture.recipe.adapted(limited=True, fine_tuning=False)
        known = architecture.sizes_for(GAN_APPLIANCES[:1], UKDALE.period, {})
        sizes = {name: size for name, size in {**recipe.sizes, **self.sizes}.items() if name in known}
        recipe = replace(recipe, steps=self.steps, epoch_steps=max(self.steps // 12, 1), sizes={})
        if not isinstance(recipe, nilm_tf.models.AdversarialRecipe):
            return Training(recipe, sizes, self.steps)
        recipe = replace(recipe, adversarial_steps=self.adversarial_steps)
        return Training(recipe, sizes, (self.adversarial_steps, self.steps))


# By the budget's name. The paper budget shortens nothing.
SHORTENINGS = {
    "cpu": Shortening(steps=6000, adversarial_steps=5000),
    "demo": Shortening(steps=600, adversarial_steps=500, sizes={"filters": 4, "channels": (32, 32, 16, 8, 8)}),
}
