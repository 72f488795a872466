"""SHAP values as tables."""

import numpy as np
import pandas as pd

from rfcli.arrays import Floats, Ints
from rfcli.data.schema import Schema
from rfcli.errors import InputError
from rfcli.explain.association import mid_ranks
from rfcli.explain.shap import shap_values
from rfcli.io.writing import beside
from rfcli.models.ensemble import Ensemble, ensemble_of
from rfcli.models.predictor import Predictor
from rfcli.parallel import Progress

_SCALES = {
    "reweight": "probability before class weights",
    "logistic": "log-odds",
    "softmax": "class score before the softmax",
    "exp": "logarithm of the predicted value",
    "expm1": "logarithm of 1 plus the predicted value",
    "isolation": "log2 of the anomaly score",
}


def shap_scale(predictor: Predictor) -> str:
    """What the values add up to. They are exact only on the scale on which trees add."""
    link = _trees_of(predictor).link
    if link != "identity":
        return _SCALES[link]
    if not predictor.task.predicts_classes:
        return "predicted value"
    return "probability before calibration" if predictor.calibrator else "probability"


def shap_table(
    predictor: Predictor, x: Floats, row: Ints, jobs: int, progress: Progress | None = None
) -> pd.DataFrame:
    """A line per row and output. Of two classes, only the positive one is listed."""
    model, schema = _trees_of(predictor), predictor.schema
    assert schema is not None
    names, output, sign = _shown(model, schema)
    base, values = shap_values(model, x, jobs, progress)
    own = {
        "row": np.repeat(row, len(names)),
        "output": np.tile(np.array(names, object), len(x)),
        "base": np.tile(sign * base[output], len(x)),
        "prediction": sign * model.raw(x, jobs)[:, output].ravel(),
    }
    values = sign * values[:, output].reshape(-1, x.shape[1]) + 0.0  # no negative zeros
    return beside(pd.DataFrame(own), pd.DataFrame(values, columns=list(schema.features)))


def feature_shades(schema: Schema, x: Floats, row: Ints, names: list[str]) -> pd.DataFrame:
    """Each number's rank from 0 to 1, to colour a figure by. Categories have no order."""
    shades = np.column_stack([mid_ranks(column) for column in x.T])
    shades[:, schema.level_counts > 0] = np.nan
    return beside(pd.DataFrame({"row": row}), pd.DataFrame(shades, columns=names))


def _trees_of(predictor: Predictor) -> Ensemble:
    model = ensemble_of(predictor.model)
    if model is None:
        raise InputError.of("ranking.shap_kind", kind=predictor.settings.kind)
    return model


def _shown(model: Ensemble, schema: Schema) -> tuple[list[str], list[int], float]:
    """The names of the outputs to list, their places in the raw score, and its sign."""
    names = schema.outputs
    if model.link == "isolation":
        return list(names), [0], -1.0
    if not schema.task.predicts_classes or schema.positive is None:
        return list(names), list(range(len(names))), 1.0
    if model.link == "logistic":
        return [names[schema.positive]], [0], 1.0 if schema.positive else -1.0
    return [names[schema.positive]], [schema.positive], 1.0
