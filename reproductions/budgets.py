"""How much computing a reproduction gets. Budgets count steps and windows, so any machine does the same work."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from reproductions.published import MODEL_1, MODEL_2, MODEL_3, MODEL_4

if TYPE_CHECKING:
    from nilm_tf.models.recipes import Recipe


@dataclass(frozen=True)
class Training:
    """The arguments of one fit. With no `steps`, the recipe decides when to stop."""

    recipe: "Recipe"
    sizes: Mapping[str, Any] = field(default_factory=dict)
    steps: int | tuple[int, ...] | None = None


@dataclass(frozen=True)
class Cap:
    """A shortened form of the attention paper's training.

    Attributes:
        validations: How often to validate. The best of these weights is kept.
        validation_windows: The size of the even sample that validates.
        active_share: The share of each batch that is drawn from windows in which the appliance is on.
    """

    steps: int
    batch_size: int
    validations: int
    validation_windows: int
    active_share: float = 0.0
    learning_rate: float | None = None


@dataclass(frozen=True)
class Budget:
    """The departures from the published protocol. The defaults make none.

    Attributes:
        cap: The limit on each appliance's network.
        model_caps: The models that have another limit.
        joint_steps: The steps of a network for all appliances, in place of its recipe's.
        window: Samples per window, in place of each model's own.
        sizes: Narrower layers, by model.
        scored_samples: Score on an even sample of about this size, the same for every model.
    """

    name: str
    cap: Cap | None = None
    model_caps: Mapping[str, Cap] = field(default_factory=dict)
    joint_steps: int | None = None
    window: int | None = None
    sizes: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    scored_samples: int | None = None

    def training(self, model: str) -> Training:
        """How any registered architecture trains within this budget."""
        from nilm_tf import models

        architecture = models.get(model)
        recipe, sizes, cap = architecture.recipe, dict(self.sizes.get(model, {})), self.model_caps.get(model, self.cap)
        if isinstance(architecture.geometry, models.AnyLength):
            return Training(recipe, sizes, self.joint_steps)
        if cap is None:
            return Training(recipe, sizes)
        if type(recipe) is not models.WindowRecipe:
            return Training(recipe.adapted(limited=True, fine_tuning=False), sizes, cap.steps)
        if self.window and "window" in architecture.sizes_for(("fridge",), 6, {}):
            sizes["window"] = self.window
        shortened = replace(
            recipe,
            batch_size=cap.batch_size,
            learning_rate=cap.learning_rate or recipe.learning_rate,
            epoch_windows=cap.steps // cap.validations * cap.batch_size,
            validation_windows=cap.validation_windows,
            active_share=cap.active_share,
        )
        return Training(shortened, sizes, cap.steps)

    def scoring_stride(self, samples: int) -> int:
        """The `every` that leaves about `scored_samples` of this many."""
        return max(samples // self.scored_samples, 1) if self.scored_samples else 1


PAPER = Budget("paper")

CPU = Budget(
    "cpu",
    cap=Cap(steps=1080, batch_size=64, validations=6, validation_windows=6144, active_share=1 / 32),
    # A window costs Model 2 about five times what it costs Model 1, and thirteen times Model 3.
    model_caps={MODEL_2: Cap(steps=240, batch_size=32, validations=2, validation_windows=1536, active_share=1 / 32)},
    scored_samples=12_000,
)

_NARROW_ATTENTION = {"units": 32, "attention_units": 32, "dense_units": 128}

DEMO = Budget(
    "demo",
    cap=Cap(steps=800, batch_size=64, validations=8, validation_windows=2048, learning_rate=0.003),
    joint_steps=200,
    window=59,
    sizes={
        MODEL_1: {"filters": (12, 12, 16, 16, 16), "dense_units": 64},
        MODEL_2: {"units": 24, "attention_units": 16, "dense_units": 64},
        MODEL_3: _NARROW_ATTENTION,
        MODEL_4: _NARROW_ATTENTION,
    },
    scored_samples=10_000,
)

BUDGETS = {budget.name: budget for budget in (DEMO, CPU, PAPER)}
