import json

import pytest

from reproductions import reading_speed


def test_every_reader_finds_the_same_power_in_the_generated_file(tmp_path, monkeypatch):
    monkeypatch.setattr(reading_speed, "in_new_process", lambda function, *arguments: function(*arguments))
    reading_speed.main(rows=6000, out=tmp_path)
    ours, *others = json.loads((tmp_path / "reading_speed.json").read_text())["readers"].values()
    assert [one["mean_watts"] for one in others] == pytest.approx([ours["mean_watts"]] * 2, rel=0.01)
    assert "generated `mains.dat` of 6,000 rows" in (tmp_path / "reading_speed.md").read_text()
