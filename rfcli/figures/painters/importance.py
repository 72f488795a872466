"""Which features matter."""

import numpy as np
import pandas as pd
from matplotlib.patches import Patch

from rfcli.figures import marks, theme
from rfcli.figures.plot import Plot
from rfcli.figures.sheet import NAME_WIDTH, Sheet
from rfcli.figures.tables import grouped_ranking, measure_of, method_key, where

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
    width = min(5 / len(groups), 2.2)
    for index, (method, rows) in enumerate(groups):
        axes = sheet.panel(width, marks.rows_height(len(features)) + 0.3)
        marks.bars(axes, rows.set_index("feature").reindex(features))
        marks.name_rows(sheet, axes, features, named=index == 0)
        title = sheet.words.title("method", method_key(plot.facts, str(method)))
        measure = measure_of(sheet.words, plot.facts, str(method), short=True)
        axes.set_title("\n".join(sheet.fonts.wrap(title, width + 0.1, 9)))
        axes.set_xlabel("\n".join(sheet.fonts.wrap(measure, width + 0.1, 8)), size=theme.SMALL)


def groups(sheet: Sheet, plot: Plot) -> None:
    rows = grouped_ranking(plot.tables["groups"], plot.tables["importance"], plot.facts, 12)
    axes = sheet.panel(3.9, marks.rows_height(len(rows)))
    is_member = rows["role"] == "member"
    marks.bars(axes, rows, np.where(is_member, theme.PALE, theme.SKY))
    names = [
        _group_name(sheet, name, plot.facts["groups"][name]) if role == "group" else name
        for name, role in zip(rows["name"], rows["role"], strict=True)
    ]
    marks.name_rows(sheet, axes, range(len(names)))
    axes.set_yticklabels([sheet.fonts.fit(name, NAME_WIDTH, theme.SMALL) for name in names])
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


def _group_name(sheet: Sheet, name: str, members: list[str]) -> str:
    """A name made from the members' own would only repeat the rows under it."""
    key = "unnamed_group" if any(member in name for member in members) else "group"
    return sheet.words(f"label.{key}", name=sheet.name(name, 1.3), count=len(members))


def _label(sheet: Sheet, plot: Plot, method: str) -> str:
    return measure_of(sheet.words, plot.facts, method)
