"""Putting a finished run in the place of an earlier one, leaving the user's own files alone.

The new run is complete in a hidden subfolder before anything is touched, and each step can be
repeated. So if the process dies halfway, the next one that uses the folder finishes the job.
"""

import shutil
from contextlib import suppress
from pathlib import Path

from rfcli.errors import InputError
from rfcli.runs.folder import RECORD, RunFolder

STAGE = ".incoming"


def own_files(path: Path) -> list[str]:
    found = (file.relative_to(path) for file in path.rglob("*") if file.is_file())
    return sorted(f.as_posix() for f in found if not any(p.startswith(".") for p in f.parts))


def check_replaceable(earlier: RunFolder, new: RunFolder) -> None:
    """Refuse to overwrite a file that the earlier run did not write."""
    if "files" not in earlier.info:
        return  # It was killed before it could list them.
    for name in sorted(set(own_files(new.path)) - set(earlier.info["files"])):
        if (earlier.path / name).exists():
            raise InputError(
                f"{earlier.path / name} is not one of the earlier run's files, and the new run "
                "would overwrite it. Move it, or choose another --out."
            )


def replace_run(path: Path) -> None:
    earlier, new = RunFolder.open(path), RunFolder.open(path / STAGE)
    earlier.info |= {"status": "running", "replaced": True}
    earlier.save_info()
    for name in set(earlier.info.get("files", [])) - set(new.info["files"]):
        _remove(path, path / name)
    # The records go last, innermost first, as they are what says `done`.
    for name in sorted(new.info["files"], key=lambda n: (n.endswith(RECORD), -n.count("/"))):
        if (new.path / name).exists():
            (path / name).parent.mkdir(parents=True, exist_ok=True)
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
    file.unlink(missing_ok=True)
    with suppress(OSError):
        for parent in file.relative_to(root).parents[:-1]:
            (root / parent).rmdir()
