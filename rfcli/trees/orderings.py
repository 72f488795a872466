"""Two ways to get sums over the draws left of every cut: by sorting them, or by counting.

All sums are integers, so both give the same bits, and the cheaper one can be chosen freely.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from rfcli.arrays import Array, Bools, Ints
from rfcli.trees.layouts import END_TO_END, Layout, layout_for

Term = Callable[[Ints], Ints]
"""A function of one class's weight, such as its square, that a criterion sums over classes."""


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

    def left_sums(self, lane: Ints) -> Ints:
        """Sums of a number per draw, given as (draws, nodes)."""

    def class_terms(self, classes: Classes, term: Term) -> tuple[Ints, Ints, Ints]:
        """The weight on the left; and the sum of `term` over classes, left and right."""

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

    def left_sums(self, lane: Ints) -> Ints:
        return self.layout.accumulate(self._in_order(lane, self.draw))

    def class_terms(self, classes: Classes, term: Term) -> tuple[Ints, Ints, Ints]:
        """Moving a draw to the left changes one class's term, so the sums need no class axis."""
        accumulate, order, count = self.layout.accumulate, self.layout.order, len(self.node)
        before, total = classes.extents
        moved = self._in_order(classes.weight, self.draw)
        by_class = self._sorted_keys(self._in_order(classes.of_draw, self.draw), len(moved))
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

    def __init__(self, ranks: Ints, low: Ints, span: int, node: Ints, layout: Layout) -> None:
        self.ranks, self.low, self.span, self.node, self.source = ranks, low, span, node, layout
        self.layout = layout_for(span, len(node))

    def _left_sums(self, lane: Ints, of_draw: Ints | None, classes: int) -> Ints:
        """(cuts, classes * candidates)"""
        count, order = len(self.node), self.source.order
        along, across = self.layout.strides(self.span, classes * count)
        # The narrowest type is the quickest.
        kind = np.min_scalar_type(max(self.span * classes * count, 256))
        cell = (self.ranks - self.low).astype(kind, copy=False)
        if along > 1:
            cell *= along
        cell += np.arange(0, count * across, across, dtype=kind)
        if of_draw is not None:
            cell += self.source.select(of_draw.astype(kind) * (count * across), self.node)
        sums = np.zeros((self.span, classes * count), lane.dtype, self.layout.order)
        values = self.source.select(lane, self.node).ravel(order)
        np.add.at(sums.ravel(self.layout.order), cell.ravel(order).astype(np.intp), values)
        return self.layout.accumulate(sums)

    def left_sums(self, lane: Ints) -> Ints:
        if self.span > 2:
            return self._left_sums(lane, None, 1)
        # Two ranks need no scattering: one masked sum, and the node's total.
        values = self.source.select(lane, self.node)
        values *= self.ranks == self.low
        sums = np.empty((2, len(self.node)), lane.dtype, self.layout.order)
        sums[0], sums[1] = (
            self.source.reduce(np.add, values),
            self.source.reduce(np.add, lane).take(self.node),
        )
        return sums

    def class_terms(self, classes: Classes, term: Term) -> tuple[Ints, Ints, Ints]:
        most = int(classes.count.take(self.node).max())
        self.layout = layout_for(self.span, most * len(self.node))
        left = self._left_sums(classes.weight, classes.of_draw, most)

        def over_classes(values: Ints) -> Ints:
            if self.layout is END_TO_END:
                return np.add.reduce(values.T.reshape(most, -1, self.span), 0, values.dtype).T
            return np.add.reduce(values.reshape(self.span, most, -1), 1, values.dtype)

        return over_classes(left), over_classes(term(left)), over_classes(term(left[-1] - left))

    def separates(self, right_weight: Array) -> Bools:
        return right_weight != 0

    def rank_at(self, cut: Ints, index: Ints) -> Ints:
        return cut + self.low
