"""Two ways to get sums over the draws left of every cut: by sorting them, or by counting.

All sums are integers, so both give the same bits, and the cheaper one can be chosen freely.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Protocol

import numpy as np

from rfcli.arrays import Array, Bools, Ints
from rfcli.trees.constants import MOST_CLASSES_IN_TURN
from rfcli.trees.search.layouts import END_TO_END, Layout, layout_for

Term = Callable[[Ints], Ints]
"""A function of one class's weight, such as its square, that a criterion sums over classes."""
ClassTerms = tuple[Ints, Ints, Ints]
"""The weight on the left; and the sum of a term over classes, left and right."""


@dataclass(frozen=True)
class Classes:
    """The classes in each node of a block, numbered from 0 within the node."""

    weight: Ints
    """(draws, nodes)"""
    of_draw: Ints
    """(draws, nodes) Ascending, as a node's draws are kept in order of their target."""
    layout: Layout

    @cached_property
    def count(self) -> Ints:
        """(nodes,)"""
        return self.of_draw[-1] + 1

    @cached_property
    def extents(self) -> tuple[Ints, Ints]:
        """(draws, nodes) The weight of the classes before each draw's own, and of its own."""
        most, order = int(self.count.max()), self.layout.order
        cell = self.of_draw + np.arange(0, len(self.count) * most, most)
        total = np.zeros((len(self.count), most), self.weight.dtype)
        np.add.at(total.ravel(), cell.ravel(order), self.weight.ravel(order))
        before = total.cumsum(axis=1, dtype=total.dtype) - total
        return self.layout.gather(before, cell), self.layout.gather(total, cell)


class Ordering(Protocol):
    """Results have the shape (cuts, candidates). The last cut has every draw on its left."""

    node: Ints
    """(candidates,) The node, within its block, of each candidate."""
    layout: Layout
    """Of the results."""

    def left_sums(self, stat: Ints) -> Ints:
        """Sums of a number per draw, given as (draws, nodes)."""

    def class_terms(self, classes: Classes, term: Term) -> ClassTerms:
        """The sums that Gini impurity and entropy need."""

    def separates(self, right_weight: Array) -> Bools:
        """Whether a cut lies between two different values."""

    def rank_at(self, cut: Ints, index: Ints) -> Ints:
        """The highest rank left of each candidate's `cut`, whose flat index is given too."""


class Sorted:
    """A cut after each draw, in order of rank."""

    def __init__(self, ranks: Ints, highest: int, node: Ints, nodes: int, layout: Layout) -> None:
        self.node, self.layout = node, layout
        self.bits = (len(ranks) - 1).bit_length()
        self.keys = self._sorted_keys(ranks, highest)
        self.draw = self._sources(self.keys, node, nodes)

    def _sorted_keys(self, values: Ints, highest: int) -> Ints:
        """Sort values with their places packed below them, which is far quicker than `argsort`."""
        kind = np.int32 if highest.bit_length() + self.bits < 32 else np.int64
        keys: Array = values.astype(kind)
        keys <<= self.bits
        keys |= np.arange(len(keys), dtype=kind)[:, None]
        self.layout.sort(keys)
        return keys

    def _sources(self, keys: Ints, lists: Ints, count: int) -> Ints:
        """Where sorted entries came from, as flat indices of `lists` in an array of `count`."""
        along, across = self.layout.strides(len(keys), count)
        index = keys & ((1 << self.bits) - 1)
        if along > 1:
            index *= along
        index += (lists * across).astype(index.dtype)
        return index.astype(np.intp, copy=False)

    def _in_order(self, values: Ints, index: Ints) -> Ints:
        return self.layout.gather(values.ravel(self.layout.order), index)

    def left_sums(self, stat: Ints) -> Ints:
        return self.layout.accumulate(self._in_order(stat, self.draw))

    def class_terms(self, classes: Classes, term: Term) -> ClassTerms:
        most = int(np.maximum.reduce(classes.count))
        moved = self._in_order(classes.weight, self.draw)
        of_draw = self._in_order(classes.of_draw, self.draw)
        if most <= MOST_CLASSES_IN_TURN:
            return self._class_by_class(moved, of_draw, most, term)
        return self._draw_by_draw(moved, of_draw, classes, term)

    def _class_by_class(self, moved: Ints, of_draw: Ints, count: int, term: Term) -> ClassTerms:
        weight = self.layout.accumulate(moved.copy("K"))
        lefts = [self.layout.accumulate(moved * (of_draw == own)) for own in range(1, count)]
        rest = reduce(np.subtract, lefts, weight)
        left_terms, right_terms = term(rest), term(rest[-1] - rest)
        for left in lefts:
            left_terms += term(left)
            right_terms += term(left[-1] - left)
        return weight, left_terms, right_terms

    def _draw_by_draw(self, moved: Ints, of_draw: Ints, classes: Classes, term: Term) -> ClassTerms:
        """Moving a draw to the left changes one class's term, so the sums need no class axis."""
        accumulate, order, count = self.layout.accumulate, self.layout.order, len(self.node)
        before, total = classes.extents
        by_class = self._sorted_keys(of_draw, len(moved))
        source = self._sources(by_class, np.arange(count), count)
        running = accumulate(self._in_order(moved, source))
        running -= self.layout.select(before, self.node)
        left = np.empty_like(running)
        left.ravel(order)[source.ravel(order)] = running.ravel(order)
        right = self._in_order(total, self.draw)
        right -= left
        left_terms = accumulate(term(left) - term(left - moved))
        right_terms = accumulate(term(right) - term(right + moved))
        right_terms += left_terms[-1]
        return accumulate(moved), left_terms, right_terms

    def separates(self, right_weight: Array) -> Bools:
        order = self.layout.order
        rank = (self.keys >> self.bits).ravel(order)
        step = self.layout.strides(*self.keys.shape)[0]
        changes = np.empty(self.keys.shape, bool, order)
        np.not_equal(rank[:-step], rank[step:], out=changes.ravel(order)[:-step])
        changes[-1] = False
        return changes

    def rank_at(self, cut: Ints, index: Ints) -> Ints:
        return self.keys.ravel(self.layout.order).take(index) >> self.bits


