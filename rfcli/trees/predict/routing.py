"""Sending (tree, row) pairs down to their leaves, all pairs a step at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rfcli.arrays import Array, Bools, Floats, Ints
from rfcli.trees.constants import FIRST_STEPS, PAIRS_AT_ONCE, STEPS_BETWEEN_CHECKS
from rfcli.trees.ragged import starts_of
from rfcli.trees.trees import LARGEST, Trees


@dataclass(frozen=True)
class Router:
    """The nodes of some trees, in the form that is quickest to follow.

    A `Tile` holds the features, then each of its trees' own copy of the ordered categories.
    """

    trees: Trees

    @cached_property
    def ordered(self) -> Ints:
        """The features whose levels each tree puts in its own order."""
        return self.trees.levels.nonzero()[0]

    @cached_property
    def column_bits(self) -> int:
        return (self.trees.features + len(self.ordered)).bit_length()

    @cached_property
    def link(self) -> Ints:
        """(nodes,) From the lowest bit up: the tile's column, whether blanks go right, the jump."""
        trees, column = self.trees, self.trees.feature
        if len(self.ordered):
            of_feature = np.arange(trees.features, dtype=np.int32)
            of_feature[self.ordered] = trees.features + np.arange(len(self.ordered))
            column = of_feature[column]
        fits = int(trees.size.max()).bit_length() + self.column_bits < 31
        link: Array = trees.jump.astype(np.int32 if fits else np.int64)
        link <<= 1
        link |= trees.blank_right
        link <<= self.column_bits
        return np.bitwise_or(link, column, out=link, dtype=link.dtype)

    @cached_property
    def fields(self) -> tuple[Ints, Ints, Ints]:
        """Masks for a link's column and blanks, and the shift to its jump. Arrays are quickest."""
        bits, kind = self.column_bits, self.link.dtype
        return np.array((1 << bits) - 1, kind), np.array(1 << bits, kind), np.array(bits + 1, kind)


class RowTable:
    """Some rows, laid out once for the tiles of many runs of trees."""

    def __init__(self, levels: Ints, x: Floats, trees: int = 0) -> None:
        """`levels` is as in `Trees`. For enough `trees`, it pays to copy rows into columns."""
        self.rows, ordered = len(x), levels.nonzero()[0]
        highest = np.maximum.reduce(x, axis=None, initial=0)
        self.has_blanks = bool(highest != highest)
        if (np.fmax.reduce(x, axis=None) if self.has_blanks else highest) == np.inf:
            x = np.minimum(x, LARGEST)
        self.by_row = x.flags.c_contiguous and not len(ordered) and 2 * trees < x.shape[1]
        self.cells = self.shared = x.ravel("C" if self.by_row else "F")
        if len(ordered):
            level = self.shared.reshape(x.shape[::-1])[ordered]
            level += starts_of(levels)[ordered, None]
            self.level = np.fmin(level, levels.sum()).astype(np.intp)

    def tile(self, router: Router, run: range) -> "Tile":
        """The tile of a run of trees. It reuses the memory of this table's previous tile."""
        if len(router.ordered):
            self._write_categories(router.trees.place[run.start : run.stop])
        kind = np.int32 if len(self.cells) < 1 << 31 else np.int64
        stride: Array = np.array(router.trees.features if self.by_row else self.rows, kind)
        layout = self.rows, self.by_row, stride, self.has_blanks
        return Tile(router.trees, run, router, self.cells, *layout)

    def _write_categories(self, place: Ints) -> None:
        # Blanks were given the level after the last.
        value = np.column_stack([place, np.full(len(place), np.nan)])
        end = len(self.shared) + len(place) * self.level.size
        if len(self.cells) < end:
            self.cells = np.concatenate([self.shared, np.empty(end - len(self.shared))])
        own = self.cells[len(self.shared) : end].reshape(len(place), *self.level.shape)
        value.take(self.level, axis=1, mode="wrap", out=own)


