"""Scored rows as the tables of a run."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rfcli.arrays import Array, Floats
from rfcli.data.sample import Sample
from rfcli.data.schema import Schema
from rfcli.evaluation.scoring import Scored
from rfcli.metrics.classes import Tally, thresholds
from rfcli.metrics.intervals import interval, paired
from rfcli.models.distributions.distribution import Distribution

_BOUNDED = ["metric", "value", "low", "high"]
CURVE_POINTS = 200
RELIABILITY_BINS = 10


def metrics_table(scored: Iterable[Scored], extra: Sequence[str] = ()) -> pd.DataFrame:
    rows = [(s.model, s.split, *row) for s in scored for row in _metric_rows(s, extra)]
    return pd.DataFrame(rows, columns=["model", "split", *_BOUNDED])


def _metric_rows(scored: Scored, extra: Sequence[str]) -> Iterator[tuple[Any, ...]]:
    voted = scored.voted()
    # An anomaly model never sees the labels, so its training rows are a fair test too.
    held_out = scored.split != "train" or not scored.sample.task.is_supervised
    for name, estimate in voted.estimates(extra).items():
        bounds = interval(name, estimate, *voted.sample.ties) if held_out else (np.nan, np.nan)
        yield name, estimate.value, *bounds
    if scored.split == "oob":
        yield "coverage", scored.answered.mean(), np.nan, np.nan


def repeat_table(scored: Iterable[Scored], extra: Sequence[str] = ()) -> pd.DataFrame:
    rows = [
        (each.model, number, name, estimate.value)
        for part in scored
        for number, each in enumerate(part.repeats, 1)
        for name, estimate in each.voted().estimates(extra).items()
    ]
    return pd.DataFrame(rows, columns=["model", "repeat", "metric", "value"])


def comparison_table(
    main: Scored, others: Iterable[Scored], extra: Sequence[str] = ()
) -> pd.DataFrame:
    """Each other model's score minus the main one's, on the rows that both answered."""
    rows = []
    for other in others:
        shared = main.answered & other.answered
        if other.points != main.points:  # Losses at other quantiles cannot be compared.
            other = replace(other, distribution=None)
        ours, theirs = main.keep(shared), other.keep(shared).estimates(extra)
        ties = ours.sample.ties
        rows += [
            (other.model, main.model, other.split, name, *paired(name, theirs[name], found, *ties))
            for name, found in ours.estimates(extra).items()
            if name in theirs
        ]
    return pd.DataFrame(rows, columns=["model", "versus", "split", *_BOUNDED])


def class_table(scored: Iterable[Scored]) -> pd.DataFrame:
    return pd.concat([_class_rows(part.voted()) for part in scored], ignore_index=True)


def _class_rows(scored: Scored) -> pd.DataFrame:
    sample = scored.sample
    tally = Tally(sample.y, scored.predicted, sample.weight_or_ones(), len(sample.classes))
    shares = {"precision": 0.0, "recall": 1.0, "f1": 0.5}
    return pd.DataFrame(
        {"model": scored.model, "split": scored.split, "class": sample.classes}
        | {name: tally.per_class(share) for name, share in shares.items()}
        | {"support": np.bincount(sample.y, minlength=len(sample.classes))}
    )


def confusion_table(scored: Scored) -> pd.DataFrame:
    """Counts of rows, whatever their weights: a row per true class, a column per predicted."""
    voted, classes = scored.voted(), scored.sample.classes
    cell_of_row = voted.sample.y.astype(np.intp) * len(classes) + voted.predicted
    counts = np.bincount(cell_of_row, minlength=len(classes) ** 2).reshape(len(classes), -1)
    table = pd.DataFrame(counts, columns=list(classes))
    table.insert(0, "actual", classes, allow_duplicates=True)
    return table


def prediction_table(
    schema: Schema,
    scores: Floats,
    predicted: Array,
    bounds: tuple[Floats, Floats] | None,
    distribution: Floats | None = None,
    points: Sequence[float] = (),
) -> pd.DataFrame:
    columns: dict[str, Any] = {"prediction": as_written(schema, predicted)}
    if schema.task.predicts_classes:
        columns |= {f"p_{label}": scores[:, code] for code, label in enumerate(schema.classes)}
    if not schema.task.is_supervised:
        columns["score"] = scores[:, 0]
    if bounds is not None:
        columns |= {"low": bounds[0], "high": bounds[1]}
    if distribution is not None:
        prefix = Distribution.of(schema.task).prefix
        columns |= {
            f"{prefix}_{at:.15g}": own for at, own in zip(points, distribution.T, strict=True)
        }
    return pd.DataFrame(columns)


def actual_columns(schema: Schema, truth: Array) -> dict[str, Any]:
    """Only what the scores estimate goes by the plain name `actual`."""
    task = schema.task
    if not task.is_indirect:
        return {"actual": as_written(schema, truth)}
    others = {key: pd.array(codes, dtype="Int64") for key, codes in task.companions(truth).items()}
    columns = {task.observed_name: task.observed(truth)} | others
    return {f"actual_{name}": values for name, values in columns.items()}


def distribution_tables(scored: Scored) -> dict[str, pd.DataFrame]:
    if scored.distribution is None:
        return {}
    distribution = Distribution.of(scored.sample.task)
    if scored.repeats and not distribution.pools_repeats:
        scored = scored.repeats[0]
    parts = distribution.table(scored.voted().with_distribution())
    return {distribution.table_name: pd.concat(map(pd.DataFrame, parts), ignore_index=True)}


def as_written(schema: Schema, y: Array) -> Array:
    """Class codes as the table's own labels; quantities as they are."""
    return np.array(schema.classes, dtype=object)[y] if schema.task.predicts_classes else y


