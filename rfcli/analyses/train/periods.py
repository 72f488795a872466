"""The held-out rows period by period, beside the forecast that the last period will repeat."""

import numpy as np
import pandas as pd

from rfcli.data.parts import Dataset
from rfcli.data.schema import format_dates
from rfcli.evaluation.scoring import Scored


def period_table(dataset: Dataset, held_out: Scored) -> pd.DataFrame:
    """Means of the target, or shares of the positive class. A period is one value of the time."""
    scored = held_out.voted()
    sample = scored.sample
    if sample.time is None or not (sample.has_two_classes or "mae" in sample.task.metrics):
        return pd.DataFrame()
    actual = sample.y == sample.positive if sample.has_two_classes else sample.y
    times, period = np.unique(sample.time, return_inverse=True)
    weight = sample.weight_or_ones()
    total = np.bincount(period, weight)
    actual, predicted = (
        np.bincount(period, weight * each) / np.where(total, total, np.nan)
        for each in (actual, scored.scores[:, sample.positive or 0])
    )
    is_date = any(own.role == "time" and own.type == "date" for own in dataset.summaries)
    columns = {"time": format_dates(times) if is_date else times, "actual": actual}
    table = pd.DataFrame(
        columns | {"prediction": predicted, "previous": np.r_[np.nan, actual[:-1]]}
    )
    return table if len(table) > 2 else table[:0]


def period_errors(table: pd.DataFrame) -> tuple[float, float]:
    """The mean absolute errors of the model, and of repeating the previous period."""
    rows = table.dropna()
    model, repeated = (
        (rows[name] - rows["actual"]).abs().mean() for name in ("prediction", "previous")
    )
    return model, repeated
