"""Fitted trees as flat arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from rfcli.arrays import Array, Bools, Floats, Ints
from rfcli.trees.ragged import starts_of

LARGEST = np.finfo(np.float64).max
"""Infinite features are read as this, so that every split has a finite threshold."""


@dataclass(frozen=True)
class Trees:
    """Trees one after another. A node's children come after it and are adjacent.

    A row goes right where its value is above the threshold. A category's value is the place of
    its level in the tree's own order. Only leaves hold outputs, as sparse entries.
    """

    outputs: int
    levels: Ints
    """(features,) The level count of each category that trees put in order; else 0."""
    size: Ints
    """(trees,) Node counts."""
    place: Ints
    """(trees, levels.sum()) Each level's place in its tree's order, feature after feature."""
    feature: Ints
    """(nodes,) 0 at a leaf."""
    threshold: Floats
    """(nodes,) `LARGEST` splits blank from not blank. Infinite at a leaf, so rows rest there."""
    jump: Ints
    """(nodes,) The distance to the left child; the right child is one further. 0 marks a leaf.

    Its type has room for that one more.
    """
    blank_right: Bools
    """(nodes,) Whether blanks go right."""
    leaf_weight: Array
    """(leaves,) The weight of the draws in each leaf, in node order."""
    leaf_entries: Ints
    """(leaves,) How many entries each leaf has."""
    entry_output: Ints
    """(entries,) The class, or other output, that an entry adds to."""
    entry_value: Floats
    """(entries,)"""

    def __len__(self) -> int:
        return len(self.size)

    @property
    def features(self) -> int:
        return len(self.levels)

    @cached_property
    def root(self) -> Ints:
        """(trees + 1,) Each tree's first node, then the node count."""
        return np.concatenate([[0], self.size.cumsum(dtype=np.intp)])

    @cached_property
    def first_leaf(self) -> Ints:
        """(trees + 1,) Like `root`, counting leaves: a tree of 2k - 1 nodes has k."""
        return (self.root + np.arange(len(self) + 1)) // 2

    @cached_property
    def first_entry(self) -> Ints:
        """(trees + 1,) Like `root`, counting entries."""
        per_tree = np.add.reduceat(self.leaf_entries, self.first_leaf[:-1], dtype=np.intp)
        return np.concatenate([[0], per_tree.cumsum()])

    @cached_property
    def first_level(self) -> Ints:
        """(features,) Where each feature's levels begin in `place`."""
        return starts_of(self.levels)

    def part(self, start: int, stop: int) -> "Trees":
        """Trees `start` to `stop`, sharing these arrays."""
        stop = min(stop, len(self))
        if (start, stop) == (0, len(self)):
            return self
        extent = {
            "trees": slice(start, stop),
            "nodes": slice(self.root[start], self.root[stop]),
            "leaves": slice(self.first_leaf[start], self.first_leaf[stop]),
            "entries": slice(self.first_entry[start], self.first_entry[stop]),
        }
        return replace(self, **{k: getattr(self, k)[extent[axis]] for k, axis in AXIS.items()})


AXIS = {
    **dict.fromkeys(["size", "place"], "trees"),
    **dict.fromkeys(["feature", "threshold", "jump", "blank_right"], "nodes"),
    **dict.fromkeys(["leaf_weight", "leaf_entries"], "leaves"),
    **dict.fromkeys(["entry_output", "entry_value"], "entries"),
}
"""The first axis of each array that grows with the number of trees."""


def join(parts: Sequence[Trees]) -> Trees:
    if len(parts) == 1:
        return parts[0]
    joined: dict[str, Any] = {k: np.concatenate([getattr(p, k) for p in parts]) for k in AXIS}
    return replace(parts[0], **joined)
