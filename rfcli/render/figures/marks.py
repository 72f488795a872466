"""Marks that several figures share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection, QuadMesh
from matplotlib.ticker import MaxNLocator

from rfcli.arrays import Floats, Ints
from rfcli.render.figures import theme
from rfcli.render.figures.canvas import NAME_WIDTH, Canvas
from rfcli.runs.tables import numbers

MAX_ROWS = 20  # of a ranking
MAX_COLUMNS = 30
ROW_HEIGHT, LINE_HEIGHT, TALLEST_PANEL = 0.21, 0.145, 5.9
SMALLEST_TEXT = 7  # points, which is over 9 pixels on a page
MAX_VECTOR_POINTS = 1500  # above this, points go into SVG and PDF as one picture


def rows_height(count: int) -> float:
    return max(0.9, ROW_HEIGHT * count + 0.1)


def name_rows(canvas: Canvas, axes: Axes, names: Iterable[object], named: bool = True) -> None:
    """One row per name, from the top down. Panels after the first share its names."""
    names = list(map(canvas.words.dated, names))
    most_lines = int(np.clip(TALLEST_PANEL / LINE_HEIGHT / len(names), 1, 3))
    labels = canvas.fonts.fit_all(names, NAME_WIDTH, theme.SMALL, most_lines)
    if (lines := max(label.count("\n") + 1 for label in labels)) > 1:
        width, height = axes.get_position().size
        axes.set_position((0, 0, width, max(height, LINE_HEIGHT * lines * len(labels))))
    axes.set_yticks(range(len(labels)) if named else [], labels if named else [])
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")


def name_columns(canvas: Canvas, axes: Axes, names: Sequence[object], at: Any = None) -> None:
    """Names along the x axis, turned only as far as they need to be."""
    room = axes.get_position().width / len(names)
    labels = canvas.fonts.fit_all(
        map(canvas.words.dated, names), 1.7, theme.SMALL, 1 + (room > 0.45)
    )
    turn: dict[str, Any] = {}
    if max(canvas.fonts.width(label, theme.SMALL) for label in labels) > room - 0.04:
        slanted = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
        turn = slanted if room > 0.22 else {"rotation": 90}
    axes.set_xticks(range(len(labels)) if at is None else at, labels, **turn)


def whole_ticks(axis: Any) -> None:
    axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))


def say_top(canvas: Canvas, axes: Axes, shown: int, total: int) -> None:
    if shown < total:
        axes.set_title(canvas.words("label.top", shown=shown, total=total), color=theme.GREY)


def bars(axes: Axes, table: pd.DataFrame, colours: Any = theme.SKY) -> Any:
    """A bar for each row's value, with its interval if the table has one."""
    drawn = axes.barh(range(len(table)), numbers(table["value"]), 0.68, color=colours)
    axes.axvline(0, color=theme.GREY, linewidth=0.6)
    if "low" in table:
        whiskers(axes, table)
    return drawn


def whiskers(axes: Axes, table: pd.DataFrame) -> None:
    low, high = numbers(table["low"]), numbers(table["high"])
    rows = np.flatnonzero(np.isfinite(low + high))
    axes.hlines(rows, low[rows], high[rows], color=theme.INK, linewidth=1)


def dots(axes: Axes, x: Any, y: Any, crowd: int | None = None, **style: Any) -> Any:
    """A scatter whose points shrink and fade as the `crowd` in the panel grows."""
    crowd = crowd or len(x)
    size, alpha = (16, 0.85) if crowd <= 500 else (8, 0.6) if crowd <= 2000 else (4, 0.5)
    colour = {} if "c" in style else {"color": theme.BLUE}
    defaults = {"s": size, "alpha": alpha, "linewidths": 0, **colour}
    return axes.scatter(x, y, rasterized=crowd > MAX_VECTOR_POINTS, **{**defaults, **style})


def reference(axes: Axes, x: Sequence[float], y: Sequence[float]) -> Any:
    return axes.plot(x, y, color=theme.GREY, linewidth=0.8, linestyle=(0, (2, 2)), zorder=1.5)[0]


