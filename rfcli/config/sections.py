"""The whole config, assembled from the sections that live beside the code they steer."""

import zlib
from typing import Annotated, Any

from pydantic import Field, ValidationInfo, field_validator, model_validator

from rfcli.data.names import match_names
from rfcli.data.settings import DataSettings, SplitSettings, implied_task
from rfcli.errors import InputError
from rfcli.explain.settings import FeatureChoice, ImportanceSettings
from rfcli.metrics.names import BASELINE, is_metric
from rfcli.models.kind import KINDS
from rfcli.models.settings import ModelSettings
from rfcli.render.figures.settings import FigureSettings
from rfcli.settings import Settings
from rfcli.task import Task
from rfcli.tuning.settings import SweepSettings, Tuning

MAX_COMPARED = 20


class Config(Settings):
    name: Annotated[str, Field(min_length=1, max_length=200)] = "run"
    seed: Annotated[int, Field(ge=0, lt=2**63, strict=True)] = 42
    data: DataSettings = Field(default_factory=DataSettings)
    split: SplitSettings = Field(default_factory=SplitSettings)
    model: ModelSettings = Field(default_factory=ModelSettings)
    compare: tuple[ModelSettings, ...] = Field(
        default=None, validate_default=True, max_length=MAX_COMPARED
    )
    search: bool = False
    """Whether training also looks for the best forest and the best model."""
    metrics: tuple[str, ...] = ()
    sweep: SweepSettings = Field(default_factory=SweepSettings)
    importance: ImportanceSettings = Field(default_factory=ImportanceSettings)
    figures: FigureSettings = Field(default_factory=FigureSettings)
    tuned: tuple[Tuning, ...] = ()
    selected: FeatureChoice | None = None

    @property
    def models(self) -> tuple[ModelSettings, ...]:
        return (self.model, *self.compare)

    @property
    def tunings(self) -> tuple[Tuning, ...]:
        """The sweeps that chose the main model's settings, for this kind and this target."""
        last = self.tuned[-1] if self.tuned else None
        is_same = last and last.best.kind == self.model.kind
        return (
            self.tuned
            if last and is_same and match_names([last.target or ""], [self.data.target or ""])
            else ()
        )

    @property
    def feature_choice(self) -> FeatureChoice | None:
        """The one that made `data.use`, unless that has been changed since."""
        is_same = self.selected and set(self.selected.chosen) == set(self.data.use)
        return self.selected if is_same else None

    def updated(self, section: str, **changes: Any) -> "Config":
        own = getattr(self, section).model_copy(update=changes)
        return self.model_copy(update={section: own})

    def fingerprint(self) -> str:
        """Changes with whatever picks the training rows or seeds the model, but for paths."""
        chosen = self.model_dump_json(
            include={"seed", "data", "split"},
            exclude={"data": {"path": True, "test_path": True, "join": {"__all__": {"path"}}}},
            exclude_defaults=True,
        )
        return f"{zlib.crc32(chosen.encode()):08x}"

    @model_validator(mode="before")
    @classmethod
    def _fill_sections(cls, given: Any) -> Any:
        """A bare heading is an empty section. The task anomaly and kind isolation go together."""
        if not isinstance(given, dict):
            return given
        given = {k: v for k, v in given.items() if v is not None or k not in cls.model_fields}
        data, model = given.get("data", {}), given.get("model", {})
        model = {"kind": model} if isinstance(model, str) else model
        if isinstance(data, dict) and isinstance(model, dict):
            if data.get("task") == "anomaly":
                given["model"] = {"kind": "isolation"} | model
            elif model.get("kind") == "isolation" and data.get("task", "auto") == "auto":
                given["data"] = data | {"task": "anomaly"}
            if task := implied_task(data):
                given["model"] = _suited_to(task, model)
        return given

    @field_validator("compare", mode="before")
    @classmethod
    def _default_to_one_tree(cls, given: Any, info: ValidationInfo) -> Any:
        if given is None:
            kind = getattr(info.data.get("model"), "kind", None)
            given = [] if kind in ("tree", "isolation") else ["tree"]
        task = implied_task(vars(info.data["data"])) if "data" in info.data else None
        return [_suited_to(task, other) for other in _as_list(given)]

    @field_validator("compare")
    @classmethod
    def _tell_apart(
        cls, models: tuple[ModelSettings, ...], info: ValidationInfo
    ) -> tuple[ModelSettings, ...]:
        """Number the unnamed models of one kind: tree, tree_2."""
        taken = [info.data["model"].label] if "model" in info.data else []
        labelled = []
        for model in models:
            if model.name in taken:
                raise InputError.of("setting.same_name", name=model.name)
            names = (model.label if n == 1 else f"{model.label}_{n}" for n in range(1, 100))
            label = next(name for name in names if name not in taken)
            taken.append(label)
            labelled.append(model if label == model.label else model.updated({"name": label}))
        if BASELINE in taken:
            raise InputError.of("setting.baseline", name=BASELINE)
        return tuple(labelled)

    @field_validator("metrics", mode="before")
    @classmethod
    def _check_metrics(cls, given: Any) -> Any:
        for name in _as_list(given):
            if not isinstance(name, str) or not is_metric(name):
                raise InputError.of("setting.metric", name=name)
        return _as_list(given)


def _suited_to(task: Task | None, model: Any) -> Any:
    """A model's keys, with the task's own defaults for the kinds that can fit it."""
    model = {"kind": model} if isinstance(model, str) else model
    kind = KINDS.get(str(model.get("kind", "forest"))) if isinstance(model, dict) else None
    return {**task.defaults, **model} if task and kind and task in kind.tasks else model


def _as_list(given: Any) -> Any:
    if given == "none":
        return []
    return given if isinstance(given, list | tuple) else [given]
