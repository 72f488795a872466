"""Starting a run folder, and marking how the run ended."""

import itertools
import platform
import re
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import rfcli
from rfcli.errors import InputError, is_interruption
from rfcli.runs.folder import FORMAT, LOG, RECORD, TRIALS, RunFolder
from rfcli.runs.replacement import LOCK, STAGE, check_replaceable, locked, replace_run, settle

OUTPUTS = Path("outputs")
_LIBRARIES = ("numpy", "pandas")


@contextmanager
def new_run(
    command: str, name: str, out: Path | None = None, within: RunFolder | None = None
) -> Iterator[RunFolder]:
    """A dated folder, or `out`; with `within`, `out` is a subfolder of that run."""
    info: dict[str, Any] = {"format": FORMAT, "status": "running", "command": command, "name": name}
    info |= {"versions": {}, "data_hash": None, "warnings": [], "facts": {}}
    info["files"] = [RECORD, LOG]
    if within is not None and out is not None:
        path, home = within.path / out, within.home / out
        within.claim(f"{out}/{RECORD}", f"{out}/{LOG}")
    else:
        path = home = out or _dated_folder(command, name)
    if file := next((each for each in (path, *path.parents) if each.is_file()), None):
        raise InputError.of("folder.is_file", path=file)
    path.mkdir(parents=True, exist_ok=True)
    with locked(path):
        settle(path)
        if within is None and any(entry.name != LOCK for entry in path.iterdir()):
            yield from _replacing(path, info)
        else:
            with _tracked(RunFolder(path, home, info, within)) as folder:
                yield folder


@contextmanager
def reopened(folder: RunFolder) -> Iterator[RunFolder]:
    """Go on writing to a run that stopped early."""
    with locked(folder.path):
        folder.info["status"] = "running"
        folder.info.pop("error", None)
        with _tracked(folder):
            yield folder


def open_run(path: Path) -> RunFolder:
    """A run to read from, first completing any replacement that a kill cut short."""
    if RunFolder.open(path).info.get("replaced"):
        with locked(path):
            settle(path)
    return RunFolder.open(path)


def slug(name: str) -> str:
    """A name cut down to what is safe in a path: `a/../b` gives `a-b`."""
    encoding = sys.getfilesystemencoding()
    storable = name.encode(encoding, "replace").decode(encoding)
    return re.sub(r"\W+", "-", storable)[:40].strip("-") or "run"


def _dated_folder(command: str, name: str) -> Path:
    OUTPUTS.mkdir(exist_ok=True)
    stem = f"{datetime.now():%Y-%m-%d_%H-%M-%S}_{command}_{slug(name)}"
    for attempt in itertools.count(1):
        path = OUTPUTS / (stem if attempt == 1 else f"{stem}_{attempt}")
        with suppress(FileExistsError):
            path.mkdir()
            break
    return path


def _replacing(path: Path, info: dict[str, Any]) -> Iterator[RunFolder]:
    """Write beside the earlier run, which stays whole until the new one has succeeded."""
    if not (path / RECORD).is_file():
        raise InputError.of("folder.not_empty", path=path)
    earlier = RunFolder.open(path)
    if earlier.command != info["command"]:
        raise InputError.of(
            "folder.other_kind", path=path, earlier=earlier.command, command=info["command"]
        )
    folder = RunFolder(path / STAGE, path, info)
    check_replaceable(earlier, folder)
    folder.path.mkdir()
    try:
        with _tracked(folder):
            yield folder
            check_replaceable(earlier, folder)
        replace_run(path)
    except BaseException:
        if folder.status != "done" and folder.owns(TRIALS):  # Hours of trials may lie in it.
            with suppress(OSError):
                _set_aside(folder)
        raise
    finally:
        settle(path)
    folder.path = path


def _set_aside(folder: RunFolder) -> None:
    """Keep an unfinished sweep where `rf sweep --resume` will find it."""
    dated = _dated_folder(folder.command, folder.info["name"])
    shutil.copytree(folder.path, dated, dirs_exist_ok=True)


@contextmanager
def _tracked(folder: RunFolder) -> Iterator[RunFolder]:
    """Only the last write says `done`, so no kill or full disk can leave a false one."""
    started = time.perf_counter()
    folder.save_info()
    folder.log(f"{folder.command} started")
    try:
        yield folder
        _close(folder, "done", started)
    except BaseException as error:
        interrupted = is_interruption(error)
        # On a full disk this fails too, and the status stays `running`.
        with suppress(OSError):
            if not interrupted:
                text = error.text if isinstance(error, InputError) else str(error)
                folder.info["error"] = text or type(error).__name__
            _close(folder, "interrupted" if interrupted else "failed", started)
        raise


def _close(folder: RunFolder, status: str, started: float) -> None:
    folder.log(f"{status} after {time.perf_counter() - started:.2f} s")
    written = [name for name in folder.files if folder.owns(name)]
    folder.info |= {"status": status, "versions": _versions(), "files": written}
    folder.save_info()


def _versions() -> dict[str, str]:
    loaded = {name: getattr(sys.modules.get(name), "__version__", None) for name in _LIBRARIES}
    found = {name: version for name, version in loaded.items() if version}
    return {"rfcli": rfcli.__version__, "python": platform.python_version(), **found}
