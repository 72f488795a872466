"""Which way each feature moves the prediction: partial dependence and SHAP values."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize

from rfcli.arrays import Floats
from rfcli.figures import marks, theme
from rfcli.figures.plot import Plot
from rfcli.figures.sheet import Sheet
from rfcli.figures.tables import numbers, thinned, where
from rfcli.randomness import stream

MAX_PANELS = 9
MAX_LEVELS = 10
MAX_SWARMS = 15


def dependence(sheet: Sheet, plot: Plot) -> None:
    directions = plot.tables["directions"].head(MAX_PANELS)
    width = 2.5 if len(directions) in (1, 2, 4) else 1.75
    panels = sheet.panels(len(directions), width, 1.6)
    for axes, (_, row) in zip(panels, directions.iterrows(), strict=True):
        curves = where(plot.tables["dependence"], feature=row["feature"], output=row["output"])
        _dependence(sheet, axes, curves, row["direction"] == "levels")
        direction = sheet.words.term("direction", row["direction"])
        if row["direction"] == "levels" and (total := curves["x"].nunique()) > MAX_LEVELS:
            direction = sheet.words("label.end_levels", shown=MAX_LEVELS // 2, total=total)
        axes.set_title(f"{sheet.name(row['feature'], width + 0.2)}\n{direction}")
        axes.set_ylabel(_output(sheet, plot, row["output"]))
    low, high = np.transpose([axes.get_ylim() for axes in panels])
    for axes in panels:  # one scale, so that a flat feature looks flat
        axes.set_ylim(low.min(), high.max())


def shap(sheet: Sheet, plot: Plot) -> None:
    table = plot.tables["shap"]
    if table["output"].nunique() > 1:
        _shap_by_class(sheet, table)
        return
    values = thinned(table, 1000).set_index("row").iloc[:, 3:]
    top = values[values.abs().mean().nlargest(MAX_SWARMS).index]
    levels = plot.tables.get("shap_features", table[["row"]]).set_index("row")
    shade = levels.reindex(index=top.index, columns=top.columns).to_numpy(dtype=float).T.ravel()
    x = top.to_numpy(dtype=float).T
    y = np.concatenate([row + _swarm(own, np.ptp(x)) for row, own in enumerate(x)])
    axes = sheet.panel(3.9, max(1.6, 0.3 * top.shape[1]))
    _swarms(sheet, axes, x.ravel(), y, shade)
    marks.name_rows(sheet, axes, top.columns)
    marks.say_top(sheet, axes, top.shape[1], values.shape[1])
    output = _output(sheet, plot, table["output"].iloc[0], "{}")
    scale = sheet.name(sheet.words.term("scale", plot.facts["shap_scale"]))
    axes.set_xlabel(sheet.words("label.shap", output=output, scale=scale))


def _dependence(sheet: Sheet, axes: Axes, curves: pd.DataFrame, is_category: bool) -> None:
    mean = where(curves, curve="mean")
    if is_category:
        mean = mean.sort_values("value", ascending=False, kind="stable")
        if len(mean) > MAX_LEVELS:
            mean = pd.concat([mean.head(MAX_LEVELS // 2), mean.tail(MAX_LEVELS // 2)])
    x = np.arange(len(mean), dtype=float) if is_category else numbers(mean["x"])
    rows = curves[curves["curve"] != "mean"].pivot_table(index="curve", columns="x", values="value")
    if len(rows):
        # One path broken by NaN draws much faster than a line for each row.
        y = np.c_[rows.reindex(columns=mean["x"]), np.full(len(rows), np.nan)].ravel()
        each = axes.plot(np.tile([*x, np.nan], len(rows)), y, color=theme.PALE, linewidth=0.4)
        sheet.key(each[0], sheet.words("label.single_rows"))
    look = {"marker": "o", "linestyle": ""} if is_category else {}
    line = axes.plot(x, mean["value"], color=theme.BLUE, linewidth=2, **look)[0]  # type: ignore[arg-type]
    sheet.key(line, sheet.words("label.mean_effect"))
    _name_values(sheet, axes, x, mean["label"], is_category)


def _name_values(sheet: Sheet, axes: Axes, x: Floats, labels: pd.Series, is_category: bool) -> None:
    if is_category:
        marks.name_columns(sheet, axes, list(labels))
        axes.set_xlim(-0.5, len(x) - 0.5)
    elif np.isnan(numbers(labels)).all():  # dates, whose numbers mean nothing to a reader
        marks.name_columns(sheet, axes, list(labels.iloc[[0, -1]]), at=x[[0, -1]])


def _output(sheet: Sheet, plot: Plot, output: str, of_class: str = "P({})") -> str:
    if plot.facts["task"] == "anomaly":
        return sheet.words("label.anomaly_score")
    if plot.facts["task"] == "regression":
        return sheet.name(output, 1.4)
    in_full = f"{plot.facts['target']} = {output}"
    return of_class.format(
        sheet.name(in_full if sheet.fonts.width(in_full, 9) < 1.3 else output, 1.3)
    )


def _swarm(values: Floats, span: float) -> Floats:
    """Offsets that spread points further where more of them lie."""
    _, slot, crowd = np.unique(
        np.round(values / (span or 1) * 60), return_inverse=True, return_counts=True
    )
    reach = 0.4 * np.sqrt(crowd[slot] / crowd.max())
    return reach * stream(0, "swarm").uniform(-1, 1, len(values))


def _swarms(sheet: Sheet, axes: Axes, x: Floats, y: Floats, shade: Floats) -> None:
    known = np.isfinite(shade)
    axes.axvline(0, color=theme.GREY, linewidth=0.6, zorder=0.9)
    if not known.all():
        marks.dots(axes, x[~known], y[~known], len(x), color=theme.PINK, marker="D", s=4)
        sheet.key(axes.plot([], [], "D", color=theme.PINK)[0], sheet.words("label.no_order"))
    if known.any():
        scale = {"cmap": theme.QUANTITIES, "norm": Normalize(0, 1)}
        marks.dots(axes, x[known], y[known], len(x), c=shade[known], s=6, alpha=0.9, **scale)
        bar = sheet.colour_bar(ScalarMappable(**scale), sheet.words("label.feature_value"))  # type: ignore[arg-type]
        bar.set_ticks([0, 1], labels=[sheet.words("label.low"), sheet.words("label.high")])


def _shap_by_class(sheet: Sheet, table: pd.DataFrame) -> None:
    sizes = table.iloc[:, 4:].abs().groupby(table["output"], sort=False).mean().T
    top = sizes.loc[sizes.sum(axis=1).nlargest(marks.MAX_ROWS).index]
    axes = marks.signed_map(sheet, top, sheet.words("label.mean_shap"))
    marks.say_top(sheet, axes, len(top), len(sizes))
