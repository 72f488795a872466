"""Forests for Python callers, with scikit-learn's names and defaults but no need for it."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import ValidationError

from rfcli.arrays import Array, Floats
from rfcli.data.sample import Sample
from rfcli.errors import InputError
from rfcli.metrics.scores import score
from rfcli.models import inputs
from rfcli.models.kinds.forest import fit_forest
from rfcli.models.model import has_scores
from rfcli.models.settings import ModelSettings, check_task
from rfcli.parallel import usable_cores
from rfcli.task import CLASSIFICATION, REGRESSION, Task

_PARAMETER_OF_KEY = {"trees": "n_estimators", "sample_fraction": "max_samples"}


class NotFittedError(InputError, AttributeError):
    """An estimator was used before `fit`."""


@dataclass(eq=False, repr=False)
class _Forest:
    _kind: ClassVar[str] = "forest"
    _task: ClassVar[Task]

    n_estimators: int = 100
    _: KW_ONLY
    criterion: str = "squared_error"
    max_depth: int | None = None
    min_samples_split: float = 2
    min_samples_leaf: float = 1
    max_features: str | float | None = 1.0
    bootstrap: bool = True
    max_samples: float | None = None
    oob_score: bool | Callable[[Array, Array], float] = False
    n_jobs: int | None = None
    random_state: Any = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow the forest on an array, or on a DataFrame that may hold text and blanks."""
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        self._layout, x = inputs.learn_layout(X)
        given = inputs.as_column(y, len(x))
        y, classes = self._learn_target(given)
        sample = Sample(
            x, self._layout.levels, self._task, y, classes,
            weight=inputs.as_weights(sample_weight, len(x)),
        )  # fmt: skip
        settings = self._settings(len(x))
        check_task(settings, sample)
        forest = fit_forest(settings, sample, seed=self._seed(), jobs=self._jobs())
        if self.oob_score and not forest.has_out_of_bag:
            raise InputError("oob_score needs rows that trees leave out. Set bootstrap=True.")
        self.forest_, self.n_features_in_ = forest, self._layout.width
        if inputs.is_frame(X) and all(isinstance(name, str) for name in X.columns):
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
        return score(self._task, inputs.as_quantities(y), scores, weight=weight, names=["r2"])["r2"]

    def predict(self, X: Any) -> Array:
        return self._decide(self._scores(X))

    @property
    def feature_importances_(self) -> Floats:
        """Mean decrease in impurity, as shares."""
        self._check_fitted()
        return self._layout.by_column(self.forest_.mdi())

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **params: Any) -> Self:
        known = self.get_params()
        for name, value in params.items():
            if name not in known:
                raise InputError(f"Invalid parameter {name}. Choose from {', '.join(known)}.")
            setattr(self, name, value)
        return self

    def __repr__(self) -> str:
        defaults = {field.name: repr(field.default) for field in fields(self)}
        changed = [f"{k}={v!r}" for k, v in self.get_params().items() if repr(v) != defaults[k]]
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "forest_")

    def __sklearn_tags__(self) -> Any:
        """Only scikit-learn calls this, so it is already imported."""
        from sklearn.utils import ClassifierTags, InputTags, RegressorTags, Tags, TargetTags

        classifies = self._task.predicts_classes
        return Tags(
            estimator_type="classifier" if classifies else "regressor",
            target_tags=TargetTags(required=True),
            classifier_tags=ClassifierTags() if classifies else None,
            regressor_tags=None if classifies else RegressorTags(),
            input_tags=InputTags(allow_nan=True),
        )

    def _learn_target(self, y: Array) -> tuple[Array, tuple[str, ...]]:
        return inputs.as_quantities(y), ()

    def _decide(self, scores: Floats) -> Array:
        return scores[:, 0]

    def _own_settings(self) -> dict[str, Any]:
        return {}

    def _keep_out_of_bag(self, scores: Floats) -> None:
        self.oob_prediction_ = scores[:, 0]

    def _scores(self, X: Any) -> Floats:
        self._check_fitted()
        return self.forest_.predict(self._layout.encode(X, type(self).__name__), self._jobs())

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

    def _settings(self, rows: int) -> ModelSettings:
        share = _plain(self.max_samples)
        given = {
            "kind": self._kind,
            "trees": self.n_estimators,
            "criterion": "entropy" if self.criterion == "log_loss" else self.criterion,
            "max_depth": self.max_depth,
            "min_samples_split": _count(self.min_samples_split, rows, least=2),
            "min_samples_leaf": _count(self.min_samples_leaf, rows, least=1),
            "max_features": self.max_features,
            "bootstrap": self.bootstrap,
            "sample_fraction": 1.0 if share is None else _share(share, rows),
            **self._own_settings(),
        }
        try:
            return ModelSettings.model_validate({k: _plain(value) for k, value in given.items()})
        except ValidationError as error:
            fault = error.errors()[0]
            key = str(fault["loc"][0])
            name = _PARAMETER_OF_KEY.get(key, key)
            cause = fault["msg"].removeprefix("Value error, ")
            raise InputError(f"{name}={getattr(self, name)!r}: {cause}.") from None

    def _seed(self) -> int:
        state = _plain(self.random_state)
        if isinstance(state, int) and state >= 0:
            return state
        if state is None or isinstance(state, np.random.RandomState | np.random.Generator):
            # Like scikit-learn, None draws on the state that np.random.seed sets.
            return int.from_bytes((state or np.random).bytes(4))
        raise InputError(f"random_state={state!r}: pass None, a generator or a whole number ≥ 0.")

    def _jobs(self) -> int:
        jobs = self.n_jobs or 1
        return usable_cores(jobs) if jobs > 0 else max(usable_cores() + 1 + jobs, 1)


def _plain(value: Any) -> Any:
    """Parameter grids often hold NumPy's numbers."""
    return value.item() if isinstance(value, np.generic) else value


def _count(size: Any, rows: int, least: int) -> Any:
    is_share = isinstance(size, float | np.floating) and 0 < size <= 1
    return max(math.ceil(size * rows), least) if is_share else size


def _share(size: Any, rows: int) -> Any:
    return size / rows if isinstance(size, int) else size


@dataclass(eq=False, repr=False)
class RandomForestRegressor(_Forest):
    """A random forest for quantities."""

    _task = REGRESSION


@dataclass(eq=False, repr=False, kw_only=True)
class RandomForestClassifier(_Forest):
    """A random forest for any number of classes."""

    _task = CLASSIFICATION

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
        self.classes_, codes = inputs.as_classes(y)
        self.n_classes_ = len(self.classes_)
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
            weights = {text[key]: _plain(value) for key, value in weights.items() if key in text}
        return {"class_weight": weights}

    def _keep_out_of_bag(self, scores: Floats) -> None:
        self.oob_decision_function_ = scores


@dataclass(eq=False, repr=False, kw_only=True)
class ExtraTreesRegressor(RandomForestRegressor):
    """Trees with random cut points, for quantities."""

    _kind = "extra_trees"

    bootstrap: bool = False


@dataclass(eq=False, repr=False, kw_only=True)
class ExtraTreesClassifier(RandomForestClassifier):
    """Trees with random cut points, for any number of classes."""

    _kind = "extra_trees"

    bootstrap: bool = False
