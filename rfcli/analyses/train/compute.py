"""The tables of a training run: scores, predictions, and what each model holds."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from rfcli.analyses.contents import Draft
from rfcli.analyses.session import Session
from rfcli.analyses.train.illustrations import illustrate
from rfcli.analyses.train.periods import period_table
from rfcli.analyses.train.proximity import proximity_table
from rfcli.analyses.train.pruning import pruning_tables
from rfcli.analyses.train.search import best_label, contenders, member_table, members_of
from rfcli.data.sample import Sample
from rfcli.evaluation.scoring import Scored, baselines
from rfcli.evaluation.tables import (
    actual_columns,
    class_table,
    comparison_table,
    confusion_table,
    curve_table,
    distribution_tables,
    metrics_table,
    prediction_table,
    reliability_table,
    repeat_table,
)
from rfcli.evaluation.thresholds import calibration_slope, threshold_table
from rfcli.io.writing import beside
from rfcli.metrics.names import check_metric
from rfcli.models.fitting import Training, train
from rfcli.models.model import HasImpurity
from rfcli.models.predictor import Predictor
from rfcli.models.settings import ModelSettings, check_task
from rfcli.models.storage.file import can_save
from rfcli.runs.record import Headline, SavedModel
from rfcli.runs.tables import first
from rfcli.task import REGRESSION
from rfcli.words import message

LISTED_ANOMALIES = 100


class TrainSummary(SavedModel):
    threshold: float | None = None
    plane: list[str] = []
    """The two features of the decision regions."""
    plane_scores: dict[str, float] = {}
    searched: list[str] = []
    """The models that `search` added."""
    best_model: str | None = None
    """The one that the training rows chose, in a search."""
    calibration_slope: list[float] = []
    """For two classes, with the bounds of its interval."""
    skewness: float | None = None
    """Of a target that would be less skewed as its logarithm."""


def compute(draft: Draft, refit: bool = False) -> TrainSummary:
    session, config = draft.session, draft.session.config
    _check_before_fitting(session)
    trainings = {settings.label: _fit(session, settings) for settings in config.models}
    draft.seconds = {label: training.seconds for label, training in trainings.items()}
    searched = contenders(session)
    models = [*config.models, *searched]
    if session.is_resampled or (
        session.dataset.test is None and (searched or config.model.traits.blends)
    ):
        due = [model for model in models if session.is_resampled or not model.traits.averages]
        session.cross_validate([*due, *members_of(session, models)])
    draft.held_out = [session.held_out(settings) for settings in models]
    main, scored = trainings[config.model.label].predictor, draft.held_out[0]

    draft.tables |= _score_tables(session, draft.held_out)
    draft.tables |= _predictions(session, main, _row_by_row(session, scored))
    draft.tables |= distribution_tables(scored)
    draft.tables |= _model_tables(trainings) | pruning_tables(session)
    if config.model.proximity:
        draft.tables["proximity_map"] = proximity_table(session, trainings[config.model.label])
    if len(members_table := member_table(session, models)):
        draft.tables["members"] = members_table
    regions = illustrate(draft, trainings)

    refit &= session.dataset.test is not None
    draft.model, *draft.other_models = _to_save(session, models, refit)
    if not can_save(draft.model):
        session.warn(message("fit.not_saved", kind=config.model.kind))
    lead = first(
        draft.tables["metrics"], model=scored.model, split=scored.split, metric=session.metric
    )
    return TrainSummary(
        headline=None if lead is None else Headline.model_validate(lead.to_dict()),
        refit=refit, fingerprint=config.fingerprint(), threshold=main.threshold, **regions,
        calibration_slope=calibration_slope(scored.voted()) if "thresholds" in draft.tables else [],
        searched=[model.label for model in searched], skewness=_skewness(session.dataset.train),
        best_model=best_label(session) if searched else None, saved_models=draft.model_files,
    )  # fmt: skip


def _check_before_fitting(session: Session) -> None:
    sample = session.dataset.train
    for name in session.config.metrics:
        check_metric(name, sample.task, "metrics")
    for settings in session.config.models:
        check_task(settings, sample)


def _fit(session: Session, settings: ModelSettings) -> Training:
    training = session.training(settings)
    for text in training.notes:
        named = message("list.placed", place=settings.label, text=text)
        session.note(text if settings == session.config.model else named)
    return training


def _score_tables(session: Session, held_out: list[Scored]) -> dict[str, pd.DataFrame]:
    train_rows, models = session.dataset.train, session.config.models
    extra = (*session.config.metrics, session.metric, *["rmsle"] * bool(models[0].transform))
    main, *others = held_out
    held_out, searched = held_out[: len(models)], held_out[len(models) :]
    scored = [
        part
        for settings, known in zip(models, held_out, strict=True)
        for part in _on_every_split(session, settings, known)
    ]
    guesses = baselines(train_rows, [*scored, *searched])
    others += [guess for guess in guesses if guess.split == main.split]
    tables = {"metrics": metrics_table([*scored, *searched, *guesses], extra)}
    tables["repeats"] = repeat_table([*held_out, *searched], extra)
    if train_rows.has_two_classes and len(np.unique(main.voted().sample.y)) == 2:
        tables["thresholds"] = threshold_table(main.voted())
    tables["over_time"] = period_table(session.dataset, main)
    if others:
        tables["comparison"] = comparison_table(main, others, extra)
    if train_rows.task.has_labels:
        tables["curves"] = curve_table(held_out)
    if train_rows.task.predicts_classes:
        tables["class_metrics"] = class_table(part for part in scored if part.split != "train")
        tables["confusion_matrix"] = confusion_table(main)
        tables["reliability"] = reliability_table(held_out)
    return {name: frame for name, frame in tables.items() if len(frame) or name == "metrics"}


def _on_every_split(session: Session, settings: ModelSettings, held_out: Scored) -> list[Scored]:
    if held_out.split == "train":
        return [held_out]
    training, sample = session.training(settings), session.dataset.train
    parts = [
        Scored.of(settings.label, "train", training.predictor, sample, session.jobs),
        session.out_of_bag(settings),
        session.out_of_fold(settings)
        if session.config.split.folds and held_out.split != "cv"
        else None,
        held_out,
    ]
    return list({part.split: part for part in parts if part is not None}.values())


def _to_save(session: Session, models: list[ModelSettings], refit: bool) -> list[Predictor]:
    sample, predictors = session.dataset.train, [session.training(m).predictor for m in models]
    if refit:
        schema, sample = session.dataset.all_labelled()
        fits = session.fits_on(sample)
        fit = partial(train, seed=fits.seed, jobs=fits.jobs, schema=schema, fits=fits)
        with session.progress(message("progress.refit_all")) as progress:
            predictors = [fit(model, sample, progress=progress).predictor for model in models]
    if not sample.task.is_supervised:  # Its labels never reach the model.
        return predictors
    seen = session.dataset.seen(sample)
    return [replace(predictor, seen=seen) for predictor in predictors]


def _skewness(sample: Sample) -> float | None:
    if sample.task != REGRESSION or sample.y.min() < 0 or len(np.unique(sample.y)) < 10:
        return None
    logarithm = np.log(sample.y) if sample.y.min() > 0 else np.log1p(sample.y)
    plain, logged = (
        float((((y - y.mean()) / (y.std() or 1)) ** 3).mean()) for y in (sample.y, logarithm)
    )
    return plain if abs(logged) < plain else None


def _row_by_row(session: Session, held_out: Scored) -> Scored:
    """One answer for each row: from the test rows' model, or else from the first repeat."""
    if held_out.split != "cv":
        return held_out
    if session.dataset.test is not None:
        return session.on_test_rows(session.config.model)
    return replace((held_out.repeats or [held_out])[0], sample=session.dataset.train)


