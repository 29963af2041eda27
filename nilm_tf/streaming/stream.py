"""A model's estimates for readings that arrive over time."""

import math
from collections.abc import Iterable
from datetime import tzinfo
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from nilm_tf.data.house import Watts
from nilm_tf.data.readers.units import unit_named
from nilm_tf.data.resampling import GAP_INTERVALS, GAP_SECONDS, SECOND
from nilm_tf.errors import NilmError
from nilm_tf.streaming.recording import Recording
from nilm_tf.streaming.skips import Skips
from nilm_tf.streaming.timeline import STRAY, UNSET, Run, Timeline

if TYPE_CHECKING:
    from nilm_tf.disaggregator import Disaggregator

LATE_SECONDS = 60
"""A reading may be this late, and every row still equals the batch result."""


class Stream:
    """Gives the rows of `Disaggregator.predict`, with the mains, while the readings are still arriving.

    Memory does not grow with the length of the feed. Time is the feed's own: a row is due when a reading arrives that
    is dated `delay` seconds after the row's bin ends.

    Args:
        model: A trained model.
        max_delay: The most seconds to wait. Less than the model needs gives earlier and worse estimates.
        unit: `W` or `kW`. By default watts, and values that are too small to be watts are refused.

    Attributes:
        delay: The seconds that each row waits.
        exact: Whether that is long enough for the rows to equal the batch result.
        skips: The readings that were left out, counted by reason.

    Example:
        >>> stream = Stream(nilm_tf.load("uk"), max_delay=600)
        >>> rows = stream.push("2026-01-15T12:00:00Z", 412.5)
    """

    def __init__(self, model: "Disaggregator", max_delay: float | None = None, *, unit: str | None = None) -> None:
        if max_delay is not None and not max_delay >= 0:
            raise NilmError(f"--max-delay is {max_delay}. Give 0 or more seconds.")
        self.model, self.unit, self.skips = model, unit, Skips()
        period, needed = model.card.period, model.estimator.reach.after
        longest = needed + math.ceil(LATE_SECONDS / period)
        self._bins = longest if max_delay is None else int(min(longest, max_delay / period))
        self.delay, self.exact = self._bins * period, self._bins >= needed
        self._zoned: bool | None
        self._zone: tzinfo | None
        self._reset()

    @property
    def unit(self) -> str | None:
        return self._unit

    @unit.setter
    def unit(self, name: str | None) -> None:
        unit = unit_named(name or "W")
        if not unit or unit.energy:
            raise NilmError(f"A stream takes power, not {name!r}. Feed it watts, or give --unit kW.")
        self._unit, self._scale = name, unit.scale

    def push(self, times: Any, watts: Any) -> pd.DataFrame:
        """Take one reading or many, and return the rows that are now due, which may be none.

        Args:
            times: A time or a sequence of times, as pandas takes them. Numbers are Unix seconds.
            watts: The mains at those times. NaN or None is unknown until the next reading.
        """
        index = pd.Index(times if pd.api.types.is_list_like(times) else [times])
        values = np.atleast_1d(np.asarray(watts, np.float64)) * self._scale
        if values.shape != index.shape:
            raise NilmError(f"There are {len(index)} times and {values.size} values. Give one value for each time.")
        if not len(index):
            return self._frame([])
        numeric = pd.api.types.is_numeric_dtype(index)
        index = pd.to_datetime(index, unit="s", utc=True) if numeric else pd.DatetimeIndex(index)
        if self._zoned not in (None, index.tz is not None):
            raise NilmError("Some times have a zone and some have none. Give all of them one.")
        self._zoned, self._zone = index.tz is not None, self._zone or index.tz
        timed = index.notna()
        readings = zip(index[timed].as_unit("ns").asi8.tolist(), values[timed].tolist(), strict=True)
        return self._frame(self._take(self._timeline.sift(readings)))

    def finish(self) -> pd.DataFrame:
        """Return every remaining row, as at the end of a file, and start afresh."""
        rows = self._frame([*self._take(self._timeline.finish()), self._answer(last=True)])
        self.skips.summarise()
        self._reset()
        return rows

    def _reset(self) -> None:
        card = self.model.card
        leap = max(GAP_SECONDS, round(GAP_INTERVALS * card.max_period))
        self._timeline = Timeline(card.period * SECOND, self._bins, leap * SECOND, self.skips)
        self._recording = Recording(self.model, self._bins, vetted=False)
        self._zoned = self._zone = None

    def _take(self, runs: Iterable[Run]) -> list[tuple[int, Watts] | None]:
        answers = []
        for run in runs:
            if run.fresh:
                ended = self._recording
                unanswered = len(ended.times) and not ended.answered
                if unanswered and (ended.times[-1] < UNSET < run.times[0] or ended.times[0] > run.times[0]):
                    self.skips.add(STRAY, len(ended.times))
                else:
                    answers.append(self._answer(last=True))
                self._recording = Recording(self.model, self._bins, ended.vetted)
            self._recording.add(np.array(run.times, np.int64), np.array(run.watts))
        return [*answers, self._answer()]

    def _answer(self, last: bool = False) -> tuple[int, Watts] | None:
        return self._recording.answer(self.unit is not None, last)

    def _frame(self, answers: Iterable[tuple[int, Watts] | None]) -> pd.DataFrame:
        names = ["mains", *self.model.card.appliances, "other"]
        found = [(0, np.empty((len(names), 0), np.float32)), *filter(None, answers)]
        bins = np.concatenate([first + np.arange(watts.shape[1]) for first, watts in found])
        index = pd.DatetimeIndex((bins * self.model.card.period).astype("M8[s]"), name="time")
        if self._zone:
            index = index.tz_localize("UTC").tz_convert(self._zone)
        return pd.DataFrame(np.hstack([watts for _, watts in found]).T, index, names)
