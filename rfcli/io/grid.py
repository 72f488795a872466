"""A file's cells, before anything is known of where its table lies or what its columns mean."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, NamedTuple

import pandas as pd

from rfcli.errors import InputError
from rfcli.io.cells import Cells, cell_text, cells_of
from rfcli.words import message

BLOCK_CELLS = 500_000
"""How much of a table is held at a time when it is read in blocks."""


class Record(NamedTuple):
    line: int
    """The line of the file on which the record ends, from 1."""
    cells: list[str]
    """Stripped."""

    def at(self, position: int) -> str:
        return self.cells[position] if position < len(self.cells) else ""

    @property
    def filled(self) -> set[int]:
        return {position for position, cell in enumerate(self.cells) if cell}


@dataclass(frozen=True)
class Extent:
    """Where in a grid the data lies, and how to read it."""

    after: int
    """The last line above it."""
    width: int
    is_note: Callable[[Record], bool]
    """Whether a row at the bottom is no data."""
    decimal: str = "."
    blanks: Sequence[str] = ()
    """What stands for a missing value among numbers."""


@dataclass(kw_only=True)
class Grid(ABC):
    source: str
    """Its place, for errors."""
    form: str
    """How the file was read, in words."""
    names: list[str] | None = None
    """Where the format itself names the columns."""
    separator: str | None = None
    """Of a text file, the one kind whose numbers are parsed and so can lose their spelling."""
    is_hidden: bool = False
    has_spacers: bool = True
    """Whether an empty row is only layout, as it is in text and in a sheet."""
    notes: list[Record] = field(default_factory=list)
    """The rows below the data, once reading has met them."""

    @abstractmethod
    def records(self) -> Iterator[Record]:
        """Every row that is not empty, as text."""

    @abstractmethod
    def estimated_rows(self) -> int: ...

    @abstractmethod
    def parts(self, extent: Extent, text: Collection[int], whole: bool) -> Iterator[list[Cells]]:
        """The columns, at once or in blocks. Those at the positions `text` keep their spelling."""

    def has_padded_numbers(self) -> bool:
        """Whether parsing may have dropped a leading zero."""
        return False


@dataclass(kw_only=True)
class RowGrid(Grid):
    """Rows in memory, whose cells may be numbers, dates, text or None."""

    rows: Sequence[Sequence[Any]]

    def records(self) -> Iterator[Record]:
        return filter(lambda record: any(record.cells), map(self._record, range(len(self.rows))))

    def estimated_rows(self) -> int:
        return len(self.rows)

    def parts(self, extent: Extent, text: Collection[int], whole: bool) -> Iterator[list[Cells]]:
        stop, self.notes = len(self.rows), []
        while stop > extent.after + 1:
            last = self._record(stop - 1)
            if any(last.cells) and not extent.is_note(last):
                break
            self.notes[:0], stop = [last] * any(last.cells), stop - 1
        step = stop if whole else max(1, BLOCK_CELLS // extent.width)
        for start in range(extent.after, stop, step):
            rows = self.rows[start : min(start + step, stop)]
            columns = zip_longest([None] * extent.width, *rows)
            yield [_cells(column[1:], extent.decimal) for column in columns][: extent.width]

    def _record(self, index: int) -> Record:
        return Record(index + 1, [cell_text(value).strip() for value in self.rows[index]])


def _cells(values: Sequence[Any], decimal: str) -> Cells:
    if decimal == "," and any(isinstance(value, str) for value in values):
        # The column will be read as text, so its true numbers must be spelled like the rest.
        values = [cell_text(v).replace(".", ",") if isinstance(v, float) else v for v in values]
    return cells_of(pd.Series(values, dtype=object))


def transposed(grid: Grid, records: Iterable[Record]) -> RowGrid:
    """A row for each column. R leaves out the name of the first."""
    first, *others = (record.cells for record in records)
    if others and len(first) == len(others[0]) - 1:
        first = ["", *first]
    rows = list(zip_longest(first, *others, fillvalue=""))
    form = message("form.transposed", form=grid.form)
    return RowGrid(source=grid.source, form=form, rows=rows)


@contextmanager
def unreadable_as(source: str, kind: str) -> Iterator[None]:
    """A library can fail on a damaged file in any way; each is a fault in the input."""
    try:
        yield
    except (InputError, MemoryError, KeyboardInterrupt, GeneratorExit):
        raise
    except BaseException as error:  # A panic in calamine is no Exception.
        cause = (str(error).strip() or type(error).__name__).splitlines()[0][:120]
        raise InputError.of("file.damaged", source=source, kind=kind, cause=cause) from None
