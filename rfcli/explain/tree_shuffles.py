"""Shuffling every set of columns for a few trees, each among its own unseen rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rfcli.arrays import Array, Bools, Floats, Ints
from rfcli.explain.losses import RowLoss
from rfcli.explain.rerouting import MAX_DONORS, PathDiffer, Sets
from rfcli.memory import reuse_freed_memory
from rfcli.parallel import stop_if_cancelled
from rfcli.randomness import stream
from rfcli.trees.nodes import leaf_values
from rfcli.trees.predict.routing import Router, RowTable, Tile
from rfcli.trees.ragged import equal_slices
from rfcli.trees.trees import Trees

FEWEST_ROWS = 1024
"""In a stretch, unless there are no more."""


class TreeRun(NamedTuple):
    first: int
    """The number of the first of these trees in their forest."""
    trees: Trees
    unseen: Array
    """(trees, rows / 8) A packed bit for each row that a tree is judged on."""


@dataclass(frozen=True)
class TreeShuffler:
    """All that a worker process needs, but for the trees."""

    x: Floats
    y: Array
    sets: Sets
    loss: RowLoss
    repeats: int
    seed: int
    stand_ins: Floats | None = None
    """(draws, rows, features) A row's own donors, where others' rows will not do."""

    def measure(self, run: TreeRun) -> list[tuple[Ints, Floats]]:
        """By cell of (rows, sets + 1), the rises in loss that are not 0, and last the loss itself.

        Rows are shuffled a stretch at a time, which stays in the cache. As their order is random,
        donors from the same stretch are as good as any.
        """
        reuse_freed_memory()
        trees, rows = run.trees, len(self.x)
        router, differ, answers = Router(trees), PathDiffer(trees, self.sets), leaf_values(trees)
        unseen = np.unpackbits(run.unseen, axis=1, count=rows).view(bool)
        shuffles, rises = stream(self.seed, "tree shuffles", run.first), []
        stretches = min(
            int(np.count_nonzero(unseen)) // self.sets.pairs_at_once, rows // FEWEST_ROWS
        )
        for some in equal_slices(rows, max(1, stretches)):
            x = (
                self.x[some]
                if self.stand_ins is None
                else np.vstack([self.x[some], *self.stand_ins[:, some]])
            )
            tile = RowTable(trees.levels, x).tile(router, range(len(trees)))
            for block in self._blocks(unseen[:, some], shuffles):
                cell, rise = self._rises(differ, tile, answers, self.y[some], *block)
                rises.append((cell + some.start * (self.sets.count + 1), rise))
        return rises

    def _blocks(self, unseen: Bools, shuffles: np.random.Generator) -> Iterator[tuple[Ints, Ints]]:
        """The tree and the rows (own, then donors) of each pair. A tree rotates its own rows."""
        trees, rows = unseen.shape
        row = unseen.ravel().nonzero()[0].astype(np.int32)
        end = row.searchsorted(np.arange(1, trees + 1) * rows)
        count = np.diff(end, prepend=0)
        tree = np.arange(trees, dtype=np.int32).repeat(count)
        row -= tree * rows
        turns = shuffles.integers(1, np.maximum(count, 2), (self.repeats, trees))
        for some in equal_slices(len(row), -(-len(row) // (2 * self.sets.pairs_at_once))):
            pair, own = np.arange(some.start, some.stop), tree[some].astype(np.intp)
            for first in range(0, self.repeats, MAX_DONORS):
                turn = turns[first : first + MAX_DONORS].take(own, axis=1)
                if self.stand_ins is not None:
                    yield (
                        own,
                        np.vstack([row[some], row[some] + rows * (1 + turn % len(self.stand_ins))]),
                    )
                    continue
                donor = pair + turn
                donor -= count.take(own) * (donor >= end.take(own))
                yield own, np.vstack([row[some], row.take(donor)])

    def _rises(
        self, differ: PathDiffer, tile: Tile, answers: Floats, y: Array, tree: Ints, rows: Ints
    ) -> tuple[Ints, Floats]:
        stop_if_cancelled()
        leaf, paths = differ.diverge(tile, tree, rows)
        row = np.concatenate([rows[0], rows[0].take(paths.pair, mode="wrap")])
        answer = np.concatenate([leaf, paths.node])
        loss = self.loss(answers, answer, y.take(row, mode="wrap"))
        loss[len(leaf) :] -= loss.take(paths.pair, mode="wrap")
        loss[len(leaf) :] *= np.bitwise_count(paths.donors)
        loss[: len(leaf)] *= len(rows) - 1
        cell = row * np.intp(self.sets.count + 1)
        cell[: len(leaf)] += self.sets.count
        cell[len(leaf) :] += paths.set
        kept = (loss != 0).nonzero()[0]
        return cell.take(kept, mode="wrap"), loss.take(kept, mode="wrap")
