"""A slow, obvious splitter in exact arithmetic, and a walk that checks a tree against it."""

import math
from fractions import Fraction

import numpy as np


def impurity(y, weight, criterion):
    """The node's impurity times its weight."""
    weight = [Fraction(float(w)) for w in weight]
    total = sum(weight)
    if criterion == "squared_error":
        y = [Fraction(float(value)) for value in y]
        mean = sum(w * value for w, value in zip(weight, y, strict=True)) / total
        return sum(w * (value - mean) ** 2 for w, value in zip(weight, y, strict=True))
    shares = [sum(w for w, c in zip(weight, y, strict=True) if c == k) / total for k in set(y)]
    if criterion == "gini":
        return total * (1 - sum(share**2 for share in shares))
    return -total * sum(share * math.log(share) for share in shares)


def impurity_after(goes_right, y, weight, criterion):
    return sum(impurity(y[side], weight[side], criterion) for side in (goes_right, ~goes_right))


def all_splits(x, min_leaf):
    """Every allowed way to split the rows, as a mask of those that go right."""
    for column in x.T:
        blank = np.isnan(column)
        for value in np.unique(column[~blank]):
            for goes_right in (column > value, (column > value) | blank):
                if min(goes_right.sum(), (~goes_right).sum()) >= min_leaf:
                    yield goes_right


def as_tree_sees(trees, tree, x):
    """The rows with each category replaced by its place in this tree's order."""
    x = np.clip(x, -np.finfo(float).max, np.finfo(float).max)
    for feature in np.flatnonzero(trees.levels):
        known = ~np.isnan(x[:, feature])
        level = trees.first_level[feature] + x[known, feature].astype(int)
        x[known, feature] = trees.place[tree, level]
    return x


def walk(trees, tree, x, rows):
    """Yield each node with its depth, its rows and, unless it is a leaf, which of them go right."""
    x = as_tree_sees(trees, tree, x)
    waiting = [(int(trees.root[tree]), 0, rows)]
    while waiting:
        node, depth, rows = waiting.pop()
        if not trees.jump[node]:
            yield node, depth, rows, None
            continue
        value = x[rows, trees.feature[node]]
        goes_right = np.where(
            np.isnan(value), trees.blank_right[node], value > trees.threshold[node]
        )
        yield node, depth, rows, goes_right
        left = node + int(trees.jump[node])
        waiting += [(left, depth + 1, rows[~goes_right]), (left + 1, depth + 1, rows[goes_right])]
