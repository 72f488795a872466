"""Drawing every figure that a run's tables allow."""

from collections.abc import Sequence

from rfcli.figures.catalogue import plan
from rfcli.figures.settings import FigureSettings
from rfcli.figures.workers import render_all
from rfcli.files import replacing
from rfcli.runs.folder import RunFolder


def draw_figures(runs: Sequence[RunFolder], settings: FigureSettings, jobs: int) -> list[str]:
    """All the runs' figures as one batch, which keeps every process busy. Returns the warnings."""
    placed = [(run, plot) for run in runs for plot in plan(run.table, run.facts, settings)]
    rendered = render_all([plot for _, plot in placed], jobs)
    for (run, _), (files, _) in zip(placed, rendered, strict=True):
        run.claim(*(f"figures/{name}" for name in files))
        for name, content in files.items():
            with replacing(run.file(f"figures/{name}")) as scratch:
                scratch.write_bytes(content)
    return sorted({text for _, warnings in rendered for text in warnings})
