"""What was predicted."""

import numpy as np
import pandas as pd

from rfcli.analyses.train.figures.neighbours import survival_panel
from rfcli.analyses.train.figures.predictions import about_target, spread_of
from rfcli.render.figures import marks, theme
from rfcli.render.figures.canvas import Canvas
from rfcli.render.figures.plot import Plot
from rfcli.runs.tables import labels, numbers, thinned
from rfcli.task import CLASSIFICATION, REGRESSION

MAX_CURVES = 60


def predictions(canvas: Canvas, plot: Plot) -> None:
    table = plot.tables["predictions"]
    if plot.setup.task == CLASSIFICATION:
        counts = labels(table["prediction"]).value_counts()
        shown = counts.head(marks.MAX_ROWS)
        axes = canvas.panel(3.6, marks.rows_height(len(shown)))
        marks.bars(axes, pd.DataFrame({"value": shown}))
        marks.name_rows(canvas, axes, shown.index)
        marks.say_top(canvas, axes, len(shown), len(counts))
        axes.set(xlabel=canvas.words("label.rows"), ylabel=canvas.words("label.predicted_class"))
        marks.whole_ticks(axes.xaxis)
    elif plot.setup.task == REGRESSION:
        spread_of(canvas, numbers(table["prediction"]), about_target(canvas, plot, "predicted"))
    else:
        column = "prediction" if plot.setup.task.is_supervised else "score"
        spread_of(canvas, numbers(table[column]), canvas.term("own_output", plot.setup.task.output))
    _say_sampled(canvas, plot, len(table))


def survival_curves(canvas: Canvas, plot: Plot) -> None:
    axes, table = survival_panel(canvas, plot), plot.tables["predictions"]
    rows = thinned(table, MAX_CURVES)
    curves = rows.loc[:, "prediction":].filter(regex=r"^s_\d")
    time, risk = np.r_[0, curves.columns.str[2:].astype(float)], numbers(rows["prediction"])
    shades = axes.scatter(0 * risk, 1 + 0 * risk, 0, risk, cmap=theme.QUANTITIES)
    for curve, colour in zip(curves.to_numpy(float), shades.to_rgba(risk), strict=True):
        axes.plot(time, np.r_[1, curve], color=colour, linewidth=0.8)
    canvas.colour_bar(shades, canvas.term("own_output", plot.setup.task.output))
    axes.set_xlim(left=0)
    _say_sampled(canvas, plot, len(rows))


def _say_sampled(canvas: Canvas, plot: Plot, shown: int) -> None:
    if shown < plot.summary.predicted_rows:
        canvas.note("sample", shown=shown, total=plot.summary.predicted_rows)
