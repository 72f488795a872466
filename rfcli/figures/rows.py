"""A sample of the training rows as numbers to plot, the most telling features first."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rfcli.arrays import Array, Floats
from rfcli.figures.tables import Facts, labels, numbers, thinned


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


def training_rows(train: pd.DataFrame, columns: pd.DataFrame, facts: Facts) -> TrainingRows:
    """From train.csv, which ends with the features and then the target."""
    labelled = facts["target"] is not None
    every_target, classes = _target(train.iloc[:, -1], facts) if labelled else (None, [])
    sample = thinned(train.reset_index(drop=True))
    target = None if every_target is None else every_target[sample.index]
    centred = None if target is None else _centred(target, bool(classes))
    types = dict(zip(columns["column"], columns["type"], strict=True))
    features = []
    cells = sample.iloc[:, train.shape[1] - labelled - facts["features"] :]
    for place, (name, column) in zip(range(facts["features"]), cells.items(), strict=False):
        values, levels = _values(column, types.get(name, "number"))
        explains = 0 if centred is None else _explained(values, bool(levels), centred)
        features.append(Feature(str(name), place, values, levels, round(explains, 6)))
    features.sort(key=lambda feature: -feature.explains)
    return TrainingRows(features, numbers(sample.iloc[:, 0]), target, classes, every_target)


def _target(column: pd.Series, facts: Facts) -> tuple[Floats, list[str]]:
    if facts["task"] == "regression":
        return numbers(column), []
    names = labels(column)
    classes = facts["classes"] if facts["task"] == "classification" else sorted(names.unique())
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


def _centred(target: Floats, is_class: bool) -> Floats:
    """(rows, outputs): whether a row is of each common class, or the rank of its quantity."""
    outputs: Array = pd.Series(target).rank().fillna(0).to_numpy()[:, None]
    if is_class:
        outputs = target[:, None] == pd.Series(target).value_counts().index.to_numpy()[:30]
    return outputs - outputs.mean(axis=0)


def _explained(values: Floats, is_category: bool, centred: Floats) -> float:
    """The adjusted R² of predicting each row by the mean of its level, or of its bin."""
    rows = len(values)
    if not is_category:
        bins = np.clip(rows // 8, 2, 100)
        cuts = np.sort(values)[np.arange(1, bins) * rows // bins]
        # A value that fills a bin by itself gets its own, apart from its neighbours.
        places = np.searchsorted(cuts, values) + np.searchsorted(cuts, values, side="right")
        values = np.where(np.isnan(values), np.nan, places)
    _, bin_of_row, sizes = np.unique(values, return_inverse=True, return_counts=True)
    total = (centred**2).sum()
    if total == 0 or len(sizes) > rows / 2:
        return 0
    between = sum((np.bincount(bin_of_row, output) ** 2 / sizes).sum() for output in centred.T)
    return float(1 - (1 - between / total) * (rows - 1) / (rows - len(sizes)))
