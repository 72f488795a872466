"""From a text file in any encoding to pieces of UTF-8 that hold whole records."""

import codecs
import csv
import gzip
import io
import re
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TextIO

from rfcli.data.layout import Record
from rfcli.data.limits import MAX_LINE_BYTES, MAX_UNPACKED_BYTES, check_unpacked
from rfcli.data.table import unreadable_as
from rfcli.errors import InputError

SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
_KIND = "a text table"
# A table has little text to go by, and each further candidate makes the usual ones misread.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "gb18030", "cp932", "cp949"),
)

csv.field_size_limit(2**30)  # lines are limited here; a cell need not be as well


@dataclass(frozen=True)
class _Recoded:
    """Text read as UTF-8 bytes, with every kind of line end turned into a newline."""

    text: TextIO

    def read(self, size: int) -> bytes:
        return self.text.read(size).encode()

    def readline(self, size: int) -> bytes:
        return self.text.readline(size).encode()


_Source = IO[bytes] | _Recoded


@dataclass(frozen=True)
class TextFile:
    path: Path
    is_packed: bool
    encoding: str

    @classmethod
    def of(cls, path: Path, is_packed: bool, encoding: str | None) -> "TextFile":
        if encoding is None:
            import chardet

            with unreadable_as(str(path), _KIND), _open_bytes(path, is_packed) as file:
                sample = _telling_bytes(str(path), file)
            found = chardet.detect(sample, include_encodings=_ENCODINGS, compat_names=False)
            encoding = found["encoding"]
        if encoding is None:
            raise InputError(f"{path} is not a table: rf reads CSV, TSV, .xlsx and Parquet files.")
        try:
            io.TextIOWrapper(io.BytesIO(), encoding)
        except (LookupError, ValueError):
            raise InputError(
                f"data.encoding: {encoding!r} is unknown. Try utf-8, gbk, cp1252 or utf-16."
            ) from None
        return cls(path, is_packed, encoding)

    def lines(self) -> Generator[str, None, None]:
        with self._open(as_it_is=False) as file:
            while line := self._line(file):
                yield line.decode().replace("\0", "").removeprefix("\ufeff")

    def pieces(self, skip: int, separator: str, size: int) -> Iterator[bytes]:
        """What follows line `skip`, about `size` bytes at a time, cut between records."""
        with self._open(self._is_ready(skip)) as file:
            for _ in range(skip):
                self._line(file)
            total = 0
            while piece := file.read(size):
                piece += self._line(file)
                if b'"' in piece and _ends_inside_quotes(piece, separator):
                    piece += self._rest_of_record(file)
                total += len(piece)
                if self.is_packed:
                    check_unpacked(str(self.path), total, MAX_UNPACKED_BYTES)
                if not piece.isascii():
                    piece.decode()  # so that bytes of another encoding are reported here
                yield piece.replace(b"\0", b"") if b"\0" in piece else piece

    def _is_ready(self, skip: int) -> bool:
        """Whether the bytes need no decoding, which saves a tenth of the time to read them."""
        if codecs.lookup(self.encoding).name != "utf-8":
            return False
        with unreadable_as(str(self.path), _KIND), _open_bytes(self.path, self.is_packed) as file:
            start = b"".join(file.readline(2**16) for _ in range(skip + 1))
        return start.count(b"\r") == start.count(b"\r\n")

    @contextmanager
    def _open(self, as_it_is: bool) -> Iterator[_Source]:
        with unreadable_as(str(self.path), _KIND), _open_bytes(self.path, self.is_packed) as file:
            try:
                yield file if as_it_is else _Recoded(io.TextIOWrapper(file, self.encoding))
            except UnicodeError:
                raise InputError(
                    f"{self.path} is not all {self.encoding} text. Set data.encoding to the "
                    "file's encoding, or save it again as UTF-8."
                ) from None

    def _line(self, file: _Source) -> bytes:
        line = file.readline(MAX_LINE_BYTES)
        if len(line) >= MAX_LINE_BYTES:
            raise InputError(f"{self.path} has a line of over {MAX_LINE_BYTES:,} bytes, the limit.")
        return line

    def _rest_of_record(self, file: _Source) -> bytes:
        """The lines up to the closing quote. If there is none in reach, parsing will say so."""
        rest, quotes = bytearray(), 1
        while quotes % 2 and len(rest) < MAX_LINE_BYTES // 4 and (line := self._line(file)):
            rest += line
            quotes += line.count(b'"')
        return bytes(rest)


def records(lines: Iterator[str] | list[str], separator: str) -> Iterator[Record]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for cells in reader:
        yield Record(reader.line_num, [cell.strip() for cell in cells])


def choose_separator(lines: list[str]) -> str:
    """The separator under which the most lines have the same number of cells, two or more.

    `csv.Sniffer` gives up on a title or a ragged row, and can take a decimal comma for one.
    """

    def agreement(separator: str) -> float:
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        widths = Counter(len(row) for row in rows if any(row))
        most = max((count for width, count in widths.items() if width > 1), default=0)
        return most / max(widths.total(), 1)

    scores = {mark: agreement(mark) for mark in "\t;,|" if any(mark in line for line in lines)}
    if not any(scores.values()):
        return " " if agreement(" ") == 1 else ","
    return max(scores, key=scores.__getitem__)


def _open_bytes(path: Path, is_packed: bool) -> IO[bytes]:
    return gzip.open(path) if is_packed else path.open("rb")  # type: ignore[return-value]


def _telling_bytes(source: str, file: IO[bytes]) -> bytes:
    """A file's first words beyond ASCII, which may lie far down. Numbers would drown them."""
    chunk = file.read(2**16)
    if b"\0" in chunk:
        return chunk
    while (chunk := chunk + file.readline(2**16)) and chunk.isascii():
        chunk = file.read(2**18)
        if isinstance(file, gzip.GzipFile):
            check_unpacked(source, file.tell(), MAX_UNPACKED_BYTES)
    words = re.findall(rb"[^\x00-/:-?]+", chunk)
    return b" ".join(dict.fromkeys(word for word in words if not word.isascii()))


def _ends_inside_quotes(piece: bytes, separator: str) -> bool:
    if piece.count(b'"') % 2 == 0:
        return False
    # A quote opens a cell only at its start; elsewhere it is an inch mark or the like.
    cell = rf'(?<![^{re.escape(separator)}\n]) *+"(?:[^"]++|"")*+("?)'
    return b"" in re.findall(cell.encode(), piece)[-1:]
