"""A model as a method of `nilmtk.api.API`."""

import copy
import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from nilm_tf import models
from nilm_tf.appliances import canonical_name
from nilm_tf.data.house import House, Watts
from nilm_tf.data.resampling import SECOND, Bins, natural_period, usual_interval
from nilm_tf.data.windows import Indices
from nilm_tf.disaggregator import Disaggregator, load
from nilm_tf.errors import NilmError
from nilm_tf.files import PathLike

logger = logging.getLogger(__name__)

_LONGEST_HOLE_SECONDS = 86400


class NilmtkMethod:
    """Put one under `methods` in the parameters of `nilmtk.api.API`.

    Chunks are gathered as float32 and trained on together, before the first prediction. So `chunk_size` bounds what
    NILMTK loads at once, and the model still gets its own recipe, with shuffling over all the data and validation.

    Args:
        model: An architecture's name or an untrained `Disaggregator`, to train on the experiment's data. Or a trained
            one, its file or a preset's name, to score as it is.
        max_minutes: See `Disaggregator.fit`.
        steps: See `Disaggregator.fit`.

    Example:
        >>> methods = {"gated": NilmtkMethod("gated", max_minutes=5), "preset": NilmtkMethod("uk")}
    """

    def __init__(
        self,
        model: Disaggregator | PathLike = "gated",
        *,
        max_minutes: float | None = None,
        steps: int | Sequence[int] | None = None,
    ) -> None:
        if not isinstance(model, Disaggregator):
            model = Disaggregator(str(model)) if model in models.names() else load(model)
        self.max_minutes, self.steps = max_minutes, steps
        self.MODEL_NAME = f"nilm-tf {model.model}"
        # Without this, `API` calls `partial_fit` even if there is no training data, which gives us its names.
        self.chunk_wise_training = self._trains = not model.networks
        self._model = copy.copy(model)
        self._names: dict[str, str] = {}
        self._recordings: list[list[House]] = []
        self._period: int | None = None
        self._stale = False

    @property
    def model(self) -> Disaggregator:
        """The model, trained on all that `partial_fit` has been given."""
        if self._stale:
            self._train()
        return self._model

    def partial_fit(
        self,
        train_mains: Sequence[pd.DataFrame],
        train_appliances: Sequence[tuple[str, Sequence[pd.DataFrame]]],
        current_epoch: int | None = None,
        **load_kwargs: object,
    ) -> None:
        """Take a frame of watts for each building or, with an epoch, one chunk. Later epochs repeat the first."""
        self._names = self._our_names([name for name, _ in train_appliances])
        if not self._trains or current_epoch:
            return
        for number, mains in enumerate(train_mains):
            submeters = {self._names[name]: frames[number] for name, frames in train_appliances}
            if house := self._house(mains, submeters):
                if current_epoch is None or not self._recordings or not _continues(self._recordings[-1][-1], house):
                    self._recordings.append([])
                self._recordings[-1].append(house)
        self._stale = True
        if current_epoch is None:
            self._train()

    def disaggregate_chunk(self, test_mains: Sequence[pd.DataFrame]) -> list[pd.DataFrame]:
        """For each frame of mains, a frame with the same index and a column of watts for each appliance."""
        return [self._disaggregate(mains) for mains in test_mains]

    def _disaggregate(self, mains: pd.DataFrame) -> pd.DataFrame:
        model = self.model
        names = self._names or {name: name for name in model.card.appliances}
        house = self._house(mains, {})
        if not house:
            return pd.DataFrame(np.nan, mains.index, list(names), np.float32)
        frame = model.predict(house)
        estimates = House(frame.index[0], model.card.period, frame.pop("other"), dict(frame.items()))
        estimates = estimates.resample(house.period)
        rows = _bin_numbers(mains, house.period) - _first_bin(house)
        columns = {
            theirs: _spanning(estimates, estimates.appliances[ours], _first_bin(house), len(house))[rows]
            for theirs, ours in names.items()
        }
        watts = pd.DataFrame(columns, mains.index)
        metered = np.isfinite(mains.iloc[:, 0].to_numpy(np.float32))
        watts.loc[~metered] = np.nan
        if (hidden := metered & watts.isna().any(axis=1).to_numpy()).any():
            logger.warning("%d samples have no estimate. NILMTK cannot score NaN, so they count as 0 W.", hidden.sum())
            watts.loc[hidden] = 0
        return watts

    def _our_names(self, theirs: Sequence[str]) -> dict[str, str]:
        ours = [canonical_name(name) for name in theirs]
        if self._trains:  # `fridge` and `fridge freezer` may both be asked for.
            return {name: one if ours.count(one) == 1 else name for name, one in zip(theirs, ours, strict=True)}
        known = self._model.card.appliances
        if missing := [name for name, one in zip(theirs, ours, strict=True) if one not in known]:
            raise NilmError(f"This trained model has no {missing[0]!r}. Ask only for: {', '.join(known)}.")
        return dict(zip(theirs, ours, strict=True))

    def _train(self) -> None:
        if not self._recordings:
            raise NilmError("NILMTK gave no training data. Check each building's start_time and end_time.")
        houses = [replace(_joined(parts), name=f"recording {n}") for n, parts in enumerate(self._recordings, start=1)]
        self._model.appliances = list(self._names.values())
        self._model.fit(houses, max_minutes=self.max_minutes, steps=self.steps)
        self._stale = False

    def _house(self, mains: pd.DataFrame, submeters: Mapping[str, pd.DataFrame]) -> House | None:
        """Frames that NILMTK has resampled, with the rows that it dropped back as unknown."""
        if mains.empty:
            return None
        if interval := usual_interval(np.sort(mains.index.as_unit("ns").asi8)):
            # A chunk with few rows left can look coarser than the experiment's one period.
            self._period = min(natural_period(interval), self._period or natural_period(interval))
        period = self._period or self._model.period or 1
        numbers = _bin_numbers(mains, period)
        first, count = numbers.min(), numbers.max() - numbers.min() + 1

        def on_grid(frame: pd.DataFrame) -> Watts:
            watts = np.full(count, np.nan, np.float32)
            if not frame.empty:
                rows = _bin_numbers(frame, period) - first
                inside = (rows >= 0) & (rows < count)
                watts[rows[inside]] = frame.iloc[:, 0].to_numpy(np.float32)[inside]
            return watts

        start = pd.Timestamp(first * period, unit="s", tz=mains.index.tz)
        return House(start, period, on_grid(mains), {name: on_grid(frame) for name, frame in submeters.items()})


