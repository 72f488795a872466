"""From the record of a batch's growth to finished trees."""

import numpy as np

from rfcli.arrays import Array, Bools, Floats, Ints
from rfcli.trees.blocks import WEIGHT_BITS
from rfcli.trees.categories import Ordered
from rfcli.trees.columns import Columns
from rfcli.trees.criteria import Target
from rfcli.trees.ragged import narrowed, spans, starts_of
from rfcli.trees.trees import LARGEST, Trees


class Record:
    """Nodes are numbered as they are made: the roots, then two children for each split."""

    def __init__(self, trees: int) -> None:
        self.trees = self.nodes = trees
        self.tree_of_node = [np.arange(trees, dtype=np.uint16)]
        self.splits: list[tuple[Array, ...]] = []
        self.leaves: list[tuple[Array, ...]] = []

    def add_splits(
        self,
        node: Ints,
        child_tree: Ints,
        column: Ints,
        at: Array,
        above: Array,
        right_larger: Bools,
    ) -> Ints:
        """Returns the children's numbers."""
        self.splits.append((node, column.astype(np.int32), at, above, right_larger))
        self.tree_of_node.append(child_tree.astype(np.uint16))
        self.nodes += len(child_tree)
        return np.arange(self.nodes - len(child_tree), self.nodes)

    def add_leaves(self, node: Ints, size: Ints, draws: Ints) -> None:
        self.leaves.append((node, size, draws))


def assemble(
    record: Record, columns: Columns, ordered: Ordered, target: Target, weight: Floats | None
) -> Trees:
    """Put the nodes tree after tree. `weight` (trees, rows) replaces the draws' rounded ones."""
    tree_of_node = np.concatenate(record.tree_of_node)
    by_tree = tree_of_node.argsort(kind="stable")
    place = np.empty_like(by_tree)
    place[by_tree] = np.arange(len(place))
    size = np.diff(
        tree_of_node.take(by_tree).searchsorted(np.arange(record.trees + 1, dtype=np.uint16))
    )
    feature, threshold, jump, blank_right = _splits(record, place, ordered)
    leaves = _leaves(record, by_tree.compress(jump == 0), size // 2 + 1, target, weight)
    return Trees(
        max(1, target.classes), columns.levels, narrowed(size), ordered.place,
        feature, threshold, jump, blank_right, *leaves
    )  # fmt: skip


def _splits(record: Record, place: Ints, ordered: Ordered) -> tuple[Ints, Floats, Ints, Bools]:
    feature = np.zeros(len(place), ordered.feature_of.dtype)
    threshold = np.full(len(place), np.inf)
    blank_right = np.zeros(len(place), bool)
    if not record.splits:
        return feature, threshold, np.zeros(len(place), np.uint8), blank_right
    node, column, at, above, right_larger = map(np.concatenate, zip(*record.splits, strict=True))
    node, column = place.take(node), column.astype(np.intp)
    distance = narrowed(place[record.trees :: 2] - node + 1)
    jump = np.zeros(len(place), distance.dtype)
    jump[node] = distance - 1
    feature[node] = ordered.feature_of.take(column)
    threshold[node] = _thresholds(ordered.columns, column, at, above)
    blank_right[node] = _blank_sides(ordered.columns, column, right_larger)
    return feature, threshold, jump, blank_right


def _thresholds(columns: Columns, column: Ints, at: Array, above: Array) -> Floats:
    """The midpoint; or the lower value, where no number lies strictly between the two."""
    if not columns.ranked:
        return at
    first = columns.first_value.take(column)
    low, high = columns.values.take(first + at), columns.values.take(first + above)
    middle = low / 2 + high / 2
    odd = np.flatnonzero((middle >= high) | (middle < low))
    middle[odd] = np.where(high[odd] == np.inf, LARGEST, low[odd])
    return middle


def _blank_sides(columns: Columns, column: Ints, right_larger: Bools) -> Bools:
    """Blanks go where the search put them; for a feature that had none, to the larger child."""
    has_twin = columns.twin >= 0
    if not has_twin.any():
        return right_larger
    is_twin = np.zeros(len(has_twin), bool)
    is_twin[columns.twin[has_twin]] = True
    return has_twin.take(column) | (right_larger & ~is_twin.take(column))


def _leaves(
    record: Record, in_order: Ints, leaves_per_tree: Ints, target: Target, real: Floats | None
) -> tuple[Array, Ints, Ints, Floats]:
    node, size, draws = map(np.concatenate, zip(*record.leaves, strict=True))
    entry_of_node = np.empty(record.nodes, np.intp)
    entry_of_node[node] = np.arange(len(node))
    recorded = entry_of_node.take(in_order)
    start, size = starts_of(size).take(recorded), size.take(recorded)
    draws = draws.take(spans(start, size))
    row, first = draws >> WEIGHT_BITS, starts_of(size)
    tree = row[:0]
    if real is not None or target.y.ndim > 1:
        tree = np.arange(record.trees).repeat(leaves_per_tree).repeat(size)
    weight = draws.astype(np.int32) if real is None else real.take(row + tree * real.shape[1])
    total = _run_sums(weight, first)
    index = target.index(tree, row)
    if target.classes:
        entries = _class_shares(target.bounded.take(index), weight, first, total)
    else:
        one = np.ones(len(size), np.uint8)
        entries = one, one - 1, _means(target, index, weight, first, size, total)
    return total.astype(np.float32 if real is None else np.float64), *entries


def _run_sums(values: Array, first: Ints) -> Array:
    """Sums of the runs that begin at `first`: [1, 2, 3, 4, 5] and [0, 3] give [6, 9]."""
    if values.dtype.kind == "f":
        return np.add.reduceat(values, first)
    running = values.cumsum(dtype=np.int64)
    return np.diff(running.take(first) - values.take(first), append=running[-1])


def _class_shares(y: Ints, weight: Array, first: Ints, total: Array) -> tuple[Ints, Ints, Floats]:
    """A leaf's draws are in class order, so each run of one class is an entry."""
    opens_leaf = np.zeros(len(y), bool)
    opens_leaf[first] = True
    opens_entry = opens_leaf.copy()
    opens_entry[1:] |= y[1:] != y[:-1]
    entry = np.flatnonzero(opens_entry)
    if len(entry) == len(first):
        return np.ones(len(first), np.uint8), y.take(first), np.ones(len(first))
    count = np.diff(np.flatnonzero(opens_leaf.take(entry)), append=len(entry))
    return narrowed(count), y.take(entry), _run_sums(weight, entry) / total.repeat(count)


def _means(
    target: Target, index: Ints, weight: Array, first: Ints, size: Ints, total: Array
) -> Floats:
    y = target.y.take(index)
    leaf = np.arange(len(first)).repeat(size)
    if target.curvature is not None:
        curvature = np.bincount(leaf, target.curvature.take(index) * weight)
        return np.bincount(leaf, y * weight) / np.maximum(curvature, 1e-150)
    # Measured from the leaf's first target, so that a pure leaf holds exactly that.
    lowest = y.take(first)
    y -= lowest.take(leaf)
    return lowest + np.bincount(leaf, y * weight) / total
