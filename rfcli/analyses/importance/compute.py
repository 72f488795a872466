"""The tables of importance."""

from typing import Any

import numpy as np
import pandas as pd

from rfcli.analyses.contents import Draft
from rfcli.analyses.importance import inference
from rfcli.analyses.importance.groups import group_table, named_groups
from rfcli.analyses.importance.methods import Methods, chosen_metric
from rfcli.analyses.importance.selection import selection_table
from rfcli.analyses.importance.summary import FeatureRanking, ImportanceSummary
from rfcli.analyses.scores import Scores
from rfcli.analyses.session import Session
from rfcli.arrays import Floats, Ints
from rfcli.data.sample import Sample
from rfcli.errors import InputError
from rfcli.evaluation.scoring import baselines
from rfcli.evaluation.tables import metrics_table
from rfcli.explain.dependence import GRID_POINTS, dependence
from rfcli.explain.effects import Effects, Importance, chosen_rows
from rfcli.explain.permutation import most_unusual
from rfcli.explain.settings import Method
from rfcli.explain.shap_tables import feature_shades, shap_scale, shap_table
from rfcli.explain.tables import dependence_table, direction_table, ranked, weights
from rfcli.words import message

DEPENDENCE_ROWS = 200
FEWEST_TEST_ROWS = 50


def compute(draft: Draft) -> ImportanceSummary:
    session, tables = draft.session, draft.tables
    methods, features = Methods(session), session.dataset.schema.features
    _check_before_fitting(methods)
    found = {method: _measure(methods, method, tables) for method in methods.shown}
    leading, extras = found[methods.leading].value, dict[str, Any]()

    tables["importance"] = pd.concat(_ranked(methods, method, own) for method, own in found.items())
    tables["weights"] = weights(features, leading)
    if not (leading > 0).any():
        session.warn(message("ranking.no_importance"))
    if methods.settings.groups != "none":
        tables["groups"], members = group_table(methods, found[methods.shuffling])
        extras |= {"groups": members, "groups_method": methods.shuffling}
    if methods.settings.per_class:
        tables |= _class_tables(methods)
    if methods.settings.select:
        tables["selection"], extras["selection"] = selection_table(methods)
    if "shap" in found:
        extras["shap_scale"] = shap_scale(methods.predictor)
        extras["shap_rows"] = len(tables["shap_features"])
    best_first = np.argsort(-leading, kind="stable")
    if methods.settings.p_values:
        extras["significance"] = inference.add_p_values(draft)
    if methods.settings.curve:
        extras["smallest"] = inference.add_curve(draft)
    if methods.settings.interactions:
        inference.add_interactions(draft, methods, best_first)
    tables["metrics"] = _scores(draft)
    summary = ImportanceSummary(
        importance_method=methods.leading,
        importance_metrics={method: methods.metric_of(method) for method in found},
        importance_rows={method: methods.split(method) for method in found},
        **extras,
    )
    scores = Scores.of(draft.setup, tables.get)
    clear = FeatureRanking(summary, tables["importance"], tables.get("groups"), scores).influential
    tables |= dependence_tables(methods, best_first, clear)
    return summary


def _ranked(methods: Methods, method: Method, importance: Importance) -> pd.DataFrame:
    table, loss = (
        ranked({"feature": methods.session.dataset.schema.features, "method": method}, importance),
        np.nan,
    )
    if method not in ("mdi", "shap"):
        loss = methods.of_features(method, methods.metric_of(method)).mean_loss(
            methods.sample(method)
        )
    return table.assign(percent=100 * table["value"] / loss)


def _scores(draft: Draft) -> pd.DataFrame:
    """The model's own, since one that does not beat guessing has no drivers."""
    session, model = draft.session, draft.session.config.model
    held_out = session.held_out(model)
    scored = {
        part.split: part for part in (session.out_of_bag(model), held_out) if part is not None
    }
    draft.held_out = [held_out]
    guesses = baselines(session.dataset.train, scored.values())
    return metrics_table([*scored.values(), *guesses], [session.metric])


