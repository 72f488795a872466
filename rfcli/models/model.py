"""What every kind of fitted model offers, and how to score rows that it has not seen."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np

from rfcli.arrays import Bools, Floats
from rfcli.data.folds import FoldPlan, in_row_order
from rfcli.data.sample import Sample
from rfcli.data.schema import Schema
from rfcli.errors import InputError
from rfcli.models.settings import ModelSettings

VALIDATION_SHARE = 0.15
"""Of the training rows, where one split must do: under time, or on a large table."""


@runtime_checkable
class Model(Protocol):
    """The whole contract. A model that offers more gets more tables, or gets them faster."""

    def predict(self, x: Floats, jobs: int) -> Floats:
        """(rows, outputs) Class probabilities, or one column of values or anomaly scores."""


@runtime_checkable
class HasImpurity(Protocol):
    def mdi(self) -> Floats:
        """(features,) Shares of the decrease in impurity."""


@runtime_checkable
class HasCoefficients(Protocol):
    def coefficient_rows(self, schema: Schema, settings: ModelSettings) -> list[dict[str, Any]]:
        """An output, feature, level and value each."""


@runtime_checkable
class HasMembers(Protocol):
    @property
    def members(self) -> Sequence[Model]: ...

    def combine(self, member_scores: Sequence[Floats]) -> Floats:
        """The model's scores, from those of each member."""


Fit = Callable[[Sample], Model]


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


def class_weights(choice: str | dict[str, float] | None, sample: Sample) -> Floats:
    """(classes,) `balanced` gives every class the same total weight."""
    if isinstance(choice, dict):
        if unknown := [label for label in choice if label not in sample.classes]:
            raise InputError.of(
                "fit.unknown_class", name=unknown[0], classes=", ".join(sample.classes[:20])
            )
        return np.array([choice.get(label, 1.0) for label in sample.classes], np.float64)
    if choice is None:
        return np.ones(len(sample.classes))
    total = np.bincount(sample.y, sample.weight, len(sample.classes))
    return total.sum() / np.count_nonzero(total) / np.where(total > 0, total, total.sum())
