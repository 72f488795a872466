"""Which metrics exist, for which task, and which way is up."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rfcli.errors import InputError

BASELINE = "baseline"
"""The name under which guessing is scored."""
_DEFAULTS = {
    "classification": (
        *("accuracy", "balanced_accuracy", "precision", "recall", "f1"),
        *("roc_auc", "pr_auc", "brier", "log_loss"),
    ),
    "regression": ("rmse", "mae", "r2"),
    "anomaly": ("roc_auc", "pr_auc"),
}
_HEADLINES = {"classification": "accuracy", "regression": "r2", "anomaly": "roc_auc"}
_EQUAL = 1.25
"""Classes count as equal while the largest is at most this many times the smallest."""
_LOSSES = ("brier", "log_loss", "rmse", "mae", "mse", "interval_width")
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


def default_metrics(task: str) -> tuple[str, ...]:
    return _DEFAULTS[task]


def headline(task: str, class_sizes: Sequence[float] = ()) -> str:
    """The one metric to quote, which unequal classes cannot flatter."""
    if task == "classification" and class_sizes and max(class_sizes) > _EQUAL * min(class_sizes):
        return "roc_auc" if len(class_sizes) == 2 else "balanced_accuracy"
    return _HEADLINES[task]


def higher_is_better(name: str) -> bool:
    return name not in _LOSSES


def is_metric(name: str) -> bool:
    return any(applies(name, task) for task in _DEFAULTS)


def check_metric(name: str, task: str, key: str) -> None:
    """Refuse a metric that the task lacks; `key` is the setting that asked for it."""
    if not applies(name, task):
        more = {"classification": ", or an F-beta such as f2", "regression": ", mse"}.get(task, "")
        choices = ", ".join(_DEFAULTS[task]) + more
        raise InputError(f"{key}: '{name}' is not a metric for {task}. Choose from {choices}.")


def applies(name: str, task: str) -> bool:
    return (
        name in _DEFAULTS[task]
        or (task == "regression" and name == "mse")
        or (task == "classification" and f_measure(name) is not None)
    )
