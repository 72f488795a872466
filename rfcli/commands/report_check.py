"""`rf report --check`: compute the results again, and compare them with the stored ones."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from rfcli.commands.job import Job
from rfcli.commands.report_parts import RUNNING_ORDER, Subject
from rfcli.commands.result import Result
from rfcli.commands.wrapper import execute
from rfcli.errors import InputError
from rfcli.report.drift import TOLERANCE, Drift
from rfcli.runs.folder import RECORD, RunFolder


def check_results(subjects: list[Subject], out: Path | None) -> Result:
    _check_arguments(subjects, out)
    drift = Drift()
    for subject in subjects:
        home = out / subject.folder_name if out and len(subjects) > 1 else out
        for command, job in _jobs(subject):
            path = home / command if home else subject.stored[command].run.path
            if not (path / RECORD).is_file():
                drift.lines.append(f"{path} is missing from the stored results")
                continue
            with TemporaryDirectory() as scratch:
                fresh = execute(command, job, Path(scratch)).folder
                assert fresh is not None
                drift.compare(RunFolder.open(path), RunFolder.open(fresh.path), f"{path}/")
    if drift.lines:
        ending = "If the change is meant, run the report again without --check."
        return Result(lines=[f"Drift beyond {TOLERANCE}:", *drift.lines, ending], drifted=True)
    return Result(lines=[f"No drift: {drift.compared:,} values agree to within {TOLERANCE}."])


def _check_arguments(subjects: list[Subject], out: Path | None) -> None:
    if out is None and not all(subject.stored for subject in subjects):
        raise InputError("--check needs stored results to compare with. Name them with --out DIR.")
    if out is not None and RunFolder.open(out).command != "report":
        raise InputError(f"--out {out} is not a report. To check that run: rf report {out} --check")
    if any("predict" in subject.stored for subject in subjects):
        raise InputError("--check cannot repeat rf predict. Check the run that holds its model.")


def _jobs(subject: Subject) -> Iterator[tuple[str, Job]]:
    """Jobs that draw nothing and use no saved model: one for each distinct config."""
    jobs: dict[str, Job] = {}
    for command in RUNNING_ORDER:
        if subject.stored and command not in subject.stored:
            continue
        config = subject.stored[command].config if subject.stored else subject.job.config
        fresh = Job(config, jobs=subject.job.jobs, figures=False, voice=subject.job.voice)
        yield command, jobs.setdefault(config.model_dump_json(), fresh)
