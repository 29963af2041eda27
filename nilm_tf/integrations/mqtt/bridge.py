"""Joining a stream to a broker."""

import logging
import math
import queue
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any, Self

import pandas as pd
from filelock import FileLock, Timeout
from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

from nilm_tf.errors import NilmError
from nilm_tf.files import PathLike
from nilm_tf.integrations.mqtt.broker import PASSWORD, Broker, check_topic
from nilm_tf.integrations.mqtt.ledger import Ledger, default_path
from nilm_tf.integrations.mqtt.payloads import watts_in
from nilm_tf.integrations.mqtt.sensors import UNKNOWN, Sensors
from nilm_tf.streaming.lines import LONGEST_LINE, Feed, as_json_lines

logger = logging.getLogger(__name__)

NO_POWER = "has no single value of power; for JSON, name it with --field"
TOO_FAST = "came faster than it could be handled"

_MOST_WAITING = 100_000
_ANSWER_SECONDS = 20
_POLL_SECONDS = 0.2


class Bridge:
    """Feeds a meter's topic to a stream, and publishes its rows as Home Assistant sensors. Use it in a `with` block.

    Args:
        feed: The stream, and how to read its text.
        broker: Where to connect. Once connected, it reconnects by itself.
        topic: The meter's topic.
        field: Where the power is in a JSON message; see `watts_in`.
        name: The device's name, which its topics are made from. By default, the meter's topic.
        state: The file of energy totals. By default, one named after the device in the user's folder for state.
    """

    def __init__(
        self,
        feed: Feed,
        broker: Broker,
        topic: str,
        *,
        field: str | None = None,
        name: str | None = None,
        state: PathLike | None = None,
    ) -> None:
        check_topic(topic)
        self.feed, self.broker, self.topic, self.field = feed, broker, topic, field
        self.sensors = Sensors(name or topic, feed.stream.model.card)
        self.ledger = Ledger(state or default_path(self.sensors.node))
        self._totals = {self.sensors.topic(appliance, "energy"): appliance for appliance in self.sensors.appliances}
        # The client's thread only queues work. The caller's thread does it, so totals are published in order.
        self._work: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._subscribed = self._counted = False
        self._client = Client(CallbackAPIVersion.VERSION2)
        self._client.on_connect = lambda _client, _data, _flags, reason, _more: self._later(self._connected, reason)
        self._client.on_subscribe = lambda _client, _data, _id, reasons, _more: self._later(self._granted, reasons)
        self._client.on_disconnect = lambda *_: self._later(self._disconnected)
        self._client.on_message = self._arrived

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            try:
                self.ledger.path.parent.mkdir(parents=True, exist_ok=True)
                stack.enter_context(FileLock(f"{self.ledger.path}.lock", timeout=0))
            except Timeout:
                raise NilmError(f"Another stream is using {self.ledger.path}. Stop it, or give --name.") from None
            self._connect()
            stack.callback(self._close)
            deadline = time.monotonic() + _ANSWER_SECONDS
            while not self._subscribed:
                if time.monotonic() > deadline:
                    raise NilmError(f"{self.broker} does not answer as an MQTT broker. Check the port, and mqtts://.")
                self._do_work()
            self._leave = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._leave.close()

    def rows(self, stopped: Callable[[], bool]) -> Iterator[pd.DataFrame]:
        """Publish and yield rows as they fall due. Once `stopped()` is true, the remaining rows are the last."""
        taken = 0
        while not stopped():
            self._do_work()
            if taken < self.feed.readings:
                taken = self.feed.readings
                yield self._publish(self.feed.flush())
        yield self._publish(self.feed.flush())
        yield self._publish(self.feed.stream.finish())

    def _connect(self) -> None:
        client, broker = self._client, self.broker
        if broker.username:
            client.username_pw_set(broker.username, broker.password)
        if broker.tls:
            client.tls_set()
        client.will_set(self.sensors.status, "offline", retain=True)
        client.reconnect_delay_set(1, 15)
        try:
            client.connect(broker.host, broker.port)
        except (OSError, UnicodeError) as error:
            raise NilmError(f"Cannot reach the broker {broker}: {error}. Check --mqtt, and that it runs.") from error
        client.loop_start()

    def _close(self) -> None:
        with suppress(RuntimeError):  # There may be no connection.
            self._client.publish(self.sensors.status, "offline", qos=1, retain=True).wait_for_publish(2)
        self._client.disconnect()
        self._client.loop_stop()

    def _later(self, work: Callable[..., None], *arguments: Any) -> None:
        self._work.put(partial(work, *arguments))

    def _do_work(self) -> None:
        with suppress(queue.Empty):
            self._work.get(timeout=_POLL_SECONDS)()
            for _ in range(self._work.qsize()):
                self._work.get()()

    def _arrived(self, _client: Client, _data: Any, message: MQTTMessage) -> None:
        if self._work.qsize() > _MOST_WAITING:
            self.feed.stream.skips.add(TOO_FAST)
        else:
            text = message.payload.decode(errors="replace") if len(message.payload) <= LONGEST_LINE else "{"
            self._later(self._read, message.topic, text, message.retain, time.time())

    def _connected(self, reason: Any) -> None:
        if reason.is_failure:
            self._refused(f"the login ({reason}). Give --mqtt mqtt://USER@HOST, and the password in {PASSWORD}")
            return
        # The totals come first, so that those which the broker holds arrive before any reading.
        self._client.subscribe([*((topic, 0) for topic in self._totals), (self.topic, 1)])
        for topic, config in self.sensors.discovery():
            self._client.publish(topic, config, retain=True)
        if self._counted:
            self._publish_totals()

    def _granted(self, reasons: list[Any]) -> None:
        if reasons[-1].is_failure:
            self._refused(f"the subscription to {self.topic!r}. Allow this user to read it")
            return
        self._subscribed = True
        self._client.publish(self.sensors.status, "online", retain=True)
        logger.info("Reading %r from %s, and publishing under nilm_tf/%s.", self.topic, self.broker, self.sensors.node)

    def _refused(self, what: str) -> None:
        message = f"The broker {self.broker} refused {what}."
        if not self._subscribed:
            raise NilmError(message)
        logger.warning("%s", message)

    def _disconnected(self) -> None:
        if self._subscribed:
            logger.warning("Lost the broker %s. Reconnecting.", self.broker)

    def _read(self, topic: str, text: str, retained: bool, arrival: float) -> None:
        if topic in self._totals:
            with suppress(ValueError):
                if retained:
                    self.ledger.raise_to(self._totals[topic], float(text))
        elif retained:
            return  # It was measured at some unknown time in the past.
        elif "," in text and not text.lstrip().startswith("{"):
            for line in text.splitlines():
                self.feed.add_line(line)
        else:
            try:
                self.feed.add((arrival, True), watts_in(text, self.field))
            except (ValueError, RecursionError):
                self.feed.stream.skips.add(NO_POWER)

    def _publish(self, rows: pd.DataFrame) -> pd.DataFrame:
        if rows.empty:
            return rows
        self.ledger.add(rows[self.sensors.appliances], self.sensors.card.period)
        self._counted = True
        for line in as_json_lines(rows).splitlines():
            self._client.publish(self.sensors.rows, line)
        for appliance, watts in rows[self.sensors.appliances].iloc[-1].items():
            self._client.publish(
                self.sensors.topic(appliance, "power"), UNKNOWN if math.isnan(watts) else f"{watts:.1f}"
            )
        self._publish_totals()
        return rows

    def _publish_totals(self) -> None:
        # At QoS 1, an old total that is sent again after a reconnection could follow a newer one.
        for topic, appliance in self._totals.items():
            self._client.publish(topic, f"{self.ledger.kwh[appliance]:.6f}", retain=True)
