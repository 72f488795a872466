"""Every metric by name. Definitions and averages follow scikit-learn's."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rfcli.arrays import Array, Floats
from rfcli.metrics.classes import Ranking, Tally
from rfcli.metrics.estimate import Estimate, average, mean_of, ratio_of, undefined
from rfcli.metrics.names import f_measure
from rfcli.metrics.survival import c_index
from rfcli.survival import logrank_scores
from rfcli.task import SURVIVAL, Task


def score(
    task: Task,
    y: Array,
    scores: Floats,
    *,
    predicted: Array | None = None,
    positive: int | None = None,
    weight: Floats | None = None,
    names: Iterable[str] | None = None,
) -> dict[str, float]:
    """Score (rows, outputs) of probabilities, values or anomaly scores. Undefined is NaN."""
    found = estimates(
        task, y, scores, predicted=predicted, positive=positive, weight=weight, names=names
    )
    return {name: estimate.value for name, estimate in found.items()}


def estimates(
    task: Task,
    y: Array,
    scores: Floats,
    *,
    predicted: Array | None = None,
    positive: int | None = None,
    weight: Floats | None = None,
    names: Iterable[str] | None = None,
) -> dict[str, Estimate]:
    """Like `score`, keeping what an interval needs."""
    names = task.metrics if names is None else names
    weight = np.ones(len(y)) if weight is None else weight
    if not weight.sum() > 0:
        return {name: undefined(len(y)) for name in names}
    if task == SURVIVAL:
        return {name: _of_risks(name, y, scores[:, 0], weight) for name in names}
    if not task.has_labels:
        return {name: _of_quantities(name, y, scores[:, 0], weight) for name in names}
    if not task.is_supervised:
        scores, positive = np.column_stack([-scores[:, 0], scores[:, 0]]), 1
    classes = _Classes(y.astype(np.intp, copy=False), scores, predicted, positive, weight)
    return {name: classes.estimate(name) for name in names}


def _of_risks(name: str, outcome: Floats, risk: Floats, weight: Floats) -> Estimate:
    if name == "risk_rmse":
        return _of_quantities("rmse", logrank_scores(outcome, weight), risk, weight)
    return c_index(outcome, risk, weight) if name == "c_index" else undefined(len(risk))


def _of_quantities(name: str, y: Floats, predicted: Floats, weight: Floats) -> Estimate:
    if name == "mae":
        return mean_of(np.abs(y - predicted), weight)
    if name == "mape":
        return mean_of(np.abs((y - predicted) / y), weight) if y.all() else undefined(len(y))
    if name == "rmsle":
        if y.min() < 0:
            return undefined(len(y))
        y, predicted = np.log1p(y), np.log1p(np.maximum(predicted, 0))
    # Measured in a power of two near the largest error, squares neither overflow nor vanish.
    unit = math.ldexp(0.5, math.frexp(np.abs(y - predicted).max())[1])
    squared = ((y - predicted) / unit) ** 2
    if name == "r2":
        if y.min() == y.max():
            return undefined(len(y))
        unexplained = ratio_of(squared, ((y - np.average(y, weights=weight)) / unit) ** 2, weight)
        return unexplained.through(1 - unexplained.value, -1)
    mse = mean_of(squared, weight)
    root = mse.value**0.5
    if name == "mse":
        return mse.through(mse.value * unit * unit, unit * unit)
    return mse.through(root * unit, 0.5 * unit / root if root else 0)


@dataclass(frozen=True)
class _Classes:
    """Probabilities against class codes. Metrics that share work, such as a sort, do it once."""

    y: Array
    scores: Floats
    predicted: Array | None
    positive: int | None
    weight: Floats

    def estimate(self, name: str) -> Estimate:
        measure = f_measure(name)
        if measure is None:
            return getattr(self, name)()
        if measure.average == "weighted":
            return self._tally.weighted(measure.recall_share)
        if measure.average == "macro" or self.positive is None:
            return self._tally.macro(measure.recall_share)
        return self._tally.of_class(measure.recall_share, self.positive)

    def accuracy(self) -> Estimate:
        return mean_of(self.y == self._tally.predicted, self.weight)

    def balanced_accuracy(self) -> Estimate:
        return self._tally.balanced_accuracy()

    def roc_auc(self) -> Estimate:
        return self._average([ranking.roc_auc() for ranking in self._rankings])

    def pr_auc(self) -> Estimate:
        return self._average([ranking.pr_auc() for ranking in self._rankings])

    def specificity(self) -> Estimate:
        return self._average([self._tally.of_the_rest(code, by_truth=True) for code in self._codes])

    def npv(self) -> Estimate:
        return self._average(
            [self._tally.of_the_rest(code, by_truth=False) for code in self._codes]
        )

    def kappa(self) -> Estimate:
        return self._tally.agreement(as_correlation=False)

    def mcc(self) -> Estimate:
        return self._tally.agreement(as_correlation=True)

    def ks(self) -> Estimate:
        return self._average([ranking.ks() for ranking in self._rankings])

    def brier(self) -> Estimate:
        errors = self.scores.astype(float)
        errors[np.arange(len(self.y)), self.y] -= 1
        squared = np.einsum("rc,rc->r", errors, errors)
        return mean_of(squared / 2 if errors.shape[1] == 2 else squared, self.weight)

    def log_loss(self) -> Estimate:
        tiny = np.finfo(float).eps
        of_truth = self.scores[np.arange(len(self.y)), self.y]
        return mean_of(-np.log(of_truth.clip(tiny, 1 - tiny)), self.weight)

    @cached_property
    def _tally(self) -> Tally:
        predicted = self.scores.argmax(axis=1) if self.predicted is None else self.predicted
        return Tally(self.y, predicted, self.weight, self.scores.shape[1])

    @cached_property
    def _codes(self) -> list[int]:
        """The classes to set against the rest: the positive one, or else each that occurs."""
        present = np.flatnonzero(np.bincount(self.y, self.weight)).tolist()
        if len(present) < 2:
            return []
        return present if self.positive is None else [self.positive]

    @cached_property
    def _rankings(self) -> list[Ranking]:
        return [
            Ranking.of(self.y == code, self.scores[:, code], self.weight) for code in self._codes
        ]

    def _average(self, parts: list[Estimate]) -> Estimate:
        return (
            average(parts)
            if parts and all(part.support for part in parts)
            else undefined(len(self.y))
        )
