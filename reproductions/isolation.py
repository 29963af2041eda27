"""Measuring in a fresh process, so that one trial's memory and warm caches never count for another."""

import multiprocessing
import resource
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any


def in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def peak_bytes(who: int = resource.RUSAGE_SELF) -> int:
    """The most memory that this process, or the largest of its children, has held."""
    return resource.getrusage(who).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
