"""The features as the grower reads them: one row of the table per column, as ranks or values."""

from dataclasses import dataclass, replace

import numpy as np

from rfcli.arrays import Array, Floats, Ints
from rfcli.parallel import ordered_map
from rfcli.trees.ragged import narrowed, starts_of
from rfcli.trees.trees import LARGEST

_CELLS_AT_ONCE = 1 << 17


@dataclass(frozen=True)
class Columns:
    """The features come first, blanks highest. Each one with blanks has a twin, blanks lowest."""

    table: Array
    """(columns, rows) Dense ranks; or, for random cuts, the values with blanks infinite."""
    twin: Ints
    """(columns,) The column with the same values and blanks lowest; -1 if there is none."""
    distinct: Ints
    """(columns,) How many ranks a column has."""
    first_value: Ints
    """(columns,) Where the value of a column's rank 0 lies in `values`."""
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
    step = max(1, _CELLS_AT_ONCE // len(x))
    parts = [slice(first, first + step) for first in range(0, x.shape[1], step)]
    columns = _ranked(x, levels, parts, jobs) if ranked else _raw(x, levels)
    return _with_twins(columns)


def _finite(x: Floats) -> Floats:
    """(features, rows) With infinities as the largest numbers, so that infinity can mean blank."""
    values = np.clip(x.T, -LARGEST, LARGEST, order="C")
    return np.fmin(values, np.inf, out=values)


def _raw(x: Floats, levels: Ints) -> Columns:
    unused = np.zeros(x.shape[1], np.intp)
    return Columns(_finite(x), unused - 1, unused, unused, np.empty(0), levels)


def _ranked(x: Floats, levels: Ints, parts: list[slice], jobs: int) -> Columns:
    ranks, values, counts = zip(*ordered_map(lambda p: dense_ranks(_finite(x[:, p])), parts, jobs))
    distinct = np.concatenate(counts)
    narrow = np.min_scalar_type(max(distinct.max(), levels.max() + 2))
    table = np.concatenate(ranks, dtype=narrow, casting="unsafe")
    no_twins = np.full(len(table), -1)
    return Columns(table, no_twins, distinct, starts_of(distinct), np.concatenate(values), levels)


def dense_ranks(values: Floats) -> tuple[Ints, Floats, Ints]:
    """Rank each row: [[5, 2, 5, 9]] gives ranks [[1, 0, 1, 2]], values [2, 5, 9], counts [3]."""
    order = values.argsort(axis=1)
    order += np.arange(len(values))[:, None] * values.shape[1]
    ascending = values.take(order, mode="wrap")
    is_new = np.ones(values.shape, bool)
    np.not_equal(ascending[:, 1:], ascending[:, :-1], out=is_new[:, 1:])
    rank_plus_one = is_new.cumsum(axis=1, dtype=np.int32)
    ranks = np.empty(values.size, np.min_scalar_type(rank_plus_one[:, -1].max()))
    ranks[order.ravel()] = (rank_plus_one - 1).astype(ranks.dtype).ravel()
    distinct = ascending.ravel().compress(is_new.ravel())
    return ranks.reshape(values.shape), distinct, rank_plus_one[:, -1].astype(np.intp)


def _with_twins(columns: Columns) -> Columns:
    if columns.ranked:
        highest = columns.values[columns.first_value + columns.distinct - 1]
    else:
        highest = columns.table.max(axis=1)
    source = np.flatnonzero(highest == np.inf)
    if not len(source):
        return columns
    twins = blanks_lowest(columns.table[source], columns.distinct[source, None] - 1)
    twin = np.concatenate([columns.twin, np.full(len(source), -1)])
    twin[source] = len(columns.table) + np.arange(len(source))
    return replace(
        columns,
        table=np.concatenate([columns.table, twins]),
        twin=twin,
        distinct=np.concatenate([columns.distinct, columns.distinct[source]]),
        first_value=np.concatenate([columns.first_value, columns.first_value[source] - 1]),
    )


def blanks_lowest(column: Array, blank_rank: Ints | int) -> Array:
    """Move blanks from the top of a column to the bottom: ranks [0, 2, 1] become [1, 0, 2]."""
    if column.dtype.kind == "f":
        return np.where(column == np.inf, -np.inf, column)
    return (column + 1) * (column != blank_rank)
