"""The tables of `rf importance` that say how features act: dependence curves and SHAP values."""

from typing import Any

import numpy as np
import pandas as pd

from rfcli.arrays import Floats, Ints
from rfcli.commands.importance_study import Study
from rfcli.commands.job import Job
from rfcli.data.sample import Sample
from rfcli.explain.dependence import GRID_POINTS, dependence
from rfcli.explain.effects import Effects, Importance, chosen_rows
from rfcli.explain.permutation import most_unusual
from rfcli.explain.shap_tables import feature_shades, shap_scale, shap_table
from rfcli.explain.tables import curve_table, direction_table
from rfcli.parallel import ordered_map

DEPENDENCE_ROWS = 200
FEWEST_TEST_ROWS = 50


def dependence_tables(study: Study, best_first: Ints, clear: set[str]) -> dict[str, pd.DataFrame]:
    """Only the `clear` features are given a direction."""
    job, predictor = study.job, study.predictor
    schema, train = job.dataset.schema, job.dataset.train
    # On its own training rows a deep tree shows the noise that it has memorised.
    test = job.dataset.test
    sample = test if test and len(test) >= FEWEST_TEST_ROWS else train
    rows = sample.take(chosen_rows(sample, DEPENDENCE_ROWS, job.config.seed))
    found = ordered_map(
        lambda feature: dependence(predictor, rows, train.x[:, feature], feature),
        best_first[: study.settings.dependence].tolist(),
        job.jobs,
    )
    curves = [each for each in found if each is not None]
    if not curves:
        return {}
    return {
        "dependence": pd.concat(curve_table(schema, each, _numbers(rows)) for each in curves),
        "directions": direction_table(schema, curves, clear, _curve_noise(job)),
    }


def _curve_noise(job: Job) -> Floats:
    """(outputs,) The standard error of a mean over the training rows near one point of a curve."""
    scored, train = job.held_out(job.config.model).voted(), job.dataset.train
    if train.task == "anomaly":
        return np.zeros(1)
    actual = scored.sample.y[:, None]
    if train.task == "classification":
        actual = actual == np.arange(len(train.classes))
    return (actual - scored.scores).std(axis=0) * np.sqrt(GRID_POINTS / len(train))


def shap_tables(study: Study, facts: dict[str, Any]) -> tuple[Importance, dict[str, pd.DataFrame]]:
    """The values of some rows; and as importance, their mean size, added up over the outputs."""
    job, sample = study.job, study.sample("shap")
    if sample.task == "anomaly":
        chosen = most_unusual(study.predictor.scores(sample.x, job.jobs)[:, 0])
    else:
        chosen = chosen_rows(sample, "all", job.config.seed)
    chosen = np.sort(chosen[: study.settings.shap_rows])
    rows = sample.take(chosen)
    with job.progress("SHAP values") as progress:
        table = shap_table(study.predictor, rows.x, _numbers(rows), job.jobs, progress)
    values = table.iloc[:, -rows.x.shape[1] :]
    size = np.abs(values.to_numpy()).reshape(len(rows), -1, values.shape[1]).sum(axis=1)
    shades = feature_shades(job.dataset.schema, rows.x, _numbers(rows), list(values.columns))
    facts.update(shap_scale=shap_scale(study.predictor), shap_rows=len(rows))
    return Effects(size.T, chosen).importance(sample), {"shap": table, "shap_features": shades}


def _numbers(rows: Sample) -> Ints:
    assert rows.row is not None
    return rows.row
