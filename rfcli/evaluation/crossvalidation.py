"""K-fold cross-validation, pooled into one answer per row."""

from collections.abc import Callable, Sequence

import numpy as np

from rfcli.arrays import Array, Ints
from rfcli.data.folds import FoldPlan, in_row_order
from rfcli.data.sample import Sample
from rfcli.evaluation.scoring import Scored
from rfcli.models.predictor import Predictor
from rfcli.parallel import Progress


def cross_validate(
    label: str,
    learn: Callable[[Sample], Predictor],
    sample: Sample,
    plan: FoldPlan,
    jobs: int,
    progress: Progress | None = None,
) -> Scored:
    """Each row is answered by a model that never saw it. With times, the earliest have none."""

    def answer(fitted: Sample, held: Sample) -> Scored:
        return Scored.of(label, "cv", learn(fitted), held, jobs)

    return pooled(plan.cross_fit(sample, answer, progress), sample)


def pooled(folds: Sequence[tuple[Ints, Scored]], sample: Sample) -> Scored:
    """The folds' answers in the sample's order."""

    def gather(field: Callable[[Scored], Array], blank: float = np.nan) -> Array:
        return in_row_order([(rows, field(part)) for rows, part in folds], len(sample), blank)

    parts, bounds, raw = [part for _, part in folds], None, None
    if all(part.bounds for part in parts):
        low, high = gather(lambda part: np.column_stack(part.bounds or ())).T
        bounds = low, high
    if any(part.raw is not None for part in parts):
        raw = gather(lambda part: part.scores if part.raw is None else part.raw)
    scores, predicted = gather(lambda part: part.scores), gather(lambda part: part.predicted, 0)
    return Scored(parts[0].model, "cv", sample, scores, predicted, bounds, raw)
