"""Training settings, as plain data."""

from dataclasses import dataclass, replace
from typing import Self


@dataclass(frozen=True)
class Recipe:
    """What every way of training has.

    Attributes:
        batch_size: Windows per update, over all devices.
        learning_rate: The optimiser's rate, or its peak.
    """

    batch_size: int
    learning_rate: float

    def for_short_run(self) -> Self:
        """The settings for a run that is limited by time or steps."""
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

    def for_short_run(self) -> Self:
        # Minutes on a CPU allow only tens of batches of 1000, most of them without one activation.
        return replace(self, batch_size=64, epoch_windows=12_800, validation_windows=2048, active_share=0.125)
