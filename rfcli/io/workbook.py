"""The sheets of an Excel or OpenDocument workbook, through calamine."""

import io
from collections.abc import Callable
from functools import partial
from typing import Any

from rfcli.errors import InputError
from rfcli.io.grid import Grid, RowGrid, unreadable_as
from rfcli.io.stream import File
from rfcli.text import quoted

_KIND = "a workbook without a password"


def open_sheets(file: File) -> dict[str, Callable[[], Grid]]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with unreadable_as(file.source, _KIND), file.open() as stream:
        book = CalamineWorkbook.from_filelike(io.BytesIO(stream.read()))
    return {
        sheet.name: partial(
            _grid, file, book, sheet.name, sheet.visible != SheetVisibleEnum.Visible
        )
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet
    }


def _grid(file: File, book: Any, title: str, is_hidden: bool) -> Grid:
    from python_calamine import CalamineError, MergedCellsNotSupported

    source = f"{file.source}, sheet {quoted(title)}"
    with unreadable_as(source, _KIND):
        try:
            sheet = book.get_sheet_by_name(title, load_merged_cells=True)
            merged = sheet.merged_cell_ranges
        except MergedCellsNotSupported:
            sheet, merged = book.get_sheet_by_name(title, load_merged_cells=False), []
        except CalamineError as error:
            if "limit exceeded" not in str(error):
                raise
            raise InputError(
                f"{source} spans over 100,000,000 cells, the limit. Ctrl-End in Excel goes to its "
                "last cell: delete what lies far from the table."
            ) from None
        rows = sheet.to_python(skip_empty_area=False, empty_as_none=True)
    for (top, left), (bottom, right) in merged:
        for row in rows[top : bottom + 1]:  # A merged value holds for its whole range.
            row[left : right + 1] = rows[top][left : left + 1] * len(row[left : right + 1])
    return RowGrid(source=source, form="workbook", rows=rows, is_hidden=is_hidden)
