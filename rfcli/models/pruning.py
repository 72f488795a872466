"""The loss of a forest against its cost-complexity penalty, on rows that it did not learn from."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from rfcli.arrays import Floats
from rfcli.data.folds import FoldPlan
from rfcli.data.sample import Sample
from rfcli.metrics.scores import score
from rfcli.models.ensemble import Ensemble
from rfcli.parallel import Progress
from rfcli.trees.pruning import prune

PENALTIES = 30


@dataclass(frozen=True)
class PruningCurve:
    penalties: Floats
    """Ascending."""
    losses: Floats
    """(folds, penalties)"""

    @property
    def best(self) -> float:
        """The penalty with the lowest mean loss; of several, the one with the smallest trees."""
        return float(self.penalties[::-1][self.losses.mean(axis=0)[::-1].argmin()])


def pruned(forest: Ensemble, penalty: float) -> Ensemble:
    return replace(forest, grown=prune(forest.grown, forest.entropy, penalty=penalty))


def pruning_path(forest: Ensemble, penalties: Floats) -> Iterator[Ensemble]:
    """The subtrees are nested, so each is cut from the one before."""
    for penalty in penalties:
        yield (forest := pruned(forest, penalty))


def loss_of(forest: Ensemble, rows: Sample, jobs: int) -> float:
    name, weight = str(rows.task.smooth_loss), rows.weight
    if forest.class_weight is not None:
        weight = rows.weight_or_ones() * forest.class_weight[rows.y]
    return score(rows.task, rows.y, forest.predict(rows.x, jobs), weight=weight, names=[name])[name]


def pruning_curve(
    grow: Callable[[Sample], Ensemble],
    sample: Sample,
    penalties: Floats,
    *,
    seed: int,
    jobs: int,
    progress: Progress | None = None,
) -> PruningCurve:
    """Each fold grows its trees once, for all the penalties."""

    def losses(fitted: Sample, held: Sample) -> list[float]:
        return [loss_of(each, held, jobs) for each in pruning_path(grow(fitted), penalties)]

    folds = FoldPlan(seed).cross_fit(sample, losses, progress)
    # A fold whose rows have no weight has no loss, and so no say.
    return PruningCurve(penalties, np.nan_to_num([own for _, own in folds]))
