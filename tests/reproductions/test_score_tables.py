"""Tables 4 and 5 and their figures, end to end on a tiny budget."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import nilm_tf
from nilm_tf.data.simulator import write_ukdale
from reproductions import figure8, figure9, table4, table5
from reproductions.activation_figure import typical_activation
from reproductions.budgets import BUDGETS, Budget, Cap
from reproductions.experiment import Experiment, cropped
from reproductions.options import Options
from reproductions.protocols import UKDALE

ATTENTION = {"units": 4, "attention_units": 3, "dense_units": 4}
TINY = Budget(
    "tiny",
    cap=Cap(steps=2, batch_size=8, validations=1, validation_windows=8),
    joint_steps=2,
    window=9,
    sizes={
        "s2p": {"filters": (2,), "kernel_sizes": (3,), "dense_units": 4},
        "s2p_self_attention": ATTENTION,
        "s2s_self_attention": ATTENTION,
    },
    scored_samples=400,
)
OWN_MODEL = """
import keras
from nilm_tf.models import Architecture, WindowRecipe

def build(window=5):
    mains = keras.Input((window, 1))
    hidden = keras.layers.Dense(3, "{activation}")(keras.layers.Flatten()(mains))
    return keras.Model(mains, keras.layers.Dense(1)(hidden))

ARCHITECTURE = Architecture("mine", build, recipe=WindowRecipe(max_epochs=2, patience=1))
"""


@pytest.fixture(autouse=True)
def tiny_budget(monkeypatch):
    monkeypatch.setitem(BUDGETS, "tiny", TINY)
    monkeypatch.setattr("nilm_tf.models.registry._ARCHITECTURES", dict(nilm_tf.models.registry._ARCHITECTURES))


@pytest.fixture(scope="module")
def homes():
    return nilm_tf.simulate(houses=3, days=0.5, period=6, without={2: ["microwave"]}, gaps_per_day=4)


@pytest.fixture(scope="module")
def ukdale(homes, tmp_path_factory):
    return write_ukdale(homes, tmp_path_factory.mktemp("data") / "ukdale")


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    """Shared, so that later tests find earlier tests' cells. None relies on that."""
    return tmp_path_factory.mktemp("results")


@pytest.fixture
def fits(monkeypatch):
    """The models that are trained from now on."""
    names, fit = [], nilm_tf.Disaggregator.fit
    monkeypatch.setattr(
        nilm_tf.Disaggregator,
        "fit",
        lambda self, *data, **limits: names.append(self.model) or fit(self, *data, **limits),
    )
    return names


def arguments(data, out, **changes):
    given = {"data": data, "out": out, "budget": "tiny", "models": "s2p", "appliances": "fridge", **changes}
    return [f"--{name.replace('_', '-')}={value}" for name, value in given.items() if value is not None]


def experiment(data, out, **changes):
    options = {"data": data, "out": out, "budget": "tiny", "appliances": "fridge", **changes}
    return Experiment(UKDALE, Options(**options), ["s2p"])


def folder(data, out, **changes):
    made = experiment(data, out, **changes)
    return made.store.folder(made.cells(made.models[0])[0])


def test_table5_on_a_native_folder_scores_the_stored_model(ukdale, out, capsys):
    table5.main(arguments(ukdale, out, appliances="fridge,microwave"))
    printed = capsys.readouterr().out
    result = json.loads((out / "table5.json").read_text())
    (cell,) = result["cells"]

    house, every = nilm_tf.read(ukdale, 6)[2], result["every"]
    watts = nilm_tf.load(folder(ukdale, out) / "model.keras").predict(house, capped=False)["fridge"].to_numpy()
    truth, watts = house.appliances["fridge"][::every], watts[::every]
    known = ~np.isnan(truth + watts)
    assert every > 1 and cell["samples"] == known.sum()
    assert cell["mae"] == pytest.approx(np.abs(truth - watts)[known].mean(), rel=1e-4)
    assert cell["zero_mae"] == pytest.approx(truth[known].mean(), rel=1e-4)
    assert (cell["model"], cell["appliance"], cell["paper_mae"]) == ("s2p", "fridge", 25.18)

    assert cell["undertrained"] == (cell["mae"] >= cell["zero_mae"])
    assert f"{cell['mae']:.2f}{'†' * cell['undertrained']} (25.18)" in printed
    assert printed.strip() == (out / "table5.md").read_text("utf-8").strip()
    assert pd.read_csv(out / "table5.csv")["mae"].tolist() == pytest.approx([cell["mae"]])
    assert "No data for the microwave: no submeter in house 2" in printed
    assert "Table 5 stand-in" in printed, "simulated data is not from UK-DALE's years"
    assert {"seed", "budget", "versions", "backend", "hardware"} <= result.keys()
    assert [(house["role"], house["house"]) for house in result["data"]] == [("train", 1), ("test", 2)]
    for path in out.glob("table5.*"):
        assert str(out.parent) not in path.read_text("utf-8")


