"""Where the block of data lies in a grid, and what its columns are called.

One rule: a row belongs to the block if it looks like the rows well inside it. Above the first such
row stand the titles and headings, and below the last the notes and totals.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from rfcli.data.dates import is_date
from rfcli.data.names import match_names
from rfcli.data.numerals import is_blank, is_number, is_plain
from rfcli.errors import InputError
from rfcli.io.grid import Record
from rfcli.io.limits import check_shape
from rfcli.words import message

_HEAD_ROWS = 1_000
_HEAD_CELLS = 20_000
_TITLE_ROWS = 40
_JUDGED_COLUMNS = 60
_SUMMARY = re.compile(
    r"(?i)((grand )?totals?|sum|summe|gesamt|mean|average|合计|总计|總計|平均值?|均值) ?[:：]?"
)
_PROSE = re.compile(r".*([:：。]|\w \w+ \w).*|[*#(（`].*|[^\x00-\x7f]{8,}")
_RULES = {"", "-", "--", "---", "–", "—"}


@dataclass(frozen=True)
class Body:
    """What rows inside the table look like."""

    rows: list[Record]
    used: set[int]
    numeric: list[int]
    """The columns of numbers or dates."""

    @classmethod
    def of(cls, head: list[Record]) -> "Body":
        widths = [len(record.filled) for record in head]
        wide = [row for row, width in zip(head, widths, strict=True) if 2 * width > max(widths)]
        inner = wide if 2 * len(wide) > len(head) else head
        rows = inner[len(inner) // 2 :][:20]
        used = set().union(*(record.filled for record in rows))
        ordered = sorted(used)
        judged = sorted({*ordered[:_JUDGED_COLUMNS], ordered[-1]})
        columns = {at: [row.at(at) for row in rows if not is_blank(row.at(at))] for at in judged}
        numeric = [at for at, c in columns.items() if 2 * sum(map(_is_value, c)) > len(c)]
        return cls(head, used, numeric)

    def is_data(self, record: Record) -> bool:
        if not self.numeric:
            return 2 * len(self._recurring(record)) > len(record.filled)
        cells = self._in_numeric(record)
        return bool(cells) and all(map(_is_value, cells)) and not _are_numbered_names(cells)

    def is_heading(self, record: Record, follows_one: bool = False) -> bool:
        """Words wherever the data has numbers, and none of the data's own labels."""
        if len(record.filled) > 1 and set(record.cells) <= _RULES:
            return True  # "no unit" under each name, or a rule
        cells = self._in_numeric(record)
        are_words = 2 * sum(not cell[0].isdigit() for cell in cells) > len(cells)
        are_words |= follows_one and not cells
        is_foreign = len(cells) > 1 or not self._recurring(record)
        return are_words and is_foreign and not any(map(_is_value, cells))

    def is_note(self, record: Record) -> bool:
        """Whether a row at the bottom comments on the data, or sums it up."""
        label, *rest = [cell for cell in record.cells if cell]
        if record.cells.index(label) in self._recurring(record):
            return False
        if _SUMMARY.fullmatch(label) and rest and all(map(is_number, rest)):
            return True
        is_sparse = len(record.filled) <= max(1, len(self.used) // 2) < len(self.used)
        has_values = any(map(_is_value, record.cells))
        return not has_values and (
            (is_sparse and bool(_PROSE.fullmatch(label) or self._in_numeric(record)))
            or (len(self._in_numeric(record)) > 1 and self.is_heading(record))
        )

    def _in_numeric(self, record: Record) -> list[str]:
        return [record.at(at) for at in self.numeric if not is_blank(record.at(at))]

    def _recurring(self, record: Record) -> list[int]:
        """The positions at which other rows have this row's very cell."""

        def count(at: int) -> int:
            return sum(row.at(at) == record.at(at) for row in self.rows)

        own = any(row.cells == record.cells for row in self.rows)
        return [at for at in sorted(record.filled)[:_JUDGED_COLUMNS] if count(at) > own]


@dataclass(frozen=True)
class Layout:
    header: list[str]
    """A name or '' for each column."""
    after: int
    """The last line above the data."""
    head: list[Record]
    """The first data rows."""
    body: Body | None = None
    titles: int = 0
    """How many rows with text stand above the header."""
    subtitles: int = 0
    """How many stand between it and the data, such as units."""

    @property
    def names(self) -> list[str]:
        spare = (f"column{position + 1}" for position in range(len(self.header)))
        return [
            given or (f"{name} (unnamed)" if name in self.header else name)
            for given, name in zip(self.header, spare, strict=True)
        ]

    def column(self, position: int) -> list[str]:
        return [record.at(position) for record in self.head]

    def is_note(self, record: Record) -> bool:
        return self.body is not None and self.body.is_note(record)


def take_head(records: Iterable[Record], header: int | str) -> list[Record]:
    """Enough of the first records to find the header by."""
    head: list[Record] = []
    cells = 0
    for record in records:
        head.append(record)
        cells += len(record.cells)
        if isinstance(header, int) and record.line <= header:
            continue
        if len(head) >= _HEAD_ROWS or (cells >= _HEAD_CELLS and len(head) >= _TITLE_ROWS):
            break
    return head


def find_layout(
    source: str, head: list[Record], header: int | str, expected: Sequence[str]
) -> Layout:
    """`header` is `data.header`, and `expected` are names that the header should hold."""
    if not head:
        raise InputError.of("layout.empty", source=source)
    check_shape(source, 0, max(len(record.cells) for record in head))
    body = Body.of(head)
    if header == "none":
        return Layout(_widened([], head), head[0].line - 1, head, body)
    if isinstance(header, int):
        at = sum(record.line < header for record in head)
    else:
        at = _find_header(source, head, body, expected)
    end = at + 1
    while end + 1 < len(head) and body.is_heading(head[end], end > at + 1):
        end += 1
    if end >= len(head):
        raise InputError.of("layout.only_header", source=source)
    start, names, joined = at, head[at].cells, 1
    if _repeated(names) or (header == "auto" and not body.used - {0} <= head[at].filled):
        while start and header == "auto" and _is_group_row(head[start - 1], body):
            start -= 1
        names, joined = _join(head[start:end], body)
    check_names(message("list.line", source=source, line=head[at].line), names)
    subtitles = end - start - joined
    return Layout(
        _widened(names, head[end:]), head[end - 1].line, head[end:], body, start, subtitles
    )


def check_names(place: str, names: list[str]) -> None:
    for name in _repeated(names):
        raise InputError.of("layout.repeated", place=place, name=name)


def rows_naming(head: list[Record], names: Sequence[str]) -> list[int]:
    """The positions of the first rows that hold all these names."""
    if not names:
        return []
    # The first name alone rules out most rows, and cheaply so in a wide table.
    rows = [at for at, row in enumerate(head[:_TITLE_ROWS]) if _may_hold(row, names[0])]
    return [at for at in rows if len(match_names(names, head[at].cells)) == len(names)]


def _repeated(names: list[str]) -> list[str]:
    return [name for name, count in Counter(filter(None, names)).items() if count > 1]


def _is_group_row(record: Record, body: Body) -> bool:
    """A title has one text, however many cells it is merged over."""
    return len(set(filter(None, record.cells))) > 1 and not body.is_data(record)


def _join(rows: list[Record], body: Body) -> tuple[list[str], int]:
    """Names from as few of the heading rows as tell the columns apart, and how many that took."""
    width = max(len(row.cells) for row in rows)
    parts: list[list[str]] = [[] for _ in range(width)]
    for count, row in enumerate(rows, 1):
        names = [
            " ".join(dict.fromkeys(filter(None, [*own, row.at(at)])))
            for at, own in enumerate(parts)
        ]
        is_full = all(names[at] for at in body.used - {min(body.used)} if at < width)
        if (is_full and not _repeated(names)) or count == len(rows):
            break
        group = ""
        for at, own in enumerate(parts):  # A group's name reaches to the next one.
            group = row.at(at) or (group if rows[count].at(at) else "")
            own.append(group)
    return names, count


def _widened(names: list[str], head: list[Record]) -> list[str]:
    """A name or '' for each cell that a record must have."""
    usual = Counter(len(record.cells) for record in head).most_common(1)[0][0]
    beyond = [any(record.cells[len(names) :]) for record in head]
    if names and usual == len(names) + 1 and 2 * sum(beyond) > len(head):
        return ["", *names]  # R writes no name above its row names.
    named = max((at + 1 for at, name in enumerate(names) if name), default=0)
    width = len(names) if names and (usual < named or any(beyond)) else usual
    return [*names, *[""] * width][:width]


def _may_hold(record: Record, name: str) -> bool:
    words = [cell for cell in record.cells if not is_plain(cell, ".")]
    return name in record.cells or bool(match_names([name], words))


def _find_header(source: str, head: list[Record], body: Body, expected: Sequence[str]) -> int:
    """The row with the expected names, or else the first full row of words above the data."""
    top = head[:_TITLE_ROWS]
    wide = [
        at
        for at, row in enumerate(top)
        if 2 * len(row.filled & body.used) >= len(body.used) and _is_no_title(row, body)
    ]
    naming = rows_naming(top, expected)
    # A name that recurs or stands below data is a value. So may be a number, as in --target 3.
    is_telling = len(naming) == 1 and (len(expected) > 1 or not _is_value(expected[0]))
    if (
        is_telling
        and naming[0] in wide
        and not any(body.is_data(top[at]) for at in wide if at < naming[0])
        and (naming[0] == wide[0] or 2 * len(set(top[naming[0]].cells)) > len(body.used))
    ):
        return naming[0]
    named = body.used - {min(body.used)}  # an index column often has no name
    full = next((at for at in wide if top[at].filled >= named), len(top))
    above = [at for at in wide if at <= full and not body.is_data(top[at])]
    if above or len(head) == 1:
        return _likeliest(above or [0], top, body)
    raise InputError.of("layout.no_header", source=source, line=top[wide[0] if wide else 0].line)


def _is_no_title(record: Record, body: Body) -> bool:
    texts = set(filter(None, record.cells))
    return len(texts) > 1 or len(record.filled) == 1 or body.is_data(record)


def _likeliest(candidates: list[int], top: list[Record], body: Body) -> int:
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
