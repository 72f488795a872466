"""From parsed arguments to jobs, and from results to the terminal.

The imports are inside the functions so that `rf --help` does not pay for them.
"""

from __future__ import annotations

import signal
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from typer import Exit

from rfcli.cli import terminal
from rfcli.cli.errors import DRIFTED
from rfcli.cli.options import Shared
from rfcli.errors import InputError

if TYPE_CHECKING:
    from rfcli.commands.job import Job
    from rfcli.commands.result import Result
    from rfcli.config.overrides import Overrides
    from rfcli.config.sources import Source

Flags = Mapping[str, str | None]

owns_process = False
"""Set by `main`. Only then is it safe to fork the processes that draw."""


def command(
    name: str, source: str | None, shared: Shared, flags: Flags | None = None, **options: Any
) -> None:
    job = _job(name, source, shared, flags)
    from rfcli.commands.wrapper import execute

    _show(execute(name, job, shared.out, **options))


def resume(source: str | None, shared: Shared, flags: Flags, cluster: str | None) -> None:
    if replace(shared, jobs=None, no_figures=False, quiet=False) != Shared() or any(flags.values()):
        raise InputError(
            "--resume finishes a sweep as it was started, in its own folder. "
            "Leave out the other options, or leave out --resume to start a new one."
        )
    job = _job("resume", source, shared)
    from rfcli.commands.wrapper import resume_sweep

    _show(resume_sweep(job, cluster=cluster))


def predict(argument: str, shared: Shared, **options: Any) -> None:
    _start_drawing_early(shared)
    from rfcli.commands.wrapper import execute
    from rfcli.config.sources import resolve_for_predicting

    source, reading = resolve_for_predicting(argument, _overrides(shared))
    _show(execute("predict", _job_of(source, shared), shared.out, reading=reading, **options))


def report(sources: Sequence[str | None], shared: Shared, check: bool) -> None:
    shared = replace(shared, no_figures=shared.no_figures or check)
    jobs = [_job("report", source, shared) for source in sources]
    from rfcli.commands.report import run

    _show(run(jobs, shared.out, check))


def runs(directory: Path, last: int) -> None:
    from rfcli.commands.runs import run

    _show(run(directory, last))


def _job(name: str, argument: str | None, shared: Shared, flags: Flags | None = None) -> Job:
    _start_drawing_early(shared)
    from rfcli.config.sources import resolve

    source = resolve(argument, name, _overrides(shared, flags, sweeping=name == "sweep"))
    job = _job_of(source, shared)
    job.needs_target = name != "data"
    if source.overridden and name != "data":
        job.note("The options change this run's data, split, seed or model, so it is refitted.")
    return job


def _overrides(shared: Shared, flags: Flags | None = None, sweeping: bool = False) -> Overrides:
    from rfcli.config.overrides import FLAG_KEYS, Overrides

    given = {**vars(shared), **(flags or {})}
    typed = {flag: given[flag] for flag in FLAG_KEYS if given.get(flag) is not None}
    return Overrides(shared.set or (), typed, shared.drop or (), sweeping)


def _job_of(source: Source, shared: Shared) -> Job:
    from rfcli.commands.job import Job, Voice

    if owns_process:  # From here on there is a run to mark as interrupted.
        signal.signal(signal.SIGINT, signal.default_int_handler)
    voice = Voice(warn=terminal.warn)
    if not shared.quiet:
        terminal.say(f"Source: {source.text}")
        voice = Voice(terminal.say, terminal.warn, terminal.progress)
    return Job(
        source.config, source.run, source.overridden,
        jobs=_cores(shared), figures=not shared.no_figures, findable=True, voice=voice,
    )  # fmt: skip


def _cores(shared: Shared) -> int:
    from rfcli.parallel import usable_cores

    return usable_cores(shared.jobs)


def _start_drawing_early(shared: Shared) -> None:
    """Let spare cores import matplotlib while this one imports the rest."""
    if owns_process and not shared.no_figures:
        from rfcli.figures.workers import warm_up

        warm_up(_cores(shared))


def _show(result: Result) -> None:
    for table in result.tables:
        terminal.show_table(table)
    for line in result.lines:
        terminal.say(line)
    for finding in result.findings:
        terminal.say(f"! {finding.text}")
    if result.folder is not None:
        terminal.say(f"Saved in {result.folder.home}")
    if result.drifted:
        raise Exit(DRIFTED)
