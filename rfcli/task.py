"""The kinds of question that a table can be asked, and all that depends on which it is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rfcli.arrays import Array, Floats
from rfcli.survival import had_event, logrank_scores


@dataclass(frozen=True, kw_only=True, repr=False)
class Task:
    name: str
    has_labels: bool
    """Whether `y` holds class codes, and not quantities."""
    is_supervised: bool = True
    """Whether models learn from `y`. Otherwise it only scores them."""
    is_indirect: bool = False
    """Whether models learn a score that `learned` derives from the target, on another scale."""
    metrics: tuple[str, ...]
    """Those that every model is scored by."""
    other_metrics: tuple[str, ...] = ()
    headline: str
    """The one to quote, where no class is rare."""
    quoted_metrics: tuple[str, ...]
    """Those that the paragraph for a paper adds to it."""
    swept_metrics: tuple[str, ...]
    """Those that a sweep records of every setting."""
    skill_metric: str
    """The one that shows whether a model beats guessing, which scores `chance`."""
    chance: float
    row_loss: str
    """What a shuffled column is measured by."""
    smooth_loss: str | None
    """What tells how many trees are enough."""
    max_features: str
    """What `max_features: auto` stands for."""
    defaults: Mapping[str, Any] = field(default_factory=dict, compare=False)
    """Keys of a config's models that differ from the usual ones."""
    output: str | None = None
    """What a single column of scores is called, if it does not estimate the target."""
    companion_keys: tuple[str, ...] = ()
    """The keys of `data`, and fields of `Schema`, that name the target's other columns."""
    observed_name: str = "value"
    """What the target's own column holds, where the scores do not estimate it."""
    distribution: str = "quantiles"
    """The module in `models/distributions` that reads a forest's weights."""
    predictions_figure: str = "predictions"
    """Its painter is in `analyses/predict/figures.py`."""

    def __repr__(self) -> str:
        return self.name

    @property
    def predicts_classes(self) -> bool:
        """Whether scores are a probability for each class. Otherwise they are a single column."""
        return self.has_labels and self.is_supervised

    def output_names(self, target: str | None, classes: Sequence[str]) -> tuple[str, ...]:
        """What each column of a model's scores stands for."""
        if self.predicts_classes:
            return tuple(classes)
        return (self.output or str(target),)

    def decide(self, scores: Floats, positive: int | None, threshold: float | None) -> Array:
        """(rows,) Class codes, or the values or anomaly scores themselves."""
        if not self.predicts_classes:
            return scores[:, 0]
        if threshold is None or positive is None:
            return scores.argmax(axis=1)
        return np.where(scores[:, positive] >= threshold, positive, 1 - positive)

    def baseline(self, y: Array, weight: Floats | None, classes: int) -> Floats:
        """(outputs,) The scores that ignore the features: the classes' shares, or the mean."""
        if not self.predicts_classes:
            return np.array([np.average(y, weights=weight)])
        counts = np.bincount(y, weight, classes)
        return counts / counts.sum()

    def learned(self, truth: Array, weight: Floats | None) -> Array:
        """What models are fitted to, given what they are judged against."""
        return truth

    def observed(self, truth: Array) -> Array:
        """The values of the target's own column."""
        return truth

    def companions(self, truth: Array) -> dict[str, Array]:
        """The codes in the target's other columns, by `companion_keys`. NaN is a blank."""
        return {}

    def strata(self, truth: Array) -> Array | None:
        """The codes whose shares a split keeps."""
        return truth if self.has_labels else None


class _Survival(Task):
    """The truth is an outcome of `survival.py`, and models learn its log-rank score, as a risk."""

    def learned(self, truth: Array, weight: Floats | None) -> Array:
        return logrank_scores(truth, weight)

    def observed(self, truth: Array) -> Array:
        return np.abs(truth)

    def companions(self, truth: Array) -> dict[str, Array]:
        return {"event": np.where(np.isnan(truth), np.nan, had_event(truth))}

    def strata(self, truth: Array) -> Array:
        return had_event(truth)


CLASSIFICATION = Task(
    name="classification",
    has_labels=True,
    metrics=(
        *("accuracy", "balanced_accuracy", "precision", "recall", "f1"),
        *("roc_auc", "pr_auc", "brier", "log_loss"),
    ),
    other_metrics=("specificity", "npv", "kappa", "mcc", "ks"),
    headline="accuracy",
    quoted_metrics=("accuracy", "precision", "recall", "specificity", "f1", "roc_auc"),
    swept_metrics=("accuracy", "balanced_accuracy", "brier"),
    skill_metric="roc_auc",  # A model of a rare class may rank well, yet only tie on accuracy.
    chance=0.5,
    row_loss="brier",
    smooth_loss="brier",
    max_features="sqrt",
)
REGRESSION = Task(
    name="regression",
    has_labels=False,
    metrics=("rmse", "mae", "r2"),
    other_metrics=("mse", "rmsle", "mape"),
    headline="r2",
    quoted_metrics=("rmse", "mae", "interval_coverage"),
    swept_metrics=("r2", "rmse", "mae"),
    skill_metric="r2",
    chance=0.0,  # Where the level drifts, beating the training rows' mean would be too easy.
    row_loss="squared_error",
    smooth_loss="rmse",
    max_features="two_thirds",  # A third starves a table with one strong feature.
)
ANOMALY = Task(
    name="anomaly",
    has_labels=True,
    is_supervised=False,
    metrics=("roc_auc", "pr_auc"),
    headline="roc_auc",
    quoted_metrics=("pr_auc",),
    swept_metrics=("roc_auc", "pr_auc"),
    skill_metric="roc_auc",
    chance=0.5,
    row_loss="anomaly_score",
    smooth_loss=None,
    max_features="sqrt",
    output="anomaly score",
)
SURVIVAL = _Survival(
    name="survival",
    has_labels=False,
    is_indirect=True,
    metrics=("c_index", "integrated_brier"),
    other_metrics=("risk_rmse",),
    headline="c_index",
    quoted_metrics=("integrated_brier",),
    swept_metrics=("c_index", "risk_rmse"),
    skill_metric="c_index",
    chance=0.5,
    row_loss="squared_error",
    smooth_loss="risk_rmse",
    max_features="sqrt",
    defaults={"min_samples_leaf": 5},  # A curve needs several rows.
    output="risk score",
    companion_keys=("event",),
    observed_name="time",
    distribution="survival",
    predictions_figure="survival_curves",
)

TASKS = {task.name: task for task in (CLASSIFICATION, REGRESSION, ANOMALY, SURVIVAL)}
COMPANION_KEYS = {key: task for task in TASKS.values() for key in task.companion_keys}
