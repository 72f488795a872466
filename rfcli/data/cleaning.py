"""Changing cells by plain rules: codes to blanks, blanks to values, targets to new labels."""

from dataclasses import replace

import numpy as np

from rfcli.arrays import Bools, Floats
from rfcli.data.columns import Choice, Cleaning
from rfcli.data.dates import is_date, order_shown, read_dates
from rfcli.data.names import level_key
from rfcli.data.numerals import is_blank, is_code, is_plain, read_numerals
from rfcli.errors import InputError
from rfcli.io.cells import Block, Cells, Text, as_text, is_empty


def clean(block: Block, cleaning: Cleaning, target: str | None) -> Block:
    """Rules for columns that the block lacks are passed over."""
    columns = dict(block.columns)
    for name, codes in cleaning.missing:
        if name in columns:
            columns[name] = _put(columns[name], among(columns[name], codes, block.decimal), "")
    for name, value in cleaning.fill:
        if name in columns:
            columns[name] = _filled(columns[name], value, block.decimal)
    block = replace(block, columns=columns)
    if cleaning.relabel and target is not None and target in columns:
        chosen = [(label, selected(block, target, own)) for label, own in cleaning.relabel]
        for label, rows in chosen:
            columns[target] = _put(as_text(columns[target]), rows, label)
    return block


def selected(block: Block, name: str, choice: Choice) -> Bools:
    cells = block.columns[name]
    if choice.values:
        return among(cells, choice.values, block.decimal)
    ends = [end for end in (choice.min, choice.max) if end is not None]
    if ends and all(is_plain(end, ".") for end in ends):
        values, slack = numbers_in(cells, block.decimal), 0.0
        low, high = (float(end) if end else np.nan for end in (choice.min, choice.max))
    else:
        low, high = read_dates([choice.min or "", choice.max or ""], order_shown(ends))
        if not all(map(is_date, ends)) or np.isnan([low, high]).sum() != 2 - len(ends):
            raise InputError.of("prepare.range", name=name)
        text = as_text(cells)
        values = text.spread(read_dates(text.values, order_shown(text.values)), np.nan)
        slack = 1 - 1e-9 if high % 1 == 0 else 0  # A last day lasts until its midnight.
    return ~(np.isnan(values) | (values < low) | (values > high + slack))


def among(cells: Cells, values: tuple[str, ...], decimal: str) -> Bools:
    """Which cells are one of these, as text or as numbers; '' stands for a blank."""
    numbers = [float(value) for value in values if is_plain(value, ".")]
    found = np.isin(numbers_in(cells, decimal), numbers) if numbers else np.zeros(len(cells), bool)
    if isinstance(cells, Text):
        keys = set(map(level_key, values))
        found |= cells.spread([level_key(value) in keys for value in cells.values], False) > 0
    return found | blanks_in(cells, decimal) if "" in values else found


def numbers_in(cells: Cells, decimal: str) -> Floats:
    """NaN for what is no number. Digits with a leading zero are a label."""
    if not isinstance(cells, Text):
        return cells.astype(float, copy=False)
    texts = ["" if is_code(value) else value for value in cells.values]
    return cells.spread(read_numerals(texts, decimal).values, np.nan)


def holds_numbers(cells: Cells, decimal: str) -> bool:
    if not isinstance(cells, Text):
        return True
    is_word = cells.spread([not is_blank(value) for value in cells.values], False) > 0
    return not np.isnan(numbers_in(cells, decimal)[is_word]).any()


def blanks_in(cells: Cells, decimal: str) -> Bools:
    """Among numbers, NA and the like are blanks too."""
    return (
        np.isnan(numbers_in(cells, decimal)) if holds_numbers(cells, decimal) else is_empty(cells)
    )


def _filled(cells: Cells, value: str, decimal: str) -> Cells:
    blanks = blanks_in(cells, decimal)
    if not is_plain(value, "."):
        return _put(as_text(cells), blanks, value)
    if isinstance(cells, Text):
        return _put(cells, blanks, value.replace(".", decimal))
    return np.where(blanks, float(value), cells)


def _put(cells: Cells, rows: Bools, text: str) -> Cells:
    """Numbers can only be blanked."""
    if not rows.any():
        return cells
    if isinstance(cells, Text):
        return Text.of(
            np.where(rows, len(cells.values), cells.codes), [*cells.values, text]
        ).present()
    return np.where(rows, np.nan, cells)
