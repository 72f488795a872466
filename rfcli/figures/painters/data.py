"""The data: its target, its most telling features, and the bags drawn from it."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from rfcli.arrays import Floats
from rfcli.figures import marks, theme
from rfcli.figures.plot import Plot
from rfcli.figures.rows import Feature, TrainingRows
from rfcli.figures.sheet import Sheet
from rfcli.figures.tables import MAX_POINTS, numbers, where
from rfcli.randomness import stream

MAX_PANELS = 6
MAX_LEVELS = 8
MAX_LATTICE = 20
MAX_CLASS_BARS = 30
MAX_BAG_ROWS = 100


def overview(sheet: Sheet, plot: Plot) -> None:
    rows: TrainingRows = plot.facts["rows"]
    target = sheet.name(plot.facts["target"], 1.9)
    _scatter(sheet, sheet.panel(3.1, 2.9), rows, _plane(rows, plot), target)
    if rows.every_target is None:
        return
    if rows.classes:
        _class_counts(sheet, rows, np.bincount(rows.every_target.astype(int)))
    else:
        axes = sheet.panel(1.8, 2.9)
        marks.histogram(axes, rows.every_target)
        axes.set(xlabel=target, ylabel=sheet.words("label.training_rows"))
        marks.whole_ticks(axes.yaxis)


def distributions(sheet: Sheet, plot: Plot) -> None:
    rows: TrainingRows = plot.facts["rows"]
    features, target = rows.features[:MAX_PANELS], sheet.name(plot.facts["target"], 1.4)
    width = 2.5 if len(features) in (1, 2, 4) else 1.75
    for axes, feature in zip(sheet.panels(len(features), width, 1.45), features, strict=True):
        if rows.target is not None and not rows.classes:
            marks.dots(axes, _jittered(feature), rows.target, s=4)
            axes.set_ylabel(target)
        else:
            _histograms(sheet, axes, rows, feature, target)
        _ticks_across(sheet, axes, feature)
        axes.set_title(_named(sheet, feature, width + 0.1))


def bootstrap(sheet: Sheet, plot: Plot) -> None:
    table = plot.tables["bootstrap"]
    bags = table["bag"].unique()[:5]
    for axes, bag in zip(sheet.panels(len(bags), 6, 0.8, columns=1), bags, strict=True):
        counts = numbers(where(table, bag=bag)["count"])
        shown = counts[:MAX_BAG_ROWS]
        edges, top = np.arange(len(shown) + 1) + 0.5, table["count"].max()
        axes.stairs((shown == 0) * top, edges, fill=True, color="#DEDEDE")
        axes.vlines(
            edges[:-1] + 0.5, 0, shown, color=theme.BLUE, linewidth=300 / max(len(shown), 30)
        )
        axes.set(xlim=edges[[0, -1]], ylim=(0, top), ylabel=sheet.words("label.draws"))
        axes.set_title(sheet.words("label.bag", bag=bag, share=np.mean(counts == 0)))
        marks.whole_ticks(axes.yaxis)
    axes.set_xlabel(sheet.words("label.first_rows", count=len(shown)))
    sheet.key(Patch(color=theme.BLUE), sheet.words("label.in_bag"))
    sheet.key(Patch(color="#DEDEDE"), sheet.words("label.out_of_bag"))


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
    sheet: Sheet, axes: Axes, rows: TrainingRows, pair: list[Feature], target: str
) -> None:
    across, up = [*pair, Feature(sheet.words("label.row"), -1, rows.row, [], 0)][:2]
    x, y = _jittered(across), _jittered(up)
    if rows.target is None:
        marks.dots(axes, x, y)
    elif rows.classes:
        _styles(sheet, rows).scatter(sheet, axes, x, y, rows.target.astype(int), target)
    else:
        sheet.colour_bar(marks.dots(axes, x, y, c=rows.target, cmap=theme.QUANTITIES), target)
    axes.set(xlabel=_named(sheet, across), ylabel=_named(sheet, up))
    _ticks_across(sheet, axes, across)
    if up.levels:
        names = sheet.fonts.fit_all(up.levels[:MAX_LEVELS], 1.2, theme.SMALL)
        axes.set_yticks(range(len(names)), names)
    elif _is_discrete(up):
        marks.whole_ticks(axes.yaxis)


def _named(sheet: Sheet, feature: Feature, *width: float) -> str:
    name, total = sheet.name(feature.name, *width), len(feature.levels)
    some = sheet.words("label.some_levels", shown=MAX_LEVELS, total=total)
    return f"{name}\n{some}" if total > MAX_LEVELS else name


def _ticks_across(sheet: Sheet, axes: Axes, feature: Feature) -> None:
    if feature.levels:
        marks.name_columns(sheet, axes, feature.levels[:MAX_LEVELS])
    elif _is_discrete(feature):
        marks.whole_ticks(axes.xaxis)


def _class_counts(sheet: Sheet, rows: TrainingRows, counts: np.ndarray) -> None:
    shown = np.sort(np.argsort(-counts, kind="stable")[:MAX_CLASS_BARS])
    styles = _styles(sheet, rows)
    axes = sheet.panel(1.5, min(0.45 * len(shown) + 0.1, max(2.9, 0.135 * len(shown))))
    colours = [styles.colour(style) for style in styles.style_of_code[shown]]
    marks.bars(axes, pd.DataFrame({"value": counts[shown]}), colours)
    marks.name_rows(sheet, axes, [rows.classes[code] for code in shown])
    marks.say_top(sheet, axes, len(shown), len(counts))
    axes.set_xlabel(sheet.words("label.training_rows"))
    axes.locator_params(axis="x", integer=True, nbins=3)


def _histograms(
    sheet: Sheet, axes: Axes, rows: TrainingRows, feature: Feature, target: str
) -> None:
    values = _shown(feature)
    edges = marks.bin_edges(values, 16)
    axes.set_ylabel(
        sheet.words("label.sampled_rows" if len(values) == MAX_POINTS else "label.rows")
    )
    marks.whole_ticks(axes.yaxis)
    if rows.target is None:
        marks.histogram(axes, values, edges)
        return
    styles = _styles(sheet, rows)
    style_of_row, count = (
        styles.style_of_code[rows.target.astype(int)],
        len(styles.names) - styles.has_rest,
    )
    for style, name in enumerate(styles.names[:count]):
        own = values[style_of_row == style]
        if feature.levels:
            places = edges[:-1] + 0.1 + 0.8 * style / count
            heights = np.histogram(own, edges)[0]
            axes.bar(places, heights, 0.72 / count, align="edge", color=theme.colour(style))
        else:
            marks.histogram(axes, own, edges, linewidth=1.2, **theme.line(style))
        sheet.key(axes.plot([], [], **theme.line(style))[0], name, target)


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


def _styles(sheet: Sheet, rows: TrainingRows) -> marks.ClassStyles:
    assert rows.every_target is not None
    return marks.ClassStyles.of(sheet, rows.classes, rows.every_target.astype(int))
