"""Refusing the settings that mean nothing for the target at hand."""

from rfcli.data.sample import Sample
from rfcli.errors import InputError
from rfcli.models.settings import ModelSettings


def check_task(settings: ModelSettings, sample: Sample) -> None:
    task, kind = sample.task, settings.kind
    if task == "anomaly" and kind != "isolation":
        raise InputError(f"kind {kind} needs a target. To find anomalies, use kind isolation.")
    if kind == "isolation" and task != "anomaly":
        raise InputError(
            "kind isolation finds anomalies, and predicts no target. Use --task anomaly."
        )
    if kind == "adaboost" and task != "classification":
        raise InputError("kind adaboost predicts classes. For quantities, use kind boosting.")
    for key, needed in _needs(settings).items():
        if task != needed:
            raise InputError(
                f"{settings.label}: {key} {getattr(settings, key)} is for {needed}, "
                f"and the task is {task}. Remove it."
            )
    if settings.threshold is not None and len(sample.classes) != 2:
        raise InputError(
            f"{settings.label}: a threshold is for two classes, "
            f"and there are {len(sample.classes)}. Remove it."
        )


def _needs(settings: ModelSettings) -> dict[str, str]:
    """The task that each key in use is meant for."""
    keys = ("class_weight", "calibration", "threshold")
    needs = {key: "classification" for key in keys if getattr(settings, key) is not None}
    if settings.voting == "hard":
        needs["voting"] = "classification"
    if settings.criterion != "auto":
        squared = settings.criterion == "squared_error"
        needs["criterion"] = "regression" if squared else "classification"
    if settings.interval is not None:
        needs["interval"] = "regression"
    return needs
