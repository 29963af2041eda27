import json

import pytest

from reproductions import interface_speed, interface_trials, speed_trials


def test_two_sides_take_turns_and_a_slow_turn_moves_only_the_range(monkeypatch):
    seconds, order = iter([2, 1, 2, 1, 8, 1, 2, 4, 2, 1]), []
    monkeypatch.setattr(speed_trials, "_seconds", lambda work: work() or next(seconds))
    figures = speed_trials.in_turn((10, lambda: order.append("theirs")), (100, lambda: order.append("ours")))
    assert order == ["theirs", "ours"] * 5
    assert figures == pytest.approx({"plain": 5, "ours": 100, "lowest": 5, "highest": 80})


def test_each_command_and_call_is_timed_on_both_sizes(tmp_path, monkeypatch):
    monkeypatch.setattr(interface_speed, "in_new_process", lambda function, *arguments: function(*arguments))
    monkeypatch.setattr(interface_speed, "DAYS", {"day": 1, "year": 2})
    monkeypatch.setattr(interface_speed, "_TRIES", 1)
    monkeypatch.setattr(interface_speed, "_calls", lambda folder, days: {"read": days / 4})
    monkeypatch.setattr(interface_trials, "commands_without_data", lambda: {"--help": "--help"})
    monkeypatch.setattr(interface_trials, "COMMANDS", {"inspect": interface_trials.COMMANDS["inspect"]})
    interface_speed.main(["--out", str(tmp_path)])
    helped, inspected, read = json.loads((tmp_path / "interface_speed.json").read_text())["cells"]
    assert (helped["work"], "year" in helped, inspected["work"]) == ("nilm-tf --help", False, "nilm-tf inspect")
    assert min(helped["day"], inspected["day"], inspected["year"], inspected["peak_bytes"]) > 0
    assert read == {"work": "read", "day": 0.25, "year": 0.5}
