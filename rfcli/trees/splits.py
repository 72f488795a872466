"""The best split of every node in a block."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rfcli.arrays import Array, Bools, Floats, Ints
from rfcli.trees.blocks import CELLS_AT_ONCE, Block, descending, similar_runs
from rfcli.trees.columns import Columns
from rfcli.trees.criteria import Criterion, Lanes
from rfcli.trees.layouts import flat_index, layout_for
from rfcli.trees.orderings import Counted, Ordering, Sorted

_CELLS_WORTH_A_SEARCH = 25_000
_ROUNDING = 8
"""Scores this few units in the last place apart are a tie, so that rounding favours no feature."""


@dataclass(frozen=True)
class Candidates:
    """One for each slot and node, blanks highest; then a twin, blanks lowest, of those with any."""

    cells: Array
    """(draws, candidates)"""
    low: Array
    high: Array
    node: Ints
    twinned: Ints
    """The candidates that have blanks, in the order of their twins."""


@dataclass(frozen=True)
class Cuts:
    """(nodes,) The best cut of each node. Where there is none, every draw goes left."""

    column: Ints
    at: Array
    """The highest rank, or value, that goes left."""
    blank_side: Ints
    """1 for right, -1 for left, 0 where the node has no blanks."""
    cells: Array
    """(draws, nodes) What `at` is compared with."""


@dataclass(frozen=True)
class Search:
    columns: Columns
    criterion: Criterion
    min_leaf: int

    def best(self, block: Block, tree: Ints, column: Ints, share: Floats | None) -> Cuts:
        """The best of the candidates `column` (slots, nodes); a tie goes to the earlier slot.

        With `share`, each candidate is cut once, that far from its lowest to its highest value.
        """
        candidates = _candidates(self.columns, block, column)
        lanes = self.criterion.lanes(block, tree)
        score, at = np.zeros(len(candidates.node), np.int64), candidates.high.copy()
        if share is None:
            orderings = _cheapest(candidates, block, self.criterion.counting_cost(lanes))
        else:
            at = _random_cuts(candidates, share.ravel(), block)
            orderings = _at_cuts(candidates, at, block)
        for which, ordering in orderings:
            score[which], rank = self._best_cuts(block, lanes, ordering)
            if share is None:
                at[which] = rank
        return _winners(candidates, score, at, column, block)

    def _best_cuts(self, block: Block, lanes: Lanes, ordering: Ordering) -> tuple[Ints, Ints]:
        """Each candidate's best score, 0 if it has no cut, and the lowest rank that reaches it."""
        value, right_weight = self.criterion.score(ordering, lanes)
        allowed = ordering.separates(right_weight)
        if self.min_leaf > 1:
            draws = ordering.left_sums(np.minimum(block.weight, 1))
            allowed &= (draws >= self.min_leaf) & (draws <= draws[-1] - self.min_leaf)
        value |= 1
        value *= allowed
        layout = ordering.layout
        cut = layout.first_best(value)
        index = flat_index(layout, value.shape, cut)
        return value.ravel(layout.order).take(index), ordering.rank_at(cut, index)


def _candidates(columns: Columns, block: Block, column: Ints) -> Candidates:
    cells = block.cells(columns.table, column)
    node = np.arange(column.shape[1])[None].repeat(len(column), axis=0).ravel()
    low, high = cells.min(axis=0), cells.max(axis=0)
    if columns.blank is None:
        return Candidates(cells, low, high, node, node[:0])
    twinned = ((high == columns.blank.take(column.ravel())) & (low != high)).nonzero()[0]
    twins = block.layout.select(cells, twinned)
    np.copyto(twins, columns.lowest, where=twins == high.take(twinned))
    both = np.empty((len(cells), len(node) + len(twinned)), cells.dtype, block.layout.order)
    return Candidates(
        np.concatenate([cells, twins], axis=1, out=both),
        np.concatenate([low, np.full(len(twinned), columns.lowest, low.dtype)]),
        np.concatenate([high, twins.max(axis=0)]),
        np.concatenate([node, node.take(twinned)]),
        twinned,
    )


