"""The points of ROC, precision-recall and reliability curves."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from rfcli.arrays import Array, Floats
from rfcli.data.sample import Sample
from rfcli.evaluation.scoring import Scored
from rfcli.metrics.ranking import thresholds

CURVE_POINTS = 200
RELIABILITY_BINS = 10


def curve_table(scored: Iterable[Scored]) -> pd.DataFrame:
    """For the positive class, or else for each class against the rest."""
    rows = [row for part in scored for row in _curve_rows(part.voted())]
    return pd.DataFrame(rows, columns=["model", "split", "curve", "class", "x", "y"])


def _curve_rows(scored: Scored) -> Iterator[tuple[Any, ...]]:
    sample = scored.sample
    for label, code, score in _one_against_rest(scored):
        _, true, false = thresholds(sample.y == code, score, sample.weight)
        if not (len(true) and true[-1] > 0 and false[-1] > 0):
            continue
        flagged = true + false > 0
        recall, precision = true[flagged] / true[-1], true[flagged] / (true + false)[flagged]
        curves = {
            "roc": (np.r_[0, false / false[-1]], np.r_[0, true / true[-1]]),
            "pr": (np.r_[0, recall], np.r_[precision[0], precision]),
        }
        for name, (x, y) in curves.items():
            for point in _thinned(x, y):
                yield scored.model, scored.split, name, label, x[point], y[point]


def _one_against_rest(scored: Scored) -> list[tuple[str, int, Floats]]:
    sample = scored.sample
    if sample.task == "anomaly":
        return [("anomaly", 1, scored.scores[:, 0])]
    codes = range(len(sample.classes)) if sample.positive is None else [sample.positive]
    return [(sample.classes[code], code, scored.scores[:, code]) for code in codes]


def _thinned(x: Floats, y: Floats) -> Array:
    """Indices of points evenly spaced along the curve, both ends among them."""
    if len(x) <= CURVE_POINTS:
        return np.arange(len(x))
    travelled = np.r_[0, (np.abs(np.diff(x)) + np.abs(np.diff(y))).cumsum()]
    return np.unique(travelled.searchsorted(np.linspace(0, travelled[-1], CURVE_POINTS)))


def reliability_table(scored: Iterable[Scored]) -> pd.DataFrame:
    """How often a stated probability comes true: the positive class's, or else the top class's."""
    rows = []
    for part in (part.voted() for part in scored):
        stages = {"raw": part.scores}
        if part.raw is not None:
            stages = {"raw": part.raw, "calibrated": part.scores}
        for stage, scores in stages.items():
            rows += [(part.model, stage, *row) for row in _binned(scores, part.sample)]
    return pd.DataFrame(rows, columns=["model", "stage", "predicted", "observed", "rows"])


def _binned(scores: Floats, sample: Sample) -> Iterator[tuple[float, float, int]]:
    claimed = scores.argmax(axis=1) if sample.positive is None else sample.positive
    stated, came_true = scores[np.arange(len(scores)), claimed], sample.y == claimed
    weight = sample.weight_or_ones()
    bin_of_row = np.minimum(stated * RELIABILITY_BINS, RELIABILITY_BINS - 1).astype(int)
    for index in np.unique(bin_of_row[weight > 0]):
        rows = bin_of_row == index
        means = np.average([stated[rows], came_true[rows]], axis=1, weights=weight[rows])
        yield means[0], means[1], int(rows.sum())
