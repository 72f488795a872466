"""Putting a finished run in the place of an earlier one, leaving the user's own files alone.

The new run is complete in a hidden subfolder before anything is touched, and each step can be
repeated. So if the process dies halfway, the next one that uses the folder finishes the job.
"""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rfcli.errors import InputError
from rfcli.files import check_free, naming
from rfcli.runs.folder import RECORD, RunFolder, check_unclaimed

STAGE = ".incoming"
LOCK = ".lock"
"""Windows cannot lock a folder, so there a file stands in that lives as long as it is open."""


def check_replaceable(earlier: RunFolder, new: RunFolder) -> None:
    """Refuse now what would overwrite a user's file, or stop the swap halfway."""
    for name in sorted(set(new.files) - set(earlier.files)):
        check_unclaimed(earlier.path / name)
    for name in earlier.files:
        check_free(earlier.path / name)


def replace_run(path: Path) -> None:
    earlier, new = RunFolder.open(path), RunFolder.open(path / STAGE)
    earlier.info |= {"status": "running", "replaced": True}
    earlier.save_info()
    for name in set(earlier.files) - set(new.files):
        _remove(path, path / name)
    # The records go last, innermost first, as they are what says `done`.
    for name in sorted(new.files, key=lambda n: (n.endswith(RECORD), -n.count("/"))):
        if (new.path / name).exists():
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            with naming(path / name):
                (new.path / name).replace(path / name)
    shutil.rmtree(new.path)


def settle(path: Path) -> None:
    """Complete or discard what a killed process left. The caller holds the folder's lock."""
    if (path / RECORD).is_file() and (path / STAGE).is_dir():
        if RunFolder.open(path).info.get("replaced"):
            replace_run(path)
        else:
            shutil.rmtree(path / STAGE)


def _remove(root: Path, file: Path) -> None:
    """Delete a file, then the folders that this leaves empty. Links are not followed."""
    if not file.parent.resolve().is_relative_to(root.resolve()):
        return
    with naming(file):
        file.unlink(missing_ok=True)
    with suppress(OSError):
        for parent in file.relative_to(root).parents[:-1]:
            (root / parent).rmdir()


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """One writer per folder. The system lifts the lock when its process dies."""
    try:
        descriptor = _lock(path)
    except (BlockingIOError, FileExistsError):
        raise InputError.of("folder.locked", path=path) from None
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
