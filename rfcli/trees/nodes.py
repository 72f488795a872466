"""What can be worked out about every node from the leaves: depth, weight, value, importance."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rfcli.arrays import Bools, Floats, Ints
from rfcli.trees.constants import NODE_VALUES_AT_ONCE
from rfcli.trees.ragged import narrowed, starts_of
from rfcli.trees.trees import Trees, join


def splits_by_depth(trees: Trees) -> list[Ints]:
    """The inner nodes at depth 0, 1, 2 and so on."""
    levels = []
    node = trees.root[:-1]
    while len(node := node.compress(trees.jump.take(node) != 0)):
        levels.append(node)
        left = node + trees.jump.take(node)
        node = np.stack([left, left + 1], axis=1).ravel()
    return levels


def node_depths(trees: Trees) -> Ints:
    """(nodes,) 0 at a root."""
    depth = np.zeros(len(trees.jump), np.intp)
    for level, node in enumerate(splits_by_depth(trees), start=1):
        left = node + trees.jump.take(node)
        depth[left] = depth[left + 1] = level
    return depth


def leaf_values(trees: Trees) -> Floats:
    """(nodes, outputs) Dense, with zeros at the inner nodes."""
    leaf = np.flatnonzero(trees.jump == 0)
    if len(leaf) != len(trees.entry_value):
        leaf = leaf.repeat(trees.leaf_entries)
    value = np.zeros(len(trees.jump) * trees.outputs)
    value[leaf * trees.outputs + trees.entry_output] = trees.entry_value
    return value.reshape(-1, trees.outputs)


def node_weights(trees: Trees) -> Floats:
    """(nodes,) The weight of the draws that reach each node."""
    weight = np.zeros(len(trees.jump))
    weight[np.flatnonzero(trees.jump == 0)] = trees.leaf_weight
    for node in reversed(splits_by_depth(trees)):
        left = node + trees.jump.take(node)
        weight[node] = weight.take(left) + weight.take(left + 1)
    return weight


def node_values(trees: Trees, weight: Floats) -> Floats:
    """(nodes, outputs) At an inner node, the mean of its leaves by `node_weights`."""
    value = leaf_values(trees)
    for node in reversed(splits_by_depth(trees)):
        left = node + trees.jump.take(node)
        at_left = value.take(left, axis=0)
        right_share = (weight.take(left + 1) / weight.take(node))[:, None]
        value[node] = at_left + right_share * (value.take(left + 1, axis=0) - at_left)
    return value


def in_parts(trees: Trees) -> Iterator[Trees]:
    """A few trees at a time, so that dense node values stay small."""
    step = max(1, NODE_VALUES_AT_ONCE // (int(trees.size.max()) * trees.outputs))
    return (trees.part(start, start + step) for start in range(0, len(trees), step))


def with_leaf_values(trees: Trees, value: Floats) -> Trees:
    """The same splits with new outputs, given densely as (leaves, outputs)."""
    kept = value != 0
    kept[:, 0] |= ~kept.any(axis=1)
    return replace(
        trees,
        outputs=value.shape[1],
        leaf_entries=narrowed(kept.sum(axis=1)),
        entry_output=narrowed(kept.nonzero()[1]),
        entry_value=value[kept],
    )


def cut_at_depth(trees: Trees, depth: int) -> Trees:
    """The trees as they would be had they stopped growing at `depth`."""
    return join([_cut(part, depth) for part in in_parts(trees)])


def _cut(trees: Trees, depth: int) -> Trees:
    weight = node_weights(trees)
    return with_splits(trees, node_depths(trees) < depth, weight, node_values(trees, weight))


def with_splits(trees: Trees, wanted: Bools, weight: Floats, value: Floats) -> Trees:
    """Any node that is not `wanted` becomes a leaf. Each array has an entry for every node."""
    is_kept = np.ones(len(wanted), bool)
    for node in splits_by_depth(trees):
        left = node + trees.jump.take(node)
        is_kept[left] = is_kept[left + 1] = is_kept.take(node) & wanted.take(node)
    kept, new_number = np.flatnonzero(is_kept), is_kept.cumsum() - 1
    splits = wanted.take(kept) & (trees.jump.take(kept) != 0)
    jump = new_number.take(kept + trees.jump.take(kept)) - np.arange(len(kept))
    leaf = kept.compress(~splits)
    shortened = replace(
        trees,
        size=narrowed(np.diff(kept.searchsorted(trees.root))),
        feature=trees.feature.take(kept) * splits,
        threshold=np.where(splits, trees.threshold.take(kept), np.inf),
        jump=(jump * splits).astype(trees.jump.dtype),
        blank_right=trees.blank_right.take(kept) & splits,
        leaf_weight=weight.take(leaf).astype(trees.leaf_weight.dtype),
    )
    return with_leaf_values(shortened, value.take(leaf, axis=0))


def impurity_decrease(trees: Trees, entropy: bool) -> Floats:
    """(trees, features) In proportion to how much each feature lowers each tree's impurity."""
    if not entropy:
        # In units of the largest leaf, so that squares neither overflow nor vanish.
        unit = np.abs(trees.entry_value).max() or 1.0
        trees = replace(trees, entry_value=trees.entry_value / unit)
    return np.concatenate([_decrease(part, entropy) for part in in_parts(trees)])


def split_gains(trees: Trees, weight: Floats, value: Floats, entropy: bool) -> Floats:
    """(nodes,) The fall in weight times impurity: Gini, squared error, or entropy in bits."""
    gain, node = np.zeros(len(weight)), np.flatnonzero(trees.jump != 0)
    left = node + trees.jump.take(node)
    if entropy:
        impurity = weight * bits(value)
        gain[node] = np.maximum(impurity[node] - impurity[left] - impurity[left + 1], 0)
    else:
        gap = value.take(left, axis=0) - value.take(left + 1, axis=0)
        squared = np.einsum("ij,ij->i", gap, gap)
        gain[node] = weight[left] * weight[left + 1] / weight[node] * squared
    return gain


def bits(shares: Floats) -> Floats:
    """The entropy of each row."""
    return -(shares * np.log2(np.maximum(shares, 1e-300))).sum(axis=1)


def _decrease(trees: Trees, entropy: bool) -> Floats:
    weight, node = node_weights(trees), np.flatnonzero(trees.jump != 0)
    gain = split_gains(trees, weight, node_values(trees, weight), entropy).take(node)
    tree = np.arange(len(trees)).repeat(trees.size // 2)
    cell = tree * trees.features + trees.feature.take(node)
    total = np.bincount(cell, gain, len(trees) * trees.features).reshape(len(trees), -1)
    return total / weight.take(trees.root[:-1])[:, None]


def with_hard_votes(trees: Trees, vote: Floats) -> Trees:
    """Each leaf gives its tree's `vote` to its commonest class; the first of them on a tie."""
    first = starts_of(trees.leaf_entries)
    highest = np.maximum.reduceat(trees.entry_value, first).repeat(trees.leaf_entries)
    # Shares that differ only by rounding are a tie.
    is_highest = trees.entry_value >= highest - 1e-12
    winner = np.minimum.reduceat(np.where(is_highest, np.arange(len(highest)), len(highest)), first)
    return replace(
        trees,
        leaf_entries=np.ones(len(first), np.uint8),
        entry_output=trees.entry_output.take(winner),
        entry_value=vote.repeat(np.diff(trees.first_leaf)),
    )
