"""A table in a file: its grid and layout, and its columns with nothing of their spelling lost."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby

import numpy as np

from rfcli.data.layout import Layout
from rfcli.data.numerals import BLANK_WORDS, are_plain, choose_decimal, decimal_marks
from rfcli.errors import InputError
from rfcli.io.cells import Block, Cells, Text, is_empty
from rfcli.io.grid import Extent, Grid
from rfcli.io.limits import check_shape
from rfcli.text import listing
from rfcli.words import Message, joined, message

_LARGEST_EXACT = 1e15
_FEW_LABELS = 40


@dataclass
class Table:
    grid: Grid
    layout: Layout
    name: str
    """With no folder: notes and warnings are saved, and must not depend on the machine."""
    names: list[str]
    given_decimal: str | None
    assumed_decimal: str | None
    """That of the training table, for numbers that do not show their own."""
    decimal: str = "."
    beside: list[str] = field(default_factory=list)
    """The columns that stand beside the table and are no part of it, once it has been read."""

    @property
    def source(self) -> str:
        return self.grid.source

    def read(
        self, text: Collection[str] = (), labels: Collection[str] = (), wanted: Collection[str] = ()
    ) -> Block:
        """The whole table, and the `wanted` columns even if they stand beside it.

        Those in `text` keep their spelling, and so do `labels` that have few values.
        """
        # Later rows may be longer, hence the margin. The rows are also counted once they are read.
        check_shape(self.source, self.grid.estimated_rows(), len(self.names), margin=2)
        few = [n for n in labels if len(set(self._head(self.names.index(n)))) <= _FEW_LABELS]
        extent = self._extent()
        columns = self._whole(extent, spelled := self._spelled({*text, *few}))
        check_shape(self.source, len(columns[0]), len(columns))
        if self.grid.separator:
            lossy = self._lossy(columns, spelled, extent.decimal, labels)
            columns = self._respelled(columns, extent, lossy)
        self.decimal = self._decimal(columns)
        if self.decimal != extent.decimal:
            parsed = {at for at, cells in enumerate(columns) if not isinstance(cells, Text)}
            columns = self._whole(replace(extent, decimal=self.decimal), spelled | parsed)
        named = dict(zip(self.names, columns, strict=True))
        for name in self._outside(columns, {*text, *labels, *wanted}):
            self.beside += [name] * (not is_empty(named.pop(name)).all())
        block = self._block(named, 1)
        if not block.rows:
            raise InputError.of("layout.only_header", source=self.source)
        return block

    def blocks(self, text: Collection[str]) -> Iterator[Block]:
        """A bounded number of rows at a time."""
        first_row, extent = 1, self._extent()
        self.decimal = extent.decimal
        is_settled = self.given_decimal or decimal_marks(self._heads())[0]
        for columns in self.grid.parts(extent, self._spelled(text), whole=False):
            self.decimal = self.decimal if is_settled else self._decimal(columns)
            yield (block := self._block(dict(zip(self.names, columns, strict=True)), first_row))
            first_row += block.rows

    def describe(self, rows: int) -> Message:
        layout, notes = self.layout, self.grid.notes
        counts = {
            "form.decimal_comma": self.decimal == ",",
            "form.titles": layout.titles,
            "form.subtitles": layout.subtitles,
            "form.beside": len(self.beside),
            "form.notes": len(notes),
        }
        start = next((cell for note in notes for cell in note.cells if cell), "")
        names = listing(self.beside, 3)
        told = [message(key, count=n, names=names, start=start) for key, n in counts.items() if n]
        details = joined("join.clauses", [self.grid.form, *told])
        return message("form.read", rows=rows, table=self.name, details=details)

    def _extent(self) -> Extent:
        """The first rows only suggest the decimal mark, to parse by. The whole table decides."""
        mark = self.given_decimal or decimal_marks(self._heads())[0] or self.assumed_decimal or "."
        if self.grid.separator == mark:
            mark = "."
        return Extent(self.layout.after, len(self.names), self.layout.is_note, mark, BLANK_WORDS)

    def _whole(self, extent: Extent, text: set[int]) -> list[Cells]:
        for columns in self.grid.parts(extent, text, whole=True):
            return columns
        raise InputError.of("layout.only_header", source=self.source)

    def _spelled(self, text: Collection[str]) -> set[int]:
        """Those asked for, and those that start with anything but plain numbers."""
        mark = self._extent().decimal
        return {
            at
            for at, name in enumerate(self.names)
            if self.grid.separator and (name in text or not are_plain(self._head(at), mark))
        }

    def _lossy(
        self, columns: list[Cells], spelled: set[int], mark: str, labels: Collection[str]
    ) -> set[int]:
        """The columns whose text may have said more than the numbers that were parsed from it."""
        lossy, whole = set[int](), set[int]()
        for at, cells in enumerate(columns):
            if at in spelled:
                continue
            if isinstance(cells, Text) or (
                self.names[at] in labels and len(np.unique(cells[:10_000])) <= _FEW_LABELS
            ):  # A word far down, among cells that were parsed.
                lossy.add(at)
                continue
            may_be_grouped = cells.dtype.kind == "f" and self.grid.separator != ","  # 1.234 or 1234
            is_whole = not (np.nan_to_num(cells, posinf=0.5, neginf=0.5) % 1).any()
            if (may_be_grouped or is_whole) and decimal_marks([self._head(at)])[0] != mark:
                is_long = np.fmax.reduce(np.abs(cells), initial=0) >= _LARGEST_EXACT
                (lossy if may_be_grouped or is_long else whole).add(at)
        return lossy | (whole if whole and self.grid.has_padded_numbers() else set())

    def _respelled(self, columns: list[Cells], extent: Extent, lossy: set[int]) -> list[Cells]:
        again = self._whole(extent, lossy) if lossy else columns
        return [again[at] if at in lossy else cells for at, cells in enumerate(columns)]

    def _decimal(self, columns: list[Cells]) -> str:
        if self.given_decimal:
            return self.given_decimal
        # Only text has a decimal mark. In a workbook, that is numbers stored as text.
        texts = (
            cells.values
            if isinstance(cells, Text)
            else self._head(at)
            if self.grid.separator
            else []
            for at, cells in enumerate(columns)
        )
        doubted = {",": "", ";": ".,"}.get(self.grid.separator or "", ",")
        return choose_decimal(self.source, texts, self.assumed_decimal, doubted)

    def _outside(self, columns: list[Cells], wanted: set[str]) -> list[str]:
        """Columns with nothing in them, and a mostly empty block that they part from the table."""
        filled = [len(cells) - int(is_empty(cells).sum()) for cells in columns]
        header = self.layout.header

        def is_gap(at: int) -> bool:
            return not (filled[at] or header[at] or self.names[at] in wanted)

        outside: list[str] = []
        for _, run in groupby(range(len(columns)), is_gap):
            names = {self.names[at]: filled[at] for at in run}
            if 2 * max(names.values()) < max(filled) and not wanted & names.keys():
                outside += names
        return outside

    def _block(self, columns: dict[str, Cells], first_row: int) -> Block:
        empty = np.flatnonzero(is_empty(next(iter(columns.values()))) & self.grid.has_spacers)
        for cells in columns.values():
            empty = empty[is_empty(cells[empty])]
        rows = len(next(iter(columns.values())))
        block = Block(self.source, columns, np.arange(rows), self.decimal, not self.grid.separator)
        block = block.take(np.delete(block.row_numbers, empty)) if len(empty) else block
        return replace(block, row_numbers=np.arange(first_row, first_row + block.rows))

    def _head(self, position: int) -> list[str]:
        return self.layout.column(position)

    def _heads(self) -> Iterator[list[str]]:
        return map(self._head, range(min(len(self.names), 300)) if self.grid.separator else ())
