"""Each run's headline score, and the settings that set it apart."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from rfcli.analyses.sweep.compute import SweepSummary
from rfcli.config.saving import path_places
from rfcli.config.yaml_text import language_of, read_document
from rfcli.errors import InputError
from rfcli.render.document import DisplayTable
from rfcli.render.prose import Prose, number
from rfcli.runs.finding import list_runs
from rfcli.runs.folder import CONFIG, RunFolder
from rfcli.runs.record import SavedModel


def run_table(directory: Path, last: int) -> DisplayTable | None:
    """In the language of the newest run."""
    found = list(list_runs(directory))
    if not found:
        return None
    shown = found[:last][::-1]
    configs = [_config(folder) for folder in shown]
    settings = [_settings(*pair) for pair in zip(shown, configs, strict=True)]
    say = Prose(language_of(configs[-1]) or "en")
    rows = [
        (_name(run, directory), say.term("status", run.status), *_headline(run, say),
         _differences(own, settings))
        for run, own in zip(shown, settings, strict=True)
    ]  # fmt: skip
    header = [say(f"runs.{key}") for key in ("run", "status", "metric", "score", "differs")]
    note = say("runs.note_older" if len(found) > last else "runs.note", count=len(found) - last)
    return DisplayTable(say("runs.title", path=directory), header, rows, "lllrl", note)


def _name(folder: RunFolder, directory: Path) -> str:
    return folder.path.name if folder.path.parent == directory else f"{folder.path}/"


def _headline(folder: RunFolder, say: Prose) -> tuple[str, str]:
    """A model's held-out score, or else the test score of a sweep's best setting."""
    with suppress(InputError):
        if lead := folder.summary(SavedModel).headline:
            return say("runs.lead", split=lead.split, metric=lead.metric), number(lead.value)
        for part in (folder, *folder.parts()):
            best = part.summary(SweepSummary).best if part.command == "sweep" else None
            if best and best.test is not None:
                return say("runs.best", metric=best.metric), number(best.test)
    return "", ""


def _config(folder: RunFolder) -> dict[str, Any]:
    with suppress(InputError, OSError):
        return read_document(folder.path / CONFIG).values
    return {}


def _settings(folder: RunFolder, values: dict[str, Any]) -> dict[str, str]:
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
