"""The nodes that are still growing, and how one level of them gives the next."""

import numpy as np

from rfcli.arrays import Array, Ints
from rfcli.randomness import scramble
from rfcli.trees.blocks import CELLS_AT_ONCE, WEIGHT_BITS
from rfcli.trees.criteria import Target
from rfcli.trees.ragged import starts_of


class Nodes:
    """(nodes,) In no particular order: a node's choices and its place follow from its path.

    - `tried`: how many features gave it no cut.
    - `start`, `size`: its draws are this range of one array, in ascending order of their target.
    - `seat`: its place among all the nodes there could be. A node of n draws has at most 2n - 2
      descendants, and so many seats are kept for them from `room` on, its children's first.
    """

    def __init__(self, numbers: Ints, key: Array) -> None:
        self.numbers, self.key = numbers, key
        self.tree, self.depth, self.tried, self.start, self.size, self.seat, self.room = numbers

    def __len__(self) -> int:
        return len(self.key)

    def part(self, start: int, stop: int) -> "Nodes":
        return Nodes(self.numbers[:, start:stop], self.key[start:stop])

    def take(self, index: Ints) -> "Nodes":
        return Nodes(
            self.numbers.take(index, axis=1, mode="wrap"), self.key.take(index, mode="wrap")
        )


def roots(target: Target, weight: Ints, keys: Array) -> tuple[Ints, Nodes]:
    """The draws of all trees, with room to overrun, and the nodes that own them."""
    size = np.array([np.count_nonzero(of_tree) for of_tree in weight])
    draws = np.empty(size.sum() + size.max(), np.int64)
    filled, step = 0, max(1, CELLS_AT_ONCE // weight.shape[1])
    for first in range(0, len(weight), step):
        some = slice(first, first + step)
        if target.y.ndim == 1:
            rows, ascending = target.ascending, weight[some].take(target.ascending, 1, mode="wrap")
        else:
            rows = target.ascending[some]
            ascending = np.take_along_axis(weight[some], rows, axis=1)
        drawn = (ascending != 0).ravel().nonzero()[0]
        packed = (rows << WEIGHT_BITS) + ascending
        packed.take(drawn, mode="wrap", out=draws[filled : filled + len(drawn)])
        filled += len(drawn)
    tree, start = np.arange(len(size)), starts_of(size)
    numbers = [tree, 0 * tree, 0 * tree, start, size, 2 * start, 2 * start + 1]
    return draws, Nodes(np.array(numbers, np.int32), keys)


def children(nodes: Nodes, left_size: Ints, middle: int, slots: int) -> Nodes:
    """Left children, then right ones, whose draws begin at `middle`.

    A node with no cut stands in for its left child, to try further features; the right is empty.
    """
    count = len(nodes)
    both = Nodes(
        np.concatenate([nodes.numbers] * 2, axis=1),
        scramble(np.concatenate([nodes.key + 1, nodes.key + 2])),
    )
    left, right = slice(count), slice(count, None)
    both.depth += 1
    both.tried[:] = 0
    both.size[left] = left_size
    both.size[right] -= left_size
    both.start[:] = start = starts_of(both.size)
    both.start[right] += middle - start[count]
    both.seat[left], both.seat[right] = nodes.room, nodes.room + 1
    both.room[left] += 2
    both.room[right] += 2 * left_size
    stays = (left_size == nodes.size).nonzero()[0]
    if len(stays):
        both.numbers[:, stays], both.key[stays] = nodes.numbers[:, stays], nodes.key[stays]
        both.start[stays] = start[stays]
        both.tried[stays] += slots
    return both
