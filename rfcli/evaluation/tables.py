"""Scored rows as the tables of a run."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from rfcli.arrays import Array, Floats
from rfcli.data.schema import Schema
from rfcli.evaluation.intervals import interval, paired
from rfcli.evaluation.scoring import Scored
from rfcli.metrics.labels import Tally

_BOUNDED = ["metric", "value", "low", "high"]


def metrics_table(scored: Iterable[Scored], extra: Sequence[str] = ()) -> pd.DataFrame:
    rows = [(s.model, s.split, *row) for s in scored for row in _metric_rows(s, extra)]
    return pd.DataFrame(rows, columns=["model", "split", *_BOUNDED])


def _metric_rows(scored: Scored, extra: Sequence[str]) -> Iterator[tuple[Any, ...]]:
    voted = scored.voted()
    # An anomaly model never sees the labels, so its training rows are a fair test too.
    held_out = scored.split != "train" or scored.sample.task == "anomaly"
    for name, estimate in voted.estimates(extra).items():
        bounds = interval(name, estimate, voted.sample.group) if held_out else (np.nan, np.nan)
        yield name, estimate.value, *bounds
    if scored.split == "oob":
        yield "coverage", scored.answered.mean(), np.nan, np.nan


def comparison_table(
    main: Scored, others: Iterable[Scored], extra: Sequence[str] = ()
) -> pd.DataFrame:
    """Each other model's score minus the main one's, on the rows that both answered."""
    rows = []
    for other in others:
        shared = main.answered & other.answered
        ours, theirs = main.keep(shared), other.keep(shared).estimates(extra)
        group = ours.sample.group
        rows += [
            (other.model, main.model, other.split, name, *paired(name, theirs[name], found, group))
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
    schema: Schema, scores: Floats, predicted: Array, bounds: tuple[Floats, Floats] | None
) -> pd.DataFrame:
    columns: dict[str, Any] = {"prediction": as_written(schema, predicted)}
    if schema.task == "classification":
        columns |= {f"p_{label}": scores[:, code] for code, label in enumerate(schema.classes)}
    if schema.task == "anomaly":
        columns["score"] = scores[:, 0]
    if bounds is not None:
        columns |= {"low": bounds[0], "high": bounds[1]}
    return pd.DataFrame(columns)


def as_written(schema: Schema, y: Array) -> Array:
    """Class codes as the table's own labels; quantities as they are."""
    return np.array(schema.classes, dtype=object)[y] if schema.task == "classification" else y
