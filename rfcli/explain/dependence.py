"""Which way a feature moves the prediction: partial dependence, and ICE curves of single rows."""

from dataclasses import dataclass

import numpy as np

from rfcli.arrays import Floats
from rfcli.data.sample import Sample
from rfcli.explain.detours import MAX_DONORS, Sets
from rfcli.explain.swaps import Swapper
from rfcli.models.predictor import Predictor

GRID_POINTS = MAX_DONORS
SWING = 0.2
"""A turn counts if the curve then goes back by this share of its range."""
FLAT, FLAT_IF_TURNING = 0.02, 0.1
"""A curve is flat under this share of the widest curve's range. Small turns are mostly noise."""


@dataclass(frozen=True)
class Curves:
    feature: int
    grid: Floats
    """(points,) Values of the feature, or level codes."""
    of_rows: Floats
    """(rows, points, outputs) Each row's scores with the feature set to each value."""
    mean: Floats
    """(points, outputs)"""
    is_category: bool
    output: int
    """The output to describe: the positive class, or the one that moves most."""

    @property
    def described(self) -> Floats:
        return self.mean[:, self.output]


def dependence(predictor: Predictor, rows: Sample, column: Floats, feature: int) -> Curves | None:
    """Curves over the values of the training `column`, or None if it has no finite value."""
    is_category = bool(rows.levels[feature])
    grid = _grid(column[np.isfinite(column)], is_category)
    if not len(grid):
        return None
    givers = np.tile(rows.x[0], (len(grid), 1))
    givers[:, feature] = grid
    donors = np.repeat(len(rows) + np.arange(len(grid))[:, None], len(rows), axis=1)
    swapper = Swapper(predictor, Sets.of([[feature]], len(rows.levels)))
    scores = swapper.scores(np.vstack([rows.x, givers]), donors)
    mean = np.average(scores[:, :, 0], axis=0, weights=rows.weight)
    is_two_sided = rows.task == "classification" and rows.positive is not None
    output = int(rows.positive or 0) if is_two_sided else int(np.ptp(mean, axis=0).argmax())
    return Curves(feature, grid, scores[:, :, 0], mean, is_category, output)


def direction(curve: Floats, widest: float) -> str:
    """rises, falls, peak, dip, mixed or flat, beside curves whose widest range is `widest`."""
    extent = np.ptp(curve)
    swings = _swings(curve, SWING * extent)
    rounding = 1e-12 * np.abs(curve).max()
    if extent <= (FLAT if len(swings) == 1 else FLAT_IF_TURNING) * widest + rounding:
        return "flat"
    return {(1,): "rises", (-1,): "falls", (1, -1): "peak", (-1, 1): "dip"}.get(swings, "mixed")


def _swings(curve: Floats, least: float) -> tuple[int, ...]:
    """The signs of the moves of at least `least`: [0, 5, 4, 9, 1] and 3 give (1, -1)."""
    swings: list[int] = []
    low = high = curve[0]
    for value in curve:
        low, high = min(low, value), max(high, value)
        for sign, move in ((1, value - low), (-1, high - value)):
            if move >= least and swings[-1:] != [sign]:
                swings.append(sign)
                low = high = value
    return tuple(swings)


def _grid(known: Floats, is_category: bool) -> Floats:
    """The commonest levels, or values that occur, evenly spaced by rank."""
    values, counts = np.unique(known, return_counts=True)
    if len(values) <= GRID_POINTS:
        return values
    if is_category:
        return np.sort(values[np.argsort(-counts, kind="stable")[:GRID_POINTS]])
    # A value that fills most of the column, such as 0, would otherwise take most of the points.
    share = np.minimum(counts, len(known) / GRID_POINTS).cumsum()
    wanted = np.linspace(0.01, 0.99, GRID_POINTS) * share[-1]
    return np.unique(values[share.searchsorted(wanted)])
