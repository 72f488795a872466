"""CSV and its relatives, through pandas' C parser, with the length of every record checked."""

import csv
import warnings
from collections import Counter, deque
from collections.abc import Collection, Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, takewhile
from typing import Any

import numpy as np
import pandas as pd

from rfcli.errors import InputError
from rfcli.io import limits
from rfcli.io.cells import Cells, cells_of
from rfcli.io.grid import BLOCK_CELLS, Extent, Grid, Record
from rfcli.io.stream import File, encoding_of
from rfcli.io.writing import EXACT_FLOATS
from rfcli.words import message

SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
_MOST_NOTES = 200
csv.field_size_limit(2**30)  # lines are limited here; a cell need not be as well


def open_text(file: File, encoding: str | None, separator: str | None) -> "TextGrid":
    encoding = encoding_of(file, encoding)
    with closing(_lines(file, encoding)) as lines:
        first = list(islice(lines, 60))
    separator = separator or _choose_separator(first)
    form = message("form.text", encoding=encoding, mark=SEPARATORS.get(separator, repr(separator)))
    return TextGrid(
        source=file.source, form=form, separator=separator, file=file, encoding=encoding,
        first=first,
    )  # fmt: skip


@dataclass(kw_only=True)
class TextGrid(Grid):
    separator: str
    file: File
    encoding: str
    first: list[str]
    """The first lines."""

    def records(self) -> Iterator[Record]:
        return (record for record in self._records() if any(record.cells))

    def estimated_rows(self) -> int:
        late = self.first[len(self.first) // 2 :]
        return self.file.size * len(late) // max(1, sum(len(line.encode()) for line in late))

    def parts(self, extent: Extent, text: Collection[int], whole: bool) -> Iterator[list[Cells]]:
        above = takewhile(lambda record: record.line <= extent.after, self._records())
        options: dict[str, Any] = {
            "sep": r"\s+" if self.separator == " " else self.separator,
            "skiprows": sum(1 for _ in above),
            "header": None,
            "names": range(extent.width),
            "decimal": extent.decimal,
            "skipinitialspace": self._census.has_spaces,
            "skip_blank_lines": False,
            "dtype": dict.fromkeys(text, str) or None,
            "keep_default_na": False,
            "na_values": {at: [""] if at in text else extent.blanks for at in range(extent.width)},
            **EXACT_FLOATS,
        }
        if not whole:
            options |= {"chunksize": max(20, BLOCK_CELLS // extent.width), "low_memory": False}
        with self.file.decoding(self.encoding):
            if self._is_regular(extent):
                yield from self._parse(options, self.file.path)
            else:
                options |= {"nrows": self._count_rows(extent), "usecols": range(extent.width)}
                yield from self._parse(options, None)

    def has_padded_numbers(self) -> bool:
        starts = np.frombuffer(f'{self.separator}\n" '.encode(), np.uint8)
        for block in self._blocks():
            data = np.frombuffer(b"\n" + block, np.uint8)
            is_padded = (data[1:-1] == ord("0")) & (data[2:] - ord("0") < 10)
            if np.isin(data[:-2][is_padded], starts).any():
                return True
        return False

    def _parse(self, options: dict[str, Any], path: Any) -> Iterator[list[Cells]]:
        """Given a path, pandas reads on every core."""
        with ExitStack() as stack:
            source = (
                str(path.absolute()) if path else stack.enter_context(self.file.text(self.encoding))
            )
            with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
                read = pd.read_csv(source, encoding=self.encoding, compression=None, **options)
            for frame in [read] if isinstance(read, pd.DataFrame) else stack.enter_context(read):
                yield [cells_of(series) for _, series in frame.items()]

    def _is_regular(self, extent: Extent) -> bool:
        """Whether every line below the header has its cells, as a quick count shows."""
        census = self._census
        if not (census.is_plain and census.width == extent.width and census.since <= extent.after):
            return False
        last = next(self._split([census.last_line.decode(errors="replace")]))
        return any(last.cells) and not extent.is_note(last)

    def _count_rows(self, extent: Extent) -> int:
        """The slow way: check each record, and count those down to the last that holds data."""
        doubtful: deque[tuple[int, Record]] = deque()
        rows, body = 0, (r for r in self._records() if r.line > extent.after)
        for number, record in enumerate(body, 1):
            doubtful.extend([(number, record)] * any(record.cells))
            if len(doubtful) > _MOST_NOTES:
                self._check_width(doubtful.popleft()[1], extent.width)
        self.notes = []
        while len(doubtful) > 1 and extent.is_note(doubtful[-1][1]):
            self.notes.insert(0, doubtful.pop()[1])
        for rows, record in doubtful:  # noqa: B007
            self._check_width(record, extent.width)
        return rows

    def _check_width(self, record: Record, width: int) -> None:
        count = len(record.cells) - (self.separator == " " and record.cells[width:] == [""])
        if count != width:
            found = {"line": record.line, "count": count, "mark": self.separator}
            raise InputError.of("file.ragged", source=self.source, width=width, **found)

    def _records(self) -> Iterator[Record]:
        return self._split(_lines(self.file, self.encoding))

    def _split(self, lines: Iterable[str]) -> Iterator[Record]:
        taken: list[str] = []
        options: Any = {"delimiter": self.separator, "skipinitialspace": True}
        reader = csv.reader((taken.append(line) or line for line in lines), **options)  # type: ignore[func-returns-value]
        for cells in reader:
            if len(taken) > 1 or (cells and cells[-1].endswith("\n")):
                try:  # A stray quote would silently swallow the rows up to the next one.
                    next(csv.reader(taken, strict=True, **options))
                except csv.Error:
                    raise InputError.of(
                        "file.open_quote", source=self.source, line=reader.line_num - len(taken) + 1
                    ) from None
            taken.clear()
            yield Record(reader.line_num, [cell.strip() for cell in cells])

    def _blocks(self) -> Iterator[bytes]:
        """Whole lines, as UTF-8."""
        is_ready, total = self.encoding == "utf-8", 0
        with self.file.text(self.encoding) as text:
            stream: Any = text.buffer if is_ready else text
            while block := stream.read(2**20) + stream.readline(limits.MAX_LINE_BYTES):
                total += len(block)
                limits.check_unpacked(
                    self.source, total * (not self.file.path), limits.MAX_UNPACKED_BYTES
                )
                yield block if is_ready else block.encode()

    @cached_property
    def _census(self) -> "_Census":
        return _Census.of(self._blocks(), self.separator)


@dataclass
class _Census:
    """The lines from number `since`, counted from 0, to the end all have `width` cells."""

    width: int = 0
    since: int = 0
    last_line: bytes = b""
    has_spaces: bool = False
    is_plain: bool = True
    """Whether each line is one record."""

    @classmethod
    def of(cls, blocks: Iterable[bytes], separator: str) -> "_Census":
        census, lines = cls(is_plain=separator != " "), 0
        for block in blocks:
            data = np.frombuffer(block, np.uint8)
            ends, parts = np.flatnonzero(data[:-1] == ord("\n")), data == ord(separator)
            if b'"' in block:
                is_quoted = np.logical_xor.accumulate(data == ord('"'))
                census.is_plain &= not (is_quoted[-1] or is_quoted[ends].any())
                parts &= ~is_quoted
            widths = 1 + np.add.reduceat(
                parts.view(np.uint8), np.append(0, ends + 1), dtype=np.int32
            )
            changes = np.flatnonzero(np.diff(widths, prepend=census.width))
            census.since = lines + int(changes[-1]) if len(changes) else census.since
            census.width, lines = int(widths[-1]), lines + len(widths)
            census.has_spaces |= b" " in block
            has_lone_return = b"\r" in block and block.count(b"\r") != block.count(b"\r\n")
            census.is_plain &= not (has_lone_return or b"\0" in block)
            census.last_line = block[block.rfind(b"\n", 0, -1) + 1 :]
        return census


def _lines(file: File, encoding: str) -> Generator[str, None, None]:
    with file.text(encoding) as text:
        while line := text.readline(limits.MAX_LINE_BYTES):
            if len(line) >= limits.MAX_LINE_BYTES:
                raise InputError.of(
                    "file.long_line", source=file.source, limit=limits.MAX_LINE_BYTES
                )
            yield line.replace("\0", "").removeprefix("\ufeff")


def _choose_separator(lines: list[str]) -> str:
    """The separator under which the most lines have the same number of cells, two or more.

    `csv.Sniffer` gives up on a title or a ragged row, and can take a decimal comma for one.
    """

    def agreement(separator: str) -> float:
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        widths = Counter(len(row) for row in rows if any(row))
        most = max((count for width, count in widths.items() if width > 1), default=0)
        return most / max(widths.total(), 1)

    scores = {mark: agreement(mark) for mark in "\t;,|" if any(mark in line for line in lines)}
    best = max(scores.values(), default=0)
    if best <= 0.5 and (agreement(" ") == 1 or _has_row_names(lines)):
        return " "
    return max(scores, key=scores.__getitem__) if best else ","


def _has_row_names(lines: list[str]) -> bool:
    widths = [len(row) for row in csv.reader(lines, delimiter=" ", skipinitialspace=True)]
    return len(widths) > 1 and set(widths[1:]) == {widths[0] + 1} and widths[0] > 1
