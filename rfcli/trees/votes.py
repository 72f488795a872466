"""Adding up what the leaves say. Sums run in tree order, so blocks and jobs change no bit."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from rfcli.arrays import Array, Floats, Ints
from rfcli.memory import reuse_freed_memory
from rfcli.parallel import ordered_map, stop_if_cancelled
from rfcli.trees.nodes import leaf_values
from rfcli.trees.ragged import spans
from rfcli.trees.routing import PAIRS_AT_ONCE, Router, Sheet
from rfcli.trees.trees import Trees

_CELLS_AT_ONCE = 1 << 18
_MOST_ROWS = 1 << 14
_PAIRS_WORTH_THREADS = 100_000


@dataclass(frozen=True)
class Ballots:
    """The leaves' outputs, in the form that is quickest to add up."""

    trees: Trees

    @cached_property
    def router(self) -> Router:
        return Router(self.trees)

    @cached_property
    def dense(self) -> Floats | None:
        """(nodes, outputs), unless most of it would be zeros."""
        trees = self.trees
        filled = len(trees.entry_value) / (len(trees.leaf_entries) * trees.outputs)
        return leaf_values(trees) if filled > 0.3 else None

    @cached_property
    def entry_start(self) -> Ints:
        """(nodes + 1,) Where each node's entries begin."""
        count = np.zeros(len(self.trees.jump) + 1, np.int32)
        count[1:][np.flatnonzero(self.trees.jump == 0)] = self.trees.leaf_entries
        return count.cumsum(out=count)

    def trees_at_once(self, rows: int) -> int:
        """Fewer where each pair needs room for many categories or outputs."""
        cells = max(8, len(self.router.ordered), 0 if self.dense is None else self.trees.outputs)
        return max(1, 8 * PAIRS_AT_ONCE // (rows * cells))

    def add(self, total: Floats, leaf: Ints, row: Ints, complete: bool) -> None:
        """Add each pair's leaf to its row of `total`. `complete` pairs cover every row, in turn."""
        outputs = self.trees.outputs
        if self.dense is None:
            entry = self.entry_start.take(leaf, mode="wrap")
            count = self.entry_start[1:].take(leaf, mode="wrap") - entry
            if count.max(initial=0) > 1:
                entry, row = spans(entry, count), row.repeat(count)
            cell = row * np.intp(outputs) + self.trees.entry_output.take(entry, mode="wrap")
            # `add.at` is twenty times slower on the copy of a dtype that unpickling leaves.
            value = self.trees.entry_value.view(np.float64).take(entry, mode="wrap")
            np.add.at(total.reshape(-1), cell, value)
            return
        value = self.dense.take(leaf, axis=0, mode="wrap")
        # NumPy sums a lone column pairwise, which would round differently.
        if complete and total.size > 1:
            by_tree = value.reshape(-1, *total.shape)
            by_tree[0] += total
            by_tree.sum(axis=0, out=total)
        else:
            row = row.astype(np.intp, copy=False)
            for output in range(outputs):
                np.add.at(total[:, output], row, value[:, output])


def sum_votes(
    ballots: Ballots, x: Floats, counts: Sequence[int], jobs: int, voters: Array | None = None
) -> tuple[Floats, Ints]:
    """Sum the outputs of the first k trees for each k of the ascending `counts`.

    `voters` has a packed bit per tree and row, and leaves out the pairs whose bit is 0. Returns
    the sums (counts, rows, outputs) and how many trees voted (counts, rows).
    """
    reuse_freed_memory()
    sums = np.empty((len(counts), len(x), ballots.trees.outputs))
    voted = np.empty((len(counts), len(x)), np.intp)

    def sum_rows(rows: slice) -> None:
        bits = None if voters is None else voters[:, rows.start // 8 : -(-rows.stop // 8)]
        _sum_sheet(
            ballots,
            Sheet(ballots.trees.levels, x[rows], counts[-1]),
            counts,
            bits,
            sums[:, rows],
            voted[:, rows],
        )

    voting = counts[-1] if voters is None else counts[-1] // 3
    for _ in ordered_map(sum_rows, _row_blocks(x, voting, jobs), jobs):
        pass
    return sums, voted


def _row_blocks(x: Floats, trees: int, jobs: int) -> list[slice]:
    """Equal blocks that start on a whole byte of `voters`, as many as the jobs can share."""
    rows = len(x)
    blocks = max(1, -(-rows // max(256, min(_CELLS_AT_ONCE // x.shape[1], _MOST_ROWS))))
    if rows * trees > _PAIRS_WORTH_THREADS:
        blocks = -(-blocks // jobs) * jobs
    step = max(8, -(-rows // (8 * blocks)) * 8)
    return [slice(start, min(start + step, rows)) for start in range(0, rows, step)]


def _sum_sheet(
    ballots: Ballots,
    sheet: Sheet,
    counts: Sequence[int],
    voters: Array | None,
    sums: Floats,
    voted: Ints,
) -> None:
    total, votes = np.zeros(sums.shape[1:]), np.zeros(sheet.rows, np.intp)
    step = ballots.trees_at_once(sheet.rows) * (1 if voters is None else 2)
    for stage, (start, stop) in enumerate(pairwise([0, *counts])):
        for first in range(start, stop, step):
            stop_if_cancelled()
            run = range(first, min(first + step, stop))
            tile = sheet.tile(ballots.router, run)
            chosen = None
            if voters is not None:
                bits = voters[run.start : run.stop]
                chosen = np.unpackbits(bits, axis=1, count=sheet.rows).view(bool)
            votes += len(run) if chosen is None else chosen.view(np.uint8).sum(0, np.int32)
            node, row, tree = tile.pairs(chosen)
            ballots.add(total, tile.descend(node, row, tree), row, complete=chosen is None)
        sums[stage], voted[stage] = total, votes
