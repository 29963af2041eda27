"""Training settings, as plain data."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from nilm_tf.data.remix.remixer import Mix


@dataclass(frozen=True)
class Recipe:
    """What every way of training has.

    Attributes:
        batch_size: Windows per update, over all devices.
        learning_rate: The optimiser's rate, or its peak.
    """

    batch_size: int
    learning_rate: float

    def adapted(self, limited: bool, fine_tuning: bool) -> Self:
        """The settings for a run that is limited by time or steps, or that continues from a trained model."""
        return self


@dataclass(frozen=True)
class WindowRecipe(Recipe):
    """Adam on the mean squared error of shuffled windows. The defaults are Table 2 of the attention paper.

    Attributes:
        max_epochs: The most epochs to run.
        patience: Epochs without a better validation loss before stopping. The best weights are restored.
        epoch_windows: Windows per epoch; by default every training window.
        validation_windows: An even sample of this many validation windows; by default all.
        active_share: The share of each batch that is drawn from windows in which the appliance is on.
    """

    batch_size: int = 1000
    learning_rate: float = 0.001
    max_epochs: int = 100
    patience: int = 5
    epoch_windows: int | None = None
    validation_windows: int | None = None
    active_share: float = 0.0

    def adapted(self, limited: bool, fine_tuning: bool) -> Self:
        if not limited:
            return self
        # Minutes on a CPU allow only tens of batches of 1000, most of them without one activation.
        return replace(self, batch_size=64, epoch_windows=12_800, validation_windows=2048, active_share=0.125)


@dataclass(frozen=True)
class RemixRecipe(Recipe):
    """Muon on remixed homes, with an absolute-error loss, a loss on the gates, and averaged weights.

    Attributes:
        steps: The length of a run with no other limit.
        window_strides: A training window's length, in the network's total strides.
        mix: How homes are remixed.
        gate_weight: The weight of the gates' loss, against the power's.
        continuous_weight: The weight of an appliance that cycles all day, such as a fridge. At 1, the noisy
            gradients of the rare appliances drown its own.
        quantiles: What to estimate of an appliance, in place of the median. That has the least absolute error, but
            counts nothing for a use that is hidden under other loads, and so too little energy.
        standby: Whether to estimate each appliance's usual standby power while it is off.
    """

    batch_size: int = 32
    learning_rate: float = 0.003
    weight_decay: float = 0.02
    steps: int = 5000
    window_strides: int = 16
    mix: Mix = Mix()  # noqa: RUF009 - frozen
    gate_weight: float = 1.0
    continuous_weight: float = 3.0
    quantiles: Mapping[str, float] = field(default_factory=dict)
    standby: bool = True

    def adapted(self, limited: bool, fine_tuning: bool) -> Self:
        if not fine_tuning:
            return self
        mix = replace(self.mix, real_share=0.4, simulated_share=0.2)
        return replace(self, learning_rate=0.001, steps=1500, continuous_weight=1, mix=mix)
