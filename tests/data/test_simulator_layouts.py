import numpy as np
import pandas as pd
import pytest

from nilm_tf.data.readers import read
from nilm_tf.data.simulator import simulate, write_redd, write_ukdale


@pytest.mark.parametrize(("write", "region", "rounding"), [(write_redd, "us", 0.02), (write_ukdale, "uk", 0.51)])
def test_the_real_readers_give_back_what_was_written(tmp_path, write, region, rounding):
    homes = simulate(2, 0.25, 6, region=region, gaps_per_day=20)
    assert all(np.isnan(home.mains).any() for home in homes.values())
    houses = read(write(homes, tmp_path), period=6)
    assert list(houses) == [1, 2]
    for number, home in homes.items():
        house = houses[number]
        assert (house.start, set(house.appliances)) == (home.start, set(home.appliances))
        np.testing.assert_allclose(house.mains, home.mains, atol=0.02)
        for name, watts in home.appliances.items():
            np.testing.assert_allclose(house.appliances[name], watts, atol=rounding)


def test_redd_has_two_legs_and_its_own_spellings(tmp_path):
    labels = (write_redd(simulate(1, 0.01), tmp_path) / "house_1/labels.dat").read_text().split()[1::2]
    assert labels[:2] == ["mains", "mains"]
    assert {"refrigerator", "dishwaser"} <= set(labels) and labels.count("washer_dryer") == 2


def test_ukdales_first_channel_is_apparent_power(tmp_path):
    folder = write_ukdale(simulate(1, 0.01), tmp_path) / "house_1"
    mains, channel = (pd.read_csv(folder / name, sep=" ", header=None) for name in ("mains.dat", "channel_1.dat"))
    assert mains.shape[1] == 4 and (mains[2] > mains[1]).all()
    np.testing.assert_allclose(channel[1], mains[2], atol=0.51)
