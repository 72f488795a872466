"""Independent trees, averaged: one tree, bagging, the random forest and extra trees."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from rfcli.arrays import Floats, Ints
from rfcli.data.sample import Sample
from rfcli.errors import InputError
from rfcli.models.ensemble import Ensemble
from rfcli.models.model import class_weights
from rfcli.models.pruning import PENALTIES, pruned, pruning_curve
from rfcli.models.settings import ModelSettings
from rfcli.parallel import Progress
from rfcli.trees.bags import Bags, balancing_rate
from rfcli.trees.columns import prepare_columns
from rfcli.trees.grow.forest import ForestBuilder
from rfcli.trees.grow.frontier import Limits
from rfcli.trees.grow.grower import Grower
from rfcli.trees.pruning import penalties_to_try, prune
from rfcli.trees.ragged import narrowed
from rfcli.trees.response import Response


def fit_forest(
    settings: ModelSettings,
    sample: Sample,
    *,
    seed: int,
    jobs: int,
    progress: Progress | None = None,
) -> Ensemble:
    if settings.pruning != "cv":
        return grow_forest(settings, sample, seed=seed, jobs=jobs, progress=progress)
    grow = partial(grow_forest, settings.updated({"pruning": None}), seed=seed, jobs=jobs)
    whole = grow(sample)
    penalties = penalties_to_try(whole.grown, whole.entropy, PENALTIES)
    curve = pruning_curve(grow, sample, penalties, seed=seed, jobs=jobs, progress=progress)
    # Every row had a say in the penalty, so none is out of bag.
    return replace(pruned(whole, curve.best), bags=None)


def grow_forest(
    settings: ModelSettings,
    sample: Sample,
    *,
    seed: int,
    jobs: int,
    progress: Progress | None = None,
    first: int = 0,
    least_gain: float = 0.0,
) -> Ensemble:
    """The trees from number `first` on, under a penalty that is known."""
    grower = grower_for(settings, sample, seed, jobs)
    target = target_for(settings, sample)
    bags, row_weight = bags_for(settings, sample, seed)
    # Pure leaves would cancel class weights in the impurity, so they act on the averaged votes.
    by_class = None
    if settings.class_weight not in (None, "balanced_subsample"):
        by_class = class_weights(settings.class_weight, sample)
    builder = ForestBuilder(grower, target, bags, row_weight, range(first, settings.trees))
    trees = prune(
        builder.grow(jobs, progress), target.entropy, least_gain=least_gain,
        max_leaves=settings.max_leaves, penalty=float(settings.pruning or 0),
    )  # fmt: skip
    return Ensemble(
        trees,
        link="identity" if by_class is None else "reweight",
        bags=bags,
        vote=np.ones(len(trees)) if settings.voting == "hard" and target.classes else None,
        class_weight=by_class,
        entropy=target.entropy,
    )


def grower_for(settings: ModelSettings, sample: Sample, seed: int, jobs: int) -> Grower:
    # A tree of k leaves is less than k deep.
    depths = (settings.max_depth, settings.max_leaves and settings.max_leaves - 1)
    limits = Limits(
        candidate_count(settings.max_features, sample),
        min(filter(None, depths), default=None),
        settings.min_samples_split,
        settings.min_samples_leaf,
    )
    columns = prepare_columns(sample.x, sample.levels, jobs, ranked=settings.kind != "extra_trees")
    return Grower.of(columns, limits, seed)


def target_for(settings: ModelSettings, sample: Sample) -> Response:
    if not sample.task.predicts_classes:
        return Response(sample.y.astype(np.float64, copy=False))
    return Response(
        narrowed(sample.y), len(sample.classes), entropy=settings.criterion == "entropy"
    )


def candidate_count(max_features: str | float, sample: Sample) -> int:
    """How many features each node tries."""
    features = sample.x.shape[1]
    if isinstance(max_features, str):
        log2 = features.bit_length() - 1
        rules = {"sqrt": math.isqrt(features), "third": features // 3, "all": features}
        rules |= {"log2": log2, "log2+1": log2 + 1}
        rules["two_thirds"] = max(2 * features // 3, min(features, 3))
        return max(1, rules[sample.task.max_features if max_features == "auto" else max_features])
    if isinstance(max_features, float):
        return max(1, int(max_features * features))
    if max_features > features:
        raise InputError.of("fit.max_features", wanted=max_features, features=features)
    return max_features


def group_codes(sample: Sample) -> Ints | None:
    """The sample's groups, numbered from 0 without gaps."""
    return None if sample.group is None else narrowed(np.unique_inverse(sample.group)[1])


def bags_for(settings: ModelSettings, sample: Sample, seed: int) -> tuple[Bags, Floats | None]:
    """The bags, and the row weights that they leave for the impurity and the leaves to use.

    Bootstrap counts carry the weights where they can: that way pure leaves do not cancel them,
    and a heavy row is still out of a third of the bags.
    """
    rate, weight = None, sample.weight
    if weight is not None and settings.bootstrap:
        rate, weight = weight / weight[weight > 0].mean(), None
    if settings.class_weight == "balanced_subsample":
        rate = balancing_rate(sample.y) * (1.0 if rate is None else rate)
    replace, fraction = settings.bootstrap, settings.sample_fraction
    return Bags(seed, len(sample), replace, fraction, group_codes(sample), rate), weight
