"""The measurements behind `reproductions.speed`. Each runs in a process of its own, on simulated homes."""

import resource
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import nilm_tf
from nilm_tf import House
from nilm_tf.data.batches import WindowBatches
from nilm_tf.data.scaling import Scaling
from nilm_tf.data.writing import write_table
from reproductions.budgets import Training
from reproductions.cells import Cell
from reproductions.isolation import peak_bytes
from reproductions.pace import compiled_steps
from reproductions.published import MODEL_1

PERIOD = 6
DAY = 86_400 // PERIOD
APPLIANCES = ("microwave", "fridge", "dishwasher", "washing_machine")
BATCH = 1000
BASELINE_WINDOWS = 5000
ROUNDS = 5

Figures = dict[str, float]
Work = tuple[float, Callable[[], object]]
"""A number of samples, and the call that does them."""


def _home(samples: int, gaps: int = 0) -> House:
    """A simulated month's mains, repeated as needed, with ten-minute gaps."""
    month = nilm_tf.simulate(1, days=min(30, samples // DAY + 1), period=PERIOD, seed=9, gaps_per_day=0)[1]
    mains = np.resize(month.mains, samples)
    for start in np.random.default_rng(0).integers(samples, size=gaps):
        mains[start : start + 100] = np.nan
    return House(month.start, PERIOD, mains)


def _training_homes() -> list[House]:
    return list(nilm_tf.simulate(1, days=4, period=PERIOD).values())


def briefly_fitted(model: str, appliances: tuple[str, ...] = ("fridge",)) -> "nilm_tf.Disaggregator":
    """A model at its full size after one step: speed does not depend on what the weights are."""
    recipe = replace(nilm_tf.models.get(model).recipe, batch_size=4)
    return nilm_tf.Disaggregator(model, appliances, recipe=recipe).fit(_training_homes(), steps=1)


def _seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The median time of several calls."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return float(np.median(times))


def in_turn(theirs: Work, ours: Work) -> Figures:
    """Each side's median samples a second, and the range of their ratio. Taking turns cancels a machine's drift."""
    rates = np.array([[samples / _seconds(work) for samples, work in (theirs, ours)] for _ in range(ROUNDS)])
    (plain, own), ratios = np.median(rates, axis=0), rates[:, 1] / rates[:, 0]
    return {"plain": plain, "ours": own, "lowest": ratios.min(), "highest": ratios.max()}


def _plain_prediction(fitted: "nilm_tf.Disaggregator", house: House, batch: int) -> Callable[[int], np.ndarray]:
    """The plain Keras model's outputs for a given number of the house's first windows."""
    network, scaling = fitted.networks[0].network, fitted.networks[0].scaling
    windows = np.lib.stride_tricks.sliding_window_view(scaling.scale_mains(house.mains), network.input_shape[1])

    # Keras's `predict` ends by waiting up to seconds for tf.data's tuner, which would flatter every ratio.
    def outputs(count: int) -> np.ndarray:
        batches = (windows[first : first + batch, :, None] for first in range(0, count, batch))
        return np.concatenate([network.predict_on_batch(each) for each in batches])

    return outputs


def prediction(model: str, plain_windows: int, plain_batch: int, samples: int) -> Figures:
    """Windows a second of the plain Keras model and of `predict`, and how far their outputs differ."""
    fitted, house = briefly_fitted(model), _home(samples)
    network, scaling = fitted.networks[0].network, fitted.networks[0].scaling
    window, plain = network.input_shape[1], _plain_prediction(fitted, house, plain_batch)
    # An offset keeps the outputs above zero, where `predict` does not clip them.
    bias = network.trainable_variables[-1]
    bias.assign(bias.numpy() - plain(plain_batch).min())
    outputs = plain(plain_batch)
    estimates = fitted.predict(house[: max(samples // 8, 2 * window + plain_batch)], capped=False)["fridge"].to_numpy()
    figures = in_turn((plain_windows, partial(plain, plain_windows)), (samples, partial(fitted.predict, house)))
    if outputs.shape[1] == 1:
        difference = scaling.scale_target(estimates[window // 2 :][:plain_batch]) - outputs[:, 0]
        figures["difference"] = float(np.abs(difference).max())
    return figures


def training(model: str, plain_batch: int, batch: int) -> Figures:
    """Windows a second of a training step, for the plain Keras model and as `fit` runs it."""
    architecture = nilm_tf.models.get(model)
    execution = nilm_tf.models.Execution(micro_batch=50)
    nilm_tf.models.register(replace(architecture, name="plain", fast_form=None, execution=execution))

    def work(name: str, size: int) -> Work:
        recipe = replace(architecture.recipe, batch_size=size)
        [(_, step)] = compiled_steps(Cell(name, ("fridge",), _training_homes(), Training(recipe)))
        return size, step

    return in_turn(work("plain", plain_batch), work(model, batch))


def pipeline(batches: int) -> Figures:
    """Windows a second from tf.data alone."""
    from nilm_tf.training.pipeline import dataset

    windows = WindowBatches(_training_homes(), "fridge", 599, Scaling.published("fridge"), whole_window=False)
    feed = iter(dataset(partial(windows.batch, size=BATCH)))
    next(feed)
    return {"ours": BATCH * batches / _seconds(lambda: all(next(feed) for _ in range(batches)))}


def save_gated(folder: Path, year: int) -> Figures:
    """Write the model and the CSV files that the other `gated` trials use."""
    briefly_fitted("gated", APPLIANCES).save(folder / "gated.keras")
    for name, samples in {"hour": DAY // 24, "day": DAY, "year": year}.items():
        write_table(_home(samples).to_frame().round(1), folder / f"{name}.csv")
    return {}


def gated_prediction(folder: Path, year: int) -> Figures:
    """Seconds of `predict` for inputs of each size, and for the first call after loading."""
    model = nilm_tf.load(folder / "gated.keras")
    homes = {"hour": _home(DAY // 24), "day": _home(DAY), "year": _home(year), "gaps": _home(year, year // 1750)}
    first = _seconds(partial(model.predict, homes["hour"]))
    return {"first": first, **{name: _seconds(partial(model.predict, home), 3) for name, home in homes.items()}}


def gated_decade(folder: Path, year: int) -> Figures:
    """Seconds of `predict` for one year and for ten, each into memory that the process has not used before."""
    model, decade = nilm_tf.load(folder / "gated.keras"), _home(10 * year)
    one = _seconds(partial(model.predict, decade[:year]))
    return {"year": one, "decade": _seconds(partial(model.predict, decade))}


def command(folder: Path, name: str) -> Figures:
    """Seconds and peak memory of `nilm-tf disaggregate`, from CSV to Parquet, start-up included."""
    seconds = _seconds(partial(_disaggregate, folder, name), 3)
    return {"seconds": seconds, "peak_bytes": peak_bytes(resource.RUSAGE_CHILDREN)}


def _disaggregate(folder: Path, name: str) -> None:
    arguments = [folder / f"{name}.csv", "--out", folder / f"{name}.parquet", "--model", folder / "gated.keras"]
    line = [sys.executable, "-m", "nilm_tf", "disaggregate", *map(str, arguments)]
    subprocess.run(line, capture_output=True, check=True)


def gated_against_baseline(folder: Path, year: int, through_command: bool) -> Figures:
    """Samples a second of the baseline for four appliances, and of a year through `predict` or the command."""
    house = _home(year)
    baseline = _plain_prediction(briefly_fitted(MODEL_1), house[:DAY], BATCH)
    baseline(BATCH)
    if through_command:
        ours: Callable[[], object] = partial(_disaggregate, folder, "year")
    else:
        ours = partial(nilm_tf.load(folder / "gated.keras").predict, house)
    ours()
    return in_turn((BASELINE_WINDOWS / len(APPLIANCES), partial(baseline, BASELINE_WINDOWS)), (year, ours))
