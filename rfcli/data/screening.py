"""Columns that would mislead a model or tell it nothing. The target plays no part in this."""

import re
from typing import Literal

import numpy as np

from rfcli.arrays import Array, Ints
from rfcli.data.cells import Cells, Text, as_text
from rfcli.data.inference import Typed, varies
from rfcli.data.numerals import is_blank

Verdict = tuple[Literal["id", "unused"], str]
"""The role of a column that is left out, and the reason."""

_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid|no\.?|nr\.?)$|^id[\W_]|^(index|row|row.?number|#|unnamed: 0)$)"
    r"|[a-z](Id|ID|No)$|[编序学工单代证卡账]号|身份证"
)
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
    is_running = typed.column.kind == "number" and _is_running_number(typed.cells)
    if is_running and not _are_years(typed.column.name, typed.cells):
        return "id", "identifier: a running number"
    return None


def screen_training(typed: Typed, rows: Ints) -> Verdict | None:
    if varies(typed.values(rows[:100])) or varies(typed.values(rows)):
        return None
    values = as_text(typed.cells).values
    if all(map(is_blank, values)):
        return "unused", "blank"
    return "unused", "constant" if len(values) == 1 else "constant in the training rows"


def _screen_text(text: Text) -> Verdict | None:
    lone = np.count_nonzero(text.counts() == 1)
    if lone < _FEWEST_ROWS or 2 * lone <= len(text):
        return None
    if np.mean([len(value.split()) > 2 or len(value) > 40 for value in text.values[:300]]) > 0.5:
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


def _is_running_number(values: Array) -> bool:
    """Distinct whole numbers that fill half their range, or a tenth of it if they are in order."""
    start = values[:100]
    if len(values) < _FEWEST_ROWS or not _are_whole(start) or len(np.unique(start)) < len(start):
        return False
    values = values[~np.isnan(values)].astype(float)
    if not _are_whole(values) or len(np.unique(values)) < 0.99 * len(values):
        return False
    steps = np.diff(values)
    in_order = ((steps > 0).all() or (steps < 0).all()) and np.abs(steps).min() == 1
    return bool(np.ptp(values) < (10 if in_order else 2) * len(values))
