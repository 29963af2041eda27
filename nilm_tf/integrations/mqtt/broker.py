"""Where the broker is, and how to log in to it."""

import os
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import unquote, urlsplit

from nilm_tf.errors import NilmError

USERNAME = "NILM_TF_MQTT_USERNAME"
PASSWORD = "NILM_TF_MQTT_PASSWORD"

_PORTS = {"mqtt": 1883, "tcp": 1883, "mqtts": 8883, "ssl": 8883}


@dataclass(frozen=True)
class Broker:
    """A broker's address and login. No text made from it holds the password."""

    host: str
    port: int = 1883
    tls: bool = False
    username: str | None = None
    password: str | None = field(default=None, repr=False)

    @classmethod
    def from_url(cls, url: str) -> Self:
        """Parse `mqtt[s]://[USER@]HOST[:PORT]`, and take the password from the environment."""
        # The URL is never echoed, since a mistyped one may hold a password.
        wrong = NilmError(f"--mqtt is not of the form mqtt[s]://[USER@]HOST[:PORT]. Any password goes in {PASSWORD}.")
        try:
            parts = urlsplit(url if "://" in url else f"mqtt://{url}")
            port = parts.port or _PORTS[parts.scheme]
        except (ValueError, KeyError):
            raise wrong from None
        if parts.password is not None:
            raise NilmError(f"Other users can read a password in --mqtt. Put it in the variable {PASSWORD} instead.")
        if parts.scheme not in _PORTS or not parts.hostname or parts.path.strip("/") or parts.query or parts.fragment:
            raise wrong
        username, password = unquote(parts.username or "") or os.environ.get(USERNAME), os.environ.get(PASSWORD)
        if password and not username:
            raise NilmError(f"{PASSWORD} is set, but there is no user name. Give --mqtt mqtt://USER@HOST.")
        return cls(parts.hostname, port, _PORTS[parts.scheme] == _PORTS["mqtts"], username or None, password or None)

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


def check_topic(topic: str) -> None:
    """Refuse a topic that cannot be one meter's."""
    if not 0 < len(topic) < 1000 or set(topic) & set("+#") or not topic.isprintable():
        raise NilmError(f"--topic {topic[:100]!r} is not one meter's topic. Give its full name, with no + or #.")
