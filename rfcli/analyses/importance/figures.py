"""Which features matter, and which way each moves the prediction."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.patches import Patch

from rfcli.analyses.importance.summary import FeatureRanking
from rfcli.arrays import Floats
from rfcli.randomness import stream
from rfcli.render.figures import marks, theme
from rfcli.render.figures.canvas import Canvas
from rfcli.render.figures.plot import Plot
from rfcli.runs.tables import numbers, where
from rfcli.task import REGRESSION

VERDICT_COLOURS = {"confirmed": theme.BLUE, "tentative": theme.ORANGE, "rejected": "#DEDEDE"}
MAX_PANELS = 9
MAX_LEVELS = 10
MAX_SWARMS = 15


def importance(canvas: Canvas, plot: Plot) -> None:
    method = plot.summary.importance_method
    rows = where(plot.tables["importance"], method=method)
    top = rows.head(marks.MAX_ROWS)
    axes = canvas.panel(3.9, marks.rows_height(len(top)) + 0.3)
    percent = _bars(axes, top, rows)
    marks.name_rows(canvas, axes, top["feature"])
    marks.say_top(canvas, axes, len(top), len(rows))
    axes.set_xlabel(plot.summary.measure(canvas.words, method, percent=percent))


def importance_methods(canvas: Canvas, plot: Plot) -> None:
    table = plot.tables["importance"]
    features = where(table, method=plot.summary.importance_method)["feature"].head(marks.MAX_ROWS)
    groups = table.groupby("method", sort=False)
    width = min(5 / len(groups), 2.2)
    for index, (method, rows) in enumerate(groups):
        axes = canvas.panel(width, marks.rows_height(len(features)) + 0.3)
        percent = _bars(axes, rows.set_index("feature").reindex(features), rows)
        marks.name_rows(canvas, axes, features, named=index == 0)
        if len(features) < len(rows):
            canvas.note("some_features", shown=len(features), total=len(rows))
        title = plot.summary.method_name(canvas.words, str(method), title=True)
        measure = plot.summary.measure(canvas.words, str(method), short=True, percent=percent)
        axes.set_title("\n".join(canvas.fonts.wrap(title, width + 0.1, 9)))
        axes.set_xlabel("\n".join(canvas.fonts.wrap(measure, width + 0.1, 8)), size=theme.SMALL)


def importance_groups(canvas: Canvas, plot: Plot) -> None:
    rows = FeatureRanking(plot.summary, plot.tables["importance"], plot.tables["groups"]).grouped(
        12
    )
    axes = canvas.panel(3.9, marks.rows_height(len(rows)))
    is_member = rows["role"] == "member"
    alone = where(plot.tables["importance"], method=plot.summary.groups_method)
    percent = _bars(axes, rows, alone, np.where(is_member, theme.PALE, theme.SKY))
    names = [
        _group_name(canvas, name, plot.summary.groups[name]) if role == "group" else name
        for name, role in zip(rows["name"], rows["role"], strict=True)
    ]
    marks.name_rows(canvas, axes, names)
    marks.say_top(canvas, axes, int((~is_member).sum()), len(plot.tables["groups"]))
    for label, member in zip(axes.get_yticklabels(), is_member, strict=True):
        label.set(color=theme.GREY if member else theme.INK)
    canvas.key(Patch(color=theme.SKY), canvas.words("label.together"))
    canvas.key(Patch(color=theme.PALE), canvas.words("label.member"))
    axes.set_xlabel(plot.summary.measure(canvas.words, plot.summary.groups_method, percent=percent))


def importance_classes(canvas: Canvas, plot: Plot) -> None:
    values = plot.tables["class_importance"].pivot_table(
        index="feature", columns="class", values="value", sort=False
    )
    top = values.loc[values.max(axis=1).nlargest(marks.MAX_ROWS).index]
    axes = marks.signed_map(canvas, top, canvas.words("label.class_importance"))
    marks.say_top(canvas, axes, len(top), len(values))


def selection(canvas: Canvas, plot: Plot) -> None:
    table: pd.DataFrame = plot.tables["selection"]
    top = table.nlargest(30, "value")
    axes = canvas.panel(3.9, marks.rows_height(len(top)))
    marks.bars(axes, top, [VERDICT_COLOURS[verdict] for verdict in top["verdict"]])
    marks.name_rows(canvas, axes, top["feature"])
    marks.say_top(canvas, axes, len(top), len(table))
    for verdict, colour in VERDICT_COLOURS.items():
        count = len(where(table, verdict=verdict))
        canvas.key(Patch(color=colour), f"{canvas.term('verdict', verdict)} ({count:,})")
    bar = axes.axvline(top["threshold"].max(), color=theme.INK, linewidth=1, linestyle=(0, (4, 2)))
    canvas.key(bar, canvas.words("label.best_copy"))
    axes.set_xlabel(canvas.words("label.importance"))


def _bars(
    axes: Axes, rows: pd.DataFrame, of_method: pd.DataFrame, colours: Any = theme.SKY
) -> bool:
    """In percent of the unshuffled loss if the method has one, and whether it has."""
    scale = (of_method.get("percent", np.nan) / of_method["value"]).max()
    marks.bars(axes, rows[["value", "low", "high"]] * (scale if scale > 0 else 1), colours)
    return bool(scale > 0)


def _group_name(canvas: Canvas, name: str, members: list[str]) -> str:
    """A name made from the members' own would only repeat the rows under it."""
    key = "unnamed_group" if any(member in name for member in members) else "group"
    return canvas.words(f"label.{key}", name=canvas.name(name, 1.3), count=len(members))


