"""A model's answers on some rows, ready to be scored."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from rfcli.arrays import Array, Bools, Floats
from rfcli.data.sample import Sample
from rfcli.metrics.estimate import Estimate, mean_of
from rfcli.metrics.names import BASELINE, default_metrics
from rfcli.metrics.scores import estimates
from rfcli.models.model import has_scores

if TYPE_CHECKING:
    from rfcli.models.fitting import Training
    from rfcli.models.predictor import Predictor


@dataclass(frozen=True)
class Scored:
    model: str
    split: str
    sample: Sample
    scores: Floats
    """(rows, outputs). NaN marks a row with no answer, such as one that was in every bag."""
    predicted: Array
    bounds: tuple[Floats, Floats] | None = None
    raw: Floats | None = None
    """The scores before calibration, where there is any."""

    @classmethod
    def of(cls, model: str, split: str, predictor: Predictor, sample: Sample, jobs: int) -> Scored:
        scores = predictor.scores(sample.x, jobs)
        predicted = predictor.decide(scores)
        if split == "train":  # The widths and the calibrator were fitted on these rows.
            return cls(model, split, sample, scores, predicted)
        raw = None if predictor.calibrator is None else predictor.model.predict(sample.x, jobs)
        bounds = predictor.bounds(sample.x, scores, jobs)
        return cls(model, split, sample, scores, predicted, bounds, raw)

    @classmethod
    def out_of_bag(cls, model: str, training: Training, sample: Sample) -> Scored | None:
        scores, predicted = training.out_of_bag, training.out_of_bag_decisions
        if scores is None or predicted is None:
            return None
        raw = None if training.predictor.calibrator is None else training.raw_out_of_bag
        return cls(model, "oob", sample, scores, predicted, raw=raw)

    @classmethod
    def guessing(cls, model: str, split: str, train: Sample, sample: Sample) -> Scored:
        """The answer that ignores the features: the training rows' class shares, or their mean."""
        if train.task == "classification":
            counts = np.bincount(train.y, train.weight, len(train.classes))
            guess, predicted = counts / counts.sum(), counts.argmax()
        else:
            predicted = np.average(train.y, weights=train.weight)
            guess = np.array([predicted])
        rows = len(sample)
        return cls(model, split, sample, np.tile(guess, (rows, 1)), np.full(rows, predicted))

    @property
    def answered(self) -> Bools:
        return has_scores(self.scores)

    def voted(self) -> Scored:
        return self.keep(self.answered)

    def keep(self, rows: Bools) -> Scored:
        if rows.all():
            return self
        # Scoring needs no features, and copying them would double a large table.
        sample = replace(self.sample, x=self.sample.x[:, :0]).take(rows)
        bounds = self.bounds and (self.bounds[0][rows], self.bounds[1][rows])
        raw = None if self.raw is None else self.raw[rows]
        return Scored(
            self.model, self.split, sample, self.scores[rows], self.predicted[rows], bounds, raw
        )

    def estimates(self, extra: Iterable[str] = ()) -> dict[str, Estimate]:
        """The task's metrics and any extra ones, without those that these rows leave undefined."""
        sample = self.sample
        found = estimates(
            sample.task,
            sample.y,
            self.scores,
            predicted=self.predicted if sample.task == "classification" else None,
            positive=sample.positive,
            weight=sample.weight,
            names=(*default_metrics(sample.task), *extra),
        )
        if self.bounds is not None:
            low, high = self.bounds
            inside = (low <= sample.y) & (sample.y <= high)
            found["interval_coverage"] = mean_of(inside, sample.weight)
            found["interval_width"] = mean_of(high - low, sample.weight)
        return {name: found[name] for name in found if not np.isnan(found[name].value)}


def baselines(train: Sample, scored: Iterable[Scored]) -> list[Scored]:
    """Guessing, on each held-out split that some model was scored on."""
    by_split = {part.split: part for part in scored if part.split != "train"}
    guesses = []
    for split, part in by_split.items() if train.task != "anomaly" else ():
        guess = Scored.guessing(BASELINE, split, train, part.sample)
        if split == "cv":  # Folds that run forward in time never test the earliest rows.
            guess = replace(guess, scores=guess.scores + 0 * part.scores)
        guesses.append(guess)
    return guesses
