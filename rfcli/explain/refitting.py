"""Learning anew: for p-values, and in folds that may each choose their own features."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rfcli.arrays import Floats, Ints
from rfcli.data.folds import FoldPlan
from rfcli.data.sample import Sample
from rfcli.data.splits import Split, holdout
from rfcli.evaluation.scoring import Scored, pooled
from rfcli.explain.effects import chosen_rows
from rfcli.explain.losses import ROW_LOSSES
from rfcli.explain.narrowing import for_features, with_features
from rfcli.explain.out_of_bag import per_tree_effects
from rfcli.explain.permutation import permutation_effects
from rfcli.explain.rerouting import Sets
from rfcli.models.ensemble import Ensemble
from rfcli.models.fits import Fits
from rfcli.models.fitting import Training
from rfcli.models.model import has_scores
from rfcli.parallel import Progress
from rfcli.randomness import derive_seed, stream
from rfcli.trees.ragged import starts_of
from rfcli.tuning.nested import Learner
from rfcli.tuning.trials import has_out_of_bag
from rfcli.workers import shared_map

HELD_OUT_SHARE = 0.25
_SECONDS = 10.0
"""Any of these jobs is worth starting the workers for."""


def null_distribution(
    learner: Learner, sample: Sample, count: int, jobs: int, progress: Progress | None = None
) -> Floats:
    """(1 + count, features + 1) Importances and the negated loss: as they are, then shuffled."""
    found = []
    for row in shared_map(partial(_statistics, learner, sample), range(1 + count), jobs, _SECONDS):
        found.append(row)
        if progress:
            progress(len(found), 1 + count)
    return np.array(found)


def p_values(values: Floats) -> Floats:
    """Of the first row of `values` (1 + shuffles, tests), against the others.

    A value that beats all of its own shuffles is placed among every test's, each in its own
    standard units. So many features reach a far smaller p than one over the shuffles.
    """
    exact = (values >= values[0]).mean(axis=0)
    # Half shared, or a signal would inflate its own unit and a rarely used feature have none.
    spread = np.sqrt((values.var(axis=0) + np.median(values.var(axis=0))) / 2)
    standard = (values - values.mean(axis=0)) / np.where(spread > 0, spread, 1)
    pool = np.sort(standard[1:], axis=None)
    placed = (1 + len(pool) - pool.searchsorted(standard[0])) / (1 + len(pool))
    return np.where(exact * len(values) < 1.5, np.minimum(exact, placed), exact)


def q_values(p: Floats) -> Floats:
    """The false discovery rate at which each would be called (Benjamini and Hochberg)."""
    order, q = np.argsort(-p, kind="stable"), np.empty(len(p))
    q[order] = np.minimum.accumulate(p[order] * len(p) / np.arange(len(p), 0, -1))
    return q


def shuffled_target(sample: Sample, random: np.random.Generator) -> Sample:
    """What ties targets together must stay: a series is rotated, and groups trade places whole."""
    rows = len(sample)
    if sample.time is not None:
        order = sample.time.argsort(kind="stable")
        donor = np.roll(order, random.integers(rows // 20 + 1, rows - rows // 20))
    else:
        group = np.arange(rows) if sample.group is None else np.unique_inverse(sample.group)[1]
        order, size = group.argsort(kind="stable"), np.bincount(group)
        start, giver = starts_of(size), random.permutation(len(size)).repeat(size)
        # A group that is larger than its giver goes round the giver's rows again.
        donor = order[start[giver] + (np.arange(rows) - start.repeat(size)) % size[giver]]
    source, weight = donor[order.argsort()], sample.weight
    if weight is not None and _is_by_class(weight, sample):
        weight = weight[source]
    return replace(sample, weight=weight).with_truth(sample.truth[source])


def _is_by_class(weight: Floats, sample: Sample) -> bool:
    """Such weights belong to the targets. Any others stay with the features."""
    pairs = np.unique(np.column_stack([sample.y, weight]), axis=0)
    return sample.task.has_labels and len(pairs) == len(np.unique(sample.y))


def _statistics(learner: Learner, sample: Sample, number: int) -> Floats:
    if number:
        sample = shuffled_target(sample, stream(learner.seed, "targets", number))
    learner = replace(
        learner, seed=derive_seed(learner.seed, "null", number) if number else learner.seed
    )
    importance, training, held = _measured(learner, sample, 1)
    scores = training.raw_out_of_bag if held is sample else training.predictor.scores(held.x)
    assert scores is not None
    loss = ROW_LOSSES[sample.task.row_loss](scores, np.arange(len(held)), held.y)
    known = has_scores(scores)
    return np.r_[importance, -np.average(loss[known], weights=held.weight_or_ones()[known])]


def _measured(learner: Learner, sample: Sample, jobs: int) -> tuple[Floats, Training, Sample]:
    """Permutation importance, with the model and the rows behind it: out of bag, or one split."""
    settings, seed, fitted, held = learner.settings, learner.seed, sample, sample
    if not (settings.traits.is_forest and has_out_of_bag(settings, sample)):
        fitted, held = map(sample.take, holdout(sample, HELD_OUT_SHARE, seed))
    training, rows, sets = (
        learner(fitted, jobs),
        chosen_rows(held, "auto", seed),
        Sets.singles(len(sample.levels)),
    )
    model = training.predictor.model
    if held is sample and isinstance(model, Ensemble):
        effects = per_tree_effects(model, held, rows, sets, repeats=1, seed=seed, jobs=jobs)
    else:
        effects = permutation_effects(
            training.predictor, held, rows, sets, repeats=3, seed=seed, jobs=jobs
        )
    return np.nan_to_num(effects.importance(held).value), training, held


def best_first(learner: Learner, sample: Sample, jobs: int) -> tuple[Ints, Training]:
    """The features in order of importance, and the model that ranked them."""
    importance, training, _ = _measured(learner, sample, jobs)
    return np.argsort(-importance, kind="stable"), training


@dataclass(frozen=True)
class FoldAnswers:
    """Some models' answers in one fold, where they share their fits. It can be sent to a worker."""

    learners: Sequence[Learner]
    whole: Sample
    """All training rows, whose size picks a blend's members."""
    jobs: int
    cluster: str | None
    ranker: Learner | None
    """Where features were chosen, it chooses as many as `whole` has, again."""

    def __call__(self, rows: Sample, held: Sample) -> list[Scored]:
        if self.ranker:
            best = best_first(self.ranker, rows, self.jobs)[0][: len(self.whole.levels)]
            rows, held = with_features(rows, best), with_features(held, best)
        fits = Fits(rows, self.learners[0].seed, self.jobs, self.cluster, self.whole)
        return [
            Scored.of(
                learn.settings.label, "cv", learn(rows, self.jobs, fits).predictor, held, self.jobs
            )
            for learn in self.learners
        ]


