"""The estimator that joins data, training and inference."""

import html
import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from nilm_tf import models, presets
from nilm_tf.appliances import canonical_name, lookup
from nilm_tf.card import ModelCard, versions
from nilm_tf.data.house import House, Watts
from nilm_tf.data.solar import hidden_by_generation
from nilm_tf.data.splitting import split
from nilm_tf.errors import NilmError
from nilm_tf.evaluation import score_houses
from nilm_tf.files import PathLike, check_output
from nilm_tf.inference.cycles import sample_cycles
from nilm_tf.inference.estimator import Estimator
from nilm_tf.metrics import score_records
from nilm_tf.models.architecture import AnyLength, Sizes
from nilm_tf.models.recipes import Recipe
from nilm_tf.models.scaled_network import ScaledNetwork
from nilm_tf.storage import read_model, write_model
from nilm_tf.training.fitting import check_limits, train
from nilm_tf.training.preparation import choose_appliances, count_activations
from nilm_tf.training.step import available_devices
from nilm_tf.training.task import Job

logger = logging.getLogger(__name__)

Home = House | pd.Series | pd.DataFrame
Homes = Home | Iterable[Home] | Mapping[object, Home]

# Meters' intervals jitter, so data is too coarse only when it is clearly past the limit.
_INTERVAL_TOLERANCE = 1.1
_COARSEST_TRAINING_SECONDS = 300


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
    ) -> None:
        self.model = model
        self.appliances = appliances
        self.period = period
        self.seed = seed
        self.sizes = sizes
        self.recipe = recipe
        self.start_from = start_from
        self._card: ModelCard | None = None
        self.networks: Sequence[ScaledNetwork] = ()

    @classmethod
    def from_networks(cls, card: ModelCard, networks: Sequence[ScaledNetwork]) -> Self:
        """A fitted model made of these parts."""
        model = cls(card.model, card.appliances, period=card.period)
        model._card, model.networks = card, networks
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
        counts = check_limits(max_minutes, steps)
        if save_to is not None:
            check_output(save_to, suffixes=(".keras",))
        devices = available_devices()
        start = self.start_from if isinstance(self.start_from, Disaggregator | None) else load(self.start_from)
        job, measured = self._job(_as_houses(houses, self.period), start)
        activations = count_activations(measured, [name for name in job.appliances if _metered(measured, name)])
        recipe = self.recipe or job.architecture.recipe.adapted(bool(counts or max_minutes), fine_tuning=bool(start))
        folder = None if save_to is None else Path(f"{save_to}.checkpoint")
        plan, outcome, checkpoint = train(job, recipe, devices, counts, max_minutes, folder)
        findings = plan.review()
        for warning in findings.warnings:
            logger.warning("Warning: %s", warning)

        provenance = {
            "data": [{"house": house.name, "samples": len(house), "sha256": house.checksum()} for house in measured],
            "activations": activations,
            "seed": self.seed,
            "steps": outcome.steps,
            "seconds": round(outcome.seconds, 1),
            "recipe": asdict(recipe),
            "devices": devices.replicas,
            "versions": versions(),
            "started_from": start.card.provenance if start else None,
            **findings.facts,
        }
        thresholds = {name: lookup(name).on_watts for name in job.appliances}
        max_period = max(plan.max_period, *(house.resolution for house in measured))
        self.__dict__.pop("estimator", None)
        self.networks = plan.networks
        self._card = ModelCard(
            job.architecture.name, job.period, max_period, list(job.appliances), thresholds, provenance, outcome.history
        )
        self._card.notes.extend(findings.warnings)
        if isinstance(job.architecture.geometry, AnyLength):  # The others take too long for a time-limited run.
            self._record_known_error(split(measured, job.appliances)[1])
        if save_to is not None and checkpoint and devices.is_chief:
            self.save(save_to)
            checkpoint.remove()
        return self

    def _job(self, houses: list[House], start: "Disaggregator | None") -> tuple[Job, list[House]]:
        """The job, and its houses as they were measured."""
        architecture = models.get(start.card.model if start else self.model)
        period = start.card.period if start else self.period or max(house.period for house in houses)
        if start and (self.period not in (None, period) or self.model not in ("gated", architecture.name)):
            raise NilmError(
                f"Fine-tuning keeps the model ({architecture.name}) and its period ({period} s). Omit them."
            )
        if self.seed < 0:
            raise NilmError(f"The seed is {self.seed}. Give 0 or more.")
        for house in houses:
            _check_resolution(house, start.card.max_period if start else _COARSEST_TRAINING_SECONDS)
        asked = [self.appliances] if isinstance(self.appliances, str) else self.appliances
        appliances = choose_appliances(asked, houses, start.card.appliances if start else ())
        measured = [_without_generation(house.resample(period)) for house in houses]
        taught = measured
        if start and (unmetered := [name for name in appliances if not _metered(measured, name)]):
            # The starting model's estimates stand in for missing submeters, so that it does not forget them.
            taught = [
                replace(house, appliances={**house.appliances, **dict(start.predict(house)[unmetered].items())})
                for house in measured
            ]
        earlier = start.networks if start else ()
        return Job(architecture, taught, appliances, period, self.sizes or {}, self.seed, earlier), measured

    def _record_known_error(self, held_out: list[House]) -> None:
        if held_out:
            scores = score_houses([(house, self.predict(house)) for house in held_out], quiet=True)
            source = "the last tenth of the training homes; expect more error in other homes"
            self._card = replace(self.card, scores=score_records(scores), scores_source=source)

    def prepare(self, data: Home) -> House:
        """The data as a house at the model's period. Data that is too coarse is refused."""
        house = data if isinstance(data, House) else _from_pandas(data, self.card.period)
        _check_resolution(house, self.card.max_period)
        return house.resample(self.card.period)

    def predict(self, data: Home, *, every: int = 1, capped: bool = True) -> pd.DataFrame:
        """Watts at the model's period: a column per appliance, and `other` for the rest of the mains.

        Estimates are NaN where the mains is unknown, or hidden by solar generation.

        Args:
            data: A house, or the mains as a Series of watts indexed by time.
            every: Estimate only each `every`th sample and leave the others NaN, to score a slow model sooner.
            capped: Scale estimates down where they would add up to more than the mains. The papers do not.
        """
        if every < 1:
            raise NilmError(f"every is {every}. Give 1 or more.")
        house = self.prepare(data)
        watts = self.estimator(_without_generation(house).mains, every, capped)
        return pd.DataFrame(watts.T, house.index, [*self.card.appliances, "other"], copy=False)

    def evaluate(self, data: Homes, *, every: int = 1, capped: bool = True) -> pd.DataFrame:
        """Scores against the submeters, a row per appliance, beside always-zero's. Several houses are pooled."""
        houses = [self.prepare(house) for house in _as_houses(data, self.card.period)]
        if not any(_metered(houses, name) for name in self.card.appliances):
            raise NilmError(
                f"Scoring needs a submeter that overlaps the mains, for one of: {', '.join(self.card.appliances)}. "
                "For estimates without scores, use `nilm-tf disaggregate`."
            )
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


