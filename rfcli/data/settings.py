"""The `data` and `split` sections of the config."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from rfcli.errors import InputError
from rfcli.io.limits import MAX_CLASSES, MAX_COLUMNS, MAX_ROWS
from rfcli.settings import Settings
from rfcli.task import COMPANION_KEYS, SURVIVAL, Task


def _as_name(value: Any) -> Any:
    """YAML reads a column called 2024, or the label true, as something other than text."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float) else value


def _as_list(value: Any) -> Any:
    if value is None:
        return ()
    return value if isinstance(value, list | tuple) else (value,)


Name = Annotated[str, BeforeValidator(_as_name)]
Names = Annotated[tuple[Name, ...], BeforeValidator(_as_list)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
NO_GROUP = "none"
"""As `data.group`, it switches off the search for subjects and copies."""
DateOrder = Literal["day_first", "month_first", "year_first"]
DecimalMark = Literal[".", ","]
GeneratorName = Literal[
    "rectangle",
    "moons",
    "clusters",
    "circles",
    "xor",
    "friedman1",
    "twonorm",
    "threenorm",
    "ringnorm",
    "waveform",
    "outliers",
    "lifetimes",
]


def _as_values(value: Any) -> Any:
    return [value] if not isinstance(value, list | tuple) else value


class Range(Settings):
    """Numbers or dates, both ends included."""

    min: Name | None = None
    max: Name | None = None


Wanted = Range | Annotated[tuple[Name | None, ...], BeforeValidator(_as_values)]
"""Values of a column, where None is a blank."""


class FileSettings(Settings):
    path: Path | None = None
    sheet: Name | None = None
    encoding: str | None = None
    separator: Annotated[str, Field(pattern=r"^[\t !#-~]$")] | None = None
    decimal: DecimalMark | None = None
    header: Annotated[int, Field(ge=1, le=1000)] | Literal["auto", "none"] = "auto"
    transpose: bool = False

    @field_validator("separator", mode="before")
    @classmethod
    def _spell_out_separator(cls, value: Any) -> Any:
        names = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
        return names.get(value, value) if isinstance(value, str) else value

    @field_validator("header", mode="before")
    @classmethod
    def _spell_out_header(cls, value: Any) -> Any:
        return "none" if value is None or value is False else value


class Join(FileSettings):
    key: Name | Annotated[dict[Name, Name], Field(min_length=1)]
    """A column of both tables, or ours with theirs."""
    match: Literal["exact", "start"] = "exact"

    @property
    def keys(self) -> dict[str, str]:
        return self.key if isinstance(self.key, dict) else {self.key: self.key}

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.path is None and self.sheet is None:
            raise InputError.of("setting.join_source")
        if self.match == "start" and len(self.keys) > 1:
            raise InputError.of("setting.join_start")
        return self


class DataSettings(FileSettings):
    test_path: Path | None = None
    test_sheet: Name | None = None
    dates: DateOrder | None = None

    join: Annotated[tuple[Join, ...], BeforeValidator(_as_list), Field(max_length=20)] = ()
    missing: dict[Name, Names] | Names | None = None
    where: dict[Name, Wanted] = Field(default_factory=dict)
    fill: dict[Name, Name] | Name | None = None
    relabel: dict[Name, Wanted] = Field(default_factory=dict)

    target: Name | None = None
    task: Literal["auto", "classification", "regression", "anomaly", "survival"] = "auto"
    event: Name | None = None
    positive: Name | None = None
    id: Name | None = None
    weight: Name | None = None
    group: Name | None = None
    time: Name | None = None
    use: Names = ()
    drop: Names = ()
    keep: Names = ()
    categorical: Names = ()
    numeric: Names = ()

    generator: GeneratorName | None = None
    rows: int = Field(500, ge=4, le=MAX_ROWS)
    seed: Seed = 42
    noise: float | None = Field(None, ge=0, le=1e6)
    noise_features: int = Field(0, ge=0, le=MAX_COLUMNS)
    label_noise: float | None = Field(None, ge=0, le=1)
    imbalance: float | None = Field(None, gt=0, lt=1)
    features: int | None = Field(None, ge=1, le=MAX_COLUMNS)
    informative: int | None = Field(None, ge=1)
    redundant: int | None = Field(None, ge=0)
    classes: int | None = Field(None, ge=2, le=MAX_CLASSES)

    @field_validator("where", "relabel", mode="before")
    @classmethod
    def _nothing_is_empty(cls, value: Any) -> Any:
        return {} if value is None else value

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.path and self.generator:
            raise InputError.of("setting.one_source")
        if not self.path and (self.test_path or self.test_sheet):
            raise InputError.of("setting.test_alone")
        for key, task in COMPANION_KEYS.items():
            if getattr(self, key) is not None and self.task not in ("auto", task.name):
                raise InputError.of("setting.other_task", key=key, own=task, task=self.task)
        return self


def implied_task(data: Mapping[str, Any]) -> Task | None:
    """The task that these keys of `data` settle before any row is read."""
    named = (task for key, task in COMPANION_KEYS.items() if data.get(key) is not None)
    return next(named, SURVIVAL if data.get("generator") == "lifetimes" else None)


class SplitSettings(Settings):
    test: int | float = 0.25
    """A share below 1, or a row count."""
    stratify: bool = True
    shuffle: bool = True
    seed: Seed = 42
    folds: int | None = Field(None, ge=2, le=1000)
    repeats: int = Field(1, ge=1, le=1000)
    """Of the split or the folds, each with its own seed."""

    @field_validator("test")
    @classmethod
    def _share_or_count(cls, value: float) -> float:
        if value < 0 or (value >= 1 and not isinstance(value, int)):
            raise InputError.of("setting.test_size")
        return value
