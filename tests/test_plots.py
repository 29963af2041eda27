import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib.dates import date2num

from nilm_tf import plots
from nilm_tf.data.house import House
from nilm_tf.errors import NilmError


def home(samples, period=60):
    watts = np.full(samples, 100, np.float32)
    house = House(pd.Timestamp("2024-07-01", tz="Europe/London"), period, 3 * watts, {"fridge": watts})
    return house, pd.DataFrame({"fridge": watts / 2, "other": 2.5 * watts}, index=house.index)


def titles(figure):
    return [axes.get_title("left") for axes in figure.axes]


def test_a_long_span_is_thinned_without_losing_a_peak_or_a_gap():
    house, estimates = home(200_000)
    estimates.iloc[123_456, 0] = 5000
    estimates.iloc[50_000:60_000, 0] = np.nan
    times, watts = plots.plot_estimates(house, estimates).axes[1].lines[0].get_data()
    assert len(watts) <= 3000 and np.nanmax(watts) == 5000
    assert times[np.nanargmax(watts)] == pytest.approx(date2num(house.index[123_456]), abs=0.1)
    assert np.isnan(watts).mean() == pytest.approx(0.05, abs=0.005)


def test_several_estimates_are_compared_over_a_span_on_the_houses_clock():
    house, estimates = home(300)
    figure = plots.plot_estimates(house, {"a": estimates, "b": estimates * 3}, "2024-07-01 01:00", "2024-07-01 02:00")
    assert titles(figure) == ["mains", "fridge"]
    assert [text.get_text() for text in figure.legends[0].texts] == ["submeter", "a", "b"]
    assert [list(line.get_ydata()) for line in figure.axes[1].lines] == [[50] * 60, [150] * 60]
    assert figure.axes[0].lines[0].get_xdata()[0] == date2num(pd.Timestamp("2024-07-01 00:00Z"))


def test_a_figure_shows_itself_in_a_notebook_whatever_the_names():
    house, estimates = home(10)
    figure = plots.plot_estimates(house, estimates.rename(columns={"fridge": r"$\oops{$"}))
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_daily_energy_is_stacked():
    short = plots.plot_daily_energy(home(48, 3600)[1], 3600).axes[0]
    np.testing.assert_allclose([(bar.get_y(), bar.get_height()) for bar in short.patches[1::2]], [(0, 1.2), (1.2, 6)])
    long = plots.plot_daily_energy(home(24 * 90, 3600)[1], 3600).axes[0]
    np.testing.assert_allclose(long.patches[1].get_data().values, [7.2] * 90)


def test_history_marks_each_networks_best_validation_loss():
    history = pd.DataFrame(
        {"network": list("aaab"), "step": [10, 20, 30, 10], "loss": 1.0, "validation_loss": [3, 1, 2, np.nan]}
    )
    validated, unvalidated = plots.plot_history(history).axes
    assert validated.lines[-1].get_xydata().tolist() == [[20, 1]]
    assert len(unvalidated.lines) == 1


def test_attention_is_centred_on_the_midpoint():
    figure = plots.plot_attention([1, 2, 3], {"bahdanau": [0.2, 0.5, 0.3], "self": np.eye(3)}, period=30)
    assert titles(figure)[:3] == ["mains", "bahdanau", "self"]
    assert list(figure.axes[0].lines[0].get_xdata()) == [-0.5, 0, 0.5]
    np.testing.assert_array_equal(figure.axes[2].images[0].get_array(), np.eye(3))


def test_each_time2vector_feature_has_a_panel():
    figure = plots.plot_time2vector([1, 2, 3], [[1, 4], [2, 5], [3, 6]], names=["linear", "periodic"])
    assert titles(figure) == ["mains", "linear", "periodic"]
    assert list(figure.axes[2].lines[-1].get_ydata()) == [4, 5, 6]


@pytest.mark.parametrize(("measured", "shown"), [((), 8), ([np.ones(5), np.ones(9)], 10)])
def test_cycles_get_a_panel_each_up_to_the_limit(measured, shown):
    figure = plots.plot_cycles(np.ones((20, 16)), 6, measured)
    assert sum(axes.get_visible() for axes in figure.axes) == shown


@pytest.mark.parametrize(
    "draw",
    [
        lambda: plots.plot_estimates(*home(10), start="2030-01-01"),
        lambda: plots.plot_estimates(*home(10), end="teatime"),
        lambda: plots.plot_history(pd.DataFrame()),
        lambda: plots.plot_attention([1, 2, 3], [0.5, 0.5]),
        lambda: plots.plot_time2vector([1, 2, 3], np.ones((2, 3))),
        lambda: plots.plot_cycles([], 6),
    ],
)
def test_input_that_cannot_be_drawn_is_refused(draw):
    with pytest.raises(NilmError):
        draw()


def test_plotting_needs_neither_pyplot_nor_keras():
    code = (
        "import sys, nilm_tf.plots, nilm_tf.report; nilm_tf.plots.plot_cycles([[1, 2]], 6); "
        "print({'matplotlib.pyplot', 'keras', 'tensorflow'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
