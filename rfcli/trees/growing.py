"""Growing a batch of trees, all of their open nodes at a time."""

from dataclasses import dataclass, fields

import numpy as np

from rfcli.arrays import Array, Floats, Ints
from rfcli.parallel import stop_if_cancelled
from rfcli.trees.assembly import Record, assemble
from rfcli.trees.blocks import WEIGHT_BITS, pad, plan_blocks
from rfcli.trees.candidates import Deck, child_keys, cut_shares, root_keys
from rfcli.trees.categories import Ordered, order_categories
from rfcli.trees.columns import Columns
from rfcli.trees.criteria import Target, choose_criterion
from rfcli.trees.ragged import spans, starts_of
from rfcli.trees.splits import Search, partition
from rfcli.trees.trees import Trees

_FIXED_WEIGHT_BITS = 30
_ROWS_IN_SINGLE_PRECISION = 1 << 21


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
        is_whole = weight.dtype.kind != "f"
        whole = weight if is_whole else _fixed_point(weight)
        ordered = order_categories(self.columns, target, whole, self.seed, trees)
        criterion = choose_criterion(
            target,
            int(whole.sum(axis=1).max()),
            is_whole and self.columns.rows < _ROWS_IN_SINGLE_PRECISION,
        )
        search = Search(ordered.columns, criterion, self.limits.min_samples_leaf)
        draws, nodes = _roots(target, whole, root_keys(self.seed, trees))
        record = Record(len(trees))
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            while len(nodes := self._close_leaves(nodes, draws, target, record)):
                splits, draws = self._split(nodes, draws, search, ordered)
                nodes = _children(nodes, splits, record, self.limits.max_features)
        return assemble(record, self.columns, ordered, target, None if is_whole else weight)

    def _close_leaves(self, nodes: "Nodes", draws: Ints, target: Target, record: Record) -> "Nodes":
        """Record the nodes that cannot split, and return the others."""
        limits = self.limits
        ends = draws.take(nodes.start), draws.take(nodes.start + nodes.size - 1)
        lowest, highest = (
            target.bounded.take(target.index(nodes.tree, e >> WEIGHT_BITS)) for e in ends
        )
        is_open = (lowest != highest) & (nodes.tried < self.columns.features)
        is_open &= nodes.size >= max(limits.min_samples_split, 2 * limits.min_samples_leaf)
        if limits.max_depth is not None:
            is_open &= nodes.depth < limits.max_depth
        leaf = np.flatnonzero(~is_open)
        size = nodes.size.take(leaf)
        record.add_leaves(
            nodes.number.take(leaf), size, draws.take(spans(nodes.start.take(leaf), size))
        )
        return nodes.take(np.flatnonzero(is_open))

    def _split(
        self, nodes: "Nodes", draws: Ints, search: Search, ordered: Ordered
    ) -> tuple["Splits", Ints]:
        """Find each node's split, and move its draws to a new array, grouped by child."""
        slots = self.limits.max_features
        found: list[tuple[Array, ...]] = []
        moved = np.empty(nodes.size.sum(), draws.dtype)
        filled = 0
        for node in plan_blocks(nodes.size, slots):
            stop_if_cancelled()
            size, tree, key = nodes.size.take(node), nodes.tree.take(node), nodes.key.take(node)
            block, packed = pad(draws, nodes.start.take(node), size)
            feature = self.deck.deal(key, nodes.tried.take(node), slots)
            share = None if self.columns.ranked else cut_shares(key, feature)
            cuts = search.best(block, tree, ordered.column_for(tree, feature), share)
            halves = partition(search.columns, block, packed, cuts)
            left_size = halves.left_size.astype(np.intp)
            middle = filled + len(halves.left)
            left_start = filled + starts_of(left_size)
            right_start = middle + starts_of(size - left_size)
            moved[filled:middle] = halves.left
            filled = middle + len(halves.right)
            moved[middle:filled] = halves.right
            found.append(
                (node, cuts.column, cuts.at, halves.next_rank, left_size, left_start, right_start)
            )
        node, *parts = (np.concatenate(part) for part in zip(*found, strict=True))
        place = np.empty_like(node)
        place[node] = np.arange(len(node))
        return Splits(*(part.take(place) for part in parts)), moved


@dataclass(frozen=True)
class Nodes:
    """The open nodes. Their order within a tree does not depend on the other trees."""

    number: Ints
    """In order of creation, over the whole batch."""
    tree: Ints
    key: Array
    depth: Ints
    tried: Ints
    """How many features gave no cut."""
    start: Ints
    """A node's draws are a range of one array, in ascending order of their target."""
    size: Ints

    def __len__(self) -> int:
        return len(self.size)

    def take(self, index: Ints) -> "Nodes":
        return Nodes(*(getattr(self, f.name).take(index, mode="wrap") for f in fields(self)))


@dataclass(frozen=True)
class Splits:
    """(nodes,) A node with no cut has all its draws on the left."""

    column: Ints
    at: Array
    next_rank: Array
    left_size: Ints
    left_start: Ints
    right_start: Ints


def _fixed_point(weight: Floats) -> Ints:
    """Whole weights that total under 2**30 for each tree. None that counts is rounded to 0."""
    share = weight / weight.sum(axis=1, keepdims=True)
    return np.ceil(share * ((1 << _FIXED_WEIGHT_BITS) - weight.shape[1] - 1)).astype(np.int64)


def _roots(target: Target, weight: Ints, keys: Array) -> tuple[Ints, Nodes]:
    if target.y.ndim == 1:
        ascending = weight.take(target.ascending, axis=1, mode="wrap")
    else:
        ascending = np.take_along_axis(weight, target.ascending, axis=1)
    drawn = ascending != 0
    draws = (ascending + (target.ascending << WEIGHT_BITS)).compress(drawn.ravel())
    size = np.count_nonzero(drawn, axis=1)
    tree, zero = np.arange(len(size)), np.zeros(len(size), np.int32)
    return draws, Nodes(tree, tree, keys, zero, zero, starts_of(size), size)


def _pairs(left: Array, right: Array) -> Array:
    both = np.empty(2 * len(left), left.dtype)
    both[0::2], both[1::2] = left, right
    return both


def _children(nodes: Nodes, splits: Splits, record: Record, slots: int) -> Nodes:
    """The children of the nodes that split, then the other nodes, to try further features."""
    has_split = splits.left_size < nodes.size
    unsplit = None
    if not has_split.all():
        again = np.flatnonzero(~has_split)
        unsplit = nodes.take(again)
        unsplit.tried[:] += slots
        unsplit.start[:] = splits.left_start.take(again)
        split = np.flatnonzero(has_split)
        nodes = nodes.take(split)
        splits = Splits(*(getattr(splits, f.name).take(split) for f in fields(splits)))
    right_size = nodes.size - splits.left_size
    tree, depth = _pairs(nodes.tree, nodes.tree), nodes.depth + 1
    number = record.add_splits(
        nodes.number,
        tree,
        splits.column,
        splits.at,
        splits.next_rank,
        right_size > splits.left_size,
    )
    children = Nodes(
        number=number,
        tree=tree,
        key=child_keys(nodes.key),
        depth=_pairs(depth, depth),
        tried=np.zeros(len(tree), np.int32),
        start=_pairs(splits.left_start, splits.right_start),
        size=_pairs(splits.left_size, right_size),
    )
    if unsplit is None:
        return children
    return Nodes(
        *(np.concatenate([getattr(n, f.name) for n in (children, unsplit)]) for f in fields(Nodes))
    )
