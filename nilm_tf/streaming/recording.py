"""The recent past of one recording, from which each bin is answered once."""

import logging

import numpy as np
import pandas as pd

from nilm_tf.data.house import House, Watts
from nilm_tf.data.readers.units import LEAST_PEAK_WATTS, typical_peak
from nilm_tf.data.resampling import (
    INTERVAL_READINGS,
    SECOND,
    Times,
    Values,
    in_order,
    merge_repeats,
    resample,
    usual_interval,
)
from nilm_tf.data.solar import hidden_by_generation
from nilm_tf.data.windows import bridged, longest_dropout, stretches
from nilm_tf.disaggregator import Disaggregator
from nilm_tf.errors import NilmError
from nilm_tf.inference.lookahead import estimate_early

logger = logging.getLogger(__name__)

# Whether an export is solar generation or a glitch is judged from its whole day.
_HISTORY_SECONDS = 86400
_FEWEST_TO_ANSWER = 4
_FEWEST_TO_REFUSE = 16
_MOST_READINGS = 2**21


class Recording:
    """Keeps a day of raw readings, and puts them through the same steps as a file whenever a bin is due.

    Args:
        model: What estimates.
        delay: How many whole bins must follow a bin before it is answered.
        vetted: The feed has been accepted before, so nothing in it is refused.
    """

    def __init__(self, model: Disaggregator, delay: int, vetted: bool) -> None:
        self.model, self.delay, self.vetted = model, delay, vetted
        self.period = model.card.period
        self.times: Times = np.empty(0, np.int64)
        self.answered = False
        self._values: Values = np.empty(0, np.float64)
        self._earliest: Times = np.empty(0, np.int64)
        self._hiding = False
        self._next = 0
        # Estimates restart from this bin. It is in a gap, or a whole number of strides into its stretch.
        self._origin = 0

    def add(self, times: Times, values: Values) -> None:
        """Take readings, none of which lies in an answered bin."""
        self.times, (self._values,) = in_order(np.r_[self.times, times], [np.r_[self._values, values]])
        if len(self.times) > _MOST_READINGS:  # A clock that has stopped must not fill the memory.
            self.times, self._values = merge_repeats(self.times, self._values)
        if len(self._earliest) < INTERVAL_READINGS:
            earliest, _ = in_order(np.r_[self._earliest, times], [])
            self._earliest = earliest[:INTERVAL_READINGS].copy()  # A view would keep all of a long push.

    def answer(self, in_watts: bool, last: bool = False) -> tuple[int, Watts] | None:
        """The first bin's number and the `(mains + appliances + other, bins)` watts of all that are due, if any are.

        Args:
            in_watts: The unit was stated, so small values are not doubted.
            last: The recording has ended, so every bin is due.
        """
        if not len(self.times) or not (self.answered or self._acceptable(in_watts, last)):
            return None
        width = self.period * SECOND
        if not self.answered:
            self._next = self._origin = int(self.times[0]) // width
        closed = int(self.times[-1]) // width
        if not last and closed - self.delay <= self._next:
            return None
        interval = usual_interval(self._earliest) or self.period
        bins = resample(self.times, self._values, self.period, interval)
        end = bins.stop if last else closed
        stop = end if last else end - self.delay
        first = min(bins.first, self._origin)
        mains = bins.spanning(first, end)
        hidden = hidden_by_generation(self._house(mains, interval))
        due = np.arange(self._next, stop)
        if hidden[due - first].any() and not self._hiding:
            logger.warning("Estimates are left unknown while solar generation hides the loads.")
            self._hiding = True

        seen = np.where(hidden, np.float32(np.nan), np.maximum(mains, 0))
        context = bridged(seen, self.period)[self._origin - first :]
        watts = self._estimate(context, due - self._origin)
        watts[:, np.isnan(seen[due - first])] = np.nan
        self._next, self.answered = stop, True
        self._move_on(context)
        return stop - len(due), np.vstack([mains[due - first], watts])

    def _estimate(self, context: Watts, due: Times) -> Watts:
        estimator = self.model.estimator
        if self.delay < estimator.reach.after or len(due) == 1:
            return estimate_early(estimator, context, due, self.delay)
        return estimator(context)[:, due]

    def _move_on(self, context: Watts) -> None:
        """Forget what no later answer depends on."""
        reach = self.model.estimator.reach
        needed = max(self._next - reach.before - self._origin, 0)
        for start, stop in stretches(context[: needed + 1])[-1:]:
            if needed - stop <= longest_dropout(self.period):
                needed = int(start + (min(needed, stop - 1) - start) // reach.stride * reach.stride)
        self._origin += needed
        keep = max(int(np.searchsorted(self.times, (self._origin * self.period - _HISTORY_SECONDS) * SECOND)) - 1, 0)
        self.times, self._values = self.times[keep:], self._values[keep:]

    def _house(self, mains: Watts, interval: float) -> House:
        return House(pd.Timestamp(0), self.period, mains, name="The feed", reading_interval=interval)

    def _acceptable(self, in_watts: bool, last: bool) -> bool:
        """Whether the feed's first readings would do as a file. A feed that clearly would not is refused."""
        count = np.count_nonzero(np.diff(self.times)) + 1
        if count < _FEWEST_TO_ANSWER and not last:
            return False
        if self.vetted:
            return True
        try:
            self.model.prepare(self._house(np.empty(0, np.float32), usual_interval(self.times) or self.period))
            if not in_watts and 0 < typical_peak(self._values) < LEAST_PEAK_WATTS:
                raise NilmError("The feed's values are too small to be a home's watts. Give --unit kW, or --unit W.")
        except NilmError:
            if count >= _FEWEST_TO_REFUSE or last:
                raise
            return False
        self.vetted = True
        return True
