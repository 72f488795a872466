"""Columns as the readers hand them over: plain numbers, or text kept once per distinct value."""

import datetime
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rfcli.arrays import Array, Bools, Ints
from rfcli.data.names import quoted
from rfcli.errors import InputError


@dataclass(frozen=True)
class Text:
    codes: Ints
    """(rows,) Positions in `values`; -1 for an empty cell."""
    values: list[str]
    """Distinct, stripped and not empty."""

    @classmethod
    def of(cls, codes: Ints, spellings: Sequence[str]) -> "Text":
        """Strip the spellings, and merge those that then agree."""
        code_of = {"": -1}
        merged = [code_of.setdefault(text.strip(), len(code_of) - 1) for text in spellings]
        return cls(np.array([*merged, -1], dtype=np.int32)[codes], list(code_of)[1:])

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Array | slice) -> "Text":
        return Text(self.codes[rows], self.values)

    def spread(self, per_value: Any, empty: Any) -> Array:
        """One entry per row from one per value: spread([7, 9], 0) on codes 1, -1, 0 is 9, 0, 7."""
        return np.append(per_value, empty)[self.codes]

    def counts(self) -> Ints:
        return np.bincount(self.codes + 1, minlength=len(self.values) + 1)[1:]

    def strings(self) -> Array:
        return self.spread(np.array(self.values, dtype=object), None)


Cells = Array | Text


@dataclass
class Block:
    """Consecutive rows of a table."""

    source: str
    columns: dict[str, Cells]
    rows: int
    first_row: int = 1
    decimal: str = "."

    @property
    def row_numbers(self) -> Ints:
        return np.arange(self.first_row, self.first_row + self.rows)

    def cut(self, rows: int) -> Iterator["Block"]:
        for start in range(0, self.rows, rows):
            columns = {name: cells[start : start + rows] for name, cells in self.columns.items()}
            size = min(rows, self.rows - start)
            yield replace(self, columns=columns, rows=size, first_row=self.first_row + start)

    def refuse(self, name: str, faulty: Bools, problem: str) -> None:
        """Raise an error that names the first faulty cell, if there is one."""
        if not faulty.any():
            return
        position, others = int(faulty.argmax()), int(faulty.sum()) - 1
        cell = as_text(self.columns[name][position : position + 1]).strings()[0]
        more = f" (and {others:,} more)" if others else ""
        raise InputError(
            f"{self.source}, data row {self.first_row + position}, column {quoted(name)}: "
            f"{quoted(cell) if cell else 'an empty cell'}{more} {problem}"
        )


def cell_text(value: Any) -> str:
    """A typed cell as a person would write it."""
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return "" if value != value else repr(float(value)).removesuffix(".0")
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, datetime.timedelta):
        return _clock_text(value)
    return "" if value is None else str(value)


def _clock_text(span: datetime.timedelta) -> str:
    """26:00:00, which reads as hours, where `str` gives "1 day, 2:00:00"."""
    hours, rest = divmod(abs(span), datetime.timedelta(hours=1))
    clock = f"{hours}:{rest.seconds // 60:02}:{rest.seconds % 60:02}.{rest.microseconds:06}"
    return "-" * (span.days < 0) + clock.removesuffix(".000000")


def as_text(cells: Cells) -> Text:
    return cells if isinstance(cells, Text) else _text_of(cells)


def _text_of(cells: Array | pd.Series) -> Text:
    codes, values = pd.factorize(cells)
    return Text.of(codes, [cell_text(value) for value in values.tolist()])


def cells_of(series: pd.Series) -> Cells:
    if series.dtype == object:
        kind = pd.api.types.infer_dtype(series)
        if kind in ("floating", "mixed-integer-float", "decimal", "empty"):
            return series.to_numpy(float, na_value=np.nan)
        if kind != "string":  # hashing would confuse True with 1, and fail on a list
            series = series.map(cell_text, na_action="ignore")
    if series.dtype.kind in "iu" and not series.hasnans:
        return series.to_numpy()
    if series.dtype.kind in "iuf":
        return series.to_numpy(float, na_value=np.nan)
    return _text_of(series)


def block_of(frame: pd.DataFrame, source: str = "The frame") -> Block:
    columns = {str(name): cells_of(series) for name, series in frame.items()}
    if len(columns) < frame.shape[1]:
        raise InputError(f"{source} has two columns of one name. Rename one.")
    return Block(source, columns, len(frame))


class Collector:
    """Builds a column from its parts. Numbers go straight into place, which halves the memory."""

    def __init__(self, expected_rows: int) -> None:
        self.texts: list[Text] = []
        self._numbers = np.empty(expected_rows)  # takes no memory until it is written to
        self._count = 0

    def add(self, cells: Cells) -> None:
        if isinstance(cells, Text):
            self.texts.append(cells)
            return
        end = self._count + len(cells)
        if end > len(self._numbers):
            larger = np.empty(max(end, 2 * self._count))
            larger[: self._count] = self._numbers[: self._count]
            self._numbers = larger
        self._numbers[self._count : end] = cells
        self._count = end

    def cells(self) -> Cells:
        return join_text(self.texts) if self.texts else self._numbers[: self._count]


def join_text(parts: Sequence[Cells]) -> Text:
    texts = [as_text(part) for part in parts]
    if len(texts) == 1:
        return texts[0]
    starts = np.cumsum([0, *(len(text.values) for text in texts[:-1])])
    codes = [
        np.where(text.codes < 0, -1, text.codes + start)
        for text, start in zip(texts, starts, strict=True)
    ]
    return Text.of(np.concatenate(codes), [value for text in texts for value in text.values])
