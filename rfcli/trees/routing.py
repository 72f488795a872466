"""Sending (tree, row) pairs down to their leaves, all pairs a step at a time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rfcli.arrays import Array, Floats, Ints
from rfcli.trees.trees import LARGEST, Trees

_STEPS_BETWEEN_CHECKS = 3


@dataclass(frozen=True)
class Router:
    """Says which column of a `Tile` each node reads.

    A tile holds the features, then each of its trees' own copy of the ordered categories. With
    blanks every column comes twice, blanks lowest and blanks highest, so one comparison serves.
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

    @cached_property
    def column_with_blanks(self) -> Ints:
        """(nodes,)"""
        narrow = np.min_scalar_type(4 * self.trees.features)
        return 2 * self.column.astype(narrow) + self.trees.blank_right

    def tile(self, x: Floats, trees: range) -> "Tile":
        """Lay out the rows `x` for a run of trees."""
        return Sheet(self, x).tile(trees)


class Sheet:
    """Some rows, laid out once for the tiles of many runs of trees."""

    def __init__(self, router: Router, x: Floats) -> None:
        self.router, self.rows = router, len(x)
        values = np.minimum(x.T, LARGEST, order="C")
        np.maximum(values, -LARGEST, out=values)
        self.has_blanks = bool(np.isnan(values.max(initial=0)))
        self.shared = self._with_twins(values).ravel()
        self.cells = self.shared
        if len(ordered := router.ordered):
            trees = router.trees
            level = values[ordered] + trees.first_level[ordered, None]
            self.level = np.fmin(level, trees.place.shape[1]).astype(np.intp)

    def _with_twins(self, values: Floats) -> Floats:
        """(..., rows) becomes (..., 2, rows) if there are blanks: NaN is never above a cut."""
        if not self.has_blanks:
            return values[..., None, :]
        return np.stack([values, np.fmin(values, np.inf)], axis=-2)

    def tile(self, trees: range) -> "Tile":
        """The tile of a run of trees. It reuses the memory of this sheet's previous tile."""
        router, copies = self.router, 1 + self.has_blanks
        column = router.column_with_blanks if self.has_blanks else router.column
        if len(router.ordered):
            self._write_categories(trees)
        own = len(router.ordered) * copies
        shared = router.trees.features * copies
        return Tile(router.trees, trees, self.cells, self.rows, column, shared, own)

    def _write_categories(self, trees: range) -> None:
        place = self.router.trees.place[trees.start : trees.stop]
        # Blanks were given the level after the last.
        place = self._with_twins(np.column_stack([place, np.full(len(place), np.nan)]))
        shape = (len(place), len(self.level), place.shape[1], self.rows)
        end = len(self.shared) + int(np.prod(shape))
        if len(self.cells) < end:
            self.cells = np.concatenate([self.shared, np.empty(end - len(self.shared))])
        own = self.cells[len(self.shared) : end].reshape(shape)
        own[...] = place.take(self.level, axis=2, mode="wrap").swapaxes(1, 2)


@dataclass(frozen=True)
class Tile:
    """Some rows as a run of trees sees them. Pairs name rows from 0 and nodes as `Trees` does."""

    trees: Trees
    run: range
    cells: Floats
    rows: int
    column: Ints
    shared_columns: int
    own_columns: int

    def all_pairs(self) -> tuple[Ints, Ints, Ints]:
        """The root, row and tree of every pair, tree after tree."""
        tree = np.arange(self.run.start, self.run.stop)
        row = np.tile(np.arange(self.rows), len(tree))
        return self.trees.root[tree].repeat(self.rows), row, tree.repeat(self.rows)

    def shift(self, tree: Ints) -> Ints | None:
        """How far each pair's own categories lie beyond those of the run's first tree."""
        if not self.own_columns or len(self.run) == 1:
            return None
        narrow = np.min_scalar_type(self.shared_columns + self.own_columns * len(self.run))
        return ((tree - self.run.start) * self.own_columns).astype(narrow)

    def step(self, node: Ints, row: Ints, shift: Ints | None) -> Ints:
        """How far each pair moves to reach its child: 0 at a leaf. The arguments broadcast."""
        column = self.column.take(node, mode="wrap")
        if shift is not None:
            column = column + shift * (column >= self.shared_columns)
        cell = column.astype(np.intp)
        cell *= self.rows
        value = self.cells.take(cell + row, mode="wrap")
        goes_right = value > self.trees.threshold.take(node, mode="wrap")
        return self.trees.jump.take(node, mode="wrap") + goes_right.view(np.uint8)

    def descend(self, node: Ints, row: Ints, tree: Ints) -> Ints:
        """The leaf that each pair reaches from `node`."""
        leaf = node = node.astype(np.intp)
        shift = self.shift(tree)
        pair: Array | None = None
        while True:
            for _ in range(_STEPS_BETWEEN_CHECKS):
                move = self.step(node, row, shift)
                node += move
            moving = np.count_nonzero(move)
            if moving > 0.7 * len(node) or 0 < moving <= len(node) < 1000:
                continue
            if pair is not None:
                leaf[pair] = node
            if not moving:
                return leaf
            kept = np.flatnonzero(move != 0)
            pair = kept if pair is None else pair.take(kept, mode="wrap")
            node, row = node.take(kept, mode="wrap"), row.take(kept, mode="wrap")
            shift = None if shift is None else shift.take(kept, mode="wrap")
