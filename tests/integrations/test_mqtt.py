import json
import os
import re
import shutil
import signal
import socket
import subprocess
import threading
import time
from collections import defaultdict
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest

from nilm_tf import NilmError
from nilm_tf.cli.app import main
from nilm_tf.integrations.mqtt.broker import PASSWORD, Broker, check_topic
from nilm_tf.integrations.mqtt.ledger import Ledger
from nilm_tf.integrations.mqtt.payloads import watts_in
from nilm_tf.integrations.mqtt.sensors import Sensors
from nilm_tf.streaming import Stream
from nilm_tf.streaming.lines import Feed
from tests.untrained import rough_mains, untrained

MOSQUITTO = shutil.which("mosquitto", path=f"{os.environ.get('PATH')}:/usr/sbin")
SECRET = "s3cret-of-the-test"
METER = "home/main meter"
START = 1_768_435_200
ENERGY, POWER, STATUS = (f"nilm_tf/home/{topic}" for topic in ("fridge/energy", "fridge/power", "status"))


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Mosquitto:
    """A broker on loopback that keeps nothing over a restart, with a client that hears every message."""

    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url, self.config = f"mqtt://ada@127.0.0.1:{self.port}", folder / "mosquitto.conf"
        subprocess.run(["mosquitto_passwd", "-b", "-c", folder / "users", "ada", SECRET], check=True)
        self.config.write_text(f"user root\nlistener {self.port} 127.0.0.1\npassword_file {folder / 'users'}\n")
        self.heard = defaultdict(list)

    def start(self):
        from paho.mqtt.client import CallbackAPIVersion, Client

        self.process = subprocess.Popen([MOSQUITTO, "-c", self.config], stderr=subprocess.DEVNULL)
        until(self._listening)
        subscribed = threading.Event()
        self.client = Client(CallbackAPIVersion.VERSION2)
        self.client.username_pw_set("ada", SECRET)
        self.client.on_message = lambda _, __, message: self.heard[message.topic].append(
            message.payload.decode("latin-1")
        )
        self.client.on_subscribe = lambda *_: subscribed.set()
        self.client.connect("127.0.0.1", self.port)
        self.client.subscribe("#")
        self.client.loop_start()
        assert subscribed.wait(30)

    def _listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def stop(self):
        self.client.disconnect()
        self.client.loop_stop()
        self.process.kill()
        self.process.wait()

    def send(self, first, watts):
        """Publish a reading for each period from number `first`, and wait for the rows that they close."""
        for number, value in enumerate(watts, start=first):
            self.client.publish(METER, f"{START + 30 * number},{value}")
        last = f"{pd.Timestamp(START + 30 * (number - 1), unit='s'):%FT%T}"
        until(lambda: any(last in row for row in self.heard["nilm_tf/home/rows"]))

    def wait_online(self, times):
        until(lambda: self.heard[STATUS].count("online") == times)


@pytest.fixture
def broker(tmp_path, monkeypatch):
    pytest.importorskip("paho.mqtt")
    if not MOSQUITTO:
        pytest.skip("Mosquitto is not installed.")
    monkeypatch.setenv(PASSWORD, SECRET)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setattr("nilm_tf.cli.stream.load_quietly", lambda _: untrained("gated"))
    mosquitto = Mosquitto(tmp_path)
    mosquitto.start()
    yield mosquitto
    mosquitto.stop()


def bridge(broker, **options):
    from nilm_tf.integrations.mqtt.bridge import Bridge

    return Bridge(Feed(Stream(untrained("gated"), 0)), Broker.from_url(broker.url), METER, name="home", **options)


@contextmanager
def running(broker, **options):
    online, offline, stop = (
        broker.heard[STATUS].count("online"),
        broker.heard[STATUS].count("offline"),
        threading.Event(),
    )
    with bridge(broker, **options) as joined:
        worker = threading.Thread(target=list, args=[joined.rows(stop.is_set)])
        worker.start()
        try:
            broker.wait_online(online + 1)
            yield joined
        finally:
            stop.set()
            worker.join()
    until(lambda: broker.heard[STATUS].count("offline") > offline)


def test_the_command_publishes_sensors_and_ends_cleanly_on_sigterm(broker, capsys, request):
    before = signal.signal(signal.SIGTERM, signal.SIG_IGN)  # If the command fails, the signal must not end pytest.
    request.addfinalizer(lambda: signal.signal(signal.SIGTERM, before))

    def meter():
        broker.wait_online(1)
        try:
            broker.send(0, [*rough_mains(10), "unavailable", 500])
            until(lambda: broker.heard[POWER][-1:] == ["None"])
        finally:
            os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=meter, daemon=True).start()
    with pytest.raises(SystemExit) as ending:
        main(["stream", "--mqtt", broker.url, "--topic", METER, "--name", "home", "--max-delay", "0"])
    until(lambda: broker.heard[STATUS][-1] == "offline")
    out, notices = capsys.readouterr()
    rows = pd.DataFrame(map(json.loads, out.splitlines()))
    assert ending.value.code == 0 and len(rows) == 12 and SECRET not in out + notices
    assert broker.heard["nilm_tf/home/rows"] == out.splitlines()
    assert float(broker.heard[POWER][-1]) == pytest.approx(rows["fridge"].iloc[-1], abs=0.06)
    assert float(broker.heard[ENERGY][-1]) == pytest.approx(rows["fridge"].sum() / 120 / 1000, abs=2e-6)

    configs = [json.loads(heard[-1]) for topic, heard in broker.heard.items() if topic.startswith("homeassistant/")]
    kinds = sorted((one["device_class"], one["state_class"], one["unit_of_measurement"]) for one in configs)
    assert kinds == [("energy", "total_increasing", "kWh")] * 2 + [("power", "measurement", "W")] * 2
    assert all(broker.heard[one["state_topic"]] and one["availability_topic"] == STATUS for one in configs)


