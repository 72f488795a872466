"""Permutation importance tree by tree, each on the rows that it did not see."""

import math
from dataclasses import replace

import numpy as np

from rfcli.arrays import Floats, Ints
from rfcli.data.sample import Sample
from rfcli.explain.effects import Effects
from rfcli.explain.losses import ROW_LOSSES
from rfcli.explain.rerouting import Sets
from rfcli.explain.tree_shuffles import FEWEST_ROWS, TreeRun, TreeShuffler
from rfcli.models.ensemble import LOG_LINKS, Ensemble
from rfcli.parallel import Progress
from rfcli.trees.ragged import equal_slices
from rfcli.trees.trees import Trees
from rfcli.workers import shared_map

_NODE_VALUES_AT_ONCE = 1 << 22
_CELLS_IN_CACHE = 1 << 16
_RUNS_TO_SHARE = 4
_SECONDS_PER_ROW = 3e-7


def per_tree_effects(
    forest: Ensemble,
    sample: Sample,
    rows: Ints,
    sets: Sets,
    *,
    repeats: int,
    seed: int,
    jobs: int,
    metric: str | None = None,
    held_out: bool = False,
    progress: Progress | None = None,
    stand_ins: Floats | None = None,
) -> Effects:
    """Each row's rise in loss, averaged over the trees that left it out, if any did.

    `rows` are in random order. They are `held_out` if no tree saw any row of the sample.
    Donors are other rows, or else each row's own `stand_ins` (draws, rows, features).
    """
    trees, loss = forest.trees, ROW_LOSSES[metric or sample.task.row_loss]
    if forest.link in LOG_LINKS:
        trees = replace(trees, entry_value=forest.inverse_link(trees.entry_value))
    shuffler = TreeShuffler(sample.x[rows], sample.y[rows], sets, loss, repeats, seed, stand_ins)
    unseen_share = 1 if held_out else 1 / math.e
    runs, votes = [], np.zeros(len(rows), np.int32)
    for some in _runs(trees, sets, len(rows), unseen_share):
        unseen = np.ones((some.stop - some.start, len(rows)), bool)
        if not held_out:
            unseen = forest.left_out(range(some.start, some.stop)).take(rows, axis=1, mode="wrap")
        votes += unseen.view(np.uint8).sum(axis=0, dtype=np.int32)
        runs.append(
            TreeRun(some.start, trees.part(some.start, some.stop), np.packbits(unseen, axis=1))
        )
    seconds = len(trees) * len(rows) * unseen_share * (1 + repeats) * _SECONDS_PER_ROW
    total = np.zeros(len(rows) * (sets.count + 1))
    for done, rises in zip(runs, shared_map(shuffler.measure, runs, jobs, seconds), strict=True):
        for cell, rise in rises:
            # The view spares `add.at` its slow path on unpickled arrays.
            np.add.at(total, cell, rise.view(np.float64))
        if progress:
            progress(done.first + len(done.trees), forest.tree_count)
    mean = total.reshape(len(rows), -1).T / (np.maximum(votes, 1) * repeats)
    return Effects(mean[:-1], rows, mean[-1]).keep(votes > 0)


def _runs(trees: Trees, sets: Sets, rows: int, unseen_share: float) -> list[slice]:
    """Enough trees to fill a block of pairs from one stretch of rows. Jobs must not matter."""
    nodes = int(trees.size.max())
    # A shorter stretch than this would spend its time fetching the nodes.
    stretch = min(rows, max(FEWEST_ROWS, _CELLS_IN_CACHE // trees.features, nodes))
    most = min(
        sets.pairs_at_once / max(stretch * unseen_share, 1),
        _NODE_VALUES_AT_ONCE / (nodes * trees.outputs),
    )
    blocks = len(trees) * rows * unseen_share / sets.pairs_at_once
    count = max(len(trees) / most, min(blocks, _RUNS_TO_SHARE), 1)
    # Jobs share a power of two evenly.
    return equal_slices(len(trees), min(len(trees), 1 << round(math.log2(count))))
