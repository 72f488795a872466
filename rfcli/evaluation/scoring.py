"""A model's answers on some rows, or pooled over folds, ready to be scored."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from rfcli.arrays import Array, Bools, Floats, Ints
from rfcli.data.folds import FoldPlan, in_row_order
from rfcli.data.sample import Sample
from rfcli.metrics.estimate import Estimate, average, mean_of, undefined
from rfcli.metrics.names import BASELINE, OF_RANKINGS
from rfcli.metrics.scores import estimates
from rfcli.models.distributions.distribution import Distribution, Predicted
from rfcli.models.model import has_scores
from rfcli.models.predictor import Predictor
from rfcli.parallel import Progress

if TYPE_CHECKING:
    from rfcli.models.fitting import Training
    from rfcli.models.predictor import Predictor


@dataclass(frozen=True)
class Scored:
    model: str
    split: str
    sample: Sample
    scores: Floats
    """(rows, outputs). NaN marks a row with no answer, such as one that was in every bag."""
    predicted: Array
    bounds: tuple[Floats, Floats] | None = None
    raw: Floats | None = None
    """The scores before calibration, where there is any."""
    repeats: tuple[Scored, ...] = ()
    """Where these are the answers of several repeats, one after another, each of them."""
    distribution: Floats | None = None
    """(rows, points) The task's distribution, such as quantiles at these levels."""
    points: tuple[float, ...] = ()
    period: Ints | None = None
    """(rows,) Each row's fold, where folds run forward in time."""

    @classmethod
    def of(cls, model: str, split: str, predictor: Predictor, sample: Sample, jobs: int) -> Scored:
        scores = predictor.scores(sample.x, jobs)
        scored = cls(
            model, split, sample, scores, predictor.decide(scores),
            distribution=predictor.distribution(sample.x, jobs), points=predictor.points,
        )  # fmt: skip
        if split == "train":  # The widths and the calibrator were fitted on these rows.
            return scored
        raw = None if predictor.calibrator is None else predictor.model.predict(sample.x, jobs)
        return replace(scored, bounds=predictor.bounds(sample.x, scores, jobs), raw=raw)

    @classmethod
    def out_of_bag(cls, model: str, training: Training, sample: Sample) -> Scored | None:
        scores, predicted = training.out_of_bag, training.out_of_bag_decisions
        if scores is None or predicted is None:
            return None
        predictor = training.predictor
        return cls(
            model, "oob", sample, scores, predicted,
            raw=None if predictor.calibrator is None else training.raw_out_of_bag,
            distribution=training.out_of_bag_distribution, points=predictor.points,
        )  # fmt: skip

    @classmethod
    def guessing(
        cls, model: str, split: str, train: Sample, sample: Sample, points: tuple[float, ...] = ()
    ) -> Scored:
        guess = train.task.baseline(train.y, train.weight, len(train.classes))
        scores = np.tile(guess, (len(sample), 1))
        scored = cls(model, split, sample, scores, train.task.decide(scores, None, None))
        if not points:
            return scored
        shared = Distribution.of(train.task).baseline(train, points)
        return replace(scored, distribution=np.tile(shared, (len(sample), 1)), points=points)

    @property
    def answered(self) -> Bools:
        return has_scores(self.scores)

    def voted(self) -> Scored:
        return self.keep(self.answered)

    def keep(self, rows: Bools) -> Scored:
        if rows.all():
            return self
        # Scoring needs no features, and copying them would double a large table.
        sample = replace(self.sample, x=self.sample.x[:, :0]).take(rows)
        bounds = self.bounds and (self.bounds[0][rows], self.bounds[1][rows])
        raw = None if self.raw is None else self.raw[rows]
        distribution = None if self.distribution is None else self.distribution[rows]
        return Scored(
            self.model, self.split, sample, self.scores[rows], self.predicted[rows], bounds, raw,
            distribution=distribution, points=self.points,
            period=None if self.period is None else self.period[rows],
        )  # fmt: skip

    def estimates(self, extra: Iterable[str] = ()) -> dict[str, Estimate]:
        """The task's metrics and any extra ones, without those that these rows leave undefined."""
        sample = self.sample
        found = estimates(
            sample.task,
            sample.truth,
            self.scores,
            predicted=self.predicted if sample.task.predicts_classes else None,
            positive=sample.positive,
            weight=sample.weight,
            names=(*sample.task.metrics, *["specificity"] * sample.has_two_classes, *extra),
        )
        if self.period is not None:
            found |= self._within_periods([name for name in found if name in OF_RANKINGS])
        if self.bounds is not None:
            low, high = self.bounds
            inside = (low <= sample.y) & (sample.y <= high)
            found["interval_coverage"] = mean_of(inside, sample.weight)
            found["interval_width"] = mean_of(high - low, sample.weight)
        if self.distribution is not None:
            found |= Distribution.of(sample.task).estimates(self.with_distribution())
        return {name: found[name] for name in found if not np.isnan(found[name].value)}

    def _within_periods(self, names: list[str]) -> dict[str, Estimate]:
        """Each fold's model knows its own era's level, so pairs across folds would flatter it."""
        sample = self.sample
        parts: dict[str, list[Estimate]] = {name: [] for name in names}
        for period in np.unique(np.asarray(self.period)):
            rows = self.period == period
            found = estimates(
                sample.task, sample.truth[rows], self.scores[rows], positive=sample.positive,
                weight=sample.weight_or_ones()[rows], names=names,
            )  # fmt: skip
            for name, own in found.items():
                parts[name] += [own.among(rows)] * (not np.isnan(own.value))
        return {
            name: average(own) if own else undefined(len(sample)) for name, own in parts.items()
        }

    def with_distribution(self) -> Predicted:
        assert self.distribution is not None
        return Predicted(self.sample, self.scores[:, 0], self.distribution, self.points)