@dataclass(frozen=True)
class Tile:
    """Some rows as a run of trees sees them. Pairs name rows from 0 and nodes as `Trees` does."""

    trees: Trees
    run: range
    router: Router
    cells: Floats
    rows: int
    by_row: bool
    """Whether `cells` goes row after row, or column after column."""
    stride: Ints
    """The length of each."""
    has_blanks: bool

    def pairs(self, chosen: Bools | None = None) -> tuple[Ints, Ints]:
        """The row and the tree of each pair, tree after tree.

        `chosen` is (trees, rows), and None for all pairs.
        """
        tree = np.arange(self.run.start, self.run.stop, dtype=np.int32)
        if chosen is None:
            row = np.arange(self.rows, dtype=np.int32)[None].repeat(len(tree), axis=0).ravel()
            return row, tree.repeat(self.rows)
        pair = chosen.ravel().nonzero()[0]
        first = np.arange(len(tree) + 1, dtype=np.int32) * self.rows
        count = np.diff(pair.searchsorted(first))
        return pair.astype(np.int32) - first[:-1].repeat(count), tree.repeat(count)

    def leaves(self, row: Ints, tree: Ints) -> Ints:
        """The leaf, as a node, that each pair reaches."""
        return descend(self.trees, self.trees.root.take(tree), self.step, row, self.shift(tree))

    def shift(self, tree: Ints) -> Ints | None:
        """How far each pair's own categories lie beyond those of the run's first tree."""
        own = len(self.router.ordered)
        if not own or len(self.run) == 1:
            return None
        return ((tree - self.run.start) * own).astype(np.int32, copy=False)

    def step(self, node: Ints, row: Ints, shift: Ints | None) -> Ints:
        """How far each pair moves to reach its child: 0 at a leaf. The arguments broadcast."""
        link = self.router.link.take(node, mode="wrap")
        of_column, of_blank, to_jump = self.router.fields
        column = link & of_column
        if shift is not None:
            column = column + shift * (column >= self.trees.features)
        if self.rows == 1 and column.shape == row.shape:
            value = self.cells.take(column)
        else:
            cell = row * self.stride + column if self.by_row else column * self.stride + row
            value = self.cells.take(cell, mode="wrap")
        goes_right = value > self.trees.threshold.take(node, mode="wrap")
        if self.has_blanks:
            goes_right |= (value != value) & (link & of_blank != 0)
        return (link >> to_jump) + goes_right


def descend(trees: Trees, node: Ints, step: Callable[..., Ints], *carried: Array | None) -> Ints:
    """The leaves reached from `node`, by repeating `step(node, *carried)`.

    Each array in `carried` has an entry per node. Pairs that have arrived are dropped now and then.
    """
    leaf = node = node.astype(np.intp)
    steps = iter(FIRST_STEPS)
    pair: Array | None = None
    while True:
        for _ in range(next(steps, STEPS_BETWEEN_CHECKS)):
            node += step(node, *carried)
        is_moving = trees.jump.take(node, mode="wrap") != 0
        moving = np.count_nonzero(is_moving)
        if moving > 0.7 * len(node) or 0 < moving <= len(node) < 1000:
            continue
        if pair is not None:
            leaf[pair] = node
        if not moving:
            return leaf
        kept = is_moving.nonzero()[0]
        pair = kept if pair is None else pair.take(kept, mode="wrap")
        node = node.take(kept, mode="wrap")
        carried = tuple(each if each is None else each.take(kept, mode="wrap") for each in carried)


def reached_leaves(trees: Trees, x: Floats) -> Ints:
    """(trees, rows) The leaf that each row reaches, counting leaves only. For a few small trees."""
    table, router = RowTable(trees.levels, x), Router(trees)
    leaf_of_node = (trees.jump == 0).cumsum() - 1
    step = max(1, PAIRS_AT_ONCE // len(x))
    leaves = []
    for first in range(0, len(trees), step):
        tile = table.tile(router, range(first, min(first + step, len(trees))))
        leaves.append(leaf_of_node.take(tile.leaves(*tile.pairs())))
    return np.concatenate(leaves).reshape(len(trees), -1)