def dependence(canvas: Canvas, plot: Plot) -> None:
    directions = plot.tables["directions"].head(MAX_PANELS)
    width = 2.5 if len(directions) in (1, 2, 4) else 1.75
    panels = canvas.panels(len(directions), width, 1.6)
    for axes, (_, row) in zip(panels, directions.iterrows(), strict=True):
        curves = where(plot.tables["dependence"], feature=row["feature"], output=row["output"])
        _dependence(canvas, axes, curves, row["direction"] == "levels")
        is_step = pd.notna(row.get("step_from"))
        direction = canvas.words.term("direction", row["direction"] + "_at" * is_step)
        if row["direction"] == "levels" and (total := curves["x"].nunique()) > MAX_LEVELS:
            direction = canvas.words("label.end_levels", shown=MAX_LEVELS // 2, total=total)
        axes.set_title(f"{canvas.name(row['feature'], width + 0.2)}\n{direction}")
        axes.set_ylabel(output_name(canvas, plot, row["output"]))
    low, high = directions["low_value"].min(), directions["high_value"].max()
    margin = 0.2 * (high - low) or max(0.1 * abs(high), 1e-9)
    for axes in panels:  # One scale, set by the mean curves, so that a flat feature looks flat.
        axes.set_ylim(low - margin, high + margin)
    if len(directions) < plot.setup.features:
        canvas.note("some_features", shown=len(directions), total=plot.setup.features)


def shap(canvas: Canvas, plot: Plot) -> None:
    table = plot.tables["shap"]
    if table["output"].nunique() > 1:
        _shap_by_class(canvas, table)
        return
    values = canvas.sample(table, 1000).set_index("row").iloc[:, 3:]
    top = values[values.abs().mean().nlargest(MAX_SWARMS).index]
    levels = plot.tables.get("shap_features", table[["row"]]).set_index("row")
    shade = levels.reindex(index=top.index, columns=top.columns).to_numpy(dtype=float).T.ravel()
    x = top.to_numpy(dtype=float).T
    y = np.concatenate([row + _swarm(own, np.ptp(x)) for row, own in enumerate(x)])
    axes = canvas.panel(3.9, max(1.6, 0.3 * top.shape[1]))
    axes.axvline(0, color=theme.GREY, linewidth=0.6, zorder=0.9)
    if "shap_features" in plot.tables:
        _swarms(canvas, axes, x.ravel(), y, shade)
    else:
        marks.dots(axes, x.ravel(), y, s=6)
    marks.name_rows(canvas, axes, top.columns)
    marks.say_top(canvas, axes, top.shape[1], values.shape[1])
    output = output_name(canvas, plot, table["output"].iloc[0], "{}")
    scale = canvas.name(canvas.words.term("scale", plot.summary.shap_scale))
    axes.set_xlabel(canvas.words("label.shap", output=output, scale=scale))


def _dependence(canvas: Canvas, axes: Axes, curves: pd.DataFrame, is_category: bool) -> None:
    mean = where(curves, curve="mean")
    if is_category:
        mean = mean.sort_values("value", ascending=False, kind="stable")
        if len(mean) > MAX_LEVELS:
            mean = pd.concat([mean.head(MAX_LEVELS // 2), mean.tail(MAX_LEVELS // 2)])
    x = np.arange(len(mean), dtype=float) if is_category else numbers(mean["x"])
    rows = curves[curves["curve"] != "mean"].pivot_table(index="curve", columns="x", values="value")
    if len(rows):
        rows = rows.reindex(columns=mean["x"])
        rows = rows.sub(rows.mean(axis=1), axis=0) + mean["value"].mean()
        # One path broken by NaN draws much faster than a line for each row.
        y = np.c_[rows, np.full(len(rows), np.nan)].ravel()
        each = axes.plot(np.tile([*x, np.nan], len(rows)), y, color=theme.PALE, linewidth=0.4)
        canvas.key(each[0], canvas.words("label.single_rows"))
    look = {"marker": "o", "linestyle": ""} if is_category else {}
    line = axes.plot(x, mean["value"], color=theme.BLUE, linewidth=2, **look)[0]  # type: ignore[arg-type]
    canvas.key(line, canvas.words("label.mean_effect"))
    if not is_category:
        axes.vlines(
            x, 0, 0.05, transform=axes.get_xaxis_transform(), color=theme.INK, linewidth=0.6
        )
    labels = mean["label"].map(partial(canvas.words.value, curves["feature"].iloc[0]))
    _name_values(canvas, axes, x, labels, is_category)


def _name_values(
    canvas: Canvas, axes: Axes, x: Floats, labels: pd.Series, is_category: bool
) -> None:
    if is_category:
        marks.name_columns(canvas, axes, list(labels))
        axes.set_xlim(-0.5, len(x) - 0.5)
    elif np.isnan(numbers(labels)).all():  # dates, whose numbers mean nothing to a reader
        marks.name_columns(canvas, axes, list(labels.iloc[[0, -1]]), at=x[[0, -1]])


def output_name(canvas: Canvas, plot: Plot, output: str, of_class: str = "P({})") -> str:
    if own := plot.setup.task.output:
        return canvas.term("own_output", own)
    if plot.setup.task == REGRESSION:
        return canvas.name(output, 1.4)
    in_full = f"{plot.setup.target} = {output}"
    return of_class.format(
        canvas.name(in_full if canvas.fonts.width(in_full, 9) < 1.3 else output, 1.3)
    )


def _swarm(values: Floats, span: float) -> Floats:
    """Offsets that spread points further where more of them lie."""
    _, slot, crowd = np.unique(
        np.round(values / (span or 1) * 60), return_inverse=True, return_counts=True
    )
    reach = 0.4 * np.sqrt(crowd[slot] / crowd.max())
    return reach * stream(0, "swarm").uniform(-1, 1, len(values))


def _swarms(canvas: Canvas, axes: Axes, x: Floats, y: Floats, shade: Floats) -> None:
    known = np.isfinite(shade)
    if not known.all():
        marks.dots(axes, x[~known], y[~known], len(x), color=theme.PINK, marker="D", s=4)
        canvas.key(axes.plot([], [], "D", color=theme.PINK)[0], canvas.words("label.no_order"))
    if known.any():
        scale = {"cmap": theme.QUANTITIES, "norm": Normalize(0, 1)}
        marks.dots(axes, x[known], y[known], len(x), c=shade[known], s=6, alpha=0.9, **scale)
        bar = canvas.colour_bar(ScalarMappable(**scale), canvas.words("label.feature_value"))  # type: ignore[arg-type]
        bar.set_ticks([0, 1], labels=[canvas.words("label.low"), canvas.words("label.high")])


def _shap_by_class(canvas: Canvas, table: pd.DataFrame) -> None:
    sizes = table.iloc[:, 4:].abs().groupby(table["output"], sort=False).mean().T
    top = sizes.loc[sizes.sum(axis=1).nlargest(marks.MAX_ROWS).index]
    axes = marks.signed_map(canvas, top, canvas.words("label.mean_shap"))
    marks.say_top(canvas, axes, len(top), len(sizes))
