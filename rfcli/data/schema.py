"""What was learned from a training table, to be replayed on any other."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from rfcli.arrays import Array, Floats, Ints
from rfcli.data.sample import Sample, Task
from rfcli.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

Kind = Literal["number", "category", "date"]
DatePart = Literal["year", "month", "weekday", "hour"]
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


@dataclass(frozen=True)
class Column:
    """How one column of a table becomes features."""

    name: str
    kind: Kind = "number"
    levels: tuple[str, ...] = ()
    unit: str = ""
    """The sign or unit written beside the numbers."""
    lenient: bool = False
    """Whether a cell that is not a number is a blank rather than an error."""
    order: Literal["day_first", "month_first", "year_first"] | None = None
    parts: tuple[DatePart, ...] = ()
    """The features that a date gives besides its day number."""
    decimal: Literal["", ".", ","] = ""
    """The column's own decimal mark, where it is not the table's."""

    first_year: int = 1969
    """The earliest year that two digits can stand for."""
    minutes: bool = False
    """Whether 59:59 is minutes and seconds, as it is beside 1:00:05."""
    calendar_only: bool = False
    """Whether a date gives its parts alone. Cut by the day number, a tree would answer for all of
    the future from the last few days that it saw."""

    @property
    def sources(self) -> tuple[DatePart | None, ...]:
        """What each of its features is: a part of a date, or None for the value itself."""
        return self.parts if self.calendar_only else (None, *self.parts)

    @property
    def features(self) -> tuple[str, ...]:
        return tuple(f"{self.name} ({part})" if part else self.name for part in self.sources)


@dataclass(frozen=True)
class Choice:
    """Some values of a column, where '' is a blank; or else a range of its numbers or dates."""

    values: tuple[str, ...] = ()
    min: str | None = None
    max: str | None = None


@dataclass(frozen=True)
class Cleaning:
    """What is done to the cells of any table before they are read, in this order."""

    missing: tuple[tuple[str, tuple[str, ...]], ...] = ()
    """Columns, with the codes that mean a blank."""
    fill: tuple[tuple[str, str], ...] = ()
    """Columns, with what a blank means."""
    relabel: tuple[tuple[str, Choice], ...] = ()
    """New labels, with the targets that get them."""


@dataclass(frozen=True)
class Schema:
    columns: tuple[Column, ...]
    target: str | None = None
    task: Task = "classification"
    classes: tuple[str, ...] = ()
    positive: int | None = None
    """The code of the positive class, where there are two."""
    identifiers: tuple[str, ...] = ()
    target_unit: str = ""
    decimal: Literal[".", ","] = "."
    """The training table's decimal mark, for a table that does not show its own."""
    unnamed_columns: int = 0
    """How many columns the training table had, if it had no header."""
    cleaning: Cleaning = Cleaning()

    @classmethod
    def of_numbers(cls, names: Sequence[str]) -> "Schema":
        return cls(tuple(Column(name) for name in names))

    @classmethod
    def of_frame(cls, frame: "pd.DataFrame") -> "Schema":
        """Every column of `frame` as a feature."""
        from rfcli.data.inference import learn_frame

        return cls(learn_frame(frame))

    @classmethod
    def from_json(cls, stored: Any) -> "Schema":
        from pydantic import TypeAdapter, ValidationError

        try:
            schema = TypeAdapter(cls).validate_python(stored)
        except ValidationError:
            raise InputError("The stored description of the columns is damaged.") from None
        if schema.positive not in (None, *range(len(schema.classes))):
            raise InputError("The stored positive class is not one of the classes.")
        return schema

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @cached_property
    def _sources(self) -> tuple[tuple[Column, DatePart | None], ...]:
        return tuple((column, part) for column in self.columns for part in column.sources)

    @cached_property
    def features(self) -> tuple[str, ...]:
        return tuple(name for column in self.columns for name in column.features)

    @cached_property
    def date_parts(self) -> tuple[str, ...]:
        """The features that come from the calendar, and so are always known beforehand."""
        pairs = zip(self.features, self._sources, strict=True)
        return tuple(name for name, (_, part) in pairs if part)

    @cached_property
    def kinds(self) -> tuple[Kind, ...]:
        return tuple("number" if part else column.kind for column, part in self._sources)

    @cached_property
    def level_names(self) -> tuple[tuple[str, ...], ...]:
        return tuple(column.levels for column, _ in self._sources)

    @property
    def level_counts(self) -> Ints:
        return np.array([len(levels) for levels in self.level_names], dtype=np.intp)

    @property
    def positive_label(self) -> str | None:
        return None if self.positive is None else self.classes[self.positive]

    def encode(self, frame: "pd.DataFrame") -> Floats:
        """The features (rows, features) of a frame, whose columns are found by name."""
        from rfcli.data.encoding import encode_frame

        return encode_frame(self, frame)

    def sample(self, x: Floats, y: Array, **per_row: Any) -> Sample:
        return Sample(x, self.level_counts, self.task, y, self.classes, self.positive, **per_row)

    def format_value(self, feature: int, value: float) -> str:
        """A value of `x`, or a threshold, as the table's owner would write it."""
        column, part = self._sources[feature]
        if np.isnan(value):
            return "blank"
        if column.levels:
            return column.levels[int(value)]
        if part == "weekday" and value in range(1, 8):
            return _WEEKDAYS[int(value) - 1]
        if column.kind == "date" and part is None and abs(value) < 1e7:
            return str(format_dates(np.array([value]))[0])
        return f"{value:.15g}" if 1e5 <= abs(value) < 1e15 else f"{value:.6g}"


def format_dates(days: Floats) -> Array:
    """Days since 1970 as ISO text, with the time of day only where some have one."""
    moments = np.round(days * 86400).astype("datetime64[s]")
    text = np.datetime_as_string(moments, unit="s" if (days % 1 > 0).any() else "D")
    return np.where(np.isnan(days), "", np.strings.replace(text, "T", " "))
