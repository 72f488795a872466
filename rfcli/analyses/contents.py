"""A result's tables, files and model: as an analysis makes them, or as a run folder holds them."""

import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from rfcli.analyses.session import Session
from rfcli.config import Config
from rfcli.config.saving import config_text, input_paths
from rfcli.config.sources import INPUT_ENTRY, read_config
from rfcli.errors import InputError, cause_of, warn_in_python
from rfcli.evaluation.scoring import Scored
from rfcli.io.writing import Append, as_read_back, table_writer, write_frame
from rfcli.models.predictor import Predictor
from rfcli.models.storage.file import can_save, load, save
from rfcli.runs.creation import OUTPUTS, new_run, slug
from rfcli.runs.finding import remember
from rfcli.runs.folder import CONFIG, LOG, MODEL, RECORD, RunFolder
from rfcli.runs.record import SavedModel, Setup
from rfcli.runs.tables import OnDemand
from rfcli.words import message

FRAME = "table.csv.gz"
"""Where a run keeps a table that it was given as a DataFrame, so that its config reproduces it."""


@dataclass
class Draft:
    """What an analysis fills in."""

    session: Session
    folder: RunFolder | None = None
    """Where the result will go, if that is known, for what is written while it is made."""
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    files: dict[str, str | Config] = field(default_factory=dict)
    model: Predictor | None = None
    other_models: list[Predictor] = field(default_factory=list)
    held_out: list[Scored] = field(default_factory=list)
    """What scored each model of the table `metrics`, the main one first."""
    seconds: dict[str, float] = field(default_factory=dict)
    """What each model took to fit."""
    trained: Setup | None = None
    """For an analysis that reads no training data, that of the model which it uses."""

    @property
    def setup(self) -> Setup:
        if self.trained is None:
            return self.session.setup(self.held_out)
        own: dict[str, Any] = {
            "split": None,
            "held_out": {},
            "suspects": None,
            "notes": list(self.session.notes),
        }
        return self.trained.model_copy(update=own)

    @property
    def table_names(self) -> list[str]:
        return list(self.tables)

    @property
    def models(self) -> dict[str, Predictor]:
        return {each.settings.label: each for each in (self.model, *self.other_models) if each}

    @property
    def model_files(self) -> dict[str, str]:
        """Numbered, as two names may differ only in what a file's name cannot hold."""
        return {
            label: f"model_{number}_{slug(label)}.npz" if number else MODEL
            for number, (label, predictor) in enumerate(self.models.items())
            if can_save(predictor)
        }

    @contextmanager
    def stream(self, name: str) -> Iterator[Append]:
        """For a table that need not fit in memory, if there is a folder."""
        if self.folder is not None:
            with table_writer(self.folder.file(f"{name}.csv")) as append:
                yield append
            return
        parts: list[pd.DataFrame] = []
        yield parts.append
        self.tables[name] = pd.concat(parts)

    def table(self, name: str, rows: int | None = None) -> pd.DataFrame:
        return as_read_back(self.tables[name].iloc[:rows])

    def text(self, name: str) -> str:
        return str(self.files.get(name, ""))

    def write(self, folder: RunFolder) -> None:
        for name, table in self.tables.items():
            folder.write_table(name, table)
        for name, content in self.files.items():
            if isinstance(content, Config):
                write_config(folder, name, content, self.session.frame)
            else:
                folder.write_text(name, content)
        for label, name in self.model_files.items():
            save(self.models[label], folder.file(name))
        for label, seconds in self.seconds.items():
            folder.log(f"fitted {label} in {seconds:.3f} s")


@dataclass
class Stored:
    folder: RunFolder

    @property
    def table_names(self) -> list[str]:
        return self.folder.table_names

    @cached_property
    def model(self) -> Predictor | None:
        return load(path) if (path := self.folder.model_path) else None

    @cached_property
    def models(self) -> Mapping[str, Predictor]:
        folder = self.folder
        files = folder.summary(SavedModel).saved_models or {folder.setup.model: MODEL}
        labels = [label for label, name in files.items() if folder.owns(name)]
        return OnDemand(labels, lambda label: load(folder.path / files[label]))

    def table(self, name: str, rows: int | None = None) -> pd.DataFrame:
        return self.folder.read_table(name, rows)

    def text(self, name: str) -> str:
        path = self.folder.path / name
        return path.read_text(encoding="utf-8") if self.folder.owns(name) else ""

    def write(self, folder: RunFolder) -> None:
        """A copy, less the figures."""
        folder.info["facts"]["computed_with"] = self.folder.computed_with
        for name in self.folder.files:
            file = self.folder.path / name
            if "/" in name or name in (CONFIG, LOG, RECORD, FRAME) or not file.is_file():
                continue
            if file.suffix == ".yaml":  # Its paths start from the folder that holds it.
                write_config(folder, name, read_config(file))
            else:
                shutil.copyfile(file, folder.file(name))


@contextmanager
def recording(
    command: str,
    config: Config,
    out: Path | None,
    frame: pd.DataFrame | None = None,
    within: RunFolder | None = None,
    warn: Callable[[str], None] = warn_in_python,
) -> Iterator[RunFolder]:
    """A new run folder that holds the config: a dated one, or `out`, which may lie `within` one."""
    if out is not None and within is None and frame is None:
        protect_inputs(out, [path for _, path in input_paths(config)])
    with new_run(command, config.name, out, within) as folder:
        if out is not None and within is None:
            try:
                remember(out, OUTPUTS)
            except OSError as error:
                warn(message("folder.unlisted", outputs=OUTPUTS, cause=cause_of(error), path=out))
        for key, path in input_paths(write_config(folder, CONFIG, config, frame)):
            folder.log(INPUT_ENTRY.format(key=key) + str(path.parent.resolve() / path.name))
        yield folder


def write_config(
    folder: RunFolder, name: str, config: Config, frame: pd.DataFrame | None = None
) -> Config:
    if frame is not None:
        root = folder.parent or folder
        if not root.owns(FRAME):
            write_frame(frame, root.file(FRAME))
        config = config.updated("data", path=root.home / FRAME)
    folder.write_text(name, config_text(config, folder.home))
    return config


def protect_inputs(out: Path, tables: Iterable[Path]) -> None:
    """Replacing a run deletes its files, so none may be a table in use."""
    if not (out / RECORD).is_file():
        return
    doomed = {(out / name).resolve() for name in RunFolder.open(out).files}
    for path in tables:
        if path.resolve() in doomed:
            raise InputError.of("folder.in_use", out=out, path=path)
