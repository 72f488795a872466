"""Excel workbooks: choosing a sheet and reading its cells."""

import warnings
import zipfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any

import openpyxl
import pandas as pd

from rfcli.data.cells import Block, Cells, cell_text, cells_of
from rfcli.data.layout import Layout, Record, choose_decimal, find_layout, rows_naming, take_head
from rfcli.data.limits import MAX_WORKBOOK_BYTES, check_shape, check_unpacked
from rfcli.data.names import find_name, listing, match_names
from rfcli.data.settings import DataSettings
from rfcli.data.table import BLOCK_CELLS, Expected, Table, place, unreadable_as
from rfcli.errors import InputError

_Row = Sequence[Any]
_SHEET_ROWS = 2**20


@dataclass(kw_only=True)
class SheetTable(Table):
    layout: Layout

    def read(self, text: Collection[str], jobs: int) -> Block:
        rows = []
        for row in self._rows():
            rows.append(row)
            if len(rows) % 1000 == 0:
                check_shape(self.source, len(rows), len(self.names))
        return self._block(rows, self.names, 1)

    def blocks(self, names: Collection[str], text: Collection[str]) -> Iterator[Block]:
        rows, first_row = self._rows(), 1
        while batch := list(islice(rows, max(1, BLOCK_CELLS // len(self.names)))):
            yield self._block(batch, names, first_row)
            first_row += len(batch)

    def _rows(self) -> Iterator[_Row]:
        with _opened(self.path) as book:
            numbered = islice(
                enumerate(_values(book[self.sheet]), 1), self.layout.header.line, None
            )
            filled = (item for item in numbered if any(map(_is_filled, item[1])))
            for item, following in pairwise(chain(filled, [None])):
                assert item is not None
                if following is None and self.layout.is_total(_record(*item).cells):
                    self.total_rows.append(item[0])
                else:
                    yield item[1]

    def _block(self, rows: list[_Row], names: Collection[str], first_row: int) -> Block:
        columns = {
            name: self._cells([row[at] if at < len(row) else None for row in rows])
            for at, name in enumerate(self.names)
            if name in names
        }
        return Block(self.source, columns, len(rows), first_row, self.decimal)

    def _cells(self, values: list[Any]) -> Cells:
        if self.decimal == "," and any(isinstance(value, str) for value in values):
            # The column will be read as text, so its true numbers must be spelled like the rest.
            values = [cell_text(v).replace(".", ",") if isinstance(v, float) else v for v in values]
        return cells_of(pd.Series(values, dtype=object))


def open_sheet(path: Path, options: DataSettings, expected: Expected) -> SheetTable:
    with _opened(path) as book:
        sheet = _choose_sheet(path, book, options, expected)
        source = place(path, sheet)
        stated_rows = book[sheet].max_row or 0
        layout = find_layout(source, _head(book[sheet], options), options, expected.columns)
        rows = list(islice(_values(book[sheet]), layout.header.line, layout.head[-1].line))
    width = max(max(record.filled) + 1 for record in [layout.header, *layout.head] if record.cells)
    # Only numbers stored as text have a decimal mark.
    columns = (
        [row[at].strip() for row in rows if at < len(row) and isinstance(row[at], str)]
        for at in range(width)
    )
    return SheetTable(
        form="workbook",
        names=layout.names(width),
        estimated_rows=stated_rows,
        decimal=options.decimal or choose_decimal(source, columns, expected.decimal, ","),
        layout=layout,
        path=path,
        sheet=sheet,
    )


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    with unreadable_as(str(path), "an .xlsx workbook"), path.open("rb") as file:
        size = sum(member.file_size for member in zipfile.ZipFile(file).infolist())
        check_unpacked(str(path), size, MAX_WORKBOOK_BYTES)
        # openpyxl warns of the styles and extensions that it would not write back.
        warnings.filterwarnings("ignore", module="openpyxl")
        book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        with closing(book):
            yield book


def _values(sheet: Any) -> Iterator[_Row]:
    sheet.reset_dimensions()  # some writers state a wrong size
    return islice(sheet.iter_rows(values_only=True), _SHEET_ROWS)


def _is_filled(value: Any) -> bool:
    return bool(value.strip()) if isinstance(value, str) else value is not None


def _record(line: int, row: _Row) -> Record:
    return Record(line, [cell_text(value).strip() for value in row])


def _head(sheet: Any, options: DataSettings) -> list[Record]:
    return take_head((_record(*item) for item in enumerate(_values(sheet), 1)), options)


def _choose_sheet(path: Path, book: Any, options: DataSettings, expected: Expected) -> str:
    titles = [sheet.title for sheet in book.worksheets]
    if options.sheet is not None:
        if options.sheet not in titles and options.sheet in map(str, range(1, len(titles) + 1)):
            return str(titles[int(options.sheet) - 1])
        return find_name(options.sheet, titles, str(path), "sheet")
    if len(titles) == 1:
        return str(titles[0])
    merits = {
        sheet.title: (*_merit(_head(sheet, options), expected), sheet.sheet_state == "visible")
        for sheet in book.worksheets
    }
    best = [title for title in titles if merits[title] == max(merits.values())]
    if len(best) != 1:
        raise InputError(
            f"{path} has several sheets that could be meant: {listing(best, 30)}. "
            f"Choose one with {expected.sheet_option}."
        )
    return str(best[0])


def _merit(head: list[Record], expected: Expected) -> tuple[bool, ...]:
    """Whether a sheet has the wanted columns, has values in them, is a table, and has anything."""
    is_table = sum(len(record.filled) > 1 for record in head) > 1
    for at in rows_naming(head, expected.columns):
        first = expected.columns[0]
        position = head[at].cells.index(match_names([first], head[at].cells)[first])
        is_filled = any(row.at(position) not in ("", "?") for row in head[at + 1 :])
        return True, is_filled and expected.must_be_filled, is_table, True
    return False, False, is_table, bool(head)
