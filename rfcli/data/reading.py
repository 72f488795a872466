"""Opening a table: choosing its sheet, turning it if need be, and finding its header."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import dropwhile
from pathlib import Path

import pandas as pd

from rfcli.data.layout import Layout, check_names, find_layout, rows_naming, take_head
from rfcli.data.names import find_name, match_names
from rfcli.data.settings import FileSettings
from rfcli.data.table import Table
from rfcli.errors import InputError
from rfcli.io.files import Contents, open_file
from rfcli.io.frames import grid_of_frame
from rfcli.io.grid import Grid, Record, transposed
from rfcli.io.limits import check_shape
from rfcli.text import listing
from rfcli.words import edited, message


class SeveralSheets(InputError):
    def __init__(self, text: str, titles: list[str]) -> None:
        super().__init__(text)
        self.titles = titles


@dataclass(frozen=True)
class Expected:
    """What the caller knows of a table, which helps to find its sheet, header and decimal mark."""

    columns: Sequence[str] = ()
    must_be_filled: bool = False
    """Whether the right sheet has values in the first of those columns."""
    decimal: str | None = None
    sheet_option: str = "data.sheet"
    """How the user names the sheet, for messages."""


def open_table(source: Path | pd.DataFrame, options: FileSettings, expected: Expected) -> Table:
    if isinstance(source, pd.DataFrame):
        grid = grid_of_frame(message("form.frame"), message("form.memory"), source)
        name = grid.source
    else:
        contents = open_file(source, options.encoding, options.separator)
        grid = _choose_grid(source, contents, options, expected)
        name = edited(grid.source, lambda text: source.name + text.removeprefix(str(source)))
    header = options.header
    if options.transpose:
        check_shape(grid.source, 0, grid.estimated_rows(), margin=2)
        grid, header = _turned(grid, header), "none" if header == "none" else 1
    if grid.names is None:
        layout = find_layout(
            grid.source, take_head(grid.records(), header), header, expected.columns
        )
    else:
        check_names(grid.source, grid.names)
        if not grid.names or not grid.estimated_rows():
            raise InputError.of("layout.no_rows", source=grid.source)
        layout = Layout(grid.names, 0, [])
    return Table(grid, layout, name, layout.names, options.decimal, expected.decimal)


def check_not_turned(table: Table, name: str) -> None:
    """A column that is missing may be a row."""
    if not match_names([name], table.names):
        first_cells = [next(filter(None, record.cells)) for record in table.grid.records()]
        if match_names([name], sorted(set(first_cells))):
            raise InputError.of("layout.turned", source=table.source, name=name)


def _turned(grid: Grid, header: int | str) -> Grid:
    records = list(grid.records())
    if not records:
        raise InputError.of("layout.empty", source=grid.source)
    widest = max(len(record.filled) for record in records)

    def is_title(record: Record) -> bool:
        return record.line < header if isinstance(header, int) else 2 * len(record.filled) < widest

    return transposed(grid, list(dropwhile(is_title, records)) or records)


def _choose_grid(path: Path, contents: Contents, options: FileSettings, expected: Expected) -> Grid:
    titles, sheet = list(contents.grids), options.sheet
    if not titles:
        raise InputError.of("file.no_table", path=path)
    if sheet is not None:
        if titles == [""]:
            raise InputError.of("file.no_sheets", path=path, key=expected.sheet_option)
        if sheet not in titles and sheet in map(str, range(1, len(titles) + 1)):
            sheet = titles[int(sheet) - 1]
        return contents.grids[find_name(sheet, titles, str(path), "sheet")]()
    if not contents.is_archive:
        grids = {title: read() for title, read in contents.grids.items()}
        merits = {title: _merit(grids[title], expected) if titles[1:] else () for title in titles}
        titles = [title for title in titles if merits[title] == max(merits.values())]
        if len(titles) == 1:
            return grids[titles[0]]
    key = "file.which_table" if contents.is_archive else "file.which_sheet"
    text = message(key, path=path, titles=listing(titles, 30), key=expected.sheet_option)
    raise SeveralSheets(text, titles)


def _merit(grid: Grid, expected: Expected) -> tuple[bool, ...]:
    """Whether a sheet has the wanted columns, with values; is a table; has anything; shows."""
    head = take_head(grid.records(), "auto")
    is_table = sum(len(record.filled) > 1 for record in head) > 1
    for at in rows_naming(head, expected.columns):
        first = expected.columns[0]
        position = head[at].cells.index(match_names([first], head[at].cells)[first])
        is_filled = any(row.at(position) not in ("", "?") for row in head[at + 1 :])
        return True, is_filled and expected.must_be_filled, is_table, True, not grid.is_hidden
    return False, False, is_table, bool(head), not grid.is_hidden
