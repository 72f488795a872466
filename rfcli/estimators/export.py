"""Our trees in the forms of scikit-learn and SciPy, node for node."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from rfcli.arrays import Array, Floats, Ints
from rfcli.data.sample import Sample
from rfcli.models.ensemble import Ensemble
from rfcli.trees.nodes import (
    bits,
    node_depths,
    node_values,
    node_weights,
    split_gains,
    splits_by_depth,
)
from rfcli.trees.predict.routing import reached_leaves
from rfcli.trees.trees import LARGEST, Trees

_NO_CHILD, _NO_SPLIT = -1, -2
_LARGEST_SINGLE = float(np.finfo(np.float32).max)


def reached_nodes(trees: Trees, x: Floats) -> Ints:
    """(rows, trees) Each row's leaves, as nodes of the whole forest."""
    if not len(x):
        return np.zeros((0, len(trees)), np.intp)
    return np.flatnonzero(trees.jump == 0).take(reached_leaves(trees, x).T)


def path_matrix(trees: Trees, leaves: Ints) -> Any:
    """(rows, nodes) Sparse, with 1 at each node on the way to these `reached_nodes`."""
    from scipy.sparse import csr_matrix  # type: ignore[import-untyped, unused-ignore]

    parent, inner = np.full(len(trees.jump), -1), np.flatnonzero(trees.jump)
    left = inner + trees.jump.take(inner)
    parent[left] = parent[left + 1] = inner
    node, length = leaves.ravel(), node_depths(trees).take(leaves) + 1
    ends = np.append(0, length.sum(axis=1).cumsum())
    # Each path is written from its leaf backwards, which leaves a row's nodes in order.
    nodes, at = np.empty(ends[-1], np.intp), length.cumsum() - 1
    while len(node):
        nodes[at], node = node, parent.take(node)
        at, node = at[node >= 0] - 1, node[node >= 0]
    return csr_matrix((np.ones(len(nodes), np.intp), nodes, ends), (len(leaves), len(parent)))


def sklearn_trees(forest: Ensemble, sample: Sample, bags: Any) -> list[Any]:
    """Each tree as a `tree_`. `bags` is what `bags_for` gave for the training rows."""
    from sklearn.tree._tree import Tree

    trees = replace(forest.grown, threshold=_single_thresholds(forest.grown, sample.x))
    rounded, strays, exported = _single(sample.x).astype(float), 0, []
    for number in range(len(trees)):
        tree = trees.part(number, number + 1)
        leaf = reached_nodes(forest.grown.part(number, number + 1), sample.x)[:, 0]
        strays += int(np.count_nonzero(leaf != reached_nodes(tree, rounded)[:, 0]))
        drawn = bags[0].weights(range(number, number + 1), bags[1])[0]
        state = _state(tree, forest.entropy, sample, leaf, drawn)
        exported.append(Tree(trees.features, np.array([trees.outputs], np.intp), 1))
        exported[-1].__setstate__(state)
    if strays:
        warnings.warn(
            "scikit-learn rounds X to float32, which merges values that these trees tell apart: "
            f"{strays:,} of {len(sample) * len(trees):,} pairs of a training row and a tree reach "
            "another leaf. If that is many, centre large columns such as timestamps.",
            stacklevel=4,
        )
    return exported


def _single(values: Floats) -> Array:
    return values.clip(-_LARGEST_SINGLE, _LARGEST_SINGLE).astype(np.float32)


def _single_thresholds(trees: Trees, x: Floats) -> Floats:
    """In float32. Values that round onto one go left, so it is lowered if they should go right."""
    single, inner = _single(trees.threshold), np.flatnonzero(trees.jump)
    inner = inner.take(trees.feature.take(inner).argsort(kind="stable"))
    features, starts = np.unique(trees.feature.take(inner), return_index=True)
    for feature, node in zip(features, np.split(inner, starts)[1:], strict=True):
        values, own = np.sort(x[:, feature]), single.take(node)
        rounded = _single(values)
        # Such a value is most likely a training row's, or else the shortest decimal.
        is_single = np.array_equal(values, rounded, equal_nan=True)
        at = rounded.searchsorted(own).clip(max=len(values) - 1)
        guess = (own if is_single else own.astype(str)).astype(float)
        likely = np.where(rounded.take(at) == own, values.take(at), guess)
        lower = np.nextafter(own, np.float32(-_LARGEST_SINGLE))
        single[node] = np.where(likely > trees.threshold.take(node), lower, own)
    return np.where(trees.threshold >= LARGEST, np.inf, single.astype(float))


def _state(tree: Trees, entropy: bool, sample: Sample, leaf: Ints, drawn: Array) -> dict[str, Any]:
    from sklearn.tree._tree import NODE_DTYPE

    count, weight, levels = len(tree.jump), node_weights(tree), splits_by_depth(tree)
    value = node_values(tree, weight)
    splits, left = tree.jump != 0, np.arange(count) + tree.jump

    def summed_upwards(own: Array) -> Array:
        for node in reversed(levels):
            own[node] += own[left[node]] + own[left[node] + 1]
        return own

    if sample.task.predicts_classes:
        impurity = bits(value) if entropy else 1 - np.square(value).sum(axis=1)
    else:  # Leaves do not store their spread.
        within = np.bincount(leaf, drawn * np.square(sample.y - value[leaf, 0]), count)
        impurity = summed_upwards(within + split_gains(tree, weight, value, False)) / weight
    nodes = np.zeros(count, NODE_DTYPE)
    nodes["left_child"] = np.where(splits, left, _NO_CHILD)
    nodes["right_child"] = np.where(splits, left + 1, _NO_CHILD)
    nodes["feature"] = np.where(splits, tree.feature.astype(np.intp), _NO_SPLIT)
    nodes["threshold"] = np.where(splits, tree.threshold, _NO_SPLIT)
    nodes["missing_go_to_left"] = splits & ~tree.blank_right
    nodes["impurity"], nodes["weighted_n_node_samples"] = impurity + 0.0, weight  # never -0
    nodes["n_node_samples"] = summed_upwards(np.bincount(leaf[drawn > 0], minlength=count))
    return {"max_depth": len(levels), "node_count": count, "nodes": nodes, "values": value[:, None]}
