"""A verdict on each feature, and what a model loses by keeping only confirmed features."""

from typing import Any

import numpy as np
import pandas as pd

from rfcli.analyses.importance.methods import Methods
from rfcli.analyses.importance.summary import Refit
from rfcli.analyses.session import Session
from rfcli.data.sample import Sample
from rfcli.data.splits import holdout
from rfcli.evaluation.scoring import Scored
from rfcli.explain.effects import chosen_rows
from rfcli.explain.narrowing import for_features, with_features
from rfcli.explain.selection import Selection, select_features
from rfcli.metrics.estimate import Estimate
from rfcli.metrics.intervals import paired
from rfcli.models.fitting import train
from rfcli.models.predictor import Predictor
from rfcli.models.settings import ModelSettings
from rfcli.words import message

HOLDOUT_SHARE = 0.25


def selection_table(methods: Methods) -> tuple[pd.DataFrame, Refit]:
    dataset = methods.session.dataset
    selection = _select(methods, dataset.train)
    refit = Refit(confirmed=int(selection.confirmed.sum()), **_scores(methods, selection))
    columns = {
        "feature": dataset.schema.features,
        "verdict": selection.verdicts,
        "value": selection.value,
        "threshold": selection.threshold,
        "hits": selection.hits,
    }
    return pd.DataFrame(columns).sort_values("value", ascending=False, kind="stable"), refit


def _select(methods: Methods, sample: Sample) -> Selection:
    session = methods.session
    rows = np.sort(chosen_rows(sample, methods.settings.rows, session.config.seed))
    with session.progress(message("progress.select")) as progress:
        return select_features(
            sample.take(rows), seed=session.config.seed, jobs=session.jobs, progress=progress
        )


def _scores(methods: Methods, selection: Selection) -> dict[str, Any]:
    """Scores with all features and with the confirmed, on rows that had no say in the choice."""
    session, split = methods.session, methods.session.config.split
    fitted, held, full = session.dataset.train, session.dataset.test, methods.predictor
    settings = session.config.model
    if held is None:
        fitted, held = map(fitted.take, holdout(fitted, HOLDOUT_SHARE, split.seed, split.stratify))
        selection = _select(methods, fitted)
    if not session.has_fair_test_rows(settings):
        full = session.learn(settings, fitted)
    of_all = _score(session, full, held)
    scores: dict[str, Any] = {
        "metric": session.metric,
        "split": "test" if session.dataset.test else "holdout",
        "all": of_all.value if of_all else None,
        "selected": None,
    }
    if of_all and (kept := np.flatnonzero(selection.confirmed).tolist()):
        narrow = _fit(session, full.settings, with_features(fitted, kept))
        of_kept = _score(session, narrow, with_features(held, kept))
        assert of_kept
        _, low, high = paired(session.metric, of_kept, of_all, *held.ties)
        scores |= {"selected": of_kept.value, "change_low": low, "change_high": high}
    return scores


def _fit(session: Session, settings: ModelSettings, sample: Sample) -> Predictor:
    settings = for_features(settings, len(sample.levels))
    with session.progress(message("progress.refit", model=settings.label)) as progress:
        seed = session.config.seed
        return train(settings, sample, seed=seed, jobs=session.jobs, progress=progress).predictor


def _score(session: Session, predictor: Predictor, held: Sample) -> Estimate | None:
    return (
        Scored.of("", "test", predictor, held, session.jobs)
        .estimates([session.metric])
        .get(session.metric)
    )
