"""What run.json records under `facts`: the setup of every run, and each analysis's summary."""

from typing import Annotated, Any, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    InstanceOf,
    PlainSerializer,
    PlainValidator,
    model_validator,
)

from rfcli.task import TASKS, Task


class Summary(BaseModel):
    """Field names are those in stored runs, so a new field needs a default."""

    model_config = ConfigDict(frozen=True, defer_build=True)


S = TypeVar("S", bound=Summary)


class Suspects(Summary):
    """By feature, the share of the target's variance that it explains."""

    giveaways: dict[str, float]
    subjects: dict[str, float]


class Joined(Summary):
    table: str
    matched: int


class Setup(Summary):
    """The data and the main model."""

    name: str
    source: str
    """With no folder, so that a run's record is the same on any machine."""
    task: Annotated[Task, PlainValidator(lambda name: TASKS[str(name)]), PlainSerializer(str)]
    target: str | None
    classes: list[str]
    positive: str | None
    features: int
    train_rows: int
    test_rows: int
    model: str
    kind: str
    trees: int
    auto_features: str
    """What `max_features: auto` stood for."""
    leading_metric: str
    left_out: dict[str, int] = {}
    """How many rows were read and not used, by reason."""
    date_parts: list[str] = []
    group: str | None = None
    copies: int = 0
    joins: list[Joined] = []
    missing: dict[str, list[str]] = {}
    suspects: Suspects | None = None
    notes: list[InstanceOf[str]] = []
    """Not `str`, which would copy each message and lose its Chinese."""
    split: str | None = None
    """The rows that scored the main model, and in `held_out` those that scored each."""
    held_out: dict[str, str] = {}

    @model_validator(mode="before")
    @classmethod
    def _fill_in_for_the_first_release(cls, stored: dict[str, Any]) -> dict[str, Any]:
        task = TASKS.get(str(stored.get("task")))
        if task is None:
            return {key: value for key, value in stored.items() if key != "task"}
        rule = "sqrt" if task.has_labels else "third"
        return {"auto_features": rule, "leading_metric": task.headline} | stored


class Headline(Summary):
    split: str
    metric: str
    value: float


class SavedModel(Summary):
    headline: Headline | None = None
    refit: bool = False
    """Whether it was fitted on the test rows too."""
    fingerprint: str = ""
    saved_models: dict[str, str] = {}
    """The file of each model that could be saved, by its name."""
