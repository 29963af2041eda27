"""Training settings of the GAN paper's three models, as plain data."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from nilm_tf.models.recipes import Recipe

NARROW_ENCODER = {"hidden_units": 128}
NARROW_GENERATOR = {"channels": (64, 64, 32, 16, 16)}


@dataclass(frozen=True)
class AutoencoderRecipe(Recipe):
    """Nesterov SGD on the mean squared error of real and synthetic windows. The defaults are Kelly's.

    Attributes:
        steps: The length of a run with no other limit. The rate falls tenfold at half and at three quarters of it.
        epoch_steps: Steps between validations. The best weights are restored at the end.
        synthetic_share: The share of each batch that is a synthetic aggregate.
        sizes: Sizes in place of the architecture's defaults. Those that a user chooses still come first.
    """

    batch_size: int = 64
    learning_rate: float = 0.1
    momentum: float = 0.9
    steps: int = 100_000
    epoch_steps: int = 1000
    synthetic_share: float = 0.5
    sizes: Mapping[str, Any] = field(default_factory=dict)

    def adapted(self, limited: bool, fine_tuning: bool) -> Self:
        if not limited:
            return self
        # At the published widths, minutes on a CPU allow only hundreds of updates.
        return replace(self, epoch_steps=250, sizes=NARROW_ENCODER)


@dataclass(frozen=True)
class AdversarialRecipe(AutoencoderRecipe):
    """First a generator against a discriminator, by Adam; then the encoder into the frozen generator, as above.

    Attributes:
        adversarial_steps: The length of the first stage, in a run with no other limit. Both rates fall fivefold at
            four fifths of it.
        generator_rate: Adam's rate for the generator.
        discriminator_rate: Its rate for the discriminator, which must keep ahead.
        adversarial_beta_1: The decay of Adam's first moment.
        class_weight: The weight of the cross-entropy of the encoder's class, beside the squared error.
    """

    adversarial_steps: int = 20_000
    generator_rate: float = 2e-4
    discriminator_rate: float = 1e-3
    adversarial_beta_1: float = 0.5
    class_weight: float = 0.05

    def adapted(self, limited: bool, fine_tuning: bool) -> Self:
        recipe = super().adapted(limited, fine_tuning)
        return replace(recipe, sizes=NARROW_ENCODER | NARROW_GENERATOR) if limited else recipe
