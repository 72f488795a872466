"""From the two ranks on either side of a cut to a threshold between their values."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rfcli.arrays import Array, Floats, Ints
from rfcli.trees.columns import Columns, finite
from rfcli.trees.trees import LARGEST, Trees, join


class Batch(NamedTuple):
    """Some grown trees."""

    trees: Trees
    cut_ranks: Ints | None
    """(2, splits) The ranks either side of each cut, in node order, if thresholds are to come."""


def thresholds(columns: Columns, column: Ints, at: Array, above: Array) -> Floats:
    """(splits,) 0 where `columns` keeps no values, until `joined_batches` reads them."""
    if not columns.ranked:
        return from_single_precision(at) if at.dtype == np.float32 else at
    if not columns.has_values:
        return np.zeros(len(at))
    first = columns.first_value.take(column)
    return _between(*(columns.values.take(first + rank, mode="wrap") for rank in (at, above)))


def joined_batches(batches: list[Batch], columns: Columns) -> Trees:
    """The values that `columns` does not keep are read from rows that have their ranks."""
    trees = join([batch.trees for batch in batches])
    if columns.x is None:
        return trees
    node = np.flatnonzero(trees.jump != 0)
    by_feature = trees.feature.take(node).argsort(kind="stable")
    rank = np.concatenate([batch.cut_ranks for batch in batches], axis=1).take(by_feature, axis=1)
    node = node.take(by_feature)
    feature = trees.feature.take(node)
    value = finite(columns.x[_rows_of(columns, feature, rank), feature])
    is_level = columns.levels.take(feature) != 0
    value[:, is_level] = columns.values.take(rank[:, is_level] - 1)
    trees.threshold[node] = _between(*value)
    return trees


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


def from_single_precision(threshold: Array) -> Floats:
    """The largest float64 that is at most each float32 threshold once it is rounded to float32."""
    halfway = (threshold.astype(float) + np.nextafter(threshold, np.float32(np.inf))) / 2
    return np.where(halfway.astype(np.float32) > threshold, np.nextafter(halfway, -np.inf), halfway)
