"""One piece of a delimited file into columns, by pandas' C parser, with every record checked."""

import csv
import io
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rfcli.arrays import Bools
from rfcli.data.cells import Cells, Text, cells_of
from rfcli.data.names import counted
from rfcli.data.numerals import BLANK_WORDS
from rfcli.data.textfile import records
from rfcli.data.writing import EXACT_FLOATS
from rfcli.errors import InputError


@dataclass(frozen=True)
class Piece:
    data: bytes
    """Whole records, in UTF-8."""
    first_line: int
    lines: int

    @classmethod
    def of(cls, data: bytes, first_line: int) -> "Piece":
        return cls(data, first_line, _count(data, "\n") + (not data.endswith(b"\n")))


@dataclass
class Parser:
    source: str
    separator: str
    decimal: str
    width: int
    text: Collection[int]
    """The positions of the columns that keep their spelling."""
    worded: frozenset[int] = frozenset()
    """Columns of numbers known to hold words such as NA. Looking for those costs time."""

    def parse(self, piece: Piece) -> list[Cells]:
        """A piece of empty rows gives no columns."""
        try:
            columns = self._columns(piece.data)
        except (pd.errors.ParserError, pd.errors.EmptyDataError):
            columns = []
        if self._is_regular(columns, piece):
            return columns
        tidy = self._tidy(piece)
        return self._columns(tidy) if tidy else []

    def _columns(self, data: bytes) -> list[Cells]:
        worded = self.worded
        blanks: Any = {at: BLANK_WORDS if at in worded else [""] for at in range(self.width)}
        dtypes: Any = dict.fromkeys(self.text, str)
        frame = pd.read_csv(
            io.BytesIO(data),
            sep=self.separator,
            decimal=self.decimal,
            header=None,
            skipinitialspace=b" " in data,
            skip_blank_lines=False,
            low_memory=False,
            dtype=dtypes or None,
            keep_default_na=False,
            na_values=blanks if worded else [""],
            **EXACT_FLOATS,
        )
        columns = [cells_of(series) for _, series in frame.items()]
        with_words = {at for at, cells in enumerate(columns) if isinstance(cells, Text)}
        if news := with_words.difference(self.text, worded):
            self.worded = self.worded | news
            return self._columns(data)
        return columns

    def _is_regular(self, columns: list[Cells], piece: Piece) -> bool:
        """Whether each line was one full record. pandas refuses a long row but pads a short one."""
        if len(columns) != self.width or len(columns[0]) != piece.lines:
            return False
        empty_rows = _is_empty(columns[-1])
        if not empty_rows.any():
            return True
        inside = sum(_count_inside(cells, self.separator) for cells in columns)
        if _count(piece.data, self.separator) - inside != piece.lines * (self.width - 1):
            return False
        for cells in columns:
            empty_rows &= _is_empty(cells)
        return not empty_rows.any()

    def _tidy(self, piece: Piece) -> bytes:
        """The slow way: check each record, and write the piece again without the empty ones."""
        lines = io.StringIO(piece.data.decode(), newline=None).readlines()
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
        if self.separator == " " and cells[self.width :] == [""]:
            return cells[: self.width]
        if len(cells) != self.width:
            raise InputError(
                f"{place} has {counted(len(cells), 'cell')} where the table has {self.width}. "
                f"Mend or delete it; a cell that holds {self.separator!r} needs double quotes "
                "around it. If that is not the separator, set data.separator."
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


def _count(data: bytes, character: str) -> int:
    """Several times as fast as `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(character)))


def _is_empty(cells: Cells) -> Bools:
    return cells.codes < 0 if isinstance(cells, Text) else np.isnan(cells)


def _count_inside(cells: Cells, separator: str) -> int:
    """How often the separator occurs within the quoted cells of a column."""
    if not isinstance(cells, Text):
        return 0
    return int(cells.spread([value.count(separator) for value in cells.values], 0).sum())
