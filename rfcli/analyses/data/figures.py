"""The data: its target, its most telling features, and the bags drawn from it."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from rfcli.analyses.data.rows import Feature, TrainingRows
from rfcli.arrays import Floats
from rfcli.randomness import stream
from rfcli.render.figures import marks, theme
from rfcli.render.figures.canvas import Canvas
from rfcli.render.figures.plot import Plot
from rfcli.runs.tables import numbers, where

MAX_PANELS = 6
MAX_ASSOCIATED = 13
MAX_LEVELS = 8
MAX_LATTICE = 20
MAX_CLASS_BARS = 30
MAX_BAG_ROWS = 100


def data(canvas: Canvas, plot: Plot) -> None:
    rows: TrainingRows = plot.subject
    target = canvas.name(plot.setup.target, 1.9)
    if len(rows.features) > 1:
        _scatter(canvas, canvas.panel(3.1, 2.9), rows, _plane(rows, plot), target)
    else:
        _distribution(canvas, canvas.panel(3.1, 2.9), rows, rows.features[0], target)
    _say_what_is_drawn(canvas, rows, plot)
    if rows.every_target is None:
        return
    if rows.classes:
        _class_counts(canvas, rows, np.bincount(rows.every_target.astype(int)))
    else:
        axes = canvas.panel(1.8, 2.9)
        marks.histogram(axes, rows.every_target)
        axes.set(xlabel=target, ylabel=canvas.words("label.training_rows"))
        marks.whole_ticks(axes.yaxis)


def distributions(canvas: Canvas, plot: Plot) -> None:
    rows: TrainingRows = plot.subject
    features, target = rows.features[:MAX_PANELS], canvas.name(plot.setup.target, 1.4)
    width = 2.5 if len(features) in (1, 2, 4) else 1.75
    for axes, feature in zip(canvas.panels(len(features), width, 1.45), features, strict=True):
        _distribution(canvas, axes, rows, feature, target)
    _say_what_is_drawn(canvas, rows, plot)
    if len(features) < len(rows.features):
        canvas.note("some_features", shown=len(features), total=len(rows.features))


def _say_what_is_drawn(canvas: Canvas, rows: TrainingRows, plot: Plot) -> None:
    if plot.setup.task.is_indirect:
        canvas.note(f"target_{plot.setup.task}")
    if len(rows.row) < plot.setup.train_rows:
        canvas.note("sample", shown=len(rows.row), total=plot.setup.train_rows)


def _distribution(
    canvas: Canvas, axes: Axes, rows: TrainingRows, feature: Feature, target: str
) -> None:
    """Boxes or shares within each class, so that a rare class can be compared with a common one."""
    values = _shown(feature)
    axes.set_title(_named(canvas, feature, axes.get_position().width + 0.1))
    if np.isnan(feature.values).any():
        canvas.note("no_blanks")
    if rows.target is None:
        marks.histogram(axes, values, marks.bin_edges(values, 16))
        axes.set_ylabel(canvas.words("label.rows"))
        marks.whole_ticks(axes.yaxis)
    elif rows.classes:
        _by_class(canvas, axes, rows, feature, target)
        return
    elif feature.levels:
        groups = [rows.target[values == code] for code in range(len(feature.levels[:MAX_LEVELS]))]
        marks.boxes(axes, groups, [theme.BLUE])
        axes.set_ylabel(target)
    else:
        marks.dots(axes, _jittered(feature), rows.target, s=4)
        axes.set_ylabel(target)
    _ticks_across(canvas, axes, feature)


def associations(canvas: Canvas, plot: Plot) -> None:
    table = plot.tables["associations"]
    names = list(dict.fromkeys([*table["first"], *table["second"]]))
    shown = names[:MAX_ASSOCIATED]
    values = table.pivot_table("value", "second", "first").reindex(
        index=shown[1:], columns=shown[:-1]
    )
    side = min(0.9 + 0.3 * len(values), 4.2)
    axes, shade = canvas.panel(side, side), values.to_numpy(float)
    mesh = marks.heat_map(
        canvas, axes, shade, shown[1:], shown[:-1], cmap=theme.SIGNED, vmin=-1, vmax=1
    )
    axes.spines[:].set_visible(False)
    strong = {at: f"{v:.2f}".replace("0.", ".") for at, v in np.ndenumerate(shade) if abs(v) >= 0.3}
    marks.write_cells(axes, mesh, strong, 7)
    marks.say_top(canvas, axes, len(shown) - (plot.setup.target in shown), plot.setup.features)
    canvas.colour_bar(mesh, canvas.words("label.association"))


def bootstrap(canvas: Canvas, plot: Plot) -> None:
    table = plot.tables["bootstrap"]
    bags = table["bag"].unique()[:5]
    for axes, bag in zip(canvas.panels(len(bags), 6, 0.8, columns=1), bags, strict=True):
        counts = numbers(where(table, bag=bag)["count"])
        shown = counts[:MAX_BAG_ROWS]
        edges, top = np.arange(len(shown) + 1) + 0.5, table["count"].max()
        axes.stairs((shown == 0) * top, edges, fill=True, color="#DEDEDE")
        axes.vlines(
            edges[:-1] + 0.5, 0, shown, color=theme.BLUE, linewidth=300 / max(len(shown), 30)
        )
        axes.set(xlim=edges[[0, -1]], ylim=(0, top), ylabel=canvas.words("label.draws"))
        axes.set_title(canvas.words("label.bag", bag=bag, share=np.mean(counts == 0)))
        marks.whole_ticks(axes.yaxis)
    axes.set_xlabel(canvas.words("label.first_rows", count=len(shown)))
    canvas.key(Patch(color=theme.BLUE), canvas.words("label.in_bag"))
    canvas.key(Patch(color="#DEDEDE"), canvas.words("label.out_of_bag"))


def _plane(rows: TrainingRows, plot: Plot) -> list[Feature]:
    """The two features to scatter: the user's, else the best with enough values to spread out."""
    named = {feature.name: feature for feature in rows.features}
    if plot.settings.plane != "auto" and set(plot.settings.plane) <= set(named):
        return [named[name] for name in plot.settings.plane]
    best = sorted(rows.features[:MAX_PANELS], key=_is_coarse)[:2]
    return sorted(best, key=lambda feature: feature.place)


