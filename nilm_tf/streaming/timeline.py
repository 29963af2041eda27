"""Deciding which readings' timestamps to believe."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from nilm_tf.data.resampling import SECOND
from nilm_tf.streaming.skips import Skips

DAY = 86400 * SECOND
UNSET = 365 * DAY
"""Times before this are in 1970, where a logger's clock starts until it is set."""

_NEVER = -(2**64)

LATE = "came after its time was answered"
STRAY = "is dated far from those around it"


@dataclass
class Run:
    """Believed readings, and whether they start a new recording."""

    fresh: bool = False
    times: list[int] = field(default_factory=list)
    watts: list[float] = field(default_factory=list)


class Timeline:
    """Sifts readings in their order of arrival. Times are nanoseconds since the epoch.

    One wrong date in the future would make every later reading look late, so a leap is believed only once the next
    reading follows it. A believed leap of over a day, either way, starts a new recording.

    Args:
        width: Nanoseconds per bin.
        open_bins: How many bins before the newest reading's own still take readings.
        leap: The longest step forward that is believed at once.
        skips: Where to count what is left out.
    """

    def __init__(self, width: int, open_bins: int, leap: int, skips: Skips) -> None:
        self.width, self.open_bins, self.leap, self.skips = width, open_bins, leap, skips
        self._began = self._newest = _NEVER
        self._doubted: tuple[int, float] | None = None

    def sift(self, readings: Iterable[tuple[int, float]]) -> list[Run]:
        """The readings that are believed so far."""
        runs = [run := Run()]
        for time, watts in readings:
            if self._doubted:
                if abs(time - self._doubted[0]) < abs(time - self._newest):
                    runs.append(run := self._believe(*self._doubted))
                else:
                    self.skips.add(STRAY)
                self._doubted = None
            step = time - self._newest
            if step > self.leap or (step < 0 and UNSET < time < self._began - DAY):
                self._doubted = (time, watts)
            elif step < 0 and time // self.width < self._newest // self.width - self.open_bins:
                self.skips.add(LATE)
            else:
                run.times.append(time)
                run.watts.append(watts)
                if step > 0:
                    self._newest = time
        return runs

    def finish(self) -> list[Run]:
        """The last reading, if it was waiting for another and is plausible without one."""
        doubted, self._doubted = self._doubted, None
        if doubted and (0 < doubted[0] - self._newest <= DAY or self._newest == _NEVER):
            return [self._believe(*doubted)]
        if doubted:
            self.skips.add(STRAY)
        return []

    def _believe(self, time: int, watts: float) -> Run:
        fresh = abs(time - self._newest) > DAY
        self._newest = time
        if fresh:
            self._began = time
        return Run(fresh, [time], [watts])