def test_finished_work_is_reused_by_tables_and_figures(ukdale, out, fits):
    table5.main(arguments(ukdale, out))
    first = (out / "table5.json").read_text()
    fits.clear()
    table5.main(arguments(ukdale, out))
    assert (out / "table5.json").read_text() == first

    figure8.main(arguments(ukdale, out))
    assert "Figure 8 stand-in" in json.loads(Image.open(out / "figure8.png").info["Description"])["title"]

    table5.main(arguments(ukdale, out, test_houses=3))
    assert json.loads((out / "table5.json").read_text())["cells"] != json.loads(first)["cells"]
    assert not fits


def test_a_figure_shows_the_estimates_that_are_scored(ukdale, out):
    made = experiment(ukdale, out)
    (cell,), house = made.cells("s2p"), made.test.houses[2]
    whole = made.store.trained(cell).predict(house, capped=False)["fridge"].to_numpy()
    for span in (slice(0, 30), slice(500, 560), slice(len(house) - 30, len(house))):
        np.testing.assert_allclose(made.estimate(cell, {"fridge": (house, span)})["fridge"], whole[span], atol=0.01)


def test_any_changed_setting_or_sample_is_another_cell(homes, ukdale, tmp_path, monkeypatch):
    monkeypatch.setitem(BUDGETS, "longer", replace(TINY, cap=replace(TINY.cap, steps=3)))
    monkeypatch.setitem(BUDGETS, "wider", replace(TINY, window=11))
    monkeypatch.setitem(BUDGETS, "slower", replace(TINY, cap=replace(TINY.cap, learning_rate=1e-4)))
    nudged = replace(homes[1], mains=homes[1].mains + (np.arange(len(homes[1])) == 0))
    changes = [{"seed": 1}, {"period": 12}, {"train_houses": "3"}, {"appliances": "kettle"}]
    changes += [{"budget": name} for name in ("longer", "wider", "slower")]
    folders = [folder(ukdale, tmp_path, **change) for change in [{}, *changes]]
    folders.append(folder(write_ukdale({1: nudged, 2: homes[2]}, tmp_path / "nudged"), tmp_path))
    assert len(set(folders)) == len(folders)
    assert folder(ukdale, tmp_path, appliances="Refrigerator,kettle", models="s2p,gated") == folders[0]


def test_an_interrupted_cell_is_not_taken_for_finished(ukdale, tmp_path, monkeypatch, fits):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(SystemExit, match="130"):
        patch.setattr(nilm_tf.Disaggregator, "evaluate", interrupt)
        table5.main(arguments(ukdale, tmp_path))
    assert not list(tmp_path.glob("table5.*"))
    table5.main(arguments(ukdale, tmp_path))
    assert fits == ["s2p"] and (tmp_path / "table5.md").exists()


