"""A verdict on each feature: does it beat shuffled copies of the columns, which are pure noise?"""

from dataclasses import dataclass, replace

import numpy as np

from rfcli.arrays import Array, Bools, Floats, Ints
from rfcli.data.sample import Sample
from rfcli.data.splits import holdout
from rfcli.explain.effects import chosen_rows
from rfcli.explain.out_of_bag import per_tree_effects
from rfcli.explain.rerouting import Sets
from rfcli.models.kinds.forest import fit_forest
from rfcli.models.settings import ModelSettings
from rfcli.parallel import Progress
from rfcli.randomness import derive_seed, stream

ROUNDS = 10
FEWEST_TREES, MOST_TREES = 40, 2000
FEATURES_PER_TREE = 5
"""In a wide table each tree uses few of the features, and one that no tree used cannot win."""
LATEST_SHARE = 0.25


@dataclass(frozen=True)
class Selection:
    of_features: Floats
    """(rounds, features) Importance."""
    best_copy: Floats
    """(rounds,) The importance of the round's best shuffled copy."""

    @property
    def value(self) -> Floats:
        return self.of_features.mean(axis=0)

    @property
    def threshold(self) -> float:
        return max(float(self.best_copy.max()), 0.0)

    @property
    def hits(self) -> Ints:
        """In how many rounds each feature beat all of that round's copies."""
        return (self.of_features > np.maximum(self.best_copy, 0)[:, None]).sum(axis=0)

    @property
    def confirmed(self) -> Bools:
        return self.value > self.threshold

    @property
    def verdicts(self) -> Array:
        tentative = 2 * self.hits > len(self.best_copy)
        return np.select([self.confirmed, tentative], ["confirmed", "tentative"], "rejected")


def select_features(
    sample: Sample, *, seed: int, jobs: int, progress: Progress | None = None
) -> Selection:
    features = sample.x.shape[1]
    rounds = np.empty((ROUNDS, 2 * features))
    for number in range(ROUNDS):
        rounds[number] = _round(sample, derive_seed(seed, "selection", number), jobs)
        if progress:
            progress(number + 1, ROUNDS)
    return Selection(rounds[:, :features], rounds[:, features:].max(axis=1))


def _round(sample: Sample, seed: int, jobs: int) -> Floats:
    """The importance of the features, then of their copies, in a small forest on both."""
    x = np.hstack([sample.x, _copies(sample, stream(seed, "copies"))])
    fitted = judged = replace(sample, x=x, levels=np.tile(sample.levels, 2))
    if sample.time is not None:
        fitted, judged = map(fitted.take, holdout(sample, LATEST_SHARE, seed))
    trees = min(max(sample.x.shape[1] // FEATURES_PER_TREE, FEWEST_TREES), MOST_TREES)
    forest = fit_forest(ModelSettings(trees=trees), fitted, seed=seed, jobs=jobs)
    effects = per_tree_effects(
        forest, judged, chosen_rows(judged, "all", seed), Sets.singles(x.shape[1]),
        repeats=1, seed=seed, jobs=jobs, held_out=judged is not fitted,
    )  # fmt: skip
    return np.nan_to_num(effects.importance(judged).value)


def _copies(sample: Sample, random: np.random.Generator) -> Floats:
    """The columns, parted from the target. With groups, whole groups trade places.

    A column that describes a group has only as many chances to fit as there are groups, and luck
    then goes much further than for a column shuffled row by row. Its copy must be just as lucky.
    """
    if sample.group is None:
        return random.permuted(sample.x, axis=0)
    group = np.unique_inverse(sample.group).inverse_indices
    copies, in_order = np.empty_like(sample.x), group.argsort(kind="stable")
    for feature, column in enumerate(sample.x.T):
        reordered = random.permutation(group.max() + 1)[group].argsort(kind="stable")
        copies[in_order, feature] = column[reordered]
    return copies
