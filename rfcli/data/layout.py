"""Where a table starts and ends among the rows of a file, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from rfcli.data.dates import is_date
from rfcli.data.limits import check_shape
from rfcli.data.names import match_names, quoted
from rfcli.data.numerals import decimal_marks, is_blank, is_number, is_plain
from rfcli.data.settings import DataSettings
from rfcli.errors import InputError

_HEAD_ROWS = 1_000
_HEAD_CELLS = 20_000
_TITLE_ROWS = 40
_JUDGED_COLUMNS = 60
_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt|合计|总计|總計) ?[:：]?", re.IGNORECASE)


class Record(NamedTuple):
    line: int
    """The line of the file on which the record ends, from 1."""
    cells: list[str]
    """Stripped."""

    def at(self, position: int) -> str:
        return self.cells[position] if position < len(self.cells) else ""

    @property
    def filled(self) -> set[int]:
        return {position for position, cell in enumerate(self.cells) if cell}


@dataclass(frozen=True)
class Layout:
    header: Record
    """Without a header, an empty record on the line before the data."""
    head: list[Record]
    """The first data rows."""
    titles: int
    """How many rows with text stand above the header."""

    def names(self, width: int) -> list[str]:
        given = {*self.header.cells}
        spare = (f"column{position + 1}" for position in range(width))
        return [
            self.header.at(position) or (f"{name} (unnamed)" if name in given else name)
            for position, name in enumerate(spare)
        ]

    def column(self, position: int) -> list[str]:
        return [cells[position] if position < len(cells) else "" for _, cells in self.head]

    def is_total(self, cells: list[str]) -> bool:
        """Whether a table's last row sums up the others."""
        label, *sums = [cell for cell in cells if cell] or [""]
        if not (_TOTAL.fullmatch(label) and sums and all(map(is_number, sums))):
            return False
        return label not in self.column(cells.index(label))[:-1]


def take_head(records: Iterable[Record], options: DataSettings) -> list[Record]:
    """Enough of the first records, less the empty ones, to judge a table by."""
    head: list[Record] = []
    cells = 0
    for record in records:
        if any(record.cells):
            head.append(record)
            cells += len(record.cells)
        if isinstance(options.header, int) and record.line <= options.header:
            continue
        if len(head) >= _HEAD_ROWS or (cells >= _HEAD_CELLS and len(head) >= _TITLE_ROWS):
            break
    return head


def find_layout(
    source: str, head: list[Record], options: DataSettings, expected: Sequence[str]
) -> Layout:
    """`expected` are names that the header should hold."""
    if not head:
        raise InputError(f"{source} is empty.")
    check_shape(source, 0, max(len(record.cells) for record in head))
    if options.header == "none":
        return Layout(Record(head[0].line - 1, []), head, 0)
    body = _Body.of(head)
    if isinstance(options.header, int):
        at = sum(record.line < options.header for record in head)
    else:
        at = _find_header(source, head, body, expected)
    if at + 1 >= len(head):
        raise InputError(f"{source} has no data rows below its header.")
    if at + 2 < len(head) and body.is_second_header(head[at + 1]):
        line = head[at + 1].line
        raise InputError(
            f"{source}, line {line} looks like a second header row or a row of units. Delete it, "
            f"or set data.header: {line} if it holds the column names."
        )
    check_names(f"{source}, line {head[at].line}", head[at].cells)
    return Layout(head[at], head[at + 1 :], at)


def check_names(place: str, names: list[str]) -> None:
    for name, count in Counter(filter(None, names)).items():
        if count > 1:
            raise InputError(
                f"{place}: the column name {quoted(name)} is repeated. Give each its own name."
            )


def choose_decimal(
    source: str, columns: Iterable[list[str]], assumed: str | None, doubted: str
) -> str:
    """The decimal mark that the numbers show, else `assumed`, else the point.

    If none is shown, a cell such as 1,234 is an error where its mark is among `doubted` and is
    not the assumed one, or where a comma is assumed and it has a point.
    """
    mark, doubtful = decimal_marks(columns)
    if mark:
        return mark
    suspect = {"."} if assumed == "," else set(doubted) - {assumed}
    for cell in doubtful:
        if suspect & set(cell):
            raise InputError(
                f"{source}: the mark in {quoted(cell)} could be a decimal mark or could separate "
                "thousands. Set data.decimal to '.' or ','."
            )
    return assumed or "."


