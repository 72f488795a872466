"""Platt and isotonic calibration: a rising curve per class from its score to its frequency."""

from dataclasses import dataclass

import numpy as np

from rfcli.arrays import Bools, Floats, Ints
from rfcli.models.solver import Design, respond, solve

SOFTENING = 0.005
"""Half a vote in a hundred: it gives finite log-odds to a forest's exact zeros and ones."""
LEAST_SLOPE = 0.01
"""Where the scores seem to say nothing, the curve still rises a little, and keeps their order."""


@dataclass(frozen=True)
class Sigmoid:
    coefficients: Floats
    """(2, 1) The intercept and the slope, on the log-odds of the score."""

    def __call__(self, score: Floats) -> Floats:
        return respond("logistic", _log_odds_design(score).times(self.coefficients))[:, 0]


@dataclass(frozen=True)
class Polyline:
    scores: Floats
    frequencies: Floats

    def __call__(self, score: Floats) -> Floats:
        return np.interp(score, self.scores, self.frequencies)


@dataclass(frozen=True)
class Calibrator:
    curves: tuple[Sigmoid | Polyline, ...]
    """One per class. Two classes have one, for the second."""

    def __call__(self, scores: Floats) -> Floats:
        if scores.shape[1] == 2:
            second = self.curves[0](scores[:, 1])
            return np.column_stack([1 - second, second])
        pairs = zip(self.curves, scores.T, strict=True)
        apart = np.column_stack([curve(score) for curve, score in pairs])
        return apart / apart.sum(axis=1, keepdims=True)


def fit_calibrator(method: str, scores: Floats, y: Ints, weight: Floats | None) -> Calibrator:
    weight = np.ones(len(y)) if weight is None else weight
    counted = weight > 0
    scores, y, weight = scores[counted], y[counted], weight[counted]
    fit = _fit_sigmoid if method == "platt" else _fit_polyline
    codes = [1] if scores.shape[1] == 2 else range(scores.shape[1])
    return Calibrator(tuple(fit(scores[:, c], _softened(y == c), weight) for c in codes))


def _softened(is_class: Bools) -> Floats:
    """Platt's targets: just short of 0 and 1, since few rows never justify certainty."""
    inside, outside = np.count_nonzero(is_class), np.count_nonzero(~is_class)
    return np.where(is_class, (inside + 1) / (inside + 2), 1 / (outside + 2))


def _log_odds_design(score: Floats) -> Design:
    log_odds = np.log((score + SOFTENING) / (1 - score + SOFTENING))
    return Design(np.column_stack([np.ones(len(score)), log_odds]), np.empty((0, 0), np.intp), 2)


def _fit_sigmoid(score: Floats, target: Floats, weight: Floats) -> Sigmoid:
    """On few rows the best slope can be negative by luck, which would invert the ranking."""
    design = _log_odds_design(score)
    coefficients = solve(design, "logistic", target[:, None], weight, 1e-6)
    if coefficients[1, 0] < LEAST_SLOPE:
        share, centre = np.average([target, design.dense[:, 1]], axis=1, weights=weight)
        intercept = np.log(share / (1 - share)) - LEAST_SLOPE * centre
        coefficients = np.array([[intercept], [LEAST_SLOPE]])
    return Sigmoid(coefficients)


def _fit_polyline(score: Floats, target: Floats, weight: Floats) -> Polyline:
    """Pool neighbours until their frequencies rise, then join the pools' centres.

    Frequencies .1 .6 .2 .4 .9 of equal weight pool to .1 .4 .4 .9, and then to .1 .4 .9.
    Lines between centres, unlike steps, keep the order of the scores.
    """
    _, pool_of_row = np.unique(score, return_inverse=True)
    sums = np.array([np.bincount(pool_of_row, weight * each) for each in (1, score, target)])
    while True:
        centre, frequency = sums[1:] / sums[0]
        starts_pool = np.append(True, np.diff(frequency) > 0)
        if starts_pool.all():
            return _to_both_ends(centre, frequency)
        sums = np.add.reduceat(sums, np.flatnonzero(starts_pool), axis=1)


def _to_both_ends(centre: Floats, frequency: Floats) -> Polyline:
    """Level beyond the outer pools, the curve would tie every score there."""
    low = frequency[0] * (1 - LEAST_SLOPE)
    high = frequency[-1] + (1 - frequency[-1]) * LEAST_SLOPE
    return Polyline(np.r_[-SOFTENING, centre, 1 + SOFTENING], np.r_[low, frequency, high])
