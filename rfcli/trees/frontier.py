"""The nodes that are still growing, and how one level of them gives the next."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rfcli.arrays import Array, Bools, Ints
from rfcli.randomness import scramble
from rfcli.trees.blocks import descending
from rfcli.trees.draws import Draws
from rfcli.trees.ragged import starts_of
from rfcli.trees.target import Target


@dataclass(frozen=True)
class Limits:
    """Sizes count distinct rows, however often a bag drew them."""

    max_features: int
    max_depth: int | None = None
    min_samples_split: int = 2
    min_samples_leaf: int = 1


class Nodes:
    """(nodes,) In no particular order: a node's choices and its place follow from its path.

    - `tried`: how many features gave it no cut.
    - `start`, `size`: its draws are this range of one array, in ascending order of their target.
    - `seat`: its place among all the nodes there could be. A node of n draws has at most 2n - 2
      descendants, and so many seats are kept for them from `room` on, its children's first.
    """

    def __init__(self, numbers: Ints, key: Array) -> None:
        self.numbers, self.key = numbers, key
        self.tree, self.depth, self.tried = numbers[0], numbers[1], numbers[2]
        self.start, self.size, self.seat, self.room = numbers[3], numbers[4], numbers[5], numbers[6]

    @classmethod
    def joined(cls, parts: Sequence["Nodes"]) -> "Nodes":
        numbers = np.concatenate([part.numbers for part in parts], axis=1)
        return cls(numbers, np.concatenate([part.key for part in parts]))

    def __len__(self) -> int:
        return len(self.key)

    @property
    def places(self) -> Ints:
        """(4, nodes) `start`, `size`, `seat` and `room`."""
        return self.numbers[3:]

    def part(self, start: int, stop: int) -> "Nodes":
        return Nodes(self.numbers[:, start:stop], self.key[start:stop])

    def take(self, index: Ints) -> "Nodes":
        """An index may wrap round once."""
        return Nodes(
            self.numbers.take(index, axis=1, mode="wrap"), self.key.take(index, mode="wrap")
        )


def roots(size: Ints, keys: Array) -> Nodes:
    """Given how many draws each tree has."""
    tree, start = np.arange(len(size)), starts_of(size)
    numbers = [tree, 0 * tree, 0 * tree, start + 1, size, 2 * start, 2 * start + 1]
    return Nodes(np.array(numbers, np.int32), keys)


@dataclass(frozen=True)
class Frontier:
    """Finds the nodes that may split, largest first. The others are leaves, and need no record."""

    draws: Draws
    target: Target
    limits: Limits
    features: int

    def of_roots(self, nodes: Nodes) -> Nodes:
        size = nodes.size * (self.limits.max_depth != 0)
        return nodes.take(self._open(nodes.tree, nodes.start, size))

    def of_children(self, nodes: Nodes, left_size: Ints) -> Nodes:
        """A node with no cut stands in for its left child, to try further features."""
        limits, has_cut = self.limits, left_size < nodes.size
        size = np.concatenate([left_size, nodes.size - left_size])
        start = np.concatenate([nodes.start, nodes.start + left_size])
        if limits.max_depth is not None:
            size.reshape(2, -1)[...] *= nodes.depth + has_cut < limits.max_depth
        stuck = (~has_cut).nonzero()[0]
        if len(stuck):
            size[stuck] *= nodes.tried.take(stuck) + limits.max_features < self.features
        chosen = self._open(nodes.tree, start, size)
        children, is_right = nodes.take(chosen), chosen >= len(nodes)
        stays = (~has_cut.take(chosen, mode="wrap")).nonzero()[0]
        again = children.take(stays) if len(stays) else None
        _descend(children, start.take(chosen), size.take(chosen), is_right)
        if again:
            again.tried += limits.max_features
            children.numbers[:, stays], children.key[stays] = again.numbers, again.key
        return children

    def _open(self, tree: Ints, start: Ints, size: Ints) -> Ints:
        limits, target = self.limits, self.target
        large = (size >= max(limits.min_samples_split, 2 * limits.min_samples_leaf)).nonzero()[0]
        size, ends = size.take(large), np.empty((2, len(large)), np.intp)
        ends[:] = start.take(large)
        ends[1] += size - 1
        row = self.draws.row(self.draws.packed.take(ends, mode="wrap"))
        if target.y.ndim > 1:
            row = target.index(tree.take(large, mode="wrap"), row)
        # Draws are in order of their target, so a node is pure if its first and last agree.
        y = target.bounded.take(row, mode="wrap")
        mixed = (y[0] != y[1]).nonzero()[0]
        return large.take(mixed.take(descending(size.take(mixed))))


def _descend(nodes: Nodes, start: Ints, size: Ints, is_right: Bools) -> None:
    """Turn each node into its child that has these draws."""
    np.add(nodes.room, is_right, out=nodes.seat)
    nodes.room += 2 * np.maximum(start - nodes.start, 1)
    nodes.depth += 1
    nodes.tried[:], nodes.start[:], nodes.size[:] = 0, start, size
    nodes.key = scramble(nodes.key + (is_right.view(np.uint8) + 1))
