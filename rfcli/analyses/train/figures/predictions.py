"""Predictions row by row: against the truth, their errors, their intervals, and anomalies."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from rfcli.analyses.scores import Scores
from rfcli.analyses.train.periods import period_errors
from rfcli.arrays import Floats
from rfcli.render.figures import marks, theme
from rfcli.render.figures.canvas import Canvas
from rfcli.render.figures.plot import Plot
from rfcli.render.prose import figures, number
from rfcli.runs.tables import held_out, held_out_split, numbers

MAX_INTERVALS = 150
MAX_PERIODS = 240


def predicted_actual(canvas: Canvas, plot: Plot) -> None:
    axes = canvas.panel(3.4, 3.4)
    predicted, actual = _pairs(canvas.sample(_scored(canvas, axes, plot)))
    marks.dots(axes, actual, predicted)
    ends = [np.nanmin([predicted, actual]), np.nanmax([predicted, actual])]
    canvas.key(marks.reference(axes, ends, ends), canvas.words("label.perfect"))
    if "metrics" in plot.tables:
        found = map(Scores(plot.setup, plot.tables["metrics"]).get, ("r2", "rmse", "mae"))
        scores = (
            f"{canvas.term('metric', row['metric'])} {number(row['value'])}"
            for row in found
            if row is not None
        )
        axes.set_title(
            f"{axes.get_title()}\n{canvas.words('join.clauses').join(scores)}".strip(),
            color=theme.INK,
        )
    axes.set(
        xlabel=about_target(canvas, plot, "actual"), ylabel=about_target(canvas, plot, "predicted")
    )


def residuals(canvas: Canvas, plot: Plot) -> None:
    axes, spread = canvas.panel(3.4, 2.7), canvas.panel(1.9, 2.7)
    rows = _scored(canvas, axes, plot)
    predicted, actual = _pairs(canvas.sample(rows))
    marks.dots(axes, predicted, actual - predicted)
    axes.axhline(0, color=theme.GREY, linewidth=0.8)
    axes.set(xlabel=about_target(canvas, plot, "predicted"), ylabel=canvas.words("label.residual"))
    predicted, actual = _pairs(rows)
    typical = float(np.sqrt(np.nanmean((actual - predicted) ** 2)))
    band = axes.axhspan(-typical, typical, color=theme.PALE, alpha=0.45, linewidth=0, zorder=0)
    canvas.key(band, canvas.words("label.within", error=figures(typical)))
    spread.axvspan(-typical, typical, color=theme.PALE, alpha=0.45, linewidth=0, zorder=0)
    marks.histogram(spread, actual - predicted)
    spread.set(xlabel=canvas.words("label.residual"), ylabel=canvas.words("label.rows"))
    marks.whole_ticks(spread.yaxis)


def intervals(canvas: Canvas, plot: Plot) -> None:
    axes = canvas.panel(5.6, 2.9)
    rows = canvas.sample(_scored(canvas, axes, plot), MAX_INTERVALS)
    rows = rows.iloc[np.argsort(numbers(rows["prediction"]), kind="stable")]
    (predicted, actual), low, high = _pairs(rows), numbers(rows["low"]), numbers(rows["high"])
    x, inside = np.arange(1, len(rows) + 1), (low <= actual) & (actual <= high)
    band = axes.vlines(x, low, high, color=theme.SKY, linewidth=1.6, alpha=0.6)
    canvas.key(band, canvas.words("label.interval"))
    canvas.key(axes.plot(x, predicted, color=theme.BLUE)[0], canvas.words("label.prediction"))
    covered = marks.dots(axes, x[inside], actual[inside], color=theme.INK, s=7, zorder=3)
    missed = marks.dots(axes, x[~inside], actual[~inside], color=theme.VERMILION, marker="X", s=24)
    canvas.key(covered, canvas.words("label.inside"))
    canvas.key(missed, canvas.words("label.outside"))
    axes.set(xlabel=canvas.words("label.by_prediction"), ylabel=canvas.name(plot.setup.target))


def over_time(canvas: Canvas, plot: Plot) -> None:
    table, axes = plot.tables["over_time"], canvas.panel(4.3, 2.5)
    errors, total = period_errors(table), len(table)
    if total > MAX_PERIODS:
        table = table.tail(MAX_PERIODS)
        canvas.note("latest", shown=MAX_PERIODS, total=total)
    x = np.arange(len(table))
    actual = axes.plot(x, table["actual"], color=theme.INK, linewidth=0.9)[0]
    predicted = axes.plot(x, table["prediction"], color=theme.BLUE, linewidth=1.1)[0]
    canvas.key(actual, canvas.words("head.actual"))
    canvas.key(predicted, canvas.words("label.prediction"))
    ticks = np.unique(np.linspace(0, len(x) - 1, 3).round().astype(int))
    axes.set_xticks(
        ticks, [canvas.name(time, 0.9, theme.SMALL) for time in table["time"].iloc[ticks]]
    )
    share = plot.setup.positive and f"P({plot.setup.target} = {plot.setup.positive})"
    axes.set_ylabel(canvas.name(share or plot.setup.target))
    beside = canvas.panel(1.3, 2.5)
    beside.bar([0, 1], errors, 0.6, color=[theme.BLUE, theme.PALE])
    beside.set_xticks(
        [0, 1],
        [
            canvas.name(canvas.words(f"label.{key}"), 0.62, theme.SMALL)
            for key in ("by_model", "by_last")
        ],
    )
    beside.set_ylabel(canvas.words("label.period_error"))


def anomalies(canvas: Canvas, plot: Plot) -> None:
    unusual = plot.tables["anomalies"].head(12)
    rows, scores = unusual.iloc[:, 0], numbers(unusual.iloc[:, 1])
    label = canvas.term("own_output", plot.setup.task.output)
    axes = spread_of(canvas, numbers(plot.tables["predictions"]["score"]), label, width=3)
    cut = axes.axvline(scores.min(), color=theme.VERMILION, linestyle=(0, (4, 1.5)), linewidth=1)
    canvas.key(cut, canvas.words("label.most_unusual", count=len(scores)))
    ranking = canvas.panel(2.1, 2.7)
    ranking.plot(scores, range(len(scores)), "o", color=theme.VERMILION)
    marks.name_rows(canvas, ranking, [canvas.words("label.row_number", row=row) for row in rows])
    ranking.set_xlabel(label)
    ranking.margins(x=0.1)


def spread_of(canvas: Canvas, values: Floats, label: str, width: float = 4.2) -> Axes:
    axes = canvas.panel(width, 2.7)
    marks.histogram(axes, values)
    axes.set(xlabel=label, ylabel=canvas.words("label.rows"))
    marks.whole_ticks(axes.yaxis)
    return axes


def _scored(canvas: Canvas, axes: Axes, plot: Plot) -> pd.DataFrame:
    """The held-out rows with a known target. The panel's title says which they are."""
    rows = plot.tables["predictions"].dropna(subset=["actual", "prediction"])
    if "split" not in rows:
        return rows
    axes.set_title(canvas.term("rows", held_out_split(rows)), color=theme.GREY)
    return held_out(rows)


def _pairs(rows: pd.DataFrame) -> tuple[Floats, Floats]:
    return numbers(rows["prediction"]), numbers(rows["actual"])


def about_target(canvas: Canvas, plot: Plot, key: str) -> str:
    return canvas.words(f"label.{key}", target=canvas.name(plot.setup.target))
