"""One trial of a sweep: a fit, and the scores of every setting that can be read from it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rfcli.arrays import Floats
from rfcli.data.folds import FoldPlan
from rfcli.data.sample import Sample
from rfcli.data.settings import SplitSettings
from rfcli.errors import InputError
from rfcli.evaluation.scoring import Scored, pooled
from rfcli.metrics.scores import score
from rfcli.models.ensemble import Ensemble
from rfcli.models.fitting import Training, train
from rfcli.models.settings import ModelSettings
from rfcli.randomness import derive_seed
from rfcli.tuning.depths import in_layers
from rfcli.tuning.plan import Trial

STABILITY = "stability"
"""The only measure of an anomaly search with no labels: how well two seeds' scores correlate."""


@dataclass(frozen=True)
class Bench:
    """What all the trials of a sweep share."""

    train: Sample
    test: Sample | None
    split: SplitSettings
    metrics: tuple[str, ...]
    """The first decides which setting is best."""


class Measure(NamedTuple):
    stage: int
    split: str
    metric: str
    value: float


Outcome = list[Measure] | str
"""A trial's measures, or why it failed."""


def attempt(
    trial: Trial,
    bench: Bench,
    jobs: int,
    fitted: Callable[[ModelSettings], Training] | None = None,
) -> Outcome:
    """Run a trial. `fitted` supplies its model where the caller may already have it."""
    try:
        if fitted is None:
            return _run(
                trial, bench, train(trial.settings, bench.train, seed=trial.seed, jobs=jobs)
            )
        return _run(trial, bench, fitted(trial.settings))
    except InputError as error:
        return error.text
    except Exception as error:  # one setting's failure must not cost the hours of the others
        return f"{type(error).__name__}: {error}"


def _run(trial: Trial, bench: Bench, training: Training) -> list[Measure]:
    if bench.metrics == (STABILITY,):
        return _stability(trial, training)
    parts = {"train": bench.train}
    if has_out_of_bag(trial.settings, bench.train):
        parts["oob"] = bench.train
    if bench.test is not None:
        parts["test"] = bench.test
    measures = [
        measure
        for stage, scored in _answers(trial, training, parts, bench.metrics)
        for measure in _measures(stage, scored, bench.metrics)
    ]
    if trial.cross_validate:
        for stage, scored in enumerate(_cross_validated(trial, bench, training.jobs)):
            measures += _measures(stage, scored, bench.metrics)
    return measures


def has_out_of_bag(settings: ModelSettings, sample: Sample) -> bool:
    """Whether a fit will leave rows out of its trees that it is fair to score."""
    if sample.group is not None and not settings.traits.is_forest:
        return False  # Only our own bags draw whole groups.
    leaves_out = (settings.bootstrap or settings.sample_fraction < 1) and settings.pruning != "cv"
    return settings.takes("bootstrap") and leaves_out and sample.time is None


def _answers(
    trial: Trial, training: Training, parts: dict[str, Sample], metrics: tuple[str, ...] = ()
) -> Iterator[tuple[int, Scored]]:
    """Each stage's answers on each part of the rows."""
    model = training.predictor.model
    needs_more = trial.settings.is_postprocessed or "integrated_brier" in metrics
    if isinstance(model, Ensemble) and not needs_more:
        for stage, split, scores in _staged(trial, model, parts, training.jobs):
            decisions = training.predictor.decide(scores)
            yield stage, Scored(trial.model, split, parts[split], scores, decisions)
        return
    for stage, settings in enumerate(trial.stages):
        own = _cut(training, settings)
        for split, sample in parts.items():
            if split != "oob":
                yield stage, Scored.of(trial.model, split, own.predictor, sample, own.jobs)
            elif scored := Scored.out_of_bag(trial.model, own, sample):
                yield stage, scored


def _staged(
    trial: Trial, model: Ensemble, parts: dict[str, Sample], jobs: int
) -> Iterator[tuple[int, str, Floats]]:
    stage_of = {(each.trees, each.max_depth): stage for stage, each in enumerate(trial.stages)}
    depths = list(dict.fromkeys(depth for _, depth in reversed(stage_of)))
    for layers in in_layers(model, depths):
        counts = sorted({trees for trees, depth in stage_of if depth in layers.depths})
        for split, sample in parts.items():
            for size, scores in layers.scores(sample.x, counts, jobs, out_of_bag=split == "oob"):
                if size in stage_of:
                    yield stage_of[size], split, scores


def _cut(training: Training, settings: ModelSettings) -> Training:
    """The first trees of a fit, with a calibrator, threshold or intervals of their own."""
    model = training.predictor.model
    if settings == training.predictor.settings or not isinstance(model, Ensemble):
        return training
    first = model.first(settings.trees)
    if settings.max_depth != training.predictor.settings.max_depth:
        first = first.cut(settings.max_depth)
    return train(settings, training.sample, seed=training.seed, jobs=training.jobs, model=first)


def _cross_validated(trial: Trial, bench: Bench, jobs: int) -> Iterator[Scored]:
    def answer(fitted: Sample, held: Sample) -> dict[int, Scored]:
        training = train(trial.settings, fitted, seed=trial.seed, jobs=jobs)
        return dict(_answers(trial, training, {"cv": held}, bench.metrics))

    folds = FoldPlan.of(bench.split).cross_fit(bench.train, answer)
    for stage in range(len(trial.stages)):
        yield pooled([(rows, stages[stage]) for rows, stages in folds], bench.train)


def _measures(stage: int, scored: Scored, metrics: tuple[str, ...]) -> list[Measure]:
    voted = scored.voted()
    sample = voted.sample
    found = score(
        sample.task, sample.truth, voted.scores, predicted=voted.predicted,
        positive=sample.positive, weight=sample.weight, names=metrics,
    )  # fmt: skip
    if scored.split == "oob":
        found["coverage"] = len(sample) / len(scored.sample)
    if voted.bounds is not None or voted.distribution is not None:
        found |= {name: each.value for name, each in voted.estimates().items()}
    return [
        Measure(stage, scored.split, name, float(value))
        for name, value in found.items()
        if np.isfinite(value)
    ]


def _stability(trial: Trial, training: Training) -> list[Measure]:
    twin = replace(trial, seed=derive_seed(trial.seed, "twin"))
    other = train(twin.settings, training.sample, seed=twin.seed, jobs=training.jobs)
    parts = {"train": training.sample}
    pairs = zip(_answers(trial, training, parts), _answers(twin, other, parts), strict=True)
    return [
        Measure(stage, "train", STABILITY, float(np.corrcoef(a.predicted, b.predicted)[0, 1]))
        for (stage, a), (_, b) in pairs
        if np.ptp(a.predicted) and np.ptp(b.predicted)
    ]
