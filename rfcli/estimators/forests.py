"""The four estimators."""

import sys
import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np

from rfcli.arrays import Array, Floats, Ints
from rfcli.data.sample import Sample
from rfcli.errors import InputError
from rfcli.estimators import export, inputs
from rfcli.estimators.parameters import CLASS_WEIGHT, DESCRIPTION, Parameters, plain
from rfcli.explain.narrowing import for_features
from rfcli.explain.shap import shap_values
from rfcli.metrics.scores import score
from rfcli.models.distributions.quantiles import recipe as quantile_recipe
from rfcli.models.ensemble import Ensemble
from rfcli.models.kinds.forest import bags_for, candidate_count, grow_forest
from rfcli.models.model import has_scores
from rfcli.models.neighbours import Neighbours, proximities
from rfcli.models.settings import ModelSettings, check_task
from rfcli.task import CLASSIFICATION, REGRESSION
from rfcli.trees.trees import join


class NotFittedError(InputError, AttributeError):
    """An estimator was used before `fit`."""


class NoEquivalentError(InputError, AttributeError):
    """scikit-learn cannot hold this forest. Being an AttributeError, it lets `hasattr` say no."""


@dataclass(frozen=True)
class _Fit:
    """What the latest `fit` learned from."""

    sample: Sample
    settings: ModelSettings
    seed: int


