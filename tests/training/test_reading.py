import numpy as np
import pandas as pd
import pytest

from nilm_tf import models
from nilm_tf.data.readers import select_houses
from nilm_tf.data.readers.request import Request
from nilm_tf.training import reading

CIRCUITS = ["kettle", "fridge", "lights", "oven", "boiler"]


@pytest.fixture
def read(tmp_path):
    for house, samples in [(1, 1000), (2, 100)]:
        folder = tmp_path / f"house_{house}"
        folder.mkdir()
        labels = dict(enumerate(["aggregate", *CIRCUITS], 1))
        (folder / "labels.dat").write_text("".join(f"{number} {name}\n" for number, name in labels.items()))
        times = 1_400_000_004 + 6 * np.arange(samples)
        for number in labels:
            pd.Series(times % 499 + 100, times).to_csv(folder / f"channel_{number}.dat", sep=" ", header=False)

    def submeters(model, asked, known=()):
        sources, recipe = list(select_houses(tmp_path).values()), models.get(model).recipe
        return [list(house.appliances) for house in reading.read_for_training(sources, Request(), recipe, asked, known)]

    return submeters


def test_only_what_the_recipe_uses_is_read(read):
    assert read("s2p", ["Fridge Freezer"]) == [["fridge"]] * 2
    assert read("s2p", None, known=["oven"]) == [["kettle", "fridge", "oven"]] * 2
    assert read("autoencoder", ["oven"]) == [["kettle", "fridge", "oven"]] * 2
    assert read("gated", ["fridge"]) == [CIRCUITS] * 2


def test_other_circuits_are_limited_in_the_longest_houses_first(read, monkeypatch):
    monkeypatch.setattr(reading, "MOST_CIRCUIT_SAMPLES", 1500)
    assert read("gated", None) == [CIRCUITS[:3], CIRCUITS]
