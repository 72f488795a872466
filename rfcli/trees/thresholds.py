"""From the two ranks on either side of a cut to a threshold between their values."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from rfcli.arrays import Array, Floats, Ints
from rfcli.trees.columns import Columns, finite
from rfcli.trees.trees import LARGEST, Trees


def thresholds(columns: Columns, column: Ints, at: Array, above: Array) -> Floats:
    """Where `columns` has no values, each holds its ranks instead, until `with_thresholds`."""
    if not columns.ranked:
        return at
    if not columns.has_values:
        return np.column_stack([at, above]).astype(np.uint32).view(np.float64).ravel()
    first = columns.first_value.take(column)
    return _between(*(columns.values.take(first + rank, mode="wrap") for rank in (at, above)))


def with_thresholds(trees: Trees, columns: Columns) -> Trees:
    """Read the values that `columns` does not keep from rows that have their ranks."""
    if columns.x is None:
        return trees
    node = np.flatnonzero(trees.jump != 0)
    node = node.take(trees.feature.take(node).argsort(kind="stable"))
    feature = trees.feature.take(node)
    rank = trees.threshold.take(node).view(np.uint32).reshape(-1, 2).T
    value = finite(columns.x[_rows_of(columns, feature, rank), feature])
    is_level = columns.levels.take(feature) != 0
    value[:, is_level] = columns.values.take(rank[:, is_level] - 1)
    threshold = trees.threshold.copy()
    threshold[node] = _between(*value)
    return replace(trees, threshold=threshold)


def _rows_of(columns: Columns, feature: Ints, rank: Ints) -> Ints:
    """A row that has each `rank` (2, splits) of the ascending `feature`; any row, if none has."""
    found, rows = np.empty(rank.shape, np.int32), np.arange(columns.rows, dtype=np.int32)
    row_of = np.zeros(max(columns.rows, len(columns.values)) + 1, np.int32)
    used, first = np.unique(feature, return_index=True)
    for column, (start, stop) in zip(used, pairwise([*first, len(feature)]), strict=True):
        row_of[columns.table[column].astype(np.intp)] = rows
        found[:, start:stop] = row_of.take(rank[:, start:stop])
    return found


def _between(low: Floats, high: Floats) -> Floats:
    """The midpoint; or the lower value, where no number lies strictly between the two."""
    middle = low * 0.5 + high * 0.5
    odd = ((middle >= high) | (middle < low)).nonzero()[0]
    middle[odd] = np.where(high[odd] == np.inf, LARGEST, low[odd])
    return middle
