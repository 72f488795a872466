"""Telling a file's format by its first bytes, whatever it is called."""

import gzip
import re
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from rfcli.errors import InputError, cause_of
from rfcli.io import frames
from rfcli.io.delimited import open_text
from rfcli.io.grid import Grid, unreadable_as
from rfcli.io.limits import MAX_UNPACKED_BYTES, MAX_WORKBOOK_BYTES, check_unpacked
from rfcli.io.stream import File
from rfcli.io.workbook import open_sheets
from rfcli.words import message

_UNREAD = {
    rb"(?s).{257}ustar": "file.tar",
    rb"(?:[-+.\d]+(?: +\d+:[-+.\deE]+)+ *\r?\n){2}": "file.libsvm",
    rb"Rar!\x1a|7z\xbc\xaf|\xfd7zXZ|BZh\d1AY": "file.archive",
    rb"%PDF-": "file.pdf",
}


@dataclass(frozen=True)
class Contents:
    grids: dict[str, Callable[[], Grid]]
    """By the title of a sheet or the name in an archive; a lone table has the name ''."""
    is_archive: bool = False


def open_file(path: Path, encoding: str | None, separator: str | None) -> Contents:
    try:
        if not path.is_file():
            raise InputError.of("file.irregular" if path.exists() else "file.absent", path=path)
        path.open("rb").close()
    except OSError as error:
        raise InputError.of("file.unreadable", path=path, cause=cause_of(error)) from None
    file = File(str(path), lambda: path.open("rb"), path.stat().st_size, path)
    return _contents(file, encoding, separator)


def _contents(file: File, encoding: str | None, separator: str | None) -> Contents:
    with unreadable_as(file.source, "table"), file.open() as stream:
        start = stream.read(2**16)
        members = zipfile.ZipFile(stream).infolist() if start.startswith(b"PK\x03\x04") else []
    names = {member.filename for member in members}
    if start.startswith(b"\xd0\xcf\x11\xe0") or {"[Content_Types].xml", "mimetype"} & names:
        check_unpacked(file.source, sum(member.file_size for member in members), MAX_WORKBOOK_BYTES)
        return Contents(open_sheets(file))
    if members and file.path:
        check_unpacked(file.source, sum(member.file_size for member in members), MAX_UNPACKED_BYTES)
        inside = {m.filename: _member(file, m) for m in members if _may_be_table(m)}
        if len(inside) == 1:
            return _contents(inside.popitem()[1], encoding, separator)
        grids = {
            name: partial(_only_grid, own, encoding, separator) for name, own in inside.items()
        }
        return Contents(dict(grids), is_archive=True)
    if start.startswith(b"\x1f\x8b") and file.path:
        unpacked = File(file.source, partial(_gunzipped, file.path), file.size)
        return _contents(unpacked, encoding, separator)
    for pattern, key in _UNREAD.items():
        if re.match(pattern, start):
            raise InputError.of("file.unread", why=message(key, source=file.source))
    reader = next((read for mark, read in frames.READERS.items() if re.match(mark, start)), None)
    return Contents(
        {"": partial(reader, file) if reader else partial(open_text, file, encoding, separator)}
    )


def _only_grid(file: File, encoding: str | None, separator: str | None) -> Grid:
    first, *others = _contents(file, encoding, separator).grids.values()
    if others:
        raise InputError.of("file.packed_sheets", source=file.source)
    return first()


def _may_be_table(member: zipfile.ZipInfo) -> bool:
    is_clutter = re.search(r"(?i)(^|/)(\.|__MACOSX|readme|licen[cs]e)", member.filename)
    return not (member.is_dir() or is_clutter)


def _member(archive: File, member: zipfile.ZipInfo) -> File:
    def open_member() -> IO[bytes]:
        assert archive.path is not None
        with zipfile.ZipFile(archive.path) as opened:
            return opened.open(member)

    return File(f"{archive.source}, {member.filename}", open_member, member.file_size)


def _gunzipped(path: Path) -> IO[bytes]:
    return gzip.open(path)  # type: ignore[return-value]
