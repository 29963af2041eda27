"""`inspect`, `convert`, and what every command shares."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from nilm_tf import House, __version__, read
from nilm_tf.cli.app import main
from nilm_tf.data.writing import write_table


@pytest.fixture
def run(capsys):
    def status_and_output(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return stop.value.code, *capsys.readouterr()

    return status_and_output


@pytest.fixture
def meter(tmp_path):
    """Ten minutes with two boils of a kettle, a gap of four minutes and a row from 1970."""
    kettle = {
        second: 2.0 * (second in (60, 70, 80, 500, 510)) for second in range(0, 600, 10) if not 200 <= second < 440
    }
    rows = [f"{1771574400 + second},{0.3 + kilowatts},{kilowatts},231" for second, kilowatts in kettle.items()]
    (tmp_path / "meter.csv").write_text("\n".join(["time,Mains (kW),Kettle (kW),Voltage", "9,0,0,0", *rows]))
    return tmp_path / "meter.csv"


@pytest.fixture
def bill(tmp_path):
    watt_hours = np.random.default_rng(0).integers(30, 400, 96)
    rows = [f"2026-02-20 {row // 4:02}:{row % 4 * 15:02},{energy / 1000}" for row, energy in enumerate(watt_hours)]
    (tmp_path / "bill.csv").write_text(
        "\n".join(["Name,Quentin Private", "Address,7 Secret Row", "", "Start,kWh", *rows])
    )
    return tmp_path / "bill.csv"


def test_inspect_gives_the_facts_as_json(run, meter):
    status, out, _ = run("inspect", meter, "--json")
    (facts,) = json.loads(out)["houses"]
    assert status == 0
    assert [tuple(column.values()) for column in facts["columns"]] == [
        ("time", "time", "", None),
        ("Mains (kW)", "mains", "", "kW"),
        ("Kettle (kW)", "appliance", "kettle", "kW"),
        ("Voltage", "ignored", "volts", None),
    ]
    assert (facts["timezone"], facts["period"], facts["fine_enough"]) == ("UTC", 10, True)
    assert (facts["start"], facts["end"]) == ("2026-02-20T08:00:00+00:00", "2026-02-20T08:10:00+00:00")
    assert facts["gaps"] == {"count": 1, "seconds": 240, "longest_seconds": 240}
    assert [dropped["rows"] for dropped in facts["dropped"]] == [1]
    assert facts["appliances"]["kettle"]["activations"] == 2
    assert facts["appliances"]["kettle"]["kwh"] == pytest.approx(2 * 50 / 3600, abs=1e-4)


def test_inspect_calls_a_bill_too_coarse_and_echoes_no_personal_line(run, bill):
    for form in ([], ["--json"]):
        _, out, err = run("inspect", bill, *form)
        assert "Quentin" not in out + err and "Secret" not in out + err
    assert "too coarse: one reading in 15 min" in run("inspect", bill)[1]


def test_convert_writes_what_read_gives(run, meter, tmp_path):
    status, out, err = run(
        "convert", meter, "--period", 20, "--start", "2026-02-20T08:01", "--out", tmp_path / "out.parquet"
    )
    assert (status, out) == (0, "")
    assert "dropped 1 row" in err
    assert list(read(tmp_path / "out.parquet")[1].mains[:3]) == [2300, 1300, 300]


def test_coarse_data_on_a_fine_grid_is_never_passed_off_as_fine(run, bill, tmp_path):
    assert "too coarse" in run("convert", bill, "--period", 30, "--out", tmp_path / "out.csv")[2]
    assert read(tmp_path / "out.csv")[1].resolution == 900


def test_convert_writes_one_house_a_file(run, tmp_path):
    for number in (2, 3):
        write_table(House("2026-02-20", 6, [100 * number] * 2).to_frame(), tmp_path / "in" / f"house_{number}.csv")
    status, _, err = run("convert", tmp_path / "in", "--out", tmp_path / "one.csv")
    assert status == 2 and "--houses" in err and not (tmp_path / "one.csv").exists()
    run("convert", tmp_path / "in", "--houses", "3", "--out", tmp_path / "one.csv")
    assert read(tmp_path / "one.csv")[1].mains[0] == 300
    run("convert", tmp_path / "in", "--out", tmp_path / "out" / "house_{house}.parquet")
    assert {key: house.mains[0] for key, house in read(tmp_path / "out").items()} == {2: 200, 3: 300}


def test_an_input_is_never_overwritten(run, meter):
    before = meter.read_bytes()
    assert run("convert", meter, "--out", meter)[0] == 2
    assert meter.read_bytes() == before


@pytest.mark.parametrize(
    ("option", "cause"), [("--houses=4", "no house 4"), ("--mains=x", "'x'"), ("--bogus", "--bogus")]
)
def test_a_mistake_gets_one_message_and_status_2(run, meter, option, cause):
    status, out, err = run("inspect", meter, option)
    assert (status, out, err.count("Error: ")) == (2, "", 1)
    assert cause in err


def test_ctrl_c_ends_quietly(run, meter, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr("nilm_tf.data.inspection.inspect_house", interrupt)
    status, _, err = run("inspect", meter)
    assert (status, err.strip()) == (130, "")


def test_version(run):
    assert run("--version") == (0, f"nilm-tf {__version__}\n", "")


def test_a_closed_pipe_ends_quietly(meter):
    command = [sys.executable, "-m", "nilm_tf", "inspect", meter]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_help_needs_no_pandas_and_reading_no_tensorflow(meter, tmp_path):
    script = f"""
import sys
from nilm_tf.cli.app import app
app(["--help"], standalone_mode=False)
assert "pandas" not in sys.modules
app(["inspect", {str(meter)!r}], standalone_mode=False)
app(["convert", {str(meter)!r}, "--out", {str(tmp_path / "out.csv")!r}], standalone_mode=False)
assert not {{"tensorflow", "keras"}} & set(sys.modules)
"""
    finished = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_standard_output_on_a_full_disk(meter):
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "nilm_tf", "inspect", str(meter), "--json"]
        finished = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert finished.returncode == 2
    assert finished.stderr.startswith("Error: Cannot write the output: No space")
    assert finished.stderr.count("\n") == 1
