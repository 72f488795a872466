"""Features cut into bins, numbered in one range, so that a node's histogram is one array row."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rfcli.arrays import Array, Bools, Floats, Ints
from rfcli.trees.ragged import narrowed, starts_of
from rfcli.trees.trees import LARGEST

MOST_LEVELS = 255


@dataclass(frozen=True)
class Bins:
    """A number with blanks is two columns, with its blanks last and first. Categories come last."""

    by_column: Array
    """(columns, rows) Each row's bin."""
    first: Ints
    """(columns,) Each column's first bin."""
    feature: Ints
    """(columns,)"""
    threshold: Floats
    """(bins,) Of a cut after this bin; NaN where there can be none. For a category, in places."""
    blank_side: Array
    """(bins,) Where that cut sends blanks: -1 left, 1 right, and 0 if the column has none."""
    levels: Ints
    """(features,) As in `Trees`."""
    bin_of_level: Ints
    """(levels.sum(),) The rarest levels of a category may share a bin."""
    is_blank_level: Bools
    """(category bins,) A category's blanks are a level like any other, in its last bin."""

    def __len__(self) -> int:
        return len(self.threshold)

    @cached_property
    def by_row(self) -> Array:
        return np.ascontiguousarray(self.by_column.T)

    @cached_property
    def column(self) -> Ints:
        """(bins,)"""
        return np.arange(len(self.first)).repeat(np.diff(self.first, append=len(self)))

    @cached_property
    def first_category_bin(self) -> int:
        return len(self) - len(self.is_blank_level)


class _Column(NamedTuple):
    feature: int
    bin: Array
    threshold: Floats
    blank_side: int = 0


def make_bins(x: Floats, levels: Ints, most: int) -> Bins:
    """At most `most` bins for the values of each number."""
    levels = narrowed(np.where(levels > 2, levels, 0))
    columns = [
        column
        for feature in np.flatnonzero(levels == 0).tolist()
        for column in _of_number(feature, x[:, feature], most)
    ]
    numbers, of_level = len(columns), []
    for feature in np.flatnonzero(levels).tolist():
        column, own = _of_category(feature, x[:, feature], int(levels[feature]))
        columns.append(column)
        of_level.append(own)
    sizes = np.array([len(column.threshold) for column in columns])
    first = starts_of(sizes)
    by_column = np.empty((len(columns), len(x)), np.min_scalar_type(sizes.sum()))
    for own, column, start in zip(by_column, columns, first.astype(by_column.dtype), strict=True):
        np.add(column.bin, start, out=own)
    is_last = np.zeros(sizes.sum(), bool)
    is_last[first + sizes - 1] = True
    blank_side = np.array([column.blank_side for column in columns], np.int8).repeat(sizes)
    shifted = [own + start for own, start in zip(of_level, first[numbers:], strict=True)]
    return Bins(
        by_column,
        first,
        np.array([column.feature for column in columns]),
        np.concatenate([column.threshold for column in columns]),
        blank_side,
        levels,
        np.concatenate([np.zeros(0, np.intp), *shifted]),
        (is_last & (blank_side != 0))[sizes[:numbers].sum() :],
    )


def _of_number(feature: int, values: Floats, most: int) -> list[_Column]:
    values, blank = values.clip(-LARGEST, LARGEST), np.isnan(values)
    edges = _edges(values[~blank], most)
    bins = edges.searchsorted(values)
    if not blank.any():
        return [_Column(feature, narrowed(bins), np.append(edges, np.nan))]
    last, first = np.where(blank, len(edges) + 1, bins), np.where(blank, 0, bins + 1)
    return [
        _Column(feature, narrowed(last), np.r_[edges, LARGEST, np.nan], 1),
        _Column(feature, narrowed(first), np.r_[np.nan, edges, np.nan], -1),
    ]


def _edges(values: Floats, most: int) -> Floats:
    """Evenly spaced by rank, but no value, such as a column's zeros, counts for over one bin."""
    distinct, counts = np.unique(values, return_counts=True)
    below = np.arange(len(distinct) - 1)
    if len(distinct) > most:
        share = np.minimum(counts, len(values) / most).cumsum()
        below = np.unique(share.searchsorted(np.arange(1, most) * (share[-1] / most)))
        below = below[below < len(distinct) - 1]
    low, high = distinct[below], distinct[below + 1]
    middle = low * 0.5 + high * 0.5
    return np.where((low <= middle) & (middle < high), middle, low)


def _of_category(feature: int, codes: Floats, levels: int) -> tuple[_Column, Ints]:
    """The column, and each level's bin in it."""
    level = np.fmin(codes, levels).astype(np.intp)
    counts = np.bincount(level, minlength=levels + 1)
    by_size = np.argsort(np.argsort(-counts[:-1], kind="stable"))
    bin_of_level = np.minimum(by_size, MOST_LEVELS - 1)
    size = min(levels, MOST_LEVELS) + bool(counts[-1])
    bins = np.append(bin_of_level, size - 1).take(level)
    threshold = np.append(np.arange(size - 1) + 0.5, np.nan)
    return _Column(feature, narrowed(bins), threshold, int(counts[-1] > 0)), bin_of_level
