"""A file's bytes, and their text."""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TextIO

from rfcli.errors import InputError
from rfcli.io.grid import unreadable_as
from rfcli.words import joined, message

_ENCODINGS = ("gb18030", "big5hkscs", "cp1252", "cp1250", "cp1251", "cp932", "cp949")
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_JUDGED_BYTES = 2**20
_BEYOND_ASCII = re.compile(rb"(?<![@-~])[@-~]*+[\0\x80-\xff][\0@-\xff]*")
_TIE, _NO_EVIDENCE = 0.7, 0.002
"""A guess ties with the best from this share of its confidence; below the other, all do."""


@dataclass(frozen=True)
class File:
    source: str
    open: Callable[[], IO[bytes]]
    size: int
    path: Path | None = None
    """None for what lies packed in another file."""

    @contextmanager
    def text(self, encoding: str) -> Iterator[TextIO]:
        """With every kind of line end as a newline."""
        with self.decoding(encoding), self.open() as stream:
            yield io.TextIOWrapper(stream, encoding)

    @contextmanager
    def decoding(self, encoding: str) -> Iterator[None]:
        with unreadable_as(self.source, "text"):
            try:
                yield
            except UnicodeError:
                raise InputError.of("file.encoding", source=self.source, name=encoding) from None


def encoding_of(file: File, given: str | None) -> str:
    if given is not None:
        try:
            io.TextIOWrapper(io.BytesIO(), given)
        except (LookupError, ValueError):
            raise InputError.of("file.unknown_encoding", name=given) from None
        return given
    import chardet

    with unreadable_as(file.source, "text"), file.open() as stream:
        content = stream.read(_JUDGED_BYTES) + stream.readline(_JUDGED_BYTES)
    # Given a table's numbers too, chardet takes both GBK and German for Big5.
    words = b" ".join(dict.fromkeys(_BEYOND_ASCII.findall(content)))
    best, *others = chardet.detect_all(
        words, True, include_encodings=_UNICODE + _ENCODINGS, compat_names=False, max_bytes=2**22
    )
    if best["encoding"] is None:
        raise InputError.of("file.no_format", source=file.source)
    tied = [g["encoding"] for g in [best, *others] if g["confidence"] >= _TIE * best["confidence"]]
    if best["encoding"] not in _UNICODE:
        _check_readings(file, content, _ENCODINGS if best["confidence"] < _NO_EVIDENCE else tied)
    return best["encoding"]


def _check_readings(file: File, content: bytes, encodings: Sequence[str | None]) -> None:
    readings: dict[str, str] = {}
    for encoding in filter(None, encodings):
        with suppress(UnicodeError):
            words = re.findall(r"\w*[^\x00-\x7f]+\w*", content.decode(encoding))
            readings.setdefault(" ".join(dict.fromkeys(words)), encoding)
    if len(readings) > 1:
        each = (message("file.reading", name=n, text=text[:30]) for text, n in readings.items())
        shown = joined("list.semicolon", each)
        raise InputError.of("file.which_encoding", source=file.source, readings=shown)
