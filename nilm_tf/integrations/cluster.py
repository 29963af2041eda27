"""Running a fleet of homes on a Dask cluster whose workers see the same files."""

import tempfile
import threading
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from nilm_tf.disaggregator import Disaggregator, load
from nilm_tf.errors import NilmError
from nilm_tf.fleet import Home, Result, run_home

_CONNECT_SECONDS = 10
# A worker's threads share one model, which only the first of them loads.
_LOADING = threading.Lock()


def run_fleet_on_cluster(address: str, model: Path, homes: Sequence[Home]) -> Iterator[Result]:
    """Each home's result, as it finishes. The model's file is sent to each worker, and loaded there, once."""
    try:
        from distributed import Client, as_completed
    except ImportError as error:
        raise NilmError(
            "--scheduler needs Dask. Install the extra `cluster`: pip install 'dask[distributed]'."
        ) from error
    try:
        client = Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise NilmError(f"No Dask scheduler answers at {address}. Start one with `dask scheduler`.") from error
    with client:
        # As a task, unlike scattered data, the model survives the loss of a worker.
        content = client.submit(bytes, model.read_bytes())
        futures = {client.submit(_run_on_worker, content, home, pure=False): home for home in homes}
        for future in as_completed(futures):
            failure = future.exception()
            home = futures[future]
            yield Result(home.out, "failed", f"{home.source.path}: {failure!r}") if failure else future.result()


@lru_cache(maxsize=1)
def _loaded(content: bytes) -> Disaggregator:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.keras")
        path.write_bytes(content)
        return load(path)


def _run_on_worker(content: bytes, home: Home) -> Result:
    with _LOADING:
        model = _loaded(content)
    return run_home(model, home)
