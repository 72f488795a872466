"""Filling a report's subfolders: by running the commands, or from runs that exist."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from rfcli.commands.job import Job
from rfcli.commands.wrapper import draw, execute, recording
from rfcli.config import Config
from rfcli.config.overrides import Overrides
from rfcli.config.saving import config_text
from rfcli.config.sources import resolve
from rfcli.errors import InputError
from rfcli.results.study import STAGES, Study
from rfcli.runs.creation import slug
from rfcli.runs.folder import CONFIG, LOG, RECORD, RunFolder

MAX_SUBJECTS = 20
LOOKS = {"formats", "language", "dpi", "font"}  # the figure settings that change no table
# A sweep may grow the largest forest, and the others are then cut from it.
RUNNING_ORDER = ("data", "sweep", "train", "importance")


@dataclass(frozen=True)
class Stored:
    run: RunFolder
    config: Config

    def joins(self, other: "Stored") -> bool:
        """Whether the two are different commands on the same data and model."""
        commands = {self.run.command, other.run.command}
        shared = {"split"} if "data" in commands else {"split", "model", "seed"}
        return (
            len(commands) == 2
            and "predict" not in commands
            and self.run.info["data_hash"] == other.run.info["data_hash"]
            and self.config.model_dump(include=shared) == other.config.model_dump(include=shared)
        )


@dataclass
class Subject:
    """One model on one table."""

    job: Job
    stored: dict[str, Stored] = field(default_factory=dict)  # by command; none: compute them
    label: str = ""
    folder_name: str = ""


def subjects_of(jobs: list[Job]) -> list[Subject]:
    subjects: list[Subject] = []
    for job in jobs:
        if job.source_run is None or job.overridden:
            subjects.append(Subject(job))
        else:
            _refuse_idle_options(job.config, job.source_run)
            for run in _leaves(job.source_run):
                _place(Stored(run, _read_config(run.path)), job, subjects)
    if len(subjects) > MAX_SUBJECTS:
        raise InputError(f"A report compares up to {MAX_SUBJECTS} runs, not {len(subjects)}.")
    _name(subjects)
    return subjects


def fill(subject: Subject, folder: RunFolder) -> Study:
    job = subject.job
    if job.config.figures.formats == ("pdf",):  # a page cannot show those
        figures = job.config.figures.model_copy(update={"formats": ("pdf", "svg")})
        job.config = job.config.model_copy(update={"figures": figures})
    if subject.stored:
        runs = {
            name: _copy(_reading(job, part), part.run, folder)
            for name, part in subject.stored.items()
        }
    else:
        runs = _compute(job, folder)
    ordered = {command: runs[command] for command in (*STAGES, "predict") if command in runs}
    if job.figures:
        _draw(job, list(ordered.values()))
    return Study(subject.label, job.config, ordered)


def _compute(job: Job, folder: RunFolder) -> dict[str, RunFolder]:
    """Through the one job, which reads the data once and grows each forest once."""
    wanted, job.figures = job.figures, False  # they are drawn together afterwards
    results = {name: execute(name, job, Path(name), within=folder) for name in RUNNING_ORDER}
    job.figures = wanted
    return {name: result.folder for name, result in results.items() if result.folder}


def _draw(job: Job, runs: list[RunFolder]) -> None:
    warnings = draw(job, runs)
    for run in runs:
        run.info["warnings"] = list(dict.fromkeys([*run.info["warnings"], *warnings]))
        run.save_info()


def _read_config(path: Path) -> Config:
    return resolve(str(path), "report", Overrides()).config


def _refuse_idle_options(config: Config, run: RunFolder) -> None:
    """Redrawing would ignore an option that asks for other tables."""
    asked, stored = (
        c.model_dump(exclude={"figures": LOOKS}) for c in (config, _read_config(run.path))
    )
    if changed := [key for key in asked if asked[key] != stored[key]]:
        raise InputError(
            f"{run.path} is only redrawn, so a change to {' and '.join(changed)} would do nothing. "
            f"To compute it again with these options, name {run.path / CONFIG} in its place."
        )


def _leaves(run: RunFolder) -> Iterator[RunFolder]:
    if run.command != "report":
        run.check_facts()
        yield run
        return
    parts = run.parts()
    if not parts:
        raise InputError(f"{run.path} has lost its subfolders. Run rf report on its {CONFIG}.")
    for part in parts:
        yield from _leaves(part)


def _place(part: Stored, job: Job, subjects: list[Subject]) -> None:
    """Add a run to the first subject that it belongs to, or to a new one."""
    fitting = (s for s in subjects if s.stored and all(map(part.joins, s.stored.values())))
    subject = next(fitting, None)
    if subject is None:
        subjects.append(subject := Subject(job))
    if not subject.stored or part.run.command == "train":
        subject.job = _reading(job, part)
    subject.stored[part.run.command] = part


def _reading(job: Job, part: Stored) -> Job:
    """A job that speaks for a stored run, with the figure settings now asked for."""
    figures = part.config.figures.model_copy(update=job.config.figures.model_dump(include=LOOKS))
    config = part.config.model_copy(update={"figures": figures})
    notes = list(part.run.facts.get("notes", []))
    return replace(job, config=config, source_run=part.run, notes=notes, warnings=[], folders=[])


def _name(subjects: list[Subject]) -> None:
    names = [subject.job.config.name for subject in subjects]
    slugs = [slug(name).casefold() for name in names]
    for index, subject in enumerate(subjects):
        is_shared = slugs.count(slugs[index]) > 1 or slugs[index] == "figures"
        subject.label = f"{names[index]} ({index + 1})" if is_shared else names[index]
        subject.folder_name = (
            f"{slug(names[index])}.{index + 1}" if is_shared else slug(names[index])
        )


def _copy(job: Job, source: RunFolder, within: RunFolder) -> RunFolder:
    """A copy of the run, less its figures, so that the report's folder stands alone."""
    with recording(source.command, job, Path(source.command), within) as folder:
        folder.facts.update({"computed_with": source.info["versions"], **source.facts})
        folder.info["data_hash"] = source.info["data_hash"]
        _copy_results(source, folder)
        job.warnings += source.info["warnings"]
    return folder


def _copy_results(source: RunFolder, folder: RunFolder) -> None:
    for name in source.files:
        file = source.path / name
        if "/" in name or name in (CONFIG, LOG, RECORD) or not file.is_file():
            continue
        if file.suffix == ".yaml":  # its paths start from the folder that holds it
            folder.write_text(name, config_text(_read_config(file), folder.home))
        else:
            shutil.copyfile(file, folder.file(name))
