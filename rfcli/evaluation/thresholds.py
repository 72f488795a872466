"""For two classes: what each threshold gives, and how far the probabilities can be trusted."""

import numpy as np
import pandas as pd

from rfcli.arrays import Floats
from rfcli.evaluation.scoring import Scored
from rfcli.metrics.classes import thresholds
from rfcli.metrics.estimate import Estimate
from rfcli.metrics.intervals import symmetric
from rfcli.models.solver import Design, respond, solve

GRID = np.arange(100) / 100
_LEAST_CHANCE = 0.005


def threshold_table(scored: Scored) -> pd.DataFrame:
    """A row is flagged from each threshold up. Net benefit is Vickers and Elkin's."""
    sample = scored.sample
    cuts, true, false = thresholds(
        sample.y == sample.positive, scored.scores[:, sample.positive], sample.weight
    )
    total, reached = true[-1] + false[-1], (-cuts).searchsorted(-GRID, side="right")
    positive, negative = true[-1] / total, false[-1] / total
    true, false = (np.r_[0, each][reached] / total for each in (true, false))
    flagged, odds = true + false, GRID / (1 - GRID)
    with np.errstate(divide="ignore", invalid="ignore"):
        columns = {
            "threshold": GRID,
            "flagged": flagged,
            "recall": true / positive,
            "specificity": 1 - false / negative,
            "precision": true / flagged,
            "npv": np.where(flagged < 1 - 1e-12, (negative - false) / (1 - flagged), np.nan),
            "lift": true / flagged / positive,
            "net_benefit": true - false * odds,
            "net_benefit_all": positive - negative * odds,
        }
    return pd.DataFrame({"model": scored.model, "split": scored.split} | columns)


def calibration_slope(scored: Scored) -> list[float]:
    """Of a logistic regression on the stated log-odds, with its bounds; none if it is unbounded."""
    sample, weight = scored.sample, scored.sample.weight_or_ones()
    score, is_positive = scored.scores[:, sample.positive], sample.y == sample.positive
    positive, negative = (score[rows & (weight > 0)] for rows in (is_positive, ~is_positive))
    if (
        not (len(positive) and len(negative))
        or positive.min() >= negative.max()
        or negative.min() >= positive.max()
    ):
        return []
    # A forest states 0 and 1. Other scores are taken as they are, however rare the class.
    least = min(_LEAST_CHANCE, np.minimum(score, 1 - score).min(where=score % 1 > 0, initial=1))
    stated = score.clip(max(least, 1e-12), 1 - max(least, 1e-12))
    dense = np.column_stack([np.ones(len(score)), np.log(stated / (1 - stated))])
    design = Design(dense, np.empty((0, 0), np.intp), 2)
    coefficients = solve(design, "logistic", is_positive[:, None] * 1.0, weight, 1e-9)
    chance = respond("logistic", design.times(coefficients))[:, 0]

    def influence() -> Floats:
        information = (design.dense.T * (weight * chance * (1 - chance))) @ design.dense
        return design.dense @ np.linalg.pinv(information)[1] * weight * (is_positive - chance)

    slope = Estimate(float(coefficients[1, 0]), influence, len(score))
    return [slope.value, *symmetric(slope, *sample.ties)]
