"""The sheets of an Excel or OpenDocument workbook, through calamine."""

import io
from collections.abc import Callable
from functools import partial
from typing import Any

from rfcli.errors import InputError
from rfcli.io.grid import Grid, RowGrid, unreadable_as
from rfcli.io.stream import File
from rfcli.words import message


def open_sheets(file: File) -> dict[str, Callable[[], Grid]]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with unreadable_as(file.source, "workbook"), file.open() as stream:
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

    source = message("file.sheet", source=file.source, sheet=title)
    with unreadable_as(source, "workbook"):
        try:
            sheet = book.get_sheet_by_name(title, load_merged_cells=True)
            merged = sheet.merged_cell_ranges
        except MergedCellsNotSupported:
            sheet, merged = book.get_sheet_by_name(title, load_merged_cells=False), []
        except CalamineError as error:
            if "limit exceeded" not in str(error):
                raise
            raise InputError.of("file.wide_sheet", source=source) from None
        rows = sheet.to_python(skip_empty_area=False, empty_as_none=True)
    for (top, left), (bottom, right) in merged:
        for row in rows[top : bottom + 1]:  # A merged value holds for its whole range.
            row[left : right + 1] = rows[top][left : left + 1] * len(row[left : right + 1])
    return RowGrid(source=source, form=message("form.workbook"), rows=rows, is_hidden=is_hidden)
