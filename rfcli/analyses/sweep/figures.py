"""Scores against settings, and the variance of a forest against its size."""

import itertools
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from rfcli.analyses.sweep.grids import ANY, GridScores
from rfcli.arrays import Floats
from rfcli.metrics.names import higher_is_better
from rfcli.render.figures import marks, theme
from rfcli.render.figures.canvas import Canvas
from rfcli.render.figures.plot import Plot
from rfcli.runs.tables import held_out, held_out_split, numbers, where

SPLIT_STYLES = {"test": 0, "oob": 1, "train": 2, "cv": 3}
MAX_LINES = 10
MAX_TICKS = 12


def curve(canvas: Canvas, plot: Plot) -> None:
    """One swept key: a line per split or, with several models, a panel per split."""
    grid: GridScores = plot.subject
    key = grid.keys[0]
    scores = grid.scores(key)
    varied = scores[scores[key] != ANY]
    if varied["model"].nunique() > 1:
        panels = _panel_per_split(canvas, grid, scores)
    else:
        panels = [canvas.panel()]
        for split, rows in varied.groupby("split", sort=False):
            drawn = _line(
                panels[0],
                grid,
                key,
                rows,
                SPLIT_STYLES[str(split)],
                canvas.colour_of(rows["model"].iloc[0]),
            )
            canvas.key(drawn, canvas.term("split", split))
        _levels(canvas, panels[0], scores[scores[key] == ANY])
    if key == "trees" and "single_tree" in plot.tables:
        _single_tree(canvas, panels[-1], where(plot.tables["single_tree"], metric=grid.metric))
    _finish(canvas, panels, grid, key, scores)


def curves(canvas: Canvas, plot: Plot) -> None:
    """Two swept keys: the tree count along the axis, and a line for each value of the other."""
    grid: GridScores = plot.subject
    other = next(key for key in grid.keys if key != "trees")
    scores, axes = grid.first_model(), canvas.panel()
    for index, value in enumerate(_spaced(grid.values(other), MAX_LINES)):
        drawn = _line(axes, grid, "trees", scores[scores[other] == value], index)
        canvas.key(drawn, canvas.name(value), canvas.term("key", other))
    axes.set_title(canvas.term("rows", scores["split"].iloc[0]))
    _finish(canvas, [axes], grid, "trees", scores)


def heat_map(canvas: Canvas, plot: Plot) -> None:
    """The first two keys. Where there are more, a cell holds the best over them."""
    grid: GridScores = plot.subject
    across, down = grid.keys[:2]
    scores, upward = grid.first_model(), higher_is_better(grid.metric)
    rows, columns = (_spaced(grid.values(key), marks.MAX_COLUMNS) for key in (down, across))
    cells = scores.groupby([down, across])["value"].agg("max" if upward else "min").unstack()
    shade = cells.reindex(index=rows, columns=columns).to_numpy(dtype=float)
    axes = canvas.panel(min(1 + 0.6 * len(columns), 5.2), min(1 + 0.35 * len(rows), 4.6))
    colours = theme.COUNTS if upward else theme.COUNTS.reversed()
    mesh = marks.heat_map(canvas, axes, shade, rows, columns, cmap=colours)
    axes.set_facecolor(theme.PALE)  # settings that were not tried
    if len(columns) <= 10 and len(rows) <= 20:
        texts = {
            (r, c): f"{v:.3f}" if abs(v) < 10 else f"{v:.4g}" for (r, c), v in np.ndenumerate(shade)
        }
        marks.write_cells(axes, mesh, {cell: t for cell, t in texts.items() if t != "nan"}, 7.5)
    axes.set(xlabel=canvas.term("key", across), ylabel=canvas.term("key", down))
    axes.set_title(canvas.term("rows", scores["split"].iloc[0]))
    canvas.colour_bar(mesh, canvas.term("metric", grid.metric))


def settings(canvas: Canvas, plot: Plot) -> None:
    """Three or more swept keys: every setting's score, against each key in turn."""
    grid: GridScores = plot.subject
    scores = grid.first_model()
    for axes, key in zip(canvas.panels(len(grid.keys), 1.75, 1.6), grid.keys, strict=True):
        tried = marks.dots(axes, _places(grid, key, scores[key]), numbers(scores["value"]))
        canvas.key(
            tried,
            canvas.words("label.setting", rows=canvas.words.term("rows", scores["split"].iloc[0])),
        )
        _name_settings(canvas, axes, grid, key)
        axes.set_ylabel(canvas.term("metric", grid.metric))
        axes.grid(axis="y")


def variance(canvas: Canvas, plot: Plot) -> None:
    table, axes = plot.tables["variance"], canvas.panel()
    for index, (features, rows) in enumerate(table.groupby("max_features", sort=False)):
        trees, sigma2, rho = numbers(rows["trees"]), rows["sigma2"].iloc[0], rows["rho"].iloc[0]
        smooth = np.geomspace(trees.min(), trees.max(), 60)
        axes.plot(smooth, sigma2 * (rho + (1 - rho) / smooth), linewidth=1, **theme.line(index))
        axes.plot(trees, rows["measured"], theme.marker(index), color=theme.colour(index))
        label = f"{canvas.name(features)} (σ² = {sigma2:.3g}, ρ = {rho:.2f})"
        handle = Line2D([], [], marker=theme.marker(index), **theme.line(index))
        canvas.key(handle, label, canvas.term("key", "max_features"))
    marks.log_counts(canvas, axes, np.unique(numbers(table["trees"])))
    axes.set(xlabel=canvas.words("label.trees_b"), ylabel=canvas.words("label.variance"))
    axes.set_title(canvas.words("label.formula"))
    axes.set_ylim(bottom=0)
    axes.grid(axis="y")


