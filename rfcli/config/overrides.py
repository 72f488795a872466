"""Laying `--set` and the flags over a config."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from rfcli.config.validation import dotted
from rfcli.config.yaml_text import COLUMN_LISTS, MAX_DEPTH, Document, Key, parse_value
from rfcli.errors import InputError
from rfcli.models.settings import ModelSettings
from rfcli.words import joined

FLAG_KEYS = {
    "target": "data.target",
    "event": "data.event",
    "id": "data.id",
    "use": "data.use",
    "sheet": "data.sheet",
    "task": "data.task",
    "seed": "seed",
    "language": "figures.language",
    "trees": "model.trees",
    "max_depth": "model.max_depth",
    "max_features": "model.max_features",
    "sweep_repeats": "sweep.repeats",
    "sample": "sweep.sample",
    "importance_repeats": "importance.repeats",
}
_SWEEPABLE = ("trees", "max_depth", "max_features")
_RIVALS: dict[Key, str] = {("data", "path"): "generator", ("data", "generator"): "path"}
_VERBATIM = ("target", "event", "id", "sheet")
_MAPS_TO_LISTS = (("sweep", "grid"), ("data", "missing"), ("data", "where"), ("data", "relabel"))
_LISTS = (
    *("compare", "metrics", "model.models", "figures.formats", "figures.plane", "data.missing"),
    *(f"data.{key}" for key in COLUMN_LISTS),
    "model.quantiles",
)


@dataclass(frozen=True)
class Overrides:
    """What was typed on the command line, still as text, or passed from Python as `values`."""

    sets: Sequence[str] = ()
    flags: Mapping[str, str] = field(default_factory=dict)
    drop: Sequence[str] = ()
    sweeping: bool = False
    """Whether the model flags list values to try."""

    values: Mapping[str, Any] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.sets or self.flags or self.drop or self.values)


def apply(overrides: Overrides, document: Document) -> None:
    """Later writes win, so the order here is the order of precedence."""
    if _asks_for_anomalies(overrides):
        _drop_supervised_models(document.values)
    # A new kind sheds the config's other settings, so it goes before those typed with it.
    for text in sorted(overrides.sets, key=lambda text: not text.startswith("model.kind=")):
        _apply_set(text, document)
    for name, section in _plain(overrides.values).items():
        if not isinstance(section, dict):
            _put(document, (name,), section, name)
            continue
        for own in sorted(section, key=lambda own: own != "kind"):
            _put(document, (name, own), section[own], f"{name}[{own!r}]")
    grid = {}
    for flag, text in overrides.flags.items():
        key, origin = tuple(FLAG_KEYS[flag].split(".")), _flag_name(flag)
        if overrides.sweeping and flag in _SWEEPABLE:
            grid[flag] = _parse_list(text, key, origin)
        elif flag == "use":
            _put(document, key, _items(text), origin)
        elif flag in _SWEEPABLE and "," in text:
            raise InputError.of("option.one_value", option=origin, text=text)
        else:
            _put(
                document, key, text if flag in _VERBATIM else parse_value(text, key, origin), origin
            )
    if grid:
        _put(document, ("sweep", "grid"), grid, joined("list.both", map(_flag_name, grid)))
    if overrides.drop:
        _add_drops(overrides.drop, document)


def _asks_for_anomalies(overrides: Overrides) -> bool:
    asked = {"data.task=anomaly", "model.kind=isolation"} & set(overrides.sets)
    data = overrides.values.get("data")
    task = overrides.flags.get("task") or (isinstance(data, dict) and data.get("task"))
    return bool(asked) or task == "anomaly"


def _plain(value: Any) -> Any:
    """As YAML would give it: a path as text, and a range, array or index as a list."""
    if isinstance(value, Mapping):
        return {key: _plain(own) for key, own in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(own) for own in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.tolist() if hasattr(value, "tolist") else value


def _drop_supervised_models(values: dict[str, Any]) -> None:
    model = values.get("model")
    if isinstance(model, dict) and model.get("kind", "isolation") != "isolation":
        del values["model"]
        values.pop("compare", None)


def _flag_name(flag: str) -> str:
    return "--repeats" if flag.endswith("repeats") else f"--{flag.replace('_', '-')}"


def _apply_set(text: str, document: Document) -> None:
    path, equals, value = (part.strip() for part in text.partition("="))
    key, origin = tuple(path.split(".")), f"--set {path}"
    if not equals or not all(key) or len(key) > MAX_DEPTH:
        raise InputError.of("option.set", text=text)
    is_list = path in _LISTS or (key[:2] in _MAPS_TO_LISTS and len(key) > 2)
    is_list &= not value.startswith("{")
    parse = _parse_list if is_list and "," in value else parse_value
    _put(document, key, parse(value, key, origin), origin)


def _parse_list(text: str, key: Key, origin: str) -> Any:
    if text.startswith(("[", "{", "'", '"')):
        return parse_value(text if text.startswith("[") else f"[{text}]", key, origin)
    return [parse_value(item, key, origin) for item in _items(text)]


def _items(text: str) -> list[str]:
    """A Chinese keyboard types the wide comma."""
    return [item.strip() for item in text.replace("，", ",").split(",") if item.strip()]


def _add_drops(lists: Sequence[str], document: Document) -> None:
    data = document.values.get("data")
    before = (data.get("drop") if isinstance(data, dict) else None) or []
    names = [name for text in lists for name in _items(text)]
    before = before if isinstance(before, list) else [before]
    _put(document, ("data", "drop"), before + [n for n in names if n not in before], "--drop")


def _put(document: Document, key: Key, value: Any, origin: str) -> None:
    _clear_way(document.values, key, value)
    parent: Any = document.values
    steps: list[str | int] = []
    for position, name in enumerate(key):
        step: Any = _index(parent, key, position, origin) if isinstance(parent, list) else name
        steps.append(step)
        if position == len(key) - 1:
            parent[step] = value
            break
        child = parent[step] if isinstance(parent, list) else parent.get(step)
        if not isinstance(child, dict | list):
            is_kind = isinstance(child, str) and (step == "model" or isinstance(step, int))
            child = parent[step] = {"kind": child} if is_kind else {}
            document.places[tuple(steps)] = origin
        parent = child
    stale = [place for place in document.places if list(place[: len(steps)]) == steps]
    document.places |= dict.fromkeys([*stale, tuple(steps)], origin)


def _index(items: list[Any], key: Key, position: int, origin: str) -> int:
    indices = [str(index) for index in range(len(items))]
    if key[position] not in indices:
        name = dotted(key[:position])
        raise InputError.of("option.list", place=origin, name=name, count=len(items))
    return int(key[position])


def _clear_way(values: dict[str, Any], key: Key, value: Any) -> None:
    """Drop the settings that only made sense with the value being replaced."""
    rival = _RIVALS.get(key)
    if rival and value is not None and isinstance(values.get("data"), dict):
        values["data"].pop(rival, None)
    if key == ("model", "kind") and "model" in values:
        with suppress(ValidationError):  # The final check reports it, with its place.
            model = ModelSettings.model_validate(values["model"])
            values["model"] = model.updated({"kind": value}).chosen()
