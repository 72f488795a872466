"""AdaBoost (SAMME): each tree attends to the rows that the earlier ones got wrong."""

import numpy as np

from rfcli.data.sample import Sample
from rfcli.errors import InputError
from rfcli.models.ensemble import Ensemble
from rfcli.models.kinds.forest import grower_for, target_for
from rfcli.models.settings import ModelSettings
from rfcli.parallel import Progress
from rfcli.trees.bags import Bags
from rfcli.trees.grow.forest import ForestBuilder
from rfcli.trees.nodes import with_hard_votes
from rfcli.trees.predict.routing import reached_leaves
from rfcli.trees.trees import join

_LEAST_ERROR = 1e-10


def fit_adaboost(
    settings: ModelSettings,
    sample: Sample,
    *,
    seed: int,
    jobs: int,
    progress: Progress | None = None,
) -> Ensemble:
    grower, target = grower_for(settings, sample, seed, jobs), target_for(settings, sample)
    weight = np.ones(len(sample)) if sample.weight is None else sample.weight.astype(np.float64)
    trees, votes, every_row = [], [], Bags(seed, len(sample), replace=False)
    for number in range(settings.trees):
        weight /= weight.sum()
        tree = ForestBuilder(grower, target, every_row, weight, range(number, number + 1)).grow(
            jobs
        )
        class_of_leaf = with_hard_votes(tree, np.ones(1)).entry_output
        is_wrong = class_of_leaf.take(reached_leaves(tree, sample.x)[0]) != sample.y
        error = max(float((weight * is_wrong).sum()), _LEAST_ERROR)
        vote = settings.learning_rate * np.log((1 - error) / error * (target.classes - 1))
        if vote <= _LEAST_ERROR:
            break
        trees.append(tree)
        votes.append(vote)
        if progress:
            progress(number + 1, settings.trees)
        if error <= _LEAST_ERROR:
            break
        weight *= np.array([np.exp(-vote), 1.0]).take(is_wrong.view(np.uint8))
    if not trees:
        raise InputError.of("fit.weak_tree")
    return Ensemble(
        join(trees), "softmax", averages=False, vote=np.array(votes), entropy=target.entropy
    )
