"""How many trees are enough. The sweep's best setting and the report's answer both ask this."""

from dataclasses import dataclass

import numpy as np

from rfcli.arrays import Floats
from rfcli.metrics.names import TOLERANCES, higher_is_better
from rfcli.models.kind import KINDS
from rfcli.task import Task

FULL_COVERAGE = 0.98
OUT_OF_BAG_FACTOR = 3
"""A row's out-of-bag vote comes from a third of the trees, so too few trees cost thrice as much."""
LEAST_GAIN = 0.002
"""In Brier score. A nearly perfect model can halve its loss and be no more use."""


def growth_metric(kind: str, task: Task, swept_metric: str) -> str:
    """More trees never harm an average, so there a noisy score would only pick a lucky count."""
    return (KINDS[kind].averages and task.smooth_loss) or swept_metric


@dataclass(frozen=True)
class Growth:
    """Each array has an entry per tree count."""

    metric: str
    split: str
    trees: Floats
    """Rising."""
    score: Floats
    """The mean over seeds."""
    error: Floats
    """Its standard error."""
    coverage: Floats
    """The share of the rows that were scored."""

    @property
    def tolerance(self) -> float:
        return TOLERANCES.get(self.metric, 0) * (OUT_OF_BAG_FACTOR if self.split == "oob" else 1)

    @property
    def gain(self) -> Floats:
        return self.score if higher_is_better(self.metric) else -self.score

    @property
    def _comparable(self) -> Floats:
        """A score on only some of the rows cannot win."""
        is_full = self.coverage >= min(FULL_COVERAGE, self.coverage.max())
        return np.where(is_full, self.gain, -np.inf)

    @property
    def best(self) -> int:
        return int(self._comparable.argmax())

    @property
    def enough(self) -> int:
        """The first count whose score is within the tolerance of the best."""
        top = self.gain[self.best]
        return int(np.argmax(self._comparable >= top - self.tolerance * abs(top)))

    @property
    def still_improving(self) -> bool:
        """Whether the last step gained twice the tolerance, and more than the seeds differ by."""
        step, noise = self.gain[-1] - self.gain[-2], 2 * np.hypot(*self.error[-2:])
        worthwhile = 2 * (self.tolerance or TOLERANCES["brier"]) * abs(self.score[-1])
        least = max(noise, worthwhile, LEAST_GAIN * (self.metric == "brier"))
        return bool(self.enough == len(self.trees) - 1 and step > least)