def histogram(axes: Axes, values: Floats, edges: Floats | None = None, **style: Any) -> Any:
    values = values[np.isfinite(values)]
    counts, edges = np.histogram(values, bin_edges(values) if edges is None else edges)
    return axes.stairs(counts, edges, **(style or {"fill": True, "color": theme.SKY}))


def bin_edges(values: Floats, bins: int = 24) -> Floats:
    """Equal bins. Whole numbers get whole-number bins, or some bins would hold more values."""
    values = values[np.isfinite(values)]
    low, high = (values.min(), values.max()) if len(values) else (0, 0)
    if np.all(values == values.round()) and max(-low, high) < 1e15:
        step = np.ceil((high - low + 1) / bins)
        return np.arange(low - 0.5, high + step, step)
    pad = max(abs(low), 1e-9) * 1e-3 if np.isclose(low, high, rtol=1e-12, atol=0) else 0
    return np.linspace(low - pad, high + pad, bins + 1)


def heat_map(
    canvas: Canvas,
    axes: Axes,
    shade: Floats,
    rows: Sequence[Any],
    columns: Sequence[Any],
    **style: Any,
) -> QuadMesh:
    y, x = (np.arange(count + 1) - 0.5 for count in shade.shape)
    mesh = axes.pcolormesh(x, y, np.ma.masked_invalid(shade), **{"cmap": theme.COUNTS, **style})
    name_rows(canvas, axes, rows)
    name_columns(canvas, axes, columns)
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.grid(False)
    axes.tick_params(length=0)
    axes.spines[:].set(visible=True, color=theme.PALE)
    return mesh


def write_cells(axes: Axes, mesh: QuadMesh, texts: dict[tuple[int, int], str], size: float) -> None:
    """Text on a heat map, in white where the cell is dark."""
    shade: Any = mesh.get_array()
    lightness = np.asarray(mesh.to_rgba(shade))[..., :3] @ [0.3, 0.59, 0.11]
    for (row, column), cell in texts.items() if size >= SMALLEST_TEXT else ():
        text = cell.replace("-", "−")
        colour = "white" if lightness[row, column] < 0.5 else theme.INK
        axes.text(
            column, row, text, ha="center", va="center_baseline", size=size, color=colour,
            in_layout=False,
        )  # fmt: skip


@dataclass(frozen=True)
class ClassStyles:
    """The classes that get a colour of their own: all of them, or the commonest few."""

    names: list[str]
    style_of_code: Ints  # (classes,) an index into names
    has_rest: bool

    @classmethod
    def of(cls, canvas: Canvas, classes: Sequence[str], codes: Ints) -> "ClassStyles":
        if len(classes) <= len(theme.COLOURS):
            return cls(canvas.fonts.fit_all(classes, 1.9, lines=2), np.arange(len(classes)), False)
        counts = np.bincount(codes, minlength=len(classes))
        kept = np.sort(np.argsort(-counts, kind="stable")[:5])
        style_of_code = np.full(len(classes), len(kept))
        style_of_code[kept] = np.arange(len(kept))
        names = canvas.fonts.fit_all([classes[code] for code in kept.tolist()], 1.9, lines=2)
        rest = canvas.words("label.other_classes", count=len(classes) - len(kept))
        return cls([*names, rest], style_of_code, True)

    def is_rest(self, style: int) -> bool:
        return self.has_rest and style == len(self.names) - 1

    def colour(self, style: int) -> str:
        return theme.PALE if self.is_rest(style) else theme.colour(style)

    def scatter(
        self,
        canvas: Canvas,
        axes: Axes,
        x: Floats,
        y: Floats,
        codes: Ints,
        title: str,
        **size: float,
    ) -> None:
        for style, name in enumerate(self.names):
            own = self.style_of_code[codes] == style
            look: dict[str, Any] = {"color": self.colour(style), "marker": theme.marker(style)}
            dots(
                axes, x[own], y[own], len(x), zorder=1 if self.is_rest(style) else 2, **look, **size
            )
            canvas.key(axes.plot([], [], linestyle="", **look)[0], name, title)


