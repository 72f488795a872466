"""How well classes are told apart: the confusion matrix, ROC, precision-recall and reliability."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from rfcli.analyses.scores import Scores
from rfcli.metrics.estimate import Z
from rfcli.metrics.names import BASELINE
from rfcli.render.figures import marks, theme
from rfcli.render.figures.canvas import Canvas
from rfcli.render.figures.plot import Plot
from rfcli.runs.tables import numbers, where

MAX_CLASSES = 40
MAX_WRITTEN_CELLS = 150


def confusion_matrix(canvas: Canvas, plot: Plot) -> None:
    table = plot.tables["confusion_matrix"]
    counts = table.iloc[:, 1:].to_numpy(dtype=float)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-300)
    kept = np.sort(np.argsort(-counts.sum(axis=1), kind="stable")[:MAX_CLASSES])
    counts, shares = counts[np.ix_(kept, kept)], shares[np.ix_(kept, kept)]
    names = list(table.iloc[kept, 0])
    side = min(1.3 + 0.42 * len(kept), 5.6)
    axes = canvas.panel(side, side)
    mesh = marks.heat_map(canvas, axes, shares, names, names, vmin=0, vmax=1)
    texts = _cell_counts(counts)
    widest = max((canvas.fonts.width(text, 1) for text in texts.values()), default=1)
    marks.write_cells(axes, mesh, texts, min(10, 0.92 * side / len(kept) / max(widest, 1 / 60)))
    axes.set(
        xlabel=canvas.words("label.predicted_class"), ylabel=canvas.words("label.actual_class")
    )
    marks.say_top(canvas, axes, len(kept), len(table))
    canvas.colour_bar(mesh, canvas.words("label.share_of_class"))


def roc(canvas: Canvas, plot: Plot) -> None:
    axes = _curves(canvas, plot, "roc")
    canvas.key(marks.reference(axes, [0, 1], [0, 1]), canvas.term("model", BASELINE))
    axes.set(xlabel=canvas.words("label.false_rate"), ylabel=canvas.words("label.true_rate"))


def precision_recall(canvas: Canvas, plot: Plot) -> None:
    axes = _curves(canvas, plot, "pr")
    if (chance := _area(plot, BASELINE, "pr")) is not None:
        canvas.key(
            marks.reference(axes, [0, 1], [chance["value"]] * 2), canvas.term("model", BASELINE)
        )
    axes.set(xlabel=canvas.term("metric", "recall"), ylabel=canvas.term("metric", "precision"))


def reliability(canvas: Canvas, plot: Plot) -> None:
    table = plot.tables["reliability"]
    axes, counts = _unit_square(canvas), canvas.panel(1.7, 3.3)
    for (model, stage), bins in table.groupby(["model", "stage"], sort=False):
        label, index = canvas.term("model", model), canvas.style_of(model)
        look = {
            "marker": theme.marker(index),
            "linewidth": 1,
            "markersize": 3.5,
            **theme.line(index),
        }
        if is_paired := where(table, model=model)["stage"].nunique() > 1:
            label = canvas.words(f"label.{stage}", model=label)
        if is_paired and stage == "raw":
            look |= {"alpha": 0.45, "markerfacecolor": "white"}
        x, y, rows = (numbers(bins[name]) for name in ("predicted", "observed", "rows"))
        canvas.key(axes.plot(x, y, **look)[0], label)
        pull = Z**2 / rows  # Wilson's interval
        centre, half = y + pull / 2, np.sqrt(pull * y * (1 - y) + pull**2 / 4)
        bounds = (centre - half) / (1 + pull), (centre + half) / (1 + pull)
        axes.vlines(x, *bounds, color=look["color"], linewidth=0.7, alpha=0.6)
        counts.vlines(x, 0, rows, color=look["color"], linewidth=0.7, alpha=0.6)
        counts.plot(x, rows, **look)[0].set_linestyle("")  # A line would fill the empty bins.
    counts.set(
        xlim=(-0.04, 1.04),
        xlabel=canvas.words("label.probability"),
        ylabel=canvas.words("label.rows"),
    )
    counts.set_ylim(bottom=0)
    marks.whole_ticks(counts.yaxis)
    axes.set(xlim=(-0.04, 1.04), ylim=(-0.04, 1.04))
    canvas.key(marks.reference(axes, [0, 1], [0, 1]), canvas.words("label.perfect"))
    axes.set(xlabel=canvas.words("label.probability"), ylabel=canvas.words("label.observed"))


def thresholds(canvas: Canvas, plot: Plot) -> None:
    table, words = plot.tables["thresholds"], canvas.words
    rates, gains, benefit = canvas.panels(3, 1.75, 1.9)
    for index, name in enumerate(("recall", "specificity", "precision"), 1):
        drawn = rates.plot(table["threshold"], table[name], **theme.line(index))[0]
        canvas.key(drawn, canvas.term("metric", name))
    rates.set(
        xlabel=words("head.threshold"), title=words("label.rates"), xlim=(0, 1), ylim=(-0.02, 1.02)
    )
    own = gains.plot([*table["flagged"], 0], [*table["recall"], 0], color=theme.BLUE)[0]
    canvas.key(own, canvas.term("model", plot.setup.model))
    canvas.key(marks.reference(gains, [0, 1], [0, 1]), words("label.no_model"))
    gains.set(
        xlabel=words("label.flagged"),
        ylabel=canvas.term("metric", "recall"),
        title=words("label.gains"),
    )
    benefit.plot(table["threshold"], table["net_benefit"], color=theme.BLUE)
    marks.reference(benefit, list(table["threshold"]), list(table["net_benefit_all"].clip(lower=0)))
    top = table["net_benefit_all"].iloc[0]
    benefit.set(
        xlabel=words("head.threshold"),
        title=canvas.term("metric", "net_benefit"),
        xlim=(0, 1),
        ylim=(-0.15 * top, 1.05 * top),
    )


def _cell_counts(counts: np.ndarray) -> dict[tuple[int, int], str]:
    """Every cell of a small matrix; of a large one, the fullest."""
    cells = np.argsort(-counts, axis=None, kind="stable")[:MAX_WRITTEN_CELLS]
    places = zip(*np.unravel_index(cells, counts.shape), strict=True)
    return {(r, c): f"{counts[r, c]:.0f}" for r, c in places if counts[r, c] or len(counts) <= 6}


def _curves(canvas: Canvas, plot: Plot, kind: str) -> Axes:
    """A line per model. With many classes it is their mean, over the main model's own, in grey."""
    axes = _unit_square(canvas)
    table = where(plot.tables["curves"], curve=kind)
    for index, (model, rows) in enumerate(table.groupby("model", sort=False)):
        curves = [(numbers(c["x"]), numbers(c["y"])) for _, c in rows.groupby("class", sort=False)]
        if len(curves) > 1 and index == 0:
            x, y = np.hstack([np.c_[np.array(curve), [np.nan] * 2] for curve in curves])
            each = axes.plot(x, y, color=theme.PALE, linewidth=0.6, zorder=1)[0]
            canvas.key(each, canvas.words("label.each_class", model=canvas.term("model", model)))
        # Precision does not move in a straight line between two thresholds.
        look = {
            "drawstyle": "steps-pre" if kind == "pr" else "default",
            **theme.line(canvas.style_of(model)),
        }
        # The others are wider, so that they show where they lie under the first.
        drawn = axes.plot(
            *_mean_curve(curves), zorder=3 - index / 100, linewidth=2.4 if index else 1.4, **look
        )[0]
        area, label = _area(plot, model, kind), canvas.term("model", model)
        if area is not None:
            key = "label.area" if np.isnan(area["low"]) else "label.area_interval"
            label = canvas.words(
                key, model=label, area=area["value"], low=area["low"], high=area["high"]
            )
        canvas.key(drawn, label)
    axes.set_title(canvas.term("rows", table["split"].iloc[0]), color=theme.GREY)
    return axes


def _mean_curve(curves: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    if len(curves) == 1:
        return curves[0]
    grid = np.linspace(0, 1, 401)
    heights = [[y[0], *np.interp(grid, x, y)] for x, y in curves]  # a curve may start straight up
    return np.r_[0, grid], np.mean(heights, axis=0)


def _area(plot: Plot, model: object, kind: str) -> pd.Series | None:
    if "metrics" not in plot.tables:
        return None
    return Scores(plot.setup, plot.tables["metrics"]).get(f"{kind}_auc", str(model))


def _unit_square(canvas: Canvas) -> Axes:
    axes = canvas.panel(3.3, 3.3)
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    axes.grid()
    return axes
