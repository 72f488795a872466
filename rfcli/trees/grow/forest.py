"""Growing many independent trees, a batch to a task."""

from dataclasses import dataclass

import numpy as np

from rfcli.arrays import Floats
from rfcli.errors import InputError
from rfcli.parallel import Progress
from rfcli.trees.bags import Bags
from rfcli.trees.constants import ROWS_PER_BATCH, SECONDS_TO_SEARCH_A_CELL, SECONDS_WORTH_A_JOB
from rfcli.trees.grow.grower import Grower
from rfcli.trees.grow.thresholds import Batch, joined_batches
from rfcli.trees.ragged import equal_slices
from rfcli.trees.response import Response
from rfcli.trees.trees import Trees
from rfcli.workers import shared_map

MAX_NODES = 4_000_000_000
_BYTES_PER_NODE = 21


@dataclass(frozen=True)
class ForestBuilder:
    """Trees that differ only by their number."""

    grower: Grower
    target: Response
    bags: Bags
    row_weight: Floats | None
    trees: range

    def grow(self, jobs: int, progress: Progress | None = None) -> Trees:
        self._check_size()
        seconds, columns = self._seconds(), self.grower.columns
        jobs = max(1, min(jobs, int(seconds / SECONDS_WORTH_A_JOB)))
        grown = shared_map(self._grow_batch, self._batches(jobs), jobs, seconds)
        parts: list[Batch] = []
        for part in grown:
            parts.append(part)
            if progress:
                progress(sum(len(each.trees) for each in parts), len(self.trees))
        return joined_batches(parts, columns)

    def _grow_batch(self, batch: slice) -> Batch:
        trees = self.trees[batch]
        weight = self.bags.weights(trees, self.row_weight)
        return self.grower.grow(self.target, trees, weight)

    def _batches(self, jobs: int) -> list[slice]:
        """Equal batches, as large as memory allows, in a number that the jobs can share evenly."""
        # Each tree has its own copy of every category.
        bulk = max(1, np.count_nonzero(self.grower.columns.levels) / 8)
        trees, largest = len(self.trees), max(1, int(ROWS_PER_BATCH / bulk / self.bags.rows))
        count = min(trees, -(-trees // (largest * jobs)) * jobs)
        return equal_slices(trees, count)

    def _seconds(self) -> float:
        """A rough guess, which only decides how the work is shared."""
        limits, draws = self.grower.limits, self.bags.rows * self.bags.fraction
        depth = min(int(draws).bit_length(), limits.max_depth or 64)
        cells = self.bags.rows + draws * depth * (limits.max_features + 1)
        return len(self.trees) * cells * SECONDS_TO_SEARCH_A_CELL

    def _check_size(self) -> None:
        limits = self.grower.limits
        leaves = self.bags.rows * self.bags.fraction / limits.min_samples_leaf
        nodes = 2 * len(self.trees) * min(leaves, 2 ** min(limits.max_depth or 64, 64))
        if nodes > MAX_NODES:
            raise InputError.of(
                "fit.too_many_nodes", trees=len(self.trees), rows=self.bags.rows, nodes=nodes,
                gigabytes=nodes * _BYTES_PER_NODE / 1e9, limit=MAX_NODES,
            )  # fmt: skip
