"""Nodes of about one size, padded to a rectangle so that NumPy can treat them all at once.

Arrays here have the draws (or cuts) as their first axis. In a *wide* block that axis is the
fastest in memory, as `sort` and `argmax` want. In a *narrow* one it is the slowest, so that each
step runs along thousands of small nodes and not along two or three draws.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from rfcli.arrays import Array, Bools, Ints

NARROW = 12
_MANY_NODES = 200
_CELLS_AT_ONCE = 1 << 17
_CELLS_WORTH_A_BLOCK = 12_000
"""Starting a block costs about as much as searching this many cells of padding."""

WEIGHT_BITS = 32
"""A draw is one integer: its row above this many bits, its weight below."""


@dataclass(frozen=True)
class Block:
    """Padding repeats a node's last draw with no weight, so it changes no sum and adds no cut."""

    row: Ints
    """(draws, nodes)"""
    weight: Ints
    """(draws, nodes)"""
    order: Literal["C", "F"]

    def cells(self, table: Array, column: Ints) -> Array:
        """(draws, slots, nodes) The table's entries for the columns (slots, nodes)."""
        return gather(table, np.add(self.row[:, None], column * table.shape[1], order=self.order))

    def of_nodes(self, values: Array, nodes: Ints) -> Array:
        """Some nodes of an array (draws, nodes), in the same memory order."""
        if self.order == "C":
            return values.take(nodes, axis=1, mode="wrap")
        return values.T.take(nodes, axis=0, mode="wrap").T


def plan_blocks(size: Ints, slots: int) -> Iterator[Ints]:
    """Group the nodes, largest first, trading the cost of padding against that of more blocks."""
    descending = (np.uint16(0xFFFF) - np.minimum(size, 0xFFFF).astype(np.uint16)).argsort(
        kind="stable"
    )
    if size[descending[0]] >= 0xFFFF:
        descending = (-size).argsort(kind="stable")
    size = size.take(descending)
    first = 0
    while first < len(size):
        width = int(size[first])
        following = size[first : first + max(1, _CELLS_AT_ONCE // (width * slots))]
        count = _worth_joining(following, slots)
        yield descending[first : first + count]
        first += count


def _worth_joining(size: Ints, slots: int) -> int:
    """How many of these descending sizes to pad to the first."""
    if size[0] == size[-1]:
        return len(size)
    padding = (size[0] - size).cumsum()
    return int(padding.searchsorted(_CELLS_WORTH_A_BLOCK // (slots + 1), side="right"))


def pad(draws: Ints, start: Ints, size: Ints) -> tuple[Block, Ints]:
    """The block of the nodes that own these ranges of `draws`, and its draws still packed."""
    width = int(size[0])
    order: Literal["C", "F"] = "C" if width <= NARROW and len(size) > _MANY_NODES else "F"
    place = np.arange(width)[:, None]
    index = np.add(start, place, order=order)
    tail = slice(int(size[-1]), width)
    np.minimum(index[tail], start + size - 1, out=index[tail])
    packed = gather(draws, index)
    weight = packed.astype(np.int32)
    weight[tail] *= place[tail] < size
    return Block(packed >> WEIGHT_BITS, weight, order), packed


def gather(values: Array, index: Ints) -> Array:
    """`take` that keeps the memory order of `index`."""
    if index.flags.c_contiguous:
        return values.take(index, mode="wrap")
    return values.take(index.T, mode="wrap").T


def is_narrow(values: Array) -> bool:
    return values.flags.c_contiguous and values.size > len(values)


def sort_draws(keys: Array) -> None:
    """Sort along the first axis, in place."""
    if not is_narrow(keys):
        keys.sort(axis=0)
        return
    # Odd-even transposition: as many rounds as there are draws put any order right.
    for turn in range(len(keys)):
        lower, upper = keys[turn % 2 : -1 : 2], keys[turn % 2 + 1 :: 2]
        smaller = np.minimum(lower, upper)
        np.maximum(lower, upper, out=upper)
        lower[...] = smaller


def accumulate(values: Array) -> Array:
    """Running sums along the first axis, in place."""
    if not is_narrow(values):
        return np.cumsum(values, axis=0, dtype=values.dtype, out=values)
    for place in range(1, len(values)):
        values[place] += values[place - 1]
    return values


def first_best(values: Array) -> tuple[Array, Ints]:
    """The maximum along the first axis, and the first place that has it."""
    if not is_narrow(values) or len(values) > 255:
        place = values.argmax(axis=0)
        return pick(values, place), place
    best = values.max(axis=0)
    countdown = np.arange(len(values), 0, -1, dtype=np.uint8).reshape(-1, *[1] * best.ndim)
    return best, len(values) - ((values == best).view(np.uint8) * countdown).max(axis=0).astype(
        np.intp
    )


def pick(values: Array, place: Ints) -> Array:
    """`values[place[i, j], i, j]` for a contiguous array."""
    if values.flags.c_contiguous:
        return values.take(place * place.size + np.arange(place.size).reshape(place.shape))
    first = np.arange(0, values.size, len(values)).reshape(place.shape[::-1])
    return values.T.take(first + place.T).T


def keep(values: Array, mask: Bools) -> Array:
    """The entries of (draws, nodes) where `mask` holds, node after node."""
    return values.T.compress(mask.T.ravel())
