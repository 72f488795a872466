"""Drawing runs' figures in a worker while the next result is computed, and then on every core."""

import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any, Self

from rfcli.files import replacing
from rfcli.render.figures import MAX_JOBS
from rfcli.render.figures.plot import Plot
from rfcli.runs.folder import RunFolder
from rfcli.workers import in_background, shared_map

_IMPORT_COST = 3
"""Importing matplotlib takes about as long as drawing this many figures."""
_SLOW_FIGURES = ("distributions", "data", "dependence", "regions", "shap", "tree", "sweep_trees")
"""They are drawn first, so that the processes finish together."""

Rendered = tuple[dict[str, bytes], set[str]]


class Drawing:
    def __init__(self, jobs: int, keeps_png: bool = False) -> None:
        self.jobs, self._render = min(jobs, MAX_JOBS), partial(_render, keeps_png)
        self._placed: list[tuple[RunFolder, Plot]] = []
        self._rendered: dict[int, Rendered] = {}
        self._waiting: deque[int] = deque()
        self._feeder: threading.Thread | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._waiting.clear()

    def add(self, run: RunFolder, plots: Iterable[Plot]) -> None:
        first = len(self._placed)
        self._placed += [(run, plot) for plot in plots]
        self._waiting += range(first, len(self._placed))

    def start(self) -> None:
        """Have a worker, if there is one, begin on those added so far."""
        if self.jobs > 1 and not (self._feeder and self._feeder.is_alive()):
            self._feeder = threading.Thread(target=self._feed, daemon=True)
            self._feeder.start()

    def finish(self, warn: Callable[[Any], None]) -> None:
        """Draw the rest, and write them all."""
        self._draw(list(iter(self._claim, None)))
        if self._feeder:
            self._feeder.join()
        # What failed in the background fails again here, where it is reported.
        self._draw([at for at in range(len(self._placed)) if at not in self._rendered])
        for at, (run, plot) in enumerate(self._placed):
            files, texts = self._rendered[at]
            files = {name: files[name] for name in files if name.endswith(plot.settings.formats)}
            run.claim(*(f"figures/{name}" for name in files))
            for name, content in files.items():
                with replacing(run.file(f"figures/{name}")) as scratch:
                    scratch.write_bytes(content)
            run.info["warnings"] = list(dict.fromkeys([*run.info["warnings"], *sorted(texts)]))
        for text in sorted({text for _, texts in self._rendered.values() for text in texts}):
            warn(text)

    def previews(self, run: RunFolder) -> dict[str, bytes]:
        """A run's figures as PNG, by name, once they are finished."""
        own = ((at, plot.name) for at, (folder, plot) in enumerate(self._placed) if folder is run)
        return {name: self._rendered[at][0][f"{name}.png"] for at, name in own}

    def _claim(self) -> int | None:
        try:
            return self._waiting.popleft()
        except IndexError:
            return None

    def _feed(self) -> None:
        for at in iter(self._claim, None):
            call = in_background(self._render, self._placed[at][1])
            if call is None or call.exception():
                return
            self._rendered[at] = call.result()

    def _draw(self, due: list[int]) -> None:
        due.sort(key=lambda at: self._placed[at][1].name not in _SLOW_FIGURES)
        plots, head_start = (
            [self._placed[at][1] for at in due],
            _IMPORT_COST * ("matplotlib" not in sys.modules),
        )
        self._rendered |= zip(
            due, shared_map(self._render, plots, self.jobs, 0, head_start), strict=True
        )


def _render(keeps_png: bool, plot: Plot) -> Rendered:
    from rfcli.render.figures.rendering import render

    formats = tuple(dict.fromkeys([*plot.settings.formats, *["png"] * keeps_png]))
    return render(replace(plot, settings=plot.settings.model_copy(update={"formats": formats})))
