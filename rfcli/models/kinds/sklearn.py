"""scikit-learn's forest as a kind of model, to check ours against.

It answers through scikit-learn's own code, so the check is independent of our router.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rfcli.arrays import Floats, Ints
from rfcli.data.sample import Sample
from rfcli.errors import InputError
from rfcli.models.ensemble import Ensemble
from rfcli.models.kinds.forest import candidate_count
from rfcli.models.model import class_weights
from rfcli.models.settings import ModelSettings
from rfcli.parallel import Progress
from rfcli.trees.grow.thresholds import from_single_precision
from rfcli.trees.nodes import with_leaf_values
from rfcli.trees.ragged import narrowed
from rfcli.trees.trees import LARGEST, Trees, join

_FLOAT32_LIMIT = 1e38


@dataclass(frozen=True)
class SklearnForest:
    forest: Any
    outputs: int
    columns: Ints
    """The output that each of scikit-learn's is: it leaves out the classes it has not seen."""
    has_out_of_bag: bool

    def predict(self, x: Floats, jobs: int = 1) -> Floats:
        return self._scores(self.forest, x)

    def out_of_bag(self, x: Floats, jobs: int = 1) -> Floats:
        """Unlike scikit-learn's own, this marks the rows that no tree left out."""
        total, votes = np.zeros((len(x), self.outputs)), np.zeros(len(x))
        for tree, drawn in zip(self.forest, self.forest.estimators_samples_, strict=True):
            left_out = np.flatnonzero(np.bincount(drawn, minlength=len(x)) == 0)
            total[left_out] += self._scores(tree, x[left_out])
            votes[left_out] += 1
        return total / np.where(votes, votes, np.nan)[:, None]

    def mdi(self) -> Floats:
        return self.forest.feature_importances_

    def as_ensemble(self) -> Ensemble:
        """The same trees in our form, which can be saved without a pickle."""
        trees = join([self._converted(tree.tree_) for tree in self.forest])
        return Ensemble(trees, entropy=self.forest.criterion == "entropy")

    def _scores(self, model: Any, x: Floats) -> Floats:
        scores = np.zeros((len(x), self.outputs))
        if len(x):
            answer = getattr(model, "predict_proba", model.predict)(_finite(x))
            scores[:, self.columns] = answer.reshape(len(x), -1)
        return scores

    def _converted(self, tree: Any) -> Trees:
        inner = np.flatnonzero(tree.children_left >= 0)
        pairs = np.column_stack([tree.children_left[inner], tree.children_right[inner]])
        old_of_new = np.append(0, pairs)
        new_of_old = np.argsort(old_of_new)
        left = tree.children_left[old_of_new]
        splits, leaves = left >= 0, old_of_new[left < 0]
        value = np.zeros((len(leaves), self.outputs))
        value[:, self.columns] = tree.value[leaves, 0]
        unset = np.zeros(0)
        bare = Trees(
            outputs=self.outputs,
            levels=np.zeros(tree.n_features, np.uint8),
            size=narrowed(np.array([tree.node_count])),
            place=np.zeros((1, 0), np.uint8),
            feature=narrowed(tree.feature[old_of_new] * splits),
            threshold=np.where(splits, _float64_threshold(tree.threshold[old_of_new]), np.inf),
            jump=narrowed((new_of_old[left] - np.arange(tree.node_count)) * splits),
            blank_right=splits & (tree.missing_go_to_left[old_of_new] == 0),
            leaf_weight=tree.weighted_n_node_samples[leaves],
            leaf_entries=narrowed(unset),
            entry_output=narrowed(unset),
            entry_value=unset,
        )
        return with_leaf_values(bare, value)


def _finite(x: Floats) -> Floats:
    return x.clip(-_FLOAT32_LIMIT, _FLOAT32_LIMIT)


def _float64_threshold(threshold: Floats) -> Floats:
    """scikit-learn rounds features to float32 before it compares them."""
    below = _finite(threshold).astype(np.float32)
    below = np.where(below > threshold, np.nextafter(below, np.float32(-np.inf)), below)
    return np.where(np.isinf(threshold), LARGEST, from_single_precision(below))


def fit_sklearn(
    settings: ModelSettings,
    sample: Sample,
    *,
    seed: int,
    jobs: int,
    progress: Progress | None = None,
) -> SklearnForest:
    """Categories reach scikit-learn as integer codes."""
    try:
        from sklearn import ensemble
    except ImportError:
        raise InputError.of("fit.needs_sklearn") from None
    forest = ensemble.RandomForestRegressor()
    if sample.task.predicts_classes:
        forest = ensemble.RandomForestClassifier(class_weight=_class_weight(settings, sample))
    forest.set_params(
        n_estimators=settings.trees,
        criterion=forest.criterion if settings.criterion == "auto" else settings.criterion,
        max_features=candidate_count(settings.max_features, sample),
        max_depth=settings.max_depth,
        min_samples_split=settings.min_samples_split,
        min_samples_leaf=settings.min_samples_leaf,
        bootstrap=settings.bootstrap,
        max_samples=settings.sample_fraction if settings.sample_fraction < 1 else None,
        random_state=seed % 2**32,
        n_jobs=jobs,
    )
    forest.fit(_finite(sample.x), sample.y, sample.weight)
    forest.set_params(n_jobs=1)  # its threads add votes in any order, which changes the last bits
    columns = getattr(forest, "classes_", np.zeros(1, np.intp))
    # Its bags ignore groups, so a row that was left out may still have had its twin drawn.
    has_out_of_bag = settings.bootstrap and sample.group is None
    return SklearnForest(forest, sample.outputs, columns, has_out_of_bag)


def _class_weight(settings: ModelSettings, sample: Sample) -> Any:
    if not isinstance(settings.class_weight, dict):
        return settings.class_weight
    weights = class_weights(settings.class_weight, sample)
    return {int(code): weights[code] for code in np.unique(sample.y)}
