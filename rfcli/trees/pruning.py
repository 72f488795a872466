"""Cutting grown trees back. A node's split does not depend on the others, so every rule for when
to stop growing can be applied afterwards."""

import heapq

import numpy as np

from rfcli.arrays import Bools, Floats
from rfcli.trees.nodes import (
    in_parts,
    node_values,
    node_weights,
    split_gains,
    splits_by_depth,
    with_splits,
)
from rfcli.trees.trees import Trees, join

_ROUNDING = 1e-9
"""A gain this close to a limit counts as equal to it."""


def prune(
    trees: Trees,
    entropy: bool,
    *,
    least_gain: float = 0.0,
    max_leaves: int | None = None,
    penalty: float = 0.0,
) -> Trees:
    """As scikit-learn's `min_impurity_decrease`, `max_leaf_nodes` and `ccp_alpha`, in turn."""
    if not (least_gain or max_leaves or penalty):
        return trees
    parts = []
    for part in in_parts(trees):
        weight = node_weights(part)
        value = node_values(part, weight)
        gain = _gains(part, weight, value, entropy)
        splits = (part.jump != 0) & (gain >= least_gain * (1 - _ROUNDING))
        if max_leaves:
            splits = _best_first(part, splits, gain, max_leaves)
        if penalty:
            splits = _worth_their_cost(part, splits, gain - penalty * (1 + _ROUNDING))
        parts.append(with_splits(part, splits, weight, value))
    return join(parts)


def penalties_to_try(trees: Trees, entropy: bool, count: int) -> Floats:
    """Ascending from 0, to one that leaves nothing but the roots."""
    found = []
    for part in in_parts(trees):
        weight = node_weights(part)
        gain = _gains(part, weight, node_values(part, weight), entropy)
        found.append(gain[gain > 0])
    if not len(gains := np.concatenate(found)):
        return np.zeros(1)
    # Smaller penalties would only trim twigs, and a fold's best split may gain more than these.
    return np.append(0, np.geomspace(np.quantile(gains, 0.25), 2 * gains.max(), count - 1))


def _gains(trees: Trees, weight: Floats, value: Floats, entropy: bool) -> Floats:
    """(nodes,) What each split takes off its tree's mean impurity."""
    total = weight.take(trees.root[:-1]).repeat(trees.size)
    return split_gains(trees, weight, value, entropy) / total


def _best_first(trees: Trees, allowed: Bools, gain: Floats, leaves: int) -> Bools:
    """The splits made by always splitting the leaf that gains most."""
    chosen = np.zeros(len(gain), bool)
    for root in trees.root[:-1].tolist():
        waiting = [(0.0, root)] if allowed[root] else []
        for _ in range(leaves - 1):
            if not waiting:
                break
            node = heapq.heappop(waiting)[1]
            chosen[node], left = True, node + trees.jump.item(node)
            for child in (left, left + 1):
                if allowed[child]:
                    heapq.heappush(waiting, (-gain.item(child), child))
    return chosen


def _worth_their_cost(trees: Trees, allowed: Bools, profit: Floats) -> Bools:
    """The splits whose best subtree makes a profit. Cutting the weakest links ends at the same."""
    best = np.zeros(len(profit))
    for node in reversed(splits_by_depth(trees)):
        left = node + trees.jump.take(node)
        own = profit.take(node) + best.take(left) + best.take(left + 1)
        best[node] = np.where(allowed.take(node), np.maximum(own, 0), 0)
    return best > 0
