"""A metric's value together with each row's pull on it, from which intervals follow."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rfcli.arrays import Array, Floats

Z = 1.959963984540054
"""The normal distribution's 97.5% point."""


@dataclass(frozen=True)
class Estimate:
    value: float
    influence: Callable[[], Floats]
    """(rows,) The value's derivative by the log of each row's weight. Computed only if asked."""
    support: float
    """How many rows the value rests on: for recall, the positive ones."""
    bias: float = 0.0
    """How far the value is expected to exceed the truth."""

    def through(self, value: float, slope: float) -> "Estimate":
        """A function of this estimate, given the function's value and slope here."""
        return Estimate(float(value), lambda: slope * self.influence(), self.support)

    def among(self, rows: Array) -> "Estimate":
        """This estimate of the marked rows, as one of all the rows."""

        def influence() -> Floats:
            spread = np.zeros(len(rows))
            spread[rows] = self.influence()
            return spread

        return replace(self, influence=influence)


def undefined(rows: int) -> Estimate:
    return Estimate(float("nan"), lambda: np.zeros(rows), 0)


def mean_of(values: Array, weight: Floats | None = None) -> Estimate:
    return ratio_of(values, np.ones(len(values)), weight)


def ratio_of(above: Array, below: Array, weight: Floats | None = None) -> Estimate:
    """The weighted sum of `above` over that of `below`."""
    if weight is not None:
        above, below = above * weight, below * weight
    total = below.sum()
    if not total > 0:
        return undefined(len(above))
    value = float(above.sum() / total)
    return Estimate(value, lambda: (above - value * below) / total, len(above))


def average(parts: Sequence[Estimate]) -> Estimate:
    def influence() -> Floats:
        return sum((part.influence() for part in parts[1:]), parts[0].influence()) / len(parts)

    value = sum(part.value for part in parts) / len(parts)
    support = len(parts) ** 2 / sum(1 / part.support for part in parts)
    return Estimate(value, influence, support, sum(part.bias for part in parts) / len(parts))


def t_quantile(degrees: int) -> float:
    """Student's 97.5% point to three digits, by a series in 1 / degrees (Cornish-Fisher)."""
    if degrees < 4:
        return (float("nan"), 12.706, 4.303, 3.182)[max(degrees, 0)]
    return Z + 2.37227 / degrees + 2.8225 / degrees**2 + 2.5558 / degrees**3 + 1.5895 / degrees**4