def _predictions(
    session: Session, predictor: Predictor, held_out: Scored
) -> dict[str, pd.DataFrame]:
    """Held-out and unlabelled rows; in a search for anomalies, every row."""
    dataset, label = session.dataset, held_out.model
    parts = [held_out]
    if not predictor.task.is_supervised and held_out.split == "test":
        parts.insert(0, Scored.of(label, "train", predictor, dataset.train, session.jobs))
    frames = [_rows(session, part, labelled=dataset.schema.target is not None) for part in parts]
    if dataset.unlabelled is not None:
        parts.append(Scored.of(label, "test", predictor, dataset.unlabelled, session.jobs))
        frames.append(_rows(session, parts[-1], labelled=False))
    table = pd.concat(frames, ignore_index=True)
    tables = {"predictions": table.sort_values(["split", "row"], kind="stable")}
    if not predictor.task.is_supervised:
        tables["anomalies"] = _most_unusual(session, parts)
    return tables


def _rows(session: Session, scored: Scored, labelled: bool) -> pd.DataFrame:
    schema, sample = session.dataset.schema, scored.sample
    table = prediction_table(
        schema, scored.scores, scored.predicted, scored.bounds, scored.distribution, scored.points
    )
    table.insert(0, "row", sample.row)
    table.insert(2, "split", scored.split)
    if labelled:
        table = beside(table, pd.DataFrame(actual_columns(schema, sample.truth)), at=3)
    return beside(table, session.dataset.ids(sample), at=1)[scored.answered]


def _most_unusual(session: Session, parts: list[Scored]) -> pd.DataFrame:
    frames = []
    for part in parts:
        top = (-part.scores[:, 0]).argsort(kind="stable")[:LISTED_ANOMALIES]
        rows = session.dataset.frame(part.sample).iloc[top]
        frames.append(beside(rows.iloc[:, :1].assign(score=part.scores[top, 0]), rows.iloc[:, 1:]))
    table = pd.concat(frames, ignore_index=True)
    return table.sort_values("score", ascending=False, kind="stable").head(LISTED_ANOMALIES)


def _model_tables(trainings: dict[str, Training]) -> dict[str, pd.DataFrame]:
    mdi, coefficients = [], []
    for label, training in trainings.items():
        predictor = training.predictor
        coefficients += [{"model": label, **term} for term in predictor.coefficients()]
        if (
            isinstance(predictor.model, HasImpurity)
            and predictor.schema
            and predictor.task.is_supervised
        ):
            shares = zip(predictor.schema.features, predictor.model.mdi(), strict=True)
            mdi += [{"model": label, "feature": name, "value": share} for name, share in shares]
    found = {"mdi": mdi, "coefficients": coefficients}
    return {name: pd.DataFrame(rows) for name, rows in found.items() if rows}
