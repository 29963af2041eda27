"""Writing files whole or not at all."""

import errno
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from nilm_tf.errors import NilmError

PathLike = str | os.PathLike[str]
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def written_whole(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path with the same name, and move it to `path` only if the block finishes."""
    target = Path(path)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=target.parent) as scratch:
            draft = Path(scratch, target.name)
            yield draft
            if draft.is_file():
                with draft.open("rb+") as file:
                    os.fsync(file)  # Or a power cut could leave the new name on an empty file.
            draft.replace(target)
    except OSError as error:
        reason = error.strerror or error
        raise NilmError(f"Cannot write {target}: {reason}. Make room there, or choose another path.") from error


def check_output(path: PathLike, inputs: Iterable[PathLike] = (), suffixes: tuple[str, ...] = ()) -> None:
    """Refuse, before any work is done, an output file that is misnamed, unwritable or one of the inputs."""
    target = Path(path)
    if suffixes and not target.name.lower().endswith(suffixes):
        raise NilmError(f"Cannot tell how to write {target}. Give a name that ends in {' or '.join(suffixes)}.")
    if target.is_dir():
        raise NilmError(f"{target} is a folder. Give a file name.")
    folder = next(parent for parent in target.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise NilmError(f"Cannot write {target}: {folder} is not a writable folder. Choose another path.")
    real = target.resolve()
    if not real.exists():
        return
    for source in map(Path, inputs):
        if source.exists() and (source.samefile(real) or source.resolve() in real.parents):
            raise NilmError(f"{target} is part of the input, which is never overwritten. Choose another path.")
