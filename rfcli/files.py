"""Writing a file so that a reader sees all of it or none."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rfcli.words import message


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once the block has succeeded."""
    scratch = path.with_name(f".{os.urandom(4).hex()}.{path.name}")
    try:
        yield scratch
        with suppress(FileNotFoundError):
            shutil.copymode(path, scratch)
        with naming(path):
            scratch.replace(path)
    finally:
        with suppress(FileNotFoundError):
            scratch.chmod(0o600)  # Windows deletes no read-only file.
            scratch.unlink()


def check_free(path: Path) -> None:
    """Windows will not rename a file that a spreadsheet holds open, even to its own name."""
    if path.exists():
        with naming(path):
            path.replace(path)


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Blame a refusal on the file that the user knows, not on a scratch copy of it."""
    try:
        yield
    except PermissionError:
        raise OSError(errno.EBUSY, message("file.busy"), str(path)) from None
