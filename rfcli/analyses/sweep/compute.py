"""Running a sweep's trials, and the config of the best."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from rfcli.analyses.contents import Draft
from rfcli.analyses.session import Session
from rfcli.analyses.sweep import variance
from rfcli.analyses.sweep.log import TrialLog
from rfcli.cluster import run_on_cluster
from rfcli.config import Config
from rfcli.data.generators import draw_sample
from rfcli.errors import InputError
from rfcli.models.settings import check_task
from rfcli.runs.folder import TRIALS
from rfcli.runs.record import Summary
from rfcli.tuning.nested import tuning_of
from rfcli.tuning.plan import Point, Trial
from rfcli.tuning.sweep import Sweep
from rfcli.tuning.trials import STABILITY, Bench, Outcome, attempt
from rfcli.words import message

_MANY_ROWS = 2000
"""A brief sweep repeats only small forests, and fewer with more rows, as seeds then differ less."""


class Best(Summary):
    model: str
    settings: dict[str, Any]
    """The values of its grid's keys."""
    split: str
    metric: str
    value: float
    """Flattered, as these rows chose it."""
    test: float | None


class SweepSummary(Summary):
    grids: list[list[str]]
    """The keys of each."""
    metric: str
    repeats: int
    failed_trials: int
    best: Best | None = None


def compute(draft: Draft, resume: bool = False) -> SweepSummary:
    session, config, dataset = draft.session, draft.session.config, draft.session.dataset
    _check(session)
    models, split, repeated_trees = config.models, config.split, None
    if is_brief(config):
        split = split.model_copy(update={"folds": None})  # Out-of-bag rows will do.
        models, repeated_trees = models[:1], 20 if len(dataset.train) <= _MANY_ROWS else 5
    sweep = Sweep(
        config.sweep, models, dataset.train, dataset.test, split, config.seed, repeated_trees
    )
    if sweep.judged_on == "cv" and not config.split.folds and sweep.metric != STABILITY:
        session.note(message("tuning.by_folds"))
    log = TrialLog(draft.folder, sweep.bench, dataset.hash)
    failed = _run_trials(session, sweep, log, resume)
    draft.files[TRIALS] = log.text()
    draft.tables["sweep"] = sweep.table()
    if len(single_tree := sweep.single_tree()):
        draft.tables["single_tree"] = single_tree
    point = sweep.best()
    if point is None and sweep.metric != STABILITY:
        key = "tuning.no_best_failed" if failed else "tuning.no_best"
        raise InputError.of(key, model=sweep.main.label, rows=sweep.judged_on, metric=sweep.metric)
    if point is not None:
        draft.files["best.yaml"] = _best_config(config, sweep, point)
    if config.sweep.variance:
        with session.progress(message("progress.variance")) as progress:
            draft.tables["variance"] = variance.variance_table(
                config.sweep.variance, config.model, partial(draw_sample, config.data),
                len(dataset.train), seed=config.seed, jobs=session.jobs, progress=progress,
            )  # fmt: skip
    return SweepSummary(
        grids=sweep.grids, metric=sweep.metric, repeats=sweep.repeats, failed_trials=failed,
        best=None if point is None else _best(session, sweep, point),
    )  # fmt: skip


def is_brief(config: Config) -> bool:
    """Whether the sweep only counts trees, as the search has the other settings."""
    return config.search and not config.sweep.grids and config.model.traits.is_forest


def _check(session: Session) -> None:
    config = session.config
    for model in config.models:
        check_task(model, session.dataset.train)
    if config.sweep.variance:
        variance.check_model(config.model)
        if config.data.path:
            raise InputError.of("tuning.variance_table")


def _run_trials(session: Session, sweep: Sweep, log: TrialLog, resume: bool) -> int:
    """Record each trial as it ends, and return how many failed."""
    waiting = [trial for trial in sweep.trials if log.get(trial) is None]
    total, failures = len(sweep.trials), []
    if resume:
        session.reporter.note(message("tuning.resumed", done=total - len(waiting), total=total))
    with session.progress(message("progress.sweep")) as progress:
        outcomes = _outcomes(session, waiting, sweep.bench)
        for done, (trial, outcome) in enumerate(outcomes, total - len(waiting) + 1):
            if isinstance(outcome, str):
                failures.append(outcome)
                session.warn(message("tuning.failed", trial=_describe(sweep, trial), cause=outcome))
            else:
                log.add(trial, outcome)
            progress(done, total)
    if len(failures) == total:
        raise InputError.of("tuning.all_failed", cause=failures[0])
    for trial in sweep.trials:
        sweep.record(trial, log.get(trial) or ())
    return len(failures)


def _outcomes(
    session: Session, trials: Sequence[Trial], bench: Bench
) -> Iterator[tuple[Trial, Outcome]]:
    if session.cluster and trials:
        yield from run_on_cluster(partial(attempt, bench=bench, jobs=1), trials, session.cluster)
        return
    for trial in trials:
        # The session keeps each model that it hands out, so it is asked only for those it may have.
        shared = trial.repeat == 1 and any(
            trial.settings.model_copy(update={"trees": model.trees}) == model
            for model in session.config.models
        )
        yield trial, attempt(trial, bench, session.jobs, session.training if shared else None)


def _describe(sweep: Sweep, trial: Trial) -> str:
    keys = [key for grid in sweep.grids for key in grid]
    values = sweep.values(Point(1, trial.model, trial.settings), keys)
    listed = ", ".join(f"{key} {value}" for key, value in values.items())
    return f"{trial.model} ({listed})" if listed else trial.model


def _best(session: Session, sweep: Sweep, point: Point) -> Best:
    chosen_by, test = sweep.average(point, sweep.judged_on), sweep.average(point, "test")
    assert chosen_by is not None
    is_fair = session.has_fair_test_rows(session.config.model)
    return Best(
        model=point.model, settings=sweep.values(point), split=sweep.judged_on,
        metric=sweep.metric, value=chosen_by.mean, test=test.mean if test and is_fair else None,
    )  # fmt: skip


def _best_config(config: Config, sweep: Sweep, best: Point) -> Config:
    """A swept kind may have turned the main model into one that it was compared with."""
    changes = {
        "model": best.settings,
        "compare": tuple(model for model in config.compare if model.label != best.settings.label),
        "tuned": (
            *config.tunings,
            *tuning_of(sweep, config.sweep, best.settings, config.data.target),
        ),
    }
    return config.model_copy(update=changes)
