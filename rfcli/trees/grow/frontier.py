"""The nodes that are still growing, and how one level of them gives the next."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rfcli.arrays import Array, Bools, Ints
from rfcli.randomness import scramble
from rfcli.trees.draws import Draws
from rfcli.trees.ragged import starts_of
from rfcli.trees.response import Response
from rfcli.trees.search.blocks import descending


@dataclass(frozen=True)
class Limits:
    """Sizes count distinct rows, however often a bag drew them."""

    max_features: int
    max_depth: int | None = None
    min_samples_split: int = 2
    min_samples_leaf: int = 1


@dataclass
class Nodes:
    """Every field is (nodes,). Their order is free, as a node's choices follow from its path."""

    tree: Ints
    key: Array
    """A hash of the path from the root, and the source of the node's random choices."""
    depth: Ints
    tried: Ints
    """How many features gave it no cut."""
    start: Ints
    size: Ints
    """With `start`, the range of `Draws.packed` that it owns, in ascending order of the target."""
    node_slot: Ints
    """Its place among all the nodes that there could be."""
    child_slot: Ints
    """The first of the 2 * size - 2 slots kept for its descendants. Its children come first."""

    @classmethod
    def joined(cls, parts: Sequence["Nodes"]) -> "Nodes":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def __len__(self) -> int:
        return len(self.key)

    def part(self, start: int, stop: int) -> "Nodes":
        return Nodes(*[values[start:stop] for values in vars(self).values()])

    def take(self, index: Ints) -> "Nodes":
        return Nodes(*[values.take(index, mode="wrap") for values in vars(self).values()])

    def put(self, index: Ints, others: "Nodes") -> None:
        for name, values in vars(others).items():
            getattr(self, name)[index] = values

    def children(self, start: Ints, size: Ints, is_right: Bools) -> "Nodes":
        """One child of each node, which owns these draws."""
        left_sibling_size = start - self.start
        return Nodes(
            tree=self.tree,
            key=scramble(self.key + (is_right.view(np.uint8) + 1)),
            depth=self.depth + 1,
            tried=np.zeros_like(self.tried),
            start=start,
            size=size,
            node_slot=self.child_slot + is_right,
            # After both children, and after any left sibling's descendants.
            child_slot=self.child_slot + 2 * np.maximum(left_sibling_size, 1),
        )


def roots(size: Ints, keys: Array) -> Nodes:
    """Given how many draws each tree has."""
    tree, earlier = np.arange(len(size), dtype=np.int32), starts_of(size).astype(np.int32)
    return Nodes(
        tree, keys, depth=np.zeros_like(tree), tried=np.zeros_like(tree), start=earlier + 1,
        size=size.astype(np.int32), node_slot=2 * earlier, child_slot=2 * earlier + 1,
    )  # fmt: skip


@dataclass(frozen=True)
class Frontier:
    """Finds the nodes that may split, largest first. The others are leaves, and need no record."""

    draws: Draws
    target: Response
    limits: Limits
    features: int

    def of_roots(self, nodes: Nodes) -> Nodes:
        may_split = np.full(len(nodes), self.limits.max_depth != 0)
        return nodes.take(self._open(may_split, nodes.start, nodes.size))

    def of_children(self, nodes: Nodes, left_size: Ints) -> Nodes:
        """A node with no cut has all its draws on the left, and comes back to try more features."""
        limits, has_cut = self.limits, left_size < nodes.size
        goes_on = (
            has_cut if limits.max_depth is None else has_cut & (nodes.depth + 1 < limits.max_depth)
        )
        tries_again = ~has_cut & (nodes.tried < self.features - limits.max_features)
        # All left children, then all right ones.
        may_split = np.concatenate([goes_on | tries_again, goes_on])
        start = np.concatenate([nodes.start, nodes.start + left_size])
        size = np.concatenate([left_size, nodes.size - left_size])
        chosen = self._open(may_split, start, size)
        is_right = chosen >= len(nodes)
        parents = nodes.take(chosen - len(nodes) * is_right)
        children = parents.children(start.take(chosen), size.take(chosen), is_right)
        if len(uncut := (children.size == parents.size).nonzero()[0]):
            again = parents.take(uncut)
            again.tried += limits.max_features
            children.put(uncut, again)
        return children

    def _open(self, may_split: Bools, start: Ints, size: Ints) -> Ints:
        """The indices of those that are large enough and not pure, largest first."""
        limits, target = self.limits, self.target
        fewest = max(limits.min_samples_split, 2 * limits.min_samples_leaf)
        large = (may_split & (size >= fewest)).nonzero()[0]
        size, ends = size.take(large), np.empty((2, len(large)), np.intp)
        ends[:] = start.take(large)
        ends[1] += size - 1
        row = self.draws.row(self.draws.packed.take(ends, mode="wrap"))
        # Draws are in order of their target, so a node is pure if its first and last agree.
        y = target.bounded.take(row, mode="wrap")
        mixed = (y[0] != y[1]).nonzero()[0]
        return large.take(mixed.take(descending(size.take(mixed))))