class Counted:
    """A cut after each of `span` ranks from `low`. Cheaper than sorting where these are few."""

    has_runs = True
    """Whether neighbouring draws often share a rank."""

    def __init__(self, ranks: Ints, low: Ints, span: int, node: Ints, layout: Layout) -> None:
        self.ranks, self.low, self.span, self.node, self.source = ranks, low, span, node, layout
        self.layout = layout_for(span, len(node))

    def left_sums(self, stat: Ints) -> Ints:
        if self.span == 2:
            return self._two_sums(stat)
        if self.has_runs and self.source is END_TO_END and len(stat) > 4 * self.span:
            # Adding to one cell twice running is slow, so neighbours go to two tables.
            cell, size = self._cells(1, tables=2), self.span * len(self.node)
            cell.ravel("F")[1::2] += size
            both = self._count(cell, stat, 2 * size)
            return self._running(both[:size] + both[size:])
        return self._running(self._count(self._cells(1), stat, self.span * len(self.node)))

    def _two_sums(self, stat: Ints) -> Ints:
        """Two ranks need no scattering: one masked sum, and the node's total."""
        source, sums = self.source, np.empty((2, len(self.node)), stat.dtype, self.layout.order)
        values = source.select(stat, self.node)
        values *= self.ranks == self.low
        sums[0], sums[1] = source.reduce(np.add, values), source.reduce(np.add, stat)[self.node]
        return sums

    def _cells(self, classes: int, tables: int = 1) -> Ints:
        """(draws, candidates) Where each draw counts, if it is of the first class and table."""
        count = len(self.node)
        along, across = self.layout.strides(self.span, classes * count)
        # The narrowest type is the quickest. It may wrap on the way.
        kind = np.min_scalar_type(max(tables * self.span * classes * count, 256))
        first = np.arange(0, count * across, across, dtype=kind)
        if along == 1:
            first -= self.low
            return np.add(self.ranks, first, dtype=kind)
        cell = np.multiply(self.ranks - self.low, along, dtype=kind)
        cell += first
        return cell

    def _count(self, cell: Ints, stat: Ints, size: int) -> Ints:
        sums, order = np.zeros(size, stat.dtype), self.source.order
        values = self.source.select(stat, self.node).ravel(order)
        np.add.at(sums, cell.ravel(order).astype(np.intp), values)
        return sums

    def _running(self, sums: Ints) -> Ints:
        """(cuts, classes * candidates)"""
        return self.layout.accumulate(sums.reshape((self.span, -1), order=self.layout.order))

    def class_terms(self, classes: Classes, term: Term) -> ClassTerms:
        most = int(classes.count.take(self.node).max())
        self.layout = layout_for(self.span, most * len(self.node))
        cell, across = self._cells(most), self.layout.strides(self.span, 0)[1]
        class_start = classes.of_draw.astype(cell.dtype) * (len(self.node) * across)
        cell += self.source.select(class_start, self.node)
        left = self._running(self._count(cell, classes.weight, self.span * most * len(self.node)))

        def over_classes(values: Ints) -> Ints:
            if self.layout is END_TO_END:
                return np.add.reduce(values.T.reshape(most, -1, self.span), 0, values.dtype).T
            return np.add.reduce(values.reshape(self.span, most, -1), 1, values.dtype)

        return over_classes(left), over_classes(term(left)), over_classes(term(left[-1] - left))

    def separates(self, right_weight: Array) -> Bools:
        return right_weight != 0

    def rank_at(self, cut: Ints, index: Ints) -> Ints:
        return cut + self.low
