"""From the record of a batch's growth to finished trees."""

import numpy as np

from rfcli.arrays import Array, Floats, Ints
from rfcli.trees.categories import Ordered
from rfcli.trees.columns import Columns
from rfcli.trees.frontier import Nodes
from rfcli.trees.leaves import Leaves
from rfcli.trees.partition import Splits
from rfcli.trees.ragged import narrowed, spans, starts_of
from rfcli.trees.trees import LARGEST, Trees


class Record:
    """Splits and leaves by seat. Dropping the empty seats leaves the nodes in their final order."""

    def __init__(self, roots: Nodes, ordered: Ordered) -> None:
        self.ordered = ordered
        self.bounds = np.append(roots.seat, 2 * roots.size.sum())
        self.splits: list[tuple[Array, ...]] = []
        self.leaves: list[tuple[Array, ...]] = []

    def add_leaves(self, nodes: Nodes, leaves: Leaves | None) -> None:
        if leaves:
            self.leaves.append((nodes.seat.copy(), *leaves))

    def add_splits(self, nodes: Nodes, splits: Splits) -> None:
        # Blanks go where the search put them; where it met none, to the larger child.
        right_larger = nodes.size > 2 * splits.left_size
        arrays = (
            nodes.seat.copy(),
            nodes.room.copy(),
            self.ordered.feature_of.take(splits.column),
            _thresholds(self.ordered.columns, splits),
            splits.blank_side + right_larger > 0,
        )
        has_cut = splits.left_size < nodes.size
        self.splits.append(arrays if has_cut.all() else tuple(a.compress(has_cut) for a in arrays))

    def trees(self, outputs: int) -> Trees:
        leaf_seat, *leaves = _joined(self.leaves)
        seat, room, *splits = _joined(self.splits) or [leaf_seat[:0]] * 5
        seat, leaf_seat = seat.astype(np.intp), leaf_seat.astype(np.intp)
        node_at = np.zeros(self.bounds[-1] + 1, np.int32)
        node_at[1:][seat] = node_at[1:][leaf_seat] = 1
        node_at.cumsum(out=node_at)
        node, count = node_at.take(seat).astype(np.intp), int(node_at[-1])
        distance = narrowed(node_at.take(room) - node + 1) - 1

        def per_node(values: Array, at_leaves: float, kind: np.dtype | type) -> Array:
            spread = np.full(count, at_leaves, kind)
            spread[node] = values
            return spread

        jump = per_node(distance, 0, distance.dtype)
        leaf_at = (jump == 0).cumsum(dtype=np.int32)
        place = leaf_at.take(node_at.take(leaf_seat)).astype(np.intp) - 1
        return Trees(
            outputs,
            self.ordered.columns.levels,
            narrowed(np.diff(node_at.take(self.bounds))),
            self.ordered.place,
            per_node(splits[0], 0, self.ordered.feature_of.dtype),
            per_node(splits[1], np.inf, np.float64),
            jump,
            per_node(splits[2], False, bool),
            *_in_places(Leaves(*leaves), place),
        )


def _joined(levels: list[tuple[Array, ...]]) -> list[Array]:
    joined = [np.concatenate(parts) for parts in zip(*levels, strict=True)]
    levels.clear()
    return joined


def _thresholds(columns: Columns, splits: Splits) -> Floats:
    """The midpoint; or the lower value, where no number lies strictly between the two."""
    if not columns.ranked:
        return splits.at
    first = columns.first_value.take(splits.column)
    low = columns.values.take(first + splits.at, mode="wrap")
    high = columns.values.take(first + splits.above, mode="wrap")
    middle = low * 0.5 + high * 0.5
    odd = ((middle >= high) | (middle < low)).nonzero()[0]
    middle[odd] = np.where(high[odd] == np.inf, LARGEST, low[odd])
    return middle


def _in_places(leaves: Leaves, place: Ints) -> Leaves:
    """Move each leaf, with its entries, to its place."""
    leaf = np.empty_like(place)
    leaf[place] = np.arange(len(place))
    entry, entries = leaf, leaves.entries.take(leaf)
    if len(leaves.value) > len(leaf):
        entry = spans(starts_of(leaves.entries).take(leaf), entries)
    weight, output, value = (
        leaves.weight.take(leaf),
        leaves.output.take(entry),
        leaves.value.take(entry),
    )
    return Leaves(weight, narrowed(entries), output, value)
