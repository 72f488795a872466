"""Forest weights: a training row's weight for another row is its mean share of their leaves.

Their weighted mean of the target is the forest's prediction. Their quantiles are a quantile forest,
their Kaplan-Meier curve is a survival forest, and the largest name the most similar rows.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rfcli.arrays import Array, Bools, Floats, Ints
from rfcli.memory import reuse_freed_memory
from rfcli.models.ensemble import Ensemble
from rfcli.parallel import ordered_map, stop_if_cancelled
from rfcli.trees.constants import PAIRS_AT_ONCE
from rfcli.trees.predict.routing import RowTable
from rfcli.trees.ragged import equal_slices, narrowed, spans, starts_of

_PAIRS_IN_A_BLOCK = 1 << 20
_WEIGHTS_AT_ONCE, _ROWS_AT_ONCE = 1 << 16, 512


class Weights(NamedTuple):
    """Of a few rows, each of which has a sum of 1. A value may be listed more than once."""

    rows: int
    row: Ints
    """(entries,) Ascending, from 0."""
    code: Ints
    """(entries,) A place in `Neighbours.values`."""
    share: Floats

    def by_column(self, column: Ints, columns: int) -> Floats:
        """(rows, columns) Summed by the column of each entry."""
        total = np.bincount(self.row * columns + column, self.share, self.rows * columns)
        return total.astype(float, copy=False).reshape(self.rows, columns)


Recipe = Callable[[Weights], Floats]


@dataclass(frozen=True)
class Neighbours:
    """What each leaf drew, by a value of the training rows: their target, or their number.

    Rows of one value are merged, so a large leaf of equal targets costs no more than a small one.
    """

    values: Floats
    """Distinct and ascending."""
    size: Ints
    """(leaves,) How many entries each has."""
    code: Ints
    """(entries,) A place in `values`."""
    weight: Array
    """(entries,) Of the draws with that value."""

    @classmethod
    def of(
        cls, forest: Ensemble, x: Floats, value: Array, weight: Floats | None = None, jobs: int = 1
    ) -> "Neighbours":
        """From the rows, and the weights, that grew the forest."""
        bags, first_leaf = forest.bags, forest.grown.first_leaf
        assert bags is not None
        # By their bits, as a censored time of 0 is -0.0.
        bits, code = np.unique_inverse(np.asarray(value, np.float64).view(np.int64))
        ascending = bits.view(np.float64).argsort(kind="stable")
        values, code = bits.view(np.float64)[ascending], ascending.argsort()[code]
        weight = weight if bags.rate is None else None  # Otherwise the draws carry it.

        def entries(runs: list[range]) -> list[tuple[Array, Array, Array]]:
            table, found = RowTable(forest.grown.levels, x, len(forest.grown)), []
            for run in runs:
                drawn = bags.weights(run, weight)
                row, leaf = _reached(forest, table, run, drawn > 0)
                key = (leaf - first_leaf[run.start]) * len(values) + code.take(row)
                order = key.argsort()
                key, own = key.take(order), drawn[drawn > 0].take(order)
                starts = np.flatnonzero(np.diff(key, prepend=-1))
                own = np.add.reduceat(own, starts, dtype=np.intp if weight is None else float)
                leaf, codes = np.divmod(key.take(starts), len(values))
                size = np.bincount(leaf, minlength=first_leaf[run.stop] - first_leaf[run.start])
                own = narrowed(own) if weight is None else own
                found.append((narrowed(size), narrowed(codes), own))
            return found

        reuse_freed_memory()
        runs = _runs(forest, len(x))
        shares = [runs[some] for some in equal_slices(len(runs), min(jobs, len(runs)))]
        parts = [part for found in ordered_map(entries, shares, jobs) for part in found]
        return cls(values, *map(np.concatenate, zip(*parts, strict=True)))

    def heaviest(
        self, forest: Ensemble, x: Floats, count: int, jobs: int = 1
    ) -> tuple[Floats, Floats]:
        """(rows, count) The values with the most weight, and that weight; NaN past the last."""

        def recipe(weights: Weights) -> Floats:
            key, merged = np.unique_inverse(weights.row * len(self.values) + weights.code)
            (row, code), share = (
                np.divmod(key, len(self.values)),
                np.bincount(merged, weights.share),
            )
            order = np.lexsort((-share, row))
            place = np.arange(len(row)) - row.searchsorted(row)
            kept, found = place < count, np.full((weights.rows, 2, count), np.nan)
            found[row[kept], 0, place[kept]] = self.values[code[order[kept]]]
            found[row[kept], 1, place[kept]] = share[order[kept]]
            return found.reshape(weights.rows, -1)

        found = self.answers(recipe, 2 * count, forest, x, jobs)
        return found[:, :count], found[:, count:]

    def answers(
        self,
        recipe: Recipe,
        columns: int,
        forest: Ensemble,
        x: Floats,
        jobs: int = 1,
        out_of_bag: bool = False,
    ) -> Floats:
        """(rows, columns) What a recipe makes of each row's weights, a few rows at a time.

        `out_of_bag`, `x` is the training rows, and one that was in every bag gets NaN.
        """
        found = np.full((len(x), columns), np.nan)

        def answer(block: slice) -> None:
            leaf = leaves_of(forest, x, block, out_of_bag)
            for rows, weights in self._batches(leaf):
                stop_if_cancelled()
                found[block][rows] = recipe(weights)

        reuse_freed_memory()
        blocks = -(-len(x) * len(forest.grown) // _PAIRS_IN_A_BLOCK)
        for _ in ordered_map(answer, equal_slices(len(x), min(blocks, len(x))), jobs):
            pass
        return found

    def fits(self, forest: Ensemble) -> bool:
        """Whether a file's arrays are those of this forest."""
        return bool(
            self.values.ndim == self.code.ndim == 1
            and self.size.shape == forest.grown.leaf_entries.shape
            and self.size.min() > 0
            and self.size.sum() == len(self.code) == len(self.weight)
            and 0 <= self.code.min() <= self.code.max() < len(self.values)
            and np.isfinite(self.values).all()
            and 0 < self.weight.min() <= self.weight.max() < np.inf
        )

    @cached_property
    def _start(self) -> Ints:
        return narrowed(starts_of(self.size))

    def _batches(self, leaf: Ints) -> Iterator[tuple[Ints, Weights]]:
        voters = (leaf >= 0).sum(axis=1)
        voted = np.flatnonzero(voters)
        entries = (self.size.take(leaf) * (leaf >= 0)).sum(axis=1, dtype=np.intp)[voted]
        batch = starts_of(entries) // _WEIGHTS_AT_ONCE + np.arange(len(voted)) // _ROWS_AT_ONCE
        for start, stop in pairwise([*np.flatnonzero(np.diff(batch, prepend=-1)), len(voted)]):
            rows = voted[start:stop]
            own = leaf[rows].ravel()
            own = own[own >= 0]
            size = self.size.take(own).astype(np.intp)
            entry = spans(self._start.take(own).astype(np.intp), size)
            share = self.weight.take(entry).astype(np.float64)
            total = np.add.reduceat(share, starts_of(size)) * voters[rows].repeat(voters[rows])
            row = np.arange(len(rows)).repeat(entries[start:stop])
            yield rows, Weights(len(rows), row, self.code.take(entry), share / total.repeat(size))