def test_a_researchers_file_joins_the_table_and_an_edit_is_another_cell(ukdale, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("reproductions.pace._TIMED_SECONDS", 0)
    source = tmp_path / "mine.py"
    source.write_text(OWN_MODEL.format(activation="relu"))
    table5.main(arguments(ukdale, tmp_path, models=source, budget=None))
    printed = capsys.readouterr()
    assert "paper budget" in printed.out and "| mine " in printed.out
    assert printed.err.index("Training will take about") < printed.err.index("Training mine")

    assert folder(ukdale, tmp_path, models=str(source), budget="paper").exists()
    source.write_text(OWN_MODEL.format(activation="tanh"))
    assert not folder(ukdale, tmp_path, models=str(source), budget="paper").exists()


def test_table4_without_data_says_simulated_and_scores_ours_on_the_same_samples(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("reproductions.busy_homes.DAYS", 1)
    monkeypatch.chdir(tmp_path)
    table4.main(arguments(None, None, models="s2p,gated", train_houses=2))
    printed = capsys.readouterr()
    assert "simulated" in printed.out.splitlines()[0] and "gated (ours)" in printed.out
    assert "get REDD" in printed.err
    paper, ours = json.loads(Path("results/table4.json").read_text())["cells"]
    assert (paper["samples"], paper["zero_mae"]) == (ours["samples"], ours["zero_mae"])
    assert ours["paper_mae"] is None
    scored = [json.loads(path.read_text()) for path in sorted(Path("results/cells").glob("*/scores-*.json"))]
    assert [record["settings"]["capped"] for record in scored] == [True, False]


def test_figure9_states_how_far_model_3_is_below_model_4(ukdale, out, capsys, monkeypatch):
    for name in ("s2p_self_attention", "s2s_self_attention"):  # Compiling would take most of this file's time.
        nilm_tf.models.register(replace(nilm_tf.models.get(name), execution=nilm_tf.models.Execution()))
    figure9.main(arguments(ukdale, out))
    point, sequence = json.loads((out / "figure9.json").read_text())["cells"]
    assert (point["model"], sequence["model"]) == ("s2p_self_attention", "s2s_self_attention")
    assert point["samples"] == sequence["samples"]
    assert f"{round(100 * (sequence['sae'] - point['sae']) / sequence['sae'])}% (30%)" in capsys.readouterr().out
    assert Image.open(out / "figure9.png").width > 1000


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"budget": "huge"}, "no budget named 'huge'"),
        ({"models": "s2q"}, "no model named 's2q'"),
        ({"models": "absent.py"}, "absent.py does not exist"),
        ({"data": "nowhere"}, "nowhere does not exist"),
        ({"test_houses": 9}, "no house 9"),
        ({"test_houses": 1}, "both train and test"),
        ({"appliances": "microwave"}, "microwave has no submeter in house 2"),
        ({"data": None, "test_data": "."}, "Give --data too"),
        ({"data": None, "test_houses": 99}, "numbered 1 to"),
    ],
)
def test_a_mistake_gets_one_message_and_writes_nothing(ukdale, tmp_path, capsys, changes, message):
    with pytest.raises(SystemExit, match="2"):
        table5.main(arguments(**{"data": ukdale, "out": tmp_path, **changes}))
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_results_are_never_written_into_the_data(ukdale, capsys):
    with pytest.raises(SystemExit, match="2"):
        table5.main(arguments(ukdale, ukdale / "results"))
    assert "inside the data" in capsys.readouterr().err


def test_the_crop_counts_only_usable_samples():
    nan = np.nan
    house = nilm_tf.House(pd.Timestamp("2014-01-01"), 6, [1, nan, 1, 1, 1, 1], {"kettle": [nan, 0, 0, nan, 0, 0]})
    assert [len(cropped(house, ["kettle"], samples)) for samples in (1, 2, 3, None)] == [4, 5, 6, 6]
    assert UKDALE.crop == 1_200_000 and Options(all_samples=True).applied_to(UKDALE).crop is None


def test_the_drawn_activation_is_the_whole_one_of_median_energy():
    kettle = np.zeros(500)
    for start, length in ((0, 9), (100, 20), (200, 4), (300, 10), (400, 30)):
        kettle[start : start + length] = 2000
    mains = np.where(np.arange(500) == 410, np.nan, kettle)
    house = nilm_tf.House(pd.Timestamp("2014-01-01"), 6, mains, {"kettle": kettle, "fridge": np.zeros(500)})
    assert typical_activation([house], "kettle") == (house, slice(288, 322))
    assert typical_activation([house], "fridge") is None
