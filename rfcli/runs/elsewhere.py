"""Remembering the runs that `--out` sent outside outputs/, so that `latest` knows of them.

Each has a small file that holds its path: unlike one shared list, this needs no lock, and unlike a
link it works on any file system.
"""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from rfcli.files import replacing

_POINTERS = ".elsewhere"


def remember(run: Path, directory: Path) -> None:
    """A run in the project is noted by a relative path, so the project can be moved.

    Without `directory` there is no older run to mistake for the latest, so it is not created.
    """
    run, project = run.resolve(), directory.absolute().parent.resolve()
    if not directory.is_dir() or run.parent == directory.resolve():
        return
    path = os.fsencode(run.relative_to(project) if run.is_relative_to(project) else run)
    (directory / _POINTERS).mkdir(exist_ok=True)
    with replacing(directory / _POINTERS / hashlib.sha256(path).hexdigest()[:16]) as scratch:
        scratch.write_bytes(path)


def remembered(directory: Path) -> Iterator[Path]:
    """Some may have been deleted or moved since."""
    for pointer in (directory / _POINTERS).glob("[!.]*"):
        with suppress(OSError):
            yield directory.parent / os.fsdecode(pointer.read_bytes())
