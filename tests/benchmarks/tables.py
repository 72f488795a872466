"""Real tables from a folder, as frames and as the arrays that every library can take."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from rfcli.data.sample import Sample
from rfcli.task import TASKS

# Public tables whose target is not the last column.
TARGETS = {
    "letter": "lettr",
    "diamonds": "price",
    "penguins": "species",
    "penguins-chinese": "企鹅的种类",
    "credit_data": "Status",
    "titanic": "Survived",
    "bike": "count",
}
IDENTIFIERS = ["customerID", "PassengerId", "Name", "Ticket", "Cabin"]
GIVEAWAYS = {"bike": ["casual", "registered"]}


def load_table(folder, name):
    """The table and its target: the last column, unless `TARGETS` names another."""
    path = Path(folder) / f"{name}.csv"
    encoding = "gbk" if name.endswith("chinese") else "utf-8"
    header = path.read_bytes().partition(b"\n")[0]
    separator = ";" if b";" in header else ","
    frame = pd.read_csv(path, sep=separator, encoding=encoding, na_values=[" "])
    frame = frame.drop(columns=[*IDENTIFIERS, *GIVEAWAYS.get(name, [])], errors="ignore")
    return frame, TARGETS.get(name, frame.columns[-1])


def as_arrays(frame, target):
    """Features with text as integer codes, the target, and whether the target is a class."""
    y = frame[target]
    is_class = not pd.api.types.is_numeric_dtype(y) or y.nunique() <= 10
    columns = [
        column.to_numpy(float)
        if pd.api.types.is_numeric_dtype(column)
        else np.where(column.isna(), np.nan, pd.factorize(column, sort=True)[0])
        for _, column in frame.drop(columns=target).items()
    ]
    y = pd.factorize(y, sort=True)[0] if is_class else y.to_numpy(float)
    return np.column_stack(columns), y, is_class


def as_sample(x, y, is_class):
    classes = tuple(map(str, range(y.max() + 1))) if is_class else ()
    task = "classification" if is_class else "regression"
    return Sample(x, np.zeros(x.shape[1], int), TASKS[task], y, classes)


def with_categories(frame, target):
    levels = [
        0 if pd.api.types.is_numeric_dtype(column) else column.nunique()
        for _, column in frame.drop(columns=target).items()
    ]
    return replace(as_sample(*as_arrays(frame, target)), levels=np.array(levels))
