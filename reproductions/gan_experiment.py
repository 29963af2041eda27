"""One appliance of the GAN paper's experiment: its houses, seen and unseen, and its cells."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Annotated

import nilm_tf
from nilm_tf import House, NilmError
from nilm_tf.appliances import APPLIANCES, canonical_name
from nilm_tf.cli.options import split as split_commas
from nilm_tf.data.splitting import split, usable
from reproductions.cells import Cell
from reproductions.experiment import Experiment
from reproductions.gan_protocol import GAN_APPLIANCES, SHORTENINGS, SPANS, kelly_protocol, split_at_span
from reproductions.options import Options, option
from reproductions.results import spoken
from reproductions.scoring import Record
from reproductions.sources import Source, read_source


@dataclass(frozen=True)
class GanOptions(Options):
    """The usual options, and the fridge's own, for data in which no house has both appliances."""

    fridge_data: Annotated[Path | None, option("--fridge-data", "DATA", "Train and test the fridge on other data.")] = (
        None
    )
    fridge_train_houses: Annotated[
        str | None, option("--fridge-train-houses", "2,3", "The fridge's --train-houses.")
    ] = None
    fridge_test_houses: Annotated[str | None, option("--fridge-test-houses", "1", "Its --test-houses.")] = None
    fridge_period: Annotated[int | None, option("--fridge-period", "S", "Its --period.", min=1)] = None


@dataclass(frozen=True)
class ScoredHouse:
    """Data to score on. If the house is `seen`, an earlier part of it trains."""

    key: int | str
    source: str
    seen: bool
    house: House


class GanExperiment(Experiment):
    """Kelly's protocol for one appliance. With other data or houses, the last tenth of each training house tests.

    Attributes:
        has_spans: Whether the data and the training houses are Kelly's, so that his spans apply.
        teachers: The parts of the training houses that train.
        tests: The seen houses' test data, and then the unseen houses.
    """

    def __init__(self, appliance: str, options: Options, models: Sequence[str]) -> None:
        published = kelly_protocol(appliance)
        houses = options.train_houses or ",".join(map(str, published.train_houses))
        super().__init__(published, replace(options, appliances=None, train_houses=houses), models)
        self.appliance = appliance
        if not any(isinstance(nilm_tf.models.get(name).geometry, nilm_tf.models.WindowToPoint) for name in self.models):
            self.every = 1  # These models estimate every sample anyway.
        self.has_spans = self._is_published(self.train) and set(self.train.houses) == set(published.train_houses)
        parts = {key: self._split(key, house) for key, house in self.train.houses.items() if self._meters(house)}
        self.teachers = [earlier for earlier, _ in parts.values()]
        tests = [ScoredHouse(key, self.train.title, True, later) for key, (_, later) in parts.items()]
        tests += [ScoredHouse(key, self.test.title, False, house) for key, house in self.test.houses.items()]
        self.tests = [test for test in tests if self._meters(test.house)]

    def _read(self) -> tuple[Source, Source]:
        options, protocol = self.options, self.protocol
        if options.data is None:
            return super()._read()
        # The other usual appliances go into the synthetic aggregates. UK-DALE's house 1 has some fifty more.
        wanted = list(dict.fromkeys([*protocol.appliances, *APPLIANCES]))
        train = read_source(options.data, protocol.train_houses, protocol.period, wanted)
        test = read_source(options.test_data or options.data, protocol.test_houses, protocol.period, wanted)
        seen = {replace(house, appliances={}).checksum() for house in train.houses.values()}
        for key, house in test.houses.items():
            if replace(house, appliances={}).checksum() in seen:
                raise NilmError(f"House {key} would both train and be unseen. Change --train-houses or --test-houses.")
        return train, test

    def _meters(self, house: House) -> bool:
        return usable(house, self.appliances).sum() > 1

    def _split(self, key: int | str, house: House) -> tuple[House, House]:
        if not self.has_spans:
            [earlier], [later] = split([house], self.appliances)
            return earlier, later
        earlier, later = split_at_span(key, house)
        if not self._meters(earlier):
            raise NilmError(
                f"House {key} has no {spoken(self.appliance)} readings from {' to '.join(SPANS[key])}, its training "
                "span. Give all of UK-DALE, or choose other --train-houses."
            )
        return earlier, later

    def cells(self, model: str) -> list[Cell]:
        shortening = SHORTENINGS.get(self.budget.name)
        if shortening and isinstance(nilm_tf.models.get(model).recipe, nilm_tf.models.AutoencoderRecipe):
            training = shortening.training(model)
        else:
            training = self.budget.training(model)
        return [Cell(model, self.appliances, self.teachers, training, self.options.seed)]

    def fit_record(self, cell: Cell) -> Record:
        """The store's record of a trained cell."""
        return dict(json.loads((self.store.folder(cell) / "training.json").read_bytes()))

    def data_note(self) -> str:
        """What trained and what tests."""
        part = "Kelly's training spans" if self.has_spans else "the first nine tenths"
        return (
            f"{spoken(self.appliance).capitalize()}: trained on {part} of {self.train}, at {self.protocol.period} s. "
            f"The rest of those is the seen test data; unseen: {self.test}."
        )


def experiments(options: Options, models: Sequence[str], usual: Sequence[str] = GAN_APPLIANCES) -> list[GanExperiment]:
    """An experiment for each appliance, all checked before any trains."""
    names = dict.fromkeys(map(canonical_name, split_commas(options.appliances or ""))) or usual
    return [GanExperiment(name, _for_fridge(options) if name == "fridge" else options, models) for name in names]


def _for_fridge(options: Options) -> Options:
    own = {
        field.name.removeprefix("fridge_"): getattr(options, field.name)
        for field in fields(options)
        if field.name.startswith("fridge_") and getattr(options, field.name)
    }
    # Houses and a period that were chosen for one data set mean nothing in another.
    unset = dict.fromkeys(("test_data", "train_houses", "test_houses", "period")) if "data" in own else {}
    return replace(options, **{**unset, **own})
