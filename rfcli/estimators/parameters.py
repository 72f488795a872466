"""The estimators' parameters, and scikit-learn's ways of reading and setting them."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import ValidationError

from rfcli.arrays import Array
from rfcli.errors import InputError
from rfcli.models.settings import ModelSettings
from rfcli.parallel import usable_cores
from rfcli.task import Task

DESCRIPTION = """
    Parameters
    ----------
    n_estimators : int, default=100
        The number of trees.
    criterion : str
        "gini" (the default), "entropy" or "log_loss" for classes; "squared_error" for quantities.
    max_depth : int or None, default=None
        The most splits between a root and a leaf.
    min_samples_split : int or float, default=2
        The fewest rows that a node needs to be split, as a count or a share.
    min_samples_leaf : int or float, default=1
        The fewest rows in a leaf, as a count or a share.
    min_weight_fraction_leaf : float, default=0.0
        Only the default is supported.
    max_features : str, int, float or None
        The features tried at each node: a count, a share, "sqrt" (the default for classes),
        "log2", or None or 1.0 (the default for quantities) for all.
    max_leaf_nodes : int or None, default=None
        The most leaves in a tree. The splits that lower impurity most come first.
    min_impurity_decrease : float, default=0.0
        The least that a split must take off its tree's mean impurity.
    bootstrap : bool
        Whether each tree draws its rows with replacement. The default is True, but for extra trees.
    oob_score : bool or callable, default=False
        Whether to score the out-of-bag rows, or a function of true and predicted targets to do it.
    n_jobs : int or None, default=None
        The cores to use: one for None, and all for -1. It never changes the result.
    random_state : int, RandomState, Generator or None, default=None
        The seed.
    verbose : int, default=0
        Above 0, `fit` reports its progress on standard error.
    warm_start : bool, default=False
        Whether `fit` keeps the trees that it has, and adds more up to `n_estimators`.
    ccp_alpha : float, default=0.0
        The penalty on each leaf in cost-complexity pruning.
    max_samples : int, float or None, default=None
        The rows that each tree draws, as a count or a share.
    monotonic_cst : None
        Only the default is supported.
"""
CLASS_WEIGHT = """\
    class_weight : "balanced", "balanced_subsample", dict or None, default=None
        Unlike in scikit-learn, "balanced" or {label: weight} multiplies the averaged probabilities
        and leaves the trees alone, and "balanced_subsample" thins each bag to the rarest class.
