"""From the nodes that the histogram grower made to `Trees`."""

from collections.abc import Sequence

import numpy as np

from rfcli.arrays import Ints
from rfcli.trees.histogram.bins import Bins
from rfcli.trees.histogram.grower import GrownNodes
from rfcli.trees.ragged import narrowed, starts_of
from rfcli.trees.trees import Trees


def assemble(batches: Sequence[GrownNodes], bins: Bins, is_kept: Ints, outputs: int) -> Trees:
    """The trees that `is_kept` marks. They add to the outputs in turn."""
    nodes = _joined(batches)
    order = nodes.tree.argsort(kind="stable")
    order = order.compress(is_kept.take(nodes.tree.take(order)))
    number = np.zeros(len(nodes.tree), np.intp)
    number[order] = np.arange(len(order))
    tree, left = nodes.tree.take(order), nodes.left.take(order)
    splits = left != order
    leaf, cut = order.compress(~splits), nodes.cut.take(order) * splits
    jump = number.take(left) - np.arange(len(order))
    right = np.where(splits, left + 1, left)
    # Blanks go where the search put them; where it met none, to the larger child.
    side = bins.blank_side.take(cut)
    blank_right = np.where(side, side > 0, nodes.rows.take(right) > nodes.rows.take(left))
    first = bins.first_category_bin
    has_blank_level = np.flatnonzero(splits & (cut >= first) & (side != 0))
    last_bin = np.append(bins.first[1:], len(bins)) - 1
    blank_bin = last_bin.take(bins.column.take(cut.take(has_blank_level)))
    blank_place = nodes.place[tree.take(has_blank_level), blank_bin - first]
    blank_right[has_blank_level] = blank_place > cut.take(has_blank_level)
    place = nodes.place.compress(is_kept, axis=0).take(bins.bin_of_level - first, axis=1)
    return Trees(
        outputs=outputs,
        levels=bins.levels,
        size=narrowed(np.bincount(tree, minlength=len(is_kept)).compress(is_kept)),
        place=narrowed(place - bins.first.take(bins.column.take(bins.bin_of_level))),
        feature=narrowed(bins.feature.take(bins.column.take(cut)) * splits),
        threshold=np.where(splits, bins.threshold.take(cut), np.inf),
        jump=narrowed(jump + 1) - 1,
        blank_right=blank_right & splits,
        leaf_weight=np.maximum(nodes.rows.take(leaf), 1).astype(np.float32),
        leaf_entries=np.ones(len(leaf), np.uint8),
        entry_output=narrowed(nodes.tree.take(leaf) % outputs),
        entry_value=nodes.value.take(leaf),
    )


def _joined(batches: Sequence[GrownNodes]) -> GrownNodes:
    """With the trees and nodes of all batches numbered in one run."""
    nodes = GrownNodes._make(map(np.concatenate, zip(*batches, strict=True)))
    sizes = np.array([(len(batch.place), len(batch.tree)) for batch in batches]).T
    first_tree, first_node = (starts_of(each).repeat(sizes[1]) for each in sizes)
    return nodes._replace(tree=nodes.tree + first_tree, left=nodes.left + first_node)
