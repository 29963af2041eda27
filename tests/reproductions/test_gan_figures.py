"""Kelly's protocol on simulated homes in UK-DALE's layout, and the GAN paper's figures on a tiny budget."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import nilm_tf
from nilm_tf import NilmError
from nilm_tf.data.simulator import write_ukdale
from reproductions import gan_cycles, gan_figure2, gan_figure4
from reproductions.gan_experiment import GanOptions, experiments
from reproductions.gan_protocol import GAN_MODELS, SHORTENINGS, Shortening

TINY = Shortening(2, 2, {"filters": 1, "hidden_units": 2, "code_units": 2, "latent_size": 2, "channels": (2,)})
# Three days of each house, around the end of its training span.
STARTS = {1: "2014-12-13", 2: "2013-10-01", 4: "2013-09-22", 5: "2014-08-30"}


def london(moment):
    return pd.Timestamp(moment, tz="Europe/London")


def write(folder, starts):
    homes = nilm_tf.simulate(houses=5, days=3, period=60, gaps_per_day=0)
    return write_ukdale({key: replace(homes[key], start=london(start)) for key, start in starts.items()}, folder)


@pytest.fixture(scope="module")
def ukdale(tmp_path_factory):
    folder = write(tmp_path_factory.mktemp("ukdale"), STARTS)
    labels = folder / "house_4" / "labels.dat"
    labels.write_text(labels.read_text().replace("fridge_freezer", "freezer"))
    return folder


@pytest.fixture(scope="module")
def results(ukdale, tmp_path_factory):
    out = tmp_path_factory.mktemp("results")
    options = ["--data", str(ukdale), "--period", "60", "--budget", "cpu", "--out", str(out)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(SHORTENINGS, "cpu", TINY)
        for module in (gan_figure4, gan_figure2, gan_cycles):
            module.main([*options, "--appliances", "washer", "--models", "dcgan"])
    return out


def read(results, name):
    return json.loads((results / f"{name}.json").read_text())


def test_kellys_houses_and_spans(ukdale, tmp_path):
    washer, fridge = experiments(GanOptions(data=ukdale, out=tmp_path), GAN_MODELS)
    assert [(test.key, test.seen) for test in washer.tests] == [(1, True), (5, True), (2, False)]
    assert [(test.key, test.seen) for test in fridge.tests] == [(1, True), (2, True), (4, True), (5, False)]
    ends = [london("2014-12-15"), london("2013-10-03 06:16"), london("2013-09-24 06:15:18")]
    assert [house.end for house in fridge.teachers] == [test.house.start for test in fridge.tests[:3]] == ends
    assert washer.teachers[1].end == london("2014-09-01")
    assert fridge.tests[3].house.start == london(STARTS[5])
    assert not washer.is_stand_in and washer.every == 1
    [cell] = washer.cells("acgan")
    assert cell.training.recipe == nilm_tf.models.get("acgan").recipe and cell.training.steps is None
    assert (cell.settings["sizes"]["window"], cell.settings["sizes"]["hidden_units"]) == (1024, None)
    assert "kettle" in cell.houses[0].appliances


def test_data_before_a_span_never_trains_and_a_missing_span_is_refused(tmp_path):
    data = write(tmp_path / "early", {1: "2013-04-11", 2: "2013-06-01", 4: "2015-01-01", 5: "2014-07-01"})
    options = GanOptions(data=data, out=tmp_path / "out", period=60)
    [washer] = experiments(replace(options, appliances="washer"), GAN_MODELS)
    assert washer.teachers[0].start == london("2013-04-12")
    assert [test.key for test in washer.tests] == [2]
    with pytest.raises(NilmError, match="House 4 has no fridge readings from 2013-03-09"):
        experiments(options, GAN_MODELS)


def test_other_houses_hold_out_their_last_tenth_and_the_fridge_can_have_its_own(ukdale, tmp_path):
    options = GanOptions(data=ukdale, out=tmp_path, train_houses="4", test_houses="1", period=60)
    washer, fridge = experiments(replace(options, fridge_data=ukdale, fridge_period=120), GAN_MODELS)
    assert (len(washer.teachers[0]), len(washer.tests[0].house)) == (3888, 432)
    assert washer.is_stand_in
    assert (fridge.protocol.train_houses, fridge.protocol.period, fridge.has_spans) == ((1, 2, 4), 120, True)
    with pytest.raises(NilmError, match="House 4 would both train and be unseen"):
        experiments(replace(options, test_houses="4"), GAN_MODELS)


def test_figure_4_scores_each_house(results, ukdale):
    cells = read(results, "gan_figure4")["cells"]
    assert [(cell["house"], cell["seen"]) for cell in cells] == [(1, True), (5, True), (2, False)]
    assert [cell["samples"] for cell in cells] == [1440, 1440, 4320]
    [saved] = results.glob("cells/*/model.keras")  # The three figures share one model.
    house = nilm_tf.read(ukdale, 60, houses=[2])[2]
    truth, watts = house.appliances["washing_machine"], nilm_tf.load(saved).predict(house, capped=False).iloc[:, 0]
    assert cells[2]["energy_f1"] == pytest.approx(2 * np.minimum(truth, watts).sum() / (truth + watts).sum(), rel=1e-4)


@pytest.mark.parametrize("name", ["gan_figure2", "gan_figure4", "gan_cycles"])
def test_results_say_where_they_came_from(results, name):
    record = read(results, name)
    assert record["stand_in"] and "stand-in" in (results / f"{name}.md").read_text()
    assert record["fits"][0]["steps"] == [2, 2]
    assert len(pd.read_csv(results / f"{name}.csv")) == len(record["cells"])
    with Image.open(results / f"{name}.png") as picture:
        assert json.loads(picture.info["Description"])["data"] == record["data"]


def test_an_untrained_generator_is_reported_as_collapsed(results):
    [cell] = read(results, "gan_cycles")["cells"]
    assert cell["collapse"] in ("zero", "one shape") and cell["collapse"] in (results / "gan_cycles.md").read_text()


def test_figure_2_centres_its_window_on_the_median_cycle():
    watts = np.zeros(1000)
    watts[100:140], watts[300:340], watts[500:540], watts[970:] = 900, 100, 500, 500
    house = nilm_tf.House(london("2024-01-01"), 60, watts + 1, {"washing_machine": watts})
    windows = gan_figure2.CycleWindows(house, "washing_machine", 64)
    assert len(windows.truth) == 3
    assert windows.truth[windows.typical].tolist() == [0] * 12 + [500] * 40 + [0] * 12


@pytest.mark.parametrize(("module", "model"), [(gan_figure2, "s2p"), (gan_cycles, "autoencoder")])
def test_an_unsuitable_model_is_refused_before_it_trains(module, model, ukdale, tmp_path):
    with pytest.raises(NilmError, match="dcgan, acgan"):
        module.run(GanOptions(data=ukdale, out=tmp_path, period=60, models=model, appliances="washer"))
    assert not (tmp_path / "cells").exists()
