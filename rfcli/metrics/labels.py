"""Metrics of predicted labels. Precision, recall and every F-beta are one formula."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rfcli.arrays import Array, Floats, Ints
from rfcli.metrics.estimate import Estimate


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
