"""From the bytes of a text file to pieces of text that hold whole records."""

import csv
import gzip
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, TextIO

from rfcli.data.layout import Record
from rfcli.data.limits import MAX_LINE_CHARACTERS, MAX_UNPACKED_BYTES, check_unpacked
from rfcli.data.table import unreadable_as
from rfcli.errors import InputError

SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "gb18030", "big5", "cp932", "cp949"),
)

csv.field_size_limit(MAX_LINE_CHARACTERS)


@dataclass(frozen=True)
class TextFile:
    path: Path
    is_packed: bool
    encoding: str

    @classmethod
    def of(cls, path: Path, is_packed: bool, encoding: str | None) -> "TextFile":
        if encoding is None:
            import chardet

            with unreadable_as(str(path), "a text table"), _open_bytes(path, is_packed) as file:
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

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        """The text, with every kind of line end turned into a newline."""
        with (
            unreadable_as(str(self.path), "a text table"),
            io.TextIOWrapper(_open_bytes(self.path, self.is_packed), self.encoding) as file,
        ):
            try:
                yield file
            except UnicodeError:
                raise InputError(
                    f"{self.path} is not all {self.encoding} text. Set data.encoding to the "
                    "file's encoding, or save it again as UTF-8."
                ) from None

    def lines(self, file: TextIO) -> Iterator[str]:
        while line := file.readline(MAX_LINE_CHARACTERS):
            if len(line) == MAX_LINE_CHARACTERS:
                raise InputError(
                    f"{self.path} has a line of over {MAX_LINE_CHARACTERS:,} characters, the limit."
                )
            yield line.replace("\0", "").removeprefix("\ufeff")

    def pieces(self, skip: int, separator: str, size: int) -> Iterator[str]:
        """The text after line `skip`, about `size` characters at a time, cut between records."""
        with self.open() as file:
            lines = self.lines(file)
            for _ in islice(lines, skip):
                pass
            total = 0
            while piece := file.read(size):
                piece += next(lines, "")
                if '"' in piece and _ends_inside_quotes(piece, separator):
                    piece += _rest_of_record(lines)
                total += len(piece)
                if self.is_packed:
                    check_unpacked(str(self.path), total, MAX_UNPACKED_BYTES)
                yield piece.replace("\0", "") if "\0" in piece else piece


def records(lines: Iterator[str] | list[str], separator: str) -> Iterator[Record]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for cells in reader:
        yield Record(reader.line_num, [cell.strip() for cell in cells])


def choose_separator(lines: list[str]) -> str:
    """The separator under which the most lines have the same number of cells, two or more.

    `csv.Sniffer` is misled by title rows and takes decimal commas for separators.
    """

    def agreement(separator: str) -> float:
        widths = Counter(len(row.cells) for row in records(lines, separator) if any(row.cells))
        most = max((count for width, count in widths.items() if width > 1), default=0)
        return most / max(widths.total(), 1)

    best = max("\t;,|", key=agreement)
    if agreement(best) == 0:
        return " " if agreement(" ") == 1 else ","
    return best


def _open_bytes(path: Path, is_packed: bool) -> IO[bytes]:
    return gzip.open(path) if is_packed else path.open("rb")  # type: ignore[return-value]


def _telling_bytes(source: str, file: IO[bytes]) -> bytes:
    """The first stretch of a file that is not plain ASCII, which may lie far from its start."""
    start = chunk = file.read(2**16)
    while chunk and chunk.isascii() and b"\0" not in start:
        chunk = file.read(2**18)
        if isinstance(file, gzip.GzipFile):
            check_unpacked(source, file.tell(), MAX_UNPACKED_BYTES)
    if not chunk:
        return start[:256]
    if chunk is not start:
        chunk = chunk[max(0, len(chunk) - len(chunk.lstrip(bytes(range(128)))) - 200) :]
    return chunk + file.read(2**16)


def _ends_inside_quotes(piece: str, separator: str) -> bool:
    if piece.count('"') % 2 == 0:
        return False
    # A quote opens a cell only at its start; elsewhere it is an inch mark or the like.
    cell = re.compile(rf'(?<![^{re.escape(separator)}\n]) *+"(?:[^"]++|"")*+("?)')
    return "" in cell.findall(piece)[-1:]


def _rest_of_record(lines: Iterator[str]) -> str:
    """The lines up to the closing quote. If there is none in reach, parsing will say so."""
    rest, quotes, size = [], 1, 0
    while quotes % 2 and size < MAX_LINE_CHARACTERS // 2 and (line := next(lines, "")):
        rest.append(line)
        quotes += line.count('"')
        size += len(line)
    return "".join(rest)