def halvings(features: int) -> list[int]:
    """From all down to 1, by halves and then one by one."""
    sizes = {max(1, round(features / 2**step)) for step in range(features.bit_length() + 1)}
    return sorted(sizes | set(range(1, min(features, 6) + 1)), reverse=True)


def feature_curve(
    learner: Learner, sample: Sample, plan: FoldPlan, jobs: int, progress: Progress | None = None
) -> dict[int, Scored]:
    """By number of features, the answers of models whose folds ranked those for themselves."""
    splits, sizes = plan.splits(sample), halvings(len(sample.levels))
    ranked = list(shared_map(partial(_ranked_in_fold, learner, sample), splits, jobs, _SECONDS))
    orders = [order for order, _ in ranked]
    items = [(fold, size) for size in sizes[1:] for fold in range(len(splits))]
    answers = {(fold, sizes[0]): scored for fold, (_, scored) in enumerate(ranked)}
    task = partial(_on_leading_features, learner, sample, splits, orders)
    for item, scored in zip(items, shared_map(task, items, jobs, _SECONDS), strict=True):
        answers[item] = scored
        if progress:
            progress(len(answers), len(splits) * len(sizes))
    return {
        size: pooled([(held, answers[fold, size]) for fold, (_, held) in enumerate(splits)], sample)
        for size in sizes
    }


def _ranked_in_fold(learner: Learner, sample: Sample, split: Split) -> tuple[Ints, Scored]:
    fitted, held = map(sample.take, split)
    order, training = best_first(learner, fitted, 1)
    return order, _answers(training if training.sample is fitted else learner(fitted, 1), held)


def _on_leading_features(
    learner: Learner, sample: Sample, splits: list[Split], orders: list[Ints], item: tuple[int, int]
) -> Scored:
    fold, size = item
    fitted, held = map(with_features(sample, orders[fold][:size]).take, splits[fold])
    return _answers(
        replace(learner, settings=for_features(learner.settings, size))(fitted, 1), held
    )


def _answers(training: Training, held: Sample) -> Scored:
    scored = Scored.of("", "cv", training.predictor, held, 1)
    return replace(scored, sample=replace(held, x=held.x[:, :0]), bounds=None)
