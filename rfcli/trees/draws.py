"""The rows that the trees of a batch drew, in one array that their nodes share out."""

from dataclasses import dataclass

import numpy as np

from rfcli.arrays import Array, Ints
from rfcli.trees.constants import CELLS_IN_CACHE
from rfcli.trees.response import Response


@dataclass(frozen=True)
class Draws:
    packed: Ints
    """A row in the low bits and its weight above. The first place and some last ones are spare."""
    row_bits: int

    @classmethod
    def of(cls, target: Response, weight: Ints) -> tuple["Draws", Ints]:
        """Tree after tree, each in ascending order of its target; and how many each tree has."""
        row_bits = weight.shape[1].bit_length()
        kind = np.int32 if row_bits + int(weight.max()).bit_length() < 32 else np.int64
        size = np.array([np.count_nonzero(of_tree) for of_tree in weight])
        draws = np.zeros(1 + size.sum() + size.max(), kind)
        unit: Array = np.full(weight.shape[1], 1 << row_bits, kind)
        if target.is_signed:
            unit[: len(unit) - np.count_nonzero(target.y)] *= -1
        filled, step = 1, max(1, CELLS_IN_CACHE // weight.shape[1])
        for first in range(0, len(weight), step):
            rows = target.ascending
            ascending = weight[first : first + step].take(rows, 1, mode="wrap")
            drawn = (ascending != 0).ravel().nonzero()[0]
            packed = unit * ascending.astype(unit.dtype) + rows.astype(unit.dtype)
            packed.take(drawn, mode="wrap", out=draws[filled : filled + len(drawn)])
            filled += len(drawn)
        return cls(draws, row_bits), size

    def row(self, packed: Ints) -> Ints:
        """As it stands, this is also a draw of that row with no weight."""
        return packed & ((1 << self.row_bits) - 1)

    def weight(self, packed: Ints) -> Ints:
        """Negative for the first class, if the target `is_signed`."""
        return (packed >> self.row_bits).astype(np.int32, copy=False)
