"""`rf sweep`: score many settings, and name the best."""

from collections.abc import Iterator, Sequence
from functools import partial

import pandas as pd

from rfcli.commands.job import Job
from rfcli.commands.result import Result, Table
from rfcli.config.saving import config_text
from rfcli.data.generators import draw_sample
from rfcli.errors import InputError
from rfcli.evaluation import variance
from rfcli.evaluation.growth import growth_metric
from rfcli.evaluation.sweep import Average, Sweep
from rfcli.evaluation.sweep_cluster import run_on_cluster
from rfcli.evaluation.sweep_log import TrialLog
from rfcli.evaluation.sweep_plan import SINGLE_TREE, Point, Trial
from rfcli.evaluation.sweep_trials import STABILITY, Bench, Outcome, attempt
from rfcli.evaluation.tuning import tuning_of
from rfcli.models.tasks import check_task
from rfcli.runs.folder import TRIALS, RunFolder

SHOWN_SETTINGS = 40
_SPLIT_NAMES = {"oob": "out-of-bag", "cv": "cross-validated"}


def run(job: Job, folder: RunFolder, resume: bool = False, cluster: str | None = None) -> Result:
    config, dataset = job.config, job.dataset
    _check(job)
    sweep = Sweep(
        config.sweep, config.models, dataset.train, dataset.test, config.split, config.seed
    )
    if sweep.judged_on == "cv" and not config.split.folds and sweep.metric != STABILITY:
        job.note("Out-of-bag rows cannot score every setting, so cross-validation is used.")
    failed = _run_trials(job, sweep, folder, resume, cluster)
    folder.write_table("sweep", sweep.table())
    if len(single_tree := sweep.single_tree()):
        folder.write_table("single_tree", single_tree)
    folder.facts.update(
        grids=sweep.grids, metric=sweep.metric, repeats=sweep.repeats, failed_trials=failed
    )
    best = sweep.best()
    if best is None and sweep.metric != STABILITY:
        raise InputError(
            f"No setting of {sweep.main.label} has a {_SPLIT_NAMES[sweep.judged_on]} "
            f"{sweep.metric}, so none is best. "
            + ("Its trials failed, as told above." if failed else "Choose another sweep.metric.")
        )
    result = Result([_summary(sweep, grid, best) for grid in range(1, len(sweep.grids) + 1)])
    result.lines += _single_tree_line(sweep) + _write_best(job, folder, sweep, best)
    if failed:
        result.lines.append(f"{failed} of {len(sweep.trials)} trials failed and are left out.")
    if config.sweep.variance:
        result.tables.append(_write_variance(job, folder))
    return result


def _check(job: Job) -> None:
    config = job.config
    for model in config.models:
        check_task(model, job.dataset.train)
    if config.sweep.variance:
        variance.check_model(config.model)
        if config.data.path:
            raise InputError(
                "sweep.variance draws many training sets, so it needs data.generator, not a table."
            )


def _run_trials(
    job: Job, sweep: Sweep, folder: RunFolder, resume: bool, cluster: str | None
) -> int:
    """Record each trial as it ends, and return how many failed."""
    log = TrialLog(folder.file(TRIALS), sweep.bench, job.dataset.hash)
    waiting = [trial for trial in sweep.trials if log.get(trial) is None]
    total, failures = len(sweep.trials), []
    if resume:
        job.voice.note(f"{total - len(waiting)} of {total} trials were done already.")
    with job.progress("Sweeping") as progress:
        outcomes = _outcomes(job, waiting, sweep.bench, cluster)
        for done, (trial, outcome) in enumerate(outcomes, total - len(waiting) + 1):
            if isinstance(outcome, str):
                failures.append(outcome)
                job.warn(f"{_describe(sweep, trial)} failed: {outcome}")
            else:
                log.add(trial, outcome)
            progress(done, total)
    if len(failures) == total:
        raise InputError(f"Every trial failed. The first: {failures[0]}")
    for trial in sweep.trials:
        sweep.record(trial, log.get(trial) or ())
    return len(failures)


def _outcomes(
    job: Job, trials: Sequence[Trial], bench: Bench, cluster: str | None
) -> Iterator[tuple[Trial, Outcome]]:
    if cluster and trials:
        yield from run_on_cluster(trials, bench, cluster)
        return
    for trial in trials:
        # The job keeps each model that it hands out, so it is asked only for those it may have.
        shared = trial.repeat == 1 and any(
            trial.settings.model_copy(update={"trees": model.trees}) == model
            for model in job.config.models
        )
        yield trial, attempt(trial, bench, job.jobs, job.training if shared else None)


