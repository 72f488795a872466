"""Growing many Newton trees on the same rows at once, level by level, from histograms.

Rows are never sorted or moved: each carries, for every tree, the number of the node that it is in.
A row that a tree does not learn from has no weight there, and is routed along with the others.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rfcli.arrays import Array, Bools, Floats, Ints
from rfcli.randomness import scramble, stream
from rfcli.trees.constants import HISTOGRAM_BINS, HISTOGRAM_CELLS, HISTOGRAM_ROWS
from rfcli.trees.histogram.bins import Bins
from rfcli.trees.histogram.sums import PackedSums, histograms

_LEAST_PENALTY = 1e-3
"""In the search, so that a side with no curvature cannot win."""
_PRIOR_ROWS = 10
"""A level's effect is shrunk as if it had this many more rows with none."""
_HANDICAP_PER_LEVEL = 0.1
"""Ordering a category gains by chance in step with its levels, so its gains are cut likewise."""
_FACTOR_CELLS = 1 << 18


@dataclass(frozen=True)
class Growth:
    """The limits and the randomness of one tree."""

    max_depth: int | None
    min_samples_split: int
    min_samples_leaf: int
    max_features: int
    penalty: float
    split_noise: float


class GrownNodes(NamedTuple):
    """(nodes,) Of some trees, level after level. The first nodes are the roots."""

    tree: Ints
    left: Ints
    """The left child, which the right one follows; a leaf is its own."""
    cut: Ints
    """The last bin, in the tree's own order, that goes left."""
    rows: Ints
    value: Floats
    """The Newton step; 0 at an inner node."""
    place: Ints
    """(trees, category bins) The number that each bin has in the tree's own order."""


class _Open(NamedTuple):
    """The nodes that may split."""

    node: Ints
    key: Array
    """(nodes,) A hash of the path, so that no tree depends on those grown beside it."""
    sums: Ints
    """(nodes, bins) Packed, over the rows left of a cut after each bin."""


