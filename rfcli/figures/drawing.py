"""Drawing every figure that a run's tables allow."""

from collections.abc import Mapping
from pathlib import Path

from rfcli.figures.catalogue import plan
from rfcli.figures.plot import Plot
from rfcli.figures.reading import Reader
from rfcli.figures.settings import FigureSettings
from rfcli.figures.tables import Facts
from rfcli.figures.workers import render_all
from rfcli.files import replacing


def draw_figures(
    read: Reader, facts: Facts, settings: FigureSettings, directory: Path, jobs: int
) -> list[str]:
    """Write the figures into `directory`, and return the warnings."""
    return draw_plots({directory: plan(read, facts, settings)}, jobs)


def draw_plots(plots: Mapping[Path, list[Plot]], jobs: int) -> list[str]:
    """The figures of several runs as one batch, which keeps every process busy."""
    placed = [(directory, plot) for directory, own in plots.items() for plot in own]
    rendered = render_all([plot for _, plot in placed], jobs)
    for (directory, _), (files, _) in zip(placed, rendered, strict=True):
        directory.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            with replacing(directory / name) as scratch:
                scratch.write_bytes(content)
    return sorted({text for _, warnings in rendered for text in warnings})