def _describe(sweep: Sweep, trial: Trial) -> str:
    keys = [key for grid in sweep.grids for key in grid]
    return f"{trial.model} ({_in_words(sweep.values(Point(1, trial.model, trial.settings), keys))})"


def _in_words(values: dict[str, object]) -> str:
    return ", ".join(f"{key} {value}" for key, value in values.items()) or "its own settings"


def _summary(sweep: Sweep, grid: int, best: Point | None) -> Table:
    points = [point for point in sweep.shown() if point.grid == grid]
    points.sort(key=lambda point: point.model != sweep.main.label)
    caption = f"Mean ± standard deviation over {sweep.repeats} seeds." if sweep.repeats > 1 else ""
    if len(points) > SHOWN_SETTINGS:
        caption += f" {SHOWN_SETTINGS} of {len(points)} settings; sweep.csv has them all."
        points = sweep.ranked(points)[:SHOWN_SETTINGS]
    metric = growth_metric(sweep.main.kind, sweep.bench.train.task, sweep.metric)
    if "trees" in sweep.grids[grid - 1] and metric != sweep.metric:
        caption += f" The best has the fewest trees past which the smoother {metric} levels off."
    rows = []
    for point in points:
        values = sweep.values(point)
        row = {"model": point.model} | {k: str(values.get(k, "")) for k in sweep.grids[grid - 1]}
        row |= {
            split: _shown(sweep.average(point, split)) for split in ("train", "oob", "cv", "test")
        }
        coverage = sweep.average(point, "oob", "coverage")
        row["oob rows"] = f"{coverage.mean:.0%}" if coverage else ""
        rows.append(row | {"best": "*" if point is best else ""})
    frame = pd.DataFrame(rows)
    title = f"{sweep.metric} by {', '.join(sweep.grids[grid - 1])}"
    return Table(title, frame.loc[:, (frame != "").any()], caption.strip())


def _shown(average: Average | None) -> str:
    if average is None:
        return ""
    digits = ".3f" if 0.01 <= abs(average.mean) < 100 else ".4g"
    spread = "" if average.spread is None else f" ± {average.spread:{digits}}"
    return f"{average.mean:{digits}}{spread}"


def _single_tree_line(sweep: Sweep) -> list[str]:
    found = [sweep.average(point, "test") for point in sweep.points if point.grid == SINGLE_TREE]
    return [
        f"One tree of the forest: test {sweep.metric} {_shown(each)}." for each in found if each
    ]


def _write_best(job: Job, folder: RunFolder, sweep: Sweep, best: Point | None) -> list[str]:
    folder.facts["best"] = None
    chosen_by = sweep.average(best, sweep.judged_on) if best else None
    if best is None or chosen_by is None:
        return ["With no labels none is best. Stability is how well two seeds' scores correlate."]
    test, values = sweep.average(best, "test"), sweep.values(best)
    if not job.has_fair_test_rows(job.config.model):
        test = None
    folder.facts["best"] = {
        "model": best.model, "settings": values, "split": sweep.judged_on, "metric": sweep.metric,
        "value": chosen_by.mean, "optimistic": True, "test": test.mean if test else None,
    }  # fmt: skip
    folder.write_text("best.yaml", _best_config(job, folder, sweep, best))
    score = "Their scores flatter it; rf train gives a fair one, by choosing again without them."
    if test:
        score = f"Its test {sweep.metric} is {_shown(test)}."
    return [
        f"Best on the {_SPLIT_NAMES[sweep.judged_on]} rows: {_in_words(values)}. {score}",
        f"Train it with: rf train {folder.home / 'best.yaml'}",
    ]


def _best_config(job: Job, folder: RunFolder, sweep: Sweep, best: Point) -> str:
    """A swept kind may have turned the main model into one that it was compared with."""
    config = job.config
    changes = {
        "model": best.settings,
        "compare": tuple(model for model in config.compare if model.label != best.settings.label),
        "tuned": (
            *config.tunings,
            *tuning_of(sweep, config.sweep, best.settings, config.data.target),
        ),
    }
    return config_text(config.model_copy(update=changes), folder.home)


def _write_variance(job: Job, folder: RunFolder) -> Table:
    config = job.config
    assert config.sweep.variance is not None
    with job.progress("Measuring variance") as progress:
        table = variance.variance_table(
            config.sweep.variance, config.model, partial(draw_sample, config.data),
            len(job.dataset.train), seed=config.seed, jobs=job.jobs, progress=progress,
        )  # fmt: skip
    folder.write_table("variance", table)
    largest = table[table["trees"] == table["trees"].max()]
    caption = (
        f"Over {config.sweep.variance.training_sets} training sets. Formula: ρσ² + (1 - ρ)σ²/B."
    )
    return Table("Variance of the forest's prediction", largest, caption)