@dataclass(frozen=True)
class _Body:
    """What rows well inside the table look like."""

    rows: list[Record]
    used: set[int]
    numeric: list[int]
    """The columns of numbers or dates."""

    @classmethod
    def of(cls, head: list[Record]) -> "_Body":
        rows = head[len(head) // 2 :][-20:]
        used = set().union(*(record.filled for record in rows))
        ordered = sorted(used)
        judged = sorted({*ordered[:_JUDGED_COLUMNS], ordered[-1]})
        columns = {at: [row.at(at) for row in rows if not is_blank(row.at(at))] for at in judged}
        numeric = [at for at, c in columns.items() if 2 * sum(map(_is_value, c)) > len(c)]
        return cls(rows, used, numeric)

    def is_data(self, record: Record) -> bool:
        if not self.numeric:
            others = [row for row in self.rows if row is not record]
            recur = [any(row.at(at) == record.at(at) for row in others) for at in record.filled]
            return 2 * sum(recur) > len(recur)
        cells = [record.at(at) for at in self.numeric if not is_blank(record.at(at))]
        return bool(cells) and all(map(_is_value, cells)) and not _are_numbered_names(cells)

    def is_second_header(self, record: Record) -> bool:
        if len(record.filled) > 1 and set(record.cells) <= {"", "-", "--", "---", "–", "—"}:
            return True  # "no unit" under each name, or a rule
        cells = [record.at(at) for at in self.numeric if not is_blank(record.at(at))]
        return len(cells) > 1 and not any(_is_value(cell) or cell[0].isdigit() for cell in cells)


def rows_naming(head: list[Record], names: Sequence[str]) -> list[int]:
    """The positions of the first rows that hold all these names."""
    if not names:
        return []
    # The first name alone rules out most rows, and cheaply so in a wide table.
    rows = [at for at, row in enumerate(head[:_TITLE_ROWS]) if _may_hold(row, names[0])]
    return [at for at in rows if len(match_names(names, head[at].cells)) == len(names)]


def _may_hold(record: Record, name: str) -> bool:
    words = [cell for cell in record.cells if not is_plain(cell, ".")]
    return name in record.cells or bool(match_names([name], words))


def _find_header(source: str, head: list[Record], body: _Body, expected: Sequence[str]) -> int:
    """The row with the expected names, or else a wide row of words above the data."""
    top = head[:_TITLE_ROWS]
    wide = [at for at, row in enumerate(top) if 2 * len(row.filled & body.used) >= len(body.used)]
    naming = rows_naming(top, expected)
    # A name that recurs or stands below data is a value. So may be a number, as in --target 3.
    is_telling = len(naming) == 1 and (len(expected) > 1 or not _is_value(expected[0]))
    if (
        is_telling
        and naming[0] in wide
        and not any(body.is_data(top[at]) for at in wide if at < naming[0])
    ):
        return naming[0]
    named = body.used - {min(body.used)}  # an index column often has no name
    full = next((at for at in wide if top[at].filled >= named), len(top))
    above = [at for at in wide if at <= full and not body.is_data(top[at])]
    if above or len(head) == 1:
        return _likeliest(above or [0], top, body)
    raise InputError(
        f"{source} seems to have no header: line {top[wide[0] if wide else 0].line} looks like "
        "data. Add a row of names, or set data.header: none to call the columns column1, "
        "column2, ... If that line does hold the names, set data.header to its number."
    )


def _likeliest(candidates: list[int], top: list[Record], body: _Body) -> int:
    """Of rows that could be the header, the fullest; a title fills one cell or two."""
    needed = len(body.used) - 1
    nearly_full = [at for at in candidates if len(top[at].filled) >= max(needed, 3)]
    if nearly_full and not body.numeric:
        return nearly_full[0]
    return max(candidates, key=lambda at: len(top[at].filled))


def _is_value(cell: str) -> bool:
    return is_number(cell) or is_date(cell)


def _are_numbered_names(cells: list[str]) -> bool:
    """Names such as 0, 1, 2, 3 or 2021, 2022, 2023."""
    if len(cells) < 3 or not all(cell.isdecimal() and len(cell) < 6 for cell in cells):
        return False
    numbers = [int(cell) for cell in cells[:_JUDGED_COLUMNS]]
    return (numbers[0] == 0 or numbers[0] >= 1900) and all(b == a + 1 for a, b in pairwise(numbers))
