import pytest

from nilm_tf.appliances import APPLIANCES, canonical_name, lookup


@pytest.mark.parametrize(
    ("label", "name"),
    [
        (" Dish Washer ", "dishwasher"),
        ("dishwaser", "dishwasher"),
        ("Fridge-Freezer", "fridge"),
        ("refrigerator", "fridge"),
        ("washer_dryer", "washing_machine"),
        ("washing machine", "washing_machine"),
        ("Heat  Pump", "heat_pump"),
        ("freezer", "freezer"),
        ("washing_machine_microwave_breadmaker", "washing_machine_microwave_breadmaker"),
    ],
)
def test_labels_become_the_packages_names(label, name):
    assert canonical_name(label) == name


def test_every_alias_is_reachable_and_has_one_owner():
    for appliance in APPLIANCES.values():
        assert {canonical_name(label) for label in (appliance.name, *appliance.aliases)} == {appliance.name}


@pytest.mark.parametrize(
    ("name", "on_watts", "max_watts", "samples_at_6_s"),
    [
        ("kettle", 2000, 3100, 128),
        ("fridge", 50, 300, 512),
        ("washing_machine", 20, 2500, 1024),
        ("microwave", 200, 3000, 288),
        ("dishwasher", 10, 2500, 1536),
    ],
)
def test_the_table_holds_kellys_values(name, on_watts, max_watts, samples_at_6_s):
    entry = lookup(name)
    assert (entry.on_watts, entry.max_watts, entry.window_seconds / 6) == (on_watts, max_watts, samples_at_6_s)


def test_any_other_submeter_gets_defaults_under_its_own_name():
    assert (lookup("sauna").name, lookup("sauna").on_watts) == ("sauna", 20)
