"""Moving the draws of split nodes to their children: in place, left first, in their old order."""

from typing import NamedTuple

import numpy as np

from rfcli.arrays import Array, Ints
from rfcli.trees.search.blocks import NodeBlock
from rfcli.trees.search.candidates import Cuts
from rfcli.trees.search.layouts import Layout


class Splits(NamedTuple):
    """(nodes,) The first three are as in `Cuts`."""

    column: Ints
    at: Array
    blank_side: Ints
    above: Array
    """The lowest rank that goes right."""
    left_size: Ints


def partition(draws: Ints, start: Ints, block: NodeBlock, cuts: Cuts) -> Splits:
    """`start` is where the block's nodes begin in `draws`."""
    layout, padded = block.layout, slice(block.shortest, None)
    goes_left, is_real = cuts.cells <= cuts.at, block.weight[padded] != 0
    goes_left[padded] &= is_real
    is_left, before = goes_left.astype(np.int32), start - 1
    if_left: Ints = is_left.copy(layout.order)
    if_left[0] += before
    last_left = layout.accumulate(if_left)[-1]
    left_size = last_left - before
    steps = np.arange(len(if_left), dtype=np.int32)[:, None]
    place: Ints = np.empty_like(if_left)
    np.add(steps, start + last_left, out=place)
    place -= if_left
    # Arithmetic chooses between the two places ten times as fast as `where` does.
    if_left -= place
    if_left *= is_left
    place += if_left
    # Padding is written to the spare first place.
    place[padded] *= is_real
    draws[place.ravel(layout.order).astype(np.intp)] = block.draws.ravel(layout.order)
    return Splits(cuts.column, cuts.at, cuts.blank_side, _above(cuts, layout), left_size)


def _above(cuts: Cuts, layout: Layout) -> Array:
    if cuts.at.dtype.kind == "f":
        return cuts.at
    # Unsigned subtraction wraps the ranks on the left round to the top.
    first_right = cuts.at + 1
    return layout.reduce(np.minimum, cuts.cells - first_right) + first_right