def _is_coarse(feature: Feature) -> bool:
    return bool(feature.levels) or len(np.unique(feature.values)) <= MAX_LEVELS


def _scatter(
    canvas: Canvas, axes: Axes, rows: TrainingRows, pair: list[Feature], target: str
) -> None:
    across, up = pair
    x, y = _jittered(across), _jittered(up)
    if blank := int(np.isnan(across.values + up.values).sum()):
        canvas.note("blank_rows", count=blank)
    if rows.target is None:
        marks.dots(axes, x, y)
    elif rows.classes:
        _styles(canvas, rows).scatter(canvas, axes, x, y, rows.target.astype(int), target)
    else:
        canvas.colour_bar(marks.dots(axes, x, y, c=rows.target, cmap=theme.QUANTITIES), target)
    axes.set(xlabel=_named(canvas, across), ylabel=_named(canvas, up))
    _ticks_across(canvas, axes, across)
    if up.levels:
        names = canvas.fonts.fit_all(up.levels[:MAX_LEVELS], 1.6, theme.SMALL, 2)
        axes.set_yticks(range(len(names)), names)
    elif _is_discrete(up):
        marks.whole_ticks(axes.yaxis)


def _named(canvas: Canvas, feature: Feature, *width: float) -> str:
    name, total = canvas.name(feature.name, *width), len(feature.levels)
    some = canvas.words("label.some_levels", shown=MAX_LEVELS, total=total)
    return f"{name}\n{some}" if total > MAX_LEVELS else name


def _ticks_across(canvas: Canvas, axes: Axes, feature: Feature) -> None:
    if feature.levels:
        marks.name_columns(canvas, axes, feature.levels[:MAX_LEVELS])
    elif _is_discrete(feature):
        marks.whole_ticks(axes.xaxis)


def _class_counts(canvas: Canvas, rows: TrainingRows, counts: np.ndarray) -> None:
    shown = np.sort(np.argsort(-counts, kind="stable")[:MAX_CLASS_BARS])
    styles = _styles(canvas, rows)
    axes = canvas.panel(1.5, min(0.45 * len(shown) + 0.1, max(2.9, 0.135 * len(shown))))
    colours = [styles.colour(style) for style in styles.style_of_code[shown]]
    marks.bars(axes, pd.DataFrame({"value": counts[shown]}), colours)
    marks.name_rows(canvas, axes, [rows.classes[code] for code in shown])
    marks.say_top(canvas, axes, len(shown), len(counts))
    axes.set_xlabel(canvas.words("label.training_rows"))
    axes.locator_params(axis="x", integer=True, nbins=3)


def _by_class(
    canvas: Canvas, axes: Axes, rows: TrainingRows, feature: Feature, target: str
) -> None:
    assert rows.target is not None
    styles, values = _styles(canvas, rows), _shown(feature)
    style_of_row = styles.style_of_code[rows.target.astype(int)]
    groups = [values[style_of_row == style] for style in range(len(styles.names))]
    colours = list(map(styles.colour, range(len(groups))))
    for name, colour in zip(styles.names, colours, strict=True):
        canvas.key(Patch(color=colour), name, target)
    points = np.unique(values[np.isfinite(values)])
    if not feature.levels and len(points) > MAX_LEVELS // 2:
        marks.boxes(axes, groups, colours)
        axes.set_xticks([])
        return
    for at, (own, colour) in enumerate(zip(groups, colours, strict=True)):
        shares = (own[:, None] == points).sum(axis=0) / max(len(own), 1)
        places = np.arange(len(points)) - 0.4 + 0.8 * at / len(groups)
        axes.bar(places, shares, 0.72 / len(groups), align="edge", color=colour)
    names = [feature.levels[int(point)] if feature.levels else f"{point:.4g}" for point in points]
    marks.name_columns(canvas, axes, names or [""])
    axes.set_ylabel(canvas.words("label.share_within"))


def _shown(feature: Feature) -> Floats:
    """The values, less those of a category's rarer levels."""
    limit = MAX_LEVELS if feature.levels else np.inf
    return np.where(feature.values < limit, feature.values, np.nan)


def _jittered(feature: Feature) -> Floats:
    """Levels and small whole numbers are shaken apart, or their points would pile up."""
    noise = stream(0, "jitter", feature.place + 1).uniform(-0.3, 0.3, len(feature.values))
    return _shown(feature) + noise * _is_discrete(feature)


def _is_discrete(feature: Feature) -> bool:
    distinct = np.unique(feature.values[np.isfinite(feature.values)])
    is_whole = len(distinct) <= MAX_LATTICE and np.all(distinct == distinct.round())
    return bool(feature.levels or is_whole)


def _styles(canvas: Canvas, rows: TrainingRows) -> marks.ClassStyles:
    assert rows.every_target is not None
    return marks.ClassStyles.of(canvas, rows.classes, rows.every_target.astype(int))
