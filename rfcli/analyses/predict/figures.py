"""What was predicted."""

import pandas as pd

from rfcli.analyses.train.figures.predictions import about_target, spread_of
from rfcli.render.figures import marks, theme
from rfcli.render.figures.canvas import Canvas
from rfcli.render.figures.plot import Plot
from rfcli.runs.tables import labels, numbers
from rfcli.task import CLASSIFICATION, REGRESSION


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
        axes = spread_of(
            canvas, numbers(table["prediction"]), about_target(canvas, plot, "predicted")
        )
    else:
        axes = spread_of(canvas, numbers(table["score"]), canvas.words("label.anomaly_score"))
    total = plot.summary.predicted_rows
    if total > len(table):
        axes.set_title(
            canvas.words("label.sample", shown=len(table), total=total), color=theme.GREY
        )
