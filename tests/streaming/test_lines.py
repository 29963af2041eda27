import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from nilm_tf.cli.app import main
from nilm_tf.streaming.lines import LONGEST_LINE, arriving_lines
from tests.untrained import rough_mains, untrained

TIMES = pd.date_range("2026-10-25 00:30", periods=240, freq="30s", tz="UTC")  # London's clocks go back at 01:00.
WATTS = rough_mains(240)


@pytest.fixture(scope="module")
def model_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "home.keras"
    untrained("gated").save(path)
    return str(path)


@pytest.fixture
def stream(monkeypatch, capsys):
    monkeypatch.setattr("nilm_tf.cli.stream.load_quietly", lambda _: untrained("gated"))

    def run(text, *options):
        content = text if isinstance(text, bytes) else text.encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
        with pytest.raises(SystemExit) as ending:
            main(["stream", *options])
        out, notices = capsys.readouterr()
        return ending.value.code, [json.loads(line) for line in out.splitlines()], notices

    return run


def lines(form):
    return [form(time, watts) for time, watts in zip(TIMES, WATTS, strict=True)]


def assert_batch_rows(rows, watts=WATTS):
    expected = untrained("gated").predict(pd.Series(watts, TIMES))
    assert [row["time"] for row in rows] == [f"{time:%Y-%m-%dT%H:%M:%SZ}" for time in TIMES]
    assert list(rows[0]) == ["time", "mains", "fridge", "other"]
    np.testing.assert_allclose(pd.DataFrame(rows)[["fridge", "other"]], expected, atol=0.02)


@pytest.mark.parametrize(
    ("header", "form", "options"),
    [
        ("", lambda time, watts: f"{time.isoformat()},{watts}\n", []),
        ("\ufeff", lambda time, watts: f"{time.timestamp():.0f}, {watts}\r\n", []),
        ("time,Power (kW)\n", lambda time, watts: f"{time.timestamp() * 1000:.0f},{watts / 1000}\n\n", []),
        ("time,kettle,mains\r", lambda time, watts: f'"{time.tz_convert("Asia/Tokyo")}",0,"{watts}"\r', []),
        ("", lambda time, watts: f"{time.tz_convert('Europe/London'):%F %T},{watts}\n", ["--timezone=Europe/London"]),
    ],
)
def test_lines_as_people_write_them_give_the_batch_result(stream, header, form, options):
    status, rows, notices = stream((header + "".join(lines(form))).rstrip(), *options)
    assert status == 0 and "delay of" in notices and "Skipped" not in notices
    assert_batch_rows(rows)


def test_bad_lines_are_counted_and_unknown_values_give_null(stream):
    text = [line.encode() for line in lines(lambda time, watts: f"{time.timestamp()},{watts}")]
    text[50] = b"%d,unavailable" % TIMES[50].timestamp()
    now = b"%d" % TIMES[99].timestamp()
    bad = [b"\xff\xfe", b"secret", now + b",1,234", now + b",12x", b"nan,5", b"1e30,5", b"0001-01-01T00:00Z,5", b","]
    status, rows, notices = stream(b"\n".join([*text[:100], *bad, b"2026-10-25 01:20:00,5", *text[100:]]))
    assert status == 0 and "8 in all" in notices and "--timezone" in notices and "secret" not in notices
    assert rows[50] == {"time": "2026-10-25T00:55:00Z", "mains": None, "fridge": None, "other": None}
    assert_batch_rows(rows, np.where(np.arange(240) == 50, np.nan, WATTS))


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("15/01/2026 12:00;400\n", [], "time,watts"),
        ("time,l1,l2\n", [], "two columns"),
        ("time,kWh\n", [], "takes power"),
        ("", ["--topic", "meter"], "--mqtt"),
        ("", ["--timezone", "Mars"], "not a time zone"),
    ],
)
def test_mistakes_are_named(stream, text, options, cause):
    status, rows, notices = stream(text, *options)
    assert (status, rows) == (2, []) and cause in notices.splitlines()[-1]


def test_an_endless_line_is_not_kept():
    found = [line for lines in arriving_lines(io.BytesIO(b"1" * 5_000_000 + b"\n2,3\n")) for line in lines]
    assert "2,3" in found and max(map(len, found)) <= 2**20 + LONGEST_LINE


def test_a_live_feed_is_answered_before_it_ends(model_file):
    command = [sys.executable, "-m", "nilm_tf", "stream", "--model", model_file, "--max-delay", "0"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:
        process.stdin.writelines(lines(lambda time, watts: f"{time},{watts}\n")[:5])
        process.stdin.flush()
        assert [json.loads(process.stdout.readline())["mains"] for _ in range(4)] == pytest.approx(WATTS[:4])
        rest, notices = process.communicate()
    assert (process.returncode, len(rest.splitlines()), len(notices.splitlines())) == (0, 1, 1)
