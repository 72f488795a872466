"""Metrics of classes: from the labels that were decided on, and from the order of the scores."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rfcli.arrays import Array, Bools, Floats, Ints
from rfcli.metrics.estimate import Estimate, ratio_of, undefined

_KS_BIAS = 0.72
"""Found by simulation with normal scores."""


@dataclass(frozen=True)
class Tally:
    """Actual against predicted class codes. The per-class arrays are sums of row weights."""

    y: Ints
    predicted: Ints
    weight: Floats
    classes: int

    @cached_property
    def hits(self) -> Array:
        return np.bincount(self.y, self.weight * (self.y == self.predicted), self.classes)

    @cached_property
    def actual(self) -> Array:
        return np.bincount(self.y, self.weight, self.classes)

    @cached_property
    def claimed(self) -> Array:
        return np.bincount(self.predicted, self.weight, self.classes)

    def per_class(self, recall_share: float) -> Floats:
        """Each class's F-measure; 0 where it has nothing to divide by."""
        return _divide(self.hits, self._base(recall_share))

    def of_class(self, recall_share: float, code: int) -> Estimate:
        return self._blend(recall_share, np.arange(self.classes) == code)

    def macro(self, recall_share: float) -> Estimate:
        return self._blend(recall_share, self.actual + self.claimed > 0)

    def balanced_accuracy(self) -> Estimate:
        return self._blend(1.0, self.actual > 0)

    def weighted(self, recall_share: float) -> Estimate:
        fixed = self._blend(recall_share, self.actual)

        def influence() -> Floats:
            # A row also moves its own class's share of the average.
            excess = self.per_class(recall_share)[self.y] - fixed.value
            return fixed.influence() + self.weight * excess / self.actual.sum()

        return Estimate(fixed.value, influence, fixed.support)

    def of_the_rest(self, code: int, by_truth: bool) -> Estimate:
        """Specificity, among the rows of other classes; or NPV, among those predicted as others."""
        is_other, said_other = self.y != code, self.predicted != code
        among = is_other if by_truth else said_other
        found = ratio_of(is_other & said_other, among, self.weight)
        return replace(found, support=int(among.sum()))

    def agreement(self, as_correlation: bool) -> Estimate:
        """Cohen's kappa, or Matthews' correlation: agreement beyond chance, scaled two ways."""
        total = self.actual.sum()
        actual, claimed = self.actual / total, self.claimed / total
        agreed, chance = self.hits.sum() / total, (actual * claimed).sum()
        spreads = 1 - np.square(actual).sum(), 1 - np.square(claimed).sum()
        scale = math.sqrt(max(spreads[0] * spreads[1], 0)) if as_correlation else 1 - chance
        if scale < 1e-12:
            return (
                Estimate(0.0, lambda: 0 * self.weight, 0)
                if as_correlation
                else undefined(len(self.y))
            )
        value = (agreed - chance) / scale

        def influence() -> Floats:
            of_chance = claimed[self.y] + actual[self.predicted]
            of_scale = -of_chance
            if as_correlation:
                of_scale = -scale * (
                    actual[self.y] / spreads[0] + claimed[self.predicted] / spreads[1]
                )
            slope = ((self.y == self.predicted) - of_chance - value * of_scale) / scale
            return self.weight / total * (slope - np.average(slope, weights=self.weight))

        return Estimate(float(value), influence, len(self.y))

    def _base(self, recall_share: float) -> Floats:
        return recall_share * self.actual + (1 - recall_share) * self.claimed

    def _blend(self, recall_share: float, class_weight: Array) -> Estimate:
        share = class_weight / class_weight.sum()
        values = self.per_class(recall_share)
        gain = _divide(share, self._base(recall_share))

        def influence() -> Floats:
            cost = gain * values
            lost = recall_share * cost[self.y] + (1 - recall_share) * cost[self.predicted]
            return self.weight * ((self.y == self.predicted) * gain[self.y] - lost)

        spread = (share * gain).sum() * self.weight.mean()
        return Estimate(float((share * values).sum()), influence, 1 / spread if spread else 0)


def _divide(above: Array, below: Array) -> Floats:
    return np.divide(above, below, out=np.zeros(len(above)), where=below > 0)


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

    def ks(self) -> Estimate:
        """Kolmogorov and Smirnov's statistic: the widest gap between the two classes' shares."""
        positive, negative = self.positives.sum(), self.negatives.sum()
        true, false = self.positives.cumsum() / positive, self.negatives.cumsum() / negative
        at = int(np.abs(true - false).argmax())
        sign, is_flagged = np.sign(true[at] - false[at]) or 1, np.arange(len(true)) <= at

        def influence() -> Floats:
            return sign * self._per_row(
                (is_flagged - true[at]) / positive, (false[at] - is_flagged) / negative
            )

        gap, rarer = float(abs(true[at] - false[at])), self._rarer_rows()
        # The widest of many gaps is too wide, at the rate of cube-root asymptotics.
        spread = (1 - gap**2) * (1 / rarer + 1 / (len(self.is_positive) - rarer))
        return Estimate(gap, influence, rarer, _KS_BIAS * spread ** (2 / 3))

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
