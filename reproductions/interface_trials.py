"""The commands and calls behind `reproductions.interface_speed`, on the files of one simulated home."""

import os
import shutil
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from itertools import count
from pathlib import Path

import nilm_tf
from nilm_tf import House
from nilm_tf.data import usage
from nilm_tf.data.writing import write_table
from nilm_tf.export import FORMATS
from reproductions.published import MODEL_3
from reproductions.speed_trials import PERIOD, briefly_fitted

FLEET_HOMES = 10
EXPORTS = {"savedmodel": "uk_served", "litert": "uk.tflite", "onnx": "uk.onnx"}
Calls = dict[str, Callable[[], object]]

# `stream` reads mains.csv on standard input.
COMMANDS = {
    "inspect": "inspect home.csv",
    "convert, to CSV": "convert home.csv --out out/home.csv",
    "convert, to Parquet": "convert home.csv --out out/home.parquet",
    "disaggregate, to CSV": "disaggregate mains.csv --out out/estimates.csv",
    "disaggregate --report": "disaggregate home.csv --out out/estimates.csv --report out/report.html",
    f"disaggregate, {FLEET_HOMES} homes": "disaggregate fleet --out out/fleet/",
    "evaluate": "evaluate home.csv",
    "train --steps 100": "train home.csv --steps 100 --out out/home.keras",
    "stream": "stream",
}


def commands_without_data() -> dict[str, str]:
    """These include the exports that `calls` serves."""
    formats = [name for name, packages in FORMATS.items() if all(map(find_spec, packages))]
    exports = {f"export --format {name}": f"export uk --format {name} --out {EXPORTS[name]}" for name in formats}
    return {"--help": "--help", "demo": "demo --out demo", **exports}


def _simulated(days: int) -> House:
    return nilm_tf.simulate(1, days=days, period=PERIOD, seed=9)[1]


def write_inputs(folder: Path, days: int) -> None:
    """A home with its submeters, its mains alone, and a folder of copies of that."""
    frame = _simulated(days).to_frame().round(1)
    write_table(frame, folder / "home.csv")
    write_table(frame[["mains"]], folder / "mains.csv")
    (folder / "fleet").mkdir()
    for number in range(FLEET_HOMES):
        shutil.copy(folder / "mains.csv", folder / "fleet" / f"meter_{number}.csv")


def calls(folder: Path, days: int) -> Calls:
    """The public calls, each ready to be timed. The model is the preset."""
    from nilm_tf.report import write_report
    from nilm_tf.streaming import Stream

    model, [house] = nilm_tf.load("uk"), nilm_tf.read(folder / "home.csv").values()
    frame, coarse = house.to_frame(), model.prepare(house)
    watts, period, out = model.predict(coarse), coarse.period, folder / "out"
    attentive, generative = briefly_fitted(MODEL_3), briefly_fitted("dcgan")
    live, later = Stream(model), count(house.end.timestamp(), period)
    live.push(frame.index.as_unit("s").asi8, frame["mains"])
    return {
        "simulate": lambda: _simulated(days),
        "read": lambda: nilm_tf.read(folder / "home.csv"),
        "House.from_pandas": lambda: House.from_pandas(frame),
        "House.resample": lambda: house.resample(period),
        "load": lambda: nilm_tf.load("uk"),
        "predict, a House": lambda: model.predict(house),
        "predict, a Series": lambda: model.predict(frame["mains"]),
        "evaluate": lambda: model.evaluate(house),
        "fit, 100 steps": lambda: nilm_tf.Disaggregator().fit(house, steps=100),
        "save": lambda: model.save(out / "copy.keras"),
        "Stream.push, every reading": lambda: Stream(model).push(frame.index, frame["mains"]),
        "Stream.push, one more": lambda: live.push(next(later), 300),
        "explain, Model 3": lambda: nilm_tf.explain(attentive, house, "fridge", frame.index[1000]),
        "sample_cycles, dcgan": lambda: generative.sample_cycles("fridge"),
        "usage": lambda: usage.usage(watts, period),
        "cycle_table": lambda: usage.cycle_table(watts, period),
        "daily_energy": lambda: usage.daily_energy(watts, period),
        "plot_estimates, to PNG": lambda: nilm_tf.plots.plot_estimates(coarse, watts).savefig(out / "power.png"),
        "plot_daily_energy, to PNG": lambda: nilm_tf.plots.plot_daily_energy(watts, period).savefig(out / "days.png"),
        "write_report": lambda: write_report(out / "page.html", coarse, watts, model_name="gated"),
        "predict, at the model's period": lambda: model.predict(coarse),
        **_served(folder.parent, coarse),
    }


def _served(exports: Path, house: House) -> Calls:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    mains = house.mains[None]
    paths = {name: str(exports / file) for name, file in EXPORTS.items() if (exports / file).exists()}
    saved = import_module("tensorflow").saved_model.load(paths["savedmodel"])
    served: Calls = {"the same, as a SavedModel": lambda: saved.serve(mains)}
    if "litert" in paths:
        interpreter = import_module("ai_edge_litert.interpreter").Interpreter
        runner = interpreter(paths["litert"], num_threads=os.cpu_count()).get_signature_runner()
        served["the same, in LiteRT"] = lambda: runner(watts=mains)
    if "onnx" in paths:
        session = import_module("onnxruntime").InferenceSession(paths["onnx"])
        served["the same, in ONNX Runtime"] = lambda: session.run(None, {"watts": mains})
    return served
