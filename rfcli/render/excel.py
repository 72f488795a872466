"""The report's tables as a workbook, with numbers as numbers."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from rfcli.render.document import DisplayTable, Report
from rfcli.render.office import one_line, undated, width_of
from rfcli.render.prose import MISSING, Prose

_FORMATTED_ROWS = 200
_NUMBER = r"([+−]?(?:0|[1-9][\d,]{0,18})(?:\.\d+)?(?:×10[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+)?%?)"
_SHAPES = {
    ("",): _NUMBER,
    ("low", "high"): rf"\[{_NUMBER}, {_NUMBER}\]",
    ("", "sd"): rf"{_NUMBER} (?:± |\(){_NUMBER}\)?",
    ("", "low", "high"): rf"{_NUMBER} \[{_NUMBER}, {_NUMBER}\]",
}
"""What a cell of numbers can look like, by the part that each number plays."""


def workbook_file(report: Report, say: Prose) -> bytes:
    """A sheet for each table, with every row. An interval's bounds get a column each."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.utils import get_column_letter

    book = Workbook(write_only=True)

    def cell(sheet: Any, value: str | tuple[float, str] | None, is_long: bool) -> Any:
        """A bare value is several times as quick to write, which matters in a long table."""
        if not value:
            return None
        if isinstance(value, str) and not value.startswith(("=", "#")):
            return one_line(value)
        if isinstance(value, str):
            made = WriteOnlyCell(sheet, one_line(value))
            made.data_type = "s"  # never a formula or an error
            return made
        if is_long and not value[1].endswith("%"):
            return value[0]
        made = WriteOnlyCell(sheet, value[0])
        made.number_format = value[1]
        return made

    for number, table in enumerate(report.tables, 1):
        name = re.sub(r"[\\/*?:\[\]']", " ", f"{number} {one_line(table.title)}")
        sheet, columns = book.create_sheet(name[:31].strip()), list(_number_columns(table, say))
        sheet.freeze_panes = "A3"
        for at, column in enumerate(columns, 1):
            longest = max(width_of(value) for value in column if isinstance(value, str))
            sheet.column_dimensions[get_column_letter(at)].width = min(max(longest, 9), 40) + 2
        for row in ([table.title], *zip(*columns, strict=True), [], [table.note]):
            sheet.append([cell(sheet, value, len(table.rows) > _FORMATTED_ROWS) for value in row])
    if not report.tables:
        book.create_sheet()
    return undated(book.save)


def _number_columns(table: DisplayTable, say: Prose) -> Iterator[list[Any]]:
    """Each with its header first. Only the columns that are set right hold numbers."""
    for side, (header, *cells) in zip(
        table.align, zip(table.header, *table.rows, strict=True), strict=True
    ):
        split = [_parts(cell) if side == "r" else {"": cell} for cell in cells]
        for part in dict.fromkeys(part for own in split for part in own) or [""]:
            name = say("join.aside", text=header, aside=say(f"head.{part}")) if part else header
            yield [name, *(own.get(part) for own in split)]


@lru_cache(4096)
def _parts(cell: str) -> dict[str, Any]:
    for parts, shape in _SHAPES.items():
        if found := re.fullmatch(shape, cell):
            return dict(zip(parts, map(_value, found.groups()), strict=True))
    return {} if cell in ("", MISSING) else {"": cell}


def _value(text: str) -> tuple[float, str]:
    """The number, and the format in which Excel shows it as the report does."""
    plain = (
        unicodedata.normalize("NFKC", text.replace("×10", "e")).replace("−", "-").replace(",", "")
    )
    decimals = "0" * len(re.split("[e%]", plain.partition(".")[2])[0])
    form = "#,##" * ("," in text) + "0" + (decimals and f".{decimals}")
    if plain.endswith("%"):
        return float(f"{plain[:-1]}e-2"), f"{form}%"
    return float(plain), form + "E+00" * ("e" in plain)