def _bin_numbers(frame: pd.DataFrame, period: int) -> Indices:
    """NILMTK aligns its bins to local midnight. Rounding down moves them all alike, and blends none."""
    return frame.index.as_unit("ns").asi8 // (period * SECOND)


def _first_bin(house: House) -> int:
    return house.start.value // (house.period * SECOND)


def _spanning(house: House, watts: Watts, first: int, count: int) -> Watts:
    return Bins(_first_bin(house), watts).spanning(first, first + count)


def _continues(earlier: House, later: House) -> bool:
    """`API` does not say when the building changes. Its meters' chunks drift apart, leaving holes between ours."""
    hole = (later.start - earlier.end).total_seconds()
    return earlier.period == later.period and -2 * later.period <= hole <= _LONGEST_HOLE_SECONDS


def _joined(chunks: Sequence[House]) -> House:
    first = min(map(_first_bin, chunks))
    count = max(_first_bin(chunk) + len(chunk) for chunk in chunks) - first
    columns = {name: np.full(count, np.nan, np.float32) for name in ("mains", *chunks[0].appliances)}
    for chunk in chunks:
        for name, watts in {"mains": chunk.mains, **chunk.appliances}.items():
            columns[name][_first_bin(chunk) - first :][: len(chunk)] = watts
    return House(min(chunk.start for chunk in chunks), chunks[0].period, columns.pop("mains"), columns)
