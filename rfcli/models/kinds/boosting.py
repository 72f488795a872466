"""Gradient boosting: each round's trees take a Newton step on what is still wrong."""

from dataclasses import dataclass, replace

import numpy as np

from rfcli.arrays import Floats
from rfcli.data.sample import Sample
from rfcli.data.splits import holdout
from rfcli.models.ensemble import Ensemble, Link, apply_link
from rfcli.models.kinds.forest import group_codes, grower_for
from rfcli.models.settings import ModelSettings
from rfcli.parallel import Progress
from rfcli.trees.bags import Bags
from rfcli.trees.grow.forest import ForestBuilder
from rfcli.trees.predict.routing import reached_leaves
from rfcli.trees.ragged import narrowed
from rfcli.trees.response import Response
from rfcli.trees.trees import Trees, join

_FEWEST_ROWS_TO_STOP_ON = 5
_LARGEST_LOG_ODDS_STEP = 20.0
"""A nearly pure leaf has almost no curvature, and an unbounded step there would never heal."""


def fit_boosting(
    settings: ModelSettings,
    sample: Sample,
    *,
    seed: int,
    jobs: int,
    progress: Progress | None = None,
) -> Ensemble:
    train, held_out = _hold_out(settings, sample, seed)
    loss = _Loss(len(sample.classes) if sample.task.predicts_classes else 0)
    grower = grower_for(settings, train, seed, jobs)
    bags = Bags(seed, len(train), False, settings.sample_fraction, group_codes(train))
    start = loss.start(train)
    raw, per_round = np.tile(start, (len(train), 1)), len(start)
    stopper = None if held_out is None else _Stopper(loss, held_out, start)
    rounds: list[Trees] = []
    for number in range(settings.trees):
        numbers = range(number * per_round, (number + 1) * per_round)
        trees = ForestBuilder(grower, loss.target(train, raw), bags, train.weight, numbers).grow(
            jobs
        )
        raw += _outputs(step := loss.step(trees, settings.learning_rate), train.x)
        rounds.append(step)
        if progress:
            progress(number + 1, settings.trees)
        if stopper and stopper.rounds_since_best(step) == settings.early_stopping:
            break
    kept = rounds[: stopper.best_round] if stopper else rounds
    return Ensemble(join(kept), loss.link, averages=False, offset=start, per_round=per_round)


def _outputs(step: Trees, x: Floats) -> Floats:
    """(rows, trees) A round has one tree for each output."""
    return step.entry_value.take(reached_leaves(step, x)).T


def _hold_out(settings: ModelSettings, sample: Sample, seed: int) -> tuple[Sample, Sample | None]:
    if settings.early_stopping is None or len(sample) < 5 * _FEWEST_ROWS_TO_STOP_ON:
        return sample, None
    share = max(settings.validation_fraction, _FEWEST_ROWS_TO_STOP_ON / len(sample))
    train, held_out = holdout(sample, share, seed % 2**32)
    return sample.take(train), sample.take(held_out)


@dataclass(frozen=True)
class _Loss:
    """Squared error for 0 classes; else log loss, on one log-odds for two or a score for each."""

    classes: int

    @property
    def link(self) -> Link:
        return "softmax" if self.classes > 2 else "logistic" if self.classes else "identity"

    def start(self, sample: Sample) -> Floats:
        if not self.classes:
            return np.array([np.average(sample.y, weights=sample.weight)])
        total = np.bincount(sample.y, sample.weight, self.classes)
        log_share = np.log(np.maximum(total / total.sum(), 1e-12))
        return log_share if self.classes > 2 else np.diff(log_share)

    def target(self, sample: Sample, raw: Floats) -> Response:
        if not self.classes:
            return Response(sample.y - raw[:, 0])
        modelled = np.arange(self.classes)[-raw.shape[1] :]
        chance = np.ascontiguousarray(apply_link(self.link, raw).T[modelled])
        return Response((sample.y == modelled[:, None]) - chance, curvature=chance * (1 - chance))

    def step(self, trees: Trees, rate: float) -> Trees:
        """Shrink the leaves, and send each tree's output to its own class."""
        value = trees.entry_value
        if self.classes:
            value = value.clip(-_LARGEST_LOG_ODDS_STEP, _LARGEST_LOG_ODDS_STEP)
        if self.classes > 2:
            # One of the class scores is redundant, which makes the plain step too long.
            rate *= (self.classes - 1) / self.classes
        output = narrowed(np.arange(len(trees))).repeat(np.diff(trees.first_leaf))
        return replace(trees, outputs=len(trees), entry_output=output, entry_value=value * rate)

    def total(self, sample: Sample, raw: Floats) -> float:
        if self.classes:
            chance = apply_link(self.link, raw)[np.arange(len(raw)), sample.y]
            losses = -np.log(np.maximum(chance, 1e-15))
        else:
            losses = (sample.y - raw[:, 0]) ** 2
        return float(losses.sum() if sample.weight is None else (losses * sample.weight).sum())


class _Stopper:
    """Follows the loss on the held-out rows."""

    def __init__(self, loss: _Loss, held_out: Sample, start: Floats) -> None:
        self.loss, self.held_out = loss, held_out
        self.raw = np.tile(start, (len(held_out), 1))
        self.losses: list[float] = []

    @property
    def best_round(self) -> int:
        return int(np.argmin(self.losses)) + 1

    def rounds_since_best(self, step: Trees) -> int:
        self.raw += _outputs(step, self.held_out.x)
        self.losses.append(self.loss.total(self.held_out, self.raw))
        return len(self.losses) - self.best_round
