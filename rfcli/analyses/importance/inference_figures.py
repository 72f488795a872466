"""The model against shuffled targets, the score against the features, and pairs of features."""

import numpy as np
import pandas as pd

from rfcli.analyses.importance.figures import output_name
from rfcli.render.figures import marks, theme
from rfcli.render.figures.canvas import Canvas
from rfcli.render.figures.plot import Plot
from rfcli.render.prose import figures
from rfcli.runs.tables import numbers


def significance(canvas: Canvas, plot: Plot) -> None:
    loss, axes = numbers(plot.tables["null_losses"]["loss"]), canvas.panel(3.9, 2.2)
    canvas.key(marks.histogram(axes, loss[1:]), canvas.words("label.shuffled_targets"))
    canvas.key(axes.axvline(loss[0], color=theme.VERMILION), canvas.words("label.true_target"))
    axes.set(
        xlabel=canvas.term("metric", plot.setup.task.row_loss), ylabel=canvas.words("label.refits")
    )
    marks.whole_ticks(axes.yaxis)


def feature_curve(canvas: Canvas, plot: Plot) -> None:
    table, axes = plot.tables["feature_curve"], canvas.panel()
    sizes = numbers(table["features"])
    band = axes.fill_between(
        sizes, table["low"], table["high"], color=theme.BLUE, alpha=0.15, linewidth=0
    )
    axes.plot(sizes, table["value"], marker="o", color=theme.BLUE)
    canvas.key(band, canvas.words("head.interval"))
    if smallest := plot.summary.smallest:
        line = axes.axvline(
            len(smallest.features), color=theme.INK, linewidth=1, linestyle=(0, (4, 2))
        )
        canvas.key(line, canvas.words("label.smallest", count=len(smallest.features)))
    marks.log_counts(canvas, axes, sizes)
    axes.set(
        xlabel=canvas.words("head.features"), ylabel=canvas.term("metric", table["metric"].iloc[0])
    )
    axes.grid(axis="y")


def interactions(canvas: Canvas, plot: Plot) -> None:
    table = plot.tables["pair_dependence"]
    table = table[table["output"] == table["output"].iloc[0]]
    pairs = list(table.groupby(["first", "second"], sort=False))[:2]
    scale = {"cmap": theme.QUANTITIES, "vmin": table["value"].min(), "vmax": table["value"].max()}
    for (first, second), rows in pairs:
        axes = canvas.panel(2.0, 2.0)
        shade = rows.pivot_table("value", "second_value", "first_value", sort=False).iloc[::-1]
        mesh = marks.heat_map(
            canvas, axes, shade.to_numpy(), _short(shade.index), _short(shade.columns), **scale
        )
        axes.set(xlabel=canvas.name(first, 2.0), ylabel=canvas.name(second, 2.0))
    canvas.colour_bar(mesh, output_name(canvas, plot, table["output"].iloc[0]))


def _short(labels: pd.Index) -> list[str]:
    values = numbers(pd.Series(labels))
    return list(labels) if np.isnan(values).any() else list(map(figures, values))
