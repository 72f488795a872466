"""One writer per folder. The system lifts the lock when its process dies."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rfcli.errors import InputError

LOCK = ".lock"
"""Windows cannot lock a folder, so there a file stands in that lives as long as it is open."""


@contextmanager
def locked(path: Path) -> Iterator[None]:
    try:
        descriptor = _lock(path)
    except (BlockingIOError, FileExistsError):
        raise InputError(
            f"Another rf is writing to {path}. Wait for it, or choose another --out."
        ) from None
    try:
        yield
    finally:
        os.close(descriptor)


def _lock(path: Path) -> int:
    if sys.platform == "win32":
        return os.open(path / LOCK, os.O_CREAT | os.O_EXCL | os.O_TEMPORARY)
    import fcntl

    descriptor = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        raise
    except OSError:
        pass  # Some network file systems have no locks; the run is still worth doing.
    return descriptor
