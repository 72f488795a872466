"""A figure of fixed-size panels, whose margins are measured once, without drawing."""

import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.ticker import MaxNLocator, ScalarFormatter
from matplotlib.transforms import Bbox

from rfcli.metrics.names import BASELINE
from rfcli.render.figures import theme
from rfcli.render.figures.fonts import Fonts
from rfcli.render.figures.theme import SMALL
from rfcli.runs.tables import MAX_POINTS, thinned
from rfcli.words import Words

EDGE, GAP = 0.08, 0.16  # inches around the figure, and between its parts
NAME_WIDTH = 2.2


class _Figure(Figure):
    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        """A notebook shows a bare figure only once pyplot has been used."""
        content = io.BytesIO()
        self.savefig(content, format="png")
        return content.getvalue(), {"width": round(96 * self.get_figwidth())}


@dataclass(frozen=True)
class Labelled(Words):
    """With the names that `figures.labels` gives to columns."""

    labels: Mapping[str, str] = field(default_factory=dict)

    def dated(self, value: object) -> str:
        if not self.labels or str(value) in self.labels.values():
            return super().dated(value)
        names = "|".join(map(re.escape, sorted(self.labels, key=len, reverse=True)))
        return re.sub(
            rf"(?<!\w)(?:{names})(?!\w)", lambda found: self.labels[found[0]], super().dated(value)
        )


class Canvas:
    """What a painter draws on. All lengths are in inches."""

    def __init__(self, fonts: Fonts, words: Words, dpi: int, models: Sequence[str] = ()) -> None:
        self.fonts, self.words, self._models = fonts, words, list(models)
        self._notes: list[str] = []
        self.figure = _Figure(figsize=(1, 1), dpi=dpi)
        self._canvas = FigureCanvasAgg(self.figure)
        self._cells: dict[tuple[int, int], Axes] = {}
        self._keys: dict[str, Artist] = {}
        self._key_title: str | None = None

    def name(self, value: object, width: float = NAME_WIDTH, points: float = 9) -> str:
        """Users' text, made fit to draw. None may reach matplotlib any other way."""
        return self.fonts.fit(self.words.dated(value), width, points, lines=2)

    def term(self, section: str, value: object, width: float = NAME_WIDTH) -> str:
        return self.name(self.words.title(section, value), width)

    def style_of(self, model: object) -> int:
        """The index of a model's colour, marker and dash, which are the same in every figure."""
        self._models += [str(model)] * (str(model) not in self._models)
        return self._models.index(str(model))

    def colour_of(self, model: object) -> str:
        return theme.GREY if model == BASELINE else theme.colour(self.style_of(model))

    def note(self, key: str, **values: object) -> None:
        """A line under the figure, for what it leaves out."""
        text = self.words(f"label.{key}", **values)
        self._notes += [text] * (text not in self._notes)

    def sample(self, table: pd.DataFrame, rows: int = MAX_POINTS) -> pd.DataFrame:
        if len(table) > rows:
            self.note("sample", shown=rows, total=len(table))
        return thinned(table, rows)

    def panel(self, width: float = 4.6, height: float = 2.9) -> Axes:
        """A new panel, to the right of the first row."""
        return self._add(0, sum(row == 0 for row, _ in self._cells), width, height)

    def panels(self, count: int, width: float, height: float, columns: int = 3) -> list[Axes]:
        columns = ceil(count / ceil(count / columns))  # four panels make two rows of two
        return [self._add(*divmod(index, columns), width, height) for index in range(count)]

    def key(self, handle: Any, label: str, title: str | None = None) -> None:
        """Add an entry to the one legend, which stands above the panels and hides no data."""
        self._keys.setdefault(label, handle)
        self._key_title = title or self._key_title

    def colour_bar(self, colours: ScalarMappable, label: str) -> Any:
        height = self._cells[0, 0].get_position().height
        bar = self.figure.colorbar(colours, cax=self.panel(0.12, min(height, 2.6)))
        bar.set_label(label)
        if bar.solids:
            bar.solids.set_alpha(1)
        bar.locator = MaxNLocator(5, steps=[1, 2, 5, 10])
        bar.outline.set_visible(False)
        return bar

    def arrange(self) -> None:
        """Size the figure around its panels, their labels and the legend."""
        for axes in self._cells.values():
            self._thin_ticks(axes)
            _label_scale(axes.xaxis)
            _label_scale(axes.yaxis)
        extents = {cell: self._extent(axes) for cell, axes in self._cells.items()}
        lefts, width = _stack([(c, -e.x0, e.x1) for (_, c), e in extents.items()])
        tops, height = _stack([(r, e.y1, -e.y0) for (r, _), e in extents.items()])
        legend, box = self._legend(width)
        shift, above = max(box.width + 2 * EDGE - width, 0) / 2, box.height + GAP / 2 * bool(legend)
        width = width + 2 * shift
        notes = [
            line
            for text in self._notes
            for line in self.fonts.wrap(text, width - 2 * EDGE, SMALL, 3)
        ]
        height += above + (0.15 * len(notes) + 0.04) * bool(notes)
        if notes:
            self.figure.text(
                EDGE / width,
                EDGE / height,
                "\n".join(notes),
                size=SMALL,
                color=theme.GREY,
                va="bottom",
            )
        for (row, column), axes in self._cells.items():
            wide, high = axes.get_position().size
            x, y = lefts[column] + shift, height - above - tops[row] - high
            axes.set_position((x / width, y / height, wide / width, high / height))
        self.figure.set_size_inches(width, height)
        if legend:
            legend.set_bbox_to_anchor((0.5, 1 - EDGE / height))

    def freeze(self) -> None:
        """Fix the axes' labels where they are, or saving would measure every tick label again."""
        for axes in self._cells.values():
            size = axes.bbox.size
            for side, axis in ((1, axes.xaxis), (0, axes.yaxis)):
                place = list(axis.label.get_position())
                place[side] /= size[side]  # It was measured with the panel in the corner.
                axis.set_label_coords(place[0], place[1])

    def _add(self, row: int, column: int, width: float, height: float) -> Axes:
        # Until it is arranged the figure is one inch square, so positions are in inches.
        axes = self._cells[row, column] = self.figure.add_axes((0, 0, width, height))
        for axis, length in ((axes.xaxis, width / 0.5), (axes.yaxis, height / 0.45)):
            bins = max(round(length), 4)
            axis.set_major_locator(MaxNLocator(bins, steps=[1, 2, 5, 10], min_n_ticks=3))
        return axes

    def _thin_ticks(self, axes: Axes) -> None:
        """Fewer ticks along the bottom, where their numbers are too long to stand side by side."""
        locator, (low, high) = axes.xaxis.get_major_locator(), axes.get_xlim()
        if not isinstance(locator, MaxNLocator):
            return
        for bins in (4, 3, 2, 1):
            ticks = locator()
            texts = axes.xaxis.get_major_formatter().format_ticks(list(ticks))
            room = (ticks[1] - ticks[0]) / (high - low) * axes.get_position().width
            if max(self.fonts.width(f"{text}  ", SMALL) for text in texts) <= room:
                return
            locator.set_params(nbins=bins, min_n_ticks=min(bins, 2))

    def _extent(self, axes: Axes) -> Bbox:
        """The panel with its labels, measured from the panel's top left corner."""
        extra = [text for text in axes.texts if text.get_in_layout()] + axes.child_axes
        box = axes.get_tightbbox(self._canvas.get_renderer(), bbox_extra_artists=extra)
        inches = (box or axes.bbox).get_points() / self.figure.dpi
        return Bbox(inches - [0, axes.get_position().height])

    def _legend(self, width: float) -> tuple[Legend | None, Bbox]:
        if not self._keys:
            return None, Bbox(np.zeros((2, 2)))
        labels = list(self._keys)
        columns = _legend_columns(
            [self.fonts.width(label, 9) + 0.5 for label in labels], max(width, 4.8)
        )
        legend = self.figure.legend(
            list(self._keys.values()), labels, loc="upper center", ncols=columns,
            title=self._key_title,
        )  # fmt: skip
        box = legend.get_window_extent(self._canvas.get_renderer())
        return legend, Bbox(box.get_points() / self.figure.dpi)


