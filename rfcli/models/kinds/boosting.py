"""Gradient boosting: each round's trees take a Newton step on what is still wrong.

The models of all folds grow in step, stop together, and are averaged. Arrays of scores are
(models, outputs, rows).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rfcli.arrays import Array, Floats
from rfcli.data.folds import FoldPlan, possible_folds
from rfcli.data.sample import Sample
from rfcli.data.splits import Split, holdout
from rfcli.memory import reuse_freed_memory
from rfcli.models.ensemble import Ensemble, Link, apply_link
from rfcli.models.kinds.forest import candidate_count, group_codes
from rfcli.models.model import VALIDATION_SHARE
from rfcli.models.settings import ModelSettings
from rfcli.parallel import Progress, stop_if_cancelled
from rfcli.trees.bags import Bags
from rfcli.trees.histogram.assembly import assemble
from rfcli.trees.histogram.bins import make_bins
from rfcli.trees.histogram.grower import GrownNodes, Growth, HistogramGrower
from rfcli.trees.ragged import equal_slices

_FEWEST_ROWS_TO_STOP_ON = 5
_LEAST_GAIN = 1e-4
"""The share of the held-out loss by which a round must beat the best so far."""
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
    reuse_freed_memory()
    loss, splits = _Loss(sample), _splits(settings, sample, seed)
    booster = _Booster(settings, loss, splits, seed)
    stopper = _Stopper(loss, splits, booster.raw) if splits else None
    rounds: list[list[GrownNodes]] = []
    while len(rounds) < settings.trees:
        stop_if_cancelled()
        rounds.append(booster.grow_round(len(rounds)))
        if progress:
            progress(len(rounds), settings.trees)
        if stopper and stopper.rounds_since_best(booster.raw) == settings.early_stopping:
            break
    rounds = rounds[: stopper.best_round] if stopper else rounds
    # Under time, the model that held the latest rows out only says when to stop.
    is_kept = np.arange(len(booster.raw)) >= (bool(splits) and sample.time is not None)
    per_round = is_kept.repeat(loss.outputs)
    batches = [batch for each in rounds for batch in each]
    trees = assemble(batches, booster.grower.bins, np.tile(per_round, len(rounds)), loss.outputs)
    trees.entry_value[:] *= loss.unit / is_kept.sum()
    return Ensemble(
        trees, loss.link, averages=False, offset=loss.start, per_round=int(per_round.sum()),
        validation=stopper.scores() if stopper else None,
    )  # fmt: skip


def _splits(settings: ModelSettings, sample: Sample, seed: int) -> list[Split]:
    """The rows that each model learns from and holds out; none if nothing stops them."""
    is_tiny = len(sample) < 5 * _FEWEST_ROWS_TO_STOP_ON or possible_folds(sample) < 2
    if settings.early_stopping is None or is_tiny:
        return []
    if settings.validation_fraction is None and sample.time is None:
        return FoldPlan(seed, settings.folds).splits(sample)
    share = settings.validation_fraction or VALIDATION_SHARE
    return [holdout(sample, max(share, _FEWEST_ROWS_TO_STOP_ON / len(sample)), seed % 2**32)]


@dataclass(frozen=True)
class _Loss:
    """Squared error for a quantity; else log loss, on one log-odds or on a score for each class."""

    sample: Sample

    @property
    def classes(self) -> int:
        return len(self.sample.classes) * self.sample.task.predicts_classes

    @property
    def outputs(self) -> int:
        return self.classes if self.classes > 2 else 1

    @property
    def link(self) -> Link:
        return "softmax" if self.classes > 2 else "logistic" if self.classes else "identity"

    @cached_property
    def weight(self) -> Array:
        """Averaging 1, so that its unit does not change the penalty's force."""
        weight = self.sample.weight_or_ones()
        return (weight / weight[weight > 0].mean()).astype(np.float32)

    @cached_property
    def start(self) -> Floats:
        """(outputs,)"""
        guess = self.sample.task.baseline(self.sample.y, self.sample.weight, self.classes)
        if not self.classes:
            return guess
        log_share = np.log(np.maximum(guess, 1e-12))
        return log_share if self.classes > 2 else np.diff(log_share)

    @cached_property
    def unit(self) -> float:
        """Of the scores while they grow, which single precision then holds in any units."""
        return 1.0 if self.classes else float(np.abs(self.sample.y - self.start).mean()) or 1.0

    @cached_property
    def origin(self) -> Floats:
        """(outputs,) What a growing score of 0 stands for."""
        return self.start * (not self.classes)

    @cached_property
    def target(self) -> Array:
        """(outputs, rows)"""
        if self.classes:
            return (self.sample.y == np.arange(self.classes)[-self.outputs :, None]).astype("f4")
        return ((self.sample.y - self.origin) / self.unit).astype(np.float32)[None]

    def expected(self, raw: Array) -> Array:
        """The probability or value of each output, which is the last axis but one."""
        if self.classes > 2:
            mass = np.exp(raw - raw.max(axis=-2, keepdims=True))
            return np.divide(mass, mass.sum(axis=-2, keepdims=True), out=mass)
        return 0.5 + 0.5 * np.tanh(0.5 * raw) if self.classes else raw

    def derivatives(self, raw: Array, weight: Array) -> tuple[Array, Array]:
        """The weighted gradient, pointing downhill, and curvature."""
        expected = self.expected(raw)
        curvature = expected * (1 - expected) * weight if self.classes else weight
        return (self.target - expected) * weight, curvature

    def step(self, newton: Floats, rate: float) -> Floats:
        if self.classes:
            newton = newton.clip(-_LARGEST_LOG_ODDS_STEP, _LARGEST_LOG_ODDS_STEP)
        # One of many class scores is redundant, which makes the plain step too long.
        return newton * (rate * (1 - 1 / self.classes) if self.classes > 2 else rate)