class _Forest(Parameters):
    forest_: Ensemble
    _fit: _Fit
    _layout: inputs.InputLayout

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow the forest on an array, a sparse matrix, or a DataFrame that may hold text."""
        kept = self.forest_ if self.warm_start and self.__sklearn_is_fitted__() else None
        self._forget(("oob_", "estimators_") if kept else "")
        if kept:
            x = self._encode(X)
        else:
            self._layout, x = inputs.learn_layout(X)
        given = inputs.as_column(y, len(x))
        y, classes = self._learn_target(given)
        sample = Sample(
            x, self._layout.levels, self._task, y, classes,
            weight=inputs.as_weights(sample_weight, len(x)),
        )  # fmt: skip
        settings = for_features(self._settings(len(x)), x.shape[1])
        fit = _Fit(sample, settings, self._fit.seed if kept else self._seed())
        check_task(fit.settings, sample)
        forest = self._extended(kept, fit) if kept else self._grow(fit)
        if self.oob_score and not forest.has_out_of_bag:
            raise InputError(
                "oob_score needs rows that trees leave out. Set bootstrap=True, and under "
                "warm_start keep the rows, their weights and max_samples as they were."
            )
        self.forest_, self._fit = forest, fit
        self.n_features_in_, self.n_outputs_ = self._layout.width, 1
        if not kept and inputs.is_frame(X) and all(isinstance(name, str) for name in X.columns):
            self.feature_names_in_ = np.array(X.columns, dtype=object)
        if self.oob_score:
            self._score_out_of_bag(sample, given)
        return self

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy for a classifier, R² for a regressor."""
        scores = self._scores(X)
        y, weight = inputs.as_column(y, len(scores)), inputs.as_weights(sample_weight, len(scores))
        if self._task.predicts_classes:
            return float(np.average(self._decide(scores) == y, weights=weight))
        y = inputs.as_quantities(y)
        if len(y) > 1 and y.min() == y.max():  # R² is undefined, and this is scikit-learn's choice.
            return float((scores[:, 0] == y).all())
        return score(self._task, y, scores, weight=weight, names=["r2"])["r2"]

    def predict(self, X: Any) -> Array:
        return self._decide(self._scores(X))

    def apply(self, X: Any) -> Ints:
        """(rows, trees) The leaf that each row reaches, by its number among its tree's nodes."""
        x, trees = self._encode(X), self.forest_.grown
        return export.reached_nodes(trees, x) - trees.root[:-1]

    def decision_path(self, X: Any) -> tuple[Any, Ints]:
        """A SciPy matrix (rows, nodes) of the nodes passed, and where each tree's columns start."""
        x, trees = self._encode(X), self.forest_.grown
        return export.path_matrix(trees, export.reached_nodes(trees, x)), trees.root.copy()

    def proximity(self, X: Any) -> Floats:
        """(rows, rows) The share of the trees in which two rows of `X` reach the same leaf."""
        x = self._encode(X)
        return proximities(self.forest_, x)

    def shap_values(self, X: Any) -> Floats:
        """(rows, columns), or (rows, columns, classes), as `shap.TreeExplainer` gives them.

        With `expected_value_` they add up to the prediction, before any `class_weight`.
        """
        x = self._encode(X)
        values = self._layout.by_column(shap_values(self.forest_, x, self._jobs())[1])
        return values.swapaxes(1, 2) if self._task.predicts_classes else values[:, 0]

    @property
    def expected_value_(self) -> Any:
        """What SHAP values start from: a number, or one for each class."""
        self._check_fitted()
        base = shap_values(self.forest_, self._fit.sample.x[:1])[0]
        return base if self._task.predicts_classes else float(base[0])

    @property
    def feature_importances_(self) -> Floats:
        """Mean decrease in impurity, as shares."""
        self._check_fitted()
        return self._layout.by_column(self.forest_.mdi())

    @cached_property
    def estimators_(self) -> list[Any]:
        """The trees of `to_sklearn`. They are copies: changing them changes nothing here."""
        return self._exported().estimators_

    def to_sklearn(self) -> Any:
        """The scikit-learn forest with the same trees, for `shap`, `plot_tree` or ONNX."""
        self._check_fitted()
        if self.forest_.class_weight is not None:
            raise NoEquivalentError(
                "class_weight multiplies the averaged probabilities, which scikit-learn's forest "
                'cannot do. Fit with sample_weight or class_weight="balanced_subsample" instead.'
            )
        return self._exported()

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "forest_")

    def _forget(self, starts: str | tuple[str, ...]) -> None:
        for name in [name for name in vars(self) if name.endswith("_") and name.startswith(starts)]:
            delattr(self, name)

    def _grow(self, fit: _Fit, first: int = 0) -> Ensemble:
        def report(done: int, total: int) -> None:
            print(f"[{type(self).__name__}] {done} of {total} trees", file=sys.stderr)

        return grow_forest(
            fit.settings, fit.sample, seed=fit.seed, jobs=self._jobs(), first=first,
            progress=report if self._amount("verbose") else None,
            least_gain=self._amount("min_impurity_decrease"),
        )  # fmt: skip

    def _extended(self, kept: Ensemble, fit: _Fit) -> Ensemble:
        """The seed is the first fit's, so on the same rows this is the forest of a single fit."""
        count, forest = kept.tree_count, kept
        if fit.settings.trees < count:
            raise self._refusal("n_estimators", f"warm_start already has {count} trees")
        if fit.settings.trees == count:
            warnings.warn("warm_start adds no trees unless n_estimators is raised.", stacklevel=3)
        else:
            added = self._grow(fit, count)
            forest = replace(added, grown=join([kept.grown, added.grown]))
        # Bags are drawn again when needed, so one recipe must give the old trees' too.
        old, new = kept.bags, bags_for(fit.settings, fit.sample, fit.seed)[0]
        is_same = old and all(map(np.array_equal, vars(old).values(), vars(new).values()))
        before, now = self._fit.sample, fit.sample
        is_same = is_same and np.array_equal(before.x, now.x, equal_nan=True)
        return forest if is_same and np.array_equal(before.y, now.y) else replace(forest, bags=None)

    def _exported(self) -> Any:
        self._check_fitted()
        if self._layout.schema:
            raise NoEquivalentError(
                "This forest was fitted on text, categories or dates, and scikit-learn's trees "
                "split only numbers. Encode those columns first, as OneHotEncoder does."
            )
        from sklearn import ensemble
        from sklearn.base import clone

        sample, settings = self._fit.sample, self._fit.settings
        family = "RandomForest" if self._kind == "forest" else "ExtraTrees"
        job = "Classifier" if self._task.predicts_classes else "Regressor"
        forest = getattr(ensemble, family + job)(**self.get_params())
        forest.set_params(n_estimators=self.forest_.tree_count, random_state=self._fit.seed % 2**32)
        fitted = {k: v for k, v in vars(self).items() if k.endswith("_") and k != "forest_"}
        vars(forest).update(fitted, estimator_=forest.estimator, estimators_=[])
        shared = {"n_features_in_": self.n_features_in_, "n_outputs_": 1}
        shared["max_features_"] = candidate_count(settings.max_features, sample)
        pattern = clone(forest.estimator)
        pattern.set_params(**{name: getattr(forest, name) for name in forest.estimator_params})
        bags = bags_for(settings, sample, self._fit.seed)
        for nodes in export.sklearn_trees(self.forest_, sample, bags):
            forest.estimators_.append(tree := clone(pattern))
            vars(tree).update(shared, tree_=nodes)
            if classes := len(sample.classes):  # A forest's trees know the classes by number.
                tree.classes_, tree.n_classes_ = np.arange(float(classes)), np.intp(classes)
        return forest

    def _learn_target(self, y: Array) -> tuple[Array, tuple[str, ...]]:
        return inputs.as_quantities(y), ()

    def _decide(self, scores: Floats) -> Array:
        return scores[:, 0]

    def _keep_out_of_bag(self, scores: Floats) -> None:
        self.oob_prediction_ = scores[:, 0]

    def _encode(self, X: Any) -> Floats:
        self._check_fitted()
        return self._layout.encode(X, type(self).__name__)

    def _scores(self, X: Any) -> Floats:
        x = self._encode(X)
        return self.forest_.predict(x, self._jobs())

    def _score_out_of_bag(self, sample: Sample, y: Array) -> None:
        scores = self.forest_.out_of_bag(sample.x, self._jobs())
        self._keep_out_of_bag(scores)
        voted = has_scores(scores)
        if callable(self.oob_score):
            self.oob_score_ = self.oob_score(y[voted], self._decide(scores[voted]))
            return
        name = self._task.headline
        weight = None if sample.weight is None else sample.weight[voted]
        found = score(self._task, sample.y[voted], scores[voted], weight=weight, names=[name])
        self.oob_score_ = found[name]

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            error = inputs.sklearn_class("NotFittedError", NotFittedError)
            raise error(f"This {type(self).__name__} is not fitted yet. Call fit first.")


