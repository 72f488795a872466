"""What a reader would notice in a figure: text that is cut off, collides, or cannot be drawn."""

import itertools
import warnings
from dataclasses import replace
from functools import cache

from matplotlib.text import Text

from rfcli.analyses.result import Result
from rfcli.render.figures.rendering import painted
from rfcli.render.figures.settings import FigureSettings
from rfcli.runs.folder import RunFolder


@cache
def plots_of(report, **settings):
    looks = FigureSettings(**{"dpi": 72, **settings})
    results = map(Result.open, RunFolder.open(report).parts())
    return [replace(plot, settings=looks) for result in results for plot in result.plots]


def shown_texts(figure):
    """Axes keep labels for ticks outside their limits too, and never draw them."""
    every_axes = [child for axes in figure.axes for child in (axes, *axes.child_axes)]
    texts = [text for legend in figure.legends for text in legend.findobj(Text)]
    for axes in every_axes:
        texts += [axes.title, *axes.texts]
        for axis in (axes.xaxis, axes.yaxis) if axes.axison else ():
            if axis.get_visible():
                ticks = axis._update_ticks()
                texts += [label for tick in ticks for label in (tick.label1, tick.label2)]
                texts += [axis.label, axis.offsetText]
    return [text for text in texts if text.get_visible() and text.get_text()]


def inspect(plot):
    """The figure's texts and its faults."""
    with warnings.catch_warnings(), painted(plot) as canvas:
        warnings.simplefilter("error")  # matplotlib warns of each glyph that it lacks
        figure = canvas.figure
        figure.draw_without_rendering()
        boxes = [(text, text.get_window_extent()) for text in shown_texts(figure)]
        inside = figure.bbox.padded(1).contains
        faults = [
            f"{plot.name}: {text.get_text()!r} is cut off"
            for text, box in boxes
            if not (inside(*box.min) and inside(*box.max))
        ]
        # The box of slanted text is far larger than its letters.
        upright = [
            (t, box.padded(-0.01 * figure.dpi)) for t, box in boxes if t.get_rotation() != 40
        ]
        faults += [
            f"{plot.name}: {one.get_text()!r} overlaps {other.get_text()!r}"
            for (one, box), (other, other_box) in itertools.combinations(upright, 2)
            if box.overlaps(other_box)
        ]
        if max(figure.get_size_inches()) > 9:
            faults.append(f"{plot.name}: {figure.get_size_inches()} inches will not fit a page")
        return [text.get_text() for text, _ in boxes], faults
