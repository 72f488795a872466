"""How much of the target each feature explains by itself."""

import numpy as np

from rfcli.arrays import Array, Bools, Floats, Ints

_MOST_CLASSES = 30


class SortedColumns:
    """Arrays are (features, rows), with each feature's rows in the order of its values."""

    def __init__(self, x: Floats, y: Array, is_class: bool) -> None:
        self.rows, self.order = len(x), x.T.argsort(axis=1)
        values, place = np.take_along_axis(x.T, self.order, axis=1), np.arange(len(x))
        self.is_blank, is_new = np.isnan(values), np.ones(values.shape, bool)
        is_new[:, 1:] = (values[:, 1:] != values[:, :-1]) & ~self.is_blank[:, :-1]
        self.levels: Ints = is_new.sum(axis=1)
        # The first and the last place of each row's value.
        self.first = np.maximum.accumulate(is_new * place, axis=1)
        ends = np.where(np.roll(is_new, -1, axis=1), place, len(x))
        self.last = np.minimum.accumulate(ends[:, ::-1], axis=1)[:, ::-1]
        self.outputs = _centred(y, is_class)

    def alone(self, is_category: Bools) -> Floats:
        """(features,) The adjusted R² of predicting a row by the mean of its level, or its bin."""
        return self.explained(np.where(is_category, self.rows, np.clip(self.rows // 8, 2, 100)))

    def explained(self, bins: Ints) -> Floats:
        """With as many bins as rows, each value has its own. So has one that fills a bin."""
        rows, total = self.rows, (self.outputs**2).sum()
        code = self.first * bins[:, None] // rows + self.last * bins[:, None] // rows
        starts = np.flatnonzero(np.diff(np.where(self.is_blank, -1, code), axis=1, prepend=-2))
        feature, sizes = starts // rows, np.diff(starts, append=self.order.size)
        squares = sum(np.add.reduceat(y[self.order].ravel(), starts) ** 2 for y in self.outputs)
        between, count = np.bincount(feature, squares / sizes), np.bincount(feature)
        adjusted = 1 - (1 - between / (total or 1)) * (rows - 1) / np.maximum(rows - count, 1)
        return np.where((count <= rows / 2) & (total > 0), adjusted, 0)


def _centred(y: Array, is_class: bool) -> Floats:
    """(outputs, rows): whether a row is of each common class, or the rank of its quantity."""
    _, code, size = np.unique(y, return_inverse=True, return_counts=True)
    outputs: Array = (np.cumsum(size) - size / 2)[code][None]
    if is_class:
        outputs = code == np.argsort(-size, kind="stable")[:_MOST_CLASSES, None]
    return outputs - outputs.mean(axis=1, keepdims=True)
