"""Adding the columns of another table, by a key."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from rfcli.arrays import Ints
from rfcli.data.cleaning import holds_numbers
from rfcli.data.names import find_name, level_key, match_names
from rfcli.data.reading import Expected, open_table
from rfcli.data.settings import Join
from rfcli.errors import InputError
from rfcli.io.cells import Block, Cells, Text, as_text
from rfcli.text import listing
from rfcli.words import Message, edited, message

Key = tuple[str, ...]
_OWN_KEYS = r"data\.(sheet|key|encoding|separator|decimal|header|transpose)\b"
_OTHER_MARK = str.maketrans(".,", ",.")


@dataclass
class Lookup:
    """The other table of a join, and a count of the rows that found their match in it."""

    join: Join
    setting: str
    name: str
    block: Block
    keys: list[str]
    """Its own key columns."""
    rows: int = 0
    matched: int = 0
    unmatched: tuple[str, ...] = ()
    """A few of the keys that found none."""

    @classmethod
    def of(cls, join: Join, number: int, beside: Path, target: str | None = None) -> "Lookup":
        """`beside` is the main table's file, whose other sheets need no path."""
        setting, wanted = f"data.join.{number}", list(join.keys.values())
        try:
            expected = Expected(wanted)
            table = open_table(join.path or beside, join, expected)
            keys = [find_name(name, table.names, "data.key") for name in wanted]
            block = table.read(keys, labels=match_names([target or ""], table.names).values())
        except InputError as error:  # Its advice is to set this join's keys, not the main table's.
            text = edited(error.text, lambda own: re.sub(_OWN_KEYS, rf"{setting}.\1", own))
            raise InputError(text) from None
        return cls(join, setting, table.name, block, keys)

    def added_names(self, ours: list[str]) -> dict[str, str]:
        """What its columns are called beside ours. A key of the same name is not repeated."""
        return {
            name: f"{name} ({self.join.sheet or Path(self.name).stem})" if name in ours else name
            for name in self.block.columns
            if name not in self.keys or name not in ours
        }

    def our_keys(self, names: list[str]) -> list[str]:
        return [find_name(name, names, f"{self.setting}.key") for name in self.join.keys]

    def added_to(self, block: Block) -> Block:
        """Every row is kept, and no row is multiplied."""
        names = list(block.columns)
        ours = _keys(block, self.our_keys(names))
        row = self._rows_of(ours)
        self.rows, self.matched = self.rows + len(row), self.matched + int((row >= 0).sum())
        missed = (", ".join(ours[at]) for at in np.flatnonzero(row < 0)[:3].tolist())
        self.unmatched = tuple(dict.fromkeys([*self.unmatched, *missed]))[:3]
        added = {
            new: _in_mark(_taken(self.block.columns[name], row), self.block.decimal, block.decimal)
            for name, new in self.added_names(names).items()
        }
        return replace(block, columns=block.columns | added)

    def describe(self) -> Message:
        key = "joining.all" if self.matched == self.rows else "joining.some"
        rest = listing(self.unmatched)
        return message(key, table=self.name, matched=self.matched, rows=self.rows, rest=rest)

    def _rows_of(self, ours: list[Key]) -> Ints:
        """The position of each key's row, or -1."""
        theirs: dict[Key, list[int]] = {}
        for at, key in enumerate(_keys(self.block, self.keys)):
            theirs.setdefault(key, []).append(at)
        # A spreadsheet turns 007 into 7, in one table or the other.
        unpadded: dict[Key, list[int]] = {}
        for key, rows in theirs.items():
            unpadded.setdefault(_unpadded(key), []).extend(rows)
        found = {}
        for key in set(ours):
            tried = _starts(key[0]) if self.join.match == "start" else [key]
            rows = next(
                filter(None, (theirs.get(k) or unpadded.get(_unpadded(k)) for k in tried)), []
            )
            found[key] = rows if all(key) else []
        if repeated := sorted(key for key, rows in found.items() if len(rows) > 1):
            first = {"key": ", ".join(repeated[0]), "count": len(found[repeated[0]])}
            raise InputError.of("joining.repeated", setting=self.setting, table=self.name, **first)
        return np.array([found[key][0] if found[key] else -1 for key in ours], np.intp)


def _keys(block: Block, names: list[str]) -> list[Key]:
    texts = [as_text(block.columns[name]) for name in names]
    spelled = (text.spread(np.array([*map(level_key, text.values)], object), "") for text in texts)
    return list(zip(*spelled, strict=True))


def _unpadded(key: Key) -> Key:
    return tuple(part.lstrip("0") or "0" if part.isdecimal() else part for part in key)


def _starts(text: str) -> list[Key]:
    """Longest first, and never ending inside a number: 12b starts with 12, but not with 1."""
    ends = range(len(text), 0, -1)
    return [
        (text[:end],) for end in ends if end == len(text) or not text[end - 1 : end + 1].isdecimal()
    ]


def _taken(cells: Cells, row: Ints) -> Cells:
    if isinstance(cells, Text):
        return Text(np.where(row < 0, -1, cells.codes[row]), cells.values).present()
    return np.where(row < 0, np.nan, cells[row])


def _in_mark(cells: Cells, theirs: str, ours: str) -> Cells:
    """Numbers that are still text are spelled with the main table's decimal mark."""
    if theirs == ours or not isinstance(cells, Text) or not holds_numbers(cells, theirs):
        return cells
    return Text.of(cells.codes, [value.translate(_OTHER_MARK) for value in cells.values])
