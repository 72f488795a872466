"""The search for the best forest and the best model, and the members of blends."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from rfcli.analyses.session import Session
from rfcli.models import portfolio
from rfcli.models.fits import class_weighted
from rfcli.models.kind import KINDS
from rfcli.models.kinds.blend import Blend, Member, Validation
from rfcli.models.settings import ModelSettings

BEST = "best"
"""The name under which `rf predict` takes the model that the training rows chose."""
_MEMBER_COLUMNS = [
    "model",
    "kind",
    "settings",
    "loss",
    "weight",
    "power",
    "split",
    "metric",
    "value",
]


def contenders(session: Session) -> list[ModelSettings]:
    """The models that `search` adds. `auto` is first, as it fits the others side by side."""
    config, sample = session.config, session.dataset.train
    if not config.search or sample.task not in KINDS["auto"].tasks:
        return []
    blends = [ModelSettings(kind=kind) for kind in ("auto", "tuned_forest")]
    models = [*blends, portfolio.boosting(sample), ModelSettings(kind="linear")]
    taken = [model.label for model in config.models]
    return [_like(config.model, model) for model in models if model.label not in taken]


def best_label(session: Session) -> str:
    """The model with the least loss on the training rows that all of them held out."""
    models, main, fits = (
        [*session.config.models, *contenders(session)],
        session.config.model,
        session.fits,
    )
    if len(models) == 1 or not fits.sample.task.is_supervised:
        return main.label
    scores, sample = [fits.validation(model) for model in models], class_weighted(main, fits.sample)
    if main.transform:
        scores = [fits.transformed(np.maximum(each, sample.y.min())) for each in scores]
        sample = replace(sample, y=fits.transformed(sample.y))
    return models[int(Validation.of(scores, sample).losses.argmin())].label


def members_of(session: Session, models: Sequence[ModelSettings]) -> list[ModelSettings]:
    return [_like(model, each.settings) for model in models for each in _tried(session, model)]


def member_table(session: Session, models: Sequence[ModelSettings]) -> pd.DataFrame:
    """The loss is the one that set the weights. The score is from rows that had no say."""
    rows, metric = [], session.metric
    for model in models:
        for member in _tried(session, model):
            settings = _like(model, member.settings)
            scored = (
                session.held_out(settings)
                if session.dataset.test
                else session.out_of_fold(settings)
            )
            found = scored.voted().estimates([metric]).get(metric)
            changed = {
                k: v
                for k, v in member.settings.chosen().items()
                if k not in ("kind", "class_weight")
            }
            listed = ", ".join(f"{key}={value}" for key, value in changed.items())
            value = found.value if found else np.nan
            rows.append(
                (model.label, settings.kind, listed, *member[1:], scored.split, metric, value)
            )
    return pd.DataFrame(rows, columns=_MEMBER_COLUMNS)


def _tried(session: Session, model: ModelSettings) -> Sequence[Member]:
    fitted = session.training(model).predictor.model
    return fitted.tried if isinstance(fitted, Blend) else ()


def _like(main: ModelSettings, other: ModelSettings) -> ModelSettings:
    """`other`, with the same aim as `main`."""
    weights = "balanced" if main.class_weight == "balanced_subsample" else main.class_weight
    return other.updated({"class_weight": weights, "transform": main.transform})
