"""The members of `auto`. Their effort follows from the table's size, and never from the clock."""

import math

import numpy as np

from rfcli.data.folds import USUAL_FOLDS
from rfcli.data.sample import Sample
from rfcli.models.model import VALIDATION_SHARE
from rfcli.models.settings import ModelSettings

_FEWEST_ROUNDS, _ROUNDS_WORTH_FOLDS = 25, 100
_TOO_FEW_ROWS_TO_SPARE = 2000
_BOOSTING = ((500, 3, 0.2, 10), (2000, 4, 0.1, 20), (math.inf, 6, 0.1, 20))
"""Up to so many rows: the depth, least rate and patience. More gained nothing on 14 tables."""
_FOR_TIME = {"max_features": "all"}
"""Sampling the features pays where folds are averaged, and under time one model is kept."""


def forests(sample: Sample) -> list[ModelSettings]:
    """The default forest, then three that differ from it. All can be scored out of bag."""
    rows, features = sample.x.shape
    trees = 100 if rows <= 10_000 else 50 if rows <= 100_000 else 25
    many = max(
        min(features // 2, 2 * math.isqrt(features)), min(math.isqrt(features) + 1, features)
    )
    is_classes = sample.task.predicts_classes
    return [
        ModelSettings(trees=trees),
        ModelSettings(trees=trees, max_features=many if is_classes else "third"),
        ModelSettings(trees=trees, min_samples_leaf=5),
        ModelSettings(kind="extra_trees", trees=trees, max_features=many, sample_fraction=0.7),
    ]


def boosting(sample: Sample) -> ModelSettings:
    """Where few rounds can be afforded, each takes a longer step."""
    has_folds = validates_by_folds(sample)
    affordable = _affordable_rounds(sample) // (USUAL_FOLDS if has_folds else 1)
    # A tiny table has no rows to stop by, and would run every round.
    rounds = max(_FEWEST_ROUNDS, min(1000, 4 * len(sample), affordable))
    _, depth, rate, patience = next(each for each in _BOOSTING if len(sample) <= each[0])
    return ModelSettings(
        kind="boosting",
        trees=rounds,
        max_depth=depth,
        learning_rate=round(float(np.clip(20 / rounds, rate, 0.4)), 2),
        early_stopping=patience,
        validation_fraction=None if has_folds else VALIDATION_SHARE,
        max_bins=_most_bins(sample),
        min_samples_leaf=min(10, max(1, len(sample) // 10)),
    ).updated({} if sample.time is None else _FOR_TIME)


def validates_by_folds(sample: Sample) -> bool:
    """Otherwise models without bags are validated on one share of the rows."""
    is_cheap = _affordable_rounds(sample) >= USUAL_FOLDS * _ROUNDS_WORTH_FOLDS
    return sample.time is None and (is_cheap or len(sample) < _TOO_FEW_ROWS_TO_SPARE)


def _most_bins(sample: Sample) -> int:
    """A wide table's time goes on scoring its bins, and a long one can tell finer cuts apart."""
    rows, features = sample.x.shape
    return 8 if features > rows else 64 if rows < 500 * features else 255


def _affordable_rounds(sample: Sample) -> int:
    """Of one model. Costs are measured nanoseconds, and the allowance grows with the rows."""
    rows, features = sample.x.shape
    sizes = np.where(sample.levels, sample.levels, _most_bins(sample))
    of_tree = rows * (45 + 1.6 * features) + 3 * min(30, 1 + rows / 25) * sizes.clip(max=255).sum()
    trees = sample.outputs if sample.outputs > 2 else 1
    return int(((1.5e8 if features > rows else 4e8) + 3e4 * rows) / (of_tree * trees))
