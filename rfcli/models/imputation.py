"""Filling blanks by iterated forests, after missForest (Stekhoven and Bühlmann, 2012)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rfcli.arrays import Floats, Ints
from rfcli.data.sample import Sample
from rfcli.models.kinds.forest import grow_forest
from rfcli.models.model import has_scores
from rfcli.models.settings import ModelSettings
from rfcli.parallel import Progress
from rfcli.randomness import derive_seed
from rfcli.task import CLASSIFICATION, REGRESSION

MAX_ROUNDS = 10
_SETTLED = 0.8
"""Once a round moves the fillings by this share of the last one's move, the rest is noise."""


@dataclass(frozen=True)
class Imputation:
    x: Floats
    errors: dict[int, tuple[float, float]]
    """By feature, the out-of-bag RMSE or share of wrong levels; then the mean's or the mode's."""
    rounds: int


def impute(
    x: Floats,
    levels: Ints,
    features: Sequence[int],
    settings: ModelSettings,
    *,
    seed: int,
    jobs: int,
    progress: Progress | None = None,
    group: Ints | None = None,
) -> Imputation:
    """Fill these `features`, the fullest first. Trees route blanks, so no first guess is needed."""
    filled, blank = np.array(x, order="F"), np.isnan(x)
    order = sorted(features, key=lambda feature: blank[:, feature].sum())
    errors: dict[int, tuple[float, float]] = {}
    rounds, last_move = 0, np.inf
    # A lone feature would learn from the same values in every round.
    most = MAX_ROUNDS if len(order) > 1 else len(order)
    for rounds in range(1, most + 1):
        move = 0.0
        for done, feature in enumerate(order, (rounds - 1) * len(order) + 1):
            rows, others = blank[:, feature], np.delete(filled, feature, axis=1)
            known = _sample(others, x[:, feature], levels, feature)
            if group is not None:  # Or a row's copies would vouch for its error.
                known = replace(known, group=group[np.isfinite(x[:, feature])])
            own_seed = derive_seed(seed, "impute", feature, rounds)
            forest = grow_forest(settings, known, seed=own_seed, jobs=jobs)
            guess = known.task.decide(forest.predict(others[rows], jobs), None, None)
            if rounds == 1:  # Later, the other fillings have seen this feature and give it away.
                errors[feature] = _errors(known, forest.out_of_bag(known.x, jobs))
            else:
                before, scale = filled[rows, feature], errors[feature][1] or 1.0
                move += rows.sum() * _loss(known, guess, before, scale)
                # Going halfway pools the rounds' trees, and keeps fillings from chasing each other.
                guess = guess if known.classes else (guess + before) / 2
            filled[rows, feature] = guess
            if progress:
                progress(done, most * len(order))
        if rounds > 1:
            if not 0 < move < _SETTLED * last_move:
                break
            last_move = move
    return Imputation(filled, errors, rounds)


def _sample(others: Floats, y: Floats, levels: Ints, feature: int) -> Sample:
    """The rows that have the feature, with it as their target."""
    rows, rest = np.isfinite(y), np.delete(levels, feature)
    if not levels[feature]:
        return Sample(others[rows], rest, REGRESSION, y[rows])
    classes = tuple(map(str, range(levels[feature])))
    return Sample(others[rows], rest, CLASSIFICATION, y[rows].astype(np.intp), classes)


def _loss(sample: Sample, one: Floats, other: Floats, scale: float = 1.0) -> float:
    return float(np.mean(one != other if sample.classes else np.square((one - other) / scale)))


def _errors(sample: Sample, scores: Floats) -> tuple[float, float]:
    task, power = sample.task, 1 if sample.classes else 0.5
    plain = task.baseline(sample.y, None, len(sample.classes))[None]
    baseline = _loss(sample, task.decide(plain, None, None), sample.y) ** power
    if not (voted := has_scores(scores)).any():
        return np.nan, baseline
    return _loss(sample, task.decide(scores[voted], None, None), sample.y[voted]) ** power, baseline
