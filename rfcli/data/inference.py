"""Deciding what a column holds, and learning its levels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from rfcli.arrays import Array, Floats, Ints
from rfcli.data.columns import Column, DatePart
from rfcli.data.dates import date_part, first_year, is_date, order_shown, read_dates
from rfcli.data.encoding import days_of, level_codes
from rfcli.data.names import level_key, some_of
from rfcli.data.numerals import (
    clocks_show_minutes,
    is_blank,
    is_code,
    is_limit,
    is_plain,
    read_numerals,
)
from rfcli.data.settings import DateOrder
from rfcli.io.cells import Block, Cells, Text, as_text, block_of
from rfcli.words import Message, joined, message

_FEW_NUMBERS = 10
_FEWEST_BESIDE_LIMITS = 4
_MEND_STRAY = "cell.stray"


@dataclass(frozen=True)
class Typed:
    """A column and its cells: text for a category, else numbers or days."""

    column: Column
    cells: Cells
    limits: int = 0
    """How many cells gave only a limit, such as <0.02."""

    def values(self, rows: Ints | slice) -> Floats:
        cells = self.cells[rows]
        if isinstance(cells, Text):
            return level_codes(cells, self.column.levels)
        return cells.astype(float, copy=False)

    def learned_on(self, rows: Ints | slice) -> "Typed":
        """With the levels that these rows have, or the parts of a date that vary among them."""
        if isinstance(self.cells, Text):
            column = replace(self.column, levels=learn_levels(self.cells[rows]))
        elif self.column.kind == "date":
            days = self.cells[rows]
            days = days[~np.isnan(days)]
            wanted = [p for p in get_args(DatePart) if p != "year" or self.column.calendar_only]
            parts = tuple(part for part in wanted if varies(date_part(days, part)))
            column = replace(self.column, parts=parts)
        else:
            return self
        return replace(self, column=column)


def infer(
    block: Block,
    name: str,
    forced: Literal["number", "category"] | None = None,
    order: DateOrder | None = None,
    mend: str = _MEND_STRAY,
    may_be_dates: bool = True,
) -> Typed:
    cells = block.columns[name]
    if forced == "category":
        return Typed(Column(name, "category"), as_text(cells))
    may_be_dates &= not forced
    if not isinstance(cells, Text):
        if not (may_be_dates and _may_be_compact_dates(cells) and _are_dates(as_text(cells))):
            return Typed(Column(name, lenient=forced == "number"), cells)
        cells = as_text(cells)
    if may_be_dates and _are_dates(cells):
        order = order or order_shown(cells.values)
        column = Column(name, "date", order=order, first_year=first_year(cells.values, order))
        return Typed(column, days_of(column, block, cells))
    if forced or _may_be_numbers(cells, block.decimal):
        return _as_numbers(block, name, cells, forced is not None, mend) or _category(name, cells)
    return _category(name, cells)


def _category(name: str, cells: Text) -> Typed:
    return Typed(Column(name, "category"), cells)


def learn_frame(frame: pd.DataFrame) -> tuple[Column, ...]:
    block = block_of(frame)
    typed = [
        infer(
            block,
            name,
            "category" if isinstance(dtype, pd.CategoricalDtype) else None,
            mend="cell.stray_frame",
        )
        for name, dtype in zip(block.columns, frame.dtypes, strict=True)
    ]
    return tuple(column.learned_on(slice(None)).column for column in typed)


def learn_levels(text: Text) -> tuple[str, ...]:
    """The levels present, each in its most common spelling; numbers sort by size."""
    counts = text.counts
    present = sorted(np.flatnonzero(counts), key=lambda code: (counts[code], text.values[code]))
    spelling = {level_key(text.values[code]): text.values[code] for code in present}
    keys = sorted(spelling)
    if all(is_plain(key, ".") for key in keys):
        keys.sort(key=float)
    return tuple(spelling[key] for key in keys)


def varies(values: Array) -> bool:
    """Whether there are two different values, a blank being one."""
    first = values[:1]
    return bool(((values != first) & ~(np.isnan(values) & np.isnan(first))).any())


def _sample(text: Text) -> tuple[list[str], Ints]:
    """A few hundred values and how many rows each has, less the marks for a missing value."""
    rows = dict(zip(text.values, text.counts.tolist(), strict=True))
    values = [value for value in some_of(text.values, 300) if rows[value] and not is_blank(value)]
    return values, np.array([rows[value] for value in values], int)


def _may_be_compact_dates(values: Array) -> bool:
    return bool(len(values) and 19000101 <= np.fmin.reduce(values) < np.fmax.reduce(values) < 21e6)


def _are_dates(text: Text) -> bool:
    """Eight digits are a date only if every number in the column is one."""
    values, rows = _sample(text)
    if 2 * rows @ [is_date(value) for value in values] <= rows.sum():
        return False
    orders: tuple[DateOrder, ...] = ("day_first", "month_first")
    valid = np.any([np.isfinite(read_dates(values, order)) for order in orders], axis=0)
    digits = [value for value in text.values if value.isdecimal()]
    return bool(rows @ valid > 0.8 * rows.sum() and np.isfinite(read_dates(digits, None)).all())


def _may_be_numbers(text: Text, decimal: str) -> bool:
    values, rows = _sample(text)
    if not values:
        return len(text.values) == 0
    numbers = np.isfinite(read_numerals(values, decimal).values)
    return bool(rows @ numbers > 0.3 * rows.sum()) and not _are_codes(text, decimal)


def _are_codes(text: Text, decimal: str) -> bool:
    """Leading zeros mark labels, such as postcodes, unless they are a slip among measurements."""
    padded = [is_code(value) for value in text.values]
    if not any(padded) or any(decimal in v and is_plain(v, decimal) for v in text.values):
        return False
    lengths = {len(value) for value in text.values if not is_blank(value)}
    return len(lengths) == 1 or sum(padded) > 0.05 * len(padded)


def _as_numbers(block: Block, name: str, text: Text, forced: bool, mend: str) -> Typed | None:
    minutes, counts = clocks_show_minutes(text.values), text.counts
    numerals = read_numerals(text.values, block.decimal, minutes)
    unit = numerals.usual_unit(counts)
    values = numerals.in_unit(unit, or_bare=forced)
    limits = np.array([is_limit(value) for value in text.values], bool) & ~np.isnan(values)
    if np.count_nonzero(~np.isnan(values) & ~limits) < _FEWEST_BESIDE_LIMITS and not forced:
        values[limits], limits[:] = np.nan, False  # bands, such as <18 and >65
    strays = np.isnan(values) & ~numerals.is_blank
    if forced and 2 * counts[strays].sum() > counts[~numerals.is_blank].sum():
        key = "cell.not_numeric" if mend == _MEND_STRAY else mend
        block.refuse(name, text.spread(strays, False), key)
    if strays.any() and not forced:
        if not _are_slips(counts[strays], counts[~np.isnan(values)]):
            return None
        block.refuse(name, text.spread(strays, False), mend)
    own_mark: Any = "" if numerals.decimal == block.decimal else numerals.decimal
    column = Column(name, unit=unit, lenient=forced, decimal=own_mark, minutes=minutes)
    return Typed(column, text.spread(values, np.nan), int(counts[limits].sum()))


def _are_slips(strays: Ints, numbers: Ints) -> bool:
    """Whether words among numbers are mistakes, given how many rows each distinct cell has.

    They are not in a scale such as 1, 2, 3+, nor among codes of which many have letters.
    """
    share = strays.sum() / (strays.sum() + numbers.sum())
    if len(numbers) > _FEW_NUMBERS:
        return bool(share <= 0.2 or len(strays) <= 3)
    return bool(share <= 0.01 or (strays.sum() == 1 and numbers.sum() >= 3))


def limits_note(typed: Sequence[Typed]) -> Message | None:
    found = [message("column.cells", name=t.column.name, count=t.limits) for t in typed if t.limits]
    return message("column.limits", columns=joined("join.comma", found)) if found else None