def _label_scale(axis: Axis) -> None:
    """Put a shared factor such as 1e7 into the label. In a corner it would hit other text."""
    formatter = axis.get_major_formatter()
    if isinstance(formatter, ScalarFormatter):
        formatter.set_locs(list(axis.get_majorticklocs()))
        if scale := formatter.get_offset():
            times = "" if scale[0] in "+−" else "×"
            axis.label.set_text(f"{axis.label.get_text()} [{times}{scale}]".strip())
            axis.offsetText.set_visible(False)


def _stack(spans: Sequence[tuple[int, float, float]]) -> tuple[list[float], float]:
    """Line up slots, given each panel's (slot, reach before its origin, reach after it).

    Returns each slot's origin and the total length.
    """
    slots = range(max(slot for slot, _, _ in spans) + 1)
    before = [max(b for s, b, _ in spans if s == slot) for slot in slots]
    after = [max(a for s, _, a in spans if s == slot) for slot in slots]
    starts = list(
        accumulate((b + a + GAP for b, a in zip(before, after, strict=True)), initial=EDGE)
    )
    return [starts[slot] + before[slot] for slot in slots], starts[-1] - GAP + EDGE


def _legend_columns(widths: list[float], room: float) -> int:
    """The most columns that fit, with the rows evenly filled."""
    for rows in range(1, len(widths)):
        columns = ceil(len(widths) / rows)
        if sum(part.max() for part in np.array_split(widths, columns)) <= room + 0.2:
            return columns
    return 1
