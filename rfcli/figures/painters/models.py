"""Models side by side: their scores, their decision regions, and what each leans on."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.image import AxesImage

from rfcli.figures import marks, theme
from rfcli.figures.plot import Plot
from rfcli.figures.sheet import Sheet
from rfcli.figures.tables import leaderboard_rows, named_metric, numbers, thinned, where

MAX_PANELS = 9
BAR_COLOURS = (theme.BLUE, theme.ORANGE, theme.INK, theme.PALE)


def leaderboard(sheet: Sheet, plot: Plot) -> None:
    board = leaderboard_rows(plot.tables["metrics"], plot.tables.get("comparison"), plot.facts)
    names = [sheet.words.title("model", model) for model in board["model"]]
    is_main = (board["model"] == plot.facts["model"]).to_numpy()
    height, metric = 0.3 * len(board) + 0.3, board["metric"].iloc[0]
    axes = sheet.panel(2.6, height)
    _estimates(axes, board, is_main)
    marks.name_rows(sheet, axes, names)
    axes.set_xlabel(sheet.term("metric", metric))
    axes.set_title(
        sheet.term("rows", plot.facts["split"] if board["split"].nunique() == 1 else "holdout")
    )
    paired = board[["gap", "gap_low", "gap_high"]].set_axis(["value", "low", "high"], axis=1)
    if paired["value"].notna().any():
        axes = sheet.panel(2.6, height)
        axes.axvline(0, color=theme.GREY, linewidth=0.8)
        _estimates(axes, paired, is_main)
        marks.name_rows(sheet, axes, names, named=False)
        main = sheet.name(sheet.words.term("model", plot.facts["model"]), 1.4)
        axes.set_xlabel(sheet.words("label.gap", model=main))
        axes.set_title(sheet.words("label.paired"))


def runs(sheet: Sheet, plot: Plot) -> None:
    """A panel for each metric, since runs of different tasks share no scale."""
    by_metric = plot.tables["runs"].groupby("metric", sort=False)
    height = 0.3 * by_metric.size().max() + 0.3
    panels = sheet.panels(len(by_metric), 3.6, height, columns=1)
    for axes, (metric, rows) in zip(panels, by_metric, strict=True):
        _estimates(axes, rows, np.zeros(len(rows), bool))
        marks.name_rows(sheet, axes, rows["run"])
        axes.set_xlabel(sheet.term("metric", metric))


def regions(sheet: Sheet, plot: Plot) -> None:
    table, points = plot.tables["regions"], plot.tables["region_points"]
    points = thinned(points, 600)
    main, *others = table["model"].unique()[:MAX_PANELS]
    models = [*others, main]  # as in tree, bagging, forest: the compared models lead up to it
    side = {1: 3.4, 2: 2.7, 4: 2.5}.get(len(models), 1.85)
    for axes, model in zip(sheet.panels(len(models), side, side), models, strict=True):
        grid = where(table, model=model).pivot_table(index="y", columns="x", values="value")
        if plot.facts["task"] == "classification":
            _class_regions(sheet, axes, plot, grid, points)
        else:
            colours = _quantity_regions(axes, plot, grid, points)
        axes.set(xlim=grid.columns[[0, -1]], ylim=grid.index[[0, -1]])
        axes.set_xlabel(sheet.name(plot.facts["plane"][0], side))
        axes.set_ylabel(sheet.name(plot.facts["plane"][1], side))
        axes.set_title(_region_title(sheet, plot, model, side))
    if plot.facts["task"] == "anomaly":
        sheet.colour_bar(colours, sheet.words("label.anomaly_score"))
    elif plot.facts["task"] == "regression":
        sheet.colour_bar(colours, sheet.name(plot.facts["target"], side))


def mdi(sheet: Sheet, plot: Plot) -> None:
    """A group of bars for each of the first model's leading features."""
    table = plot.tables["mdi"]
    values = table.pivot_table(index="feature", columns="model", values="value", sort=False)
    count = min(values.shape[1], len(BAR_COLOURS))
    top = values.nlargest(marks.MAX_ROWS if count < 3 else 12, values.columns[0])
    axes = sheet.panel(3.8, marks.rows_height(len(top)) * (0.7 + 0.3 * count))
    for index, (model, column) in enumerate(top.iloc[:, :count].items()):
        rows = np.arange(len(top)) + (index - (count - 1) / 2) * 0.76 / count
        drawn = axes.barh(rows, column, 0.7 / count, color=BAR_COLOURS[index])
        sheet.key(drawn, sheet.term("model", model))
    marks.name_rows(sheet, axes, top.index)
    marks.say_top(sheet, axes, len(top), len(values))
    axes.set_xlabel(sheet.words("measure.mdi"))


