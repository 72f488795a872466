"""From the log of a batch's splits to finished trees."""

import numpy as np

from rfcli.arrays import Array, Ints
from rfcli.trees.grow.categories import Ordered
from rfcli.trees.grow.frontier import Nodes
from rfcli.trees.grow.leaves import InBagRows
from rfcli.trees.grow.partition import Splits
from rfcli.trees.grow.thresholds import Batch, thresholds
from rfcli.trees.ragged import narrowed
from rfcli.trees.trees import Trees


class SplitLog:
    """Splits by slot. Dropping the empty slots leaves the nodes in their final order."""

    def __init__(self, roots: Nodes, ordered: Ordered) -> None:
        self.roots, self.ordered = roots, ordered
        self.nodes: list[Ints] = []
        self.splits: list[Splits] = []

    def add(self, nodes: Nodes, splits: list[Splits]) -> None:
        self.nodes.append(_places(nodes))
        self.splits += splits

    def batch(self, bag: InBagRows) -> Batch:
        roots, ordered = self.roots, self.ordered
        (start, size, node_slot, child_slot), splits = self._made()
        child_slot, node_at = (
            child_slot.astype(np.intp),
            np.zeros(2 * roots.size.sum() + 1, np.int32),
        )
        node_at[1:][roots.node_slot] = node_at[1:][child_slot] = node_at[2:][child_slot] = 1
        node_at.cumsum(out=node_at)
        root, node, left = (
            node_at.take(at).astype(np.intp) for at in (roots.node_slot, node_slot, child_slot)
        )
        count, distance = int(node_at[-1]), narrowed(left - node + 1) - 1
        del node_at

        def per_node(values: Array, at_leaves: float, kind: np.dtype | type) -> Array:
            spread = np.full(count, at_leaves, kind)
            spread[node] = values
            return spread

        def per_leaf(of_root: Ints, of_left: Ints, of_right: Ints) -> Ints:
            spread = np.empty(count, np.int32)
            spread[root], spread[left], spread[1:][left] = of_root, of_left, of_right
            return spread.take(leaf)

        jump, tree_size = per_node(distance, 0, distance.dtype), np.diff(root, append=count)
        leaf = (jump == 0).nonzero()[0]
        leaves = bag.leaves(
            roots.tree.repeat((tree_size + 1) // 2),
            per_leaf(roots.start, start, start + splits.left_size),
            per_leaf(roots.size, splits.left_size, size - splits.left_size),
        )
        # Blanks go where the search put them; where it met none, to the larger child.
        blank_right = splits.blank_side + (size > 2 * splits.left_size) > 0
        threshold = thresholds(ordered.columns, splits.column, splits.at, splits.above)
        trees = Trees(
            max(1, bag.target.classes),
            ordered.columns.levels,
            narrowed(tree_size),
            ordered.place,
            per_node(ordered.feature_of.take(splits.column), 0, ordered.feature_of.dtype),
            per_node(threshold, np.inf, np.float64),
            jump,
            per_node(blank_right, False, bool),
            *leaves,
        )
        if ordered.columns.has_values:
            return Batch(trees, None)
        return Batch(trees, np.array([splits.at, splits.above]).take(node.argsort(), axis=1))

    def _made(self) -> tuple[Ints, Splits]:
        """The `_places` and splits of the nodes that found a cut. This empties the log."""
        if not self.nodes:
            return _places(self.roots)[:, :0], Splits._make([self.roots.size[:0]] * 5)
        places = np.concatenate(self.nodes, axis=1)
        splits = Splits._make(map(np.concatenate, zip(*self.splits, strict=True)))
        self.nodes, self.splits = [], []
        cut = (splits.left_size < places[1]).nonzero()[0]
        if len(cut) == len(splits.at):
            return places, splits
        return places.take(cut, axis=1), Splits._make(part.take(cut) for part in splits)


def _places(nodes: Nodes) -> Ints:
    return np.array([nodes.start, nodes.size, nodes.node_slot, nodes.child_slot])
