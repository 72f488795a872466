"""Sending (tree, row) pairs down to their leaves, all pairs a step at a time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rfcli.arrays import Array, Bools, Floats, Ints
from rfcli.trees.ragged import starts_of
from rfcli.trees.trees import LARGEST, Trees

PAIRS_AT_ONCE = 1 << 17
_FEWEST_ROWS_FOR_TRUNKS = 500
_SHARE_WORTH_A_COLUMN = 0.28
_STEPS_BETWEEN_CHECKS = 4
_FIRST_STEPS = (3, 1)
"""The first checks come early, for shallow trees."""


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


class Sheet:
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
        """The tile of a run of trees. It reuses the memory of this sheet's previous tile."""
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

    def pairs(self, chosen: Bools | None = None) -> tuple[Ints, Ints, Ints]:
        """A node on the way, the row and the tree of each pair, tree after tree.

        `chosen` is (trees, rows), and None for all pairs.
        """
        tree = np.arange(self.run.start, self.run.stop, dtype=np.int32)
        pair: Ints | slice
        if chosen is None:
            row = np.arange(self.rows, dtype=np.int32)[None].repeat(len(tree), axis=0).ravel()
            pair, own = slice(None), tree.repeat(self.rows)
        else:
            pair = chosen.ravel().nonzero()[0]
            first = np.arange(len(tree) + 1, dtype=np.int32) * self.rows
            count = np.diff(pair.searchsorted(first))
            row, own = pair.astype(np.int32) - first[:-1].repeat(count), tree.repeat(count)
        if self.by_row or self.rows < _FEWEST_ROWS_FOR_TRUNKS:
            return self.trees.root.take(own), row, own
        exits, taken = self._trunks(tree, chosen)
        exit_of_pair = taken.ravel()[pair] + (own - self.run.start) * exits.shape[1]
        return exits.take(exit_of_pair, mode="wrap"), row, own

    def _trunks(self, tree: Ints, chosen: Bools | None) -> tuple[Ints, Ints]:
        """Follow the most rows down each tree, while whole columns are cheaper than single cells.

        Gives the nodes (trees, exits) where rows leave that path, and each row's exit.
        """
        node, shift = self.trees.root.take(tree)[:, None], self.shift(tree[:, None])
        is_on = np.ones((len(tree), self.rows), bool) if chosen is None else chosen.copy()
        taken, count, exits = np.zeros(is_on.shape, np.uint8), _count_by_line(is_on), []
        for _ in range(np.iinfo(taken.dtype).max):
            jump = self.trees.jump.take(node)
            if count[jump != 0].sum() < _SHARE_WORTH_A_COLUMN * is_on.size:
                break
            goes_right = self._goes_right(self.router.link.take(node), node, None, shift)
            right = _count_by_line(goes_right & is_on)
            most_go_right = 2 * right > count
            is_on &= goes_right == most_go_right
            taken += is_on.view(np.uint8)
            exits.append(node + jump + ~most_go_right)
            node, count = node + jump + most_go_right, np.maximum(right, count - right)
        return np.concatenate([*exits, node], axis=1), taken

    def shift(self, tree: Ints) -> Ints | None:
        """How far each pair's own categories lie beyond those of the run's first tree."""
        own = len(self.router.ordered)
        if not own or len(self.run) == 1:
            return None
        return ((tree - self.run.start) * own).astype(np.int32, copy=False)

    def step(self, node: Ints, row: Ints, shift: Ints | None) -> Ints:
        """How far each pair moves to reach its child: 0 at a leaf. The arguments broadcast."""
        link = self.router.link.take(node, mode="wrap")
        return (link >> self.router.fields[2]) + self._goes_right(link, node, row, shift)

    def _goes_right(self, link: Ints, node: Ints, row: Ints | None, shift: Ints | None) -> Bools:
        """Without `row`, every row meets each of the nodes (trees, 1)."""
        of_column, of_blank, _ = self.router.fields
        column = link & of_column
        if shift is not None:
            column = column + shift * (column >= self.trees.features)
        if row is None:
            value = self.cells.reshape(-1, self.rows).take(column[:, 0], axis=0)
        elif self.rows == 1 and column.shape == row.shape:
            value = self.cells.take(column)
        else:
            cell = row * self.stride + column if self.by_row else column * self.stride + row
            value = self.cells.take(cell, mode="wrap")
        goes_right = value > self.trees.threshold.take(node, mode="wrap")
        if self.has_blanks:
            goes_right |= (value != value) & (link & of_blank != 0)
        return goes_right

    def descend(self, node: Ints, row: Ints, tree: Ints) -> Ints:
        """The leaf that each pair reaches from `node`."""
        leaf = node = node.astype(np.intp)
        shift, steps = self.shift(tree), iter(_FIRST_STEPS)
        pair: Array | None = None
        while True:
            for _ in range(next(steps, _STEPS_BETWEEN_CHECKS)):
                node += self.step(node, row, shift)
            is_moving = self.trees.jump.take(node, mode="wrap") != 0
            moving = np.count_nonzero(is_moving)
            if moving > 0.7 * len(node) or 0 < moving <= len(node) < 1000:
                continue
            if pair is not None:
                leaf[pair] = node
            if not moving:
                return leaf
            kept = is_moving.nonzero()[0]
            pair = kept if pair is None else pair.take(kept, mode="wrap")
            node, row = node.take(kept, mode="wrap"), row.take(kept, mode="wrap")
            shift = None if shift is None else shift.take(kept, mode="wrap")


def _count_by_line(flags: Bools) -> Ints:
    """(lines, 1) Packing first is several times as fast as summing."""
    return np.bitwise_count(np.packbits(flags, axis=1)).sum(axis=1, dtype=np.int32, keepdims=True)


def reached_leaves(trees: Trees, x: Floats) -> Ints:
    """(trees, rows) The leaf that each row reaches, counting leaves only. For a few small trees."""
    sheet, router = Sheet(trees.levels, x), Router(trees)
    leaf_of_node = (trees.jump == 0).cumsum() - 1
    step = max(1, PAIRS_AT_ONCE // len(x))
    leaves = []
    for first in range(0, len(trees), step):
        tile = sheet.tile(router, range(first, min(first + step, len(trees))))
        leaves.append(leaf_of_node.take(tile.descend(*tile.pairs())))
    return np.concatenate(leaves).reshape(len(trees), -1)
