"""From settings and rows to a predictor: a model with its calibration, threshold and intervals."""

import time
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from rfcli.arrays import Array, Floats
from rfcli.data.folds import FoldPlan
from rfcli.data.sample import Sample
from rfcli.data.schema import Schema
from rfcli.models.ensemble import Ensemble
from rfcli.models.fits import Fits, class_weighted, fit_model
from rfcli.models.model import (
    Model,
    has_scores,
    out_of_bag_scores,
    out_of_fold_scores,
)
from rfcli.models.neighbours import Neighbours
from rfcli.models.postprocess.decisions import cross_fitted, fit_decisions
from rfcli.models.postprocess.intervals import fit_widths
from rfcli.models.predictor import Predictor
from rfcli.models.settings import ModelSettings, check_task
from rfcli.parallel import Progress
from rfcli.randomness import derive_seed
from rfcli.words import Message, message


@dataclass
class Training:
    """A predictor, and what is known of it on the rows that trained it."""

    predictor: Predictor
    sample: Sample
    seed: int
    jobs: int
    seconds: float = 0.0
    notes: list[Message] = field(default_factory=list)

    @cached_property
    def raw_out_of_bag(self) -> Floats | None:
        return out_of_bag_scores(self.predictor.model, self.sample, self.jobs)

    @cached_property
    def out_of_bag_distribution(self) -> Floats | None:
        return self.predictor.distribution(self.sample.x, self.jobs, out_of_bag=True)

    @property
    def out_of_bag(self) -> Floats | None:
        """(rows, outputs) NaN where a row has no vote. No row's label shaped its own scores."""
        return self._final_out_of_bag[0]

    @property
    def out_of_bag_decisions(self) -> Array | None:
        return self._final_out_of_bag[1]

    @cached_property
    def _final_out_of_bag(self) -> tuple[Floats, Array] | tuple[None, None]:
        raw, settings = self.raw_out_of_bag, self.predictor.settings
        if raw is None:
            return None, None
        if not _learns_decisions(settings):
            return raw, self.predictor.decide(raw)
        weight = class_weighted(settings, self.sample).weight
        return cross_fitted(settings, self.sample, raw, weight, self.seed)


def train(
    settings: ModelSettings,
    sample: Sample,
    *,
    seed: int,
    jobs: int,
    schema: Schema | None = None,
    progress: Progress | None = None,
    model: Model | None = None,
    fits: Fits | None = None,
) -> Training:
    """Fit a model, unless it is given or among the sample's `fits`, and then postprocess it."""
    check_task(settings, sample)
    started = time.perf_counter()
    if model is None:
        model = (fits or Fits(sample, seed, jobs)).model(settings, progress)
    low, high = _training_range(sample)
    threshold = settings.threshold if isinstance(settings.threshold, float) else None
    predictor = Predictor(
        settings, model, schema, sample.task, sample.positive, len(sample), low, high,
        threshold=threshold,
    )  # fmt: skip
    if points := sample.horizons or settings.quantiles:
        assert isinstance(model, Ensemble)
        neighbours = Neighbours.of(model, sample.x, sample.truth, sample.weight, jobs)
        predictor = replace(predictor, neighbours=neighbours, points=points)
    training = Training(predictor, sample, seed, jobs)
    if _learns_decisions(settings) or settings.interval:
        _postprocess(training)
    training.seconds = time.perf_counter() - started
    return training


def _learns_decisions(settings: ModelSettings) -> bool:
    return settings.calibration is not None or isinstance(settings.threshold, str)


def _training_range(sample: Sample) -> tuple[Floats, Floats]:
    """NaN for a category or a blank column, which no value is then outside of."""
    is_number = np.where(sample.levels == 0, 1, np.nan)
    return np.fmin.reduce(sample.x) * is_number, np.fmax.reduce(sample.x) * is_number


def _postprocess(training: Training) -> None:
    predictor, settings = training.predictor, training.predictor.settings
    scores, source = _held_out_scores(training)
    known = has_scores(scores)
    scores, sample = scores[known], training.sample.take(known)
    on = message(source, count=len(sample))
    if settings.interval:
        seed = derive_seed(training.seed, "interval")
        widths = fit_widths(settings.interval, sample, scores, seed=seed, jobs=training.jobs)
        training.predictor = replace(predictor, widths=widths)
        training.notes.append(message("fit.intervals", level=100 * settings.interval, on=on))
        return
    weight = class_weighted(settings, training.sample).weight
    calibrator, threshold = fit_decisions(
        settings, sample, scores, None if weight is None else weight[known]
    )
    training.predictor = replace(predictor, calibrator=calibrator, threshold=threshold)
    if settings.calibration:
        training.notes.append(message("fit.calibration", method=settings.calibration, on=on))
    if isinstance(settings.threshold, str):
        training.notes.append(
            message("fit.threshold", threshold=threshold, metric=settings.threshold, on=on)
        )


def _held_out_scores(training: Training) -> tuple[Floats, str]:
    """Scores for the training rows from models that did not see them, and the key of their name."""
    scores = training.raw_out_of_bag
    if scores is not None and np.count_nonzero(has_scores(scores)) >= max(len(scores) / 4, 2):
        return scores, "fit.on_oob"
    sample, seed, jobs = training.sample, training.seed, training.jobs
    fit = partial(fit_model, training.predictor.settings, seed=seed, jobs=jobs)
    source = "fit.on_cv" if sample.time is None else "fit.on_time"
    return out_of_fold_scores(fit, sample, FoldPlan(seed), jobs), source