def signed_map(canvas: Canvas, values: pd.DataFrame, label: str) -> Axes:
    """Features down, classes across. The scale passes through white if values go well below 0."""
    shade = values.iloc[:, :MAX_COLUMNS].to_numpy(dtype=float)
    reach = np.nanmax(np.abs(shade), initial=0) or 1
    is_signed = np.nanmin(shade, initial=0) < -0.1 * reach
    scale = {"cmap": theme.SIGNED, "vmin": -reach} if is_signed else {"vmin": 0}
    axes = canvas.panel(min(0.8 + 0.45 * shade.shape[1], 4.6), max(rows_height(len(shade)), 1.6))
    columns = list(values.columns[:MAX_COLUMNS])
    if len(columns) < values.shape[1]:
        canvas.note("some_classes", shown=len(columns), total=values.shape[1])
    mesh = heat_map(canvas, axes, shade, list(values.index), columns, vmax=reach, **scale)
    if shade.shape[1] <= 6:
        digits = max(0, 2 - int(np.floor(np.log10(reach))))
        cells = {
            (r, c): f"{v:z.{digits}f}" for (r, c), v in np.ndenumerate(shade) if not np.isnan(v)
        }
        write_cells(axes, mesh, cells if digits <= 5 and reach < 1e6 else {}, 7)
    canvas.colour_bar(mesh, label)
    return axes


def outline(axes: Axes, x: Floats, y: Floats, region: Ints) -> None:
    """Borders between the regions of a grid, which greyscale print would otherwise lose."""
    half_x, half_y = (np.ptp(side) / max(len(side) - 1, 1) / 2 for side in (x, y))
    row, column = np.nonzero(region[:, 1:] != region[:, :-1])
    upright = [x[column] + half_x] * 2, [y[row] - half_y, y[row] + half_y]
    row, column = np.nonzero(region[1:] != region[:-1])
    level = [x[column] - half_x, x[column] + half_x], [y[row] + half_y] * 2
    ends = np.concatenate([upright, level], axis=2)  # (x or y, start or end, segments)
    gaps = np.full((2, 1, ends.shape[2]), np.nan)
    path = np.concatenate([ends, gaps], axis=1).transpose(0, 2, 1).reshape(2, -1)
    axes.plot(*path, color=theme.GREY, linewidth=0.4, zorder=0.5)


def boxes(axes: Axes, groups: Sequence[Floats], colours: Sequence[str]) -> None:
    """Upright boxes of the quartiles, with whiskers from the 5th to the 95th percentile."""
    known = [own[np.isfinite(own)] for own in groups]
    low, q1, median, q3, high = np.transpose(
        [np.percentile(own, [5, 25, 50, 75, 95]) if len(own) else [np.nan] * 5 for own in known]
    )
    x = np.arange(len(groups))
    axes.vlines(x, low, high, color=theme.GREY, linewidth=0.8, zorder=1)
    corners = [
        [(at - 0.3, a), (at + 0.3, a), (at + 0.3, b), (at - 0.3, b)]
        for at, a, b in zip(x, q1, q3, strict=True)
    ]
    axes.add_collection(PolyCollection(corners, facecolors="white", edgecolors=colours, zorder=2))
    axes.hlines(median, x - 0.3, x + 0.3, color=colours, linewidth=2, zorder=3)
    axes.set_xlim(-0.6, len(groups) - 0.4)


def estimates(axes: Axes, table: pd.DataFrame, colours: Any = theme.BLUE) -> None:
    whiskers(axes, table)
    axes.scatter(numbers(table["value"]), range(len(table)), c=colours, s=28, zorder=3)
    axes.margins(x=0.08)


def log_counts(canvas: Canvas, axes: Axes, counts: Floats) -> None:
    """A log axis with ticks at the counts tried, skipping any whose label would touch the next."""
    axes.set_xscale("log")
    axes.minorticks_off()
    axes.set_xlim(counts[0] / 1.15, counts[-1] * 1.15)
    inches = np.log(counts) / np.log(1.15**2 * counts[-1] / counts[0]) * axes.get_position().width
    halves = [canvas.fonts.width(f"{count:.0f} ", theme.SMALL) / 2 for count in counts]
    kept: list[int] = []
    for index in (len(counts) - 1, *range(len(counts) - 1)):
        if all(abs(inches[index] - inches[at]) >= halves[index] + halves[at] for at in kept):
            kept.append(index)
    shown = counts[sorted(kept)]
    axes.set_xticks(shown, [f"{count:.0f}" for count in shown])
