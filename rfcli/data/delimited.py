"""CSV and its relatives. Pieces of the file go through pandas' C parser, on several threads."""

import csv
import io
from collections import Counter, deque
from collections.abc import Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rfcli.arrays import Array
from rfcli.data.cells import Block, Cells, Text, cells_of, join
from rfcli.data.layout import Layout, choose_decimal, find_layout, take_head
from rfcli.data.limits import check_shape
from rfcli.data.names import counted
from rfcli.data.numerals import BLANK_WORDS, is_blank, is_plain
from rfcli.data.settings import DataSettings
from rfcli.data.table import Expected, Table
from rfcli.data.textfile import SEPARATORS, TextFile, choose_separator, records
from rfcli.errors import InputError

_PIECE_CHARACTERS = 2**22
_PIECE_CHARACTERS_PER_COLUMN = 2_000  # each piece costs some time per column


@dataclass(frozen=True)
class _Piece:
    data: bytes
    """Whole records, in UTF-8."""
    first_line: int
    lines: int


@dataclass(kw_only=True)
class DelimitedTable(Table):
    layout: Layout
    file: TextFile
    separator: str

    def read(self, text: Collection[str], jobs: int) -> Block:
        # Later rows may be longer, hence the margin. The rows are also counted as they come.
        check_shape(self.source, self.estimated_rows, len(self.names), margin=2)
        text = self._text_columns(text)
        parts = self._gather(self.names, text, jobs)
        # A word far down a column of numbers: what was above it must be seen as written too.
        late = [n for n in parts if n not in text and any(isinstance(p, Text) for p in parts[n])]
        if late:
            parts |= self._gather(late, text.union(late), jobs)
        columns = {name: join(parts.pop(name)) for name in self.names}
        return Block(self.source, columns, len(columns[self.names[0]]), 1, self.decimal)

    def blocks(self, names: Collection[str], text: Collection[str]) -> Iterator[Block]:
        first_row = 1
        for columns in self._parsed(names, self._text_columns(text), jobs=1):
            rows = len(next(iter(columns.values())))
            yield Block(self.source, columns, rows, first_row, self.decimal)
            first_row += rows

    def _text_columns(self, text: Collection[str]) -> set[str]:
        """Those asked for, and those that start with anything but plain numbers."""
        return set(text) | {
            name
            for position, name in enumerate(self.names)
            if not _are_plain(self.layout.column(position), self.decimal)
        }

    def _gather(self, names: list[str], text: set[str], jobs: int) -> dict[str, list[Cells]]:
        parts: dict[str, list[Cells]] = {name: [] for name in names}
        rows = 0
        for columns in self._parsed(names, text, jobs):
            for name, cells in columns.items():
                parts[name].append(cells)
            rows += len(cells)
            check_shape(self.source, rows, len(self.names))
        if rows == 0:
            raise InputError(f"{self.source} has no data rows below its header.")
        return parts

    def _parsed(
        self, names: Collection[str], text: set[str], jobs: int
    ) -> Iterator[dict[str, Cells]]:
        """The columns of each piece in turn. The file is read only just ahead of the parsing."""
        waiting: deque[Future[dict[str, Cells]]] = deque()
        with ThreadPoolExecutor(jobs) as pool:
            for piece in chain(self._pieces(), [None]):
                if piece:
                    waiting.append(pool.submit(self._parse, piece, set(names), text))
                while len(waiting) > (jobs if piece else 0):
                    if columns := waiting.popleft().result():
                        yield columns

    def _pieces(self) -> Iterator[_Piece]:
        line = self.layout.header.line + 1
        size = max(_PIECE_CHARACTERS, _PIECE_CHARACTERS_PER_COLUMN * len(self.names))
        pieces = self.file.pieces(line - 1, self.separator, size)
        for text, following in pairwise(chain(pieces, [None])):
            assert text is not None
            data = (text if following else self._without_total(text, line)).encode(errors="replace")
            lines = _count(data, "\n") + (not data.endswith(b"\n"))
            yield _Piece(data, line, lines)
            line += lines

    def _without_total(self, text: str, first_line: int) -> str:
        start = text.rstrip(f" \n{self.separator}").rfind("\n") + 1
        last = next(records(text[start:].split("\n"), self.separator))
        if not self.layout.is_total(last.cells):
            return text
        self.total_rows.append(first_line + text.count("\n", 0, start))
        return text[:start]

    def _parse(self, piece: _Piece, names: set[str], text: set[str]) -> dict[str, Cells]:
        try:
            frame = self._frame(piece.data, text)
        except (pd.errors.ParserError, pd.errors.EmptyDataError):
            frame = None
        if frame is None or not self._is_regular(frame, piece):
            if not (tidy := self._tidy(piece)):
                return {}
            frame = self._frame(tidy, text)
        columns = zip(self.names, frame.items(), strict=True)
        return {name: cells_of(series) for name, (_, series) in columns if name in names}

    def _frame(self, data: bytes, text: set[str]) -> pd.DataFrame:
        positions = dict(enumerate(name in text for name in self.names))
        dtypes: dict[Any, Any] = {at: object for at, is_text in positions.items() if is_text}
        blanks: Any = {at: [""] if is_text else BLANK_WORDS for at, is_text in positions.items()}
        return pd.read_csv(
            io.BytesIO(data),
            sep=self.separator,
            decimal=self.decimal,
            header=None,
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
            dtype=dtypes,
            keep_default_na=False,
            na_values=blanks,
        )

    def _is_regular(self, frame: pd.DataFrame, piece: _Piece) -> bool:
        """Whether each line was one full record. pandas refuses a long row but pads a short one."""
        if frame.shape != (piece.lines, len(self.names)):
            return False
        if not _is_empty(frame.iloc[:, -1]).any():
            return True
        if _count(piece.data, self.separator) != piece.lines * (len(self.names) - 1) + sum(
            _inside_cells(series, self.separator) for _, series in frame.items()
        ):
            return False
        empty_rows = np.ones(len(frame), dtype=bool)
        for _, series in frame.items():
            empty_rows &= _is_empty(series)
            if not empty_rows.any():
                return True
        return False

    def _tidy(self, piece: _Piece) -> bytes:
        """The slow way: check each record, and write the piece again without the empty ones."""
        lines = io.StringIO(piece.data.decode()).readlines()
        tidy = io.StringIO()
        writer = csv.writer(tidy, delimiter=self.separator, quoting=csv.QUOTE_ALL)
        start = 0
        for end, cells in records(lines, self.separator):
            place = f"{self.source}, line {piece.first_line + start}"
            if end - start > 1 or end == len(lines):
                self._check_quotes(place, lines[start:end])
            start = end
            if any(cells):
                writer.writerow(self._full_row(place, cells))
        return tidy.getvalue().encode()

    def _full_row(self, place: str, cells: list[str]) -> list[str]:
        width = len(self.names)
        if self.separator == " " and cells[width:] == [""]:
            return cells[:width]
        if len(cells) != width:
            raise InputError(
                f"{place} has {counted(len(cells), 'cell')} where the table has {width}. Mend or "
                f"delete it; a cell that holds {self.separator!r} needs double quotes around it. "
                "If that is not the separator, set data.separator."
            )
        return cells

    def _check_quotes(self, place: str, lines: list[str]) -> None:
        """A stray quote would silently swallow the rows up to the next one."""
        try:
            next(csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=True))
        except csv.Error as error:
            if len(lines) > 1 or "end of data" in str(error):
                raise InputError(
                    f"{place}: a cell opens a double quote and does not close it. Mend the cell."
                ) from None


