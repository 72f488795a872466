"""What the readers of every file format have in common."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from rfcli.data.cells import Block
from rfcli.data.layout import Layout
from rfcli.data.names import counted, quoted
from rfcli.errors import InputError

BLOCK_CELLS = 1_000_000
"""How much of a workbook or Parquet file is held at a time when it is read in blocks."""


@dataclass(frozen=True)
class Expected:
    """What the caller knows of a table, which helps to find its sheet, header and decimal mark."""

    columns: Sequence[str] = ()
    must_be_filled: bool = False
    """Whether the right sheet has values in the first of those columns."""
    decimal: str | None = None
    sheet_option: str = "--sheet"
    """How the user names the sheet, for messages."""


@dataclass(kw_only=True)
class Table(ABC):
    path: Path
    sheet: str | None = None
    form: str
    """How the file was read, in words."""
    names: list[str]
    estimated_rows: int
    decimal: str = "."
    layout: Layout | None = None
    """None where the format itself names the columns."""
    total_rows: list[int] = field(default_factory=list)
    """The line of a closing row of totals, once reading has met and skipped it."""

    @abstractmethod
    def read(self, text: Collection[str], jobs: int) -> Block:
        """The whole table. Columns in `text` keep their spelling even if they are numbers."""

    @abstractmethod
    def blocks(self, names: Collection[str], text: Collection[str]) -> Iterator[Block]:
        """Some of the columns, a bounded number of rows at a time."""

    @property
    def source(self) -> str:
        return place(self.path, self.sheet)

    @property
    def _name(self) -> str:
        """With no folder: notes and warnings are saved, and must not depend on the machine."""
        return place(Path(self.path.name), self.sheet)

    @property
    def unnamed(self) -> list[str]:
        """The columns whose header cell is empty."""
        header = self.layout.header if self.layout else None
        return [name for at, name in enumerate(self.names) if header and not header.at(at)]

    def head(self, name: str) -> list[str]:
        """The first cells of a column as they are written."""
        return self.layout.column(self.names.index(name)) if self.layout else []

    def describe(self, rows: int) -> str:
        titles = self.layout.titles if self.layout else 0
        details = [self.form, "decimal comma" if self.decimal == "," else ""]
        details.append(f"{counted(titles, 'title row')} skipped" if titles else "")
        return f"Read {counted(rows, 'row')} of {self._name} ({', '.join(filter(None, details))})."

    @property
    def warnings(self) -> list[str]:
        return [
            f"{self._name}, line {line} looks like a row of totals and is left out."
            for line in self.total_rows[:1]
        ]


def place(path: Path, sheet: str | None) -> str:
    return str(path) if sheet is None else f"{path}, sheet {quoted(sheet)}"


@contextmanager
def unreadable_as(source: str, kind: str) -> Iterator[None]:
    """A library can fail on a damaged file in any way; each is a fault in the input."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        cause = (str(error).strip() or type(error).__name__).splitlines()[0][:120]
        raise InputError(
            f"{source} is damaged or is not {kind} ({cause}). Save it again."
        ) from None
