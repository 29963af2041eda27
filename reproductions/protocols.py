"""Which houses train and which test, for each of the attention paper's data sets."""

from dataclasses import dataclass

HouseIds = tuple[int | str, ...]


@dataclass(frozen=True)
class Protocol:
    """An experiment's use of a data set.

    Attributes:
        data_set: The data set's name.
        source: Where to get it.
        years: When it was recorded. Data from any other time is a stand-in.
        period: Seconds per sample.
        crop: Train on only this many usable samples from the start of each house.
    """

    data_set: str
    source: str
    years: range
    period: int
    train_houses: HouseIds
    test_houses: HouseIds
    appliances: tuple[str, ...]
    crop: int | None = None


REDD = Protocol(
    data_set="REDD",
    source="its `low_freq` folder, from Kolter and Johnson at http://redd.csail.mit.edu",
    years=range(2011, 2012),
    period=3,
    train_houses=(2, 3, 4, 5),
    test_houses=(1,),
    appliances=("microwave", "washing_machine", "fridge", "dishwasher"),
)

UKDALE = Protocol(
    data_set="UK-DALE",
    source="its disaggregated `house_N` folders, from Kelly and Knottenbelt at https://jack-kelly.com/data/",
    years=range(2012, 2018),
    period=6,
    train_houses=(1,),
    test_houses=(2,),
    appliances=("kettle", "microwave", "washing_machine", "fridge", "dishwasher"),
    crop=1_200_000,
)
