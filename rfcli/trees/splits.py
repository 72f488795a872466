"""The best split of every node in a block."""

from dataclasses import dataclass, replace

import numpy as np

from rfcli.arrays import Array, Bools, Floats, Ints
from rfcli.trees.blocks import Block, first_best, keep, pick
from rfcli.trees.columns import Columns
from rfcli.trees.criteria import Criterion, Lanes
from rfcli.trees.orderings import Counted, Ordering, Sorted

_CELLS_AT_ONCE = 1 << 18
_CELLS_WORTH_A_SEARCH = 10_000


@dataclass(frozen=True)
class Cuts:
    """The best cut of each candidate, as (slots, nodes); or of each node, as (nodes,)."""

    score: Ints
    """0 where there is no cut."""
    column: Ints
    at: Array
    """The highest rank, or value, that goes left."""


@dataclass(frozen=True)
class Search:
    columns: Columns
    criterion: Criterion
    min_leaf: int

    def best(self, block: Block, tree: Ints, column: Ints, share: Floats | None) -> Cuts:
        """The best of the candidates `column` (slots, nodes); a tie goes to the earlier slot.

        With `share`, each candidate is cut once, that far between its lowest and highest value.
        """
        lanes = self.criterion.lanes(block, tree)
        shape = column.shape
        cuts = Cuts(
            np.zeros(shape, np.int64), column.copy(), np.zeros(shape, self.columns.table.dtype)
        )
        work = _Work(self, block, lanes, share, cuts)
        work.search_all()
        score, slot = first_best(cuts.score)
        return Cuts(score, pick(cuts.column, slot), pick(cuts.at, slot))

    def cut(self, block: Block, lanes: Lanes, ordering: Ordering) -> tuple[Ints, Ints]:
        """(slots, nodes) The score and rank of each candidate's best cut; the lowest on a tie."""
        scores = self.criterion.score(ordering, lanes)
        allowed = ordering.separates(scores.left_weight, scores.right_weight)
        if self.min_leaf > 1:
            draws = ordering.left_sums(np.minimum(block.weight, 1))
            allowed &= (draws >= self.min_leaf) & (draws <= draws[-1] - self.min_leaf)
        value = scores.value
        value |= 1
        value *= allowed
        score, cut = first_best(value)
        return score, ordering.rank_at(cut)


@dataclass(frozen=True)
class _Work:
    """Fills `cuts` for one block, sending each candidate the cheapest way."""

    search: Search
    block: Block
    lanes: Lanes
    share: Floats | None
    cuts: Cuts

    def search_all(self) -> None:
        columns, column = self.search.columns, self.cuts.column
        draws = len(self.block.row)
        distinct = columns.distinct.take(column)
        countable = distinct <= draws / self.search.criterion.cells_per_rank(self.lanes)
        count = np.count_nonzero(countable)
        if count == countable.size or count * draws < _CELLS_WORTH_A_SEARCH:
            self._search_slots(counting=count == countable.size)
        else:
            self._search_pairs(np.flatnonzero(countable), counting=True)
            self._search_pairs(np.flatnonzero(~countable), counting=False)
        if len(columns.table) > columns.features:
            has_twin = columns.twin.take(column) >= 0
            for counting in (True, False):
                self._search_pairs(
                    np.flatnonzero(has_twin & (countable == counting)), counting, twins=True
                )

    def _search_slots(self, counting: bool) -> None:
        step = max(1, _CELLS_AT_ONCE // self.block.row.size)
        for first in range(0, len(self.cuts.column), step):
            slots = slice(first, first + step)
            share = None if self.share is None else self.share[slots]
            found = self._search(self.block, self.lanes, self.cuts.column[slots], share, counting)
            self.cuts.score[slots], self.cuts.at[slots] = found

    def _search_pairs(self, pairs: Ints, counting: bool, twins: bool = False) -> None:
        """Search some (slot, node) pairs, as a block with a node and one slot for each."""
        step = max(1, _CELLS_AT_ONCE // len(self.block.row))
        for first in range(0, len(pairs), step):
            pair = pairs[first : first + step]
            node = pair % self.cuts.column.shape[1]
            row, weight, *lanes = (
                self.block.of_nodes(values, node)
                for values in (self.block.row, self.block.weight, *self.lanes)
            )
            block = replace(self.block, row=row, weight=weight)
            column = self.cuts.column.take(pair)[None]
            share = None if self.share is None else self.share.take(pair)[None]
            (score,), (at,) = self._search(block, tuple(lanes), column, share, counting, twins)
            if twins:
                # Blanks alone on the left is the split of blanks alone on the right, already tried.
                better = (score > self.cuts.score.take(pair)) & (at != 0 if share is None else True)
                pair, score, at = pair[better], score[better], at[better]
                self.cuts.column.put(pair, self.search.columns.twin.take(column[0, better]))
            self.cuts.score.put(pair, score)
            self.cuts.at.put(pair, at)

    def _search(
        self,
        block: Block,
        lanes: Lanes,
        column: Ints,
        share: Floats | None,
        counting: bool,
        twins: bool = False,
    ) -> tuple[Ints, Array]:
        columns = self.search.columns
        cells = block.cells(columns.table, columns.twin.take(column) if twins else column)
        if share is None:
            distinct = int(columns.distinct.take(column).max())
            return self.search.cut(block, lanes, (Counted if counting else Sorted)(cells, distinct))
        at = _random_cut(cells, share, has_blanks=len(columns.table) > columns.features)
        return self.search.cut(block, lanes, Counted(cells > at, 2))[0], at


def _random_cut(values: Floats, share: Floats, has_blanks: bool) -> Floats:
    """(slots, nodes) A point from the lowest value up to, but short of, the highest."""
    known = np.where(np.isinf(values), np.nan, values) if has_blanks else values
    low, high = np.fmin.reduce(known, axis=0), np.fmax.reduce(known, axis=0)
    at = low * (1 - share) + high * share
    return np.where((low <= at) & (at < high), at, low)


@dataclass(frozen=True)
class Halves:
    """A block's draws after its splits. A node with no cut keeps them all on the left."""

    left: Ints
    """The draws that go left, node after node."""
    right: Ints
    left_size: Ints
    """(nodes,)"""
    next_rank: Array
    """(nodes,) The lowest rank that goes right."""


def partition(columns: Columns, block: Block, packed: Ints, cuts: Cuts) -> Halves:
    cells = block.cells(columns.table, cuts.column[None])[:, 0]
    real: Bools = block.weight != 0
    goes_right = cells > cuts.at
    goes_right &= real
    if not cuts.score.all():
        goes_right &= cuts.score != 0
    goes_left = real ^ goes_right
    next_rank = cuts.at
    if columns.ranked:
        # Unsigned subtraction wraps the ranks on the left round to the top.
        next_rank = (cells - (cuts.at + 1)).min(axis=0) + cuts.at + 1
    left_size = goes_left.view(np.uint8).sum(axis=0, dtype=np.min_scalar_type(len(cells)))
    return Halves(keep(packed, goes_left), keep(packed, goes_right), left_size, next_rank)
