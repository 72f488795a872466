"""Sending (tree, row) pairs down to their leaves, all pairs a step at a time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rfcli.arrays import Array, Floats, Ints
from rfcli.trees.trees import LARGEST, Trees

PAIRS_AT_ONCE = 1 << 17
_STEPS_BETWEEN_CHECKS = 4


@dataclass(frozen=True)
class Router:
    """Says which column of a `Tile` each node reads.

    A tile holds the features, then each of its trees' own copy of the ordered categories.
    """

    trees: Trees

    @cached_property
    def ordered(self) -> Ints:
        """The features whose levels each tree puts in its own order."""
        return np.flatnonzero(self.trees.levels)

    @cached_property
    def column(self) -> Ints:
        """(nodes,)"""
        if not len(self.ordered):
            return self.trees.feature
        column_of_feature = np.arange(self.trees.features)
        column_of_feature[self.ordered] = self.trees.features + np.arange(len(self.ordered))
        narrow = np.min_scalar_type(2 * self.trees.features)
        return column_of_feature.astype(narrow)[self.trees.feature]


class Sheet:
    """Some rows, laid out once for the tiles of many runs of trees. Numbers are not copied."""

    def __init__(self, router: Router, x: Floats) -> None:
        self.router, self.rows = router, len(x)
        highest = x.max(initial=0)
        self.has_blanks = bool(np.isnan(highest))
        if (np.fmax.reduce(x, axis=None) if self.has_blanks else highest) == np.inf:
            x = np.minimum(x, LARGEST)
        self.by_row = x.flags.c_contiguous and not len(router.ordered)
        self.cells = self.shared = x.ravel("C" if self.by_row else "F")
        if len(ordered := router.ordered):
            level = self.shared.reshape(x.shape[::-1])[ordered]
            level += router.trees.first_level[ordered, None]
            self.level = np.fmin(level, router.trees.place.shape[1]).astype(np.intp)

    def tile(self, trees: range) -> "Tile":
        """The tile of a run of trees. It reuses the memory of this sheet's previous tile."""
        router = self.router
        if len(router.ordered):
            self._write_categories(trees)
        return Tile(
            router.trees, trees, router, self.cells, self.rows, self.by_row, self.has_blanks
        )

    def _write_categories(self, trees: range) -> None:
        place = self.router.trees.place[trees.start : trees.stop]
        # Blanks were given the level after the last.
        place = np.column_stack([place, np.full(len(place), np.nan)])
        end = len(self.shared) + len(place) * self.level.size
        if len(self.cells) < end:
            self.cells = np.concatenate([self.shared, np.empty(end - len(self.shared))])
        own = self.cells[len(self.shared) : end].reshape(len(place), *self.level.shape)
        place.take(self.level, axis=1, mode="wrap", out=own)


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
    has_blanks: bool

    def all_pairs(self) -> tuple[Ints, Ints, Ints]:
        """The root, row and tree of every pair, tree after tree."""
        tree = np.arange(self.run.start, self.run.stop)
        row = np.tile(np.arange(self.rows), len(tree))
        return self.trees.root[tree].repeat(self.rows), row, tree.repeat(self.rows)

    def shift(self, tree: Ints) -> Ints | None:
        """How far each pair's own categories lie beyond those of the run's first tree."""
        own = len(self.router.ordered)
        if not own or len(self.run) == 1:
            return None
        narrow = np.min_scalar_type(self.trees.features + own * len(self.run))
        return ((tree - self.run.start) * own).astype(narrow)

    def step(self, node: Ints, row: Ints, shift: Ints | None) -> Ints:
        """How far each pair moves to reach its child: 0 at a leaf. The arguments broadcast."""
        trees = self.trees
        column = self.router.column.take(node, mode="wrap")
        if shift is not None:
            column = column + shift * (column >= trees.features)
        if self.by_row:
            cell = column.astype(np.intp) + row * np.intp(trees.features)
        else:
            cell = column.astype(np.intp) * self.rows + row
        value = self.cells.take(cell, mode="wrap")
        goes_right = value > trees.threshold.take(node, mode="wrap")
        if self.has_blanks:
            goes_right |= (value != value) & trees.blank_right.take(node, mode="wrap")
        return trees.jump.take(node, mode="wrap") + goes_right.view(np.uint8)

    def descend(self, node: Ints, row: Ints, tree: Ints) -> Ints:
        """The leaf that each pair reaches from `node`."""
        leaf = node = node.astype(np.intp)
        shift = self.shift(tree)
        pair: Array | None = None
        while True:
            for _ in range(_STEPS_BETWEEN_CHECKS):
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


def reached_leaves(trees: Trees, x: Floats) -> Ints:
    """(trees, rows) The leaf that each row reaches, counting leaves only. For a few small trees."""
    sheet, leaf_of_node = Sheet(Router(trees), x), (trees.jump == 0).cumsum() - 1
    step = max(1, PAIRS_AT_ONCE // len(x))
    leaves = []
    for first in range(0, len(trees), step):
        tile = sheet.tile(range(first, min(first + step, len(trees))))
        leaves.append(leaf_of_node.take(tile.descend(*tile.all_pairs())))
    return np.concatenate(leaves).reshape(len(trees), -1)
