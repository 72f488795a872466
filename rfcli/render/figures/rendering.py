"""From a planned figure to the bytes of its files."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import matplotlib

from rfcli.memory import reuse_freed_memory
from rfcli.render.figures import theme
from rfcli.render.figures.canvas import Canvas, Labelled
from rfcli.render.figures.fonts import CHINESE_SAMPLE, Fonts
from rfcli.render.figures.plot import Plot
from rfcli.render.figures.settings import FigureSettings

# No dates, so that two runs give the same bytes. Harder PNG compression saves a sixth of the size
# and costs as much time as drawing.
SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    "png": {"metadata": {"Software": None}, "pil_kwargs": {"compress_level": 2}},
    "svg": {"metadata": {"Date": None, "Creator": None}},
    "pdf": {"metadata": {"CreationDate": None, "Creator": None, "Producer": None}},
}


def render(plot: Plot) -> tuple[dict[str, bytes], set[str]]:
    """The content of each file by name, and any warnings."""
    reuse_freed_memory()
    with painted(plot) as canvas:
        canvas.freeze()
        files = {f"{plot.name}.{kind}": _save(canvas, kind) for kind in plot.settings.formats}
    return files, canvas.fonts.warnings


@contextmanager
def painted(plot: Plot) -> Iterator[Canvas]:
    module, _, function = plot.painter.rpartition(".")
    painter = getattr(import_module(module), function)
    with _blank_canvas(plot.settings, tuple(plot.setup.date_parts), plot.models) as canvas:
        painter(canvas, plot)
        canvas.arrange()
        yield canvas


def rehearse() -> None:
    """Save an empty panel, which loads the fonts and the writers before a real figure waits."""
    with _blank_canvas(FigureSettings(dpi=50)) as canvas:
        canvas.panel(1, 1)
        _save(canvas, "png")
        _save(canvas, "svg")


@contextmanager
def _blank_canvas(
    settings: FigureSettings, date_parts: tuple[str, ...] = (), models: tuple[str, ...] = ()
) -> Iterator[Canvas]:
    fonts = Fonts(settings.font)
    in_chinese = settings.language == "zh" and fonts.can_draw(CHINESE_SAMPLE)
    with matplotlib.rc_context(theme.style(fonts.families)):
        yield Canvas(
            fonts,
            Labelled("zh" if in_chinese else "en", date_parts, settings.labels),
            settings.dpi,
            models,
        )


def _save(canvas: Canvas, kind: str) -> bytes:
    content = io.BytesIO()
    canvas.figure.savefig(content, format=kind, **SAVE_OPTIONS[kind])
    return content.getvalue()
