"""Which rows each tree sees, and how often."""

from dataclasses import dataclass

import numpy as np

from rfcli.arrays import Array, Bools, Floats, Ints
from rfcli.randomness import uniforms
from rfcli.trees.constants import CELLS_IN_CACHE
from rfcli.trees.ragged import narrowed

_SMALLEST_CLASS_SAMPLE = 20
"""Balancing never cuts a class below this, or one class of one row would starve the others."""


@dataclass(frozen=True)
class Bags:
    """A recipe that gives the same bag for a tree whenever it is asked, so none is stored."""

    seed: int
    rows: int
    replace: bool = True
    fraction: float = 1.0
    group: Ints | None = None
    """(rows,) Codes from 0. Whole groups are drawn in place of rows."""
    rate: Floats | None = None
    """(rows,) Scales each row's count; a fraction of a draw is kept with that probability."""

    @property
    def leaves_rows_out(self) -> bool:
        return self.replace or self.fraction < 1 or self.rate is not None

    def counts(self, trees: range) -> Ints:
        """(trees, rows) How often each tree draws each row."""
        step = max(1, CELLS_IN_CACHE // self.rows)
        parts = [narrowed(self._counts(trees[k : k + step])) for k in range(0, len(trees), step)]
        return np.concatenate(parts)

    def _counts(self, trees: range) -> Ints:
        units = self.rows if self.group is None else int(self.group.max()) + 1
        drawn = self._draw(trees, units)
        counts = drawn if self.group is None else drawn.take(self.group, axis=1)
        if self.rate is None:
            return counts
        chance = uniforms(self.seed, "rounding", trees, units)
        # One chance per group: its rows leave the bag together, unless their rates differ.
        chance = chance if self.group is None else chance.take(self.group, axis=1)
        scaled = (counts * self.rate + chance).astype(np.intp)
        emptied = ~scaled.any(axis=1)
        scaled[emptied, self.rate.argmax()] = 1
        return scaled

    def weights(self, trees: range, row_weight: Floats | None) -> Array:
        """(trees, rows) The counts times the rows' weights; whole numbers if there are none."""
        counts = self.counts(trees)
        if row_weight is None:
            return counts
        weight = counts * (row_weight / row_weight.max())
        weight[~weight.any(axis=1), row_weight.argmax()] = 1
        return weight

    def left_out(self, trees: range) -> Bools:
        """(trees, rows) The rows that a tree may be tested on: it saw no row of their group."""
        counts = self.counts(trees)
        if self.group is None or self.rate is None:
            return counts == 0
        seen = np.array([np.bincount(self.group, of_tree) for of_tree in counts])
        return seen.take(self.group, axis=1) == 0

    def _draw(self, trees: range, units: int) -> Ints:
        draws = max(1, round(self.fraction * units))
        if self.replace:
            ticket = uniforms(self.seed, "bags", trees, draws)
            unit = np.multiply(ticket, units, out=ticket).astype(np.intp)
            del ticket
            unit += np.arange(len(trees))[:, None] * units
            return np.bincount(unit.ravel(), minlength=len(trees) * units).reshape(-1, units)
        if draws >= units:
            return np.ones((len(trees), units), np.intp)
        ticket = uniforms(self.seed, "bags", trees, units)
        last_drawn = np.partition(ticket, draws - 1, axis=1)[:, draws - 1, None]
        return (ticket <= last_drawn).astype(np.intp)


def balancing_rate(y: Ints) -> Floats:
    """(rows,) The rate that thins every class to the size of the rarest."""
    size = np.bincount(y)
    wanted = max(int(size[size > 0].min()), _SMALLEST_CLASS_SAMPLE)
    return np.minimum(1.0, wanted / size[y])
