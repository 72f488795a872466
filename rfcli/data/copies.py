"""Rows that repeat another row, in every feature and the target, more often than chance allows."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from rfcli.arrays import Array, Bools, Floats, Ints
from rfcli.randomness import scramble

_DROPPED_BITS = np.uint64(12)
"""About twelve digits are compared, since a spreadsheet saves no more than fifteen."""
_DEPENDENCE = 3
"""Related columns make more rows coincide than the estimate says, by up to this factor."""
_ALIKE = 4
"""The odds that two rows share their target are this much higher if they share their features."""


def find_copies(columns: Sequence[Floats]) -> Ints | None:
    """(rows,) A code that a row shares with its copies alone, or None if there are no copies.

    The last of the columns is the target.
    """
    keys = row_keys(columns)
    _, first, pattern, size = np.unique(keys, True, True, True)
    if len(first) == len(keys):
        return None
    expected = _expected_twins(columns, keys)[first]
    is_rare = expected < 1  # In a coarse table, such as three yes/no columns, no row is.
    by_chance = (size * -np.expm1(-_DEPENDENCE * expected))[is_rare].sum()
    by_chance = max(by_chance, _twins_beside_conflicts(columns, keys[first], first))
    if size[is_rare & (size > 1)].sum() <= by_chance + 3 * math.sqrt(2 * by_chance):
        return None
    leader = np.where(is_rare[pattern], first[pattern], np.arange(len(keys)))
    return np.unique_inverse(leader).inverse_indices


def joined_groups(first: Ints, second: Ints) -> Ints:
    """The finest groups that part no group of either."""
    while True:
        lowest = first
        for codes in (second, first):
            of_group = np.full(codes.max() + 1, first.max())
            np.minimum.at(of_group, codes, lowest)
            lowest = of_group[codes]
        if np.array_equal(lowest, first):
            return first
        first = lowest


@dataclass(frozen=True)
class SeenRows:
    """What a model keeps of its training rows, to know them again. It cannot give them back."""

    keys: Ints
    by_chance: float
    """The share of new rows that will equal a training row without being a copy of it."""

    @classmethod
    def of(cls, x: Floats, y: Array) -> "SeenRows":
        columns = [*x.T, y]
        keys = row_keys(columns)
        if (copies := find_copies(columns)) is not None:
            keys = keys[np.unique(copies, return_index=True)[1]]
        distinct, size = np.unique_counts(keys)
        return cls(distinct, float(size[size > 1].sum() / len(keys)))

    @property
    def is_valid(self) -> bool:
        return self.keys.ndim == 1 and len(self.keys) > 0 and 0 <= self.by_chance <= 1

    def matches(self, x: Floats, y: Array) -> Bools:
        keys = row_keys([*x.T, y])
        return self.keys.take(self.keys.searchsorted(keys), mode="clip") == keys

    def are_copies(self, matches: int, rows: int) -> bool:
        """Whether so many matches among so many rows are more than coincidence."""
        share = self.by_chance
        variance = share * (1 - share) * (1 / max(rows, 1) + 2 / len(self.keys))
        return matches > rows * (share + 3 * math.sqrt(variance))


def not_scored(count: int, table: str) -> str:
    return (
        f"Rows of {table} that the model was trained on: {count:,}. They are predicted, but not "
        "scored. If they are new cases that only look the same, set data.group to none."
    )


def row_keys(columns: Iterable[Array]) -> Array:
    """(rows,) A 64-bit hash of each row. Stored models depend on it, so it must never change."""
    return sum(_cell_keys(column, at) for at, column in enumerate(columns))  # type: ignore[return-value]


def _cell_keys(column: Array, position: int) -> Array:
    bits = np.where(np.isnan(column), np.nan, column + 0.0).view(np.uint64)
    rounded = (bits + (np.uint64(1) << _DROPPED_BITS - np.uint64(1))) >> _DROPPED_BITS
    return scramble(scramble(rounded) + np.uint64(position + 1))


def _expected_twins(columns: Sequence[Floats], keys: Array) -> Floats:
    """(rows,) How many identical rows chance would give each row, by the largest of three guesses.

    One takes the columns as independent. The others count the rows that differ from it in a single
    column, and ask how many of them would have drawn its value there: over all columns, and for
    the target alone, since rows with the same features and different targets are no copies.
    """
    rows, twins = len(keys), _sharing(keys)
    independent, from_neighbours, varying = np.full(rows, float(rows)), np.zeros(rows), 0
    last = from_neighbours
    for position, column in enumerate(columns):
        cells = _cell_keys(column, position)
        same = _sharing(cells)
        if same[0] < rows:
            independent *= same / rows
            last = (_sharing(keys - cells) - twins) * same / (rows - same)
            from_neighbours += last
            varying += 1
    return np.maximum.reduce([independent, from_neighbours / max(varying, 1), last])


def _twins_beside_conflicts(columns: Sequence[Floats], keys: Array, rows: Ints) -> float:
    """Where features coincide, as among a ship's passengers, some of the targets disagree.

    Copies never do. So the pairs that disagree tell how many rows agree by chance. `keys` are those
    of the distinct `rows`.
    """
    target = _cell_keys(columns[-1], len(columns) - 1)
    conflicts = len(keys) - len(np.unique(keys - target[rows]))
    agreeing = min(_sharing(target).mean() / len(target), 0.5)
    return 2 * conflicts * _ALIKE * agreeing / (1 - agreeing)


def _sharing(keys: Array) -> Ints:
    """(rows,) How many rows have each row's key."""
    _, pattern, size = np.unique(keys, return_inverse=True, return_counts=True)
    return size[pattern]
