"""Survival by risk group, and the map of proximities."""

import pandas as pd
from matplotlib.axes import Axes

from rfcli.analyses.train.neighbours import SHOWN_OUTLIERS
from rfcli.render.figures import marks, theme
from rfcli.render.figures.canvas import Canvas
from rfcli.render.figures.plot import Plot
from rfcli.runs.tables import numbers


def risk_groups(canvas: Canvas, plot: Plot) -> None:
    axes = survival_panel(canvas, plot)
    for style, (group, own) in enumerate(plot.tables["risk_groups"].groupby("group", sort=False)):
        time = numbers(own["time"])
        line = axes.step(time, numbers(own["observed"]), where="post", **theme.line(style))[0]
        axes.plot(time, numbers(own["predicted"]), "o", color=theme.colour(style), mfc="none", ms=3)
        name = canvas.words.title("risk", group)
        canvas.key(line, canvas.words("label.risk_group", risk=name, rows=own["at_risk"].max()))
    stated = axes.plot([], [], "o", color=theme.GREY, mfc="none", ms=3)[0]
    canvas.key(stated, canvas.words("label.mean_curve"))
    axes.set_xlim(left=0)


def survival_panel(canvas: Canvas, plot: Plot) -> Axes:
    axes = canvas.panel()
    axes.set(xlabel=canvas.name(plot.setup.target), ylabel=canvas.words("label.event_free"))
    axes.set_ylim(0, 1.02)
    return axes


def proximity_map(canvas: Canvas, plot: Plot) -> None:
    table, setup = plot.tables["proximity_map"], plot.setup
    axes, rows, target = canvas.panel(4, 3.6), table.dropna(subset="x"), canvas.name(setup.target)
    x, y = numbers(rows["x"]), numbers(rows["y"])
    if setup.classes:
        codes = pd.Index(setup.classes).get_indexer(pd.Index(rows["actual"]))
        marks.ClassStyles.of(canvas, setup.classes, codes).scatter(
            canvas, axes, x, y, codes, target
        )
    else:
        rising = (value := numbers(rows["actual"])).argsort(kind="stable")  # The rare lie on top.
        shaded = marks.dots(axes, x[rising], y[rising], c=value[rising], cmap=theme.QUANTITIES)
        canvas.colour_bar(shaded, target)
    top = slice(SHOWN_OUTLIERS)
    rings = axes.scatter(x[top], y[top], 80, "none", edgecolors=theme.VERMILION, zorder=3)
    canvas.key(rings, canvas.words("label.most_outlying", count=len(x[top])))
    axes.set(xlabel=canvas.words("label.map_x"), ylabel=canvas.words("label.map_y"))
    if len(rows) < len(table):
        shown = canvas.words("label.sample", shown=len(rows), total=len(table))
        axes.set_title(shown, color=theme.GREY)
