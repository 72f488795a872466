"""Ruling out most cuts of a large node without sorting it.

Counting a candidate's draws in coarse bins gives the exact score between every two bins, and a
ceiling for the cuts inside each. Only bins whose ceiling reaches the node's best score so far can
hold a better cut, so only their draws are sorted. The cut that is found stays the same.
"""

import math
from collections.abc import Iterator

import numpy as np

from rfcli.arrays import Array, Bools, Ints
from rfcli.trees.constants import BINS_PER_ROOT, CELLS_IN_A_LOT, CELLS_WORTH_A_SORT
from rfcli.trees.search.blocks import descending, lots, similar_runs
from rfcli.trees.search.candidates import Candidates
from rfcli.trees.search.layouts import END_TO_END
from rfcli.trees.search.orderings import Counted, Sorted


class Binned(Counted):
    """A cut after each bin of ranks, for the candidates `which`."""

    def __init__(self, candidates: Candidates, which: Ints) -> None:
        draws, self.candidates, self.which = len(candidates.cells), candidates, which
        bins = int(BINS_PER_ROOT * math.sqrt(draws))
        lowest = candidates.low.take(which)
        bits = np.frexp((candidates.high.take(which) - lowest) // bins)[1].astype(lowest.dtype)
        of_draw = np.empty((draws, len(which)), np.min_scalar_type(bins), "F")
        for lot in lots(len(which), draws):
            ranks = END_TO_END.select(candidates.cells, which[lot])
            ranks -= lowest[lot]
            ranks >>= bits[lot]
            of_draw[:, lot] = ranks
        node = candidates.node.take(which)
        super().__init__(of_draw, np.zeros(len(node), np.uint8), bins, node, END_TO_END)
        self.layout = END_TO_END
        self.lowest, self.bits = lowest, bits
        self._counted: dict[int, tuple[Ints, Ints]] = {}

    def left_sums(self, stat: Ints) -> Ints:
        """Each stat is counted once, and kept so that no other can take its `id`."""
        if id(stat) not in self._counted:
            sums = np.empty((self.span, len(self.node)), stat.dtype, "F")
            for lot in lots(len(self.node), len(stat)):
                some = Counted(
                    self.ranks[:, lot], self.low[lot], self.span, self.node[lot], END_TO_END
                )
                some.has_runs = False
                sums[:, lot] = some.left_sums(stat)
            self._counted[id(stat)] = stat, sums
        return self._counted[id(stat)][1]

    def rank_at(self, cut: Ints, index: Ints) -> Ints:
        return self.lowest + ((cut + 1) << self.bits) - 1

    def opened(self, is_open: Bools) -> Iterator[tuple[Ints, "Opened"]]:
        """The candidates that have open bins, given (bins, candidates), with those bins' draws."""
        draws, having = len(self.ranks), np.flatnonzero(is_open.any(axis=0))
        if not len(having):
            return
        parts = (
            self._inside(is_open, having[lot]) + lot.start * draws
            for lot in lots(len(having), draws)
        )
        inside = np.concatenate(list(parts))
        start = inside.searchsorted(np.arange(len(having) + 1) * draws)
        size = start[1:] - start[:-1]
        by_size = descending(size)
        for run in similar_runs(size.take(by_size) + 1, CELLS_IN_A_LOT // 4, CELLS_WORTH_A_SORT):
            some = by_size[run]
            place = np.arange(size[some[0]] + 1)
            draw = inside.take(start.take(some)[:, None] + place, mode="clip").T - some * draws
            is_real = (place < size.take(some)[:, None]).T
            draw *= is_real
            lists = having.take(some)
            yield self.which.take(lists), Opened(self, is_open, lists, draw, is_real)

    def _inside(self, is_open: Bools, lists: Ints) -> Ints:
        """The draws in open bins, as flat indices of these lists."""
        cell = np.add(END_TO_END.select(self.ranks, lists), lists * self.span, order="F")
        return END_TO_END.gather(is_open.T, cell).T.ravel().nonzero()[0]


class Opened(Sorted):
    """A cut after each draw in an open bin, and a last one after all draws."""

    def __init__(
        self, binned: Binned, is_open: Bools, lists: Ints, draw: Ints, is_real: Bools
    ) -> None:
        """`draw` holds the places, in their nodes, of the draws of some `lists` of `binned`."""
        draws, candidates, gather = len(binned.ranks), binned.candidates, END_TO_END.gather
        which, own = binned.which.take(lists), np.arange(len(lists))
        ranks = gather(candidates.cells.T, draw + which * draws).astype(np.int32)
        # Padding sorts last, where it adds to no sum that counts.
        padding = int(candidates.high.take(which).max()) + 1
        np.copyto(ranks, padding, where=~is_real)
        super().__init__(ranks, padding, own, len(own), END_TO_END)
        self.binned, self.lists, self.node = binned, lists, binned.node.take(lists)
        self.is_closed = ~END_TO_END.select(is_open, lists)
        draw = self._in_order(draw, self.draw)
        self.bin = gather(binned.ranks.T, draw + lists * draws) + own * binned.span
        self.draw = draw + self.node * draws

    def left_sums(self, stat: Ints) -> Ints:
        """Those of the sorted draws, and of the closed bins before each."""
        by_bin = END_TO_END.select(self.binned.left_sums(stat), self.lists)
        closed = by_bin.copy("F")
        closed[1:] -= by_bin[:-1]
        closed *= self.is_closed
        sums = super().left_sums(stat)
        sums += self._in_order(END_TO_END.accumulate(closed), self.bin)
        sums[-1] = by_bin[-1]
        return sums

    def separates(self, right_weight: Array) -> Bools:
        return super().separates(right_weight) & (right_weight != 0)
