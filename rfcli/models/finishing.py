"""Fitting a classifier's calibrator and threshold, and scoring them without flattery."""

import numpy as np

from rfcli.arrays import Array, Floats
from rfcli.data.sample import Sample
from rfcli.data.splits import folds
from rfcli.models.calibration import Calibrator, fit_calibrator
from rfcli.models.model import has_scores, usual_folds
from rfcli.models.settings import ModelSettings
from rfcli.models.threshold import choose_threshold, decide


def fit_finish(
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
    scores, decisions = np.full_like(raw, np.nan), np.zeros(len(raw), np.intp)
    known = has_scores(raw)
    for others, own in folds(sample, usual_folds(sample), seed):
        others, own = others[known[others]], own[known[own]]
        if not len(others):
            continue
        weight = None if class_weighted is None else class_weighted[others]
        calibrator, threshold = fit_finish(settings, sample.take(others), raw[others], weight)
        scores[own] = calibrator(raw[own]) if calibrator else raw[own]
        decisions[own] = decide(sample.task, scores[own], sample.positive, threshold)
    return scores, decisions
