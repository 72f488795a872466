"""How far two features' joint effect departs from the sum of their own, and whether it is real.

A forest bends even an additive target, so its own surfaces cannot tell. Unseen rows can: a real
interaction predicts what an additive model leaves of their targets, or of their log-odds.
"""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from rfcli.arrays import Floats, Ints
from rfcli.data.sample import Sample
from rfcli.explain.dependence import scores_at
from rfcli.explain.effects import Effects, chosen_rows
from rfcli.metrics.estimate import Z
from rfcli.models.predictor import Predictor
from rfcli.models.solver import Design, Link, respond, solve
from rfcli.task import REGRESSION

POINTS = 8
BACKGROUND_ROWS = 40
_KNOTS = (0, 0.01, 0.04, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.96, 0.99, 1)
"""Quantiles, crowded at the ends, where values lie far apart."""
_MOST_LEVELS, _ADDITIVE_ROWS = 100, 10_000
_PENALTY = 0.03


@dataclass(frozen=True)
class Axis:
    feature: int
    grid: Floats
    """(points,) The middles of equally full bins, or the commonest levels."""
    cell: Ints
    """(rows,) Each unseen row's point; -1 if it has none."""

    @classmethod
    def of(cls, train: Sample, held: Sample, feature: int) -> "Axis":
        column, own = train.x[:, feature], held.x[:, feature]
        values, counts = np.unique(column[np.isfinite(column)], return_counts=True)
        if train.levels[feature] or len(values) <= 1:
            grid = np.sort(values[np.argsort(-counts, kind="stable")[:POINTS]])
            return cls(feature, grid, np.where(np.isin(own, grid), grid.searchsorted(own), -1))
        share = np.minimum(counts, counts.sum() / POINTS).cumsum()
        grid = np.unique(values[share.searchsorted((np.arange(POINTS) + 0.5) / POINTS * share[-1])])
        cell = (grid[1:] / 2 + grid[:-1] / 2).searchsorted(own)
        return cls(feature, grid, np.where(np.isnan(own), -1, cell))


@dataclass(frozen=True)
class Pair:
    first: Axis
    second: Axis
    surface: Floats
    """(first's points, second's points) The partial dependence of one output."""
    output: int
    strength: float
    """The root mean square of its non-additive part: Friedman's H before it is made a share."""
    p_value: float


def interactions(
    predictor: Predictor, train: Sample, held: Sample, features: list[int]
) -> list[Pair]:
    """Every pair, strongest first. The model has not seen the `held` rows, which are shuffled."""
    axes = [axis for at in features if len((axis := Axis.of(train, held, at)).grid) > 1]
    if len(axes) < 2:
        return []
    is_bent = held.task != REGRESSION or bool(predictor.settings.transform)
    additive = _Additive.of(train, held, [axis.feature for axis in axes], is_bent)
    pairs = [_pair(predictor, held, additive, *both) for both in combinations(axes, 2)]
    return sorted(pairs, key=lambda pair: -pair.strength)


def _pair(
    predictor: Predictor, held: Sample, additive: "_Additive", first: Axis, second: Axis
) -> Pair:
    grid = np.stack(np.meshgrid(first.grid, second.grid, indexing="ij"), axis=-1)
    background = held.take(slice(BACKGROUND_ROWS))
    found = scores_at(predictor, background, [first.feature, second.feature], grid.reshape(-1, 2))
    surfaces = np.average(found, axis=0, weights=background.weight).reshape(*grid.shape[:2], -1)
    joint = surfaces - surfaces.mean(axis=0)
    joint -= joint.mean(axis=1, keepdims=True)
    of_rows = joint[first.cell, second.cell] * ((first.cell >= 0) & (second.cell >= 0))[:, None]
    squares = np.average(of_rows**2, axis=0, weights=held.weight)
    output = int(held.positive or 0) if held.has_two_classes else int(squares.argmax())
    p_value = additive.p_value(held, output, of_rows[:, output], (first.feature, second.feature))
    return Pair(first, second, surfaces[..., output], output, math.sqrt(squares[output]), p_value)


@dataclass(frozen=True)
class _Additive:
    """A sum of one curve for each feature, fitted on the training rows, at the unseen rows."""

    shapes: dict[int, Floats]
    """By feature, (rows, some) columns whose sums make its curves."""
    truth: Floats
    expected: Floats
    """(rows, outputs) Like `truth`."""
    is_bent: bool
    """Whether any curve through the sum counts as additive too, as a probability's does."""

    @classmethod
    def of(cls, train: Sample, held: Sample, features: list[int], is_bent: bool) -> "_Additive":
        train = train.take(chosen_rows(train, _ADDITIVE_ROWS, 0))
        x, y, count = np.vstack([train.x, held.x]), np.r_[train.y, held.y][:, None], len(train)
        shapes = {at: _shapes(x[:, at], bool(train.levels[at])) for at in features}
        dense = np.column_stack([np.ones(len(x)), *shapes.values()])
        link: Link = "softmax" if train.task.predicts_classes else "identity"
        truth = y == np.arange(train.outputs) if link == "softmax" else _standard(y)
        design = Design(dense[:count], np.zeros((0, count), int), dense.shape[1])
        found = solve(design, link, truth[:count] * 1.0, train.weight_or_ones(), _PENALTY)
        own = {at: columns[count:] for at, columns in shapes.items()}
        return cls(own, truth[count:] * 1.0, respond(link, dense[count:] @ found), is_bent)

    def p_value(self, held: Sample, output: int, term: Floats, pair: tuple[int, int]) -> float:
        """One-sided, for whether `term` predicts errors that the two curves cannot."""
        expected, spread = self.expected[:, output], np.ones(len(held))
        shapes = np.column_stack([spread, *(self.shapes[at] for at in pair)])
        if held.task.predicts_classes:
            spread = np.sqrt(expected * (1 - expected) + 0.01)
        if self.is_bent:
            # Of ordered classes, a middle one has neighbours that rise on either side of it.
            rivals = np.argsort(-(expected @ self.expected))[: 3 * (held.outputs > 2)]
            own = (_shapes(self.expected[:, at], False) for at in {output, *rivals})
            shapes = np.column_stack([shapes, *own])
        errors = (self.truth[:, output] - expected) / spread
        shapes, both = shapes * spread[:, None], np.column_stack([errors, term * spread])
        fitted, _, rank, _ = np.linalg.lstsq(shapes, both)
        products = (both - shapes @ fitted).prod(axis=1)
        value, low, _ = Effects(products[None], np.arange(len(held))).importance(held)
        free = max(1 - rank / len(held), 0)  # Fitting the shapes shrinks both.
        z = Z * value[0] / (value[0] - low[0]) * math.sqrt(free) if value[0] > low[0] else 0
        return math.erfc(z / math.sqrt(2)) / 2


def _shapes(column: Floats, is_category: bool) -> Floats:
    """(rows, some) A flag for blanks; and one for each level, or a tent at each knot."""
    known = column[np.isfinite(column)]
    if is_category:
        levels, counts = np.unique(known, return_counts=True)
        own = column == levels[np.argsort(-counts, kind="stable")[:_MOST_LEVELS], None]
    else:
        knots = np.unique(np.quantile(known, _KNOTS, method="nearest"))
        own = np.nan_to_num([np.interp(column, knots, peak) for peak in np.eye(len(knots))])
    return np.vstack([own, np.isnan(column)]).T * 1.0


def _standard(y: Floats) -> Floats:
    return (y - y.mean()) / (y.std() or 1)