def leaves_of(
    forest: Ensemble, x: Floats, rows: slice | Ints = slice(None), out_of_bag: bool = False
) -> Ints:
    """(rows, trees) Each leaf's number in the forest; `out_of_bag`, -1 where the row was drawn."""
    table = RowTable(forest.grown.levels, x[rows], len(forest.grown))
    found = np.full((len(forest.grown), table.rows), -1)
    for run in _runs(forest, table.rows):
        chosen = np.ones((len(run), table.rows), bool)
        if out_of_bag:
            chosen = forest.left_out(run)[:, rows]
        found[run.start : run.stop][chosen] = _reached(forest, table, run, chosen)[1]
    return np.ascontiguousarray(found.T)


def proximities(forest: Ensemble, x: Floats) -> Floats:
    """(rows, rows) Breiman's: the share of the trees in which two rows reach the same leaf."""
    leaf = leaves_of(forest, x)
    size = np.bincount(leaf.ravel())
    code = leaf.ravel().argsort() // leaf.shape[1]
    members = Neighbours(np.arange(len(x), dtype=float), size, code, np.ones(len(code), np.uint8))
    found = np.empty((len(x), len(x)))
    for rows, weights in members._batches(leaf):
        counts = weights._replace(share=np.ones(len(weights.row)))
        found[rows] = counts.by_column(weights.code, len(x)) / leaf.shape[1]
    return found


def _runs(forest: Ensemble, rows: int) -> list[range]:
    count, step = len(forest.grown), max(1, PAIRS_AT_ONCE // max(rows, 1))
    step = min(step, forest.leaves.trees_at_once(max(rows, 1)))
    return [range(first, min(first + step, count)) for first in range(0, count, step)]


def _reached(forest: Ensemble, table: RowTable, run: range, chosen: Bools) -> tuple[Ints, Ints]:
    """The row and the leaf of each chosen pair of (trees, rows)."""
    stop_if_cancelled()
    tile = table.tile(forest.router, run)
    row, tree = tile.pairs(chosen)
    return row, forest.leaf_of_node.take(tile.leaves(row, tree)).astype(np.intp)
