"""Permutation importance of a whole model on given rows, by any metric."""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np

from rfcli.arrays import Floats, Ints
from rfcli.data.sample import Sample
from rfcli.errors import InputError
from rfcli.explain.effects import Effects
from rfcli.explain.losses import ROW_LOSSES
from rfcli.explain.rerouting import MAX_DONORS, Sets
from rfcli.explain.swaps import Swapper
from rfcli.metrics.names import higher_is_better
from rfcli.metrics.scores import estimates
from rfcli.models.predictor import Predictor
from rfcli.parallel import Progress, ordered_map
from rfcli.randomness import stream

UNUSUAL_SHARE = 0.05
"""Without a target, importance is measured on this share of rows: the most unusual."""

_ROWS_AT_ONCE = 2560
_FEWEST_TO_DIVIDE = 500
_SCORES_AT_ONCE = 1 << 23


def permutation_effects(
    predictor: Predictor,
    sample: Sample,
    rows: Ints,
    sets: Sets,
    *,
    repeats: int,
    seed: int,
    jobs: int,
    metric: str | None = None,
    progress: Progress | None = None,
    stand_ins: Floats | None = None,
) -> Effects:
    """How much each of `rows`, which are in random order, suffers when a set is shuffled."""
    metric, sample = metric or sample.task.row_loss, sample.take(rows)
    step = min(repeats, MAX_DONORS)
    width = max(1, _SCORES_AT_ONCE // (len(sample) * step * sample.outputs))
    passes = list(product(range(0, repeats, step), range(0, sets.count, width)))
    rise = np.zeros((sets.count, len(sample)))
    for done, (repeat, first) in enumerate(passes):
        swapper = Swapper(predictor, sets.part(first, first + width))
        shuffles = range(repeat, min(repeat + step, repeats))
        blocks = []
        for block, share_done in _shuffled_blocks(
            swapper, sample.x, shuffles, seed, jobs, stand_ins
        ):
            blocks.append(block)
            if progress:
                progress(round(100 * (done + share_done)), 100 * len(passes))
        scores = np.concatenate(blocks)
        rise[first : first + width] += _summed_rises(predictor, sample, scores, metric)
    kept = most_unusual(scores[:, 0, -1, 0]) if metric == "anomaly_score" else slice(None)
    loss = (
        None if metric == "anomaly_score" else _losses(predictor, sample, scores[:, 0, -1], metric)
    )
    return Effects(rise[:, kept] / repeats, rows[kept], loss)


def _losses(predictor: Predictor, sample: Sample, scores: Floats, metric: str) -> Floats:
    """(rows,) For a score such as accuracy, the loss is what it falls short of 1."""
    if _has_row_losses(predictor, metric):
        return ROW_LOSSES[metric](scores, np.arange(len(scores)), sample.y)
    return _as_row_losses(predictor, sample, scores, metric) + higher_is_better(metric)


def _has_row_losses(predictor: Predictor, metric: str) -> bool:
    return metric in ROW_LOSSES and (metric != "accuracy" or predictor.threshold is None)


def _shuffled_blocks(
    swapper: Swapper, x: Floats, shuffles: range, seed: int, jobs: int, stand_ins: Floats | None
) -> Iterator[tuple[Floats, float]]:
    """Each block is a random sample of the rows, so it is enough to shuffle within it."""
    # An even count, and one that does not depend on the jobs, so that the shuffles do not either.
    count = 2 * math.ceil(len(x) / (2 * _ROWS_AT_ONCE)) if len(x) >= _FEWEST_TO_DIVIDE else 1
    blocks = np.array_split(np.arange(len(x)), count)

    def shuffled(index: int) -> tuple[Floats, float]:
        rows, own, done = len(blocks[index]), x[blocks[index]], (index + 1) / len(blocks)
        if stand_ins is not None:
            given = stand_ins[np.ix_(np.array(shuffles) % len(stand_ins), blocks[index])]
            donors = rows + np.arange(len(given) * rows).reshape(-1, rows)
            return swapper.scores(np.vstack([own, *given]), donors), done
        turns = stream(seed, "row shuffles", index, shuffles.start)
        donors = (np.arange(rows) + turns.integers(1, max(rows, 2), (len(shuffles), 1))) % rows
        return swapper.scores(own, donors), done

    return ordered_map(shuffled, range(len(blocks)), jobs)


def _summed_rises(predictor: Predictor, sample: Sample, scores: Floats, metric: str) -> Floats:
    """(sets, rows) from a `Swapper`'s scores, summed over the shuffles."""
    if _has_row_losses(predictor, metric):
        answer = np.arange(scores[..., 0].size).reshape(scores.shape[:3])
        answers = scores.reshape(answer.size, -1)
        loss = ROW_LOSSES[metric](answers, answer, sample.y[:, None, None])
        return (loss[..., :-1] - loss[..., -1:]).sum(axis=1).T
    own = scores[:, 0, -1]
    own_loss = _as_row_losses(predictor, sample, own, metric)
    rise = np.zeros((scores.shape[2] - 1, len(sample)))
    changed = (scores != own[:, None, None]).any(axis=(0, 3))
    for shuffle, index in np.argwhere(changed[:, :-1]):
        rise[index] += (
            _as_row_losses(predictor, sample, scores[:, shuffle, index], metric) - own_loss
        )
    return rise


def _as_row_losses(predictor: Predictor, sample: Sample, scores: Floats, metric: str) -> Floats:
    """(rows,) Pseudo-values: their mean is the metric, and their spread its standard error.

    They let a metric such as ROC-AUC, which no single row has, be treated as a mean over rows.
    """
    weight = sample.weight_or_ones()
    predicted = predictor.decide(scores) if sample.task.predicts_classes else None
    found = estimates(
        sample.task, sample.truth, scores,
        predicted=predicted, positive=sample.positive, weight=weight, names=[metric],
    )[metric]  # fmt: skip
    if np.isnan(found.value):
        raise InputError.of("ranking.undefined", metric=metric)
    values = found.value + found.influence() * (weight.sum() / weight)
    return -values if higher_is_better(metric) else values


def most_unusual(score: Floats) -> Ints:
    """The positions of the highest anomaly scores, highest first."""
    return np.argsort(-score, kind="stable")[: max(10, round(UNUSUAL_SHARE * len(score)))]
