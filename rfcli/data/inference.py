"""Deciding what a column holds, and learning its levels."""

from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from rfcli.arrays import Array, Floats, Ints
from rfcli.data.cells import Block, Cells, Text, as_text, block_of
from rfcli.data.dates import date_part, is_date, order_shown
from rfcli.data.encoding import days_of, level_codes
from rfcli.data.names import level_key
from rfcli.data.numerals import is_blank, is_code, is_plain, read_numerals
from rfcli.data.schema import Column, DatePart
from rfcli.data.settings import DateOrder

_FEW_NUMBERS = 10
_MEND_STRAY = (
    "is not like the other numbers in its column. Correct it, or list the column under "
    "data.numeric (such cells become blanks), data.categorical or data.drop."
)


@dataclass(frozen=True)
class Typed:
    """A column and its cells: text for a category, else numbers or days."""

    column: Column
    cells: Cells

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
        return Typed(column, self.cells)


def infer(
    block: Block,
    name: str,
    forced: Literal["number", "category"] | None = None,
    order: DateOrder | None = None,
    mend: str = _MEND_STRAY,
) -> Typed:
    cells = block.columns[name]
    if forced == "category":
        return Typed(Column(name, "category"), as_text(cells))
    if not isinstance(cells, Text):
        return Typed(Column(name, lenient=forced == "number"), cells)
    sample = _sample(cells)
    if forced or _may_be_numbers(cells, sample, block.decimal):
        if numbers := _as_numbers(block, name, cells, forced is not None, mend):
            return numbers
    elif sum(map(is_date, sample)) > 0.8 * len(sample):
        column = Column(name, "date", order=order or order_shown(cells.values))
        return Typed(column, days_of(column, block, cells))
    return Typed(Column(name, "category"), cells)


def learn_frame(frame: pd.DataFrame) -> tuple[Column, ...]:
    block = block_of(frame)
    typed = [
        infer(block, name, "category" if isinstance(dtype, pd.CategoricalDtype) else None)
        for name, dtype in zip(block.columns, frame.dtypes, strict=True)
    ]
    return tuple(column.learned_on(slice(None)).column for column in typed)


def learn_levels(text: Text) -> tuple[str, ...]:
    """The levels present, each in its most common spelling; numbers sort by size."""
    counts = text.counts()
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


def _sample(text: Text) -> list[str]:
    """The cells of a few hundred evenly spaced rows, less the marks for a missing value."""
    filled = text.codes[text.spread([not is_blank(value) for value in text.values], False) > 0]
    return [text.values[code] for code in filled[:: len(filled) // 300 + 1]]


def _may_be_numbers(text: Text, sample: list[str], decimal: str) -> bool:
    if not sample:
        return len(text.values) == 0
    numbers = np.isfinite(read_numerals(sample, decimal).values)
    return bool(numbers.mean() > 0.3) and not _are_codes(text)


def _are_codes(text: Text) -> bool:
    """Leading zeros mark labels, such as postcodes, unless they are a slip among measurements."""
    padded = [is_code(value) for value in text.values]
    lengths = {len(value) for value in text.values if not is_blank(value)}
    return any(padded) and (len(lengths) == 1 or sum(padded) > 0.05 * len(padded))


def _as_numbers(block: Block, name: str, text: Text, forced: bool, mend: str) -> Typed | None:
    numerals, counts = read_numerals(text.values, block.decimal), text.counts()
    unit = numerals.usual_unit(counts)
    values = numerals.in_unit(unit, or_bare=forced)
    strays = np.isnan(values) & ~numerals.is_blank
    if strays.any() and not forced:
        if not _are_slips(counts[strays], counts[~np.isnan(values)]):
            return None
        block.refuse(name, text.spread(strays, False), mend)
    own_mark: Any = "" if numerals.decimal == block.decimal else numerals.decimal
    column = Column(name, unit=unit, lenient=forced, decimal=own_mark)
    return Typed(column, text.spread(values, np.nan))


def _are_slips(strays: Ints, numbers: Ints) -> bool:
    """Whether words among numbers are mistakes, given how many rows each distinct cell has.

    They are not in a scale such as 1, 2, 3+, nor among codes of which many have letters.
    """
    share = strays.sum() / (strays.sum() + numbers.sum())
    if len(numbers) > _FEW_NUMBERS:
        return bool(share <= 0.2 or len(strays) <= 3)
    return bool(share <= 0.01 or (strays.sum() == 1 and numbers.sum() >= 3))
