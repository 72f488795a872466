"""The search for the best split of every node in a block."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rfcli.arrays import Floats, Ints
from rfcli.trees.blocks import CELLS_IN_A_LOT, Block, descending, lots, similar_runs
from rfcli.trees.candidates import TIE, Candidates, Cuts, gather_candidates, winners
from rfcli.trees.columns import Columns
from rfcli.trees.criteria import Criterion, Lanes, Variance
from rfcli.trees.layouts import flat_index
from rfcli.trees.orderings import Counted, Ordering, Sorted
from rfcli.trees.screening import Binned

_CELLS_WORTH_A_SEARCH = 25_000
_FEWEST_DRAWS_TO_COUNT = 5
_FEWEST_DRAWS_TO_SCREEN = 1500
_CELLS_WORTH_SCREENING = 60_000

Searches = Iterator[tuple[Ints | slice, Ordering]]
"""Some of the candidates at a time, each lot with the ordering of its draws."""


@dataclass(frozen=True)
class Search:
    columns: Columns
    criterion: Criterion
    min_leaf: int

    def best(self, block: Block, tree: Ints, column: Ints, share: Floats | None) -> Cuts:
        """The best of the candidates `column` (slots, nodes).

        With `share`, each candidate is cut once, that far from its lowest to its highest value.
        """
        candidates = gather_candidates(self.columns, block, column)
        if share is None and len(block.row) == 2:
            # Two draws part in only one way, so every candidate that varies is as good.
            score = (candidates.low != candidates.high).astype(np.int64)
            return winners(candidates, score, candidates.low, column, block)
        lanes = self.criterion.lanes(block, tree)
        score = np.zeros(len(candidates.node), np.int64)
        if share is not None:
            at = _random_cuts(candidates, share.ravel())
            for which, ordering in _halved(candidates, at, block):
                score[which] = self._best_cuts(block, lanes, ordering)[0]
        else:
            at = candidates.high.copy()
            for which, ordering in self._cheapest(candidates, block, lanes, score):
                score[which], at[which] = self._best_cuts(block, lanes, ordering)
        return winners(candidates, score, at, column, block)

    def _cheapest(
        self, candidates: Candidates, block: Block, lanes: Lanes, score: Ints
    ) -> Searches:
        """Count the candidates that span few ranks, sort the others, and skip the constant ones.

        The caller fills in `score` as it goes, which tells screening what there is to beat.
        """
        draws, cost = len(block.row), self.criterion.counting_cost(lanes)
        gap = candidates.high - candidates.low
        if isinstance(cost, float):
            to_sort, dearest = gap >= int(draws / cost), cost
        else:
            to_sort, dearest = gap >= (draws / cost).take(candidates.node), cost.max()
        sorts = np.count_nonzero(to_sort)
        saving = (len(gap) - sorts) * draws
        # Where counting would save little, all are sorted as they lie.
        if (sorts and saving < _CELLS_WORTH_A_SEARCH) or draws < _FEWEST_DRAWS_TO_COUNT:
            wide = None
        else:
            varies, worth = gap != 0, int(_CELLS_WORTH_A_SEARCH / dearest)
            yield from _counted(candidates, (varies > to_sort).nonzero()[0], gap, worth, block)
            wide = (to_sort & varies).nonzero()[0]
        is_large = draws >= _FEWEST_DRAWS_TO_SCREEN and sorts * draws >= _CELLS_WORTH_SCREENING
        if is_large and isinstance(self.criterion, Variance):
            binned = Binned(candidates, gap.nonzero()[0] if wide is None else wide)
            yield binned.which, binned
            yield from _screened(binned, self.criterion.ceilings(binned, lanes), score)
        elif wide is None or sorts:
            yield from _sorted(candidates, wide, block)

    def _best_cuts(self, block: Block, lanes: Lanes, ordering: Ordering) -> tuple[Ints, Ints]:
        """Each candidate's best score, 0 if it has no cut, and the lowest rank that reaches it."""
        value, right_weight = self.criterion.score(ordering, lanes)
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


def _screened(binned: Binned, ceiling: Ints, score: Ints) -> Searches:
    """Wherever a cut may beat, or tie with, the best `score` that its node has so far."""
    best = np.zeros(len(score), np.int64)
    np.maximum.at(best, binned.candidates.node, score)
    return binned.opened(ceiling >= best.take(binned.node) - TIE - 1)


def _sorted(candidates: Candidates, chosen: Ints | None, block: Block) -> Searches:
    """`chosen` is None for all candidates, which spares copying them."""
    cells, nodes, layout = candidates.cells, block.row.shape[1], block.layout
    highest = int(np.maximum.reduce(candidates.high))
    for lot in lots(len(candidates.node if chosen is None else chosen), len(cells)):
        which = lot if chosen is None else chosen[lot]
        ranks = cells[:, lot] if chosen is None else layout.select(cells, chosen[lot])
        yield which, Sorted(ranks, highest, candidates.node[which], nodes, layout)


def _counted(candidates: Candidates, chosen: Ints, gap: Ints, worth: int, block: Block) -> Searches:
    """In lots of similar span, as each lot counts as many ranks as its widest."""
    draws, layout = len(block.row), block.layout
    chosen = chosen.take(descending(gap.take(chosen)))
    work = np.add(gap.take(chosen), draws + 1, dtype=np.int32)
    for run in similar_runs(work, CELLS_IN_A_LOT, worth):
        which, span = chosen[run], int(work[run.start]) - draws
        ranks, low = layout.select(candidates.cells, which), candidates.low.take(which)
        yield which, Counted(ranks, low, span, candidates.node.take(which), layout)


def _random_cuts(candidates: Candidates, share: Floats) -> Floats:
    """(candidates,) A point from the lowest value up to, but short of, the highest."""
    twinned, first_twin = candidates.twinned, len(share)
    low, high = candidates.low[:first_twin], candidates.high[:first_twin].copy()
    high[twinned] = candidates.high[first_twin:]
    at = low * (1 - share) + high * share
    at = np.where((low <= at) & (at < high), at, low)
    return np.concatenate([at, at.take(twinned)])


def _halved(candidates: Candidates, at: Floats, block: Block) -> Searches:
    """With its cut given, a candidate has just two ranks: left and right."""
    for lot in lots(len(at), len(block.row)):
        side, node = (candidates.cells[:, lot] > at[lot]).view(np.uint8), candidates.node[lot]
        yield lot, Counted(side, np.zeros(len(node), np.uint8), 2, node, block.layout)
