"""Disaggregating many homes into one folder, so that a second run does only what is left."""

import hashlib
import json
import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock

from nilm_tf.data.readers import read_house
from nilm_tf.data.readers.request import Request
from nilm_tf.data.readers.sources import Key, Source
from nilm_tf.disaggregator import Disaggregator
from nilm_tf.errors import NilmError
from nilm_tf.files import check_output, written_whole
from nilm_tf.outputs import write_estimates
from nilm_tf.version import __version__

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Home:
    """One home's work.

    Attributes:
        settings: Identifies the model and the reading options, so that a change to either redoes the home.
    """

    source: Source
    request: Request
    out: Path
    settings: str

    @property
    def receipt(self) -> Path:
        return self.out.parent / ".finished" / f"{self.out.name}.json"

    def input_state(self) -> str:
        """Changes whenever the settings or the home's files do."""
        path = self.source.path
        return repr([self.settings, *map(_file_state, sorted(path.iterdir()) if path.is_dir() else [path])])

    def read_receipt(self) -> dict[str, Any]:
        """Which source `out` belongs to and, once it is finished, the state of both."""
        try:
            return dict(json.loads(self.receipt.read_text()))
        except (OSError, ValueError):
            return {}

    def write_receipt(self, *state: str) -> None:
        with written_whole(self.receipt) as draft:
            draft.write_text(json.dumps({"source": str(self.source.path.resolve()), "state": state}))


@dataclass(frozen=True)
class Result:
    """What became of a home. A failure has a `reason`."""

    out: Path
    status: Literal["done", "skipped", "failed"]
    reason: str = ""


def plan_fleet(sources: Mapping[Key, Source], request: Request, model: Path, folder: Path, suffix: str) -> list[Home]:
    """A home for each source, written to `folder` under the source's name."""
    if folder.is_file():
        raise NilmError(f"{folder} is a file. Give a folder for the homes' tables.")
    if any(source.path.resolve().parent == folder.resolve() for source in sources.values()):
        raise NilmError(f"{folder} holds the input, which is never overwritten. Choose another folder.")
    settings = f"{__version__} {hashlib.sha256(model.read_bytes()).hexdigest()} {request!r}"
    request = replace(request, appliances=frozenset())
    lone = len(sources) == 1
    homes = []
    for key, source in sources.items():
        unnumbered = lone and source.path.is_file() and str(key) not in source.path.stem
        name = source.path.stem if unnumbered else f"house_{key}" if isinstance(key, int) else key
        absolute = replace(source, path=source.path.absolute())
        homes.append(Home(absolute, request, folder.absolute() / f"{name}{suffix}", settings))
        check_output(homes[-1].out, [source.path])
    return homes


def run_home(model: Disaggregator, home: Home) -> Result:
    """Disaggregate one home. Its failure is a result, so that it costs no other home."""
    try:
        with FileLock(home.receipt.with_suffix(".lock")):  # Another job may be writing the same table.
            return Result(home.out, _bring_up_to_date(model, home))
    except (NilmError, OSError) as error:
        return Result(home.out, "failed", str(error))
    except Exception as error:
        logger.debug("Unexpected failure on %s.", home.source.path, exc_info=True)
        return Result(home.out, "failed", f"{home.source.path}: {error!r}")


def _bring_up_to_date(model: Disaggregator, home: Home) -> Literal["done", "skipped"]:
    before, receipt = home.input_state(), home.read_receipt()
    if home.out.exists():
        if receipt.get("source") != str(home.source.path.resolve()):
            raise NilmError(f"{home.out} was not made from {home.source.path}. Delete it, or choose another folder.")
        if receipt["state"] == [before, _file_state(home.out)]:
            return "skipped"
    house = read_house(home.source, home.request)
    home.write_receipt()  # Claimed first, so that a run killed after writing the table may write it again.
    write_estimates(model, house, home.out)
    home.write_receipt(before, _file_state(home.out))
    return "done"


def run_fleet(model: Disaggregator, homes: Sequence[Home]) -> Iterator[Result]:
    """Each home's result, in order, in this process."""
    return (run_home(model, home) for home in homes)


def _file_state(path: Path) -> str:
    status = path.stat()
    return f"{path.name} {status.st_size} {status.st_mtime_ns}"
