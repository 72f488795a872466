"""Growing a batch of trees, all of their open nodes at a time."""

from dataclasses import dataclass

import numpy as np

from rfcli.arrays import Array, Floats, Ints
from rfcli.memory import reuse_freed_memory
from rfcli.parallel import stop_if_cancelled
from rfcli.trees.assembly import Record
from rfcli.trees.blocks import WEIGHT_BITS, descending, pad, similar_runs
from rfcli.trees.categories import Ordered, order_categories
from rfcli.trees.columns import Columns
from rfcli.trees.criteria import Target, choose_criterion
from rfcli.trees.deck import Deck, cut_shares
from rfcli.trees.frontier import Nodes, children, roots
from rfcli.trees.leaves import summarise
from rfcli.trees.partition import Partition
from rfcli.trees.splits import Search
from rfcli.trees.trees import Trees
from rfcli.trees.waiting import Waiting

_FIXED_WEIGHT_BITS = 30
_ROWS_IN_SINGLE_PRECISION = 1 << 21
_CELLS_WORTH_A_BLOCK = 40_000
_UFUNC_BUFFER = 1024
"""NumPy copies broadcast lists that are shorter than its buffer, so a small one is quicker."""
_BLOCK_CELLS = 1 << 20


@dataclass(frozen=True)
class Limits:
    """Sizes count distinct rows, however often a bag drew them."""

    max_features: int
    max_depth: int | None = None
    min_samples_split: int = 2
    min_samples_leaf: int = 1


@dataclass(frozen=True)
class Grower:
    """Cuts are exact on ranked columns, and random on columns of values."""

    columns: Columns
    limits: Limits
    seed: int
    deck: Deck

    @classmethod
    def of(cls, columns: Columns, limits: Limits, seed: int) -> "Grower":
        return cls(columns, limits, seed, Deck.shuffled(seed, columns.features))

    def grow(self, target: Target, trees: range, weight: Array) -> Trees:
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
        draws, nodes = roots(target, whole, self.deck.root_keys(trees))
        record = Record(nodes, ordered)
        waiting = Waiting(self.limits.max_features)
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            np.setbufsize(_UFUNC_BUFFER)
            while True:
                leaves, nodes = self._sort_out(nodes, draws, target)
                record.add_leaves(leaves, summarise(leaves, draws, target, real))
                nodes, draws = waiting.exchange(nodes, draws)
                if not len(nodes):
                    return record.trees(max(1, target.classes))
                partition = self._split(nodes, draws, search, ordered)
                splits, draws = partition.splits(), partition.draws
                record.add_splits(nodes, splits)
                nodes = children(
                    nodes, splits.left_size, partition.middle, self.limits.max_features
                )

    def _sort_out(self, nodes: Nodes, draws: Ints, target: Target) -> tuple[Nodes, Nodes]:
        """The nodes that cannot split; and the others, largest first."""
        limits = self.limits
        is_open = nodes.size >= max(limits.min_samples_split, 2 * limits.min_samples_leaf)
        is_open &= nodes.tried < self.columns.features
        if limits.max_depth is not None:
            is_open &= nodes.depth < limits.max_depth
        large = is_open.nonzero()[0]
        tree, start, size = nodes.tree.take(large), nodes.start.take(large), nodes.size.take(large)
        # Draws are in order of their target, so a node is pure if its first and last agree.
        first, last = (
            target.bounded.take(target.index(tree, draws.take(end) >> WEIGHT_BITS))
            for end in (start, start + size - 1)
        )
        is_open[large] = is_mixed = first != last
        mixed = is_mixed.nonzero()[0]
        by_size = large.take(mixed.take(descending(size.take(mixed))))
        return nodes.take((~is_open & (nodes.size > 0)).nonzero()[0]), nodes.take(by_size)

    def _split(self, nodes: Nodes, draws: Ints, search: Search, ordered: Ordered) -> Partition:
        slots, partition = self.limits.max_features, Partition(nodes.size)
        most, worth = _BLOCK_CELLS // (slots + 1), _CELLS_WORTH_A_BLOCK // (slots + 1)
        for run in similar_runs(nodes.size, most, worth):
            stop_if_cancelled()
            tree, key = nodes.tree[run], nodes.key[run]
            block = pad(draws, nodes.start[run], nodes.size[run], slots)
            feature = self.deck.deal(key, nodes.tried[run], slots)
            share = None if self.columns.ranked else cut_shares(key, feature)
            partition.add(block, search.best(block, tree, ordered.column_for(tree, feature), share))
        return partition


def _fixed_point(weight: Floats) -> Ints:
    """Whole weights that total under 2**30 for each tree. None that counts is rounded to 0."""
    scale = ((1 << _FIXED_WEIGHT_BITS) - weight.shape[1] - 1) / weight.sum(axis=1, keepdims=True)
    return np.ceil(weight * scale).astype(np.int64)
