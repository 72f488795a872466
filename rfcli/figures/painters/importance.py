"""Which features matter."""

import numpy as np
import pandas as pd
from matplotlib.patches import Patch

from rfcli.figures import marks, theme
from rfcli.figures.plot import Plot
from rfcli.figures.sheet import Sheet
from rfcli.figures.tables import grouped_ranking, measure_of, where

VERDICT_COLOURS = {"confirmed": theme.BLUE, "tentative": theme.ORANGE, "rejected": "#DEDEDE"}


def ranking(sheet: Sheet, plot: Plot) -> None:
    method = plot.facts["importance_method"]
    rows = where(plot.tables["importance"], method=method)
    top = rows.head(marks.MAX_ROWS)
    axes = sheet.panel(3.9, marks.rows_height(len(top)) + 0.3)
    marks.bars(axes, top)
    marks.name_rows(sheet, axes, top["feature"])
    marks.say_top(sheet, axes, len(top), len(rows))
    axes.set_xlabel(_label(sheet, plot, method))


def methods(sheet: Sheet, plot: Plot) -> None:
    table = plot.tables["importance"]
    features = where(table, method=plot.facts["importance_method"])["feature"].head(marks.MAX_ROWS)
    groups = table.groupby("method", sort=False)
    for index, (method, rows) in enumerate(groups):
        axes = sheet.panel(max(5.1 / len(groups), 1.5), marks.rows_height(len(features)) + 0.3)
        marks.bars(axes, rows.set_index("feature").reindex(features))
        marks.name_rows(sheet, axes, features, named=index == 0)
        axes.set_title(sheet.term("method", method))
        axes.set_xlabel(
            measure_of(sheet.words, plot.facts, str(method), short=True), size=theme.SMALL
        )


def groups(sheet: Sheet, plot: Plot) -> None:
    rows = grouped_ranking(plot.tables["groups"], plot.tables["importance"], plot.facts, 12)
    axes = sheet.panel(3.9, marks.rows_height(len(rows)))
    is_member = rows["role"] == "member"
    marks.bars(axes, rows, np.where(is_member, theme.PALE, theme.SKY))
    names = [
        sheet.words("label.group", name=sheet.name(name, 1.3), count=size) if size > 1 else name
        for name, size in zip(rows["name"], rows["members"], strict=True)
    ]
    marks.name_rows(sheet, axes, names)
    for label, member in zip(axes.get_yticklabels(), is_member, strict=True):
        label.set(color=theme.GREY if member else theme.INK)
    sheet.key(Patch(color=theme.SKY), sheet.words("label.together"))
    sheet.key(Patch(color=theme.PALE), sheet.words("label.member"))
    axes.set_xlabel(_label(sheet, plot, plot.facts["groups_method"]))


def per_class(sheet: Sheet, plot: Plot) -> None:
    values = plot.tables["class_importance"].pivot_table(
        index="feature", columns="class", values="value", sort=False
    )
    top = values.loc[values.max(axis=1).nlargest(marks.MAX_ROWS).index]
    axes = marks.signed_map(sheet, top, sheet.words("label.class_importance"))
    marks.say_top(sheet, axes, len(top), len(values))


def selection(sheet: Sheet, plot: Plot) -> None:
    table: pd.DataFrame = plot.tables["selection"]
    top = table.nlargest(30, "value")
    axes = sheet.panel(3.9, marks.rows_height(len(top)))
    marks.bars(axes, top, [VERDICT_COLOURS[verdict] for verdict in top["verdict"]])
    marks.name_rows(sheet, axes, top["feature"])
    marks.say_top(sheet, axes, len(top), len(table))
    for verdict, colour in VERDICT_COLOURS.items():
        count = len(where(table, verdict=verdict))
        sheet.key(Patch(color=colour), f"{sheet.term('verdict', verdict)} ({count:,})")
    bar = axes.axvline(top["threshold"].max(), color=theme.INK, linewidth=1, linestyle=(0, (4, 2)))
    sheet.key(bar, sheet.words("label.best_copy"))
    axes.set_xlabel(sheet.words("label.importance"))


def _label(sheet: Sheet, plot: Plot, method: str) -> str:
    return measure_of(sheet.words, plot.facts, method)