class HistogramGrower:
    def __init__(self, bins: Bins, growth: Growth, seed: int) -> None:
        self.bins, self.growth, self.rows = bins, growth, bins.by_column.shape[1]
        self.sums = PackedSums(
            np.asarray(stream(seed, "dither").uniform(0, 0.999, self.rows), "f4")
        )
        self.factors = _gain_factors(bins, growth, seed)
        self.salt = stream(seed, "keys").integers(2**64, dtype=np.uint64)
        self.depth = min(growth.max_depth or self.rows, self.rows)
        self.most_leaves = max(
            1, min(2 ** min(self.depth, 40), self.rows // growth.min_samples_leaf)
        )

    @property
    def trees_at_once(self) -> int:
        by_bins = HISTOGRAM_BINS // (self.most_leaves * len(self.bins))
        return max(1, min(HISTOGRAM_ROWS // self.rows, by_bins))

    def grow(
        self, first_tree: int, gradient: Array, curvature: Array, counted: Bools
    ) -> tuple[GrownNodes, Ints]:
        """The nodes, and each row's leaf. Arrays are (trees, rows), and 0 where not `counted`."""
        batch = _Batch(self, gradient, curvature, counted)
        keys = scramble(
            np.arange(len(gradient), dtype=np.uint64) + self.salt + np.uint64(first_tree)
        )
        nodes = batch.roots(keys)
        for depth in range(1, self.depth + 1):
            if not len(nodes.node) or not len(split := batch.split(nodes)):
                break
            batch.route()
            if depth < self.depth:
                nodes = batch.children(nodes, split)
        return batch.grown(gradient, curvature), batch.node_of_row


def _gain_factors(bins: Bins, growth: Growth, seed: int) -> Array:
    """(draws, bins) A node's key picks the draw by which its gains are multiplied.

    A factor is 0 where there is no cut or the feature is not tried, and otherwise lognormal.
    """
    factor = (~np.isnan(bins.threshold)).astype(np.float32)
    levels = np.bincount(bins.column).take(bins.column)[bins.first_category_bin :]
    factor[bins.first_category_bin :] /= 1 + _HANDICAP_PER_LEVEL * np.maximum(levels - 2, 0)
    features, random = len(bins.levels), stream(seed, "candidates")
    if growth.max_features >= features and not growth.split_noise:
        return factor[None]
    draws = int(np.clip(_FACTOR_CELLS // len(bins), 32, 512))
    tried = random.random((draws, features)).argsort(axis=1) < growth.max_features
    noise = np.exp(growth.split_noise * random.standard_normal((draws, len(bins)), np.float32))
    return noise * factor * tried.take(bins.feature.take(bins.column), axis=1)


class _Batch:
    """Some trees as they grow. Their nodes are numbered together, in the order of their making."""

    def __init__(
        self, grower: HistogramGrower, gradient: Array, curvature: Array, counted: Bools
    ) -> None:
        self.grower, self.bins, self.sums, self.counted = grower, grower.bins, grower.sums, counted
        self.packed, unit = self.sums.pack(gradient, curvature, counted)
        self.penalty = unit * np.float32(max(grower.growth.penalty, _LEAST_PENALTY))
        self.trees = self.count = len(gradient)
        most = 2 * self.trees * grower.most_leaves
        self.tree, self.left = np.arange(most), np.arange(most)
        self.cut = np.full(most, len(self.bins), np.min_scalar_type(len(self.bins)))
        self.column_start = np.zeros(most, np.intp)
        self.total = np.empty(most, np.int64)
        self.total[: self.trees] = self.packed.sum(axis=1)
        self.node_of_row = np.arange(self.trees).repeat(grower.rows).reshape(self.trees, -1)
        self.row = np.arange(grower.rows)
        self.order = np.empty((self.trees, 0), np.intp)
        """(trees, category bins) Each tree's bins in its own order, counted from the first."""
        self.place: Array = np.empty((self.trees, 0), self.cut.dtype)

    def roots(self, keys: Array) -> _Open:
        root = np.arange(self.trees)
        counts = self._histograms(self.counted, self.node_of_row * len(self.bins), self.trees)
        if self.bins.first_category_bin < len(self.bins):
            self._order_levels(counts)
        nodes = _Open(root, keys, self._cumulative(counts, root))
        may_split = self._may_split(root)
        return nodes if may_split.all() else _Open(*(each[may_split] for each in nodes))

    def split(self, nodes: _Open) -> Ints:
        """Make the children of the nodes that have a cut, and give those nodes' indices."""
        cut, gain = self._best_cuts(nodes)
        split = (gain > 0).nonzero()[0]
        parent, cut = nodes.node.take(split), cut.take(split)
        children = slice(self.count, self.count + 2 * len(split))
        self.left[parent], self.cut[parent] = np.arange(children.start, children.stop, 2), cut
        self.column_start[parent] = self.bins.column.take(cut) * self.grower.rows
        total = self.total[children]
        total[0::2] = nodes.sums[split, cut]
        total[1::2] = self.total.take(parent) - total[0::2]
        self.tree[children], self.count = self.tree.take(parent).repeat(2), children.stop
        return split

    def route(self) -> None:
        node = self.node_of_row
        cell = self.column_start.take(node, mode="wrap")
        cell += self.row
        code = self.bins.by_column.take(cell, mode="wrap")
        if self.place.size:
            np.add(code, np.arange(0, self.place.size, len(self.bins))[:, None], out=cell)
            code = self.place.take(cell, mode="wrap")
        self.node_of_row = self.left.take(node, mode="wrap", out=cell)
        self.node_of_row += code > self.cut.take(node, mode="wrap")

    def children(self, nodes: _Open, split: Ints) -> _Open:
        """Only the smaller child of each split is counted."""
        left, rows = (
            self.left.take(nodes.node.take(split)),
            self.sums.count(self.total[: self.count]),
        )
        is_right_smaller = rows.take(left + 1) < rows.take(left)
        small, large = left + is_right_smaller, left + ~is_right_smaller
        alive = self._may_split(large).nonzero()[0]
        small, large, split = small.take(alive), large.take(alive), split.take(alive)
        offset = np.full(self.count, -1)
        offset[small] = np.arange(0, len(small) * len(self.bins), len(self.bins))
        offset = offset.take(self.node_of_row, mode="wrap")
        of_small = self._cumulative(
            self._histograms((offset >= 0) & self.counted, offset, len(small)), small
        )
        kept, key = self._may_split(small).nonzero()[0], nodes.key.take(split)
        sums = np.empty((len(large) + len(kept), len(self.bins)), np.int64)
        nodes.sums.take(split, axis=0, mode="wrap", out=sums[: len(large)])
        sums[: len(large)] -= of_small
        of_small.take(kept, axis=0, mode="wrap", out=sums[len(large) :])
        keys = np.concatenate([key + np.uint64(1), key.take(kept) + np.uint64(2)])
        return _Open(np.concatenate([large, small.take(kept)]), scramble(keys), sums)

    def grown(self, gradient: Array, curvature: Array) -> GrownNodes:
        """Leaves are summed again, without the rounding of the search."""
        leaf, count = self.node_of_row.ravel(), self.count
        above, below = (np.bincount(leaf, each.ravel(), count) for each in (gradient, curvature))
        return GrownNodes(
            tree=self.tree[:count].copy(),
            left=self.left[:count].copy(),
            cut=self.cut[:count].copy(),
            rows=self.sums.count(self.total[:count]),
            value=above / (below + self.grower.growth.penalty),
            place=self.place[:, self.bins.first_category_bin :].copy(),
        )

    def _may_split(self, node: Ints) -> Bools:
        growth = self.grower.growth
        fewest = max(growth.min_samples_split, 2 * growth.min_samples_leaf)
        return self.sums.count(self.total.take(node)) >= fewest

    def _histograms(self, wanted: Bools, offset: Ints, nodes: int) -> Ints:
        """(nodes, bins) Of the `wanted` (trees, rows), given where each one's node begins."""
        chosen, rows = wanted.ravel().nonzero()[0], self.grower.rows
        row = chosen - chosen // rows * rows if self.trees > 1 else chosen
        offset, packed = offset.take(chosen, mode="wrap"), self.packed.take(chosen, mode="wrap")
        counts = histograms(self.bins.by_row, row, offset, packed, nodes * len(self.bins))
        return counts.reshape(nodes, len(self.bins))

    def _order_levels(self, of_roots: Ints) -> None:
        """By each level's shrunk Newton step, on the rows that its tree learns from."""
        first, total = self.bins.first_category_bin, self.total[: self.trees, None]
        prior = _PRIOR_ROWS * self.sums.curvature(total) / np.maximum(self.sums.count(total), 1)
        effect = of_roots[:, first:] / (self.sums.curvature(of_roots[:, first:]) + prior + 1)
        self.order = np.lexsort((effect, np.broadcast_to(self.bins.column[first:], effect.shape)))
        self.place = np.empty(of_roots.shape, self.cut.dtype)
        self.place[:, :first], self.place[:, first:] = (
            np.arange(first),
            self.order.argsort(axis=1) + first,
        )

    def _cumulative(self, counts: Ints, node: Ints) -> Ints:
        """Running sums within each column, in place and in each tree's order."""
        if self.order.size:
            first = self.bins.first_category_bin
            order = self.order.take(self.tree.take(node), axis=0)
            counts[:, first:] = counts.take(
                order + np.arange(first, counts.size, counts.shape[1])[:, None]
            )
        # Every column sums to the node's total, so taking that off starts the next one afresh.
        counts[:, self.bins.first[1:]] -= self.total.take(node)[:, None]
        return counts.cumsum(axis=1, out=counts)

    def _best_cuts(self, nodes: _Open) -> tuple[Ints, Array]:
        factors, min_leaf = self.grower.factors, self.grower.growth.min_samples_leaf
        total = self.total.take(nodes.node)[:, None]
        penalty = self.penalty.take(self.tree.take(nodes.node))[:, None]
        draw = (nodes.key % np.uint64(len(factors))).astype(np.intp)
        cut, best = np.empty(len(total), np.intp), np.empty(len(total), np.float32)
        step = max(1, HISTOGRAM_CELLS // len(self.bins))
        for start in range(0, len(total), step):
            some = slice(start, start + step)
            gain = self.sums.gains(nodes.sums[some], total[some], penalty[some], min_leaf)
            gain *= factors if len(factors) == 1 else factors.take(draw[some], axis=0)
            cut[some] = at = gain.argmax(axis=1)
            best[some] = gain[np.arange(len(at)), at]
        return cut, best
