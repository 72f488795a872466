"""What every command shares: its folder, its record and its figures."""

import importlib
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rfcli.commands.facts import add_shared_facts, study_of
from rfcli.commands.job import Job
from rfcli.commands.result import Result
from rfcli.config.saving import config_text, input_paths
from rfcli.config.sources import INPUT_ENTRY
from rfcli.errors import InputError
from rfcli.results.findings import findings
from rfcli.results.prose import Prose
from rfcli.runs.creation import OUTPUTS, new_run, reopened
from rfcli.runs.elsewhere import remember
from rfcli.runs.folder import CONFIG, RECORD, RunFolder


def execute(
    command: str,
    job: Job,
    out: Path | None = None,
    *,
    within: RunFolder | None = None,
    **options: Any,
) -> Result:
    """Run `rfcli.commands.<command>` in a new folder."""
    if out is not None and within is None:
        protect_inputs(job, out, [options["file"]] if "file" in options else [])
    with recording(command, job, out, within) as folder:
        return _perform(command, job, folder, options)


def resume_sweep(job: Job, **options: Any) -> Result:
    """Finish the source run, in its own folder."""
    run = job.source_run
    if run is None or run.command != "sweep":
        raise InputError("--resume needs the folder of a sweep that stopped early, or latest.")
    if run.status == "done":
        return Result(lines=[f"{run.path} is already finished."])
    if run.info.get("data_hash") not in (None, job.dataset.hash):
        raise InputError(
            f"The data has changed since {run.path} was started, so its trials no longer apply. "
            f"Start afresh with: rf sweep {run.path / CONFIG}"
        )
    with reopened(run) as folder, _noting(job, folder):
        return _perform("sweep", job, folder, options | {"resume": True})


@contextmanager
def recording(
    command: str, job: Job, out: Path | None, within: RunFolder | None = None
) -> Iterator[RunFolder]:
    """A new run folder that holds the job's config, facts and warnings."""
    with new_run(command, job.config.name, out, within) as folder, _noting(job, folder):
        if out is not None and within is None and job.findable:
            _make_findable(job, out)
        folder.write_text(CONFIG, config_text(job.config, folder.home))
        for key, path in input_paths(job.config):
            folder.log(INPUT_ENTRY.format(key=key) + str(path.parent.resolve() / path.name))
        yield folder


def _make_findable(job: Job, out: Path) -> None:
    try:
        remember(out, OUTPUTS)
    except OSError as error:
        # Not one of the run's own warnings, as it concerns this directory and not the results.
        job.voice.warn(f"{OUTPUTS}/ cannot be written ({error.strerror}): {out} is never latest.")


@contextmanager
def _noting(job: Job, folder: RunFolder) -> Iterator[None]:
    job.folders.append(folder)
    if job.has_dataset:
        folder.info["data_hash"] = job.dataset.hash
        folder.save_info()
    try:
        yield
        add_shared_facts(job, folder)
    finally:
        job.folders.pop()
        folder.info["warnings"] = list(job.warnings)


def _perform(command: str, job: Job, folder: RunFolder, options: dict[str, Any]) -> Result:
    started = time.perf_counter()
    module = importlib.import_module(f"rfcli.commands.{command}")
    result: Result = module.run(job, folder, **options)
    folder.log(f"computed in {time.perf_counter() - started:.2f} s")
    add_shared_facts(job, folder)
    draw(job, [folder])
    if folder.parent is None:  # A report finds them in all of its parts together.
        result.findings = findings(study_of(job, folder), Prose("en"))
        folder.info["findings"] = [finding._asdict() for finding in result.findings]
    result.folder = folder
    return result


def draw(job: Job, folders: list[RunFolder]) -> list[str]:
    """Every figure whose tables are in these folders. Returns the warnings."""
    if not job.figures:
        return []
    from rfcli.figures.drawing import draw_figures

    warnings = draw_figures(folders, job.config.figures, job.jobs)
    for text in warnings:
        job.warn(text)
    return warnings


def protect_inputs(job: Job, out: Path, files: list[Path]) -> None:
    """Replacing a run deletes its files, so none may be a table that this command reads."""
    if not (out / RECORD).is_file():
        return
    doomed = {(out / name).resolve() for name in RunFolder.open(out).files}
    for path in [*files, *(path for _, path in input_paths(job.config))]:
        if path.resolve() in doomed:
            raise InputError(
                f"--out {out} would replace {path}, which this command uses. Choose another folder."
            )
