"""Turning cells into features by what a schema says, with no guessing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from rfcli.arrays import Floats
from rfcli.data.cleaning import clean
from rfcli.data.columns import Cleaning, Column
from rfcli.data.dates import date_part, needs_order, order_shown, read_dates
from rfcli.data.names import level_key, match_names
from rfcli.data.numerals import decimal_marks, is_blank, is_currency, read_numerals
from rfcli.errors import InputError, warn_in_python
from rfcli.io.cells import Block, Cells, Text, as_text, block_of
from rfcli.text import listing
from rfcli.words import Message, joined, message

_TRUTHS = {"false": "0", "true": "1"}


@dataclass
class Unseen:
    """A tally of the cells whose level the training rows did not have."""

    cells: Counter[str] = field(default_factory=Counter)
    examples: dict[str, list[str]] = field(default_factory=dict)

    def add(self, name: str, text: Text, codes: Floats) -> None:
        unseen = text.codes[np.isnan(codes) & (text.codes >= 0)]
        if len(unseen):
            self.cells[name] += len(unseen)
            found = [text.values[code] for code in pd.unique(unseen)[:3]]
            self.examples[name] = list(dict.fromkeys(self.examples.get(name, []) + found))[:3]

    def describe(self, name: str) -> Message:
        examples = listing(self.examples[name])
        return message("column.unseen", count=self.cells[name], name=name, examples=examples)

    def warnings(self, target: str | None) -> list[Message]:
        columns = joined("list.semicolon", (self.describe(n) for n in self.cells if n != target))
        levels = [message("column.unseen_levels", columns=columns)] * bool(columns)
        if target is None or target not in self.cells:
            return levels
        return [*levels, message("column.unseen_classes", column=self.describe(target))]


def find_features(columns: Sequence[Column], names: Sequence[str], source: str) -> dict[str, str]:
    """The table's name for each of these columns."""
    wanted = [column.name for column in columns]
    found = match_names(wanted, names)
    if absent := [name for name in wanted if name not in found]:
        lists = {"absent": listing(absent), "names": listing(names)}
        raise InputError.of("column.lacking", source=source, count=len(absent), **lists)
    return found


def encode_frame(
    frame: pd.DataFrame, columns: Sequence[Column], decimal: str, cleaning: Cleaning
) -> Floats:
    """`decimal` is the training table's mark."""
    block = block_of(frame)
    found = find_features(columns, list(block.columns), block.source)
    own = {name: block.columns[theirs] for name, theirs in found.items()}
    texts = [cells.values for cells in own.values() if isinstance(cells, Text)]
    decimal = "." if decimal == "." else decimal_marks(texts)[0] or ","
    block, unseen = replace(block, columns=own, decimal=decimal), Unseen()
    x = encode_block(columns, clean(block, cleaning, None), unseen)
    for text in unseen.warnings(None):
        warn_in_python(text)
    return x


def encode_block(columns: Sequence[Column], block: Block, unseen: Unseen) -> Floats:
    x = np.empty((block.rows, sum(len(column.features) for column in columns)), order="F")
    position = 0
    for column in columns:
        for values in features_of(column, encode_column(column, block, unseen)):
            x[:, position] = values
            position += 1
    return x


def features_of(column: Column, values: Floats) -> list[Floats]:
    return [date_part(values, part) if part else values for part in column.sources]


def encode_column(column: Column, block: Block, unseen: Unseen) -> Floats:
    """Numbers, days or level codes, with NaN for blanks and unseen levels."""
    cells = block.columns[column.name]
    if column.kind == "number":
        return _numbers(column, block, cells)
    text = as_text(cells)
    if column.kind == "date":
        return days_of(column, block, text)
    codes = level_codes(text, column.levels)
    unseen.add(column.name, text, codes)
    return codes


def level_codes(text: Text, levels: Sequence[str]) -> Floats:
    code_of = {level: code for code, level in enumerate(levels)}
    if not all(value in code_of for value in text.values):
        code_of = {level_key(level): code for level, code in code_of.items()} | code_of
        if code_of.keys() >= {"false", "true"}:  # Programs write them as 0 and 1 too.
            code_of = {"0": code_of["false"], "1": code_of["true"]} | code_of
    codes = [
        code_of[value] if value in code_of else code_of.get(level_key(value), np.nan)
        for value in text.values
    ]
    return text.spread(codes, np.nan)


def days_of(column: Column, block: Block, text: Text) -> Floats:
    order = column.order or order_shown(text.values)
    days = read_dates(text.values, order, column.first_year)
    if order is None:
        in_doubt = np.array([needs_order(value) for value in text.values], dtype=bool)
        block.refuse(column.name, text.spread(in_doubt, False), "cell.which_order")
    filled = np.array([not is_blank(value) for value in text.values], dtype=bool)
    key = "cell.not_date_in_order" if order else "cell.not_date"
    block.refuse(column.name, text.spread(np.isnan(days) & filled, False), key, order=order)
    return text.spread(days, np.nan)


def _numbers(column: Column, block: Block, cells: Cells) -> Floats:
    if not isinstance(cells, Text):
        values = cells.astype(float, copy=False)
        if column.unit == "%":
            _refuse_bare(column, block, values)
        return values
    keeps_own_mark = column.decimal and any(column.decimal in value for value in cells.values)
    texts = [_TRUTHS.get(value.lower(), value) for value in cells.values]
    numerals = read_numerals(
        texts, column.decimal if keeps_own_mark else block.decimal, column.minutes
    )
    sign = numerals.usual_unit(cells.counts)
    values = numerals.in_unit(column.unit or (sign if is_currency(sign) else ""), or_bare=True)
    if column.unit == "%":
        _refuse_bare(column, block, cells.spread(np.where(numerals.units == "", values, 0), 0))
    if not column.lenient or (sign == "%" and not column.unit):
        key = "cell.not_in_unit" if column.unit else "cell.not_plain"
        faulty = cells.spread(np.isnan(values) & ~numerals.is_blank, False)
        block.refuse(column.name, faulty, key, unit=column.unit)
    return cells.spread(values, np.nan)


def _refuse_bare(column: Column, block: Block, bare: Floats) -> None:
    """Only where numbers are stored apart from how they are shown is 0.07 surely 7%."""
    block.refuse(column.name, np.abs(bare) > (1 if block.stores_numbers else 0), "cell.no_percent")
