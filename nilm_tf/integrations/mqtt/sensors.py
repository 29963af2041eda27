"""The topics that we publish, and Home Assistant's discovery messages for them."""

import hashlib
import json
import re
from collections.abc import Iterator

from nilm_tf.card import ModelCard
from nilm_tf.version import __version__

UNKNOWN = "None"
"""The payload that Home Assistant shows as unknown."""

_KINDS = {
    "power": {"unit_of_measurement": "W", "state_class": "measurement", "suggested_display_precision": 0},
    "energy": {"unit_of_measurement": "kWh", "state_class": "total_increasing", "suggested_display_precision": 2},
}


def topic_level(name: str) -> str:
    """A name as one level of a topic, in the characters that discovery allows. Different names stay different."""
    level = re.sub(r"[^A-Za-z0-9_]+", "_", name)[:64]
    return level if level == name != "" else f"{level}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"


class Sensors:
    """One Home Assistant device, with a power and an energy sensor for each appliance and for `other`.

    Each sensor has a topic of its own with a plain number, so no name is ever part of a template.
    """

    def __init__(self, name: str, card: ModelCard) -> None:
        self.name, self.card = name, card
        self.node = topic_level(name)
        self.appliances = [*card.appliances, "other"]
        self.status = f"nilm_tf/{self.node}/status"
        self.rows = f"nilm_tf/{self.node}/rows"

    def topic(self, appliance: str, kind: str) -> str:
        """The topic of an appliance's `power` or `energy`."""
        return f"nilm_tf/{self.node}/{topic_level(appliance)}/{kind}"

    def discovery(self) -> Iterator[tuple[str, str]]:
        """Each sensor's configuration, as a topic and a payload."""
        device = {
            "identifiers": [f"nilm_tf_{self.node}"],
            "name": f"nilm-tf {self.name}",
            "model": self.card.model,
            "sw_version": __version__,
        }
        for appliance in self.appliances:
            for kind, settings in _KINDS.items():
                path = f"nilm_tf_{self.node}/{topic_level(appliance)}_{kind}"
                config = {
                    "name": f"{appliance.replace('_', ' ').capitalize()} {kind}",
                    "unique_id": path,
                    "device": device,
                    "device_class": kind,
                    "state_topic": self.topic(appliance, kind),
                    "availability_topic": self.status,
                    **settings,
                }
                if kind == "power":  # A silent meter must not leave the last power on show.
                    config["expire_after"] = max(600, round(5 * self.card.max_period))
                yield f"homeassistant/sensor/{path}/config", json.dumps(config)
