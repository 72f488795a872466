"""From the two ranks on either side of a cut to a threshold between their values."""

from dataclasses import replace

import numpy as np

from rfcli.arrays import Array, Floats, Ints
from rfcli.parallel import ordered_map
from rfcli.trees.columns import Columns, finite
from rfcli.trees.trees import LARGEST, Trees

_CELLS_AT_ONCE = 1 << 18


def thresholds(columns: Columns, column: Ints, at: Array, above: Array) -> Floats:
    """Where `columns` has no values, each holds its ranks instead, until `with_thresholds`."""
    if not columns.ranked:
        return at
    if not columns.has_values:
        return np.column_stack([at, above]).astype(np.uint32).view(np.float64).ravel()
    first = columns.first_value.take(column)
    return _between(*(columns.values.take(first + rank, mode="wrap") for rank in (at, above)))


def with_thresholds(trees: Trees, columns: Columns, jobs: int) -> Trees:
    """Read the values that `columns` does not keep from rows that have their ranks."""
    x = columns.x
    if x is None:
        return trees
    node = np.flatnonzero(trees.jump != 0)
    node = node.take(trees.feature.take(node).argsort(kind="stable"))
    used, splits = np.unique_counts(trees.feature.take(node))
    first, step = np.append(0, splits.cumsum()), max(1, _CELLS_AT_ONCE // columns.rows)
    threshold, rows = trees.threshold.copy(), np.arange(columns.rows, dtype=np.int32)

    def fill(start: int) -> None:
        some, own = used[start : start + step], node[first[start] : first[start:][: step + 1][-1]]
        row_of = np.zeros((len(some), max(columns.rows, len(columns.values)) + 1), np.int32)
        for of_rank, ranks in zip(row_of, columns.table[some], strict=True):
            of_rank[ranks.astype(np.intp)] = rows
        feature, rank = (
            trees.feature.take(own),
            threshold.take(own).view(np.uint32).reshape(-1, 2).T,
        )
        value = finite(x[row_of[some.searchsorted(feature), rank], feature])
        is_level = columns.levels.take(feature) != 0
        value[:, is_level] = columns.values.take(rank[:, is_level] - 1)
        threshold[own] = _between(*value)

    for _ in ordered_map(fill, range(0, len(used), step), jobs):
        pass
    return replace(trees, threshold=threshold)


def _between(low: Floats, high: Floats) -> Floats:
    """The midpoint; or the lower value, where no number lies strictly between the two."""
    middle = low * 0.5 + high * 0.5
    odd = ((middle >= high) | (middle < low)).nonzero()[0]
    middle[odd] = np.where(high[odd] == np.inf, LARGEST, low[odd])
    return middle
