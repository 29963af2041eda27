import json
import os
import subprocess
import sys

import numpy as np
import pytest

import nilm_tf
from nilm_tf.cli.app import main
from tests import tiny

pytestmark = pytest.mark.usefixtures("own_models")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    frame = tiny.homes()[2].to_frame()
    frame.loc[frame.index[len(frame) // 2 :], "kettle"] = np.nan
    frame.to_csv("home.csv")
    frame[["mains"]].to_csv("mains.csv")
    frame[:40].to_csv("short.csv")
    (tmp_path / "damaged.keras").write_bytes(b"PK\x03\x04")

    def command(line):
        with pytest.raises(SystemExit) as ending:
            main(line.split())
        return ending.value.code, *capsys.readouterr()

    return command


def test_train_then_fine_tune_then_evaluate(run):
    status, out, err = run("train home.csv --out a.keras --model own_window --appliances kettle,fridge --steps 2")
    assert (status, out) == (0, "Saved a.keras: own_window for kettle, fridge at 30 s, after 2 steps.\n")
    assert "Activations to train on: kettle" in err

    status, out, _ = run("train home.csv --out b.keras --from a.keras --appliances fridge --max-minutes 0.001 "
                         "--batch-size 5 --mixed-precision")  # fmt: skip
    provenance = nilm_tf.load("b.keras").card.provenance
    assert f"give --steps {provenance['steps'][0]} " in out
    assert (provenance["recipe"]["batch_size"], provenance["mixed_precision"]) == (5, True)
    assert provenance["started_from"]["steps"] == [2]

    status, out, err = run("evaluate home.csv --model a.keras --json --start 2024-01-08T15:00")
    cells = {cell["appliance"]: cell for cell in json.loads(out)["cells"]}
    assert status == 0
    assert cells["kettle"]["mae"] is None
    assert cells["fridge"]["mae"] > 0
    assert "kettle is unknown throughout this span; it has readings from 2024-01-08 00:00:00" in err

    status, _, err = run("evaluate mains.csv --model a.keras")
    assert status == 2
    assert "Scoring needs a submeter" in err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train missing.csv --out m.keras", "missing.csv"),
        ("train home.csv --out m.h5", "ends in .keras"),
        ("train home.csv --out m.keras --houses 9", "no house 9"),
        ("train home.csv --out m.keras --model nope", "no model named 'nope'"),
        ("train home.csv --out m.keras --model s2p --appliances sauna", "The data has: kettle, microwave, fridge"),
        ("train home.csv --out m.keras --steps 0", "--steps"),
        ("train home.csv --out m.keras --steps 1e3", "--steps"),
        ("train home.csv --out m.keras --model own_window --steps 1,2", "1 stage"),
        ("train home.csv --out m.keras --steps 5 --max-minutes 1", "not both"),
        ("train home.csv --out m.keras --max-minutes nan", "above 0"),
        ("train home.csv --out m.keras --period 900", "too coarse"),
        ("train home.csv --out m.keras --from damaged.keras", "is damaged"),
        ("train home.csv --out damaged.keras --from damaged.keras", "never overwritten"),
        ("train mains.csv --out m.keras", "needs submeters"),
        ("train short.csv --out m.keras", "Too little data"),
        ("evaluate home.csv --model missing.keras", "no model file"),
        ("evaluate home.csv --model damaged.keras", "is damaged"),
    ],
)
def test_a_mistake_gets_one_message_and_leaves_nothing(run, tmp_path, line, message):
    before = set(tmp_path.iterdir())
    status, out, err = run(line)
    assert (status, out, err.count("Error: ")) == (2, "", 1)
    assert message in err.splitlines()[-1]
    assert set(tmp_path.iterdir()) == before


@pytest.mark.usefixtures("run")
def test_the_back_end_is_silent():
    arguments = ["train", "home.csv", "--out", "m.keras", "--appliances", "fridge", "--steps", "1", "--period", "120"]
    environment = {name: value for name, value in os.environ.items() if name != "TF_CPP_MIN_LOG_LEVEL"}
    done = subprocess.run(
        [sys.executable, "-m", "nilm_tf", *arguments], capture_output=True, text=True, env=environment
    )
    assert done.returncode == 0, done.stderr
    assert all(line.startswith(("Activations", "Warning: fridge", "Step 1")) for line in done.stderr.splitlines())
