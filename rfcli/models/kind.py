"""The kinds of model. A kind's module is imported only when one is fitted."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from rfcli.task import ANOMALY, CLASSIFICATION, REGRESSION, SURVIVAL, Task

POSTPROCESS_KEYS = ("calibration", "threshold", "interval")
"""The keys that act on a fitted model's scores and leave the model itself alone."""
NEIGHBOUR_KEYS = ("quantiles", "proximity")
"""The keys that read more from a forest's leaves, and leave its scores alone."""
SUPERVISED_KEYS = ("class_weight", *POSTPROCESS_KEYS)
_OWN = ("transform", *SUPERVISED_KEYS)
"""Only a model with a `link` of its own can undo a transform."""
_SIZE = ("max_depth", "min_samples_split", "min_samples_leaf")
_TREE = ("max_features", *_SIZE, "criterion")
_BAGS = ("bootstrap", "sample_fraction")
_UNBAGGED = {"max_features": "all", "bootstrap": False}


@dataclass(frozen=True)
class Kind:
    fit: str
    """`module.function` in `kinds/`: (settings, sample, *, seed, jobs, progress) to a Model."""
    keys: tuple[str, ...] = SUPERVISED_KEYS
    """The fields of `ModelSettings` that it takes."""
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """Where they differ from the forest's."""
    tasks: tuple[Task, ...] = (CLASSIFICATION, REGRESSION)
    size: tuple[str, tuple[Any, ...]] = ("kind", ())
    """For a kind without `trees`, the key and values that a sweep tries by default."""
    averages: bool = False
    """Whether it is a mean of independent trees, which weighs the classes itself."""
    nests: bool = False
    """Whether it is an `Ensemble` whose first k trees are the model of k trees."""
    blends: bool = False
    """Whether `fit` takes (settings, fits, progress), and so shares its members with others."""
    is_stackable: bool = True

    @property
    def is_forest(self) -> bool:
        """Whether its trees cut short are the model of that depth, too."""
        return self.averages and self.nests

    def fitter(self) -> Callable[..., Any]:
        module, function = self.fit.split(".")
        return getattr(import_module(f"rfcli.models.kinds.{module}"), function)


def _forest(keys: tuple[str, ...], **rest: Any) -> Kind:
    return Kind(
        "forest.fit_forest",
        (*keys, "max_leaves", "pruning", *_OWN, *NEIGHBOUR_KEYS),
        tasks=(CLASSIFICATION, REGRESSION, SURVIVAL),
        averages=True,
        nests=True,
        **rest,
    )


KINDS = {
    "forest": _forest(("trees", *_TREE, *_BAGS, "voting")),
    "bagging": _forest(
        ("trees", *_SIZE, "criterion", *_BAGS, "voting"), defaults={"max_features": "all"}
    ),
    "tree": _forest(
        _TREE, defaults={"trees": 1, **_UNBAGGED}, size=("max_depth", (1, 2, 4, 8, 16, None))
    ),
    "extra_trees": _forest(("trees", *_TREE, *_BAGS, "voting"), defaults={"bootstrap": False}),
    "isolation": Kind(
        "isolation.fit_isolation", ("trees", "max_samples"), {"bootstrap": False}, (ANOMALY,),
        nests=True, is_stackable=False,
    ),
    "boosting": Kind(
        "boosting.fit_boosting",
        ("trees", "max_features", *_SIZE, "learning_rate", "sample_fraction", "early_stopping",
         "validation_fraction", "folds", "penalty", "max_bins", "split_noise", *_OWN),
        {"trees": 1000, "max_depth": 6, "min_samples_leaf": 10, "max_features": 0.4,
         "penalty": 0.1, "bootstrap": False},
        nests=True,
    ),
    "adaboost": Kind(
        "adaboost.fit_adaboost", ("trees", *_TREE, "learning_rate", *SUPERVISED_KEYS),
        {"max_depth": 1, "learning_rate": 1.0, **_UNBAGGED}, (CLASSIFICATION,), nests=True,
    ),
    "linear": Kind(
        "linear.fit_penalised", ("penalty", *_OWN), {"bootstrap": False},
        size=("penalty", (0.01, 0.1, 1, 10, 100, 1000)),
    ),
    # Each setting of a stack refits all of its members many times over, so only its own is tried.
    "stacking": Kind(
        "stacking.fit_stack", ("models", "folds", "penalty", *_OWN),
        {"models": ("forest", "boosting", "linear"), "bootstrap": False},
        size=("penalty", ()), is_stackable=False,
    ),
    "auto": Kind("blend.fit_auto", _OWN, {"bootstrap": False}, blends=True, is_stackable=False),
    "tuned_forest": Kind(
        "blend.fit_tuned_forest", _OWN, {"bootstrap": False}, blends=True, is_stackable=False
    ),
    "sklearn": Kind(
        "sklearn.fit_sklearn", ("trees", *_TREE, *_BAGS, *SUPERVISED_KEYS),
        averages=True, is_stackable=False,
    ),
}  # fmt: skip
