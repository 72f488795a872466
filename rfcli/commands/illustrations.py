"""The tables behind the pictures of models: decision regions, and a single tree with its rules."""

import numpy as np
import pandas as pd

from rfcli.commands.job import Job
from rfcli.data.names import find_name
from rfcli.data.sample import Sample
from rfcli.errors import InputError
from rfcli.evaluation.scoring import Scored
from rfcli.explain.effects import chosen_rows
from rfcli.explain.narrowing import for_features, with_features
from rfcli.explain.regions import grid_over, leading_plane
from rfcli.explain.rules import Reading
from rfcli.models.ensemble import Ensemble
from rfcli.models.fitting import Training, train
from rfcli.runs.folder import RunFolder
from rfcli.text import quoted, visible

PLANE_ROWS = 2000
"""The most rows that a picture's model is fitted on, and the most it is scored on."""


def write_illustrations(job: Job, folder: RunFolder, trainings: dict[str, Training]) -> None:
    _write_trees(job, folder, trainings)
    plane = _plane(job, trainings[job.config.model.label])
    if plane is not None:
        _write_regions(job, folder, trainings, plane)


def _write_trees(job: Job, folder: RunFolder, trainings: dict[str, Training]) -> None:
    readings = {
        label: Reading(model, job.dataset.schema, training.sample.x)
        for label, training in trainings.items()
        if training.predictor.settings.kind == "tree"
        and isinstance(model := training.predictor.model, Ensemble)
    }
    if not readings:
        return
    nodes = [{"model": label} | node for label, each in readings.items() for node in each.nodes()]
    folder.write_table("tree", pd.DataFrame(nodes).astype({"parent": "Int64"}))
    sections = [f"# {label}\n\n{reading.rules()}" for label, reading in readings.items()]
    folder.write_text("rules.txt", visible("\n".join(sections)))


def _plane(job: Job, main: Training) -> list[int] | None:
    wanted, schema = job.config.figures.plane, job.dataset.schema
    if wanted == "auto":
        return leading_plane(main.predictor, job.dataset.train, job.config.seed, job.jobs)
    names = [find_name(name, schema.features, "figures.plane", "feature") for name in wanted]
    plane = [schema.features.index(name) for name in names]
    for feature, name in zip(plane, names, strict=True):
        if schema.level_names[feature]:
            raise InputError(f"figures.plane: {quoted(name)} is a category. Name two numbers.")
    return plane


def _write_regions(
    job: Job, folder: RunFolder, trainings: dict[str, Training], plane: list[int]
) -> None:
    dataset, seed = job.dataset, job.config.seed
    points = {
        split: with_features(sample.take(np.sort(chosen_rows(sample, PLANE_ROWS, seed))), plane)
        for split, sample in (("train", dataset.train), ("test", dataset.test))
        if sample is not None
    }
    grid = grid_over(np.vstack([sample.x for sample in points.values()]))
    regions, scores = [], {}
    for label, training in trainings.items():
        try:
            flat = _on_plane(job, training, plane, points["train"])
        except InputError as error:  # Two features can be too few for a model that all would fit.
            job.warn(f"No decision regions for {label}: {error}")
            continue
        value = flat.predictor.decide(flat.predictor.scores(grid, job.jobs))
        regions.append(
            pd.DataFrame({"model": label, "x": grid[:, 0], "y": grid[:, 1], "value": value})
        )
        if job.has_fair_test_rows(training.predictor.settings):
            scored = Scored.of("", "test", flat.predictor, points["test"], job.jobs)
            if found := scored.estimates([job.metric]).get(job.metric):
                scores[label] = found.value
    if not regions:
        return
    folder.write_table("regions", pd.concat(regions))
    folder.write_table("region_points", pd.concat(_points(*item) for item in points.items()))
    folder.facts["plane"] = [dataset.schema.features[feature] for feature in plane]
    folder.facts["plane_scores"] = scores


def _on_plane(job: Job, training: Training, plane: list[int], rows: Sample) -> Training:
    if plane == list(range(len(training.sample.levels))):
        return training
    settings = for_features(training.predictor.settings, len(plane))
    return train(settings, rows, seed=job.config.seed, jobs=job.jobs)


def _points(split: str, sample: Sample) -> pd.DataFrame:
    points = {"x": sample.x[:, 0], "y": sample.x[:, 1], "value": sample.y, "split": split}
    return pd.DataFrame(points).take(np.flatnonzero(np.isfinite(sample.x).all(axis=1)))
