"""`rf runs`: each run's headline score, and the settings that set it apart."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from rfcli.commands.result import Result, Table
from rfcli.config.saving import path_places
from rfcli.config.yaml_text import read_document
from rfcli.errors import InputError
from rfcli.runs.finding import list_runs
from rfcli.runs.folder import CONFIG, RunFolder


def run(directory: Path, last: int) -> Result:
    found = list(list_runs(directory))
    if not found:
        return Result(lines=[f"No runs in {directory}. Make one with: rf train moons"])
    shown = found[:last][::-1]
    settings = [_settings(folder) for folder in shown]
    rows = [
        (_name(folder, directory), folder.status, *_headline(folder), _differences(own, settings))
        for folder, own in zip(shown, settings, strict=True)
    ]
    frame = pd.DataFrame(rows, columns=["run", "status", "metric", "score", "differs in"])
    caption = "A setting is shown unless most runs of the same name share it."
    if len(found) > last:
        caption += f" For the {len(found) - last} older runs, raise --last."
    return Result([Table(f"Runs in {directory} or made with --out, newest last", frame, caption)])


def _name(folder: RunFolder, directory: Path) -> str:
    return folder.path.name if folder.path.parent == directory else f"{folder.path}/"


def _headline(folder: RunFolder) -> tuple[str, float]:
    """A model's held-out score, or else the test score of a sweep's best setting."""
    try:
        parts = [folder, *folder.parts()]
    except InputError:
        parts = [folder]
    for fact, key, label in (("headline", "value", "{} {}"), ("best", "test", "test {1}, best")):
        for lead in (part.facts.get(fact) for part in parts):
            if isinstance(lead, dict) and isinstance(lead.get(key), int | float):
                return label.format(lead.get("split"), lead.get("metric")), lead[key]
    return "", float("nan")


def _settings(folder: RunFolder) -> dict[str, str]:
    try:
        values = read_document(folder.path / CONFIG).values
    except (InputError, OSError):
        return {}
    sections = ("name", "seed", "data", "split", "model", "metrics", folder.command)
    # As seen from here, since each run has them relative to itself.
    for _, mapping, key in path_places(values.get("data")):
        path = Path(os.path.normpath(folder.path.absolute() / mapping[key]))
        is_here = path.is_relative_to(Path.cwd())
        mapping[key] = (path.relative_to(Path.cwd()) if is_here else path).as_posix()
    return dict(_flatten({key: values[key] for key in sections if key in values}))


def _flatten(values: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in values.items():
        if isinstance(value, dict) and not prefix:
            yield from _flatten(value, f"{key}.")
        else:
            is_word = value is None or isinstance(value, bool)
            yield prefix + key, str(value).lower() if is_word else str(value).replace("'", "")


def _differences(own: dict[str, str], everyone: list[dict[str, str]]) -> str:
    peers = [other for other in everyone if other.get("name") == own.get("name")]
    values = {key: [peer[key] for peer in peers if key in peer] for key in own}
    differing = [key for key in own if values[key].count(own[key]) <= len(values[key]) / 2]
    return " ".join(f"{key.removeprefix('model.')}={own[key]}" for key in differing)
