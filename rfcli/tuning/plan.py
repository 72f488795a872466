"""From grids to points, and from points to as few fits as can serve them all.

A point is one model at one setting. A trial is one fit, under one seed, and the points that can
be read from it: fewer trees are its first trees, and shallower trees are its trees cut short.
"""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import ValidationError

from rfcli.errors import InputError
from rfcli.models.kind import POSTPROCESS_KEYS
from rfcli.models.settings import ModelSettings
from rfcli.randomness import derive_seed, stream
from rfcli.settings import requirement
from rfcli.tuning.settings import SettingGrid, SweepSettings

MAX_POINTS = 10_000
MAX_SCORED = 100_000
"""Points times repeats."""

SINGLE_TREE = 0
"""The grid number of the point that is one tree of the main forest."""


@dataclass(frozen=True)
class Point:
    grid: int
    """Numbered from 1."""
    model: str
    settings: ModelSettings


@dataclass(frozen=True)
class Trial:
    model: str
    settings: ModelSettings
    """What is fitted."""
    stages: tuple[ModelSettings, ...]
    """What is scored, by depth and then by trees."""
    repeat: int
    seed: int
    cross_validate: bool


def settings_key(settings: ModelSettings) -> str:
    return json.dumps(settings.model_dump(mode="json"), sort_keys=True)


def tree_ladder(top: int) -> list[int]:
    """1, 2, 5, 10, 20 and so on, ending at `top`."""
    rungs = [step * 10**power for power in range(5) for step in (1, 2, 5)]
    return [*(count for count in rungs if count < top), top]


def grids_of(sweep: SweepSettings, main: ModelSettings) -> list[SettingGrid]:
    """Without a grid, vary the model's size up to its own."""
    if sweep.grids:
        return sweep.grids
    if main.takes("trees"):
        return [{"trees": tree_ladder(main.trees)}]
    key, values = main.traits.size
    return [{key: list(values or [getattr(main, key)])}]


def plan_points(sweep: SweepSettings, models: Sequence[ModelSettings], seed: int) -> list[Point]:
    """Each model at each setting of each grid. The first model is the main one."""
    main, grids = models[0], grids_of(sweep, models[0])
    _check_size(grids, sweep, len(models))
    points: dict[tuple[int, str, str], Point] = {}
    for number, grid in enumerate(grids, 1):
        _check_keys(grid, models)
        for values in _settings_of(grid, sweep.sample, stream(seed, "sweep", number)):
            for model in models:
                settings = _varied(model, values, is_main=model is main)
                point = Point(number, model.label, settings)
                points.setdefault((number, model.label, settings_key(settings)), point)
    if main.traits.is_forest and main.takes("trees") and any("trees" in g for g in grids):
        one = main.updated({"trees": 1, **dict.fromkeys(POSTPROCESS_KEYS)})
        return [*points.values(), Point(SINGLE_TREE, main.label, one)]
    return list(points.values())


def _size(grid: SettingGrid) -> int:
    return math.prod(map(len, grid.values()))


def _check_size(grids: list[SettingGrid], sweep: SweepSettings, models: int) -> None:
    if max(map(_size, grids)) >= 2**62:
        raise InputError.of("tuning.vast")
    points = models * sum(min(_size(grid), sweep.sample or 2**62) for grid in grids)
    if points > MAX_POINTS or points * sweep.repeats > MAX_SCORED:
        raise InputError.of(
            "tuning.large", points=points, repeats=sweep.repeats, most=MAX_POINTS, in_all=MAX_SCORED
        )


def _check_keys(grid: SettingGrid, models: Sequence[ModelSettings]) -> None:
    kinds = [_varied(models[0], {"kind": kind}, is_main=True) for kind in grid.get("kind", ())]
    swept = [*(kinds or models[:1]), *models[1:]]
    for key in grid:
        if not any(model.takes(key) for model in swept):
            raise InputError.of(
                "tuning.kind_key", kind=swept[0].kind, key=key, keys=", ".join(swept[0].traits.keys)
            )


def _settings_of(
    grid: SettingGrid, sample: int | None, random: np.random.Generator
) -> Iterator[dict[str, Any]]:
    size = _size(grid)
    chosen = np.sort(random.choice(size, min(sample or size, size), replace=False))
    for places in zip(*np.unravel_index(chosen, [len(v) for v in grid.values()]), strict=True):
        yield {key: grid[key][place] for key, place in zip(grid, places, strict=True)}


def _varied(model: ModelSettings, values: dict[str, Any], *, is_main: bool) -> ModelSettings:
    """The model with those of the values that it takes. Only the main model changes kind."""
    try:
        if is_main and "kind" in values:
            model = model.updated({"kind": values["kind"]})
        return model.updated({k: v for k, v in values.items() if k != "kind" and model.takes(k)})
    except ValidationError as error:
        fault = error.errors()[0]
        place = "".join(f".{key}: {values.get(str(key))}" for key in fault["loc"][:1])
        cause = requirement(fault)
        raise InputError.of("tuning.value", place=place, model=model.label, cause=cause) from None


def plan_trials(
    points: Sequence[Point],
    repeats: int,
    seed: int,
    cross_validated: set[str],
    repeated_trees: int | None = None,
) -> list[Trial]:
    """The first repeat has the config's own seed, and so is the model that `rf train` fits.

    The others leave out the settings with more than `repeated_trees`.
    """
    sharing: dict[tuple[str, str], dict[str, ModelSettings]] = {}
    for point in points:
        fit = settings_key(point.settings.model_copy(update=_shared_keys(point.settings)))
        sharing.setdefault((point.model, fit), {})[settings_key(point.settings)] = point.settings
    trials = []
    for repeat in range(1, repeats + 1):
        own_seed = seed if repeat == 1 else derive_seed(seed, "repeat", repeat)
        for (model, _), members in sharing.items():
            most = math.inf if repeat == 1 else repeated_trees or math.inf
            repeated = [settings for settings in members.values() if settings.trees <= most]
            if not repeated:
                continue
            stages = sorted(repeated, key=lambda s: (s.max_depth or math.inf, s.trees))
            largest = stages[-1].model_copy(update={"trees": max(s.trees for s in stages)})
            trials.append(
                Trial(model, largest, tuple(stages), repeat, own_seed, model in cross_validated)
            )
    return trials


def _shared_keys(settings: ModelSettings) -> dict[str, Any]:
    """The keys whose values one fit can serve, blanked."""
    if settings.pruning == "cv":  # The best penalty depends on the number of trees.
        return {}
    # Pruning and then cutting at a depth is not cutting and then pruning.
    is_pruned = settings.pruning or settings.max_leaves
    if settings.traits.is_forest and not (settings.is_postprocessed or is_pruned):
        return {"trees": 1, "max_depth": None}
    return {"trees": 1} if settings.traits.nests else {}
