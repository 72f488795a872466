"""Which way a feature moves the prediction: partial dependence, and ICE curves of single rows."""

from dataclasses import dataclass

import numpy as np

from rfcli.arrays import Floats
from rfcli.data.sample import Sample
from rfcli.explain.rerouting import MAX_DONORS, Sets
from rfcli.explain.swaps import Swapper
from rfcli.models.predictor import Predictor

GRID_POINTS = MAX_DONORS
SWING = 0.2
"""A turn counts if the curve then goes back by this share of its range."""
NOISES = 2.5
"""A move of the curve counts only past this many standard errors of one of its points."""
CANCELLED = 0.5
"""Of the range of a typical row's curve."""
STEP_SHARES = {1: 0.7, 2: 0.8}
"""Of a curve's range, over one gap between its points or over two."""
_CELLS = 200_000
"""Rows times points: a category of very many levels is tried on fewer rows."""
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

    def step(self) -> tuple[int, int] | None:
        """The two points between which most of the curve's move happens, if they lie close."""
        for width, share in STEP_SHARES.items() if len(self.grid) > GRID_POINTS / 2 else ():
            jumps = np.abs(self.described[width:] - self.described[:-width])
            at = int(jumps.argmax())
            is_narrow = self.grid[at + width] - self.grid[at] <= np.ptp(self.grid) / 4
            # The outer points lie far apart, so without a level on each side it may be a ramp.
            is_inner = at > 0 and at + width < len(self.grid) - 1
            is_tight = self.grid[at + width] - self.grid[at] <= np.ptp(self.grid) / 10
            if is_narrow and (is_inner or is_tight) and jumps[at] >= share * np.ptp(self.described):
                return at, at + width
        return None

    def direction(self, widest: float, noise: float) -> str:
        """As `direction` gives it, or `varies` where the rows' own curves cancel in the mean."""
        of_a_row = np.ptp(self.of_rows[:, :, self.output], axis=1).mean()
        if np.ptp(self.described) < CANCELLED * of_a_row and of_a_row > NOISES * noise:
            return "varies"
        return direction(self.described, widest, noise)


def dependence(predictor: Predictor, rows: Sample, column: Floats, feature: int) -> Curves | None:
    """Curves over the values of the training `column`, or None if it has no finite value."""
    is_category = bool(rows.levels[feature])
    grid = _grid(column[np.isfinite(column)], is_category)
    if not len(grid):
        return None
    rows = rows.take(slice(max(_CELLS // len(grid), 10)))
    scores = scores_at(predictor, rows, [feature], grid[:, None])
    mean = np.average(scores, axis=0, weights=rows.weight)
    is_two_sided = rows.task.predicts_classes and rows.positive is not None
    output = int(rows.positive or 0) if is_two_sided else int(np.ptp(mean, axis=0).argmax())
    return Curves(feature, grid, scores, mean, is_category, output)


def scores_at(predictor: Predictor, rows: Sample, features: list[int], points: Floats) -> Floats:
    """(rows, points, outputs) With these features of every row set to each of the points."""
    swapper, parts = Swapper(predictor, Sets.of([features], len(rows.levels))), []
    for start in range(0, len(points), MAX_DONORS):
        givers = np.tile(rows.x[0], (len(points[start : start + MAX_DONORS]), 1))
        givers[:, features] = points[start : start + MAX_DONORS]
        donors = np.repeat(len(rows) + np.arange(len(givers))[:, None], len(rows), axis=1)
        parts.append(swapper.scores(np.vstack([rows.x, givers]), donors)[:, :, 0])
    return np.concatenate(parts, axis=1)


def direction(curve: Floats, widest: float, noise: float = 0) -> str:
    """rises, falls, peak, dip, mixed or flat, beside curves whose widest range is `widest`."""
    extent = np.ptp(curve)
    least = max(SWING * extent, NOISES * noise)
    swings = _swings(curve, least)
    if len(swings) > 1 and len(curve) > GRID_POINTS / 2:
        # An end has rows on one side only, so it takes twice as much there to make a turn.
        damped = np.r_[curve[:2].mean(), curve[1:-1], curve[-2:].mean()]
        swings = _swings(damped, least)
    if not swings and extent > widest / 3 and len(steady := _swings(curve, SWING * extent)) == 1:
        swings = steady  # Where many features share the work, each curve is shallow but true.
    rounding = 1e-12 * np.abs(curve).max()
    if not swings or extent <= (FLAT if len(swings) == 1 else FLAT_IF_TURNING) * widest + rounding:
        return "flat"
    return {(1,): "rises", (-1,): "falls", (1, -1): "peak", (-1, 1): "dip"}.get(swings, "mixed")


def _swings(curve: Floats, least: float) -> tuple[int, ...]:
    """The signs of the moves of at least `least`: [0, 5, 4, 9, 1] and 3 give (1, -1)."""
    swings: list[int] = []
    low = high = curve[0]
    for value in curve:
        low, high = min(low, value), max(high, value)
        if value - low >= least and swings[-1:] != [1]:
            swings.append(1)
            high = value
        elif high - value >= least and swings[-1:] != [-1]:
            swings.append(-1)
            low = value
    return tuple(swings)


def _grid(known: Floats, is_category: bool) -> Floats:
    """Every level, or values that occur, evenly spaced by rank."""
    values, counts = np.unique(known, return_counts=True)
    if is_category or len(values) <= GRID_POINTS:
        return values
    # A value that fills most of the column, such as 0, would otherwise take most of the points.
    share = np.minimum(counts, len(known) / GRID_POINTS).cumsum()
    wanted = np.linspace(0.01, 0.99, GRID_POINTS) * share[-1]
    return np.unique(values[share.searchsorted(wanted)])
