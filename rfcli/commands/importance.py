"""`rf importance`: rank the features, alone and in groups, and say which way they act."""

import numpy as np
import pandas as pd

from rfcli.commands.facts import study_of
from rfcli.commands.importance_effects import dependence_tables, shap_tables
from rfcli.commands.importance_groups import group_table, named_groups
from rfcli.commands.importance_selection import check_selectable, selection_table
from rfcli.commands.importance_study import SHUFFLING, Study, chosen_metric
from rfcli.commands.importance_summary import summarise
from rfcli.commands.job import Job
from rfcli.commands.result import Result
from rfcli.evaluation.scoring import baselines
from rfcli.evaluation.tables import metrics_table
from rfcli.explain.effects import Importance
from rfcli.explain.settings import Method
from rfcli.explain.tables import ranked, weights
from rfcli.results.claims import influential
from rfcli.runs.folder import RunFolder


def run(job: Job, folder: RunFolder) -> Result:
    study, features = Study(job), job.dataset.schema.features
    _check_before_fitting(study)
    tables: dict[str, pd.DataFrame] = {}
    found = {method: _measure(study, method, tables, folder) for method in study.methods}
    leading = found[study.leading].value

    tables["importance"] = pd.concat(
        ranked({"feature": features, "method": method}, own) for method, own in found.items()
    )
    tables["weights"] = weights(features, leading)
    if not (leading > 0).any():
        job.warn("No feature's importance is above zero, so weights.csv gives all the same weight.")
    if study.settings.groups != "none":
        tables["groups"] = group_table(study, found[study.shuffling], folder.facts)
    if study.settings.per_class:
        tables |= _class_tables(study)
    if study.settings.select:
        tables["selection"] = selection_table(study, folder.facts)
    tables["metrics"] = _scores(job, folder)
    for name, frame in tables.items():
        folder.write_table(name, frame)
    folder.facts.update(
        importance_method=study.leading,
        importance_metric=study.metric_of(study.leading),
        importance_metrics={method: study.metric_of(method) for method in found},
        importance_rows={method: study.split(method) for method in found},
    )
    best_first, clear = np.argsort(-leading, kind="stable"), influential(study_of(job, folder))
    for name, frame in dependence_tables(study, best_first, clear).items():
        folder.write_table(name, frame)
    return summarise(study_of(job, folder), tables)


def _scores(job: Job, folder: RunFolder) -> pd.DataFrame:
    """The model's own, since one that does not beat guessing has no drivers."""
    model = job.config.model
    held_out = job.held_out(model)
    scored = {part.split: part for part in (job.out_of_bag(model), held_out) if part is not None}
    folder.facts.update(split=held_out.split, held_out={model.label: held_out.split})
    guesses = baselines(job.dataset.train, scored.values())
    return metrics_table([*scored.values(), *guesses], [job.metric])


def _check_before_fitting(study: Study) -> None:
    chosen_metric(study.settings, study.job.dataset.train.task)
    named_groups(study)
    if study.settings.select:
        check_selectable(study.job.dataset.train)


def _measure(
    study: Study, method: Method, tables: dict[str, pd.DataFrame], folder: RunFolder
) -> Importance:
    if method in SHUFFLING:
        return study.of_features(method, study.metric_of(method)).importance(study.sample(method))
    if method == "mdi":
        return Importance.without_interval(study.predictor.model.mdi())  # type: ignore[attr-defined]
    importance, own_tables = shap_tables(study, folder.facts)
    tables |= own_tables
    return importance


def _class_tables(study: Study) -> dict[str, pd.DataFrame]:
    sample, features = study.sample(study.shuffling), study.job.dataset.schema.features
    if sample.task != "classification":
        study.job.warn(f"importance.per_class is ignored: {sample.task} has no classes.")
        return {}
    effects = study.of_features(study.shuffling, study.row_metric)
    code_of_row = sample.y[effects.row]
    parts = [
        ranked(
            {"class": sample.classes[code], "feature": features},
            effects.keep(code_of_row == code).importance(sample),
        )
        for code in np.unique(code_of_row)
    ]
    return {"class_importance": pd.concat(parts)}