def _check_before_fitting(methods: Methods) -> None:
    chosen_metric(methods.settings, methods.session.dataset.train.task)
    named_groups(methods)
    for key in ("select", "p_values", "curve", "interactions"):
        if getattr(methods.settings, key) and not methods.session.dataset.train.task.is_supervised:
            raise InputError.of("ranking.needs_target", key=key)
    for key in ("select", "p_values", "curve"):
        if getattr(methods.settings, key) and methods.session.config.feature_choice:
            raise InputError.of("ranking.already_chosen", key=key)


def _measure(methods: Methods, method: Method, tables: dict[str, pd.DataFrame]) -> Importance:
    if method not in ("mdi", "shap"):
        return methods.of_features(method, methods.metric_of(method)).importance(
            methods.sample(method)
        )
    if method == "mdi":
        return Importance.without_interval(methods.predictor.model.mdi())  # type: ignore[attr-defined]
    importance, own_tables = shap_tables(methods)
    tables |= own_tables
    return importance


def _class_tables(methods: Methods) -> dict[str, pd.DataFrame]:
    sample, features = methods.sample(methods.shuffling), methods.session.dataset.schema.features
    if not sample.task.predicts_classes:
        methods.session.warn(message("ranking.no_classes", task=sample.task))
        return {}
    effects = methods.of_features(methods.shuffling, methods.row_metric)
    code_of_row = sample.y[effects.row]
    parts = [
        ranked(
            {"class": sample.classes[code], "feature": features},
            effects.keep(code_of_row == code).importance(sample),
        )
        for code in np.unique(code_of_row)
    ]
    return {"class_importance": pd.concat(parts)}


def dependence_tables(
    methods: Methods, best_first: Ints, clear: set[str]
) -> dict[str, pd.DataFrame]:
    """Only the `clear` features are given a direction."""
    session, predictor = methods.session, methods.predictor
    schema, train = session.dataset.schema, session.dataset.train
    # On its own training rows a deep tree shows the noise that it has memorised.
    test = session.dataset.test
    sample = test if test and len(test) >= FEWEST_TEST_ROWS else train
    count = DEPENDENCE_ROWS // (2 if session.config.search else 1)  # A search needs the time more.
    rows = sample.take(chosen_rows(sample, count, session.config.seed))
    leading = best_first[: methods.settings.dependence].tolist()
    found = (dependence(predictor, rows, train.x[:, feature], feature) for feature in leading)
    curves = [each for each in found if each is not None]
    if not curves:
        return {}
    return {
        "dependence": pd.concat(dependence_table(schema, each, _numbers(rows)) for each in curves),
        "directions": direction_table(schema, curves, clear, _curve_noise(session)),
    }


def _curve_noise(session: Session) -> Floats:
    """(outputs,) The standard error of a mean over the training rows near one point of a curve."""
    scored, train = session.held_out(session.config.model).voted(), session.dataset.train
    if not train.task.is_supervised:
        return np.zeros(1)
    actual = scored.sample.y[:, None]
    if train.task.predicts_classes:
        actual = actual == np.arange(len(train.classes))
    return (actual - scored.scores).std(axis=0) * np.sqrt(GRID_POINTS / len(train))


def shap_tables(methods: Methods) -> tuple[Importance, dict[str, pd.DataFrame]]:
    """The values of some rows; and as importance, their mean size, added up over the outputs."""
    session, sample = methods.session, methods.sample("shap")
    if not sample.task.is_supervised:
        chosen = most_unusual(methods.predictor.scores(sample.x, session.jobs)[:, 0])
    else:
        chosen = chosen_rows(sample, "all", session.config.seed)
    chosen = np.sort(chosen[: methods.settings.shap_rows])
    rows = sample.take(chosen)
    with session.progress(message("progress.shap")) as progress:
        table = shap_table(methods.predictor, rows.x, _numbers(rows), session.jobs, progress)
    values = table.iloc[:, -rows.x.shape[1] :]
    size = np.abs(values.to_numpy()).reshape(len(rows), -1, values.shape[1]).sum(axis=1)
    shades = feature_shades(session.dataset.schema, rows.x, _numbers(rows), list(values.columns))
    return Effects(size.T, chosen).importance(sample), {"shap": table, "shap_features": shades}


def _numbers(rows: Sample) -> Ints:
    assert rows.row is not None
    return rows.row