def coefficients(sheet: Sheet, plot: Plot) -> None:
    table = plot.tables["coefficients"]
    table = where(table, model=table["model"].iloc[0])
    table = table[table["feature"] != "(intercept)"]
    levels = table["level"].map(lambda level: sheet.words.term("level", level))
    names = table["feature"] + (" = " + levels).where(table["level"].notna(), "")
    label = sheet.words("label.coefficient")
    values = table.assign(feature=names).pivot_table(
        index="feature", columns="output", values="value", sort=False
    )
    top = values.loc[values.abs().max(axis=1).nlargest(marks.MAX_ROWS).index]
    if top.shape[1] == 1:
        axes = sheet.panel(3.8, marks.rows_height(len(top)))
        signed = top.set_axis(["value"], axis=1)
        marks.bars(axes, signed, np.where(signed["value"] > 0, theme.SKY, theme.VERMILION))
        marks.name_rows(sheet, axes, top.index)
        axes.set_xlabel(label)
    else:
        axes = marks.signed_map(sheet, top, label)
    marks.say_top(sheet, axes, len(top), len(values))


def _estimates(axes: Axes, table: pd.DataFrame, is_main: np.ndarray) -> None:
    marks.whiskers(axes, table)
    colours = np.where(is_main, theme.ORANGE, theme.BLUE)
    axes.scatter(numbers(table["value"]), range(len(table)), c=colours, s=28, zorder=3)
    axes.margins(x=0.08)


def _class_regions(
    sheet: Sheet, axes: Axes, plot: Plot, grid: pd.DataFrame, points: pd.DataFrame
) -> None:
    codes = numbers(points["value"]).astype(int)
    styles = marks.ClassStyles.of(sheet, plot.facts["classes"], codes)
    style_of_cell = styles.style_of_code[grid.to_numpy().astype(int)]
    colours = ListedColormap([styles.colour(style) for style in range(len(styles.names))])
    _image(axes, grid, style_of_cell, cmap=colours, vmin=-0.5, vmax=colours.N - 0.5, alpha=0.22)
    marks.outline(axes, grid.columns.to_numpy(), grid.index.to_numpy(), grid.to_numpy())
    x, y = numbers(points["x"]), numbers(points["y"])
    styles.scatter(sheet, axes, x, y, codes, sheet.name(plot.facts["target"]), s=9)


def _quantity_regions(
    axes: Axes, plot: Plot, grid: pd.DataFrame, points: pd.DataFrame
) -> AxesImage:
    everywhere = plot.tables["regions"]["value"]
    scale = {"cmap": theme.QUANTITIES, "norm": Normalize(everywhere.min(), everywhere.max())}
    image = _image(axes, grid, grid.to_numpy(), **scale)
    known = plot.facts["task"] == "regression"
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


def _region_title(sheet: Sheet, plot: Plot, model: str, width: float) -> str:
    lines, facts = [sheet.term("model", model, width)], plot.facts
    if is_refit := facts["features"] > len(facts["plane"]):
        lines.append(sheet.words("label.refitted", total=facts["features"]))
    if (score := facts.get("plane_scores", {}).get(model)) is not None:
        metric = sheet.words.term("metric", named_metric(facts))
        key = "label.refit_score" if is_refit else "label.plane_score"
        lines.append(sheet.words(key, metric=metric, score=score))
    return "\n".join(part for line in lines for part in sheet.fonts.wrap(line, width + 0.15, 9))
