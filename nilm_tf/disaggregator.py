"""The estimator that joins data, training and inference."""

import html
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import Self

import pandas as pd

from nilm_tf import models, presets
from nilm_tf.appliances import canonical_name
from nilm_tf.card import ModelCard, describe_training
from nilm_tf.data.house import House, Watts
from nilm_tf.data.intake import Home, Homes, as_house, as_houses, check_resolution, loads_only
from nilm_tf.data.resampling import check_period
from nilm_tf.data.splitting import split
from nilm_tf.errors import NilmError
from nilm_tf.evaluation import check_scorable, score_houses
from nilm_tf.files import PathLike, check_output
from nilm_tf.inference.cycles import sample_cycles
from nilm_tf.inference.estimator import Estimator
from nilm_tf.metrics import score_records
from nilm_tf.models.architecture import AnyLength, Sizes
from nilm_tf.models.rebuilding import checked_sizes
from nilm_tf.models.recipes import Recipe
from nilm_tf.models.scaled_network import ScaledNetwork
from nilm_tf.storage import read_model, write_model
from nilm_tf.training import preparation
from nilm_tf.training.fitting import check_limits, training
from nilm_tf.training.step import available_devices
from nilm_tf.training.task import Job


class Disaggregator:
    """Learns from homes with submeters, and estimates each appliance's watts from the mains alone.

    Args:
        model: An architecture's name; see `nilm_tf.models.names()`.
        appliances: What to estimate. By default, those of the usual five that the data has.
        period: Seconds per sample. By default, the coarsest period among the training houses.
        seed: Fixes the first weights and the order of the batches.
        sizes: Arguments of the architecture's `build`, such as `{"window": 99}`.
        recipe: Training settings, in place of the architecture's own.
        start_from: A trained model, its file or a preset's name, to fine-tune. It sets the architecture and period.
        mixed_precision: Train in half precision, which is faster on a GPU. The trained model is float32 all the same.

    Attributes:
        card: Once fitted, what the model says about itself.
        networks: Once fitted, its Keras networks with their scaling.

    Example:
        >>> houses = nilm_tf.simulate(houses=3, days=3)
        >>> model = Disaggregator("gated", appliances=["fridge"]).fit([houses[2], houses[3]], steps=200)
        >>> watts = model.predict(houses[1])
    """

    def __init__(
        self,
        model: str = "gated",
        appliances: Sequence[str] | None = None,
        *,
        period: int | None = None,
        seed: int = 0,
        sizes: Sizes | None = None,
        recipe: Recipe | None = None,
        start_from: "Disaggregator | PathLike | None" = None,
        mixed_precision: bool = False,
    ) -> None:
        self.model = model
        self.appliances = appliances
        self.period = period
        self.seed = seed
        self.sizes = sizes
        self.recipe = recipe
        self.start_from = start_from
        self.mixed_precision = mixed_precision
        self._card: ModelCard | None = None
        self.networks: Sequence[ScaledNetwork] = ()

    @classmethod
    def from_networks(cls, card: ModelCard, networks: Sequence[ScaledNetwork]) -> Self:
        """A fitted model made of these parts. Fitting it again fine-tunes them."""
        model = cls(card.model, card.appliances, period=card.period)
        model._card, model.networks = card, networks
        model.start_from = copy(model)
        return model

    @property
    def card(self) -> ModelCard:
        if self._card is None:
            raise NilmError("This model is not trained. Call fit() first, or use nilm_tf.load('uk').")
        return self._card

    @property
    def history(self) -> pd.DataFrame:
        """The losses of each network and epoch."""
        return pd.DataFrame(self.card.history).astype({"validation_loss": float})

    @cached_property
    def estimator(self) -> Estimator:
        """The model as a function of a plain array at its period."""
        return Estimator(models.get(self.card.model), self.networks, self.card.period)

    def fit(
        self,
        houses: Homes,
        *,
        max_minutes: float | None = None,
        steps: int | Sequence[int] | None = None,
        save_to: PathLike | None = None,
    ) -> Self:
        """Train from the start, or from `start_from`. The last tenth of each house is held out for validation.

        Args:
            houses: Houses with submeters.
            max_minutes: Stop after this long. `card.provenance["steps"]` then holds the steps that repeat the run.
            steps: Stop after this many updates; for a model that trains in stages, one count or one for each.
            save_to: A `.keras` file for the result. Checkpoints are kept beside it until then, and the same call
                resumes from them after an interruption.
        """
        limits = check_limits(max_minutes, steps)
        if save_to is not None:
            check_output(save_to, suffixes=(".keras",))
        devices = available_devices()
        start = self.start_from if isinstance(self.start_from, Disaggregator | None) else load(self.start_from)
        job, measured = self._job(houses, start)
        activations = preparation.count_activations(measured, job.appliances)
        limited = bool(limits.steps or limits.seconds)
        recipe = self.recipe or job.architecture.recipe.adapted(limited, fine_tuning=bool(start))
        folder = None if save_to is None else Path(f"{save_to}.checkpoint")
        with training(job, recipe, devices, limits, self.mixed_precision, folder) as trained:
            self.__dict__.pop("estimator", None)
            self.networks = trained.networks
            self._card = describe_training(job, measured, trained, activations, start.card if start else None)
            if isinstance(job.architecture.geometry, AnyLength):  # The others take too long for a time-limited run.
                self._record_known_error(split(measured, job.appliances)[1])
            if save_to is not None and devices.is_chief:
                self.save(save_to)
        return self

    def _job(self, data: Homes, start: "Disaggregator | None") -> tuple[Job, list[House]]:
        """The job, and its houses as they were measured."""
        architecture = models.get(start.card.model if start else self.model)
        houses = as_houses(data, start.card.period if start else self.period)
        asked = [self.appliances] if isinstance(self.appliances, str) else self.appliances
        names = preparation.choose_appliances(asked, houses, start.card.appliances if start else ())
        houses = preparation.with_submeters(houses, names)
        own_period = max(house.period for house in houses) if self.period is None else check_period(self.period)
        period = start.card.period if start else own_period
        changed = self.period not in (None, period) or self.model not in ("gated", architecture.name) or self.sizes
        if start and changed:
            raise NilmError(
                f"Fine-tuning keeps the model ({architecture.name}), its sizes and its period ({period} s). Omit them."
            )
        if not isinstance(self.seed, Integral) or self.seed < 0:
            raise NilmError(f"The seed is {self.seed}. Give a whole number, 0 or more.")
        measured = preparation.at_period(houses, period, start.card.max_period if start else None)
        taught = preparation.with_estimates(measured, names, start.predict) if start else measured
        sizes = checked_sizes(architecture, names, int(period), self.sizes or {})
        earlier = start.networks if start else ()
        return Job(architecture, taught, names, int(period), sizes, int(self.seed), earlier), measured

    def _record_known_error(self, held_out: list[House]) -> None:
        if held_out:
            scores = score_houses([(house, self.predict(house)) for house in held_out])
            source = "the last tenth of the training homes; expect more error in other homes"
            self._card = replace(self.card, scores=score_records(scores), scores_source=source)

    def prepare(self, data: Home) -> House:
        """The data as a house at the model's period. Data that is too coarse is refused."""
        house = as_house(data, self.card.period)
        check_resolution(house, self.card.max_period)
        return house.resample(self.card.period)

    def predict(self, data: Home, *, every: int = 1, capped: bool = True) -> pd.DataFrame:
        """Watts at the model's period: a column per appliance, and `other` for the rest of the mains.

        Estimates are NaN where the mains is unknown, or hidden by solar generation.

        Args:
            data: A house, or the mains as a Series of watts indexed by time.
            every: Estimate only each `every`th sample and leave the others NaN, to score a slow model sooner.
            capped: Scale estimates down where they would add up to more than the mains. The papers do not.
        """
        if not isinstance(every, Integral) or every < 1:
            raise NilmError(f"every is {every}. Give a whole number, 1 or more.")
        house = self.prepare(replace(data, appliances={}) if isinstance(data, House) else data)
        watts = self.estimator(loads_only(house).mains, every, capped)
        return pd.DataFrame(watts.T, house.index, [*self.card.appliances, "other"], copy=False)

    def evaluate(self, data: Homes, *, every: int = 1, capped: bool = True) -> pd.DataFrame:
        """Scores against the submeters, a row per appliance, beside always-zero's. Several houses are pooled."""
        houses = [self.prepare(house) for house in as_houses(data, self.card.period)]
        check_scorable(houses, self.card.appliances)
        return score_houses([(house, self.predict(house, every=every, capped=capped)) for house in houses])

    def sample_cycles(self, appliance: str, count: int = 16, seed: int = 0) -> Watts:
        """Cycles from the appliance's generator, if the model has one: watts at its period, `(count, window)`."""
        name = appliance if appliance in self.card.appliances else canonical_name(appliance)
        if name not in self.card.appliances:
            raise NilmError(f"This model has no {appliance!r}. Choose one of: {', '.join(self.card.appliances)}.")
        return sample_cycles(next(scaled for scaled in self.networks if name in scaled.appliances), count, seed)

    def save(self, path: PathLike) -> None:
        """Write one `.keras` file that `nilm_tf.load` opens."""
        write_model(path, self.card, self.networks)

    def export(self, path: PathLike, format: str = "savedmodel") -> None:
        """Write the model for another runtime, as a function from mains watts to each appliance's watts.

        Args:
            path: The file, or for a SavedModel the folder.
            format: `savedmodel`, `litert` or `onnx`. The last two need the extra of the same name.
        """
        from nilm_tf.export import export  # The converters are slow to import, and build on this module.

        export(self, path, format)

    def _facts(self) -> dict[str, str]:
        card = self.card
        return {
            "appliances": ", ".join(card.appliances),
            "period": f"{card.period} s (takes data up to {card.max_period:g} s)",
            "parameters": f"{sum(scaled.network.count_params() for scaled in self.networks):,}",
        }

    def __repr__(self) -> str:
        if self._card is None:
            return f"Disaggregator({self.model!r}, appliances={self.appliances!r})"
        return f"<Disaggregator {self.card.model}: {'; '.join(f'{key} {text}' for key, text in self._facts().items())}>"

    def _repr_html_(self) -> str:
        if self._card is None:
            return f"<code>{html.escape(repr(self))}</code> (not trained)"
        return pd.Series(self._facts(), name=f"Disaggregator: {self.card.model}").to_frame().to_html()


def load(model: PathLike = presets.DEFAULT) -> Disaggregator:
    """Open a `.keras` file that `Disaggregator.save` wrote, or a preset by its name. No code in the file runs."""
    return Disaggregator.from_networks(*read_model(presets.locate(model)))