class _Booster:
    """The scores of every model on every row, and the next round's trees."""

    def __init__(
        self, settings: ModelSettings, loss: _Loss, splits: list[Split], seed: int
    ) -> None:
        sample, self.loss, self.rate = loss.sample, loss, settings.learning_rate
        growth = Growth(
            settings.max_depth, settings.min_samples_split, settings.min_samples_leaf,
            candidate_count(settings.max_features, sample), settings.penalty, settings.split_noise,
        )  # fmt: skip
        bins = make_bins(sample.x, sample.levels, settings.max_bins)
        self.grower = HistogramGrower(bins, growth, seed)
        self.bags = Bags(seed, len(sample), False, settings.sample_fraction, group_codes(sample))
        models = len(splits) + (not splits or sample.time is not None)
        self.weight = np.tile(loss.weight, (models, 1, 1))
        for own, (_, held) in zip(self.weight, splits, strict=False):
            own[:, held] = 0
        start = (loss.start - loss.origin).astype(np.float32)
        self.raw = np.tile(start[:, None], (models, 1, len(sample)))
        trees = models * loss.outputs
        self.batches = equal_slices(trees, -(-trees // self.grower.trees_at_once))

    def grow_round(self, number: int) -> list[GrownNodes]:
        weight, (models, outputs, rows) = self.weight, self.raw.shape
        if self.bags.leaves_rows_out:
            drawn = self.bags.counts(range(number * models, (number + 1) * models))
            weight = weight * drawn.astype(np.float32)[:, None]
        arrays = *self.loss.derivatives(self.raw, weight), (weight > 0).repeat(outputs, axis=1)
        by_tree, first = [each.reshape(-1, rows) for each in arrays], number * models * outputs
        return [self._grow(first, by_tree, batch) for batch in self.batches]

    def _grow(self, first_tree: int, arrays: list[Array], batch: slice) -> GrownNodes:
        nodes, leaf = self.grower.grow(first_tree + batch.start, *(a[batch] for a in arrays))
        step = self.loss.step(nodes.value, self.rate)
        self.raw.reshape(-1, leaf.shape[1])[batch] += step.astype("f4").take(leaf, mode="wrap")
        return nodes._replace(value=step)


class _Stopper:
    """Follows the squared error of all models together, each on the rows that it held out."""

    def __init__(self, loss: _Loss, splits: list[Split], raw: Array) -> None:
        self.loss, self.rows = loss, np.concatenate([held for _, held in splits])
        model = np.arange(len(splits)).repeat([len(held) for _, held in splits])
        self.cell = np.ravel_multi_index(
            (model, np.arange(loss.outputs)[:, None], self.rows), raw.shape
        )
        self.target, self.weight = loss.target[:, self.rows], loss.weight[self.rows]
        self.round = self.best_round = 0
        self.best_loss, self.best_raw = np.inf, raw.take(self.cell)

    def rounds_since_best(self, raw: Array) -> int:
        held, self.round = raw.take(self.cell), self.round + 1
        loss = float((np.square(self.target - self.loss.expected(held)) * self.weight).sum())
        if loss < self.best_loss * (1 - _LEAST_GAIN) or not self.best_round:
            self.best_loss, self.best_raw, self.best_round = loss, held, self.round
        return self.round - self.best_round

    def scores(self) -> Floats:
        """(rows, outputs) At the best round; NaN for the rows that no model held out."""
        loss = self.loss
        scores = np.full((len(loss.sample), loss.sample.outputs), np.nan)
        raw = loss.origin + loss.unit * self.best_raw.T.astype(np.float64)
        scores[self.rows] = apply_link(loss.link, raw)
        return scores
