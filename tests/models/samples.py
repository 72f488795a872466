"""Small generated samples, and a model of each kind that can be stored."""

from dataclasses import replace

import numpy as np

from rfcli.data.columns import Column
from rfcli.data.schema import Schema
from rfcli.data.seen import SeenRows
from rfcli.models.fitting import train
from rfcli.models.settings import ModelSettings
from rfcli.survival import as_outcome
from rfcli.task import TASKS

COLUMNS = (Column("a"), Column("b"), Column("colour", "category", ("red", "green", "blue", "grey")))


def schema_for(task, classes=2, positive=1):
    task = TASKS[str(task)]
    if task.name == "survival":
        return Schema(COLUMNS, "y", task, event="died", horizons=(0.5, 1.0, 2.0))
    if not task.predicts_classes:
        return Schema(COLUMNS, "y", task)
    return Schema(COLUMNS, "y", task, tuple("pqrs"[:classes]), positive if classes == 2 else None)


def mixed(task="classification", rows=200, classes=2, seed=0):
    """Two numbers, one with blanks, and a category. All three matter."""
    random = np.random.default_rng(seed)
    x = np.column_stack([random.normal(size=(rows, 2)), random.integers(4, size=rows)])
    y = x[:, 0] + x[:, 1] + (x[:, 2] % 2 - 0.5) + random.normal(0, 0.5, rows)
    x[random.random(rows) < 0.1, 1] = np.nan
    if task == "classification":
        y = np.digitize(y, [0] if classes == 2 else np.linspace(-0.7, 0.7, classes - 1))
    if task == "survival":
        time, followed = np.exp(-y).round(1), random.exponential(4, rows).round(1)
        y = as_outcome(np.minimum(time, followed), time <= followed)
    if task == "anomaly":
        y = np.zeros(rows, int)
    return schema_for(task, classes).sample(x, y)


def miscalibration(scores, y):
    """The mean gap between the top probability and how often it is right, over tenths."""
    gap = (scores.max(axis=1) - (scores.argmax(axis=1) == y))[np.argsort(scores.max(axis=1))]
    return np.mean([abs(tenth.mean()) for tenth in np.array_split(gap, 10)])


def noisier_to_the_right(rows, seed):
    """The noise grows fivefold along the first feature, and so does the target."""
    random, sample = np.random.default_rng([seed, 1]), mixed("regression", rows, seed=seed)
    sample.x[:, 0] = along = random.random(rows)
    return replace(sample, y=20 * along + (1 + 4 * along) * random.normal(size=rows))


def fitted(sample, seed=1, **settings):
    schema = schema_for(sample.task, len(sample.classes), sample.positive)
    return train(ModelSettings(**settings), sample, seed=seed, jobs=1, schema=schema)


def in_time(sample):
    return replace(sample, time=np.arange(len(sample), dtype=float))


_MEMBERS = [{"trees": 2, "max_depth": 3}, "linear"]
STORABLE = {
    "forest": ({"classes": 3}, {"trees": 4, "calibration": "isotonic", "voting": "hard"}),
    "threshold": (
        {},
        {"trees": 4, "calibration": "platt", "threshold": "f1", "class_weight": "balanced"},
    ),
    "intervals": ({"task": "regression"}, {"kind": "extra_trees", "trees": 2, "interval": 0.8}),
    "quantiles": ({"task": "regression"}, {"trees": 3, "quantiles": [0.1, 0.5, 0.9]}),
    "survival": ({"task": "survival"}, {"trees": 3, "min_samples_leaf": 5}),
    "boosting": ({"classes": 3}, {"kind": "boosting", "trees": 3, "max_depth": 2}),
    "adaboost": ({}, {"kind": "adaboost", "trees": 4}),
    "isolation": ({"task": "anomaly"}, {"kind": "isolation", "trees": 3}),
    "linear": ({"task": "regression"}, {"kind": "linear"}),
    "blend": ({"task": "regression"}, {"kind": "auto"}),
    "stacking": ({}, {"kind": "stacking", "models": _MEMBERS, "folds": 2}),
}


def storable(name):
    data, settings = STORABLE[name]
    sample = mixed(rows=60, **data)
    return replace(
        fitted(sample, **settings).predictor, seen=SeenRows.of(sample.x, sample.y, "ward", "ab")
    )


def answers(predictor, x):
    scores = predictor.scores(x)
    more = [
        *(predictor.bounds(x, scores) or ()),
        *[predictor.distribution(x)] * bool(predictor.points),
    ]
    return np.column_stack([scores, predictor.decide(scores), *more])
