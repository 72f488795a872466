"""What every kind of fitted model offers, and how to score rows that it has not seen."""

from collections.abc import Callable
from typing import Any, Protocol, runtime_checkable

import numpy as np

from rfcli.arrays import Bools, Floats
from rfcli.data.folds import FoldPlan, in_row_order
from rfcli.data.sample import Sample


@runtime_checkable
class Model(Protocol):
    def predict(self, x: Floats, jobs: int) -> Floats:
        """(rows, outputs) Class probabilities, or one column of values or anomaly scores."""


Fit = Callable[[Sample], Model]


def output_count(sample: Sample) -> int:
    return len(sample.classes) if sample.task == "classification" else 1


def has_scores(scores: Floats) -> Bools:
    """(rows,) Which rows were held out at least once."""
    return ~np.isnan(scores[:, 0])


def out_of_bag_scores(model: Any, sample: Sample, jobs: int) -> Floats | None:
    """None where there are no bags, or where a row's trees would have seen its future."""
    if sample.time is not None or not getattr(model, "has_out_of_bag", False):
        return None
    return model.out_of_bag(sample.x, jobs)


def out_of_fold_scores(fit: Fit, sample: Sample, plan: FoldPlan, jobs: int) -> Floats:
    """Each row's scores from a model fitted without it. The earliest rows in time get NaN."""
    folds = plan.cross_fit(sample, lambda fitted, held: fit(fitted).predict(held.x, jobs))
    return in_row_order(folds, len(sample))
