"""What `rf train` shows in the terminal."""

from typing import Any

import pandas as pd

from rfcli.commands.result import Result, Table
from rfcli.metrics.names import BASELINE, higher_is_better

_WIDEST_MATRIX = 10
_MOST_CLASSES = 30
_TOP_ANOMALIES, _ANOMALY_COLUMNS = 10, 8
_SPLIT_WORDS = {"test": "test", "cv": "cross-validated", "oob": "out-of-bag", "train": "training"}

Facts = dict[str, Any]
Tables = dict[str, pd.DataFrame]


def summarise(facts: Facts, tables: Tables, seconds: dict[str, float]) -> Result:
    shown = []
    if "confusion_matrix" in tables:
        shown += _by_class(facts, tables)
    if "anomalies" in tables:
        top = tables["anomalies"].iloc[:_TOP_ANOMALIES, :_ANOMALY_COLUMNS]
        shown.append(Table("The most unusual rows", top, "More are listed in anomalies.csv."))
    if len(tables["metrics"]):
        shown.append(_scores(facts, tables["metrics"]))
    if facts["headline"] and "comparison" in tables:
        shown.append(_leaderboard(facts, tables, seconds))
    return Result(shown)


def _scores(facts: Facts, metrics: pd.DataFrame) -> Table:
    model, split = facts["model"], facts["split"]
    columns: dict[str, dict[str, float]] = {}
    for label, part, metric, value, low, high in metrics.itertuples(index=False, name=None):
        cells = {part: value} if label == model else {}
        if (label, part) == (model, split):
            cells |= {"low": low, "high": high}
        elif (label, part) == (BASELINE, split) and metric != "coverage":
            cells = {BASELINE: value}
        for name, number in cells.items():
            columns.setdefault(name, {})[metric] = number
    frame = pd.DataFrame(columns).rename_axis("metric").reset_index()
    caption = f"low and high bound a 95% interval for the {_SPLIT_WORDS[split]} score."
    guess = "the mean" if facts["task"] == "regression" else "the commonest class"
    if BASELINE in columns:
        caption += f" The baseline always guesses {guess}."
    return Table(f"Scores of {model}", frame, caption)


def _leaderboard(facts: Facts, tables: Tables, seconds: dict[str, float]) -> Table:
    metric, main = facts["leading_metric"], facts["model"]
    splits = facts["held_out"] | {BASELINE: facts["split"]}
    scores = {row[:3]: row[3] for row in tables["metrics"].itertuples(index=False, name=None)}
    gaps = {
        row[0]: dict(zip((f"vs {main}", "low", "high"), row[4:], strict=True))
        for row in tables["comparison"].itertuples(index=False, name=None)
        if row[3] == metric
    }
    rows = [
        {"model": label, "split": split, metric: scores[label, split, metric]}
        | gaps.get(label, {})
        | {"fit (s)": seconds.get(label)}
        for label, split in splits.items()
        if (label, split, metric) in scores
    ]
    columns = ["model", "split", metric, f"vs {main}", "low", "high", "fit (s)"]
    frame = pd.DataFrame(rows, columns=columns)
    frame = frame.sort_values(metric, ascending=not higher_is_better(metric), kind="stable")
    caption = "A difference is clear when its 95% interval, low to high, leaves out 0."
    return Table("Leaderboard", frame, caption)


def _by_class(facts: Facts, tables: Tables) -> list[Table]:
    matrix, rows = tables["confusion_matrix"], f"{_SPLIT_WORDS[facts['split']]} rows"
    shown = []
    if len(matrix) <= _WIDEST_MATRIX:
        shown.append(Table(f"Confusion matrix on {rows}, a column per predicted class", matrix))
    if len(matrix) > 2:
        table = tables["class_metrics"]
        table = table[(table["model"] == facts["model"]) & (table["split"] == facts["split"])]
        caption = ""
        if len(table) > _MOST_CLASSES:
            table = table.nsmallest(_MOST_CLASSES, "f1")
            caption = f"The {_MOST_CLASSES} with the lowest F1; class_metrics.csv has them all."
        shown.append(Table(f"Each class, on {rows}", table.iloc[:, 2:], caption))
    return shown
