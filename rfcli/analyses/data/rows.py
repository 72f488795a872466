"""A sample of the training rows as numbers to plot, the most telling features first."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rfcli.arrays import Floats
from rfcli.data.suspects import SortedColumns
from rfcli.runs.record import Setup
from rfcli.runs.tables import labels, numbers, thinned


@dataclass(frozen=True)
class Feature:
    name: str
    place: int  # among the table's features
    values: Floats  # (sampled rows,) for a category, codes with the commonest level first
    levels: list[str]  # empty for a number
    explains: float  # the share of the target's variance that it explains alone


@dataclass(frozen=True)
class TrainingRows:
    features: list[Feature]
    row: Floats  # (sampled rows,)
    target: Floats | None  # (sampled rows,) quantities, or codes into classes
    classes: list[str]
    every_target: Floats | None  # (all rows,)


def training_rows(train: pd.DataFrame, columns: pd.DataFrame, setup: Setup) -> TrainingRows:
    """From train.csv, which ends with the features and then the target."""
    labelled = setup.target is not None
    every_target, classes = _target(train.iloc[:, -1], setup) if labelled else (None, [])
    sample = thinned(train.reset_index(drop=True))
    target = None if every_target is None else every_target[sample.index]
    types = dict(zip(columns["column"], columns["type"], strict=True))
    cells = sample.iloc[:, train.shape[1] - labelled - setup.features :].iloc[:, : setup.features]
    read = [_values(column, types.get(name, "number")) for name, column in cells.items()]
    explains = np.zeros(len(read))
    if target is not None:
        x = np.column_stack([values for values, _ in read])
        is_category = np.array([bool(levels) for _, levels in read])
        explains = SortedColumns(x, target, bool(classes)).alone(is_category).round(6)
    features = [Feature(str(name), at, *read[at], explains[at]) for at, name in enumerate(cells)]
    features.sort(key=lambda feature: -feature.explains)
    return TrainingRows(features, numbers(sample.iloc[:, 0]), target, classes, every_target)


def _target(column: pd.Series, setup: Setup) -> tuple[Floats, list[str]]:
    if not setup.task.has_labels:
        return numbers(column), []
    names = labels(column)
    classes = setup.classes if setup.task.predicts_classes else sorted(names.unique())
    return pd.Index(classes).get_indexer(pd.Index(names)).astype(float), list(classes)


def _values(column: pd.Series, kind: str) -> tuple[Floats, list[str]]:
    if kind == "number":
        return numbers(column), []
    if kind == "date":
        dates = pd.to_datetime(labels(column), errors="coerce", format="ISO8601").dt
        return numbers(dates.year + (dates.day_of_year - 1 + dates.hour / 24) / 366), []
    names = labels(column)
    levels = names.value_counts().index
    codes = levels.get_indexer(pd.Index(names))
    return np.where(codes < 0, np.nan, codes), list(levels)
