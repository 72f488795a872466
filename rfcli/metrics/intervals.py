"""95% intervals for the sampling of rows, or of whole groups or stretches of time.

A metric's variance is the sum of its squared influences (the infinitesimal jackknife). That takes
one pass and no random numbers, where a bootstrap would score the rows a thousand times.
"""

import math

import numpy as np

from rfcli.arrays import Floats, Ints
from rfcli.metrics.estimate import Estimate, Z, t_quantile
from rfcli.metrics.names import scale_of

_FEW = 10
_FEWEST_STRETCHES = 6


def interval(
    name: str, estimate: Estimate, group: Ints | None = None, time: Floats | None = None
) -> tuple[float, float]:
    """Bounds that stay inside the metric's range; NaN where the rows cannot give any."""
    influence = estimate.influence()
    units = _units(influence, group)
    if units < 2 or not math.isfinite(estimate.value):
        return math.nan, math.nan
    if not estimate.support:  # such as the precision of a class that was never predicted
        return 0.0, 1.0
    margin, scale = float(margin_of(influence, group, time)), scale_of(name)
    if scale == "explained":
        least, most = _around_loss(1 - estimate.value, margin)
        return 1 - most, 1 - least
    if scale == "loss":
        return _around_loss(estimate.value, margin)
    support = estimate.support * units / len(influence)
    if scale == "agreement":
        low, high = _around_share((1 + estimate.value) / 2, margin / 2, support)
        return 2 * low - 1, 2 * high - 1
    if estimate.bias:  # A best cut falls where the rarer class happens to show little spread.
        centre = max(estimate.value - estimate.bias, 0)
        margin = max(margin, Z * math.sqrt(centre * (1 - centre) / (1.5 * support)))
        low, high = _around_share(centre, margin, support)
        return low, max(high, estimate.value)
    return _around_share(estimate.value, margin, support)


def symmetric(
    estimate: Estimate, group: Ints | None = None, time: Floats | None = None
) -> tuple[float, float]:
    margin = float(margin_of(estimate.influence(), group, time))
    return estimate.value - margin, estimate.value + margin


def paired(
    name: str, a: Estimate, b: Estimate, group: Ints | None = None, time: Floats | None = None
) -> tuple[float, float, float]:
    """a - b with its bounds. Both scored the same rows, so their shared luck cancels."""
    difference, influence = a.value - b.value, a.influence() - b.influence()
    margin, scale = float(margin_of(influence, group, time)), scale_of(name)
    if margin < 1e-12 and scale in ("share", "agreement"):
        # Rows that all agree show no spread, so as for a perfect score their number stands in.
        margin = Z**2 / (min(a.support, b.support, _units(influence, group)) + Z**2)
    reach = 1 if scale == "share" else math.inf
    return difference, max(difference - margin, -reach), min(difference + margin, reach)


def margin_of(influence: Floats, group: Ints | None, time: Floats | None) -> Floats:
    """Half the interval's width, from influences whose last axis is the rows; NaN with one unit.

    Neighbours in time often err alike, so there the margin is at least that over long stretches.
    """
    margin = _margin(_by_unit(influence, group))
    if time is None:
        return margin
    count = max(_FEWEST_STRETCHES, round(len(time) ** (1 / 3)))
    stretch = np.sort(time).searchsorted(time) * count // len(time)
    return np.fmax(margin, _margin(_by_unit(influence, stretch)))


def _units(influence: Floats, group: Ints | None) -> int:
    return len(influence if group is None else np.unique(group))


def _by_unit(influence: Floats, unit: Ints | None) -> Floats:
    if unit is None or not len(unit):
        return influence
    order = unit.argsort(kind="stable")
    starts = np.flatnonzero(np.diff(unit[order].astype(np.int64), prepend=-1))
    return np.add.reduceat(influence[..., order].astype(float), starts, axis=-1)


def _margin(by_unit: Floats) -> Floats:
    units = by_unit.shape[-1]
    if units < 2:
        return np.full(by_unit.shape[:-1], np.nan)
    largest = np.abs(by_unit).max(axis=-1)
    scaled = by_unit / np.where(largest > 0, largest, 1)[..., None]  # Squares could overflow.
    length = largest * np.sqrt(np.square(scaled).sum(axis=-1))
    return t_quantile(units - 1) * length * math.sqrt(units / (units - 1))


def _around_loss(value: float, margin: float) -> tuple[float, float]:
    """Symmetric in the logarithm, as a mean of losses is skewed and never negative."""
    factor = math.exp(margin / value) if value > 0 else 1
    return value / factor, value * factor


def _around_share(value: float, margin: float, support: float) -> tuple[float, float]:
    """Wilson's interval, for the number of coin flips that would give this margin.

    A perfect score has no spread to measure, so there the number of rows stands in.
    """
    spread = value * (1 - value)
    pull = margin**2 / spread if spread > 1e-12 else Z**2 / support
    if support < _FEW:  # One or two rows of a class show little of how such rows vary.
        pull = max(pull, Z**2 / (3 * support))
    centre = (value + pull / 2) / (1 + pull)
    half = math.sqrt(pull * max(spread, 0) + pull**2 / 4) / (1 + pull)
    return max(0.0, min(value, centre - half)), min(1.0, max(value, centre + half))
