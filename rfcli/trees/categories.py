"""Each tree's own order of a category's levels, by which it splits the category as a number."""

from dataclasses import dataclass, replace

import numpy as np

from rfcli.arrays import Array, Floats, Ints
from rfcli.randomness import uniforms
from rfcli.trees.columns import Columns, blanks_lowest
from rfcli.trees.criteria import Target
from rfcli.trees.ragged import starts_of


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
    columns: Columns, target: Target, weight: Ints, seed: int, trees: range
) -> Ordered:
    """`weight` (trees, rows) is 0 out of bag, so those rows' targets cannot leak into an order."""
    features = np.flatnonzero(columns.levels)
    if not len(features):
        return Ordered(
            columns, np.empty((len(trees), 0), np.uint8), None, _features_of(columns, None)
        )
    levels = columns.levels[features].astype(np.intp)
    codes = [_codes(columns, feature) for feature in features]
    effect = _draw_effects(codes, levels, target, weight, seed, trees)
    by_feature = np.split(effect, levels.cumsum()[:-1], axis=1)
    places = [part.argsort(axis=1, kind="stable").argsort(axis=1) for part in by_feature]
    extended, column_of = _with_places(columns, features, codes, places)
    narrow = np.min_scalar_type(levels.max())
    place = np.concatenate(places, axis=1).astype(narrow)
    return Ordered(extended, place, column_of, _features_of(extended, column_of))


def _features_of(columns: Columns, column_of: Ints | None) -> Ints:
    feature = np.arange(len(columns.table))
    if column_of is not None:
        feature[column_of] = np.arange(columns.features)
    has_twin = columns.twin >= 0
    feature[columns.twin[has_twin]] = feature[has_twin]
    return feature.astype(np.min_scalar_type(columns.features))


def _codes(columns: Columns, feature: int) -> Ints:
    """(rows,) Each row's level; a blank is the level after the last."""
    cells = columns.table[feature]
    if not columns.ranked:
        return np.minimum(cells, columns.levels[feature]).astype(np.intp)
    values = columns.values[columns.first_value[feature] :][: columns.distinct[feature]]
    return np.minimum(values, columns.levels[feature]).astype(np.intp).take(cells)


def _draw_effects(
    codes: list[Ints], levels: Ints, target: Target, weight: Ints, seed: int, trees: range
) -> Floats:
    """(trees, levels.sum()) One draw per tree from the posterior of every level's mean target."""
    normal = _normals(seed, trees, levels.sum() + target.classes)
    sums = np.empty((3, len(trees), levels.sum()))
    variance = np.empty((len(trees), 1))
    for tree, of_tree in enumerate(weight):
        row = np.flatnonzero(of_tree != 0)
        w = of_tree.take(row).astype(np.float64)
        y = target.as_quantity(tree, row, class_scores=normal[tree, levels.sum() :])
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
    u = uniforms(seed, "orders", trees, 2 * int(count))
    return np.sqrt(-2 * np.log1p(-u[:, :count])) * np.cos(2 * np.pi * u[:, count:])


def _posterior_draw(
    mean: Floats, evidence: Floats, variance: Floats, levels: Ints, normal: Floats
) -> Floats:
    """Shrink level means by the moment estimate of the variance between levels, and add noise.

    Effects are in units of that variance's root, so a column of noise gets a random order.
    """

    def per_feature(values: Floats) -> Floats:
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
) -> tuple[Columns, Ints]:
    trees, first = len(places[0]), len(columns.table)
    column_of = np.tile(np.arange(columns.features), (trees, 1))
    parts: list[tuple[Array, Ints, int, int]] = []
    values = [columns.values]
    for feature, code, place in zip(features, codes, places, strict=True):
        count = place.shape[1]
        blank = np.full(trees, count if columns.ranked else np.inf)
        lookup = np.column_stack([place, blank]).astype(columns.table.dtype)
        column_of[:, feature] = own = first + trees * len(parts) + np.arange(trees)
        start, no_twin = sum(map(len, values)), np.full(trees, -1)
        values.append(np.append(np.arange(count), np.inf))
        if columns.twin[feature] < 0:
            parts.append((lookup.take(code, axis=1), no_twin, count, start))
        else:
            parts.append((lookup.take(code, axis=1), own + trees, count + 1, start))
            lookup = blanks_lowest(lookup, count)
            parts.append((lookup.take(code, axis=1), no_twin, count + 1, start - 1))
    tables, twins, distinct, first_value = zip(*parts, strict=True)
    extended = replace(
        columns,
        table=np.concatenate([columns.table, *tables]),
        twin=np.concatenate([columns.twin, *twins]),
        distinct=np.concatenate([columns.distinct, np.repeat(distinct, trees)]),
        first_value=np.concatenate([columns.first_value, np.repeat(first_value, trees)]),
        values=np.concatenate(values),
    )
    return extended, column_of
