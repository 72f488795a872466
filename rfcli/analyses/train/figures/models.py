"""Models side by side: their scores, their decision regions, and what each leans on."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.image import AxesImage

from rfcli.analyses.scores import Scores
from rfcli.render.figures import marks, theme
from rfcli.render.figures.canvas import Canvas
from rfcli.render.figures.plot import Plot
from rfcli.runs.tables import numbers, thinned, where
from rfcli.task import ANOMALY, CLASSIFICATION, REGRESSION

MAX_PANELS = 9
MAX_LEVELS = 3


def leaderboard(canvas: Canvas, plot: Plot) -> None:
    board = Scores(plot.setup, plot.tables["metrics"], plot.tables["comparison"]).leaderboard()
    names = [canvas.words.title("model", model) for model in board["model"]]
    colours = list(map(canvas.colour_of, board["model"]))
    height, metric = 0.3 * len(board) + 0.3, board["metric"].iloc[0]
    axes = canvas.panel(2.6, height)
    marks.estimates(axes, board, colours)
    marks.name_rows(canvas, axes, names)
    axes.set_xlabel(canvas.term("metric", metric))
    axes.set_title(
        canvas.term("rows", plot.setup.split if board["split"].nunique() == 1 else "holdout")
    )
    paired = board[["gap", "gap_low", "gap_high"]].set_axis(["value", "low", "high"], axis=1)
    if paired["value"].notna().any():
        axes = canvas.panel(2.6, height)
        axes.axvline(0, color=theme.GREY, linewidth=0.8)
        marks.estimates(axes, paired, colours)
        marks.name_rows(canvas, axes, names, named=False)
        main = canvas.name(canvas.words.term("model", plot.setup.model), 1.4)
        axes.set_xlabel(canvas.words("label.gap", model=main))
        axes.set_title(canvas.words("label.paired"))


def repeats(canvas: Canvas, plot: Plot) -> None:
    table = where(plot.tables["repeats"], metric=plot.setup.leading_metric)
    models = table.groupby("model", sort=False)["value"]
    axes = canvas.panel(3.9, 0.4 * len(models) + 0.3)
    for row, (model, values) in enumerate(models):
        marks.dots(
            axes, values, row + np.linspace(-0.22, 0.22, len(values)), color=canvas.colour_of(model)
        )
        mean = axes.plot([values.mean()] * 2, [row - 0.33, row + 0.33], color=theme.INK)[0]
        canvas.key(mean, canvas.words("label.mean"))
    marks.name_rows(canvas, axes, [canvas.words.title("model", model) for model, _ in models])
    axes.set_xlabel(canvas.term("metric", plot.setup.leading_metric))


def runs(canvas: Canvas, plot: Plot) -> None:
    """A panel for each metric, since runs of different tasks share no scale."""
    by_metric = plot.tables["runs"].groupby("metric", sort=False)
    height = 0.3 * by_metric.size().max() + 0.3
    panels = canvas.panels(len(by_metric), 3.6, height, columns=1)
    for axes, (metric, rows) in zip(panels, by_metric, strict=True):
        marks.estimates(axes, rows)
        marks.name_rows(canvas, axes, rows["run"])
        axes.set_xlabel(canvas.term("metric", metric))


def regions(canvas: Canvas, plot: Plot) -> None:
    table, points = plot.tables["regions"], plot.tables["region_points"]
    points, total = thinned(points, 600), plot.setup.train_rows + plot.setup.test_rows
    if len(points) < total:
        canvas.note("sample", shown=len(points), total=total)
    main, *others = table["model"].unique()[:MAX_PANELS]
    models = [*others, main]  # as in tree, bagging, forest: the compared models lead up to it
    side = {1: 3.4, 2: 2.7, 4: 2.5}.get(len(models), 1.85)
    for axes, model in zip(canvas.panels(len(models), side, side), models, strict=True):
        grid = where(table, model=model).pivot_table(index="y", columns="x", values="value")
        if plot.setup.task == CLASSIFICATION:
            _class_regions(canvas, axes, plot, grid, points)
        else:
            colours = _quantity_regions(axes, plot, grid, points)
        axes.set(xlim=grid.columns[[0, -1]], ylim=grid.index[[0, -1]])
        axes.set_xlabel(canvas.name(plot.summary.plane[0], side))
        axes.set_ylabel(canvas.name(plot.summary.plane[1], side))
        axes.set_title(_region_title(canvas, plot, model, side))
    if plot.setup.task == ANOMALY:
        canvas.colour_bar(colours, canvas.term("own_output", plot.setup.task.output))
    elif plot.setup.task == REGRESSION:
        canvas.colour_bar(colours, canvas.name(plot.setup.target, side))


def mdi(canvas: Canvas, plot: Plot) -> None:
    """A group of bars for each of the first model's leading features."""
    table = plot.tables["mdi"]
    values = table.pivot_table(index="feature", columns="model", values="value", sort=False)
    count = min(values.shape[1], 4)
    top = values.nlargest(marks.MAX_ROWS if count < 3 else 12, values.columns[0])
    axes = canvas.panel(3.8, marks.rows_height(len(top)) * (0.7 + 0.3 * count))
    for index, (model, column) in enumerate(top.iloc[:, :count].items()):
        rows = np.arange(len(top)) + (index - (count - 1) / 2) * 0.76 / count
        drawn = axes.barh(rows, column, 0.7 / count, color=canvas.colour_of(model))
        canvas.key(drawn, canvas.term("model", model))
    marks.name_rows(canvas, axes, top.index)
    marks.say_top(canvas, axes, len(top), len(values))
    axes.set_xlabel(canvas.words("measure.mdi"))


