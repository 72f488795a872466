"""Reading a run's tables the same way in the figures and in the report."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from rfcli.arrays import Floats
from rfcli.figures.words import Words
from rfcli.metrics.names import headline, higher_is_better
from rfcli.randomness import stream

Facts = Mapping[str, Any]

HELD_OUT = ("test", "cv", "oob")
MAX_POINTS = 5000


def labels(column: pd.Series) -> pd.Series:
    """As the text in the file, where blanks have turned whole numbers into floats too."""
    if column.dtype.kind == "f" and column.hasnans and (column.dropna().abs() < 1e15).all():
        whole = column.round()
        column = whole.astype("Int64") if whole.equals(column) else column
    return column.astype("str").where(column.notna())


def numbers(column: pd.Series) -> Floats:
    """As floats, with NaN for whatever cannot be placed on an axis."""
    values = pd.to_numeric(column, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    return np.where(np.abs(values) < 1e150, values, np.nan)


def where(table: pd.DataFrame, **wanted: object) -> pd.DataFrame:
    matches = [np.asarray(table[column].array == value) for column, value in wanted.items()]
    return table.take(np.flatnonzero(np.all(matches, axis=0)))


def held_out_split(table: pd.DataFrame, order: tuple[str, ...] = HELD_OUT) -> str:
    """The most trustworthy split in the table: the training rows only if there is no other."""
    present = list(table["split"].unique())
    return next((split for split in order if split in present), present[0])


def held_out(table: pd.DataFrame) -> pd.DataFrame:
    return where(table, split=held_out_split(table))


def leading_metric(metrics: pd.DataFrame, facts: Facts) -> str:
    """The run's leading metric, or the first that is defined on these rows."""
    defined = list(metrics.dropna(subset="value")["metric"].unique())
    return named_metric(facts) if named_metric(facts) in defined else defined[0]


def named_metric(facts: Facts) -> str:
    return facts.get("leading_metric") or headline(facts["task"])


def thinned(table: pd.DataFrame, rows: int = MAX_POINTS) -> pd.DataFrame:
    """A fixed random sample, in the table's order. More points would only hide each other."""
    if len(table) <= rows:
        return table
    return table.iloc[np.sort(stream(0, "thin").choice(len(table), rows, replace=False))]


def held_out_scores(metrics: pd.DataFrame, facts: Facts) -> pd.DataFrame:
    """Each model on the rows that `rf train` judged it by."""
    if "held_out" not in facts:
        return held_out(metrics)
    return metrics[
        metrics["split"] == metrics["model"].map(facts["held_out"]).fillna(facts["split"])
    ]


def leaderboard_rows(
    metrics: pd.DataFrame, comparison: pd.DataFrame | None, facts: Facts
) -> pd.DataFrame:
    """Each model's leading score, best first; `gap` is its paired difference from the main one."""
    rows = held_out_scores(metrics, facts)
    metric = leading_metric(rows, facts)
    rows = where(rows, metric=metric)
    pairs = rows.head(0) if comparison is None else where(comparison, metric=metric)
    gaps = pairs.set_index("model").reindex(rows["model"])
    rows = rows.assign(
        gap=numbers(gaps["value"]), gap_low=numbers(gaps["low"]), gap_high=numbers(gaps["high"])
    )
    return rows.sort_values("value", ascending=not higher_is_better(metric), kind="stable")


def grouped_ranking(
    groups: pd.DataFrame, importance: pd.DataFrame, facts: Facts, count: int, members: int = 6
) -> pd.DataFrame:
    """The leading groups and lone features, each group followed by its leading members."""
    alone = where(importance, method=facts["groups_method"]).rename(columns={"feature": "name"})
    parts = []
    for position, name in enumerate(groups["group"].head(count)):
        own = facts["groups"].get(name, [])
        row = groups.iloc[[position]].rename(columns={"group": "name"})
        parts.append(row.assign(role="group" if own else "alone", members=max(len(own), 1)))
        parts.append(alone[alone["name"].isin(own)].head(members).assign(role="member", members=1))
    return pd.concat(parts, ignore_index=True)[["name", "role", "members", "value", "low", "high"]]


def method_key(facts: Facts, method: str | None = None) -> str:
    """The wording's key for a method, by default the leading one, on the rows that it used."""
    method = method or facts["importance_method"]
    return f"{method}_{facts['importance_rows'][method]}" if method == "permutation" else method


def measure_of(words: Words, facts: Facts, method: str, short: bool = False) -> str:
    """What a method's importance values measure, in words."""
    if method in ("mdi", "shap"):
        return words(f"measure.{method}")
    metric = facts["importance_metrics"][method]
    if metric == "anomaly_score":
        change = words("measure.anomaly_score")
    else:
        way = "drop" if metric != "squared_error" and higher_is_better(metric) else "rise"
        change = words(f"measure.{way}", metric=words.term("metric", metric))
    rows = words.term("rows", facts["importance_rows"][method])
    return change if short else words("measure.shuffled", change=change, rows=rows)
