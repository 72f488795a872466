"""From parsed arguments to experiments, and from results to the terminal.

The imports are inside the functions so that `rf --help` does not pay for them.
"""

from __future__ import annotations

import signal
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from typer import Exit

from rfcli.cli.errors import DRIFTED
from rfcli.cli.options import Shared
from rfcli.errors import InputError
from rfcli.render import terminal
from rfcli.words import Words, message

if TYPE_CHECKING:
    from rfcli.analyses.result import Result
    from rfcli.config.overrides import Overrides
    from rfcli.config.sources import Source
    from rfcli.experiment import Experiment

Flags = Mapping[str, str | None]

owns_process = False
"""Set by `main`. Only then is it safe to fork the processes that draw."""


def command(
    name: str,
    source: str | None,
    shared: Shared,
    flags: Flags | None = None,
    cluster: str | None = None,
    **options: Any,
) -> None:
    experiment = _experiment(name, source, shared, flags)
    experiment.session.cluster = cluster
    _show(experiment.record(name, shared.out, not shared.no_figures, **options))


def resume(source: str | None, shared: Shared, flags: Flags, cluster: str | None) -> None:
    if replace(shared, jobs=None, no_figures=False, quiet=False) != Shared() or any(flags.values()):
        raise InputError.of("option.resume_alone")
    experiment = _experiment("resume", source, shared)
    run = experiment.session.source_run
    if run is None or run.command != "sweep":
        raise InputError.of("option.resume_what")
    if run.status == "done":
        terminal.say(message("terminal.finished", path=run.path))
    else:
        experiment.session.cluster = cluster
        _show(experiment.resume(not shared.no_figures))


def predict(argument: str, shared: Shared, table: Path, to: Path | None, **options: Any) -> None:
    _start_drawing_early(shared)
    from rfcli.analyses.contents import protect_inputs
    from rfcli.config.sources import resolve_for_predicting

    source, reading = resolve_for_predicting(argument, _overrides(shared))
    experiment = _opened(source, shared)
    if shared.out is not None:
        protect_inputs(shared.out, [table])
    result = experiment.record(
        "predict", shared.out, not shared.no_figures,
        trained=experiment.trained(), table=table, reading=reading, to=to, **options,
    )  # fmt: skip
    wrote = [message("terminal.wrote", path=to)] if to else []
    _show(result, message("terminal.model_of", source=source.text), *wrote)


def impute(table: str, shared: Shared, to: Path, force: bool) -> None:
    experiment = _experiment("impute", table, replace(shared, no_figures=True))
    result = experiment.record("impute", shared.out, figures=False, to=to, force=force)
    _show(result, message("terminal.wrote", path=to))


def report(
    sources: Sequence[str | None], shared: Shared, check: bool, refit: bool, cluster: str | None
) -> None:
    shared = replace(shared, no_figures=shared.no_figures or check)
    warn_once = cache(terminal.warn)
    sessions = [_experiment("report", source, shared).session for source in sources]
    for session in sessions:
        session.reporter = replace(session.reporter, warn=warn_once)
        session.cluster = cluster
    terminal.language = sessions[0].config.figures.language
    if check:
        from rfcli.report.check import check_report

        drift = check_report(sessions, shared.out)
        terminal.say(drift.verdict())
        if drift.lines:
            raise Exit(DRIFTED)
        return
    from rfcli.render.page import PAGE
    from rfcli.report.writing import write_report

    written, folder = write_report(sessions, shared.out, not shared.no_figures, refit)
    terminal.show_report(written, folder.home, Words(terminal.language))
    terminal.say(message("terminal.open", path=folder.home / PAGE))
    terminal.say(message("terminal.saved", path=folder.home))


def runs(directory: Path, last: int) -> None:
    from rfcli.report.listing import run_table

    if table := run_table(directory, last):
        terminal.show_table(table)
    else:
        terminal.say(message("runs.none", path=directory))


def _experiment(
    name: str, argument: str | None, shared: Shared, flags: Flags | None = None
) -> Experiment:
    _start_drawing_early(shared)
    from rfcli.config.sources import resolve

    source = resolve(argument, name, _overrides(shared, flags, sweeping=name == "sweep"))
    experiment = _opened(source, shared)
    if source.overridden and name not in ("data", "impute"):
        experiment.session.note(message("fit.overridden"))
    return experiment


def _overrides(shared: Shared, flags: Flags | None = None, sweeping: bool = False) -> Overrides:
    from rfcli.config.overrides import FLAG_KEYS, Overrides

    given = {**vars(shared), **(flags or {})}
    typed = {flag: given[flag] for flag in FLAG_KEYS if given.get(flag) is not None}
    return Overrides(shared.set or (), typed, shared.drop or (), sweeping)


def _opened(source: Source, shared: Shared) -> Experiment:
    from rfcli.analyses.session import Reporter
    from rfcli.experiment import Experiment

    terminal.language = source.config.figures.language
    if owns_process:  # From here on there is a run to mark as interrupted.
        signal.signal(signal.SIGINT, signal.default_int_handler)
    if shared.quiet:
        return Experiment.of(source, shared.jobs, Reporter(warn=terminal.warn))
    terminal.say(message("terminal.source", source=source.text))
    return Experiment.of(
        source, shared.jobs, Reporter(terminal.say, terminal.warn, terminal.progress)
    )


def _cores(shared: Shared) -> int:
    from rfcli.parallel import usable_cores

    return usable_cores(shared.jobs)


def _start_drawing_early(shared: Shared) -> None:
    """Let spare cores import matplotlib while this one imports the rest."""
    if owns_process and not shared.no_figures:
        from rfcli.render.figures import MAX_JOBS
        from rfcli.workers import warm_up

        warm_up(min(_cores(shared), MAX_JOBS), "rfcli.render.figures.rendering:rehearse")


def _show(result: Result[Any], *lines: str) -> None:
    terminal.show(result.section, result.findings)
    for line in lines:
        terminal.say(line)
    if result.folder.owns("best.yaml"):
        terminal.say(message("terminal.train_best", path=result.folder.home / "best.yaml"))
    terminal.say(message("terminal.saved", path=result.folder.home))
