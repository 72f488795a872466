"""The top of a single tree, from left to right, which leaves room for long names."""

import re

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from rfcli.render.figures import marks, theme
from rfcli.render.figures.canvas import Canvas
from rfcli.render.figures.plot import Plot
from rfcli.render.prose import figures
from rfcli.runs.tables import where

DEPTH = 3
BOX_WIDTH, BOX_HEIGHT, COLUMN, ROW = 1.42, 0.62, 1.72, 0.7  # inches
POINTS, LINES = 7.5, 3
_LEVELS = re.compile(r"(.* [∈∉] )\{(.*)\}(.*)")


def tree(canvas: Canvas, plot: Plot) -> None:
    table = plot.tables["tree"]
    nodes = where(table, model=table["model"].iloc[0]).query("depth <= @DEPTH").set_index("node")
    places = _places(nodes)
    width, height = nodes["depth"].max() * COLUMN + BOX_WIDTH, max(places.values()) + ROW
    axes = canvas.panel(width + 0.02, height)
    axes.set(xlim=(-0.01, width + 0.01), ylim=(height - ROW / 2, -ROW / 2), xticks=[], yticks=[])
    axes.set_axis_off()
    for (_, node), number in zip(nodes.iterrows(), nodes.index, strict=True):
        x, y = node["depth"] * COLUMN, places[number]
        _box(canvas, axes, node, x, y)
        if node["depth"]:
            _branch(canvas, axes, node["side"], x, y, places[node["parent"]])


def _places(nodes: pd.DataFrame) -> dict[int, float]:
    """The ends are evenly spaced downwards, and a parent is midway between its children."""
    places: dict[int, float] = {}

    def place(node: int, top: float) -> float:
        children = where(nodes, parent=node).index
        bottom = top if len(children) else top + ROW
        for child in children:
            bottom = place(child, bottom)
        places[node] = sum(places[child] for child in children) / 2 if len(children) else top
        return bottom

    place(nodes.index[0], 0)
    return places


def _box(canvas: Canvas, axes: Axes, node: pd.Series, x: float, y: float) -> None:
    room, asks = BOX_WIDTH - 0.1, pd.notna(node["rule"]) and node["depth"] < DEPTH
    support = canvas.words("label.node_rows", rows=node["rows"])
    if asks:
        question = canvas.words.dated(canvas.words.term("rule", node["rule"]))
        lines = canvas.fonts.wrap(question, room, POINTS, LINES)
        if "…" in lines[-1] and (found := _LEVELS.fullmatch(question)):
            # Half of one level joined to half of another would read as a third.
            counted = canvas.words("label.levels", count=found[2].count(", ") + 1)
            lines = canvas.fonts.wrap(f"{found[1]}{counted}{found[3]}", room, POINTS, LINES)
            canvas.note("see_tree")
    else:
        lines = canvas.fonts.wrap(f"→ {_answer(node)}", room, POINTS, LINES)
        if pd.notna(node["rule"]):
            support = canvas.words("label.deeper", rows=support)
    face = "white" if asks else "#DCEEF9"
    corner = (x, y - BOX_HEIGHT / 2)
    box = Rectangle(corner, BOX_WIDTH, BOX_HEIGHT, fc=face, ec=theme.GREY, lw=0.6, zorder=2)
    axes.add_artist(box)
    middle = {"x": x + BOX_WIDTH / 2, "ha": "center", "va": "center", "in_layout": False}
    axes.text(y=y - 0.07, s="\n".join(lines), size=POINTS, **middle)  # type: ignore[arg-type]
    support = canvas.fonts.fit(support, room, marks.SMALLEST_TEXT)
    axes.text(y=y + 0.22, s=support, size=marks.SMALLEST_TEXT, color=theme.GREY, **middle)  # type: ignore[arg-type]


def _answer(node: pd.Series) -> str:
    if pd.isna(node["share"]):
        return figures(float(node["prediction"]))
    return f"{node['prediction']} ({node['share']:.0%})"


def _branch(canvas: Canvas, axes: Axes, side: str, x: float, y: float, parent_y: float) -> None:
    start, bend = x - COLUMN + BOX_WIDTH, x - COLUMN + BOX_WIDTH + 0.05
    axes.plot([start, bend, bend, x], [parent_y, parent_y, y, y], color=theme.GREY, linewidth=0.7)
    axes.text(
        (bend + x) / 2, y + (0.09 if side == "no" else -0.09), canvas.words(f"label.{side}"),
        size=7, ha="center", va="center", in_layout=False,
    )  # fmt: skip
