"""Columns as the readers hand them over: plain numbers, or text kept once per distinct value."""

import datetime
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rfcli.arrays import Array, Bools, Ints
from rfcli.errors import InputError
from rfcli.text import quoted
from rfcli.words import message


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

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.codes + 1, minlength=len(self.values) + 1)[1:]

    def present(self) -> "Text":
        """Without the values that no row has any more."""
        counts = self.counts
        return Text.of(
            self.codes, [text if counts[at] else "" for at, text in enumerate(self.values)]
        )

    def strings(self) -> Array:
        return self.spread(np.array(self.values, dtype=object), None)


Cells = Array | Text


@dataclass
class Block:
    """Some rows of a table."""

    source: str
    columns: dict[str, Cells]
    row_numbers: Ints
    """Each row's place among the table's data rows, from 1."""
    decimal: str = "."
    stores_numbers: bool = False
    """Whether numbers were kept apart from how they are shown, as 7% is 0.07 in a workbook."""

    @property
    def rows(self) -> int:
        return len(self.row_numbers)

    def take(self, rows: Array | slice) -> "Block":
        columns = {name: cells[rows] for name, cells in self.columns.items()}
        return replace(self, columns=columns, row_numbers=self.row_numbers[rows])

    def cut(self, rows: int) -> Iterator["Block"]:
        return (self.take(slice(start, start + rows)) for start in range(0, self.rows, rows))

    def refuse(self, name: str, faulty: Bools, key: str, /, **values: object) -> None:
        """Raise the error `key`, whose `{cell}` is the first faulty cell, if there is one."""
        if not faulty.any():
            return
        position, others = int(faulty.argmax()), int(faulty.sum()) - 1
        text = as_text(self.columns[name][position : position + 1]).strings()[0]
        where = {"source": self.source, "row": self.row_numbers[position], "column": name}
        shown = quoted(text) if text else message("cell.empty")
        cell = message("cell.several" if others else "cell.one", text=shown, others=others, **where)
        raise InputError.of(key, cell=cell, **values)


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


def is_empty(cells: Cells) -> Bools:
    return cells.codes < 0 if isinstance(cells, Text) else np.isnan(cells)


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
        raise InputError.of("layout.same_name", source=source)
    return Block(source, columns, np.arange(1, len(frame) + 1), stores_numbers=True)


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