def coefficients(canvas: Canvas, plot: Plot) -> None:
    table = plot.tables["coefficients"]
    table = where(table, model=table["model"].iloc[0])
    table = _worth_showing(canvas, table[table["feature"] != "(intercept)"])
    levels = table["level"].map(lambda level: canvas.words.term("level", level))
    names = table["feature"] + (" = " + levels).where(table["level"].notna(), "")
    label = canvas.words("label.coefficient")
    values = table.assign(feature=names).pivot_table(
        index="feature", columns="output", values="value", sort=False
    )
    top = values.loc[values.abs().max(axis=1).nlargest(marks.MAX_ROWS).index]
    if top.shape[1] == 1:
        axes = canvas.panel(3.8, marks.rows_height(len(top)))
        signed = top.set_axis(["value"], axis=1)
        marks.bars(axes, signed, np.where(signed["value"] > 0, theme.SKY, theme.VERMILION))
        marks.name_rows(canvas, axes, top.index)
        axes.set_xlabel(label)
    else:
        axes = marks.signed_map(canvas, top, label)
    marks.say_top(canvas, axes, len(top), len(values))


def _worth_showing(canvas: Canvas, table: pd.DataFrame) -> pd.DataFrame:
    """Two levels become one contrast, and of many only the strongest few stay."""
    parts = []
    for _, own in table.groupby("feature", sort=False):
        levels = [level for level in own["level"].dropna().unique() if level != "(blank)"]
        if len(levels) == 2:
            first, second = (where(own, level=level) for level in levels)
            name = canvas.words("label.contrast", level=levels[1], other=levels[0])
            contrast = second.assign(level=name, value=second["value"] - first["value"].to_numpy())
            own = pd.concat([contrast, where(own, level="(blank)")])
        elif len(levels) > MAX_LEVELS:
            strength = own["value"].abs().groupby(own["level"]).max()
            own = own[own["level"].isin(strength.nlargest(MAX_LEVELS).index)]
            canvas.note("strongest_levels", shown=MAX_LEVELS)
        parts.append(own)
    return pd.concat(parts)


def _class_regions(
    canvas: Canvas, axes: Axes, plot: Plot, grid: pd.DataFrame, points: pd.DataFrame
) -> None:
    codes = numbers(points["value"]).astype(int)
    styles = marks.ClassStyles.of(canvas, plot.setup.classes, codes)
    style_of_cell = styles.style_of_code[grid.to_numpy().astype(int)]
    colours = ListedColormap([styles.colour(style) for style in range(len(styles.names))])
    _image(axes, grid, style_of_cell, cmap=colours, vmin=-0.5, vmax=colours.N - 0.5, alpha=0.22)
    marks.outline(axes, grid.columns.to_numpy(), grid.index.to_numpy(), grid.to_numpy())
    x, y = numbers(points["x"]), numbers(points["y"])
    styles.scatter(canvas, axes, x, y, codes, canvas.name(plot.setup.target), s=9)


def _quantity_regions(
    axes: Axes, plot: Plot, grid: pd.DataFrame, points: pd.DataFrame
) -> AxesImage:
    everywhere = plot.tables["regions"]["value"]
    scale = {"cmap": theme.QUANTITIES, "norm": Normalize(everywhere.min(), everywhere.max())}
    image = _image(axes, grid, grid.to_numpy(), **scale)
    known = plot.setup.task == REGRESSION
    look = {"c": numbers(points["value"]), **scale} if known else {"color": theme.INK}
    x, y = numbers(points["x"]), numbers(points["y"])
    marks.dots(axes, x, y, s=8, alpha=1, edgecolors="white", linewidths=0.3, **look)
    return image


def _image(axes: Axes, grid: pd.DataFrame, values: np.ndarray, **style: Any) -> AxesImage:
    x, y = grid.columns.to_numpy(), grid.index.to_numpy()
    half_x, half_y = (np.ptp(side) / max(len(side) - 1, 1) / 2 for side in (x, y))
    extent = (x[0] - half_x, x[-1] + half_x, y[0] - half_y, y[-1] + half_y)
    return axes.imshow(
        values, extent=extent, origin="lower", aspect="auto", interpolation="none", **style
    )


def _region_title(canvas: Canvas, plot: Plot, model: str, width: float) -> str:
    lines, setup = [canvas.term("model", model, width)], plot.setup
    if is_refit := setup.features > len(plot.summary.plane):
        lines.append(canvas.words("label.refitted", total=setup.features))
    if (score := plot.summary.plane_scores.get(model)) is not None:
        metric = canvas.words.term("metric", setup.leading_metric)
        key = "label.refit_score" if is_refit else "label.plane_score"
        lines.append(canvas.words(key, metric=metric, score=score))
    return "\n".join(part for line in lines for part in canvas.fonts.wrap(line, width + 0.15, 9))