def test_energy_never_falls_whatever_restarts(broker, tmp_path):
    watts = rough_mains(8)
    with running(broker):
        broker.send(0, watts)
        broker.stop()
        broker.start()
        broker.wait_online(2)
        broker.send(8, watts)
    assert len(broker.heard["homeassistant/sensor/nilm_tf_home/fridge_energy/config"]) == 2
    broker.stop()
    broker.start()
    with running(broker):  # The broker has forgotten, and the file remembers.
        broker.send(100, watts)
    with running(broker, state=tmp_path / "new.json"):  # The reverse.
        broker.send(200, watts)
    totals = np.array(broker.heard[ENERGY], float)
    rows = pd.DataFrame(map(json.loads, broker.heard["nilm_tf/home/rows"]))
    assert len(rows) == 32 and (np.diff(totals) >= 0).all() and totals[0] > 0
    assert totals[-1] == pytest.approx(rows["fridge"].sum() / 120 / 1000, abs=5e-6)


def test_messages_without_a_time_are_stamped_on_arrival(broker):
    broker.client.publish(METER, "9999", retain=True, qos=1).wait_for_publish()
    with running(broker) as joined:
        for payload in (b"\xff", "{" * 5000, '{"a":' * 5000, "400", '{"ENERGY": {"Power": 400, "Voltage": 230}}'):
            broker.client.publish(METER, payload)
        until(lambda: joined.feed.readings == 2)
    row = json.loads(broker.heard["nilm_tf/home/rows"][0])
    assert row["mains"] == 400 and abs(pd.Timestamp(row["time"]).timestamp() - time.time()) < 120
    assert joined.feed.stream.skips.counts.total() == 3


def test_a_wrong_login_a_second_stream_and_no_broker_are_refused(broker, monkeypatch):
    with running(broker), pytest.raises(NilmError, match="Another stream"), bridge(broker):
        pass
    monkeypatch.setenv(PASSWORD, "wrong-word")
    with pytest.raises(NilmError, match="refused the login") as refusal, bridge(broker):
        pass
    assert "wrong-word" not in str(refusal.value)
    broker.stop()
    with pytest.raises(NilmError, match="Cannot reach"), bridge(broker):
        pass


@pytest.mark.parametrize("url", ["mqtt://ada:hush@host", "ada:hush@host", "mqtt://ada:hush/x@host", "http://hush:80"])
def test_a_wrong_url_is_refused_without_repeating_it(url):
    with pytest.raises(NilmError, match=PASSWORD) as refusal:
        Broker.from_url(url)
    assert "hush" not in str(refusal.value)


def test_the_password_is_in_no_text(monkeypatch):
    monkeypatch.setenv(PASSWORD, SECRET)
    broker = Broker.from_url("mqtts://a%40b@host")
    assert broker == Broker("host", 8883, True, "a@b", SECRET) and SECRET not in f"{broker} {broker!r}"


def test_names_stay_text_in_topics():
    names = ("a/b", "a+b", "a_b", "#", "{{ 1 }}", "Kühl")
    found = dict(Sensors("../$SYS/#", untrained("gated", names).card).discovery())
    states = {json.loads(config)["state_topic"] for config in found.values()}
    assert len(found) == len(states) == 2 * (len(names) + 1)
    assert all(re.fullmatch(r"homeassistant/sensor/[\w-]+/[\w-]+/config", topic, re.ASCII) for topic in found)
    assert all(re.fullmatch(r"nilm_tf/[\w-]+/[\w-]+/(power|energy)", topic, re.ASCII) for topic in states)
    for topic in ("", "meters/#", "+/power", "a\0b"):
        with pytest.raises(NilmError, match="one meter"):
            check_topic(topic)


@pytest.mark.parametrize(
    ("payload", "field", "watts"),
    [
        (" 412.5\n", None, 412.5),
        ("unavailable", None, np.nan),
        ('{"apower": null}', None, np.nan),
        ('{"ENERGY": {"Power": [100, 20, 3], "ApparentPower": 9}}', None, 123),
        ('{"a": {"power": 1}, "b": {"power": "2"}}', "b.power", 2),
    ],
)
def test_power_is_found_in_a_message(payload, field, watts):
    assert watts_in(payload, field) == pytest.approx(watts, nan_ok=True)


@pytest.mark.parametrize("payload", ["ON", '{"power": true}', '{"volts": 230}', '{"a": {"power": 1}, "power": 2}'])
def test_an_unclear_message_is_not_guessed_at(payload):
    with pytest.raises(ValueError):
        watts_in(payload)


def test_a_file_that_holds_no_totals_is_left_alone(tmp_path):
    (tmp_path / "notes.json").write_text('{"mine": 1}')
    with pytest.raises(NilmError, match="--state"):
        Ledger(tmp_path / "notes.json")
