"""The library's front door. Each command of `rf` is a few lines over it."""

from __future__ import annotations

import os
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from rfcli.analyses.contents import recording
from rfcli.analyses.result import Analysis, Result
from rfcli.analyses.session import Reporter, Session
from rfcli.config import Config
from rfcli.config.overrides import Overrides
from rfcli.config.sources import DEFAULT_PRESET, Source, resolve, resolve_frame
from rfcli.config.validation import validate
from rfcli.config.yaml_text import Document, language_of
from rfcli.errors import InputError, speaking, warn_in_python
from rfcli.parallel import usable_cores
from rfcli.runs.creation import reopened
from rfcli.runs.folder import CONFIG, RunFolder

PathLike = str | os.PathLike[str]


class Experiment:
    """One config on one table. The data is read once, and no model is fitted twice.

    `source` is a DataFrame, a table's path, a preset, a YAML config or a run folder. `target`
    names the column to predict, and `jobs` the most cores to use, by default all. Any other
    keyword is a key of the config, laid over the source's: `model={"trees": 500}`, `seed=1`.

    Nothing is printed, and nothing is written but by `report` or a result's `save`.
    """

    _last_training: Result[Any] | None = None

    def __init__(
        self,
        source: pd.DataFrame | PathLike = DEFAULT_PRESET,
        /,
        target: str | None = None,
        *,
        jobs: int | None = None,
        **sections: Any,
    ) -> None:
        if target is not None:
            sections["data"] = {**sections.get("data", {}), "target": target}
        with speaking(language_of(sections)):
            if jobs is not None and jobs < 1:
                raise InputError.of("python.jobs", jobs=jobs)
            overrides, frame = Overrides(values=sections), None
            if isinstance(source, pd.DataFrame):
                frame = source.reset_index(drop=True).set_axis([*map(str, source.columns)], axis=1)
                found = resolve_frame(frame, overrides)
            elif isinstance(source, str | os.PathLike):
                found = resolve(os.fspath(source), "train", overrides)
            else:
                raise InputError.of("python.source", kind=type(source).__name__)
        warn = partial(warn_in_python, language=found.config.figures.language)
        self.session = _session(found, jobs, Reporter(warn=warn), frame)

    @classmethod
    def of(cls, source: Source, jobs: int | None, reporter: Reporter) -> Experiment:
        """For a caller that has found the source itself, and takes the messages."""
        experiment = cls.__new__(cls)
        experiment.session = _session(source, jobs, reporter)
        return experiment

    @property
    def config(self) -> Config:
        """With every default filled in."""
        return self.session.config

    def data(self) -> Result[Any]:
        """How each column was read, and the split."""
        return self.run("data")

    def train(self, *, refit: bool = False, cluster: str | None = None) -> Result[Any]:
        """Fit and score the models. With `refit`, the result's model has seen all labelled rows.

        The members of `auto` are fitted on the Dask scheduler at `cluster`, if there is one.
        """
        self.session.cluster = cluster
        self._last_training = self.run("train", refit=refit)
        return self._last_training

    def sweep(self, *, cluster: str | None = None) -> Result[Any]:
        """Try many settings, here or on the Dask scheduler at `cluster`, and name the best."""
        self.session.cluster = cluster
        return self.run("sweep")

    def importance(self) -> Result[Any]:
        """Rank the features, and find which way each acts."""
        return self.run("importance")

    def predict(
        self,
        table: pd.DataFrame | PathLike,
        *,
        explain: bool = False,
        model: str | None = None,
        **reading: Any,
    ) -> Result[Any]:
        """Apply the model of the last `train`, of the run or of a new one, and score labelled rows.

        `explain` adds SHAP values, and `model` names a compared model or `best`.
        `reading` holds keys of `data` that describe the new table.
        """
        session = replace(self.session, notes=[], warnings=[])
        with speaking(self.config.figures.language):
            return Analysis.named("predict").run(
                session, trained=self.trained(), explain=explain, model=model,
                table=table if isinstance(table, pd.DataFrame) else Path(table),
                reading=validate(Document({"data": reading})).data,
            )  # fmt: skip

    def impute(self) -> Result[Any]:
        """Fill the table's blanks, as `imputed`, and give each column's error, as `imputation`."""
        return self.run("impute")

    def report(
        self, folder: PathLike | None = None, *, figures: bool = True, refit: bool = False
    ) -> Path:
        """Write the whole analysis, by default in a dated folder, and return its page."""
        from rfcli.render.page import PAGE
        from rfcli.report.writing import write_report

        out = None if folder is None else Path(folder)
        with speaking(self.config.figures.language):
            return write_report([self.session], out, figures, refit)[1].home / PAGE

    def run(self, analysis: str, **options: Any) -> Result[Any]:
        """Any analysis, by name."""
        with speaking(self.config.figures.language):
            return Analysis.named(analysis).run(self.session, **options)

    def record(self, analysis: str, out: Path | None, figures: bool, **options: Any) -> Result[Any]:
        """Like `run` and then `save`, but with a folder that shows how far the run came."""
        frame, warn = self.session.frame, self.session.reporter.warn
        with recording(analysis, self.config, out, frame, warn=warn) as folder:
            return self._completed(analysis, folder, figures, **options)

    def resume(self, figures: bool) -> Result[Any]:
        """Finish the sweep that this experiment was opened from, in its own folder."""
        run = self.session.source_run
        assert run is not None
        if run.info.get("data_hash") not in (None, self.session.dataset.hash):
            raise InputError.of("tuning.data_changed", path=run.path, config=run.path / CONFIG)
        with reopened(run) as folder:
            return self._completed("sweep", folder, figures, resume=True)

    def trained(self) -> Result[Any]:
        """The latest training, or the source run's own, or else a new one."""
        run = self.session.source_run
        if self._last_training is not None:
            return self._last_training
        if run is None or run.model_path is None or self.session.overridden:
            return self.train()
        return Result.open(RunFolder.open(run.model_path.parent), self.config)

    def __repr__(self) -> str:
        return f"<Experiment {self.config.name!r} with a {self.config.model.label}>"

    def _completed(
        self, name: str, folder: RunFolder, figures: bool, **options: Any
    ) -> Result[Any]:
        result = Analysis.named(name).run(self.session, folder, **options)
        result.complete(figures, self.session.reporter.warn)
        return result


def _session(
    source: Source, jobs: int | None, reporter: Reporter, frame: pd.DataFrame | None = None
) -> Session:
    return Session(
        source.config, source.run, source.overridden, frame, usable_cores(jobs), reporter
    )
