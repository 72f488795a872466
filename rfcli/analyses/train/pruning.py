"""The cross-validated pruning curve of the main model."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from rfcli.analyses.session import Session
from rfcli.models.kinds.forest import grow_forest
from rfcli.models.pruning import PENALTIES, loss_of, pruning_curve, pruning_path
from rfcli.render.prose import Prose, number
from rfcli.trees.pruning import penalties_to_try
from rfcli.words import message


def pruning_tables(session: Session) -> dict[str, pd.DataFrame]:
    """With `pruning: cv`, these are the very folds and losses that chose the penalty."""
    settings, sample = session.config.model, session.dataset.train
    if settings.pruning is None:
        return {}
    if settings.transform:
        sample = replace(sample, y=session.fits.transformed(sample.y))
    seed, jobs = session.config.seed, session.jobs
    grow = partial(grow_forest, settings.updated({"pruning": None}), seed=seed, jobs=jobs)
    whole = grow(sample)
    penalties = penalties_to_try(whole.grown, whole.entropy, PENALTIES)
    if settings.pruning != "cv":
        penalties = np.union1d(penalties, [settings.pruning])
    with session.progress(message("progress.folds", model=settings.label)) as progress:
        curve = pruning_curve(grow, sample, penalties, seed=seed, jobs=jobs, progress=progress)
    path = [
        (len(each.grown.leaf_weight) / len(each.grown), loss_of(each, sample, jobs))
        for each in pruning_path(whole, penalties)
    ]
    leaves, train = zip(*path, strict=True)
    columns = {
        "penalty": penalties,
        "leaves": leaves,
        "metric": sample.task.smooth_loss,
        "train": train,
        "cv": curve.losses.mean(axis=0),
        "error": curve.losses.std(axis=0) / np.sqrt(max(len(curve.losses) - 1, 1)),
        "used": (penalties == (curve.best if settings.pruning == "cv" else settings.pruning)) * 1,
    }
    return {"pruning": pd.DataFrame(columns)}


def pruning_texts(table: pd.DataFrame | None, is_chosen: bool, say: Prose) -> Iterator[str]:
    if table is None:
        return
    whole, used, best = (table.iloc[at] for at in (0, table["used"].argmax(), table["cv"].argmin()))
    yield say(
        "pruning.chosen" if is_chosen else "pruning.given",
        penalty=used["penalty"], leaves=used["leaves"], grown=whole["leaves"],
        metric=say.metric(used["metric"]), loss=number(used["cv"]), unpruned=number(whole["cv"]),
        best=best["penalty"], least=number(best["cv"]),
    )  # fmt: skip
