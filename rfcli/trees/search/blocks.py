"""Nodes of about one size, padded to a rectangle so that NumPy can treat them all at once."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rfcli.arrays import Array, Ints
from rfcli.trees.constants import CELLS_IN_A_LOT, CELLS_IN_CACHE, DRAWS_WORTH_A_CALL
from rfcli.trees.draws import Draws
from rfcli.trees.search.layouts import END_TO_END, Layout, layout_for


@dataclass
class NodeBlock:
    """Padding repeats a node's last draw with no weight, so it changes no sum and adds no cut."""

    draws: Ints
    """(draws, nodes)"""
    row: Ints
    """(draws, nodes)"""
    weight: Ints
    """(draws, nodes) Negative for the first class, if the target `is_signed`."""
    shortest: int
    """The size of the smallest node: no padding comes earlier."""
    layout: Layout

    @cached_property
    def is_real(self) -> Ints:
        """(draws, nodes) 0 for padding, else 1."""
        return (self.weight != 0).astype(np.int32)

    def cells(self, table: Array, column: Ints) -> Array:
        """(draws, slots * nodes) The table's entries for the columns (slots, nodes)."""
        draws, start = len(self.row), column * table.shape[1]
        if table.size < 1 << 31:
            start = start.astype(self.row.dtype)
        if self.layout is not END_TO_END:
            return table.take(self.row[:, None] + start, mode="wrap").reshape(draws, -1)
        cells = np.empty((*column.shape, draws), table.dtype)
        if draws >= DRAWS_WORTH_A_CALL:
            for rows, of_node, out in zip(self.row.T, column.T, cells.swapaxes(0, 1), strict=True):
                index = rows.astype(np.intp)
                for one, into in zip(of_node.tolist(), out, strict=True):
                    table[one].take(index, mode="wrap", out=into)
        else:
            step = max(1, CELLS_IN_CACHE // self.row.size)
            for first in range(0, len(column), step):
                slots = slice(first, first + step)
                table.take(self.row.T + start[slots, :, None], mode="wrap", out=cells[slots])
        return cells.reshape(column.size, -1).T


def pad(draws: Draws, start: Ints, size: Ints, slots: int) -> NodeBlock:
    """The nodes that own these ranges of `draws`, largest first."""
    width, shortest = int(size[0]), int(size[-1])
    layout = layout_for(width, len(size) * slots)
    padded = layout.windows(draws.packed, start, width)
    if shortest < width:
        filler = draws.row(draws.packed.take(start + size - 1))
        is_padding = np.greater_equal(
            np.arange(shortest, width, dtype=size.dtype)[:, None], size, order=layout.order
        )
        np.copyto(padded[shortest:], filler, where=is_padding)
    return NodeBlock(padded, draws.row(padded), draws.weight(padded), shortest, layout)


def descending(size: Ints) -> Ints:
    """Like `argsort` from the largest down, and several times as fast where 16 bits will do."""
    if size.itemsize > 2 and np.maximum.reduce(size, initial=0) >= 1 << 16:
        return (-size).argsort()
    return (~size.astype(np.uint16)).argsort(kind="stable")


def lots(count: int, length: int) -> list[slice]:
    """Some of `count` lists at a time, so that temporaries stay small."""
    step = max(1, CELLS_IN_A_LOT // length)
    return [slice(first, first + step) for first in range(0, count, step)]


def similar_runs(size: Ints, most: int, worth: int) -> Iterator[slice]:
    """Cut descending sizes into runs to be padded to their first.

    A run has at most `most` entries once padded. A new run costs as much as `worth` of them.
    """
    first = 0
    while first < len(size):
        run = size[first : first + max(1, most // int(size[first]))]
        count = len(run)
        if int(run[0] - run[-1]) * count > worth:
            count = int((run[0] - run).cumsum().searchsorted(worth, side="right"))
        yield slice(first, first + count)
        first += count
