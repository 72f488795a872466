"""Two ways to get sums over the draws left of every cut: by sorting them, or by counting.

All sums are integers, so both give the same bits, and the cheaper one can be chosen freely.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from rfcli.arrays import Array, Bools, Ints
from rfcli.trees.blocks import accumulate, gather, is_narrow, pick, sort_draws

Term = Callable[[Ints], Ints]
"""A function of one class's weight, such as its square, that a criterion sums over classes."""


@dataclass(frozen=True)
class Classes:
    """The classes in each node of a block, numbered from 0 within the node."""

    of_draw: Ints
    """(draws, nodes) Ascending, as a node's draws are kept in order of their target."""
    count: int
    """The most classes in any node."""


class Ordering(Protocol):
    """Results have the shape (cuts, slots, nodes). The last cut has every draw on its left."""

    def left_sums(self, lane: Ints) -> Ints:
        """Sums of a number per draw, given as (draws, nodes)."""

    def class_terms(self, weight: Ints, classes: Classes, term: Term) -> tuple[Ints, Ints, Ints]:
        """The weight on the left; and the sum of `term` over classes, left and right."""

    def separates(self, left_weight: Array, right_weight: Array) -> Bools:
        """Whether a cut lies between two different values."""

    def rank_at(self, cut: Ints) -> Ints:
        """(slots, nodes) The highest rank left of one cut per candidate."""


def _order_of(values: Array) -> str:
    return "C" if is_narrow(values) else "F"


class Sorted:
    """A cut after each draw, in order of rank."""

    def __init__(self, ranks: Ints, distinct: int) -> None:
        self.bits = (len(ranks) - 1).bit_length()
        self.keys = self._sorted_keys(ranks, distinct)
        self.draw = self._places(self.keys, per_slot=False)

    def _sorted_keys(self, values: Ints, distinct: int) -> Ints:
        """Sort values with their places packed below them, which is far quicker than `argsort`."""
        kind = np.uint32 if distinct << self.bits <= 1 << 32 else np.uint64
        keys = values.astype(kind)
        keys <<= self.bits
        keys |= np.arange(len(keys), dtype=kind)[:, None, None]
        sort_draws(keys)
        return keys

    def _places(self, keys: Ints, per_slot: bool) -> Ints:
        """Where the sorted entries came from, as flat indices of a block's array."""
        draws, slots, nodes = keys.shape
        shape = (slots if per_slot else 1, nodes)
        index = (keys & ((1 << self.bits) - 1)).astype(np.intp)
        if is_narrow(keys):
            index *= shape[0] * nodes
            index += np.arange(shape[0] * nodes).reshape(shape)
        else:
            index += np.arange(0, shape[0] * nodes * draws, draws).reshape(shape, order="F")
        return index

    def _in_order(self, values: Ints, index: Ints) -> Ints:
        return gather(values.ravel("C" if is_narrow(self.keys) else "F"), index)

    def left_sums(self, lane: Ints) -> Ints:
        return accumulate(self._in_order(lane, self.draw))

    def class_terms(self, weight: Ints, classes: Classes, term: Term) -> tuple[Ints, Ints, Ints]:
        """Moving a draw to the left changes one class's term, so the sums need no class axis."""
        before, total = _class_extents(weight, classes)
        moved = self._in_order(weight, self.draw)
        by_class = self._sorted_keys(self._in_order(classes.of_draw, self.draw), classes.count)
        source = self._places(by_class, per_slot=True)
        running = accumulate(self._in_order(moved, source))
        running -= before[:, None]
        left = np.empty_like(running)
        order = _order_of(self.keys)
        left.ravel(order)[source.ravel(order)] = running.ravel(order)
        right = self._in_order(total, self.draw)
        right -= left
        left_terms = accumulate(term(left) - term(left - moved))
        right_terms = accumulate(term(right) - term(right + moved))
        right_terms += left_terms[-1]
        return accumulate(moved), left_terms, right_terms

    def separates(self, left_weight: Array, right_weight: Array) -> Bools:
        order = _order_of(self.keys)
        rank = (self.keys >> self.bits).ravel(order)
        step = self.keys[0].size if order == "C" else 1
        changes = np.empty_like(self.keys, bool)
        np.not_equal(rank[:-step], rank[step:], out=changes.ravel(order)[:-step])
        changes[-1] = False
        return changes

    def rank_at(self, cut: Ints) -> Ints:
        return pick(self.keys, cut) >> self.bits


def _class_extents(weight: Ints, classes: Classes) -> tuple[Ints, Ints]:
    """(draws, nodes) For each draw, the weight of the classes before its own, and of its own."""
    nodes = weight.shape[1]
    cell = classes.of_draw + np.arange(0, nodes * classes.count, classes.count)
    order = _order_of(cell)
    total = np.zeros((nodes, classes.count), weight.dtype)
    np.add.at(total.ravel(), cell.ravel(order), weight.ravel(order))
    before = total.cumsum(axis=1, dtype=weight.dtype) - total
    return gather(before, cell), gather(total, cell)


class Counted:
    """A cut after each rank. Cheaper than sorting where a node has more draws than ranks."""

    def __init__(self, ranks: Ints, distinct: int) -> None:
        self.ranks, self.distinct = ranks, distinct

    def _left_sums(self, lane: Ints, of_draw: Ints | None, classes: int) -> Ints:
        """(cuts, slots, nodes, classes)"""
        _, slots, nodes = self.ranks.shape
        pairs = slots * nodes
        # Adding rank to rank is quick only while each step covers many candidates.
        across = pairs * classes > 400
        rank_stride, pair_stride = (pairs * classes, 1) if across else (1, self.distinct)
        cell = self.ranks.astype(np.intp)
        if across:
            cell *= rank_stride
        cell += np.arange(0, pairs * pair_stride, pair_stride).reshape(
            slots, nodes, order="C" if across else "F"
        )
        if of_draw is not None:
            cell += (of_draw * np.intp(pairs * pair_stride))[:, None]
        repeated = np.empty_like(cell, lane.dtype)
        repeated[...] = lane[:, None]
        sums = np.zeros(self.distinct * pairs * classes, lane.dtype)
        np.add.at(sums, cell.ravel("K"), repeated.ravel("K"))
        if across:
            return accumulate(sums.reshape(self.distinct, classes, slots, nodes)).transpose(
                0, 2, 3, 1
            )
        return accumulate(sums.reshape(classes, nodes, slots, self.distinct).T)

    def left_sums(self, lane: Ints) -> Ints:
        return self._left_sums(lane, None, 1)[..., 0]

    def class_terms(self, weight: Ints, classes: Classes, term: Term) -> tuple[Ints, Ints, Ints]:
        left = self._left_sums(weight, classes.of_draw, classes.count)
        left_terms, right_terms = term(left), term(left[-1] - left)
        return (
            left.sum(axis=3, dtype=left.dtype),
            left_terms.sum(axis=3, dtype=left_terms.dtype),
            right_terms.sum(axis=3, dtype=left_terms.dtype),
        )

    def separates(self, left_weight: Array, right_weight: Array) -> Bools:
        return (left_weight != 0) & (right_weight != 0)

    def rank_at(self, cut: Ints) -> Ints:
        return cut
