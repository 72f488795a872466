"""A report's studies: the results about one model on one table, computed or gathered from runs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from rfcli.analyses import ANALYSES
from rfcli.analyses.contents import recording
from rfcli.analyses.result import Analysis, Result
from rfcli.analyses.session import Session
from rfcli.config import Config
from rfcli.config.sources import read_config
from rfcli.data.folds import USUAL_FOLDS
from rfcli.errors import InputError
from rfcli.render.figures.drawing import Drawing
from rfcli.runs.creation import slug
from rfcli.runs.folder import CONFIG, RunFolder
from rfcli.words import joined

MAX_STUDIES = 20
FEW_ROWS = 500
"""Up to here one split is too much a matter of luck, so the default report uses folds."""
LOOKS = {"formats", "language", "dpi", "font", "labels"}
"""The figure settings that change no table."""


@dataclass
class Study:
    session: Session
    results: dict[str, Result[Any]] = field(default_factory=dict)
    """By analysis. Until the study is written, the stored ones; if there are none, all are due."""
    label: str = ""
    folder_name: str = ""

    @property
    def lead(self) -> Result[Any]:
        """Where results differ, as on which rows scored the model, training has the last word."""
        scored = [result for result in self.results.values() if result.scores]
        return self.results.get("train") or (scored or list(self.results.values()))[0]

    def takes(self, result: Result[Any]) -> bool:
        """Whether a stored result is another analysis of the same data and model."""

        def joins(other: Result[Any]) -> bool:
            names = {result.analysis.name, other.analysis.name}
            shared = {"split"} if "data" in names else {"split", "model", "seed"}
            ours, theirs = (each.config.model_dump(include=shared) for each in (result, other))
            are_parts = result.analysis.in_report and other.analysis.in_report and len(names) == 2
            return are_parts and result.data_hash == other.data_hash and ours == theirs

        return bool(self.results) and all(map(joins, self.results.values()))

    def write(self, folder: RunFolder, refit: bool, drawing: Drawing | None) -> None:
        """Each result in a subfolder, so that the report stands alone."""
        session, written = self.session, {}
        looks = session.config.figures.model_dump(include=LOOKS)
        if looks["formats"] == ("pdf",):  # A page cannot show those.
            looks["formats"] = ("pdf", "svg")
        scores = self.results["train"].scores if "train" in self.results else None
        for name in self.results or running_order():
            stored = self.results.get(name)
            config = (stored or session).config.updated("figures", **looks)
            with recording(name, config, Path(name), session.frame, within=folder) as part:
                options: dict[str, Any] = {"refit": refit} if name == "train" else {}
                run = Analysis.named(name).run
                result = stored.written_to(part) if stored else run(session, part, **options)
            written[name] = replace(result, config=config, seconds={}, borrowed_scores=scores)
            if drawing:
                drawing.add(part, written[name].plots)
                drawing.start()
        self.results = {name: written[name] for name in ANALYSES if name in written}
        folder.record(self.lead.setup)
        folder.info["data_hash"] = self.lead.data_hash


def running_order() -> list[str]:
    """A sweep may grow the largest forest, and the others are then cut from it."""
    names = [name for name in ANALYSES if Analysis.named(name).in_report]
    return sorted(names, key=lambda name: name not in ("data", "sweep"))


def studies_of(sessions: Sequence[Session], refit: bool = False) -> list[Study]:
    """A stored run is redrawn, unless it is overridden or its models are to be refitted."""
    studies: list[Study] = []
    for session in sessions:
        if session.source_run is None or session.overridden or refit:
            studies.append(Study(_searching(session)))
            continue
        _refuse_idle_options(session.config, session.source_run)
        for result in map(Result.open, _leaves(session.source_run)):
            study = next((study for study in studies if study.takes(result)), None)
            if study is None:
                studies.append(study := Study(session))
            study.results[result.analysis.name] = result
    if len(studies) > MAX_STUDIES:
        raise InputError.of("report.too_many", limit=MAX_STUDIES, count=len(studies))
    _name(studies)
    return studies


def _searching(session: Session) -> Session:
    """A report on a table searches, unless its config names models or says otherwise."""
    config = session.config
    is_open = not {"search", "compare"} & config.model_fields_set and config.model.kind == "forest"
    if not (config.data.path and is_open):
        return session
    session = replace(session, config=config.model_copy(update={"search": True}))
    is_plain = config.split.model_fields_set <= {"seed"} and config.data.time is None
    if is_plain and config.data.target and not session.has_many_rows(FEW_ROWS):
        fresh = Session(
            session.config,
            frame=session.frame,
            jobs=session.jobs,
            reporter=session.reporter,
            cluster=session.cluster,
            unsplit_rows=FEW_ROWS,
            notes=session.notes,
            warnings=session.warnings,
        )
        if fresh.dataset.test is None and not fresh.dataset.has_test_table:
            fresh.config = fresh.config.updated("split", folds=USUAL_FOLDS)
        return fresh
    return session


def _refuse_idle_options(config: Config, run: RunFolder) -> None:
    """Redrawing would ignore an option that asks for other tables."""
    asked, stored = (
        c.model_dump(exclude={"figures": LOOKS}) for c in (config, read_config(run.path))
    )
    if changed := [key for key in asked if asked[key] != stored[key]]:
        keys, file = joined("list.both", changed), run.path / CONFIG
        raise InputError.of("report.only_redrawn", path=run.path, keys=keys, config=file)


def _leaves(run: RunFolder) -> Iterator[RunFolder]:
    if run.command != "report":
        yield run
        return
    parts = run.parts()
    if not parts:
        raise InputError.of("report.no_parts", path=run.path, config=CONFIG)
    for part in parts:
        yield from _leaves(part)


def _name(studies: list[Study]) -> None:
    names = [(study.lead if study.results else study.session).config.name for study in studies]
    slugs = [slug(name).casefold() for name in names]
    for index, study in enumerate(studies):
        is_shared = slugs.count(slugs[index]) > 1 or slugs[index] == "figures"
        study.label = f"{names[index]} ({index + 1})" if is_shared else names[index]
        study.folder_name = f"{slug(names[index])}.{index + 1}" if is_shared else slug(names[index])
