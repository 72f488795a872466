"""Growing a batch of trees, all of their open nodes at a time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rfcli.arrays import Array, Floats, Ints
from rfcli.memory import reuse_freed_memory
from rfcli.parallel import stop_if_cancelled
from rfcli.trees.columns import Columns
from rfcli.trees.constants import BLOCK_CELLS, CELLS_WORTH_A_BLOCK, UFUNC_BUFFER
from rfcli.trees.draws import Draws
from rfcli.trees.grow.assembly import SplitLog
from rfcli.trees.grow.categories import Ordered, order_categories
from rfcli.trees.grow.frontier import Frontier, Limits, Nodes, roots
from rfcli.trees.grow.leaves import InBagRows
from rfcli.trees.grow.partition import Splits, partition
from rfcli.trees.grow.sampler import FeatureSampler, cut_shares
from rfcli.trees.grow.scheduler import NodeScheduler
from rfcli.trees.grow.thresholds import Batch
from rfcli.trees.response import Response
from rfcli.trees.search.blocks import pad, similar_runs
from rfcli.trees.search.criteria import choose_criterion
from rfcli.trees.search.splits import Search

_FIXED_WEIGHT_BITS = 30
_ROWS_IN_SINGLE_PRECISION = 1 << 21


@dataclass(frozen=True)
class Grower:
    """Cuts are exact on ranked columns, and random on columns of values."""

    columns: Columns
    limits: Limits
    seed: int
    sampler: FeatureSampler

    @classmethod
    def of(cls, columns: Columns, limits: Limits, seed: int) -> "Grower":
        return cls(columns, limits, seed, FeatureSampler.of(seed, columns.features))

    def grow(self, target: Response, trees: range, weight: Array) -> Batch:
        """Grow the trees with these numbers, on the rows where `weight` (trees, rows) is not 0.

        Whole weights are used as they are. Others are rounded for the search, but not in leaves.
        """
        reuse_freed_memory()
        real = weight if weight.dtype.kind == "f" else None
        whole = weight if real is None else _fixed_point(real)
        ordered = order_categories(self.columns, target, whole, self.seed, trees)
        is_small = real is None and self.columns.rows < _ROWS_IN_SINGLE_PRECISION
        criterion = choose_criterion(target, int(whole.sum(axis=1).max()), is_small)
        search = Search(ordered.columns, criterion, self.limits.min_samples_leaf)
        draws, size = Draws.of(target, whole)
        nodes = roots(size, self.sampler.root_keys(trees))
        frontier = Frontier(draws, target, self.limits, self.columns.features)
        log, scheduler = SplitLog(nodes, ordered), NodeScheduler(self.limits.max_features)
        nodes = frontier.of_roots(nodes)
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            np.setbufsize(UFUNC_BUFFER)
            while len(nodes := scheduler.next_nodes(nodes)):
                splits = list(self._split(nodes, draws, search, ordered))
                log.add(nodes, splits)
                left_size = np.concatenate([part.left_size for part in splits])
                nodes = frontier.of_children(nodes, left_size)
            return log.batch(InBagRows(draws, target, real))

    def _split(
        self, nodes: Nodes, draws: Draws, search: Search, ordered: Ordered
    ) -> Iterator[Splits]:
        slots, untried = self.limits.max_features, self.sampler.starts(nodes.key, nodes.tried)
        most, worth = BLOCK_CELLS // (slots + 1), CELLS_WORTH_A_BLOCK // (slots + 1)
        for run in similar_runs(nodes.size, most, worth):
            stop_if_cancelled()
            tree, start = nodes.tree[run], nodes.start[run]
            block = pad(draws, start, nodes.size[run], slots)
            feature = self.sampler.sample(untried[run], slots)
            share = None if self.columns.ranked else cut_shares(nodes.key[run], feature)
            cuts = search.best(block, ordered.column_for(tree, feature), share)
            yield partition(draws.packed, start, block, cuts)


def _fixed_point(weight: Floats) -> Ints:
    """Whole weights that total under 2**30 for each tree. None that counts is rounded to 0."""
    scale = ((1 << _FIXED_WEIGHT_BITS) - weight.shape[1] - 1) / weight.sum(axis=1, keepdims=True)
    return np.ceil(weight * scale).astype(np.int64)
