import numpy as np
import pandas as pd
import pytest

import nilm_tf

TIMES = pd.date_range("2026-01-15", periods=600, freq="30s")
WATTS = pd.Series(np.random.default_rng(0).uniform(100, 3000, 600).round(), TIMES, name="mains")


@pytest.mark.parametrize("code", [65535, 4294967295, -2147483648])
def test_an_error_code_is_unknown(code, caplog):
    house = nilm_tf.House.from_pandas(WATTS.where(TIMES[7] != TIMES, code))
    np.testing.assert_array_equal(house.mains, WATTS.where(TIMES[7] != TIMES))
    assert "1 row of mains with a power that no home can draw" in caplog.text


def test_empty_rows_between_slow_readings_add_no_detail():
    assert nilm_tf.House.from_pandas(WATTS.where(np.arange(600) % 30 == 0)).resolution == 900


def test_a_total_that_is_named_as_the_mains_needs_its_unit():
    total = WATTS.cumsum() / 120 + 1500
    with pytest.raises(nilm_tf.NilmError, match="only ever rises"):
        nilm_tf.House.from_pandas(total)
    np.testing.assert_allclose(nilm_tf.House.from_pandas(total, unit="Wh").mains[:599], WATTS[1:], atol=0.5)


def test_a_folder_names_what_it_passes_over(tmp_path, caplog):
    for name in ("_b.csv", "licensed_bar.csv", "README.txt", "d.xlsx"):
        WATTS.to_csv(tmp_path / name, index_label="time")
    assert list(nilm_tf.read(tmp_path)) == ["_b", "licensed_bar"]
    assert caplog.text.strip().endswith(": d.xlsx")
