"""From the record of a batch's growth to finished trees."""

import numpy as np

from rfcli.arrays import Array, Ints
from rfcli.trees.categories import Ordered
from rfcli.trees.frontier import Nodes
from rfcli.trees.leaves import Bag
from rfcli.trees.partition import Splits
from rfcli.trees.ragged import narrowed
from rfcli.trees.thresholds import thresholds
from rfcli.trees.trees import Trees


class Record:
    """Splits by seat. Dropping the empty seats leaves the nodes in their final order."""

    def __init__(self, roots: Nodes, ordered: Ordered) -> None:
        self.roots, self.ordered = roots, ordered
        self.nodes: list[Ints] = []
        self.splits: list[Splits] = []

    def add(self, nodes: Nodes, splits: list[Splits]) -> None:
        self.nodes.append(nodes.places.copy())
        self.splits += splits

    def trees(self, bag: Bag) -> Trees:
        roots, ordered = self.roots, self.ordered
        (start, size, seat, room), splits = self._made()
        room, node_at = room.astype(np.intp), np.zeros(2 * roots.size.sum() + 1, np.int32)
        node_at[1:][roots.seat] = node_at[1:][room] = node_at[2:][room] = 1
        node_at.cumsum(out=node_at)
        root, node, left = (node_at.take(at).astype(np.intp) for at in (roots.seat, seat, room))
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
        return Trees(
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

    def _made(self) -> tuple[Ints, Splits]:
        """The `places` and splits of the nodes that found a cut. This empties the record."""
        if not self.nodes:
            return self.roots.places[:, :0], Splits._make([self.roots.size[:0]] * 5)
        places = np.concatenate(self.nodes, axis=1)
        splits = Splits._make(map(np.concatenate, zip(*self.splits, strict=True)))
        self.nodes, self.splits = [], []
        cut = (splits.left_size < places[1]).nonzero()[0]
        if len(cut) == len(splits.at):
            return places, splits
        return places.take(cut, axis=1), Splits._make(part.take(cut) for part in splits)