def _cheapest(
    candidates: Candidates, block: Block, cost: float | Floats
) -> Iterator[tuple[Ints | slice, Ordering]]:
    """Count the candidates that span few ranks, sort the others, and skip the constant ones.

    `cost` is that of counting one rank, over what counting saves on one draw.
    """
    (draws, nodes), layout = block.row.shape, block.layout
    cells, node = candidates.cells, candidates.node
    span = (candidates.high - candidates.low).astype(np.int32)
    span += 1
    rank_cost = cost if isinstance(cost, float) else cost.take(node)
    to_sort = span * rank_cost > draws
    saving = (len(span) - np.count_nonzero(to_sort)) * draws
    highest = int(candidates.high.max())
    step = max(1, CELLS_AT_ONCE // draws)
    if (saving < _CELLS_WORTH_A_SEARCH and to_sort.any()) or draws < 5:
        for first in range(0, len(node), step):
            some = slice(first, first + step)
            yield some, Sorted(cells[:, some], highest, node[some], nodes, layout)
        return
    varies = span > 1
    wide = (to_sort & varies).nonzero()[0]
    for first in range(0, len(wide), step):
        which = wide[first : first + step]
        yield which, Sorted(layout.select(cells, which), highest, node.take(which), nodes, layout)
    few = (~to_sort & varies).nonzero()[0]
    few = few.take(descending(span.take(few)))
    span = span.take(few)
    worth = int(_CELLS_WORTH_A_SEARCH / (cost if isinstance(cost, float) else cost.max()))
    for run in similar_runs(span + draws, CELLS_AT_ONCE * 2, worth):
        which = few[run]
        low, widest = candidates.low.take(which), int(span[run.start])
        yield which, Counted(layout.select(cells, which), low, widest, node.take(which), layout)


def _random_cuts(candidates: Candidates, share: Floats, block: Block) -> Floats:
    """(candidates,) A point from the lowest value up to, but short of, the highest."""
    twinned, slots = candidates.twinned, len(share)
    low, high = candidates.low[:slots], candidates.high[:slots].copy()
    high[twinned] = candidates.high[slots:]
    at = low * (1 - share) + high * share
    at = np.where((low <= at) & (at < high), at, low)
    return np.concatenate([at, at.take(twinned)])


def _at_cuts(candidates: Candidates, at: Floats, block: Block) -> Iterator[tuple[slice, Ordering]]:
    step = max(1, CELLS_AT_ONCE // len(block.row))
    for first in range(0, len(at), step):
        some = slice(first, first + step)
        side, node = candidates.cells[:, some] > at[some], candidates.node[some]
        yield (
            some,
            Counted(side.view(np.uint8), np.zeros(len(node), np.uint8), 2, node, block.layout),
        )


def _winners(candidates: Candidates, score: Ints, at: Array, column: Ints, block: Block) -> Cuts:
    twinned, slots = candidates.twinned, column.size
    twin_wins: Bools = score[slots:] > score.take(twinned)
    if at.dtype.kind == "u":
        # Blanks alone on the left is the split of blanks alone on the right, which was tried.
        twin_wins &= at[slots:] != 0
    score[twinned[twin_wins]] = score[slots:][twin_wins]
    by_slot = score[:slots].reshape(column.shape)
    is_best = by_slot >= np.maximum(by_slot.max(axis=0) - _ROUNDING, 1)
    slot = layout_for(1, column.shape[1]).first_best(is_best)
    best = chosen = slot * len(slot) + np.arange(len(slot))
    blank_side = np.zeros(slots, np.int8)
    if len(twinned):
        blank_side[twinned] = 1 - 2 * twin_wins
        stand_in = np.arange(slots)
        stand_in[twinned[twin_wins]] = slots + twin_wins.nonzero()[0]
        chosen = stand_in.take(best)
    cut = np.where(score.take(best) > 0, at.take(chosen), candidates.high.take(chosen))
    return Cuts(
        column.take(best), cut, blank_side.take(best), block.layout.select(candidates.cells, chosen)
    )


@dataclass(frozen=True)
class Halves:
    """(nodes,) Where a block's draws went."""

    left_size: Ints
    above: Array
    """The lowest rank that goes right."""


def partition(block: Block, cuts: Cuts, out: Ints) -> Halves:
    """Fill `out` with the draws that go left, node after node, and then those that go right."""
    is_real = block.weight != 0
    goes_left = cuts.cells <= cuts.at
    goes_left &= is_real
    left_size = goes_left.view(np.uint8).sum(axis=0, dtype=np.min_scalar_type(len(goes_left)))
    middle = int(left_size.sum())
    block.kept(goes_left, out[:middle])
    block.kept(is_real ^ goes_left, out[middle:])
    if cuts.at.dtype.kind == "f":
        return Halves(left_size, cuts.at)
    # Unsigned subtraction wraps the ranks on the left round to the top.
    first_right = cuts.at + 1
    return Halves(left_size, (cuts.cells - first_right).min(axis=0) + first_right)
