"""Adding up what the leaves say. Sums run in tree order, so blocks and jobs change no bit."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from rfcli.arrays import Array, Floats, Ints
from rfcli.memory import reuse_freed_memory
from rfcli.parallel import ordered_map, stop_if_cancelled
from rfcli.trees.constants import CELLS_PER_TILE, PAIRS_AT_ONCE, PAIRS_WORTH_THREADS, ROWS_PER_TILE
from rfcli.trees.nodes import leaf_values
from rfcli.trees.predict.routing import Router, RowTable
from rfcli.trees.ragged import spans
from rfcli.trees.trees import Trees


@dataclass(frozen=True)
class LeafValues:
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
    leaves: LeafValues, x: Floats, counts: Sequence[int], jobs: int, voters: Array | None = None
) -> tuple[Floats, Ints]:
    """Sum the outputs of the first k trees for each k of the ascending `counts`.

    `voters` has a packed bit per tree and row, and leaves out the pairs whose bit is 0. Returns
    the sums (counts, rows, outputs) and how many trees voted (counts, rows).
    """
    reuse_freed_memory()
    sums = np.empty((len(counts), len(x), leaves.trees.outputs))
    voted = np.empty((len(counts), len(x)), np.intp)

    def sum_rows(rows: slice) -> None:
        bits = None if voters is None else voters[:, rows.start // 8 : -(-rows.stop // 8)]
        _sum_rows(
            leaves,
            RowTable(leaves.trees.levels, x[rows], counts[-1]),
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
    blocks = max(1, -(-rows // max(256, min(CELLS_PER_TILE // x.shape[1], ROWS_PER_TILE))))
    if rows * trees > PAIRS_WORTH_THREADS:
        blocks = -(-blocks // jobs) * jobs
    step = max(8, -(-rows // (8 * blocks)) * 8)
    return [slice(start, min(start + step, rows)) for start in range(0, rows, step)]


def _sum_rows(
    leaves: LeafValues,
    table: RowTable,
    counts: Sequence[int],
    voters: Array | None,
    sums: Floats,
    voted: Ints,
) -> None:
    total, votes = np.zeros(sums.shape[1:]), np.zeros(table.rows, np.intp)
    step = leaves.trees_at_once(table.rows) * (1 if voters is None else 2)
    for stage, (start, stop) in enumerate(pairwise([0, *counts])):
        for first in range(start, stop, step):
            stop_if_cancelled()
            run = range(first, min(first + step, stop))
            tile = table.tile(leaves.router, run)
            chosen = None
            if voters is not None:
                bits = voters[run.start : run.stop]
                chosen = np.unpackbits(bits, axis=1, count=table.rows).view(bool)
            votes += len(run) if chosen is None else chosen.view(np.uint8).sum(0, np.int32)
            row, tree = tile.pairs(chosen)
            leaves.add(total, tile.leaves(row, tree), row, complete=chosen is None)
        sums[stage], voted[stage] = total, votes
