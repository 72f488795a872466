"""Rows that repeat another row, in every feature and the target, more often than chance allows."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from rfcli.arrays import Array, Floats, Ints
from rfcli.randomness import scramble

_DROPPED_BITS = np.uint64(12)
"""About twelve digits are compared, since a spreadsheet saves no more than fifteen."""
_CACHED_ROWS = 2**14
_DEPENDENCE = 3
"""Related columns make more rows coincide than the estimate says, by up to this factor."""
_ALIKE = 4
"""The odds that two rows share their target are this much higher if they share their features."""


def find_copies(columns: Sequence[Floats]) -> tuple[Ints, int] | None:
    """(rows,) codes that keep each row with its copies, and how many copies there are; or None.

    The last of the columns is the target. A copy whose target was changed stays with them too.
    """
    for count in (3, len(columns)):  # A few fine measurements often tell all rows apart.
        keys = row_keys(columns[:count])
        if np.diff(np.sort(keys)).all():
            return None
    _, first, pattern, size = np.unique(keys, True, True, True)
    expected = _expected_twins(columns, keys)[first]
    is_rare = expected < 1  # In a coarse table, such as three yes/no columns, no row is.
    target = _cell_keys(columns[-1], len(columns) - 1)
    _, leader, alike = np.unique(keys - target, True, True)
    by_chance = (size * -np.expm1(-_DEPENDENCE * expected))[is_rare].sum()
    # Where features coincide, as among a ship's passengers, some targets disagree, which tells how
    # many agree by chance. Fine measurements never coincide, so this at most doubles the estimate.
    agreeing = min(_sharing(target).mean() / len(target), 0.5)
    by_conflicts = 2 * (len(first) - len(leader)) * _ALIKE * agreeing / (1 - agreeing)
    by_chance = np.clip(by_conflicts, by_chance, 2 * by_chance)
    is_copied = is_rare & (size > 1)
    if size[is_copied].sum() <= by_chance + 3 * math.sqrt(2 * by_chance):
        return None
    stays_together = np.bincount(alike, is_copied[pattern])[alike] > 0
    unit = np.where(stays_together, leader[alike], np.arange(len(keys)))
    return np.unique_inverse(unit).inverse_indices, int((size[is_copied] - 1).sum())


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


def row_keys(columns: Iterable[Array]) -> Array:
    """(rows,) A 64-bit hash of each row. Stored models depend on it, so it must never change."""
    return sum(_cell_keys(column, at) for at, column in enumerate(columns))  # type: ignore[return-value]


def _cell_keys(column: Array, position: int) -> Array:
    if len(column) > _CACHED_ROWS:
        pieces = np.array_split(column, len(column) // _CACHED_ROWS + 1)
        return np.concatenate([_cell_keys(piece, position) for piece in pieces])
    bits = np.where(np.isnan(column), np.nan, column + 0.0).view(np.uint64)
    rounded = (bits + (np.uint64(1) << _DROPPED_BITS - np.uint64(1))) >> _DROPPED_BITS
    return scramble(scramble(rounded) + np.uint64(position + 1))


def _expected_twins(columns: Sequence[Floats], keys: Array) -> Floats:
    """(rows,) How many identical rows chance would give each row, by the larger of two guesses.

    One takes the columns as independent. The other counts the rows that differ from it in a single
    column, and asks how many of them would have drawn its value there.
    """
    rows, twins = len(keys), _sharing(keys)
    independent, from_neighbours, varying = np.full(rows, float(rows)), np.zeros(rows), 0

    for position, column in enumerate(columns):
        cells = _cell_keys(column, position)
        same = _sharing(cells)
        if same[0] < rows:
            independent *= same / rows
            from_neighbours += (_sharing(keys - cells) - twins) * same / (rows - same)
            varying += 1
    return np.maximum(independent, from_neighbours / max(varying, 1))


def _sharing(keys: Array) -> Ints:
    """(rows,) How many rows have each row's key."""
    _, pattern, size = np.unique(keys, return_inverse=True, return_counts=True)
    return size[pattern]
