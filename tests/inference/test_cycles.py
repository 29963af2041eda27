"""Describing cycles, and telling a collapsed generator from a sound one."""

import numpy as np
import pytest

from nilm_tf.inference.cycles import compare_cycles, describe_cycles


def pulses(seed, lengths=(10, 30), starts=(0, 30), watts=120.0):
    rng, times = np.random.default_rng(seed), np.arange(64)
    start, length = (rng.integers(*bounds, size=(200, 1), endpoint=True) for bounds in (starts, lengths))
    return np.float32(watts) * ((times >= start) & (times < start + length))


def test_energy_and_duration():
    cycles = np.zeros((3, 20), np.float32)
    cycles[0, 2:8], cycles[0, 15], cycles[1, 4] = 100, 60, 120
    described = describe_cycles(cycles, 30, "fridge")
    assert described["wh"].tolist() == pytest.approx([5.5, 1, 0])
    assert described["minutes"].tolist() == [3, 0.5, 0]


def test_distances_are_the_largest_gap_between_cumulative_shares():
    measured = np.concatenate([pulses(0, lengths=(10, 10))[:150], pulses(1, lengths=(20, 20))[:50]])
    comparison = compare_cycles(pulses(2, lengths=(10, 10), watts=360), measured, 30, "fridge")
    assert (comparison.generated_wh, comparison.measured_wh) == (30, 10)
    assert (comparison.generated_minutes, comparison.measured_minutes) == (5, 5)
    assert (comparison.energy_distance, comparison.duration_distance) == (1, 0.25)


@pytest.mark.parametrize(
    ("generated", "collapse"),
    [
        (pulses(1), None),
        (pulses(1, lengths=(14, 26), watts=90), None),
        (pulses(1, watts=0), "zero"),
        (pulses(1, watts=20), "zero"),
        (pulses(1, lengths=(1, 3)), "zero"),
        (pulses(1, lengths=(20, 20), starts=(9, 9)), "one shape"),
        (pulses(1, lengths=(20, 20)), "one shape"),
        (np.full((200, 64), 60, np.float32), "one shape"),
    ],
    ids=["alike", "narrower", "silent", "faint", "blips", "one window", "one shape anywhere", "flat"],
)
def test_collapse(generated, collapse):
    assert compare_cycles(generated, pulses(0), 30, "fridge").collapse == collapse


def test_a_machine_with_one_programme_is_no_collapse():
    generated, measured = (pulses(seed, lengths=(20, 20)) for seed in (1, 2))
    assert compare_cycles(generated, measured, 30, "fridge").collapse is None
