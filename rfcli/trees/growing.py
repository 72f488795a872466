"""Growing a batch of trees, all of their open nodes at a time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rfcli.arrays import Array, Floats, Ints
from rfcli.memory import reuse_freed_memory
from rfcli.parallel import stop_if_cancelled
from rfcli.trees.assembly import Record
from rfcli.trees.blocks import pad, similar_runs
from rfcli.trees.categories import Ordered, order_categories
from rfcli.trees.columns import Columns
from rfcli.trees.criteria import choose_criterion
from rfcli.trees.deck import Deck, cut_shares
from rfcli.trees.draws import Draws
from rfcli.trees.frontier import Frontier, Limits, Nodes, roots
from rfcli.trees.leaves import Bag
from rfcli.trees.partition import Splits, partition
from rfcli.trees.splits import Search
from rfcli.trees.target import Target
from rfcli.trees.trees import Trees
from rfcli.trees.waiting import Waiting

_FIXED_WEIGHT_BITS = 30
_ROWS_IN_SINGLE_PRECISION = 1 << 21
_CELLS_WORTH_A_BLOCK = 40_000
_UFUNC_BUFFER = 1024
"""NumPy copies broadcast lists that are shorter than its buffer, so a small one is quicker."""
_BLOCK_CELLS = 1 << 20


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
        The trees have yet to pass through `with_thresholds`.
        """
        reuse_freed_memory()
        real = weight if weight.dtype.kind == "f" else None
        whole = weight if real is None else _fixed_point(real)
        ordered = order_categories(self.columns, target, whole, self.seed, trees)
        is_small = real is None and self.columns.rows < _ROWS_IN_SINGLE_PRECISION
        criterion = choose_criterion(target, int(whole.sum(axis=1).max()), is_small)
        search = Search(ordered.columns, criterion, self.limits.min_samples_leaf)
        draws, size = Draws.of(target, whole)
        nodes = roots(size, self.deck.root_keys(trees))
        frontier = Frontier(draws, target, self.limits, self.columns.features)
        record, waiting = Record(nodes, ordered), Waiting(self.limits.max_features)
        nodes = frontier.of_roots(nodes)
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            np.setbufsize(_UFUNC_BUFFER)
            while len(nodes := waiting.exchange(nodes)):
                splits = list(self._split(nodes, draws, search, ordered))
                record.add(nodes, splits)
                left_size = np.concatenate([part.left_size for part in splits])
                nodes = frontier.of_children(nodes, left_size)
            return record.trees(Bag(draws, target, real))

    def _split(
        self, nodes: Nodes, draws: Draws, search: Search, ordered: Ordered
    ) -> Iterator[Splits]:
        slots, hand = self.limits.max_features, self.deck.hands(nodes.key, nodes.tried)
        most, worth = _BLOCK_CELLS // (slots + 1), _CELLS_WORTH_A_BLOCK // (slots + 1)
        for run in similar_runs(nodes.size, most, worth):
            stop_if_cancelled()
            tree, start = nodes.tree[run], nodes.start[run]
            block = pad(draws, start, nodes.size[run], slots)
            feature = self.deck.deal(hand[run], slots)
            share = None if self.columns.ranked else cut_shares(nodes.key[run], feature)
            cuts = search.best(block, tree, ordered.column_for(tree, feature), share)
            yield partition(draws.packed, start, block, cuts)


def _fixed_point(weight: Floats) -> Ints:
    """Whole weights that total under 2**30 for each tree. None that counts is rounded to 0."""
    scale = ((1 << _FIXED_WEIGHT_BITS) - weight.shape[1] - 1) / weight.sum(axis=1, keepdims=True)
    return np.ceil(weight * scale).astype(np.int64)
