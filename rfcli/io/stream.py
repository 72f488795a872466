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
        with unreadable_as(self.source, "a text table"):
            try:
                yield
            except UnicodeError:
                raise InputError(
                    f"{self.source} is not all {encoding} text. Set data.encoding to the file's "
                    "encoding, such as gbk or cp1252, or save it again as UTF-8."
                ) from None


def encoding_of(file: File, given: str | None) -> str:
    if given is not None:
        try:
            io.TextIOWrapper(io.BytesIO(), given)
        except (LookupError, ValueError):
            raise InputError(
                f"data.encoding: {given!r} is unknown. Try utf-8, gbk, cp1252 or utf-16."
            ) from None
        return given
    import chardet

    with unreadable_as(file.source, "a text table"), file.open() as stream:
        content = stream.read(_JUDGED_BYTES) + stream.readline(_JUDGED_BYTES)
    # Given a table's numbers too, chardet takes both GBK and German for Big5.
    words = b" ".join(dict.fromkeys(_BEYOND_ASCII.findall(content)))
    best, *others = chardet.detect_all(
        words, True, include_encodings=_UNICODE + _ENCODINGS, compat_names=False, max_bytes=2**22
    )
    if best["encoding"] is None:
        raise InputError(f"{file.source} is not a table in any format that rf reads.")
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
        shown = "; ".join(f"{name} gives {text[:30]!r}" for text, name in readings.items())
        raise InputError(
            f"{file.source} has too little text to tell its encoding by: {shown}. "
            "Set data.encoding to the one that reads right."
        )