def curve_table(scored: Iterable[Scored]) -> pd.DataFrame:
    """For the positive class, or else for each class against the rest."""
    rows = [row for part in scored for row in _curve_rows(part.voted())]
    return pd.DataFrame(rows, columns=["model", "split", "curve", "class", "x", "y"])


def _curve_rows(scored: Scored) -> Iterator[tuple[Any, ...]]:
    sample = scored.sample
    for label, code, score in _one_against_rest(scored):
        _, true, false = thresholds(sample.y == code, score, sample.weight)
        if not (len(true) and true[-1] > 0 and false[-1] > 0):
            continue
        flagged = true + false > 0
        recall, precision = true[flagged] / true[-1], true[flagged] / (true + false)[flagged]
        curves = {
            "roc": (np.r_[0, false / false[-1]], np.r_[0, true / true[-1]]),
            "pr": (np.r_[0, recall], np.r_[precision[0], precision]),
        }
        for name, (x, y) in curves.items():
            for point in _thinned(x, y):
                yield scored.model, scored.split, name, label, x[point], y[point]


def _one_against_rest(scored: Scored) -> list[tuple[str, int, Floats]]:
    sample = scored.sample
    if not sample.task.is_supervised:
        return [("anomaly", 1, scored.scores[:, 0])]
    codes = range(len(sample.classes)) if sample.positive is None else [sample.positive]
    return [(sample.classes[code], code, scored.scores[:, code]) for code in codes]


def _thinned(x: Floats, y: Floats) -> Array:
    """Indices of points evenly spaced along the curve, both ends among them."""
    if len(x) <= CURVE_POINTS:
        return np.arange(len(x))
    travelled = np.r_[0, (np.abs(np.diff(x)) + np.abs(np.diff(y))).cumsum()]
    return np.unique(travelled.searchsorted(np.linspace(0, travelled[-1], CURVE_POINTS)))


def reliability_table(scored: Iterable[Scored]) -> pd.DataFrame:
    """How often a stated probability comes true: the positive class's, or else the top class's."""
    rows = []
    for part in (part.voted() for part in scored):
        stages = {"raw": part.scores}
        if part.raw is not None:
            stages = {"raw": part.raw, "calibrated": part.scores}
        for stage, scores in stages.items():
            rows += [(part.model, stage, *row) for row in _binned(scores, part.sample)]
    return pd.DataFrame(rows, columns=["model", "stage", "predicted", "observed", "rows"])


def _binned(scores: Floats, sample: Sample) -> Iterator[tuple[float, float, int]]:
    claimed = scores.argmax(axis=1) if sample.positive is None else sample.positive
    stated, came_true = scores[np.arange(len(scores)), claimed], sample.y == claimed
    weight = sample.weight_or_ones()
    number = np.arange(len(scores)) if sample.row is None else sample.row  # Repeats count once.
    bin_of_row = np.minimum(stated * RELIABILITY_BINS, RELIABILITY_BINS - 1).astype(int)
    for index in np.unique(bin_of_row[weight > 0]):
        rows = bin_of_row == index
        means = np.average([stated[rows], came_true[rows]], axis=1, weights=weight[rows])
        yield means[0], means[1], len(np.unique(number[rows]))
