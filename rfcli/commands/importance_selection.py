"""The verdicts of `rf importance`, and what a model loses by keeping only confirmed features."""

from typing import Any

import numpy as np
import pandas as pd

from rfcli.commands.importance_study import Study
from rfcli.commands.job import Job
from rfcli.data.sample import Sample
from rfcli.data.splits import holdout
from rfcli.errors import InputError
from rfcli.evaluation.intervals import paired
from rfcli.evaluation.scoring import Scored
from rfcli.explain.effects import chosen_rows
from rfcli.explain.narrowing import for_features, with_features
from rfcli.explain.selection import Selection, select_features
from rfcli.metrics.estimate import Estimate
from rfcli.models.fitting import train
from rfcli.models.predictor import Predictor
from rfcli.models.settings import ModelSettings

HOLDOUT_SHARE = 0.25


def check_selectable(sample: Sample) -> None:
    if sample.task == "anomaly":
        raise InputError("importance.select needs a target to predict. Remove it for anomalies.")


def selection_table(study: Study, facts: dict[str, Any]) -> pd.DataFrame:
    dataset = study.job.dataset
    selection = _select(study, dataset.train)
    facts["selection"] = {"confirmed": int(selection.confirmed.sum())} | _scores(study, selection)
    columns = {
        "feature": dataset.schema.features,
        "verdict": selection.verdicts,
        "value": selection.value,
        "threshold": selection.threshold,
        "hits": selection.hits,
    }
    return pd.DataFrame(columns).sort_values("value", ascending=False, kind="stable")


def _select(study: Study, sample: Sample) -> Selection:
    job = study.job
    rows = np.sort(chosen_rows(sample, study.settings.rows, job.config.seed))
    with job.progress("Testing against shuffled copies") as progress:
        return select_features(
            sample.take(rows), seed=job.config.seed, jobs=job.jobs, progress=progress
        )


def _scores(study: Study, selection: Selection) -> dict[str, Any]:
    """Scores with all features and with the confirmed, on rows that had no say in the choice."""
    job, split = study.job, study.job.config.split
    fitted, held, full = job.dataset.train, job.dataset.test, study.predictor
    settings = job.config.model
    if held is None:
        fitted, held = map(fitted.take, holdout(fitted, HOLDOUT_SHARE, split.seed, split.stratify))
        selection = _select(study, fitted)
    if not job.has_fair_test_rows(settings):
        full = job.learn(settings, fitted)
    of_all = _score(job, full, held)
    scores: dict[str, Any] = {
        "metric": job.metric,
        "split": "test" if job.dataset.test else "holdout",
        "all": of_all.value if of_all else None,
        "selected": None,
    }
    if of_all and (kept := np.flatnonzero(selection.confirmed).tolist()):
        narrow = _fit(job, full.settings, with_features(fitted, kept))
        of_kept = _score(job, narrow, with_features(held, kept))
        assert of_kept
        _, low, high = paired(job.metric, of_kept, of_all, held.group)
        scores |= {"selected": of_kept.value, "change_low": low, "change_high": high}
    return scores


def _fit(job: Job, settings: ModelSettings, sample: Sample) -> Predictor:
    settings = for_features(settings, len(sample.levels))
    with job.progress(f"Refitting {settings.label}") as progress:
        seed = job.config.seed
        return train(settings, sample, seed=seed, jobs=job.jobs, progress=progress).predictor


def _score(job: Job, predictor: Predictor, held: Sample) -> Estimate | None:
    return Scored.of("", "test", predictor, held, job.jobs).estimates([job.metric]).get(job.metric)
