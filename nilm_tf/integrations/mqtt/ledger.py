"""Running totals of energy that outlive the process."""

import json
import math
import os
from pathlib import Path

import pandas as pd

from nilm_tf.errors import NilmError
from nilm_tf.files import PathLike, check_output, written_whole


def default_path(node: str) -> Path:
    """A device's file in the user's folder for state."""
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state", "nilm-tf", f"{node}.json")


class Ledger:
    """Each appliance's kWh so far. Home Assistant reads any fall as a new meter, so a total only ever rises."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self.kwh: dict[str, float] = {}
        check_output(self.path)
        try:
            if self.path.exists():
                for name, total in json.loads(self.path.read_bytes())["kwh"].items():
                    self.raise_to(name, float(total))
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise NilmError(
                f"{path} is not a readable file of energy totals. Give another --state, or delete it to continue from "
                "the totals that the broker holds."
            ) from error

    def raise_to(self, name: str, kwh: float) -> None:
        """Adopt a total that was published before, if it is higher."""
        if math.isfinite(kwh):
            self.kwh[name] = max(self.kwh.get(name, 0.0), kwh)

    def add(self, watts: pd.DataFrame, period: int) -> None:
        """Count rows of estimates, and store the totals. Unknown power counts for nothing."""
        for name, total in watts.astype(float).clip(lower=0).sum().items():
            self.kwh[name] = self.kwh.get(name, 0.0) + total * period / 3_600_000
        with written_whole(self.path) as draft, draft.open("w") as file:
            json.dump({"kwh": self.kwh}, file)
            file.flush()
            os.fsync(file.fileno())  # A power cut must not leave an empty file.
