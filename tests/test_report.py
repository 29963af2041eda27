import re
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

from nilm_tf.data.house import House
from nilm_tf.errors import NilmError
from nilm_tf.metrics import score_table
from nilm_tf.report import charts, write_report


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.source = path.read_text("utf-8")
        self.feed(self.source.split("</style>")[1])
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += f" {data}"


def home(samples=2880, start="2024-03-01", appliance="kettle", name="house"):
    """A 200 W base load, and six minutes of 3 kW every twelve hours."""
    kettle = np.where(np.arange(samples) % 720 // 6 == 10, 3000.0, 0)
    house = House(pd.Timestamp(start), 60, kettle + 200, {appliance: kettle}, name)
    return house, pd.DataFrame({appliance: kettle, "other": 200.0}, index=house.index)


@pytest.fixture
def report(tmp_path):
    def write(house, estimates, model_name="uk", **options):
        write_report(tmp_path / "report.html", house, estimates, model_name=model_name, **options)
        return Page(tmp_path / "report.html")

    return write


def test_the_page_states_energy_cycles_and_gaps(report):
    house, estimates = home()
    house.mains[120:150] = estimates.iloc[120:150] = np.nan
    text = report(house, estimates).text
    assert "Kettle 11.2% 1.20 4" in text and "Other 88.8% 9.50" in text
    assert "Medians: 6 min, 0.30 kWh, peak 3,000 W" in text
    assert "30 min from 2024-03-01 02:00" in text and "Time with readings 99.0%" in text
    assert "no measured error" in text
    assert "Simulated" not in text and "Scores against" not in text


def test_scores_stand_beside_always_zero_with_their_source(report):
    house, estimates = home()
    scores = score_table(house.appliances, estimates * 0)
    text = report(
        house, estimates, known_error=scores, known_error_source="House 9", scores=scores, simulated=True
    ).text
    for phrase in ("Simulated data", "House 9", "Always-zero MAE", "25.0 25.0", "undefined", "estimate is constant"):
        assert phrase in text


def test_names_stay_text_and_nothing_is_fetched(report):
    name = "\"'><script>alert(1)</script><img src=x>{{7*7}}"
    house, estimates = home(appliance=name, name=name)
    scores = score_table(house.appliances, estimates * 0)
    page = report(house, estimates, name, known_error=scores, known_error_source=name, scores=scores, notes=[name])
    assert name in page.text and "<script" not in page.source
    assert not page.tags & {"script", "img", "link", "iframe"}
    assert [value for key, value in page.attributes if key in ("src", "href")] == ["#error"]
    assert not re.search(r"url\(|@import|https?:", page.source)


def test_a_year_of_noise_stays_small(report):
    house, estimates = home(365 * 1440)
    estimates["fridge"] = np.random.default_rng(0).uniform(0, 100, len(house))
    assert len(report(house, estimates).source) < 150_000


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("samples", [1, 3000])
@pytest.mark.parametrize("watts", [0.0, np.nan, -500.0])
def test_a_house_with_nothing_to_show_still_gets_a_page(report, samples, watts):
    house = House(pd.Timestamp("2024-10-27", tz="Europe/London"), 30, np.full(samples, watts))
    estimates = pd.DataFrame(0.0 if watts == 0 else np.nan, index=house.index, columns=["fridge", "other"])
    page = report(house, estimates)
    assert "No cycle was found" in page.text
    assert ("mains is negative" in page.text) == (watts < 0)
    assert not re.search(r"\b(nan|inf)\b", page.source, re.IGNORECASE)


def test_estimates_on_another_grid_are_refused_and_leave_no_file(report, tmp_path):
    with pytest.raises(NilmError, match="time grid"):
        report(home()[0], home(start="2024-03-02")[1])
    assert not list(tmp_path.iterdir())


def test_a_lane_draws_block_means_and_marks_what_is_unknown():
    lane = charts.lane("kettle", np.array([0, 100, 100, np.nan, np.nan, np.nan, 25]), block=2)
    assert (lane.width, lane.top) == (4, 100)
    assert lane.area == "M0 200V100H1V0H2V200ZM3 200V150H4V200Z"
    assert lane.unknown == "M2 0H3V200H2Z"


def test_ticks_follow_the_clock_through_a_clock_change():
    house = House(pd.Timestamp("2024-10-27", tz="Europe/London"), 60, np.zeros(25 * 60))
    assert charts.timeline(house, {}).ticks[:2] == [(0, "00:00"), (20, "04:00")]
