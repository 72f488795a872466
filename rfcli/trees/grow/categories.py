"""Each tree's own order of a category's levels, by which it splits the category as a number."""

from dataclasses import dataclass, replace

import numpy as np

from rfcli.arrays import Array, Floats, Ints
from rfcli.randomness import uniforms
from rfcli.trees.columns import Columns
from rfcli.trees.ragged import narrowed, starts_of
from rfcli.trees.response import Response


@dataclass(frozen=True)
class Ordered:
    """The columns of one batch of trees, with a column of places per tree and category."""

    columns: Columns
    place: Ints
    """(trees, levels.sum()) As in `Trees`."""
    column_of: Ints | None
    """(trees, features) The column that holds each feature; None if that is the feature."""
    feature_of: Ints
    """(columns,)"""

    def column_for(self, tree: Ints, feature: Ints) -> Ints:
        if self.column_of is None:
            return feature
        return self.column_of.take(feature + tree * self.columns.features, mode="wrap")


def order_categories(
    columns: Columns, target: Response, weight: Ints, seed: int, trees: range
) -> Ordered:
    """`weight` (trees, rows) is 0 out of bag, so those rows' targets cannot leak into an order."""
    features = np.flatnonzero(columns.levels)
    itself = narrowed(np.arange(columns.features))
    if not len(features):
        return Ordered(columns, np.empty((len(trees), 0), np.uint8), None, itself)
    levels = columns.levels[features].astype(np.intp)
    codes = [_codes(columns, feature) for feature in features.tolist()]
    effect = _draw_effects(codes, levels, target, weight, seed, trees)
    by_feature = np.split(effect, levels.cumsum()[:-1], axis=1)
    places: list[Ints] = [
        part.argsort(axis=1, kind="stable").argsort(axis=1) for part in by_feature
    ]
    column_of = np.tile(np.arange(columns.features), (len(trees), 1))
    own = np.arange(len(features) * len(trees)).reshape(len(features), -1)
    column_of[:, features] = columns.features + own.T
    feature_of = np.concatenate([itself, itself[features].repeat(len(trees))])
    narrow = np.min_scalar_type(levels.max())
    place = np.concatenate(places, axis=1).astype(narrow)
    return Ordered(_with_places(columns, features, codes, places), place, column_of, feature_of)


def _codes(columns: Columns, feature: int) -> Ints:
    """(rows,) Each row's level; a blank is the level after the last."""
    levels = columns.levels[feature]
    return np.minimum(columns.table[feature] - columns.ranked, levels).astype(levels.dtype)


def _draw_effects(
    codes: list[Ints], levels: Ints, target: Response, weight: Ints, seed: int, trees: range
) -> Floats:
    """(trees, levels.sum()) One draw per tree from the posterior of every level's mean target."""
    normal = _normals(seed, trees, int(levels.sum()) + target.classes)
    sums = np.empty((3, len(trees), levels.sum()))
    variance = np.empty((len(trees), 1))
    for tree, of_tree in enumerate(weight):
        row = np.flatnonzero(of_tree != 0)
        w = of_tree.take(row).astype(np.float64)
        y = target.as_quantity(row, class_scores=normal[tree, levels.sum() :])
        y = y - (w * y).sum() / w.sum()
        variance[tree] = (w * y * y).sum() / w.sum()
        # Complex numbers add two sums in one pass.
        both = w + 1j * (w * y)
        for code, first, count in zip(codes, starts_of(levels), levels, strict=True):
            total = np.zeros(count + 1, complex)
            np.add.at(total, code.take(row), both)
            sums[:2, tree, first : first + count] = total.real[:-1], total.imag[:-1]
        # Repeated and weighted rows carry less evidence than their weight suggests.
        sums[2, tree] = sums[0, tree] * w.sum() / (w * w).sum()
    mean = sums[1] / np.maximum(sums[0], 1)
    return _posterior_draw(mean, sums[2], variance, levels, normal[:, : levels.sum()])


def _normals(seed: int, trees: range, count: int) -> Floats:
    u = uniforms(seed, "orders", trees, 2 * count)
    return np.sqrt(-2 * np.log1p(-u[:, :count])) * np.cos(2 * np.pi * u[:, count:])


def _posterior_draw(
    mean: Floats, evidence: Floats, variance: Floats, levels: Ints, normal: Floats
) -> Floats:
    """Shrink level means by the moment estimate of the variance between levels, and add noise.

    Effects are in units of that variance's root, so a column of noise gets a random order.
    """

    def per_feature(values: Array) -> Floats:
        return np.add.reduceat(values, starts_of(levels), axis=1).repeat(levels, axis=1)

    rows = np.maximum(per_feature(evidence), 1e-9)
    mean = mean - per_feature(evidence * mean) / rows
    between = per_feature(evidence * mean**2) / rows
    by_chance = (per_feature((evidence > 0) * 1.0) - 1) / rows
    real = np.maximum(between - by_chance * variance, 0) / np.maximum(1 - by_chance, 1e-3)
    within = np.maximum(variance - real, 1e-6 * variance + 1e-300)
    precision = 1 + evidence * real / within
    return evidence * mean * np.sqrt(real) / within / precision + normal / np.sqrt(precision)


def _with_places(
    columns: Columns, features: Ints, codes: list[Ints], places: list[Ints]
) -> Columns:
    """Add each category's places as a column per tree, ranked or not like the other columns."""
    trees, kind = len(places[0]), columns.table.dtype
    # All categories share one rank for blanks, and so one list of values.
    most = int(columns.levels.max())
    shift, blank = (1, most + 1) if columns.ranked else (0, np.inf)
    table = np.empty((columns.features + trees * len(features), columns.rows), kind)
    table[: columns.features] = columns.table
    copies = table[columns.features :].reshape(len(features), trees, -1)
    for code, place, own in zip(codes, places, copies, strict=True):
        of_level = np.column_stack([place + shift, np.full(trees, blank)]).astype(kind)
        of_level.take(code, axis=1, mode="wrap", out=own)
    blanks = columns.blank
    if blanks is not None:
        blanks = np.concatenate([blanks, np.full(trees * len(features), blank, kind)])
    first_value = np.full(trees * len(features), -1)
    return replace(
        columns,
        table=table,
        blank=blanks,
        first_value=np.concatenate([columns.first_value, first_value]),
    )
