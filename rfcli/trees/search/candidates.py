"""The features that the nodes of a block try, and the choice of each node's best one."""

from typing import NamedTuple

import numpy as np

from rfcli.arrays import Array, Ints
from rfcli.trees.columns import Columns
from rfcli.trees.search.blocks import NodeBlock
from rfcli.trees.search.layouts import layout_for

TIE = 8
"""Scores this few units in the last place apart are a tie, so that rounding favours no feature."""


class Candidates(NamedTuple):
    """One for each slot and node, with blanks highest, so that they go right.

    Each that has blanks is listed again at the end as a missing-left candidate, in which blanks
    take the lowest value.
    """

    cells: Array
    """(draws, candidates)"""
    low: Array
    high: Array
    node: Ints
    with_blanks: Ints
    """The candidates that have blanks, in the order of their missing-left copies."""


class Cuts(NamedTuple):
    """(nodes,) The best cut of each node. Where there is none, every draw goes left."""

    column: Ints
    at: Array
    """The highest rank, or value, that goes left."""
    blank_side: Ints
    """1 for right, -1 for left, 0 where the node has no blanks."""
    cells: Array
    """(draws, nodes) What `at` is compared with."""


def gather_candidates(columns: Columns, block: NodeBlock, column: Ints) -> Candidates:
    """`column` is (slots, nodes)."""
    cells = block.cells(columns.table, column)
    node = np.arange(column.shape[1])[None].repeat(len(column), axis=0).ravel()
    low, high = block.layout.reduce(np.minimum, cells), block.layout.reduce(np.maximum, cells)
    plain = Candidates(cells, low, high, node, node[:0])
    if columns.blank is None:
        return plain
    with_blanks = ((high == columns.blank.take(column.ravel())) & (low != high)).nonzero()[0]
    return _with_missing_left(plain, with_blanks, block) if len(with_blanks) else plain


def _with_missing_left(plain: Candidates, with_blanks: Ints, block: NodeBlock) -> Candidates:
    cells, low, high, node, _ = plain
    missing_left, lowest = block.layout.select(cells, with_blanks), low.take(with_blanks)
    blank = high.take(with_blanks)
    if cells.dtype.kind == "f":
        np.copyto(missing_left, lowest, where=missing_left == blank)
    else:
        missing_left *= missing_left != blank
        np.maximum(missing_left, lowest, out=missing_left)
    both = np.empty((len(cells), len(node) + len(with_blanks)), cells.dtype, block.layout.order)
    return Candidates(
        np.concatenate([cells, missing_left], axis=1, out=both),
        np.concatenate([low, lowest]),
        np.concatenate([high, block.layout.reduce(np.maximum, missing_left)]),
        np.concatenate([node, node.take(with_blanks)]),
        with_blanks,
    )


def winners(candidates: Candidates, score: Ints, at: Array, column: Ints, block: NodeBlock) -> Cuts:
    """Given each candidate's best score and cut. A tie goes to the earlier slot."""
    better, blank_side = _better_blank_sides(candidates.with_blanks, score)
    by_slot = score[: column.size] if better is None else score.take(better)
    by_slot = by_slot.reshape(column.shape)
    highest = np.maximum.reduce(by_slot)
    slot = layout_for(1, len(highest)).first_best(by_slot >= np.maximum(highest - TIE, 1))
    best = slot * len(slot) + np.arange(len(slot))
    chosen = best if better is None else better.take(best)
    cut = np.where(highest, at.take(chosen), candidates.high.take(chosen))
    cells = block.layout.select(candidates.cells, chosen)
    return Cuts(column.take(best), cut, blank_side.take(best), cells)


def _better_blank_sides(with_blanks: Ints, score: Ints) -> tuple[Ints | None, Ints]:
    """For each slot and node: itself, or its missing-left copy if better; and where blanks go."""
    first_copy = len(score) - len(with_blanks)
    blank_side = np.zeros(first_copy, np.int8)
    if not len(with_blanks):
        return None, blank_side
    left_wins = score[first_copy:] > score.take(with_blanks)
    blank_side[with_blanks] = 1 - 2 * left_wins
    better = np.arange(first_copy)
    better[with_blanks[left_wins]] = first_copy + left_wins.nonzero()[0]
    return better, blank_side
