"""Features that would flatter a score: one that gives the target away, or that names a subject."""

from typing import Any

import numpy as np

from rfcli.arrays import Array, Bools, Floats, Ints
from rfcli.data.sample import Sample
from rfcli.data.schema import Schema
from rfcli.randomness import stream

GIVES_AWAY = 0.97
FIXES_TARGET = 0.5
MANY_LEVELS = 10
_NAMED = 3
_CELLS, _FEWEST_ROWS = 500_000, 200
_MOST_CLASSES = 30


def find_suspects(sample: Sample, schema: Schema, may_be_grouped: bool) -> dict[str, Any]:
    """By feature, the share of the target's variance that it explains; the largest few."""
    if not sample.task.is_supervised:
        return {"giveaways": {}, "subjects": {}}
    names = schema.features
    is_class, is_category = sample.task.predicts_classes, sample.levels > 0
    # One row of each group, or whatever is constant within groups would seem to fix the target.
    rows = np.arange(len(sample))
    if sample.group is not None:
        rows = np.unique(sample.group, return_index=True)[1]
    most = max(_FEWEST_ROWS, _CELLS // len(names) // max(1, len(sample.classes) // 4))
    rows = rows if len(rows) <= most else stream(0, "suspects").choice(rows, most, replace=False)
    columns = SortedColumns(sample.x[rows], sample.y[rows], is_class)
    alone = columns.alone(is_category)
    by_level = columns.explained(np.full(len(names), len(rows)))
    # A measurement's neighbouring values are alike; those of a code are not.
    is_code = is_category | (columns.explained(columns.levels // 4 + 1) < by_level / 2)
    noise = np.sqrt(2 * columns.levels / len(rows) / np.maximum(len(rows) - columns.levels, 1))
    fixes = (
        is_code
        & (columns.levels >= MANY_LEVELS)
        & (by_level >= np.maximum(FIXES_TARGET, 4 * noise))
    )

    def largest(shares: np.ndarray, is_suspect: np.ndarray) -> dict[str, float]:
        found = sorted(np.flatnonzero(is_suspect).tolist(), key=lambda at: -shares[at])
        found = [at for at in found if names[at] not in (*schema.date_parts, *schema.identifiers)]
        return {names[at]: round(float(shares[at]), 4) for at in found[:_NAMED]}

    return {
        "giveaways": largest(alone, alone >= GIVES_AWAY),
        "subjects": largest(by_level, fixes & may_be_grouped),
    }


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
