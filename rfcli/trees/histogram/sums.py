"""A row's gradient, curvature and count as fixed-point fields of one integer, from high to low.

One addition then sums all three, exactly, so a node's sums are its parent's less its sibling's.
"""

import numpy as np

from rfcli.arrays import Array, Bools, Floats, Ints
from rfcli.trees.constants import HISTOGRAM_CELLS


class PackedSums:
    def __init__(self, dither: Array) -> None:
        """`dither` is a uniform number per row, which makes rounding fair in any sum."""
        self.dither, self.count_bits = dither, len(dither).bit_length()
        self.field_bits = (62 - self.count_bits) // 2
        self.count_mask = (1 << self.count_bits) - 1
        self.curvature_mask = (1 << self.count_bits + self.field_bits) - 1
        """It keeps the count too, which is too small to matter beside the curvature."""

    def pack(self, gradient: Array, curvature: Array, counted: Bools) -> tuple[Ints, Floats]:
        """Given (trees, rows). Also gives what a curvature of 1 has become in each tree."""
        room = np.float32(2.0 ** (self.field_bits - 1))
        per_gradient = room / np.maximum(np.abs(gradient).sum(axis=1, keepdims=True), 1e-9)
        per_curvature = room / np.maximum(curvature.sum(axis=1, keepdims=True), 1e-3)
        packed = np.floor(gradient * per_gradient + self.dither).astype(np.int64)
        packed <<= self.field_bits
        packed += (curvature * per_curvature + self.dither).astype(np.int64)
        packed <<= self.count_bits
        packed += counted
        return packed, per_curvature[:, 0] * np.float32(2.0**self.count_bits)

    def count(self, sums: Ints) -> Ints:
        return sums & self.count_mask

    def curvature(self, sums: Ints) -> Array:
        return (sums & self.curvature_mask).astype(np.float32)

    def gains(self, left: Ints, total: Ints, penalty: Array, min_leaf: int) -> Array:
        """(nodes, cuts) In proportion to each cut's fall in loss; 0 if a side has too few rows.

        `total` and `penalty` are (nodes, 1). As a float, a packed sum stands for its gradient.
        """
        curvature, whole = self.curvature(left), self.curvature(total) + penalty
        gain = left.astype(np.float32)
        gain -= curvature * (total.astype(np.float32) / whole)
        gain *= gain
        right = whole - curvature
        np.maximum(right, penalty, out=right)
        curvature += penalty
        curvature *= right
        gain /= curvature
        # Unsigned, a count below the least wraps round to above the most.
        excess = left.astype(np.uint32)
        excess &= np.uint32(self.count_mask)
        excess -= np.uint32(min_leaf)
        gain *= excess < np.maximum(self.count(total) - 2 * min_leaf + 1, 0).astype(np.uint32)
        return gain


def histograms(table: Array, row: Ints, offset: Ints, packed: Ints, size: int) -> Ints:
    """(size,) Each entry of `packed` added at its `offset` plus each of its `row`'s bins."""
    total, columns = np.zeros(size, np.int64), table.shape[1]
    step = max(1, HISTOGRAM_CELLS // columns)
    for start in range(0, len(row), step):
        some = slice(start, start + step)
        cell = offset[some].repeat(columns)
        cell += table.take(row[some], axis=0, mode="wrap").ravel()
        np.add.at(total, cell, packed[some].repeat(columns))
    return total
