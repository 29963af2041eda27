"""What a result was computed from, and on what. Nothing here names a path or a machine."""

import os
import platform
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from nilm_tf import House


def describe_houses(houses: Iterable[House]) -> list[dict[str, Any]]:
    return [{"period": house.period, "samples": len(house), "sha256": house.checksum()} for house in houses]


def environment() -> dict[str, Any]:
    """The software's versions, the back end and the hardware."""
    import keras

    from nilm_tf.card import versions

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    hardware = {"processor": _processor(), "cores": cores, "gpus": _gpus(keras.backend.backend())}
    return {"versions": versions(), "backend": keras.backend.backend(), "hardware": hardware}


def describe_environment(record: dict[str, Any]) -> str:
    """An `environment()` as a phrase."""
    hardware, backend, versions = record["hardware"], record["backend"], record["versions"]
    cores = f"{hardware['cores']} core{'s' if hardware['cores'] != 1 else ''} of {hardware['processor']}"
    software = ", ".join(f"{name} {versions[name]}" for name in ("nilm_tf", "keras", backend))
    return f"{', '.join([cores, *hardware['gpus']])} ({software})"


def _processor() -> str:
    listing = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.+)", listing.read_text()) if listing.exists() else None
    return name[1] if name else platform.processor() or platform.machine()


def _gpus(backend: str) -> list[str]:
    if backend == "jax":
        import jax

        return [device.device_kind for device in jax.devices() if device.platform != "cpu"]
    import tensorflow as tf

    details = map(tf.config.experimental.get_device_details, tf.config.get_visible_devices("GPU"))
    return [gpu.get("device_name", "GPU") for gpu in details]