def _panel_per_split(canvas: Canvas, grid: GridScores, scores: pd.DataFrame) -> list[Axes]:
    order = {"train": 0, "oob": 1, "cv": 2, "test": 3}
    in_order = scores.sort_values("split", key=lambda names: names.map(order), kind="stable")
    splits = in_order.groupby("split", sort=False)
    panels = canvas.panels(len(splits), min(5.7 / len(splits), 4.6), 2.5, columns=4)
    for axes, (split, own) in zip(panels, splits, strict=True):
        for model, rows in own.groupby("model", sort=False):
            drawn = _line(axes, grid, grid.keys[0], rows, canvas.style_of(model))
            canvas.key(drawn, canvas.term("model", model))
        axes.set_title(canvas.term("split", split))
    return panels


def _line(
    axes: Axes,
    grid: GridScores,
    key: str,
    rows: pd.DataFrame,
    style: int,
    colour: str | None = None,
) -> Any:
    """The mean over seeds in a band of one deviation. A model without the key is a level line."""
    look = theme.line(style)
    look["color"] = colour or look["color"]
    if (rows[key] == ANY).all():
        return axes.axhline(rows["value"].mean(), **look)
    x = _places(grid, key, rows[key])
    order = np.argsort(x)
    x, mean, spread = x[order], numbers(rows["value"])[order], numbers(rows["spread"])[order]
    high = np.minimum(mean + spread, 1 if higher_is_better(grid.metric) else np.inf)
    axes.fill_between(x, mean - spread, high, color=look["color"], alpha=0.14, linewidth=0)
    return axes.plot(x, mean, marker=theme.marker(style) if len(x) <= 30 else "", **look)[0]


def _levels(canvas: Canvas, axes: Axes, scores: pd.DataFrame) -> None:
    """The held-out score of each compared model that does not take the key."""
    for model, rows in scores.groupby("model", sort=False):
        row = held_out(rows).iloc[0]
        drawn = axes.axhline(row["value"], linewidth=1, **theme.line(canvas.style_of(model)))
        split = canvas.words.term("split", row["split"])
        canvas.key(
            drawn, canvas.words("label.level", model=canvas.term("model", model), split=split)
        )


def _single_tree(canvas: Canvas, axes: Axes, scores: pd.DataFrame) -> None:
    if len(scores):
        level, split = held_out(scores)["value"].mean(), held_out_split(scores)
        drawn = axes.axhline(level, color=theme.GREY, linewidth=1, linestyle=(0, (7, 3)))
        canvas.key(drawn, canvas.words("label.one_tree", split=canvas.words.term("split", split)))


def _finish(
    canvas: Canvas, panels: list[Axes], grid: GridScores, key: str, scores: pd.DataFrame
) -> None:
    if scores["spread"].max() > 1e-12:
        canvas.key(Patch(color=theme.GREY, alpha=0.25, linewidth=0), canvas.words("label.seeds"))
    for axes in panels:
        axes.autoscale(axis="y")  # level lines get a margin too
    low, high = np.transpose([axes.get_ylim() for axes in panels])
    for axes in panels:
        _name_settings(canvas, axes, grid, key)
        axes.set_ylim(low.min(), high.max())
        _widen_covered_lines(axes)
        axes.tick_params(labelleft=axes is panels[0])
        axes.grid(axis="y")
    panels[0].set_ylabel(canvas.term("metric", grid.metric))
    if grid.metric == "accuracy":
        _error_axis(canvas, panels[-1])


def _widen_covered_lines(axes: Axes) -> None:
    """A line that lies under another would be in the legend, and nowhere to be seen."""
    close = 0.01 * np.ptp(axes.get_ylim())
    for under, over in itertools.combinations(axes.get_lines(), 2):
        below, above = (np.asarray(line.get_ydata(), float) for line in (under, over))
        above = above if len(above) == len(below) else np.array([above.min(), above.max()])[:, None]
        if np.all(np.abs(below - above) <= close):
            under.set(linewidth=5, alpha=0.35, linestyle="-")


def _error_axis(canvas: Canvas, axes: Axes) -> None:
    """The same curves, read from the right as error rates."""
    error = axes.secondary_yaxis("right", functions=(partial(np.subtract, 1),) * 2)
    low, high = axes.get_ylim()
    error.set_ticks([1 - tick for tick in axes.get_yticks() if low <= tick <= high])
    error.set_ylabel(canvas.words("label.error_rate"))


def _places(grid: GridScores, key: str, values: pd.Series) -> Floats:
    """Tree counts go where they belong on a log axis; other values are evenly spaced."""
    if key == "trees":
        return numbers(values)
    return pd.Index(grid.values(key)).get_indexer(pd.Index(values)).astype(float)


def _name_settings(canvas: Canvas, axes: Axes, grid: GridScores, key: str) -> None:
    values = grid.values(key)
    if key == "trees":
        marks.log_counts(canvas, axes, numbers(pd.Series(values)))
    else:
        shown = _spaced(values, MAX_TICKS)
        marks.name_columns(canvas, axes, shown, at=[values.index(value) for value in shown])
        axes.set_xlim(-0.3, len(values) - 0.7)
    axes.set_xlabel(canvas.term("key", key))


def _spaced(values: list[str], most: int) -> list[str]:
    places = np.linspace(0, len(values) - 1, min(most, len(values)))
    return [values[round(place)] for place in places]