Estimator = TypeVar("Estimator", bound=_Forest)


def _described(estimator: type[Estimator]) -> type[Estimator]:
    own = CLASS_WEIGHT * estimator._task.predicts_classes
    estimator.__doc__ = f"{estimator.__doc__}\n{DESCRIPTION}{own}"
    return estimator


@_described
@dataclass(eq=False, repr=False)
class RandomForestRegressor(_Forest):
    """A random forest for quantities."""

    _task = REGRESSION

    def predict_quantiles(self, X: Any, quantiles: Any) -> Floats:
        """(rows, quantiles) In the order asked for. Each is the target of a training row."""
        x, sample, jobs = self._encode(X), self._fit.sample, self._jobs()
        levels = np.array(quantiles, np.float64, ndmin=1)
        if levels.ndim > 1 or not ((levels >= 0) & (levels <= 1)).all():
            raise InputError("quantiles must be a list of numbers from 0 to 1.")
        if self.forest_.bags is None:
            raise InputError("Quantiles need one set of training rows, which warm_start changed.")
        neighbours = Neighbours.of(self.forest_, sample.x, sample.y, sample.weight, jobs)
        recipe = quantile_recipe(neighbours.values, levels.tolist())
        return neighbours.answers(recipe, len(levels), self.forest_, x, jobs)


@_described
@dataclass(eq=False, repr=False, kw_only=True)
class RandomForestClassifier(_Forest):
    """A random forest for any number of classes."""

    _task = CLASSIFICATION
    _criteria = ("gini", "entropy", "log_loss")

    criterion: str = "gini"
    max_features: str | float | None = "sqrt"
    class_weight: str | dict[Any, float] | None = None

    def predict_proba(self, X: Any) -> Floats:
        """(rows, classes) In the order of `classes_`."""
        return self._scores(X)

    def predict_log_proba(self, X: Any) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(self._scores(X))

    def _learn_target(self, y: Array) -> tuple[Array, tuple[str, ...]]:
        labels, codes = inputs.as_classes(y)
        if not np.array_equal(labels, vars(self).get("classes_", labels)):
            raise InputError("Under warm_start, y must have the classes of the first fit.")
        self.classes_, self.n_classes_ = labels, len(labels)
        return codes, tuple(map(str, self.classes_))

    def _decide(self, scores: Floats) -> Array:
        return self.classes_[scores.argmax(axis=1)]

    def _own_settings(self) -> dict[str, Any]:
        weights = self.class_weight
        if isinstance(weights, dict):
            # By equality, so that the key 1 finds the label 1.0 or True.
            text = {label: str(label) for label in self.classes_}
            unknown = [key for key in weights if key not in text]
            if unknown and any(label not in weights for label in text):
                raise InputError(f"class_weight: y has no class {unknown[0]!r}.")
            weights = {text[key]: plain(value) for key, value in weights.items() if key in text}
        return {"class_weight": weights}

    def _keep_out_of_bag(self, scores: Floats) -> None:
        self.oob_decision_function_ = scores


@_described
@dataclass(eq=False, repr=False, kw_only=True)
class ExtraTreesRegressor(RandomForestRegressor):
    """Trees with random cut points, for quantities."""

    _kind = "extra_trees"

    bootstrap: bool = False


@_described
@dataclass(eq=False, repr=False, kw_only=True)
class ExtraTreesClassifier(RandomForestClassifier):
    """Trees with random cut points, for any number of classes."""

    _kind = "extra_trees"

    bootstrap: bool = False
