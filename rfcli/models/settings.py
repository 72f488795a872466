"""The `model` section of the config."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    SerializerFunctionWrapHandler,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_serializer,
    model_validator,
)

from rfcli.data.sample import Sample
from rfcli.errors import InputError
from rfcli.models.kind import KINDS, POSTPROCESS_KEYS, Kind
from rfcli.settings import Settings
from rfcli.task import CLASSIFICATION, REGRESSION, Task
from rfcli.words import joined, message

MAX_TREES = 100_000
MAX_STACKED = 20
MAX_QUANTILES = 200


FEATURE_RULES = ("auto", "sqrt", "third", "two_thirds", "log2", "log2+1", "all")


def _not_a_switch(value: Any) -> Any:
    if isinstance(value, bool):
        raise InputError.of("setting.not_switch", value=str(value).lower())
    return value


Count = Annotated[int, BeforeValidator(_not_a_switch), Field(ge=1, le=2**31 - 1)]
Amount = Annotated[float, BeforeValidator(_not_a_switch), Field(gt=0)]
Share = Annotated[Amount, Field(lt=1)]


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


class ModelSettings(Settings):
    """The defaults below are the forest's. A kind's own are filled in when it is validated."""

    name: str | None = Field(default=None, min_length=1, coerce_numbers_to_str=True)
    kind: str = "forest"
    trees: Annotated[Count, Field(le=MAX_TREES)] = 200
    max_features: str | int | float = "auto"
    max_depth: Count | None = None
    min_samples_split: Annotated[Count, Field(ge=2)] = 2
    min_samples_leaf: Count = 1
    max_leaves: Annotated[Count, Field(ge=2)] | None = None
    pruning: (
        Annotated[float, BeforeValidator(_not_a_switch), Field(ge=0)] | Literal["cv"] | None
    ) = None
    criterion: Literal["auto", "gini", "entropy", "squared_error"] = "auto"
    bootstrap: bool = True
    sample_fraction: Annotated[Amount, Field(le=1)] = 1.0
    voting: Literal["soft", "hard"] = "soft"
    max_samples: Annotated[Count, Field(ge=2)] = 256
    learning_rate: Annotated[Amount, Field(le=10)] = 0.1
    early_stopping: Count | None = 20
    validation_fraction: Share | None = None
    max_bins: Annotated[Count, Field(ge=2, le=4096)] = 64
    split_noise: Annotated[float, BeforeValidator(_not_a_switch), Field(ge=0, le=2)] = 0.6
    models: tuple["ModelSettings", ...] = ()
    folds: Annotated[Count, Field(ge=2, le=100)] = 5
    penalty: Amount = 1.0
    transform: Literal["log"] | None = None
    class_weight: str | dict[str, float] | None = None
    calibration: Literal["platt", "isotonic"] | None = None
    threshold: float | str | None = None
    interval: Share | None = None
    quantiles: Annotated[tuple[Share, ...], Field(max_length=MAX_QUANTILES)] = ()
    proximity: bool = False

    @property
    def label(self) -> str:
        return self.name or self.kind

    @property
    def traits(self) -> Kind:
        return KINDS[self.kind]

    @property
    def is_postprocessed(self) -> bool:
        """Whether anything is done to the model's scores after it is fitted."""
        return any(getattr(self, key) is not None for key in POSTPROCESS_KEYS)

    def takes(self, key: str) -> bool:
        return key in ("name", "kind") or key in self.traits.keys

    def chosen(self) -> dict[str, Any]:
        """The kind, and the keys that differ from its defaults."""
        defaults = ModelSettings(kind=self.kind).model_dump(mode="json")
        values = self.model_dump(mode="json")
        return {"kind": self.kind} | {k: v for k, v in values.items() if v != defaults[k]}

    def updated(self, changes: Mapping[str, Any]) -> "ModelSettings":
        """A validated copy. A new kind keeps only the chosen keys that it takes too."""
        if changes.get("kind", self.kind) == self.kind:
            return ModelSettings.model_validate({**self.model_dump(), **changes})
        other = ModelSettings(kind=changes["kind"])
        kept = {key: value for key, value in self.chosen().items() if other.takes(key)}
        return ModelSettings.model_validate({**kept, **changes})

    @model_validator(mode="before")
    @classmethod
    def _fill_kind_defaults(cls, given: Any) -> Any:
        if isinstance(given, str):
            given = {"kind": given}
        kind = given.get("kind", "forest") if isinstance(given, dict) else None
        if not isinstance(kind, str) or kind not in KINDS:
            return given
        for key in given:
            if key in cls.model_fields and key not in ("name", "kind", *KINDS[kind].keys):
                raise InputError.of(
                    "setting.kind_key", kind=kind, key=key, keys=", ".join(KINDS[kind].keys)
                )
        return dict(KINDS[kind].defaults) | {
            key: None if key != "name" and isinstance(value, str) and value.lower() == "none"
            else value
            for key, value in given.items()
        }  # fmt: skip

    @field_validator("kind")
    @classmethod
    def _check_kind(cls, kind: str) -> str:
        if kind not in KINDS:
            raise InputError.of("setting.kind", kinds=", ".join(KINDS))
        return kind

    @field_validator("max_features", mode="before")
    @classmethod
    def check_max_features(cls, value: Any) -> Any:
        if value is None:
            return "all"
        if _is_number(value) and (value >= 1 if isinstance(value, int) else 0 < value <= 1):
            return value
        if isinstance(value, str) and value in FEATURE_RULES:
            return value
        raise InputError.of("setting.max_features", rules=", ".join(FEATURE_RULES))

    @field_validator("class_weight", mode="before")
    @classmethod
    def _check_class_weight(cls, value: Any) -> Any:
        if isinstance(value, dict):
            if not all(_is_number(weight) and 0 < weight < 1e100 for weight in value.values()):
                raise InputError.of("setting.weights")
            return {str(label): weight for label, weight in value.items()} or None
        if value not in (None, "balanced", "balanced_subsample"):
            raise InputError.of("setting.class_weight")
        return value

    @field_validator("threshold", mode="before")
    @classmethod
    def _check_threshold(cls, value: Any) -> Any:
        if value is None or (_is_number(value) and 0 < value < 1):
            return value
        if isinstance(value, str) and re.fullmatch(r"(balanced_)?accuracy|f1|f2|f0\.5", value):
            return value
        raise InputError.of("setting.threshold")

    @field_validator("quantiles", mode="wrap")
    @classmethod
    def _sort_quantiles(cls, value: Any, check: ValidatorFunctionWrapHandler) -> tuple[float, ...]:
        return tuple(sorted(set(check([value] if _is_number(value) else value or ()))))

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.proximity and not self.bootstrap and self.sample_fraction == 1:
            raise InputError.of("neighbours.no_bags")
        if self.pruning == "cv" and (self.proximity or self.quantiles):
            raise InputError.of("neighbours.pruned")
        if self.class_weight == "balanced_subsample" and not self.takes("bootstrap"):
            raise InputError.of("setting.no_bags", kind=self.kind)
        if self.kind == "sklearn" and self.sample_fraction < 1 and not self.bootstrap:
            raise InputError.of("setting.sklearn_fraction")
        if self.kind == "stacking" and not 1 <= len(self.models) <= MAX_STACKED:
            raise InputError.of("setting.stack_size", limit=MAX_STACKED)
        for member in self.models:
            if not member.traits.is_stackable:
                raise InputError.of("setting.unstackable", kind=member.kind)
            if member.is_postprocessed or member.transform or member.quantiles or member.proximity:
                raise InputError.of("setting.stack_own")
        return self

    @model_serializer(mode="wrap")
    def _dump_own_keys(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {key: value for key, value in dump(self).items() if self.takes(key)}


def check_task(settings: ModelSettings, sample: Sample) -> None:
    task, kind = sample.task, settings.kind
    if task not in settings.traits.tasks:
        suited = ", ".join(name for name, other in KINDS.items() if task in other.tasks)
        if task.is_indirect:  # No other task is worth suggesting.
            raise InputError.of("fit.other_kind", kind=kind, task=task, fit=suited)
        tasks = joined("join.or", (message(f"task.{own}") for own in settings.traits.tasks))
        first = settings.traits.tasks[0]
        raise InputError.of("fit.kind", kind=kind, tasks=tasks, task=task, first=first, fit=suited)
    for key, needed in _needs(settings).items():
        if task != needed:
            name, used = settings.label, f"{key} {getattr(settings, key)}"
            raise InputError.of("fit.setting", model=name, setting=used, needed=needed, task=task)
    if settings.pruning == "cv" and sample.horizons:
        raise InputError.of("neighbours.pruned")
    if settings.transform and sample.y.min() < 0:
        raise InputError.of("fit.negative_target", model=settings.label, least=sample.y.min())
    if settings.threshold is not None and len(sample.classes) != 2:
        raise InputError.of(
            "fit.threshold_classes", model=settings.label, count=len(sample.classes)
        )


def _needs(settings: ModelSettings) -> dict[str, Task]:
    """The task that each key in use is meant for."""
    keys = ("class_weight", "calibration", "threshold")
    needs = {key: CLASSIFICATION for key in keys if getattr(settings, key) is not None}
    if settings.voting == "hard":
        needs["voting"] = CLASSIFICATION
    if settings.criterion != "auto":
        squared = settings.criterion == "squared_error"
        needs["criterion"] = REGRESSION if squared else CLASSIFICATION
    needs |= {
        key: REGRESSION for key in ("interval", "transform", "quantiles") if getattr(settings, key)
    }
    return needs