def _from_pandas(data: object, period: int | None) -> House:
    if not isinstance(data, pd.Series | pd.DataFrame):
        raise NilmError(
            f"Expected a House, or a pandas Series indexed by time, not {type(data).__name__}. "
            "For a file, use one of the houses that nilm_tf.read returns."
        )
    return House.from_pandas(data, period)


def _as_houses(data: Homes, period: int | None) -> list[House]:
    homes = data.values() if isinstance(data, Mapping) else [data] if isinstance(data, Home | str | Path) else data
    houses = [home if isinstance(home, House) else _from_pandas(home, period) for home in homes]
    if not houses:
        raise NilmError("No house was given. Pass at least one.")
    return houses


def _metered(houses: Sequence[House], name: str) -> bool:
    return any(name in house.appliances for house in houses)


def _check_resolution(house: House, limit: float) -> None:
    if house.resolution > limit * _INTERVAL_TOLERANCE:
        raise NilmError(
            f"{house.name} is too coarse: it has a reading every {house.resolution:g} s, and the limit is {limit:g} s. "
            "Log the meter more often, or train a model at a period that suits the data."
        )


def _without_generation(house: House) -> House:
    hidden = hidden_by_generation(house)
    if not hidden.any():
        return house
    hours = hidden.sum() * house.period / 3600
    logger.warning("%s: %.1f hours are left unknown, because solar generation hides the loads.", house.name, hours)
    return replace(house, mains=np.where(hidden, np.float32(np.nan), house.mains))
