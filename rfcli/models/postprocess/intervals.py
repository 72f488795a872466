"""Prediction intervals that widen where the held-out errors were larger."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rfcli.arrays import Floats
from rfcli.data.folds import FoldPlan
from rfcli.data.sample import Sample
from rfcli.errors import InputError
from rfcli.models.ensemble import Ensemble
from rfcli.models.model import has_scores, out_of_bag_scores, out_of_fold_scores
from rfcli.models.settings import ModelSettings


@dataclass(frozen=True)
class Widths:
    errors: Ensemble
    """Predicts the size of the error at a row."""
    floor: float
    """Added to that size, so that a region without errors does not get an infinite ratio."""
    factor: float

    never_negative: bool = False
    """Whether no training target was below zero, as with sales or a concentration."""

    def bounds(self, x: Floats, prediction: Floats, jobs: int) -> tuple[Floats, Floats]:
        half_width = self.factor * (self.errors.predict(x, jobs)[:, 0] + self.floor)
        least = 0 if self.never_negative else -np.inf
        return np.maximum(prediction - half_width, least), np.maximum(
            prediction + half_width, least
        )


def fit_widths(level: float, sample: Sample, held_out: Floats, *, seed: int, jobs: int) -> Widths:
    """`held_out` holds a prediction for each row, made without that row."""
    errors = replace(sample, y=np.abs(sample.y - held_out[:, 0]))
    settings = ModelSettings(trees=50, min_samples_leaf=10)
    fit = partial(settings.traits.fitter(), settings, seed=seed, jobs=jobs)
    forest = fit(errors)
    expected = out_of_bag_scores(forest, errors, jobs)
    if expected is None:
        expected = out_of_fold_scores(fit, errors, FoldPlan(seed), jobs)
    floor = max(1e-3 * float(errors.y.mean()), 1e-300)
    known = has_scores(expected)
    ratios = errors.y[known] / (expected[known, 0] + floor)
    weight = None if sample.weight is None else sample.weight[known]
    return Widths(forest, floor, _upper_quantile(ratios, weight, level), bool(sample.y.min() >= 0))


def _upper_quantile(ratios: Floats, weight: Floats | None, level: float) -> float:
    """The conformal quantile: it counts the row to come as one more that may be the largest."""
    share = level * (len(ratios) + 1) / max(len(ratios), 1)
    if share > 1 or not len(ratios):
        raise InputError.of(
            "fit.interval_rows", level=level, needed=np.ceil(level / (1 - level)), found=len(ratios)
        )
    return float(np.quantile(ratios, share, method="inverted_cdf", weights=weight))
