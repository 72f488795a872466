"""Which way a feature moves the prediction: partial dependence, and ICE curves of single rows."""

from dataclasses import dataclass

import numpy as np

from rfcli.arrays import Floats
from rfcli.data.sample import Sample
from rfcli.explain.detours import Sets
from rfcli.explain.swaps import Swapper
from rfcli.models.predictor import Predictor

GRID_POINTS = 20
SWING = 0.25
"""A turn counts if the curve then goes back by this share of its range."""
FLAT = 0.02
"""A curve is flat if its range is under this share of the spread of the predictions."""


@dataclass(frozen=True)
class Curves:
    feature: int
    grid: Floats
    """(points,) Values of the feature, or level codes."""
    of_rows: Floats
    """(rows, points, outputs) Each row's scores with the feature set to each value."""
    mean: Floats
    """(points, outputs)"""
    direction: str
    output: int
    """The output that `direction` describes: the positive class, or the one that moves most."""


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
    spread = float(scores[:, 0, 1, output].std())
    shape = "levels" if is_category else direction(mean[:, output], spread)
    return Curves(feature, grid, scores[:, :, 0], mean, shape, output)


def direction(curve: Floats, spread: float) -> str:
    """rises, falls, peak, dip, flat or mixed."""
    extent = np.ptp(curve)
    if extent <= FLAT * spread + 1e-12 * np.abs(curve).max():
        return "flat"
    shapes = {(1,): "rises", (-1,): "falls", (1, -1): "peak", (-1, 1): "dip"}
    return shapes.get(_swings(curve, SWING * extent), "mixed")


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
