"""Telling the user about readings that are left out, without flooding the log."""

import logging
from collections import Counter

logger = logging.getLogger(__name__)


class Skips:
    """Counts readings by the reason that they were left out. The 1st, 10th, 100th and so on are logged."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()

    def add(self, reason: str, count: int = 1) -> None:
        """Count readings under a reason, which completes "Skipped a reading that"."""
        before = self.counts[reason]
        self.counts[reason] += count
        if not before:
            logger.warning("Skipped a reading that %s.", reason)
        elif len(str(before + count)) > len(str(before)):
            logger.warning("Skipped a reading that %s (%d so far).", reason, before + count)

    def summarise(self) -> None:
        """Log the totals."""
        for reason, count in self.counts.items():
            if count > 1:
                logger.warning("Skipped a reading that %s (%d in all).", reason, count)
