"""The tables behind the pictures of models: decision regions, and a single tree with its rules."""

from typing import Any

import numpy as np
import pandas as pd

from rfcli.analyses.contents import Draft
from rfcli.analyses.session import Session
from rfcli.arrays import Floats
from rfcli.data.names import find_name
from rfcli.data.sample import Sample
from rfcli.errors import InputError
from rfcli.evaluation.scoring import Scored
from rfcli.explain.effects import chosen_rows
from rfcli.explain.narrowing import for_features, with_features
from rfcli.explain.permutation import permutation_effects
from rfcli.explain.rerouting import Sets
from rfcli.explain.rules import TreeRules
from rfcli.models.ensemble import Ensemble
from rfcli.models.fitting import Training, train
from rfcli.models.predictor import Predictor
from rfcli.text import visible
from rfcli.words import message

PLANE_ROWS = 2000
"""The most rows that a picture's model is fitted on, and the most it is scored on."""
CELLS = 120
"""Along each side."""
MARGIN = 0.05
_RANKING_ROWS = 300
_FEWER_TREES = 50
"""Enough for a picture, where the time is better spent on a search."""


def illustrate(draft: Draft, trainings: dict[str, Training]) -> dict[str, Any]:
    """Returns what the summary records of the regions."""
    _add_trees(draft, trainings)
    plane = _plane(draft.session, trainings[draft.session.config.model.label])
    return {} if plane is None else _add_regions(draft, trainings, plane)


def _add_trees(draft: Draft, trainings: dict[str, Training]) -> None:
    readings = {
        label: TreeRules(model, draft.session.dataset.schema, training.sample.x)
        for label, training in trainings.items()
        if training.predictor.settings.kind == "tree"
        and isinstance(model := training.predictor.model, Ensemble)
    }
    if not readings:
        return
    nodes = [{"model": label} | node for label, each in readings.items() for node in each.nodes()]
    draft.tables["tree"] = pd.DataFrame(nodes).astype({"parent": "Int64"})
    sections = [f"# {label}\n\n{reading.rules()}" for label, reading in readings.items()]
    draft.files["rules.txt"] = visible("\n".join(sections))


def _plane(session: Session, main: Training) -> list[int] | None:
    wanted, schema = session.config.figures.plane, session.dataset.schema
    if schema.task.is_indirect:  # The rows' targets and the map would share no scale.
        if wanted != "auto":
            session.warn(message("fit.no_plane", task=schema.task))
        return None
    if wanted == "auto":
        return leading_plane(
            main.predictor, session.dataset.train, session.config.seed, session.jobs
        )
    names = [find_name(name, schema.features, "figures.plane", "feature") for name in wanted]
    plane = [schema.features.index(name) for name in names]
    for feature, name in zip(plane, names, strict=True):
        if schema.level_names[feature]:
            raise InputError.of("fit.plane_category", name=name)
    return plane


def _add_regions(draft: Draft, trainings: dict[str, Training], plane: list[int]) -> dict[str, Any]:
    session = draft.session
    dataset, seed = session.dataset, session.config.seed
    points = {
        split: with_features(sample.take(np.sort(chosen_rows(sample, PLANE_ROWS, seed))), plane)
        for split, sample in (("train", dataset.train), ("test", dataset.test))
        if sample is not None
    }
    grid = grid_over(np.vstack([sample.x for sample in points.values()]))
    regions, scores = [], {}
    for label, training in trainings.items():
        try:
            flat = _on_plane(session, training, plane, points["train"])
        except InputError as error:  # Two features can be too few for a model that all would fit.
            session.warn(message("fit.no_regions", model=label, cause=error.text))
            continue
        value = flat.predictor.decide(flat.predictor.scores(grid, session.jobs))
        regions.append(
            pd.DataFrame({"model": label, "x": grid[:, 0], "y": grid[:, 1], "value": value})
        )
        if session.has_fair_test_rows(training.predictor.settings):
            scored = Scored.of("", "test", flat.predictor, points["test"], session.jobs)
            if found := scored.estimates([session.metric]).get(session.metric):
                scores[label] = found.value
    if not regions:
        return {}
    draft.tables["regions"] = pd.concat(regions)
    draft.tables["region_points"] = pd.concat(_points(*item) for item in points.items())
    return {"plane": [dataset.schema.features[at] for at in plane], "plane_scores": scores}


def _on_plane(session: Session, training: Training, plane: list[int], rows: Sample) -> Training:
    if plane == list(range(len(training.sample.levels))):
        return training
    settings = for_features(training.predictor.settings, len(plane))
    if session.config.search and settings.traits.is_forest and settings.trees > _FEWER_TREES:
        settings = settings.updated({"trees": _FEWER_TREES})
    return train(settings, rows, seed=session.config.seed, jobs=session.jobs)


def _points(split: str, sample: Sample) -> pd.DataFrame:
    points = {"x": sample.x[:, 0], "y": sample.x[:, 1], "value": sample.y, "split": split}
    return pd.DataFrame(points).take(np.flatnonzero(np.isfinite(sample.x).all(axis=1)))


def leading_plane(predictor: Predictor, sample: Sample, seed: int, jobs: int) -> list[int] | None:
    """The two numbers with more than two values that the model leans on most, if there are two."""
    rows = chosen_rows(sample, _RANKING_ROWS, seed)
    x = np.sort(sample.x[rows], axis=0)
    distinct = 1 + ((x[1:] != x[:-1]) & np.isfinite(x[1:])).sum(axis=0)
    numbers = np.flatnonzero((sample.levels == 0) & (distinct > 2))
    if len(numbers) > 2:
        sets = Sets.singles(x.shape[1])
        effects = permutation_effects(
            predictor, sample, rows, sets, repeats=1, seed=seed, jobs=jobs
        )
        numbers = numbers[np.argsort(-effects.importance(sample).value[numbers], kind="stable")]
    return sorted(numbers[:2].tolist()) if len(numbers) >= 2 else None


def grid_over(x: Floats) -> Floats:
    """(CELLS * CELLS, 2) Points that cover two columns."""
    return np.stack(np.meshgrid(*map(_side, x.T)), axis=-1).reshape(-1, 2)


def _extent(known: Floats) -> tuple[float, float]:
    """The range, less any few values so far out that they would squeeze the rest into a strip."""
    low, near_low, near_high, high = np.quantile(known, [0, 0.01, 0.99, 1])
    reach = (near_high - near_low) / 4 or np.inf
    return max(low, near_low - reach), min(high, near_high + reach)


def _side(column: Floats) -> Floats:
    known = column[np.isfinite(column)]
    low, high = _extent(known) if len(known) else (0.0, 0.0)
    margin = MARGIN * (high - low) or 0.5
    side = np.linspace(low - margin, high + margin, CELLS)
    # Rounded to a hundredth of a cell, so that the saved table stays small.
    return side.round(2 - int(np.floor(np.log10(side[-1] - side[0]) - np.log10(CELLS))))
