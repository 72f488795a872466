"""Permutation importance tree by tree, each on the rows that it did not see."""

import math
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from rfcli.arrays import Bools, Floats, Ints
from rfcli.data.sample import Sample
from rfcli.explain.detours import MAX_DONORS, Sets, Surveyor
from rfcli.explain.effects import Effects, Importance, chosen_rows
from rfcli.explain.losses import DEFAULT_METRIC, ROW_LOSSES, RowLoss
from rfcli.models.ensemble import Ensemble
from rfcli.parallel import Progress, ordered_map, stop_if_cancelled
from rfcli.randomness import stream
from rfcli.trees.nodes import leaf_values
from rfcli.trees.routing import Sheet, Tile

_NODE_VALUES_AT_ONCE = 1 << 22


def out_of_bag_importance(
    forest: Ensemble, sample: Sample, *, repeats: int = 1, seed: int = 0, jobs: int = 1
) -> Importance:
    """Every feature's importance on all of the training rows, by the task's default loss."""
    rows, sets = chosen_rows(sample, "all", seed), Sets.singles(sample.x.shape[1])
    effects = per_tree_effects(forest, sample, rows, sets, repeats=repeats, seed=seed, jobs=jobs)
    return effects.importance(sample)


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
) -> Effects:
    """Each row's rise in loss, averaged over the trees that left it out, if any did.

    `rows` are in random order. They are `held_out` if no tree saw any row of the sample.
    """

    def unseen(run: range) -> Bools:
        if held_out:
            return np.ones((len(run), len(rows)), bool)
        return forest.left_out(run).take(rows, axis=1)

    loss = ROW_LOSSES[metric or DEFAULT_METRIC[sample.task]]
    surveyor = Surveyor(forest.trees, sets)
    trial = _Trial(forest, sample.take(rows), surveyor, unseen, loss, repeats, seed)
    total, votes = np.zeros(len(rows) * sets.count), np.zeros(len(rows))
    most = _NODE_VALUES_AT_ONCE // (int(forest.trees.size.max()) * forest.trees.outputs)
    runs = surveyor.runs(len(rows) if held_out else round(len(rows) / math.e), most)
    for run, (voted, rises) in zip(runs, ordered_map(trial.measure, runs, jobs), strict=True):
        votes += voted
        for cell, rise in rises:
            np.add.at(total, cell, rise)
        if progress:
            progress(run.stop, forest.tree_count)
    mean = total.reshape(len(rows), sets.count).T / (np.maximum(votes, 1) * repeats)
    return Effects(mean, rows).keep(votes > 0)


@dataclass(frozen=True)
class _Trial:
    forest: Ensemble
    sample: Sample
    surveyor: Surveyor
    unseen: Callable[[range], Bools]
    """(trees, rows) for a run of trees."""
    loss: RowLoss
    repeats: int
    seed: int
    _of_thread: threading.local = field(default_factory=threading.local)

    def measure(self, run: range) -> tuple[Ints, list[tuple[Ints, Floats]]]:
        """How many of these trees judge each row, and the rises by cell of (rows, sets)."""
        unseen, tile = self.unseen(run), self._tile(run)
        answers = leaf_values(self.forest.trees.part(run.start, run.stop))
        rises = [self._rises(tile, answers, *block) for block in self._blocks(run, unseen)]
        return unseen.sum(axis=0), rises

    def _tile(self, run: range) -> Tile:
        # A sheet's tiles share their memory, so each thread needs a sheet of its own.
        if not hasattr(self._of_thread, "sheet"):
            self._of_thread.sheet = Sheet(self.forest.router, self.sample.x)
        return self._of_thread.sheet.tile(run)

    def _blocks(self, run: range, unseen: Bools) -> Iterator[tuple[Ints, Ints]]:
        """The tree and the rows (own, then donors) of each pair. A tree rotates its own rows."""
        count = np.count_nonzero(unseen, axis=1)
        tree = np.arange(len(run)).repeat(count)
        row = np.flatnonzero(unseen) - tree * len(self.sample)
        shuffles = stream(self.seed, "tree shuffles", run.start)
        turns = shuffles.integers(1, np.maximum(count, 2), (self.repeats, len(run)))
        end, blocks = count.cumsum(), -(-len(row) // (2 * self.surveyor.pairs_at_once))
        for pair in np.array_split(np.arange(len(row)), blocks) if blocks else ():
            own = tree.take(pair)
            for first in range(0, self.repeats, MAX_DONORS):
                donor = pair + turns[first : first + MAX_DONORS].take(own, axis=1)
                donor -= count.take(own) * (donor >= end.take(own))
                yield own + run.start, row.take(np.vstack([pair, donor]))

    def _rises(self, tile: Tile, answers: Floats, tree: Ints, rows: Ints) -> tuple[Ints, Floats]:
        stop_if_cancelled()
        leaf, parties = self.surveyor.survey(tile, tree, rows)
        row = np.concatenate([rows[0], rows[0].take(parties.pair, mode="wrap")])
        answer = np.concatenate([leaf, parties.node]) - self.forest.trees.root[tile.run.start]
        loss = self.loss(answers, answer, self.sample.y.take(row, mode="wrap"))
        rise = loss[len(leaf) :] - loss.take(parties.pair, mode="wrap")
        rise *= np.bitwise_count(parties.donors)
        return row[len(leaf) :] * self.surveyor.sets.count + parties.set, rise
