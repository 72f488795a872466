"""What an analysis is, and what it returns."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic

import pandas as pd

from rfcli.analyses import ANALYSES, findings
from rfcli.analyses.contents import Draft, Stored, recording
from rfcli.analyses.scores import Scores
from rfcli.analyses.session import Session
from rfcli.config import Config
from rfcli.config.sources import read_config
from rfcli.errors import InputError, speaking, warn_in_python
from rfcli.models.predictor import Predictor
from rfcli.render.document import Finding, Section
from rfcli.render.figures.drawing import Drawing
from rfcli.render.figures.plot import Plot
from rfcli.render.prose import Prose
from rfcli.runs.folder import RunFolder
from rfcli.runs.record import S, Setup
from rfcli.runs.tables import OnDemand, Tables

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Analysis(Generic[S]):
    name: str
    """That of its folder, its command and its runs."""
    summary: type[S]
    """What it records besides tables."""
    compute: Callable[..., S]
    """Takes a `Draft` to fill in, and its own options."""
    section: Callable[[Result[S], Prose], Section]
    plots: Callable[[Result[S]], Iterable[Plot[S]]] = lambda result: ()
    findings: Callable[[Result[S], Prose], Iterable[Finding]] = lambda result, say: ()
    in_report: bool = True
    """Whether a report computes it."""

    @staticmethod
    def named(name: str) -> Analysis[Any]:
        if name not in ANALYSES:
            raise InputError.of("python.analysis", name=name, choices=", ".join(ANALYSES))
        return import_module(f"rfcli.analyses.{name}.section").ANALYSIS

    def run(self, session: Session, folder: RunFolder | None = None, **options: Any) -> Result[S]:
        """With a `folder`, the result is written there, less its figures."""
        started, draft = time.perf_counter(), Draft(session, folder)
        summary = self.compute(draft, **options)
        session = draft.session
        result = Result(
            self, session.config, draft.setup, summary, draft, tuple(session.warnings),
            None if draft.trained else session.explore().hash, draft.seconds, session.jobs,
        )  # fmt: skip
        if folder is None:
            return result
        folder.log(f"computed in {time.perf_counter() - started:.2f} s")
        return result.written_to(folder)


@dataclass(frozen=True, repr=False, eq=False)
class Result(Generic[S]):
    """Tables, figures and findings. Each is made when it is first asked for."""

    analysis: Analysis[S]
    config: Config
    setup: Setup
    summary: S
    contents: Draft | Stored
    warned: tuple[str, ...]
    data_hash: str | None
    seconds: Mapping[str, float] = field(default_factory=dict)
    """What each model took to fit. It is never stored, so that a run does not vary."""
    jobs: int = 1
    borrowed_scores: Scores | None = None
    """In a report, those of the same model, for a stored result that has none."""

    @classmethod
    def open(cls, folder: RunFolder, config: Config | None = None) -> Result[Any]:
        analysis, info = Analysis.named(folder.command), folder.info
        return cls(
            analysis, config or read_config(folder.path), folder.setup,
            folder.summary(analysis.summary), Stored(folder), tuple(info["warnings"]),
            info.get("data_hash"),
        )  # fmt: skip

    @cached_property
    def tables(self) -> Tables:
        """DataFrames, named and shaped like the CSV files."""
        return Tables(self.contents.table_names, self.contents.table)

    @cached_property
    def figures(self) -> Mapping[str, Figure]:
        """matplotlib figures, named like the files."""
        plots = {plot.name: plot for plot in self.plots}
        return OnDemand(plots, lambda name: _figure(plots[name]))

    @cached_property
    def findings(self) -> list[Finding]:
        """Signs of trouble, each a `kind` and a `text`."""
        found = list(findings.in_data(self.setup, self.config, self.say))
        found += self.analysis.findings(self, self.say)
        if self.scores is not None:
            found += findings.in_scores(self.scores, self.config, self.say)
        return findings.in_order(found)

    @property
    def model(self) -> Predictor:
        """The main model, with `predict` and `predict_proba` for a DataFrame."""
        if self.contents.model is None:
            raise AttributeError(f"A result of {self.analysis.name} has no model; train makes one.")
        return self.contents.model

    @property
    def models(self) -> Mapping[str, Predictor]:
        """Every model of a training run, by name."""
        return self.contents.models

    @property
    def notes(self) -> list[str]:
        """The choices that were made along the way."""
        return list(map(self.say.of, self.setup.notes))

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(map(self.say.of, self.warned))

    def save(self, folder: str | os.PathLike[str] | None = None, *, figures: bool = True) -> Path:
        """Write the folder that the command would, by default a dated one in outputs/."""
        frame = self.contents.session.frame if isinstance(self.contents, Draft) else None
        out = None if folder is None else Path(folder)
        name, language = self.analysis.name, self.say.language
        warn = partial(warn_in_python, language=language)
        with speaking(language), recording(name, self.config, out, frame, warn=warn) as run:
            self.written_to(run).complete(figures, warn)
        return run.home

    def __repr__(self) -> str:
        return f"<Result of {self.analysis.name} on {self.config.name}: {', '.join(self.tables)}>"

    def _repr_html_(self) -> str:
        from rfcli.render.page import notebook_view

        return notebook_view(self.section, self.findings, self.say)

    # The rest is for analyses and for the report.

    @property
    def say(self) -> Prose:
        return Prose(self.config.figures.language, tuple(self.setup.date_parts))

    @property
    def folder(self) -> RunFolder:
        assert isinstance(self.contents, Stored), "not saved"
        return self.contents.folder

    @cached_property
    def section(self) -> Section:
        return self.analysis.section(self, self.say)

    @cached_property
    def plots(self) -> list[Plot[S]]:
        return list(self.analysis.plots(self))

    @cached_property
    def scores(self) -> Scores | None:
        return Scores.of(self.setup, self.table) or self.borrowed_scores

    def table(self, name: str) -> pd.DataFrame | None:
        """None if there is no such table, or it has no rows."""
        return self.tables.checked(name)

    def plot(self, name: str, *needs: str, painter: str = "", subject: Any = None) -> list[Plot[S]]:
        """The figure, if the tables that it `needs` exist; those that end in ? may be absent.

        It is drawn by the function of its name in the analysis's `figures.py`, or by `painter`.
        """
        found = {need: self.table(need.removesuffix("?")) for need in needs}
        if any(table is None and not need.endswith("?") for need, table in found.items()):
            return []
        tables = {need.removesuffix("?"): own for need, own in found.items() if own is not None}
        painter = f"rfcli.analyses.{painter or f'{self.analysis.name}.figures.{name}'}"
        models = dict.fromkeys(
            [*(model.label for model in self.config.models), *self.setup.held_out]
        )
        return [
            Plot(
                name,
                painter,
                tables,
                self.config.figures,
                self.setup,
                self.summary,
                subject,
                tuple(models),
            )
        ]

    def written_to(self, folder: RunFolder) -> Result[S]:
        self.contents.write(folder)
        folder.record(self.setup, self.summary)
        folder.info |= {"data_hash": self.data_hash, "warnings": list(self.warned)}
        return replace(self, contents=Stored(folder))

    def complete(self, figures: bool, warn: Callable[[str], None]) -> None:
        """Add the figures and findings to the folder of a result that stands alone."""
        if figures:
            with Drawing(self.jobs) as drawing:
                drawing.add(self.folder, self.plots)
                drawing.finish(warn)
        self.folder.info["findings"] = [finding._asdict() for finding in self.findings]


def _figure(plot: Plot) -> Figure:
    from rfcli.render.figures.rendering import painted

    with painted(plot) as canvas:
        for text in sorted(canvas.fonts.warnings):
            warn_in_python(text, plot.settings.language)
        return canvas.figure
