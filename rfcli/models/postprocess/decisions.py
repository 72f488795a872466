"""Fitting a classifier's calibrator and threshold, and scoring them without flattery."""

from dataclasses import replace

import numpy as np

from rfcli.arrays import Array, Floats, Ints
from rfcli.data.folds import FoldPlan, in_row_order
from rfcli.data.sample import Sample
from rfcli.metrics.scores import score
from rfcli.models.model import has_scores
from rfcli.models.postprocess.calibration import Calibrator, fit_calibrator
from rfcli.models.settings import ModelSettings
from rfcli.task import CLASSIFICATION

CANDIDATES = 200


def fit_decisions(
    settings: ModelSettings, sample: Sample, held_out: Floats, class_weighted: Floats | None
) -> tuple[Calibrator | None, float | None]:
    """The calibrator counts rows by class weight too, or it would undo those weights."""
    calibrator, threshold = None, settings.threshold
    if settings.calibration:
        calibrator = fit_calibrator(settings.calibration, held_out, sample.y, class_weighted)
        held_out = calibrator(held_out)
    if isinstance(threshold, str):
        assert sample.positive is not None
        threshold = choose_threshold(threshold, held_out, sample.y, sample.weight, sample.positive)
    return calibrator, threshold


def cross_fitted(
    settings: ModelSettings, sample: Sample, raw: Floats, class_weighted: Floats | None, seed: int
) -> tuple[Floats, Array]:
    """Final scores and decisions: each fold's from a calibrator and threshold of the others."""
    known = has_scores(raw)

    def answer(others: Sample, own: Sample) -> tuple[Floats, Array]:
        assert others.row is not None and own.row is not None
        rows, scores = others.row[known[others.row]], np.nan_to_num(raw[own.row], nan=0.5)
        if not len(rows):
            return scores * np.nan, np.zeros(len(own), np.intp)
        weight = None if class_weighted is None else class_weighted[rows]
        calibrator, threshold = fit_decisions(settings, bare.take(rows), raw[rows], weight)
        scores = calibrator(scores) if calibrator else scores
        return scores, sample.task.decide(scores, sample.positive, threshold)

    bare = replace(sample, x=sample.x[:, :0], row=np.arange(len(sample)))
    folds = FoldPlan(seed).cross_fit(bare, answer)
    scores = in_row_order([(rows, own) for rows, (own, _) in folds], len(raw))
    scores[~known] = np.nan
    return scores, in_row_order([(rows, own) for rows, (_, own) in folds], len(raw), blank=0)


def choose_threshold(
    metric: str, scores: Floats, y: Ints, weight: Floats | None, positive: int
) -> float:
    """The threshold with the best metric; of equals, the one nearest a half."""

    def merit(threshold: float) -> tuple[float, float]:
        predicted = CLASSIFICATION.decide(scores, positive, threshold)
        found = score(
            CLASSIFICATION, y, scores,
            predicted=predicted, positive=positive, weight=weight, names=[metric],
        )  # fmt: skip
        return float(np.nan_to_num(found.get(metric, 0))), -abs(threshold - 0.5)

    return max(_candidates(scores[:, positive], y == positive), key=merit)


def _candidates(probability: Floats, is_positive: Array) -> list[float]:
    """The best cut lies just under some positive row's score, so only those gaps are tried."""
    distinct = np.unique(np.append(probability, 0))
    above = np.searchsorted(distinct, np.sort(probability[is_positive]))
    above = np.unique(above[:: len(above) // CANDIDATES + 1])
    above = above[above > 0]
    return [0.5, *((distinct[above - 1] + distinct[above]) / 2).tolist()]
