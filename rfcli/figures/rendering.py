"""From a planned figure to the bytes of its files."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import matplotlib

from rfcli.figures import theme
from rfcli.figures.fonts import CHINESE_SAMPLE, Fonts
from rfcli.figures.plot import Plot
from rfcli.figures.settings import FigureSettings
from rfcli.figures.sheet import Sheet
from rfcli.figures.words import Words

# No dates, so that two runs give the same bytes. Harder PNG compression saves a sixth of the size
# and costs as much time as drawing.
SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    "png": {"metadata": {"Software": None}, "pil_kwargs": {"compress_level": 2}},
    "svg": {"metadata": {"Date": None, "Creator": None}},
    "pdf": {"metadata": {"CreationDate": None, "Creator": None, "Producer": None}},
}


def render(plot: Plot) -> tuple[dict[str, bytes], set[str]]:
    """The content of each file by name, and any warnings."""
    with painted(plot) as sheet:
        files = {f"{plot.name}.{kind}": _save(sheet, kind) for kind in plot.settings.formats}
    return files, sheet.fonts.warnings


@contextmanager
def painted(plot: Plot) -> Iterator[Sheet]:
    module, function = plot.painter.split(".")
    painter = getattr(import_module(f"rfcli.figures.painters.{module}"), function)
    with _blank_sheet(plot.settings) as sheet:
        painter(sheet, plot)
        sheet.arrange()
        yield sheet


def rehearse() -> None:
    """Save an empty panel, which loads the fonts and the writers before a real figure waits."""
    with _blank_sheet(FigureSettings(dpi=50)) as sheet:
        sheet.panel(1, 1)
        _save(sheet, "png")
        _save(sheet, "svg")


@contextmanager
def _blank_sheet(settings: FigureSettings) -> Iterator[Sheet]:
    fonts = Fonts(settings.font)
    in_chinese = settings.language == "zh" and fonts.can_draw(CHINESE_SAMPLE)
    with matplotlib.rc_context(theme.style(fonts.families)):
        yield Sheet(fonts, Words("zh" if in_chinese else "en"), settings.dpi)


def _save(sheet: Sheet, kind: str) -> bytes:
    content = io.BytesIO()
    sheet.figure.savefig(content, format=kind, **SAVE_OPTIONS[kind])
    return content.getvalue()
