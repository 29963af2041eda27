"""Finding the power in a meter's message."""

import json
from collections.abc import Iterator
from typing import Any

from nilm_tf.streaming.lines import parse_watts

_POWER_KEYS = ("mains", "watts", "power", "apower", "total_act_power", "active_power_w")


def watts_in(payload: str, field: str | None = None) -> float:
    """The power in a plain number or a JSON object, or else a ValueError.

    Args:
        payload: The message.
        field: The keys that lead to it, joined by dots. By default, the object's one key with a usual name for power.
    """
    if not payload.lstrip().startswith("{"):
        return parse_watts(payload.strip().strip('"'))
    leaves = dict(_leaves(json.loads(payload)))
    (path,) = [path for path in leaves if path == field or (not field and path.split(".")[-1].lower() in _POWER_KEYS)]
    values = leaves[path] if isinstance(leaves[path], list) else [leaves[path]]  # A list holds the phases.
    return sum(parse_watts(str(value)) for value in values or [None])


def _leaves(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
