"""Which metrics exist, for which task, and which way is up."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from rfcli.errors import InputError
from rfcli.task import TASKS, Task

BASELINE = "baseline"
"""The name under which guessing is scored."""
_EQUAL = 1.25
"""Classes count as equal while the largest is at most this many times the smallest."""
OF_RANKINGS = ("roc_auc", "pr_auc", "ks", "c_index")
"""Metrics that compare one row's score with another's."""
OF_DISTRIBUTIONS = ("pinball", "integrated_brier")
"""Losses that need more than a model's scores."""
Scale = Literal["share", "agreement", "explained", "loss"]
"""From 0 to 1; from -1 to 1; 1 less a ratio of losses; or from 0 up, where lower is better."""
_BY_SCALE: dict[Scale, tuple[str, ...]] = {
    "share": (
        *("accuracy", "balanced_accuracy", "roc_auc", "pr_auc", "specificity", "npv", "ks"),
        *("c_index", "coverage", "interval_coverage", "quantile_coverage", "at_most"),
    ),
    "agreement": ("kappa", "mcc", "stability"),
    "explained": ("r2",),
    "loss": (
        *("brier", "log_loss", "rmse", "mae", "mse", "squared_error", "rmsle", "mape"),
        *("interval_width", "risk_rmse", *OF_DISTRIBUTIONS),
    ),
}
_SCALES = {name: scale for scale, names in _BY_SCALE.items() for name in names}
TOLERANCES = {"brier": 0.01, "rmse": 0.005, "risk_rmse": 0.002}
"""Of each `smooth_loss`, the share of it that is not worth more trees; half for a root."""
_F_FAMILY = re.compile(r"(precision|recall|f(\d{1,3}(?:\.\d{1,3})?))(?:_(macro|weighted))?")


class FMeasure(NamedTuple):
    recall_share: float
    """The weight of recall in the harmonic mean: 0 is precision, 0.5 is F1, 1 is recall."""
    average: str | None


def f_measure(name: str) -> FMeasure | None:
    """Read names such as `recall`, `f2` and `f0.5_macro`."""
    match = _F_FAMILY.fullmatch(name)
    if match is None:
        return None
    base, beta, average = match.groups()
    if beta is None:
        return FMeasure(float(base == "recall"), average)
    return FMeasure(float(beta) ** 2 / (1 + float(beta) ** 2), average)


def headline(task: Task, class_sizes: Sequence[float] = ()) -> str:
    """The one metric to quote, which unequal classes cannot flatter."""
    if task.predicts_classes and class_sizes and max(class_sizes) > _EQUAL * min(class_sizes):
        return "roc_auc" if len(class_sizes) == 2 else "balanced_accuracy"
    return task.headline


def scale_of(name: str) -> Scale:
    """A name that is not declared above raises KeyError, since a guess would invert rankings."""
    return "share" if f_measure(name) else _SCALES[name]


def higher_is_better(name: str) -> bool:
    return scale_of(name) != "loss"


def is_metric(name: str) -> bool:
    return any(applies(name, task) for task in TASKS.values())


def check_metric(name: str, task: Task, key: str) -> None:
    """Refuse a metric that the task lacks; `key` is the setting that asked for it."""
    if not applies(name, task):
        choices = ", ".join((*task.metrics, *task.other_metrics))
        entry = "fit.not_class_metric" if task.predicts_classes else "fit.not_metric"
        raise InputError.of(entry, key=key, name=name, task=task, choices=choices)


def applies(name: str, task: Task) -> bool:
    is_listed = name in task.metrics or name in task.other_metrics
    return is_listed or (task.predicts_classes and f_measure(name) is not None)
