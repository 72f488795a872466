"""How a sweep's score changes as trees are added."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rfcli.arrays import Floats
from rfcli.figures.grids import ANY, grids
from rfcli.figures.tables import Facts, numbers
from rfcli.metrics.names import higher_is_better
from rfcli.report.study import Study

SCORE_TOLERANCE = 0.005  # for scores that run from 0 to 1
LOSS_TOLERANCE = 0.02  # a share of the lowest loss
STEADY_ROWS = 3000


@dataclass(frozen=True)
class Growth:
    metric: str
    split: str
    trees: Floats  # rising
    score: Floats  # the mean over seeds
    error: Floats  # its standard error
    rows: int  # that were scored

    @property
    def gain(self) -> Floats:
        return self.score if higher_is_better(self.metric) else -self.score

    @property
    def tolerance(self) -> float:
        return (
            SCORE_TOLERANCE if higher_is_better(self.metric) else LOSS_TOLERANCE * self.score.min()
        )

    @property
    def best(self) -> int:
        return int(self.gain.argmax())

    @property
    def enough(self) -> int:
        """The first count whose score is within the tolerance of the best."""
        return int(np.argmax(self.gain >= self.gain.max() - self.tolerance))

    @property
    def still_improving(self) -> bool:
        """Whether the last step gained more than the tolerance, and more than noise explains."""
        step = self.gain[-1] - self.gain[-2]
        is_last = self.enough == len(self.trees) - 1
        # On a small table a few rows that change their answer move the score, whatever the seed.
        few_rows = self.tolerance * max(np.sqrt(STEADY_ROWS / self.rows), 1)
        seeds = np.hypot(*self.error[-2:]) or few_rows  # one seed shows no spread
        return bool(is_last and step > max(few_rows, 2 * seeds))


def growth(study: Study) -> Growth | None:
    """From the first grid that varies the tree count, at the best values of its other keys."""
    sweep = study.table("sweep")
    for grid in [] if sweep is None else grids(sweep, study.facts):
        if "trees" not in grid.keys:
            continue
        scores = grid.first_model()
        best = scores.sort_values("value", ascending=not higher_is_better(grid.metric)).iloc[0]
        others = [key for key in grid.keys if key != "trees"]
        scores = scores[(scores[others] == best[others]).all(axis=1) & (scores["trees"] != ANY)]
        if len(scores) > 1:
            return _of(scores, grid.metric, study.facts)
    return None


def _of(scores: pd.DataFrame, metric: str, facts: Facts) -> Growth:
    scores = scores.iloc[np.argsort(numbers(scores["trees"]))]
    trees, value, spread = (numbers(scores[name]) for name in ("trees", "value", "spread"))
    error = spread / np.sqrt(facts["repeats"])
    return Growth(metric, scores["split"].iloc[0], trees, value, error, facts["train_rows"])
