"""The search for the best split of every node in a block."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from rfcli.arrays import Floats, Ints
from rfcli.trees.columns import Columns
from rfcli.trees.constants import (
    CELLS_IN_A_LOT,
    CELLS_WORTH_A_SEARCH,
    CELLS_WORTH_SCREENING,
    FEWEST_DRAWS_TO_COUNT,
    FEWEST_DRAWS_TO_SCREEN,
)
from rfcli.trees.search.blocks import NodeBlock, descending, lots, similar_runs
from rfcli.trees.search.candidates import TIE, Candidates, Cuts, gather_candidates, winners
from rfcli.trees.search.criteria import Criterion, DrawStats, Variance
from rfcli.trees.search.layouts import flat_index
from rfcli.trees.search.orderings import Counted, Ordering, Sorted
from rfcli.trees.search.screening import Binned

Searches = Iterator[tuple[Ints | slice, Ordering]]
"""Some of the candidates at a time, each lot with the ordering of its draws."""


@dataclass(frozen=True)
class Search:
    columns: Columns
    criterion: Criterion
    min_leaf: int

    def best(self, block: NodeBlock, column: Ints, share: Floats | None) -> Cuts:
        """The best of the candidates `column` (slots, nodes).

        With `share`, each candidate is cut once, that far from its lowest to its highest value.
        """
        candidates = gather_candidates(self.columns, block, column)
        at = candidates.high.copy() if share is None else _random_cuts(candidates, share.ravel())
        if len(block.row) == 2:
            # Two draws part in only one way, so every candidate that varies is as good.
            score = (candidates.low != candidates.high).astype(np.int64)
            return winners(
                candidates, score, candidates.low if share is None else at, column, block
            )
        stats = self.criterion.draw_stats(block)
        score = np.zeros(len(candidates.node), np.int64)
        if share is not None:
            for which, ordering in _halved(candidates, at, block):
                score[which] = self._best_cuts(block, stats, ordering)[0]
            return winners(candidates, score, at, column, block)

        def search(searches: Iterable[tuple[Ints | slice, Ordering]]) -> None:
            for which, ordering in searches:
                score[which], at[which] = self._best_cuts(block, stats, ordering)

        narrow, wide, widest_cost = self._by_span(candidates, block, stats)
        search(_counted(candidates, narrow, int(CELLS_WORTH_A_SEARCH / widest_cost), block))
        if isinstance(self.criterion, Variance) and _is_worth_screening(wide, block):
            binned = Binned(candidates, wide)
            search([(wide, binned)])
            search(_screened(binned, self.criterion.ceilings(binned, stats), score))
        else:
            search(_sorted(candidates, wide, block))
        return winners(candidates, score, at, column, block)

    def _by_span(
        self, candidates: Candidates, block: NodeBlock, stats: DrawStats
    ) -> tuple[Ints, Ints, float]:
        """The candidates to count, as they span few ranks; those to sort; and the cost of a rank.

        Constant ones are in neither, unless counting would save so little that all are sorted.
        """
        draws, cost = len(block.row), self.criterion.counting_cost(stats)
        gap = candidates.high - candidates.low
        if isinstance(cost, float):
            is_wide, dearest = gap >= int(draws / cost), cost
        else:
            is_wide, dearest = gap >= (draws / cost).take(candidates.node), cost.max()
        wide = np.count_nonzero(is_wide)
        saving = (len(gap) - wide) * draws
        if (wide and saving < CELLS_WORTH_A_SEARCH) or draws < FEWEST_DRAWS_TO_COUNT:
            return np.arange(0), np.arange(len(gap)), dearest
        varies = gap != 0
        return (varies & ~is_wide).nonzero()[0], (varies & is_wide).nonzero()[0], dearest

    def _best_cuts(
        self, block: NodeBlock, stats: DrawStats, ordering: Ordering
    ) -> tuple[Ints, Ints]:
        """Each candidate's best score, 0 if it has no cut, and the lowest rank that reaches it."""
        value, right_weight = self.criterion.score(ordering, stats)
        allowed = ordering.separates(right_weight)
        if self.min_leaf > 1:
            draws = ordering.left_sums(block.is_real)
            allowed &= (draws >= self.min_leaf) & (draws <= draws[-1] - self.min_leaf)
        # A cut that gains nothing still beats having none: its children may gain.
        value |= 1
        value *= allowed
        layout = ordering.layout
        cut = layout.first_best(value)
        index = flat_index(layout, value.shape, cut)
        return value.ravel(layout.order).take(index), ordering.rank_at(cut, index)


def _is_worth_screening(wide: Ints, block: NodeBlock) -> bool:
    draws = len(block.row)
    return draws >= FEWEST_DRAWS_TO_SCREEN and len(wide) * draws >= CELLS_WORTH_SCREENING


def _screened(binned: Binned, ceiling: Ints, score: Ints) -> Searches:
    """Wherever a cut may beat, or tie with, the best `score` that its node has so far."""
    best = np.zeros(len(score), np.int64)
    np.maximum.at(best, binned.candidates.node, score)
    return binned.opened(ceiling >= best.take(binned.node) - TIE - 1)


def _sorted(candidates: Candidates, chosen: Ints, block: NodeBlock) -> Searches:
    cells, nodes, layout = candidates.cells, block.row.shape[1], block.layout
    highest, is_all = int(np.maximum.reduce(candidates.high)), len(chosen) == len(candidates.node)
    for lot in lots(len(chosen), len(cells)):
        which = lot if is_all else chosen[lot]  # A slice spares copying them.
        ranks = cells[:, lot] if is_all else layout.select(cells, chosen[lot])
        yield which, Sorted(ranks, highest, candidates.node[which], nodes, layout)


def _counted(candidates: Candidates, chosen: Ints, worth: int, block: NodeBlock) -> Searches:
    """In lots of similar span, as each lot counts as many ranks as its widest."""
    if not len(chosen):
        return
    draws, layout, gap = len(block.row), block.layout, candidates.high - candidates.low
    chosen = chosen.take(descending(gap.take(chosen)))
    work = np.add(gap.take(chosen), draws + 1, dtype=np.int32)
    for run in similar_runs(work, CELLS_IN_A_LOT, worth):
        which, span = chosen[run], int(work[run.start]) - draws
        ranks, low = layout.select(candidates.cells, which), candidates.low.take(which)
        yield which, Counted(ranks, low, span, candidates.node.take(which), layout)


def _random_cuts(candidates: Candidates, share: Floats) -> Floats:
    """(candidates,) A point from the lowest value up to, but short of, the highest."""
    with_blanks, first_copy = candidates.with_blanks, len(share)
    low, high = candidates.low[:first_copy], candidates.high[:first_copy].copy()
    high[with_blanks] = candidates.high[first_copy:]
    at = (low * (1 - share) + high * share).astype(low.dtype, copy=False)
    at = np.where((low <= at) & (at < high), at, low)
    return np.concatenate([at, at.take(with_blanks)])


def _halved(candidates: Candidates, at: Floats, block: NodeBlock) -> Searches:
    """With its cut given, a candidate has just two ranks: left and right."""
    for lot in lots(len(at), len(block.row)):
        side, node = (candidates.cells[:, lot] > at[lot]).view(np.uint8), candidates.node[lot]
        yield lot, Counted(side, np.zeros(len(node), np.uint8), 2, node, block.layout)
