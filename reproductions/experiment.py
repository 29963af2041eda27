"""A protocol, its data and a budget: the cells that a table or figure needs."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from nilm_tf import House, NilmError
from nilm_tf.cli.backend import start_quietly
from nilm_tf.cli.options import split
from nilm_tf.data.house import Watts
from nilm_tf.data.splitting import usable
from nilm_tf.files import check_output
from reproductions.architectures import is_joint, learns_from_one_submeter, resolve
from reproductions.cells import Cell, CellStore
from reproductions.options import Options
from reproductions.pace import announce_duration
from reproductions.protocols import Protocol
from reproductions.provenance import describe_houses, environment
from reproductions.sources import Source, for_simulation, read_source, simulated_source

if TYPE_CHECKING:
    from nilm_tf import Disaggregator


class Experiment:
    """Reads the data and checks the options. Nothing trains until a cell is asked of `store`.

    Args:
        published: The paper's protocol, which the options may change.
        options: What the user typed.
        models: The models to compare unless the options name others.

    Attributes:
        missing: For each appliance that cannot be scored, the reason.
        appliances: The others.
        every: All models are scored on each `every`th sample.
    """

    def __init__(self, published: Protocol, options: Options, models: Sequence[str]) -> None:
        self.published = published
        self.options = options
        self.budget = options.chosen_budget()
        self.simulated = options.data is None
        self.protocol = options.applied_to(for_simulation(published) if self.simulated else published)
        self.store = CellStore(options.out)
        self._check_paths()
        start_quietly()
        self.models = resolve(split(options.models or "") or models)
        self.train, self.test = self._read()
        self.missing = {name: reason for name in self.protocol.appliances if (reason := self._lack(name))}
        self.appliances = tuple(name for name in self.protocol.appliances if name not in self.missing)
        if not self.appliances:
            reasons = "; ".join(f"{name} has {reason}" for name, reason in self.missing.items())
            raise NilmError(f"Nothing can be scored: {reasons}. See what the data holds with `nilm-tf inspect`.")
        known = sum(int(np.isfinite(house.mains).sum()) for house in self.test.houses.values())
        self.every = self.budget.scoring_stride(known)

    def _check_paths(self) -> None:
        options = self.options
        if options.test_data and not options.data:
            raise NilmError("--test-data needs data to train on. Give --data too.")
        for data in filter(None, (options.data, options.test_data)):
            if not data.exists():
                raise NilmError(f"{data} does not exist. Check the path.")
            if options.out.resolve().is_relative_to(data.resolve()):
                raise NilmError(f"{options.out} is inside the data, which is never written to. Choose another --out.")
        check_output(options.out / "result.json")

    def _read(self) -> tuple[Source, Source]:
        protocol, data = self.protocol, self.options.data
        if data is None:
            homes = simulated_source(protocol)
            train, test = homes.only(protocol.train_houses), homes.only(protocol.test_houses)
        else:
            wanted = protocol.appliances if all(map(learns_from_one_submeter, self.models)) else None
            train = read_source(data, protocol.train_houses, protocol.period, wanted)
            test = read_source(self.options.test_data or data, protocol.test_houses, protocol.period, wanted)
        seen = {_with_only(house, ()).checksum() for house in train.houses.values()}
        for key, house in test.houses.items():
            if _with_only(house, ()).checksum() in seen:
                raise NilmError(f"House {key} would both train and test. Change --train-houses or --test-houses.")
        return train, test

    def _lack(self, appliance: str) -> str | None:
        for source in (self.train, self.test):
            if not _metering(source, [appliance]):
                return f"no submeter in {source}"
        return None

    def cells(self, model: str) -> list[Cell]:
        """A cell for each appliance, or one for all if the model is a single network."""
        groups = [self.appliances] if is_joint(model) else [(name,) for name in self.appliances]
        training = self.budget.training(model)
        return [Cell(model, group, self._teachers(model, group), training, self.options.seed) for group in groups]

    def all_cells(self) -> list[Cell]:
        """Every model's cells. If the budget sets no limit, say how long those that are not yet trained will take."""
        cells = [cell for model in self.models for cell in self.cells(model)]
        if self.budget.cap is None:
            announce_duration([cell for cell in cells if not self.store.is_trained(cell)])
        return cells

    def _teachers(self, model: str, appliances: Sequence[str]) -> list[House]:
        houses = list(self.train.houses.values())
        if learns_from_one_submeter(model):
            houses = [_with_only(house, appliances) for house in _metering(self.train, appliances)]
        return [cropped(house, appliances, self.protocol.crop) for house in houses]

    def score(self, cell: Cell) -> dict[str, Any]:
        """`CellStore.scores` on the test houses."""
        houses = [_with_only(house, cell.appliances) for house in _metering(self.test, cell.appliances)]
        return self.store.scores(cell, houses, every=self.every, capped=is_joint(cell.model))

    def estimate(self, cell: Cell, spans: Mapping[str, tuple[House, slice]]) -> dict[str, Watts]:
        """For each of the cell's appliances that has a span, the watts there, as they are estimated for scoring."""
        names = [name for name in cell.appliances if name in spans]
        if not names:
            return {}
        model = self.store.trained(cell)
        return {name: _estimate_span(model, name, *spans[name]) for name in names}

    @property
    def is_cropped(self) -> bool:
        houses = self.train.houses.values()
        return any(cropped(house, self.appliances, self.protocol.crop) is not house for house in houses)

    @property
    def is_stand_in(self) -> bool:
        """Whether the data, the houses or the period are not the paper's."""
        same = replace(self.protocol, appliances=self.published.appliances, crop=self.published.crop) == self.published
        return self.simulated or not (same and self._is_published(self.train) and self._is_published(self.test))

    def _is_published(self, source: Source) -> bool:
        if source.excerpt:
            return source.excerpt.data_set == self.published.data_set
        return all(house.start.year in self.published.years for house in source.houses.values())

    def title(self, name: str) -> str:
        """Such as "Table 4 on the REDD excerpt, cpu budget"."""
        if self.simulated:
            data = f"on simulated homes in place of {self.published.data_set}"
        elif self.train.title == self.test.title:
            data = f"on {self.test.title}"
        else:
            data = f"from {self.train.title} to {self.test.title}"
        kind = " stand-in" if self.is_stand_in and not self.simulated else ""
        return f"{name}{kind} {data}, {self.budget.name} budget"

    def provenance(self, name: str) -> dict[str, Any]:
        """All that the results depend on, for their JSON."""
        protocol = {key: value for key, value in asdict(self.protocol).items() if key not in ("source", "years")}
        data = [
            {"role": role, "source": source.title, "house": key, **record}
            for role, source in (("train", self.train), ("test", self.test))
            for key, house in source.houses.items()
            for record in describe_houses([_with_only(house, self.appliances)])
        ]
        return {
            "title": self.title(name),
            "simulated": self.simulated,
            "stand_in": self.is_stand_in,
            "budget": self.budget.name,
            "seed": self.options.seed,
            "protocol": protocol,
            "every": self.every,
            "missing": self.missing,
            "data": data,
            **environment(),
        }


def cropped(house: House, appliances: Sequence[str], samples: int | None) -> House:
    """The start of the house, up to this many samples at which the mains and an appliance are known."""
    positions = np.flatnonzero(usable(house, appliances))
    return house[: int(positions[samples])] if samples and len(positions) > samples else house


def _estimate_span(model: "Disaggregator", appliance: str, house: House, span: slice) -> Watts:
    reach = model.estimator.reach
    # Strides align to the start of a stretch, so a model that has one must see the house from its start.
    first = max(span.start - reach.before, 0) if reach.stride == 1 else 0
    estimates = model.predict(house[first : span.stop + reach.after], capped=is_joint(model.card.model))
    return estimates[appliance].to_numpy()[span.start - first : span.stop - first]


def _metering(source: Source, appliances: Sequence[str]) -> list[House]:
    return [house for house in source.houses.values() if usable(house, appliances).any()]


def _with_only(house: House, appliances: Sequence[str]) -> House:
    return replace(house, appliances={name: house.appliances[name] for name in appliances if name in house.appliances})
