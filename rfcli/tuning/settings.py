"""The `sweep` section of the config."""

import difflib
from typing import Annotated, Any

from pydantic import Field, field_validator

from rfcli.errors import InputError
from rfcli.models.settings import Count, ModelSettings
from rfcli.settings import Settings

SettingGrid = dict[str, list[Any]]

SWEPT_KEYS = [key for key in ModelSettings.model_fields if key != "name"]


class VarianceSettings(Settings):
    training_sets: Annotated[Count, Field(ge=3, le=1000)] = 30
    trees: Annotated[Count, Field(ge=2, le=1000)] = 50
    max_features: tuple[Any, ...] = Field(default=(1, "sqrt", "all"), min_length=1, max_length=20)
    test_points: Annotated[Count, Field(ge=10, le=2000)] = 200

    @field_validator("max_features", mode="before")
    @classmethod
    def _check_rules(cls, rules: Any) -> Any:
        return [ModelSettings.check_max_features(rule) for rule in _as_list(rules)]


class SweepSettings(Settings):
    grid: SettingGrid | list[SettingGrid] | None = None
    """Without one, the sweep varies the model's size."""
    sample: Count | None = None
    """Try this many settings of each grid, drawn at random."""
    repeats: Annotated[Count, Field(le=1000)] = 5
    metric: str = "auto"
    variance: VarianceSettings | None = None

    @property
    def grids(self) -> list[SettingGrid]:
        return [self.grid] if isinstance(self.grid, dict) else self.grid or []

    @field_validator("grid", mode="before")
    @classmethod
    def _check_grids(cls, given: Any) -> Any:
        if not given:
            return None
        return [_checked(grid) for grid in given] if isinstance(given, list) else _checked(given)


class Tuning(Settings):
    """A choice that a sweep made, as `best.yaml` records it, so that it can be made again."""

    start: ModelSettings
    best: ModelSettings
    grid: list[SettingGrid]
    sample: Count | None = None
    metric: str
    target: str | None = None
    rows: str
    """A digest of which rows had a say."""


def _checked(grid: Any) -> SettingGrid:
    if not isinstance(grid, dict) or not grid:
        raise InputError.of("setting.grid")
    for key, values in grid.items():
        if key not in SWEPT_KEYS:
            nearest = difflib.get_close_matches(str(key), SWEPT_KEYS, n=1, cutoff=0)[0]
            raise InputError.of("setting.grid_key", key=key, nearest=nearest)
        if not _as_list(values):
            raise InputError.of("setting.grid_empty", key=key)
    return {key: _as_list(values) for key, values in grid.items()}


def _as_list(values: Any) -> list[Any]:
    return list(values) if isinstance(values, list | tuple) else [values]
