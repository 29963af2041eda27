import numpy as np
import pytest

from nilm_tf.appliances import Appliance
from nilm_tf.data.activations import find_activations

PUMP = Appliance("pump", running_watts=50, min_on_seconds=30, min_off_seconds=20)


def spans(picture, **options):
    watts = np.array([{"#": 50, ".": 49, "?": np.nan}[mark] for mark in picture], np.float32)
    return find_activations(watts, 10, PUMP, **options).tolist()


@pytest.mark.parametrize(
    ("picture", "expected"),
    [
        ("", []),
        ("....", []),
        (".##..", []),
        (".###.", [[1, 4]]),
        (".#.#.", [[1, 4]]),
        ("###..###", [[0, 3], [5, 8]]),
        ("##..#.#..#", [[4, 7]]),
    ],
)
def test_short_pauses_are_bridged_before_short_runs_are_dropped(picture, expected):
    assert spans(picture) == expected


@pytest.mark.parametrize("picture", ["###..", "..###", ".#?#.", "?###.", ".###?", "....."])
def test_a_complete_activation_is_seen_from_before_its_start_to_after_its_end(picture):
    assert spans(picture, complete=True) == []
    assert [len(picture) + 2, len(picture) + 5] in spans(picture + "..###.", complete=True)
