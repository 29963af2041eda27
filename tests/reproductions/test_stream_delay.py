import json

import pytest

import nilm_tf
from nilm_tf.data.writing import write_table
from nilm_tf.streaming import Stream
from reproductions import stream_delay
from tests.untrained import untrained


def test_the_table_scores_what_a_stream_gives(tmp_path):
    model, home = untrained("gated"), nilm_tf.simulate(1, 0.25, 30, gaps_per_day=0)[1]
    model.save(tmp_path / "home.keras")
    write_table(home.to_frame(), tmp_path / "home.parquet")
    paths = {"--data": "home.parquet", "--model": "home.keras", "--out": "out"}
    stream_delay.main([f"{option}={tmp_path / name}" for option, name in paths.items()])

    cells = {cell["delay"]: cell for cell in json.loads((tmp_path / "out/stream_delay.json").read_text())["cells"]}
    for stream in (Stream(model, 0), Stream(model, 60), Stream(model)):
        watts = [*stream.push(home.index, home.mains)["fridge"], *stream.finish()["fridge"]]
        assert cells[stream.delay]["mae"] == pytest.approx(abs(watts - home.appliances["fridge"]).mean(), rel=1e-5)
    assert cells[0]["mae_from_batch"] > 0.1 > 0.001 > cells[max(cells)]["mae_from_batch"]
    assert "(default)" in (tmp_path / "out/stream_delay.md").read_text()
