"""How a column's cells become features, and what is done to them first."""

from dataclasses import dataclass
from typing import Literal

ColumnKind = Literal["number", "category", "date"]
DatePart = Literal["year", "month", "weekday", "hour"]


@dataclass(frozen=True)
class Column:
    """How one column of a table becomes features."""

    name: str
    kind: ColumnKind = "number"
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
