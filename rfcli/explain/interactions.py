"""How far two features' joint effect departs from the sum of their own, and whether it is real.

A forest bends even an additive target, so its own surfaces cannot tell. Unseen rows can: a real
interaction predicts what is left of their targets once every additive shape is allowed for.
"""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from rfcli.arrays import Floats, Ints
from rfcli.data.sample import Sample
from rfcli.explain.association import mid_ranks
from rfcli.explain.dependence import scores_at
from rfcli.explain.effects import Effects
from rfcli.metrics.estimate import Z
from rfcli.models.predictor import Predictor

POINTS = 8
BACKGROUND_ROWS = 40
_KNOTS = np.array([0, 0.2, 0.4, 0.6, 0.8])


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
    scores = predictor.scores(held.x)
    truth = (
        held.y[:, None] == np.arange(held.outputs)
        if held.task.predicts_classes
        else held.y[:, None]
    )
    shapes = np.column_stack([np.ones(len(held)), *(_shapes(held, axis) for axis in axes)])
    pairs = [
        _pair(predictor, held, truth - scores, scores, shapes, *both)
        for both in combinations(axes, 2)
    ]
    return sorted(pairs, key=lambda pair: -pair.strength)


def _pair(
    predictor: Predictor,
    held: Sample,
    errors: Floats,
    scores: Floats,
    shapes: Floats,
    first: Axis,
    second: Axis,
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
    term = of_rows[:, output]
    if held.task.predicts_classes:  # A probability flattens near 0 and 1, which is no interaction.
        additive = scores[:, output] - _less(shapes, scores[:, output])
        shapes = np.column_stack([shapes, _hinges(additive)])
    left, term = _less(shapes, np.column_stack([errors[:, output] + term, term])).T
    value, low, _ = (
        each[0] for each in Effects((left * term)[None], np.arange(len(held))).importance(held)
    )
    free = max(1 - shapes.shape[1] / len(held), 0)  # Fitting the shapes shrinks both.
    z = Z * value / (value - low) * math.sqrt(free) if value > low else 0
    p_value = math.erfc(z / math.sqrt(2)) / 2
    return Pair(first, second, surfaces[..., output], output, math.sqrt(squares[output]), p_value)


def _shapes(held: Sample, axis: Axis) -> Floats:
    """(rows, some) Columns whose sums make any smooth effect of this one feature."""
    if held.levels[axis.feature]:
        return (axis.cell[:, None] == np.arange(len(axis.grid))) * 1.0
    return np.column_stack([_hinges(held.x[:, axis.feature]), axis.cell < 0])


def _hinges(column: Floats) -> Floats:
    return np.fmax(mid_ranks(column)[:, None] - _KNOTS, 0)


def _less(shapes: Floats, values: Floats) -> Floats:
    return values - shapes @ np.linalg.lstsq(shapes, values)[0]