def baselines(train: Sample, scored: Iterable[Scored]) -> list[Scored]:
    """Guessing, on each held-out split that some model was scored on."""
    held_out = [part for part in scored if part.split != "train"]
    by_split = {part.split: part for part in held_out}
    guesses = []
    for split, part in by_split.items() if train.task.is_supervised else ():
        guess = Scored.guessing(BASELINE, split, train, part.sample, held_out[0].points)
        if split == "cv":  # Folds that run forward in time never test the earliest rows.
            guess = replace(guess, scores=guess.scores + 0 * part.scores, period=part.period)
        guesses.append(guess)
    return guesses


def cross_validate(
    answer: Callable[[Sample, Sample], Sequence[Scored]],
    sample: Sample,
    plans: Sequence[FoldPlan],
    progress: Progress | None = None,
    each: Callable[..., Iterable[Sequence[Scored]]] = map,
) -> list[Scored]:
    """Some models' answers for rows that they never saw. With times, the earliest have none."""
    by_plan = []
    for number, plan in enumerate(plans):
        step = partial(_overall, progress, number, len(plans)) if progress else None
        rows, folds = zip(*plan.cross_fit(sample, answer, step, each), strict=True)
        by_plan.append(
            [pooled(list(zip(rows, own, strict=True)), sample) for own in zip(*folds, strict=True)]
        )
    return [_stacked(repeats) for repeats in zip(*by_plan, strict=True)]


def _overall(progress: Progress, plan: int, plans: int, done: int, folds: int) -> None:
    progress(plan * folds + done, plans * folds)


def _stacked(repeats: Sequence[Scored]) -> Scored:
    """A row's answers form a group, so no number of repeats counts as more rows than there are."""
    if len(repeats) == 1:
        return repeats[0]
    sample, answered = repeats[0].sample, [np.flatnonzero(each.answered) for each in repeats]
    unit = np.arange(len(sample)) if sample.group is None else sample.group
    stacked = replace(sample, x=sample.x[:, :0], group=unit).take(np.concatenate(answered))
    places = np.split(np.arange(len(stacked)), np.cumsum([len(rows) for rows in answered])[:-1])
    parts = list(zip(places, (each.voted() for each in repeats), strict=True))
    return replace(pooled(parts, stacked), repeats=tuple(repeats))


def pooled(folds: Sequence[tuple[Ints, Scored]], sample: Sample) -> Scored:
    """The folds' answers in the sample's order."""

    def gather(field: Callable[[Scored], Array], blank: float = np.nan) -> Array:
        return in_row_order([(rows, field(part)) for rows, part in folds], len(sample), blank)

    parts, bounds, raw = [part for _, part in folds], None, None
    if all(part.bounds for part in parts):
        low, high = gather(lambda part: np.column_stack(part.bounds or ())).T
        bounds = low, high
    if any(part.raw is not None for part in parts):
        raw = gather(lambda part: part.scores if part.raw is None else part.raw)
    scores, predicted = gather(lambda part: part.scores), gather(lambda part: part.predicted, 0)
    whole = Scored(parts[0].model, "cv", sample, scores, predicted, bounds, raw)
    if sample.time is not None:
        numbered = [(rows, np.full(len(rows), at)) for at, (rows, _) in enumerate(folds)]
        whole = replace(whole, period=in_row_order(numbered, len(sample), -1))
    if parts[0].distribution is None:
        return whole
    distribution = gather(lambda part: np.asarray(part.distribution))
    return replace(whole, distribution=distribution, points=parts[0].points)
