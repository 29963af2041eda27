"""Real NILMTK experiments. `.ci/nilmtk` makes the environment that they need."""

import gc

import numpy as np
import pandas as pd
import pytest

import nilm_tf
from nilm_tf import NilmError
from nilm_tf.integrations.nilmtk import NilmtkMethod, from_building, from_dataset
from tests import tiny
from tests.untrained import untrained

nilmtk = pytest.importorskip("nilmtk")
api = pytest.importorskip("nilmtk.api")
HOMES = nilm_tf.simulate(houses=2, days=1, period=30, gaps_per_day=2)
WINDOW = {"start_time": "2024-01-08", "end_time": "2024-01-09"}


@pytest.fixture(autouse=True)
def without_forced_collection(monkeypatch):
    """NILMTK collects garbage after every meter, which takes minutes in all beside TensorFlow."""
    monkeypatch.setattr(gc, "collect", lambda *_: 0)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    """Two buildings, each with two mains legs, a disabled copy of the mains, and a washer on two meters."""
    path = tmp_path_factory.mktemp("nilmtk") / "homes.h5"
    store = nilmtk.HDFDataStore(str(path), "w")
    power = {"physical_quantity": "power", "type": "active"}
    device = {"sample_period": 30, "max_sample_period": 60, "measurements": [power]}
    store.save_metadata("/", {"name": "homes", "timezone": "Europe/London", "meter_devices": {"plug": device}})
    columns = pd.MultiIndex.from_tuples([("power", "active")], names=["physical_quantity", "type"])
    for number, home in HOMES.items():
        washer = home.appliances["washing_machine"]
        series = [home.mains / 2, home.mains / 2, home.mains, home.appliances["fridge"], washer / 2, washer / 2]
        meters = {}
        for meter, watts in enumerate(series, start=1):
            key = f"/building{number}/elec/meter{meter}"
            index = home.index.as_unit("ns").tz_convert("Europe/London")
            store.put(key, pd.DataFrame(watts[:, None], index, columns).dropna())
            role = {"site_meter": True, "disabled": meter == 3} if meter <= 3 else {"submeter_of": 0}
            meters[meter] = {"device_model": "plug", "data_location": key, **role}
        appliances = [
            {"type": "fridge", "instance": 1, "meters": [4]},
            {"type": "washing machine", "instance": 1, "meters": [5, 6]},
        ]
        store.save_metadata(f"/building{number}", {"instance": number, "elec_meters": meters, "appliances": appliances})
    store.close()
    return str(path)


def experiment(path, methods, **options):
    def buildings(number):
        return {"datasets": {"homes": {"path": path, "buildings": {number: WINDOW}}}}

    return api.API(
        {
            "power": {"mains": ["active"], "appliance": ["active"]},
            "sample_rate": 30,
            "appliances": ["fridge", "washing machine"],
            "methods": methods,
            "train": buildings(2),
            "test": {**buildings(1), "metrics": ["mae"]},
            **options,
        }
    )


def test_an_experiment_trains_and_scores_our_models(path):
    trained = untrained("gated", ("kettle", "washing_machine", "fridge"))
    methods = {name: NilmtkMethod(tiny.model(name), steps=tiny.STEPS) for name in ("gated", "s2p")}
    methods["trained"] = NilmtkMethod(trained)
    result = experiment(path, methods)

    (errors,) = result.errors
    assert errors.shape == (2, 3) and np.isfinite(errors.to_numpy()).all()
    (mains,) = result.test_mains
    grid = mains.iloc[:, 0].asfreq("30s")
    house = nilm_tf.House(grid.index[0], 30, grid)
    for name, method in methods.items():
        expected = method.model.predict(house).loc[mains.index, ["fridge", "washing_machine"]]
        np.testing.assert_allclose(result.pred_overall[name], expected, atol=0.02)
    assert methods["gated"].model.card.provenance["steps"] == [tiny.STEPS]


def test_a_chunked_experiment_trains_on_every_chunk(path):
    method = NilmtkMethod(tiny.model("gated"), steps=tiny.STEPS)
    result = experiment(path, {"gated": method}, chunk_size=1000)
    assert len(result.errors) == 3 and all(np.isfinite(errors.to_numpy()).all() for errors in result.errors)
    (data,) = method.model.card.provenance["data"]
    assert data["samples"] == pytest.approx(2880, abs=2)


def test_a_data_set_converts_to_the_houses_that_it_was_made_from(path):
    dataset = nilmtk.DataSet(path)
    houses = from_dataset(dataset)
    for number, home in HOMES.items():
        assert (houses[number].start, houses[number].period) == (home.start, 30)
        expected = home.to_frame()[["mains", "fridge", "washing_machine"]]
        assert list(houses[number].to_frame()) == list(expected)
        np.testing.assert_allclose(houses[number].to_frame(), expected, rtol=1e-6)

    dataset.set_window("2024-01-08 06:00", "2024-01-08 12:00")
    house = from_building(dataset.buildings[1], 60, appliances=["washing machine"])
    assert (len(house), house.start.hour, list(house.appliances)) == (360, 6, ["washing_machine"])
    with pytest.raises(NilmError, match="no building 7"):
        from_dataset(dataset, houses=[7])
    dataset.set_window("2030-01-01", "2030-01-02")
    with pytest.raises(NilmError, match="set_window"):
        from_dataset(dataset)
