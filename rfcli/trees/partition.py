"""Moving the draws of split nodes to their children, in their old order."""

from typing import NamedTuple

import numpy as np

from rfcli.arrays import Array, Bools, Ints
from rfcli.trees.blocks import Block
from rfcli.trees.candidates import Cuts


class Splits(NamedTuple):
    """(nodes,) The first three are as in `Cuts`."""

    column: Ints
    at: Array
    blank_side: Ints
    above: Array
    """The lowest rank that goes right."""
    left_size: Ints


class Partition:
    """Fills one array with the draws that go left, and from its middle with those that go right."""

    def __init__(self, size: Ints) -> None:
        self.middle = int(size.sum())
        self.draws = np.empty(2 * self.middle + size[0], np.int64)
        self._filled = [0, self.middle]
        self._splits: list[Splits] = []

    def add(self, block: Block, cuts: Cuts) -> None:
        is_real = block.weight != 0
        goes_left = cuts.cells <= cuts.at
        goes_left &= is_real
        self._move(block, goes_left, side=0)
        self._move(block, is_real ^ goes_left, side=1)
        counter = np.min_scalar_type(len(goes_left))
        left_size = np.add.reduce(goes_left.view(np.uint8), 0, counter).astype(np.int32)
        self._splits.append(Splits(cuts.column, cuts.at, cuts.blank_side, _above(cuts), left_size))

    def _move(self, block: Block, mask: Bools, side: int) -> None:
        kept, first = mask.T.ravel().nonzero()[0], self._filled[side]
        self._filled[side] += len(kept)
        block.draws.T.take(kept, mode="wrap", out=self.draws[first : first + len(kept)])

    def splits(self) -> Splits:
        if len(self._splits) == 1:
            return self._splits[0]
        return Splits(*map(np.concatenate, zip(*self._splits, strict=True)))


def _above(cuts: Cuts) -> Array:
    if cuts.at.dtype.kind == "f":
        return cuts.at
    # Unsigned subtraction wraps the ranks on the left round to the top.
    first_right = cuts.at + 1
    return np.minimum.reduce(cuts.cells - first_right) + first_right
