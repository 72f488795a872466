"""Metrics of how well a score ranks the positive rows first."""

from dataclasses import dataclass

import numpy as np

from rfcli.arrays import Array, Bools, Floats, Ints
from rfcli.metrics.estimate import Estimate


@dataclass(frozen=True)
class Ranking:
    """Rows gathered into steps of equal score, highest first. Both kinds of row must occur."""

    is_positive: Bools
    weight: Floats
    step_of_row: Ints
    cuts: Floats
    """(steps,) The score of each step."""
    positives: Array
    """(steps,) The weight of the positive rows in each step."""
    negatives: Array

    @classmethod
    def of(cls, is_positive: Bools, score: Floats, weight: Floats) -> "Ranking":
        negated, step = np.unique(-score, return_inverse=True)
        positives = np.bincount(step, weight * is_positive)
        negatives = np.bincount(step, weight * ~is_positive)
        return cls(is_positive, weight, step, -negated, positives, negatives)

    def roc_auc(self) -> Estimate:
        """The chance that a positive row outranks a negative one; a tie counts half."""
        positive, negative = self.positives.sum(), self.negatives.sum()
        beats = 1 - (self.negatives.cumsum() - self.negatives / 2) / negative
        value = float((self.positives * beats).sum() / positive)

        def influence() -> Floats:
            beaten = (self.positives.cumsum() - self.positives / 2) / positive
            return self._per_row((beats - value) / positive, (beaten - value) / negative)

        return Estimate(value, influence, self._rarer_rows())

    def pr_auc(self) -> Estimate:
        """Average precision: the mean, over positive rows, of the precision down to that row."""
        positive = self.positives.sum()
        flagged = np.maximum((self.positives + self.negatives).cumsum(), np.finfo(float).tiny)
        precision = self.positives.cumsum() / flagged
        value = float((self.positives * precision).sum() / positive)

        def influence() -> Floats:
            # A row enters the precision of its own step and of every step after it.
            pull = self.positives / flagged
            harm = _sum_from_here(pull * precision)
            help_ = precision - value + _sum_from_here(pull) - harm
            return self._per_row(help_ / positive, -harm / positive)

        return Estimate(value, influence, self._rarer_rows())

    def _per_row(self, if_positive: Floats, if_negative: Floats) -> Floats:
        step = self.step_of_row
        return self.weight * np.where(self.is_positive, if_positive[step], if_negative[step])

    def _rarer_rows(self) -> int:
        count = int(np.count_nonzero(self.is_positive))
        return min(count, len(self.is_positive) - count)


def thresholds(
    is_positive: Bools, score: Floats, weight: Floats | None = None
) -> tuple[Floats, Floats, Floats]:
    """The distinct scores from the top, and the true and false positives at or above each."""
    ranking = Ranking.of(is_positive, score, np.ones(len(score)) if weight is None else weight)
    return ranking.cuts, ranking.positives.cumsum(), ranking.negatives.cumsum()


def _sum_from_here(values: Floats) -> Floats:
    """[1, 2, 3, 4, 5] gives [15, 14, 12, 9, 5]."""
    return values[::-1].cumsum()[::-1]
