"""The features that the nodes of a block try, and the choice of each node's best one."""

from typing import NamedTuple

import numpy as np

from rfcli.arrays import Array, Ints
from rfcli.trees.blocks import Block
from rfcli.trees.columns import Columns
from rfcli.trees.layouts import layout_for

TIE = 8
"""Scores this few units in the last place apart are a tie, so that rounding favours no feature."""


class Candidates(NamedTuple):
    """One for each slot and node, with blanks highest, so that they go right.

    Those with blanks have a twin at the end, where blanks take the lowest value and so go left.
    """

    cells: Array
    """(draws, candidates)"""
    low: Array
    high: Array
    node: Ints
    twinned: Ints
    """The candidates that have blanks, in the order of their twins."""


class Cuts(NamedTuple):
    """(nodes,) The best cut of each node. Where there is none, every draw goes left."""

    column: Ints
    at: Array
    """The highest rank, or value, that goes left."""
    blank_side: Ints
    """1 for right, -1 for left, 0 where the node has no blanks."""
    cells: Array
    """(draws, nodes) What `at` is compared with."""


def gather_candidates(columns: Columns, block: Block, column: Ints) -> Candidates:
    """`column` is (slots, nodes)."""
    cells = block.cells(columns.table, column)
    node = np.arange(column.shape[1])[None].repeat(len(column), axis=0).ravel()
    low, high = block.layout.reduce(np.minimum, cells), block.layout.reduce(np.maximum, cells)
    plain = Candidates(cells, low, high, node, node[:0])
    if columns.blank is None:
        return plain
    twinned = ((high == columns.blank.take(column.ravel())) & (low != high)).nonzero()[0]
    return _with_twins(plain, twinned, block) if len(twinned) else plain


def _with_twins(plain: Candidates, twinned: Ints, block: Block) -> Candidates:
    cells, low, high, node, _ = plain
    twins, lowest = block.layout.select(cells, twinned), low.take(twinned)
    blank = high.take(twinned)
    if cells.dtype.kind == "f":
        np.copyto(twins, lowest, where=twins == blank)
    else:
        twins *= twins != blank
        np.maximum(twins, lowest, out=twins)
    both = np.empty((len(cells), len(node) + len(twinned)), cells.dtype, block.layout.order)
    return Candidates(
        np.concatenate([cells, twins], axis=1, out=both),
        np.concatenate([low, lowest]),
        np.concatenate([high, block.layout.reduce(np.maximum, twins)]),
        np.concatenate([node, node.take(twinned)]),
        twinned,
    )


def winners(candidates: Candidates, score: Ints, at: Array, column: Ints, block: Block) -> Cuts:
    """Given each candidate's best score and cut. A tie goes to the earlier slot."""
    stand_in, blank_side = _better_twins(candidates.twinned, score)
    by_slot = score[: column.size] if stand_in is None else score.take(stand_in)
    by_slot = by_slot.reshape(column.shape)
    highest = np.maximum.reduce(by_slot)
    slot = layout_for(1, len(highest)).first_best(by_slot >= np.maximum(highest - TIE, 1))
    best = slot * len(slot) + np.arange(len(slot))
    chosen = best if stand_in is None else stand_in.take(best)
    cut = np.where(highest, at.take(chosen), candidates.high.take(chosen))
    cells = block.layout.select(candidates.cells, chosen)
    return Cuts(column.take(best), cut, blank_side.take(best), cells)


def _better_twins(twinned: Ints, score: Ints) -> tuple[Ints | None, Ints]:
    """For each slot and node: itself, or its twin if that is better; and where blanks then go."""
    first_twin = len(score) - len(twinned)
    blank_side = np.zeros(first_twin, np.int8)
    if not len(twinned):
        return None, blank_side
    twin_wins = score[first_twin:] > score.take(twinned)
    blank_side[twinned] = 1 - 2 * twin_wins
    stand_in = np.arange(first_twin)
    stand_in[twinned[twin_wins]] = first_twin + twin_wins.nonzero()[0]
    return stand_in, blank_side
