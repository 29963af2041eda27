"""`nilm-tf stream`."""

import logging
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from io import BufferedIOBase
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from nilm_tf import presets
from nilm_tf.cli.backend import Model, load_quietly
from nilm_tf.errors import NilmError

if TYPE_CHECKING:
    import pandas as pd

    from nilm_tf.streaming.lines import Feed

logger = logging.getLogger(__name__)


def _option(name: str, metavar: str, meaning: str, **limits: Any) -> Any:
    return typer.Option(name, metavar=metavar, help=meaning, show_default=False, **limits)


def stream(
    model: Model = presets.DEFAULT,
    max_delay: Annotated[
        float | None, _option("--max-delay", "S", "Answer within this many seconds, less accurately.", min=0)
    ] = None,
    unit: Annotated[str | None, _option("--unit", "UNIT", "W or kW.")] = None,
    timezone: Annotated[str | None, _option("--timezone", "ZONE", "The zone of times that state none.")] = None,
    mqtt: Annotated[
        str | None,
        _option("--mqtt", "URL", "Use a broker, mqtt[s]://[USER@]HOST[:PORT]. The password is $NILM_TF_MQTT_PASSWORD."),
    ] = None,
    topic: Annotated[str | None, _option("--topic", "TOPIC", "The meter's topic.")] = None,
    field: Annotated[str | None, _option("--field", "KEY[.KEY]", "Where the power is in a JSON message.")] = None,
    name: Annotated[str | None, _option("--name", "NAME", "The device's name; by default the topic.")] = None,
    state: Annotated[Path | None, _option("--state", "FILE", "Where the energy totals are kept.")] = None,
) -> None:
    """Read time,watts lines, or a meter's MQTT topic, and write a JSON line of estimates for each period."""
    from nilm_tf.data.readers.zones import zone_named
    from nilm_tf.integrations.mqtt.broker import Broker, check_topic

    if (mqtt is None) != (topic is None) or (mqtt is None and (field or name or state)):
        raise NilmError("To use a broker, give both --mqtt URL and --topic TOPIC.")
    zone = zone_named(timezone) if timezone else None
    if mqtt is None or topic is None:
        _from_standard_input(_start(model, max_delay, unit, zone))
        return
    broker = Broker.from_url(mqtt)
    check_topic(topic)
    if not find_spec("paho"):
        raise NilmError("--mqtt needs the extra `mqtt`. Run: pip install paho-mqtt")
    feed = _start(model, max_delay, unit, zone)
    from nilm_tf.integrations.mqtt.bridge import Bridge

    with Bridge(feed, broker, topic, field=field, name=name, state=state) as bridge, _until_stopped() as stopped:
        for rows in bridge.rows(stopped):
            _write(rows)


def _start(model: str, max_delay: float | None, unit: str | None, zone: Any) -> "Feed":
    loaded = load_quietly(model)
    from nilm_tf.streaming import Stream
    from nilm_tf.streaming.lines import Feed

    live = Stream(loaded, max_delay, unit=unit)
    trade = (
        "and equals the batch result. --max-delay answers sooner"
        if live.exact
        else f"which costs accuracy: the batch result needs {Stream(loaded).delay} s"
    )
    logger.info("Each %d s row comes after a delay of %d s, %s.", loaded.card.period, live.delay, trade)
    return Feed(live, zone)


def _from_standard_input(feed: "Feed") -> None:
    from nilm_tf.streaming.lines import arriving_lines

    for lines in arriving_lines(cast(BufferedIOBase, sys.stdin.buffer)):
        for line in lines:
            feed.add_line(line)
        _write(feed.flush())
    if feed.stream.skips.counts and not feed.readings:
        raise NilmError("No line could be read. Write each as time,watts, like 2026-01-15T12:00:00Z,412.5.")
    _write(feed.stream.finish())


def _write(rows: "pd.DataFrame") -> None:
    from nilm_tf.streaming.lines import as_json_lines

    sys.stdout.write(as_json_lines(rows))
    sys.stdout.flush()


@contextmanager
def _until_stopped() -> Iterator[Callable[[], bool]]:
    """Note Ctrl-C or a service manager's stop, so that the energy of the rows still waiting is not lost."""
    received: list[int] = []
    numbers = (signal.SIGINT, signal.SIGTERM)
    before = [signal.signal(number, lambda number, _: received.append(number)) for number in numbers]
    try:
        yield lambda: bool(received)
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)
