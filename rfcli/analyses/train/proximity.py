"""The training rows as the forest sees them, each by the trees that left it out."""

import numpy as np
import pandas as pd

from rfcli.analyses.session import Session
from rfcli.arrays import Floats, Ints
from rfcli.data.sample import Sample
from rfcli.evaluation.tables import as_written
from rfcli.explain.effects import chosen_rows
from rfcli.io.writing import beside
from rfcli.models.ensemble import Ensemble
from rfcli.models.fitting import Training
from rfcli.models.neighbours import leaves_of
from rfcli.randomness import stream

MAPPED_ROWS = 5000
_AXES_TRACKED, _ITERATIONS = 6, 20


def proximity_table(session: Session, training: Training) -> pd.DataFrame:
    """The most outlying row first."""
    forest, sample, dataset = training.predictor.model, training.sample, session.dataset
    assert isinstance(forest, Ensemble)
    rows, place = chosen_rows(sample, MAPPED_ROWS, training.seed), np.full((len(sample), 2), np.nan)
    place[rows] = scaled(leaves_of(forest, sample.x, rows, out_of_bag=True), training.seed)
    scores = forest.out_of_bag(sample.x, session.jobs)
    table = pd.DataFrame({
        "row": sample.row, "actual": as_written(dataset.schema, sample.observed),
        "prediction": as_written(dataset.schema, sample.task.decide(scores, None, None)),
        "x": place[:, 0], "y": place[:, 1], "outlier": _outlier_scores(sample, scores),
    })  # fmt: skip
    for key, codes in sample.task.companions(sample.truth).items():
        table.insert(2, f"actual_{key}", codes.astype(int))
    order = np.argsort(-table["outlier"].to_numpy(), kind="stable")
    has_votes = ~np.isnan(scores[order, 0])
    return beside(table, dataset.ids(sample), at=1).take(order[has_votes])


def _outlier_scores(sample: Sample, scores: Floats) -> Floats:
    """The leaves have already summed the neighbours' weights by class, or averaged their values."""
    if sample.task.predicts_classes:
        return 1 - scores[np.arange(len(sample)), sample.y]
    return np.abs(sample.y - scores[:, 0]) / (sample.y.std() or 1)


def scaled(leaf: Ints, seed: int) -> Floats:
    """(rows, 2) Classical scaling of the proximities, by subspace iteration with no such matrix."""
    row, own = np.nonzero(leaf >= 0)[0], np.unique_inverse(leaf[leaf >= 0])[1]
    share = np.bincount(row)[row] ** -0.5

    def times_proximity(axes: Floats) -> Floats:
        of_leaves = (np.bincount(own, axis[row] * share) for axis in (axes - axes.mean(axis=0)).T)
        found = np.array([np.bincount(row, each[own] * share, len(leaf)) for each in of_leaves]).T
        return found - found.mean(axis=0)

    axes = stream(seed, "proximity map").normal(size=(len(leaf), _AXES_TRACKED))
    for _ in range(_ITERATIONS):
        axes = np.linalg.qr(times_proximity(axes))[0]
    spread, turn = np.linalg.eigh(axes.T @ times_proximity(axes))
    leading = (axes @ turn * np.sqrt(spread.clip(0)))[:, [-1, max(len(spread) - 2, 0)]]
    return leading * np.where((leading**3).sum(axis=0) < 0, -1, 1)
