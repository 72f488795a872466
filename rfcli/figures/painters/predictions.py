"""Predictions row by row: against the truth, their errors, their intervals, and anomalies."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from rfcli.arrays import Floats
from rfcli.figures import marks, theme
from rfcli.figures.plot import Plot
from rfcli.figures.sheet import Sheet
from rfcli.figures.tables import held_out, held_out_split, labels, numbers, thinned

MAX_INTERVALS = 150


def against_actual(sheet: Sheet, plot: Plot) -> None:
    axes = sheet.panel(3.4, 3.4)
    predicted, actual = _pairs(thinned(_scored(sheet, axes, plot)))
    marks.dots(axes, actual, predicted)
    ends = [np.nanmin([predicted, actual]), np.nanmax([predicted, actual])]
    sheet.key(marks.reference(axes, ends, ends), sheet.words("label.perfect"))
    axes.set(xlabel=_about(sheet, plot, "actual"), ylabel=_about(sheet, plot, "predicted"))


def residuals(sheet: Sheet, plot: Plot) -> None:
    axes, spread = sheet.panel(3.4, 2.7), sheet.panel(1.9, 2.7)
    rows = _scored(sheet, axes, plot)
    predicted, actual = _pairs(thinned(rows))
    marks.dots(axes, predicted, actual - predicted)
    axes.axhline(0, color=theme.GREY, linewidth=0.8)
    axes.set(xlabel=_about(sheet, plot, "predicted"), ylabel=sheet.words("label.residual"))
    predicted, actual = _pairs(rows)
    marks.histogram(spread, actual - predicted)
    spread.set(xlabel=sheet.words("label.residual"), ylabel=sheet.words("label.rows"))
    marks.whole_ticks(spread.yaxis)


def intervals(sheet: Sheet, plot: Plot) -> None:
    axes = sheet.panel(5.6, 2.9)
    rows = thinned(_scored(sheet, axes, plot), MAX_INTERVALS)
    rows = rows.iloc[np.argsort(numbers(rows["prediction"]), kind="stable")]
    (predicted, actual), low, high = _pairs(rows), numbers(rows["low"]), numbers(rows["high"])
    x, inside = np.arange(1, len(rows) + 1), (low <= actual) & (actual <= high)
    band = axes.vlines(x, low, high, color=theme.SKY, linewidth=1.6, alpha=0.6)
    sheet.key(band, sheet.words("label.interval"))
    sheet.key(axes.plot(x, predicted, color=theme.BLUE)[0], sheet.words("label.prediction"))
    covered = marks.dots(axes, x[inside], actual[inside], color=theme.INK, s=7, zorder=3)
    missed = marks.dots(axes, x[~inside], actual[~inside], color=theme.VERMILION, marker="X", s=24)
    sheet.key(covered, sheet.words("label.inside"))
    sheet.key(missed, sheet.words("label.outside"))
    axes.set(xlabel=sheet.words("label.by_prediction"), ylabel=sheet.name(plot.facts["target"]))


def distribution(sheet: Sheet, plot: Plot) -> None:
    table = plot.tables["predictions"]
    if plot.facts["task"] == "classification":
        counts = labels(table["prediction"]).value_counts()
        shown = counts.head(marks.MAX_ROWS)
        axes = sheet.panel(3.6, marks.rows_height(len(shown)))
        marks.bars(axes, pd.DataFrame({"value": shown}))
        marks.name_rows(sheet, axes, shown.index)
        marks.say_top(sheet, axes, len(shown), len(counts))
        axes.set(xlabel=sheet.words("label.rows"), ylabel=sheet.words("label.predicted_class"))
        marks.whole_ticks(axes.xaxis)
    elif plot.facts["task"] == "regression":
        axes = _spread(sheet, numbers(table["prediction"]), _about(sheet, plot, "predicted"))
    else:
        axes = _spread(sheet, numbers(table["score"]), sheet.words("label.anomaly_score"))
    total = plot.facts.get("predicted_rows", len(table))
    if total > len(table):
        axes.set_title(sheet.words("label.sample", shown=len(table), total=total), color=theme.GREY)


def anomalies(sheet: Sheet, plot: Plot) -> None:
    unusual = plot.tables["anomalies"].head(12)
    rows, scores = unusual.iloc[:, 0], numbers(unusual.iloc[:, 1])
    label = sheet.words("label.anomaly_score")
    axes = _spread(sheet, numbers(plot.tables["predictions"]["score"]), label, width=3)
    cut = axes.axvline(scores.min(), color=theme.VERMILION, linestyle=(0, (4, 1.5)), linewidth=1)
    sheet.key(cut, sheet.words("label.most_unusual", count=len(scores)))
    ranking = sheet.panel(2.1, 2.7)
    ranking.plot(scores, range(len(scores)), "o", color=theme.VERMILION)
    marks.name_rows(sheet, ranking, [sheet.words("label.row_number", row=row) for row in rows])
    ranking.set_xlabel(label)
    ranking.margins(x=0.1)


def _spread(sheet: Sheet, values: Floats, label: str, width: float = 4.2) -> Axes:
    axes = sheet.panel(width, 2.7)
    marks.histogram(axes, values)
    axes.set(xlabel=label, ylabel=sheet.words("label.rows"))
    marks.whole_ticks(axes.yaxis)
    return axes


def _scored(sheet: Sheet, axes: Axes, plot: Plot) -> pd.DataFrame:
    """The held-out rows with a known target. The panel's title says which they are."""
    rows = plot.tables["predictions"].dropna(subset=["actual", "prediction"])
    if "split" not in rows:
        return rows
    axes.set_title(sheet.term("rows", held_out_split(rows)), color=theme.GREY)
    return held_out(rows)


def _pairs(rows: pd.DataFrame) -> tuple[Floats, Floats]:
    return numbers(rows["prediction"]), numbers(rows["actual"])


def _about(sheet: Sheet, plot: Plot, key: str) -> str:
    return sheet.words(f"label.{key}", target=sheet.name(plot.facts["target"]))
