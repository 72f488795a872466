"""What was learned from a training table, to be replayed on any other."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from rfcli.arrays import Array, Floats, Ints
from rfcli.data.columns import Cleaning, Column, ColumnKind, DatePart
from rfcli.data.sample import Sample
from rfcli.task import CLASSIFICATION, Task

if TYPE_CHECKING:
    import pandas as pd

_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


@dataclass(frozen=True)
class Schema:
    columns: tuple[Column, ...]
    target: str | None = None
    task: Task = CLASSIFICATION
    classes: tuple[str, ...] = ()
    positive: int | None = None
    """The code of the positive class, where there are two."""
    identifiers: tuple[str, ...] = ()
    target_unit: str = ""
    decimal: Literal[".", ","] = "."
    """The training table's decimal mark, for a table that does not show its own."""
    unnamed_columns: int = 0
    """How many columns the training table had, if it had no header."""
    cleaning: Cleaning = field(default_factory=Cleaning)
    event: str | None = None
    """For survival, the column that says whether the target's time ended in the event."""
    event_label: str | None = None
    """The value there that says so, unless it is a usual one."""
    horizons: tuple[float, ...] = ()

    @classmethod
    def of_numbers(cls, names: Sequence[str]) -> "Schema":
        return cls(tuple(Column(name) for name in names))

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
    def kinds(self) -> tuple[ColumnKind, ...]:
        return tuple("number" if part else column.kind for column, part in self._sources)

    @cached_property
    def level_names(self) -> tuple[tuple[str, ...], ...]:
        return tuple(column.levels for column, _ in self._sources)

    @property
    def level_counts(self) -> Ints:
        return np.array([len(levels) for levels in self.level_names], dtype=np.intp)

    @property
    def outputs(self) -> tuple[str, ...]:
        return self.task.output_names(self.target, self.classes)

    @property
    def positive_label(self) -> str | None:
        return None if self.positive is None else self.classes[self.positive]

    def encode(self, frame: "pd.DataFrame") -> Floats:
        """The features (rows, features) of a frame, whose columns are found by name."""
        from rfcli.data.encoding import encode_frame

        return encode_frame(frame, self.columns, self.decimal, self.cleaning)

    def sample(self, x: Floats, truth: Array, **per_row: Any) -> Sample:
        shared = self.level_counts, self.task, truth, self.classes, self.positive
        return Sample(x, *shared, horizons=self.horizons, **per_row).with_truth(truth)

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
