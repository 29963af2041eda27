"""Putting off Ctrl-C until a step has ended, so that the checkpoint can hold all that was done."""

import logging
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

logger = logging.getLogger(__name__)


@contextmanager
def held_signals(hold: bool) -> Iterator[list[int]]:
    """Yield a list that gains the first Ctrl-C or termination signal, which takes effect when the block ends."""
    caught: list[int] = []
    numbers = (signal.SIGINT, signal.SIGTERM) if hold and threading.current_thread() is threading.main_thread() else ()
    usual = (signal.SIG_DFL, signal.default_int_handler)  # A program's own handlers are left alone.
    before = {number: signal.getsignal(number) for number in numbers if signal.getsignal(number) in usual}

    def release() -> None:
        for number, handler in before.items():
            signal.signal(number, handler)

    def catch(number: int, _: object) -> None:
        release()
        caught.append(number)
        logger.warning("Stopping after this step, to save a checkpoint. Interrupt again to stop at once.")

    for number in before:
        signal.signal(number, catch)
    try:
        yield caught
    finally:
        release()
    if caught:
        signal.raise_signal(caught[0])
