"""Drawing every figure that a run's tables allow."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rfcli.figures.catalogue import plan
from rfcli.figures.reading import Reader
from rfcli.figures.settings import FigureSettings
from rfcli.figures.workers import render_all
from rfcli.files import replacing


def draw_figures(
    read: Reader, facts: Mapping[str, Any], settings: FigureSettings, directory: Path, jobs: int
) -> list[str]:
    """Write the figures into `directory`, and return the warnings."""
    warnings: set[str] = set()
    for files, noted in render_all(plan(read, facts, settings), jobs):
        directory.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            with replacing(directory / name) as scratch:
                scratch.write_bytes(content)
        warnings |= noted
    return sorted(warnings)
