"""Finding earlier runs, in outputs/ or wherever they were sent."""

import hashlib
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from rfcli.errors import InputError
from rfcli.files import replacing
from rfcli.runs.creation import OUTPUTS
from rfcli.runs.folder import CONFIG, RECORD, RunFolder, read_log
from rfcli.words import message

_FAILED = ".failed"
_POINTERS = ".elsewhere"
"""Holds a file with the path of each run outside outputs/. Unlike one shared list this needs no
lock, and unlike a link it works on any file system."""


def list_runs(directory: Path = OUTPUTS) -> Iterator[RunFolder]:
    """The readable runs directly under a directory and those it points to, newest first."""
    inside = (record.parent for record in directory.glob(f"*/{RECORD}"))
    paths = sorted({*inside, *remembered(directory)}, reverse=True)
    for path in sorted(paths, key=_last_written, reverse=True):
        with suppress(InputError, OSError):
            yield RunFolder.open(path)


def latest(command: str) -> RunFolder | None:
    """The newest run that a command can use; `resume` stands for `rf sweep --resume`."""
    return next((run for run in list_runs() if _serves(run, command)), None)


def note_failure() -> None:
    """For an attempt to train that may have left no folder of its own to show that it failed."""
    with suppress(OSError):
        (OUTPUTS / _FAILED).write_text(str(time.time()))


def failed_since(run: RunFolder) -> str | None:
    """What became of a newer attempt at a model, which `latest` would be taken to mean."""
    for newer in takewhile(lambda other: other.path != run.path, list_runs()):
        if newer.command in ("train", "report") and newer.status != "done":
            return message("source.newer_status", path=newer.path, status=newer.status)
    with suppress(OSError, ValueError):
        if float((OUTPUTS / _FAILED).read_text()) > _last_written(run.path):
            return message("source.newer_lost")
    return None


def _serves(run: RunFolder, command: str) -> bool:
    if command == "resume":
        return run.command == "sweep" and run.status != "done"
    if run.status != "done" or run.command in ("predict", "impute"):
        return False
    if command == "predict":
        return run.model_path is not None
    if command == "report":
        return True
    only_looked = run.command == "data" and run.setup.target is None
    return (run.path / CONFIG).is_file() and (command == "data" or not only_looked)


def _last_written(path: Path) -> float:
    """By the log, as copying a folder changes the times of its files. With none, it is oldest."""
    entries = read_log(path)
    return entries[-1][0].timestamp() if entries else 0.0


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
