"""The features as the grower reads them: one row of the table per column, as ranks or values."""

from dataclasses import dataclass

import numpy as np

from rfcli.arrays import Array, Floats, Ints
from rfcli.memory import reuse_freed_memory
from rfcli.parallel import ordered_map
from rfcli.trees.ragged import narrowed, starts_of
from rfcli.trees.trees import LARGEST

_CELLS_AT_ONCE = 1 << 16


@dataclass(frozen=True)
class Columns:
    table: Array
    """(columns, rows) Dense ranks from 1; or, for random cuts, the values. Blanks are highest."""
    blank: Array | None
    """(columns,) What a blank is in each column, or no entry if it has none. None if none has."""
    first_value: Ints
    """(columns,) Where the value of a column's rank 0 would lie in `values`."""
    values: Floats
    """The value of each rank; a blank is infinite."""
    levels: Ints
    """(features,) As in `Trees`."""

    @property
    def ranked(self) -> bool:
        return self.table.dtype.kind == "u"

    @property
    def rows(self) -> int:
        return self.table.shape[1]

    @property
    def features(self) -> int:
        return len(self.levels)


def prepare_columns(x: Floats, levels: Ints, jobs: int, ranked: bool = True) -> Columns:
    """A category of two levels needs no order of its own, and is treated as a number."""
    levels = narrowed(np.where(levels > 2, levels, 0))
    reuse_freed_memory()
    return _ranked(x, levels, jobs) if ranked else _raw(x, levels)


def _finite(x: Floats) -> Floats:
    """(features, rows) With infinities as the largest numbers, so that infinity can mean blank."""
    values = np.clip(x.T, -LARGEST, LARGEST, order="C")
    values[np.isnan(values)] = np.inf
    return values


def _raw(x: Floats, levels: Ints) -> Columns:
    table = _finite(x)
    blank = np.where(table.max(axis=1) == np.inf, np.inf, -np.inf)
    no_values = np.zeros(len(table), np.intp), np.empty(0)
    return Columns(table, blank if blank.max() > 0 else None, *no_values, levels)


def _ranked(x: Floats, levels: Ints, jobs: int) -> Columns:
    rows, features = x.shape
    step = min(
        max(1, _CELLS_AT_ONCE // rows), -(-features // jobs) if x.size > 20_000 else features
    )
    parts = [slice(first, first + step) for first in range(0, features, step)]
    # Filled in place to spare a second copy; memory that is never written costs nothing.
    table = np.empty((features, rows), np.min_scalar_type(rows))
    values, distinct, filled = np.empty(x.size), np.empty(features, np.intp), 0
    ranked = ordered_map(lambda part: dense_ranks(_finite(x[:, part])), parts, jobs)
    for part, (ranks, found, counts) in zip(parts, ranked, strict=True):
        table[part], distinct[part] = ranks, counts
        values[filled : filled + len(found)] = found
        filled += len(found)
    narrow = np.min_scalar_type(max(int(distinct.max()), int(levels.max()) + 1))
    first_value = starts_of(distinct) - 1
    blank = (distinct * (values.take(first_value + distinct) == np.inf)).astype(narrow)
    table = table.astype(narrow, copy=False)
    return Columns(table, blank if blank.any() else None, first_value, values[:filled], levels)


def sort_rows(values: Floats) -> tuple[Ints, Floats]:
    """The flat indices that sort each row, ties by position, and the sorted values.

    Sorting the values' leading bits with their positions packed below is three times as fast as
    `argsort`. It can only confuse values that are almost equal, which a second pass mends.
    """
    places = (1 << (values.shape[1] - 1).bit_length()) - 1
    bits = values.view(np.int64)
    # Flipping the other bits of negative numbers puts all floats in the order of their bits.
    order = bits ^ ((bits >> 63) & (2**63 - 1))
    order &= ~places
    order |= np.arange(values.shape[1])
    order.sort(axis=1)
    order &= places
    order += np.arange(len(values))[:, None] * values.shape[1]
    ascending = values.take(order, mode="wrap")
    for row in np.flatnonzero((ascending[:, 1:] < ascending[:, :-1]).any(axis=1)):
        mended = ascending[row].argsort(kind="stable")
        order[row], ascending[row] = order[row].take(mended), ascending[row].take(mended)
    return order, ascending


def dense_ranks(values: Floats) -> tuple[Ints, Floats, Ints]:
    """Rank each row: [[5, 2, 5, 9]] gives ranks [[2, 1, 2, 3]], values [2, 5, 9], counts [3]."""
    order, ascending = sort_rows(values)
    is_new = np.ones(values.shape, bool)
    np.not_equal(ascending[:, 1:], ascending[:, :-1], out=is_new[:, 1:])
    rank = is_new.cumsum(axis=1, dtype=np.int32)
    ranks = np.empty(values.size, np.int32)
    ranks[order.ravel()] = rank.ravel()
    distinct = ascending.ravel().compress(is_new.ravel())
    return ranks.reshape(values.shape), distinct, rank[:, -1]
