"""Columns that would mislead a model or tell it nothing."""

import re
from typing import Literal

import numpy as np

from rfcli.arrays import Array, Floats, Ints
from rfcli.data.inference import Typed, varies
from rfcli.data.names import some_of
from rfcli.data.numerals import is_blank
from rfcli.errors import InputError
from rfcli.io.cells import Cells, Text, as_text

Verdict = tuple[Literal["id", "unused"], str]
"""The role of a column that is left out, and the reason."""

_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid|no\.?|nr\.?)$|^id[\W_]|^(index|row|row.?number|#|unnamed: 0)$)"
    r"|[a-z](Id|ID|No)$|[编序学工单代证卡账]号|身份证"
)
_COUNTER_NAME = re.compile(
    r"X|(?i:column\d+( \(unnamed\))?|unnamed.*|\.\.\.\d+|[in]|idx|[pu]id|num(ber)?|s[/.]?n"
    r"|(sample|case|record|run|serial|seq|obs(ervation)?|pat(ient)?|subject|person|student)"
    r"([ _]?(num(ber)?|#|id|n[or]))?|row.?names?)|行号|样本|序列"
)
"""Names that say nothing of what was measured."""
_YEARS_NAME = re.compile(r"(?i:(^|[\W_])(years?|yr|age)($|[\W_]))|[a-z](Year|Age)$|年[份度龄]?$")
_CALENDAR_YEARS = (1700, 2100)
_FEWEST_ROWS = 10


def named_like_identifier(name: str) -> bool:
    return _ID_NAME.search(name) is not None


def is_named_identifier(name: str, cells: Cells) -> bool:
    """Called like an identifier, and nearly always different, whatever its cells look like."""
    if not named_like_identifier(name):
        return False
    if isinstance(cells, Text):
        return len(cells.values) >= 0.9 * len(cells)
    filled = cells[~np.isnan(cells)]
    return _are_whole(filled) and len(np.unique(filled)) >= 0.9 * len(cells)


def screen_table(typed: Typed) -> Verdict | None:
    """What shows only in the whole table: running numbers, and text that seldom repeats."""
    if isinstance(typed.cells, Text):
        return _screen_text(typed.cells)
    if _COUNTER_NAME.fullmatch(typed.column.name) and _is_running_number(typed):
        return "id", "identifier: a running number"
    return None


def check_not_sorted(source: str, typed: Typed, y: Floats, is_class: bool, is_alone: bool) -> None:
    """A running number that the target follows exactly may only count the rows of a sorted file.

    Any other is harmless, and may be a true measurement, such as a day or a distance.
    """
    if isinstance(typed.cells, Text) or not _is_running_number(typed):
        return
    y = y[np.lexsort((y, typed.cells))]
    y = y[~np.isnan(y)]
    steps = np.diff(y)
    if is_class:
        runs = np.count_nonzero(steps) + 1
        follows = bool(runs <= min(2 * len(np.unique(y)), len(steps) / 4))
    else:
        follows = not is_alone and bool((steps >= 0).all() or (steps <= 0).all())
    if follows:
        raise InputError.of("column.sorted", source=source, name=typed.column.name)


def screen_training(typed: Typed, rows: Ints) -> Verdict | None:
    if varies(typed.values(rows[:100])) or varies(typed.values(rows)):
        return None
    values = as_text(typed.cells).values
    if all(map(is_blank, values)):
        return "unused", "blank"
    return "unused", "constant" if len(values) == 1 else "constant in the training rows"


def _screen_text(text: Text) -> Verdict | None:
    lone = np.count_nonzero(text.counts == 1)
    if lone < _FEWEST_ROWS or 2 * lone <= len(text):
        return None
    if (
        np.mean([len(value.split()) > 2 or len(value) > 40 for value in some_of(text.values, 300)])
        > 0.5
    ):
        return "unused", "free text"
    if lone == len(text):
        return "id", "identifier: different in every row"
    return "unused", "most values occur only once"


def _are_whole(values: Array) -> bool:
    return bool(np.isfinite(values).all() and (values == np.round(values)).all())


def _are_years(name: str, values: Array) -> bool:
    """A table with one row for each year or age counts up too, but by a real measurement."""
    first, last = _CALENDAR_YEARS
    return bool(_YEARS_NAME.search(name) or first <= np.nanmin(values) <= np.nanmax(values) <= last)


def _is_running_number(typed: Typed) -> bool:
    """Distinct whole numbers that fill a tenth of their range, some of them neighbours."""
    assert not isinstance(typed.cells, Text)
    start = typed.cells[:100]
    if typed.column.kind != "number" or not _are_whole(start[~np.isnan(start)]):
        return False
    values = typed.cells[~np.isnan(typed.cells)].astype(float)
    distinct = np.unique(values)
    return bool(
        len(distinct) >= max(_FEWEST_ROWS, 0.99 * len(values))
        and _are_whole(distinct)
        and np.ptp(distinct) < 10 * len(distinct)
        and np.diff(distinct).min() == 1
        and not _are_years(typed.column.name, distinct)
    )