def open_delimited(
    path: Path, is_packed: bool, options: DataSettings, expected: Expected
) -> DelimitedTable:
    file = TextFile.of(path, is_packed, options.encoding)
    with file.open() as text:
        lines = file.lines(text)
        first = list(islice(lines, 60 + (options.header if isinstance(options.header, int) else 0)))
        separator = options.separator or choose_separator(first)
        head = take_head(records(chain(first, lines), separator), options)
    layout = find_layout(str(path), head, options, expected.columns)
    names = layout.names(_width(layout))
    columns = (layout.column(position) for position in range(min(len(names), 300)))
    head_bytes = sum(len(",".join(row.cells).encode(errors="replace")) + 1 for row in layout.head)
    doubted = {",": "", ";": ".,"}.get(separator, ",")
    return DelimitedTable(
        path=path,
        form=f"{file.encoding}, {SEPARATORS.get(separator, repr(separator))}",
        names=names,
        estimated_rows=path.stat().st_size * len(layout.head) // head_bytes,
        decimal=options.decimal or choose_decimal(str(path), columns, expected.decimal, doubted),
        layout=layout,
        file=file,
        separator=separator,
    )


def _width(layout: Layout) -> int:
    """How many cells each record must have: the header's, give or take empty ones at the end."""
    header = layout.header
    usual = Counter(len(record.cells) for record in layout.head).most_common(1)[0][0]
    if not header.cells:
        return usual
    named = max(header.filled) + 1
    overflows = any(any(record.cells[len(header.cells) :]) for record in layout.head)
    return len(header.cells) if usual < named or overflows else usual


def _are_plain(cells: list[str], decimal: str) -> bool:
    filled = [cell for cell in set(cells) if not is_blank(cell)]
    return bool(filled) and all(is_plain(cell, decimal) for cell in filled)


def _count(data: bytes, character: str) -> int:
    """Several times as fast as `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(character)))


def _is_empty(series: pd.Series) -> Array:
    cells = cells_of(series)
    return cells.codes < 0 if isinstance(cells, Text) else np.isnan(cells)


def _inside_cells(series: pd.Series, separator: str) -> int:
    """How often the separator occurs within the quoted cells of a column."""
    cells = series.tolist() if series.dtype.kind == "O" else []
    return "".join(cell for cell in cells if isinstance(cell, str)).count(separator)