"""

_PARAMETER_OF_KEY = {
    "trees": "n_estimators",
    "sample_fraction": "max_samples",
    "max_leaves": "max_leaf_nodes",
    "pruning": "ccp_alpha",
}
_ONLY_DEFAULT = {"min_weight_fraction_leaf": 0.0, "monotonic_cst": None}


@dataclass(eq=False, repr=False)
class Parameters:
    _kind: ClassVar[str] = "forest"
    _task: ClassVar[Task]
    _criteria: ClassVar[tuple[str, ...]] = ("squared_error",)

    n_estimators: int = 100
    _: KW_ONLY
    criterion: str = "squared_error"
    max_depth: int | None = None
    min_samples_split: float = 2
    min_samples_leaf: float = 1
    min_weight_fraction_leaf: float = 0.0
    max_features: str | float | None = 1.0
    max_leaf_nodes: int | None = None
    min_impurity_decrease: float = 0.0
    bootstrap: bool = True
    oob_score: bool | Callable[[Array, Array], float] = False
    n_jobs: int | None = None
    random_state: Any = None
    verbose: int = 0
    warm_start: bool = False
    ccp_alpha: float = 0.0
    max_samples: float | None = None
    monotonic_cst: None = None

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

    def __sklearn_tags__(self) -> Any:
        """Only scikit-learn calls this, so it is already imported."""
        from sklearn.utils import ClassifierTags, InputTags, RegressorTags, Tags, TargetTags

        classifies = self._task.predicts_classes
        return Tags(
            estimator_type="classifier" if classifies else "regressor",
            target_tags=TargetTags(required=True),
            classifier_tags=ClassifierTags() if classifies else None,
            regressor_tags=None if classifies else RegressorTags(),
            input_tags=InputTags(allow_nan=True, sparse=True),
        )

    def get_metadata_routing(self) -> Any:
        """Which methods want `sample_weight` from a pipeline or a search."""
        from sklearn.utils.metadata_routing import MetadataRequest, get_routing_for_object

        if hasattr(self, "_metadata_request"):  # the name that `clone` copies
            return get_routing_for_object(self._metadata_request)
        request = MetadataRequest(owner=type(self).__name__)
        for method in (request.fit, request.score):
            method.add_request(param="sample_weight", alias=None)
        return request

    def set_fit_request(self, *, sample_weight: bool | str | None) -> Self:
        """Under metadata routing: True to get the weights, False not to, or their other name."""
        return self._request("fit", sample_weight)

    def set_score_request(self, *, sample_weight: bool | str | None) -> Self:
        """As `set_fit_request`, for `score`."""
        return self._request("score", sample_weight)

    def _request(self, method: str, alias: bool | str | None) -> Self:
        from sklearn import get_config

        if not get_config()["enable_metadata_routing"]:
            raise RuntimeError("This needs sklearn.set_config(enable_metadata_routing=True).")
        request = self.get_metadata_routing()
        getattr(request, method).add_request(param="sample_weight", alias=alias)
        self._metadata_request: Any = request
        return self

    def _own_settings(self) -> dict[str, Any]:
        return {}

    def _settings(self, rows: int) -> ModelSettings:
        for name, default in _ONLY_DEFAULT.items():
            if not np.array_equal(getattr(self, name), np.array(default)):
                raise self._refusal(name, f"only {default} is supported")
        if self.criterion not in self._criteria:
            raise self._refusal("criterion", f"choose from {', '.join(self._criteria)}")
        for name in ("warm_start", *["oob_score"] * (not callable(self.oob_score))):
            if plain(getattr(self, name)) not in (True, False):
                raise self._refusal(name, "pass True or False")
        share = plain(self.max_samples)
        given = {
            "kind": self._kind,
            "trees": self.n_estimators,
            "criterion": "entropy" if self.criterion == "log_loss" else self.criterion,
            "max_depth": self.max_depth,
            "min_samples_split": _count(self.min_samples_split, rows, least=2),
            "min_samples_leaf": _count(self.min_samples_leaf, rows, least=1),
            "max_features": self.max_features,
            "max_leaves": self.max_leaf_nodes,
            "pruning": self._amount("ccp_alpha"),
            "bootstrap": self.bootstrap,
            "sample_fraction": 1.0 if share is None else _share(share, rows),
            **self._own_settings(),
        }
        try:
            return ModelSettings.model_validate({k: plain(value) for k, value in given.items()})
        except ValidationError as error:
            fault = error.errors()[0]
            key, cause = str(fault["loc"][0]), fault["msg"].removeprefix("Value error, ")
            raise self._refusal(_PARAMETER_OF_KEY.get(key, key), cause) from None

    def _amount(self, name: str) -> float:
        value = plain(getattr(self, name))
        if not (isinstance(value, int | float) and 0 <= value < math.inf):
            raise self._refusal(name, "pass a number ≥ 0")
        return float(value)

    def _seed(self) -> int:
        state = plain(self.random_state)
        if isinstance(state, int) and state >= 0:
            return state
        if state is None or isinstance(state, np.random.RandomState | np.random.Generator):
            # Like scikit-learn, None draws on the state that np.random.seed sets.
            return int.from_bytes((state or np.random).bytes(4))
        raise self._refusal("random_state", "pass None, a generator or a whole number ≥ 0")

    def _jobs(self) -> int:
        jobs = 1 if self.n_jobs is None else plain(self.n_jobs)
        if not (isinstance(jobs, int) and jobs):
            raise self._refusal("n_jobs", "pass None, or a whole number other than 0")
        return usable_cores(jobs) if jobs > 0 else max(usable_cores() + 1 + jobs, 1)

    def _refusal(self, name: str, cause: str) -> InputError:
        return InputError(f"{name}={getattr(self, name)!r}: {cause}.")


def plain(value: Any) -> Any:
    """Parameter grids often hold NumPy's numbers."""
    return value.item() if isinstance(value, np.generic) else value


def _count(size: Any, rows: int, least: int) -> Any:
    is_share = isinstance(size, float | np.floating) and 0 < size <= 1
    return max(math.ceil(size * rows), least) if is_share else size


def _share(size: Any, rows: int) -> Any:
    return size / rows if isinstance(size, int) else size
