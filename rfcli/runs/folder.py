"""One run's files."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from rfcli.errors import InputError
from rfcli.files import replacing
from rfcli.runs.record import S, Setup, Summary
from rfcli.words import Message

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1
RECORD = "run.json"
CONFIG = "config.yaml"
LOG = "run.log"
MODEL = "model.npz"
TRIALS = "trials.jsonl"
_MAX_RECORD_BYTES = 32 << 20
_FIELDS = {"format": int, "status": str, "command": str, "facts": dict, "warnings": list}


@dataclass
class RunFolder:
    path: Path
    """Where the files are now."""
    home: Path
    """Where they stay. A run that replaces another is written to one side first."""
    info: dict[str, Any]
    """The content of run.json."""
    parent: RunFolder | None = None
    """The report that this run is being written as a part of."""

    @classmethod
    def open(cls, path: Path) -> RunFolder:
        return cls(path, path, _read_record(path / RECORD))

    @property
    def command(self) -> str:
        return self.info["command"]

    @property
    def status(self) -> str:
        return self.info["status"]

    @property
    def setup(self) -> Setup:
        return self.summary(Setup)

    def summary(self, kind: type[S]) -> S:
        try:
            return kind.model_validate(self.info["facts"])
        except ValidationError as error:
            paths = {"path": self.path / RECORD, "config": self.path / CONFIG}
            fact = error.errors()[0]["loc"][0]
            raise InputError.of("folder.lacks_fact", fact=fact, **paths) from None

    @property
    def computed_with(self) -> dict[str, str]:
        """The versions that made the results, which a report may have copied since."""
        return self.info["facts"].get("computed_with") or self.info["versions"]

    def record(self, *summaries: Summary) -> None:
        for summary in summaries:
            self.info["facts"] |= summary.model_dump(exclude_unset=True)

    @property
    def model_path(self) -> Path | None:
        """The saved model: this run's own, or that of a report's `train` part."""
        return next((self.path / n for n in (MODEL, f"train/{MODEL}") if self.owns(n)), None)

    @property
    def files(self) -> list[str]:
        """What this run wrote. Nothing else in its folder is ever replaced or deleted."""
        return self.info["files"]

    @property
    def table_names(self) -> list[str]:
        own = (name for name in self.files if "/" not in name and self.owns(name))
        return [name.removesuffix(".csv") for name in own if name.endswith(".csv")]

    def claim(self, *names: str) -> None:
        """List files as this run's own before they are written, so that a kill orphans none."""
        new = sorted(set(names).difference(self.files))
        for name in new:
            check_unclaimed(self.path / name)
        if self.parent is not None:
            self.parent.claim(*(f"{self.path.name}/{name}" for name in new))
        if new:
            self.info["files"] = sorted([*self.files, *new])
            self.save_info()

    def file(self, name: str) -> Path:
        """Where to write one of this run's files."""
        self.claim(name)
        (self.path / name).parent.mkdir(exist_ok=True)
        return self.path / name

    def read_table(self, name: str, rows: int | None = None) -> pd.DataFrame:
        from rfcli.io.writing import read_csv

        return read_csv(self.path / f"{name}.csv", rows)

    def write_table(self, name: str, frame: pd.DataFrame) -> None:
        from rfcli.io.writing import write_csv

        write_csv(frame, self.file(f"{name}.csv"))

    def write_text(self, filename: str, text: str) -> None:
        with replacing(self.file(filename)) as scratch:
            scratch.write_text(text, encoding="utf-8", errors="backslashreplace", newline="\n")

    def save_info(self) -> None:
        told = (text for texts in _messages(self.info) for text in texts)
        pairs = [[text, text.chinese] for text in told if isinstance(text, Message)]
        self.info["translations"] = pairs  # so that a report can quote them in either language
        text = json.dumps(self.info, indent=2, ensure_ascii=False, default=_plain)
        self.write_text(RECORD, text + "\n")

    def log(self, text: str) -> None:
        now = datetime.now().astimezone().isoformat(timespec="microseconds")
        with (self.path / LOG).open("a", encoding="utf-8", errors="backslashreplace") as log:
            log.write(f"{now} {' '.join(text.splitlines())}\n")

    def parts(self) -> list[RunFolder]:
        """The runs in direct subfolders, as `rf report` makes them."""
        names = sorted(record.parent.name for record in self.path.glob(f"[!.]*/{RECORD}"))
        owned = [name for name in names if self.owns(f"{name}/{RECORD}")]
        return [RunFolder.open(self.path / name) for name in owned]

    def owns(self, filename: str) -> bool:
        """A file that the user put beside a run's own is not one of its results."""
        return filename in self.files and (self.path / filename).is_file()


def check_unclaimed(path: Path) -> None:
    if os.path.lexists(path):
        raise InputError.of("folder.foreign", path=path)


def read_log(folder: Path) -> list[tuple[datetime, str]]:
    """The log's entries; none if it is missing or was edited beyond reading."""
    try:
        lines = (folder / LOG).read_text(encoding="utf-8").splitlines()
        entries = [line.split(" ", 1) for line in lines]
        return [(datetime.fromisoformat(when), text) for when, text in entries]
    except (OSError, ValueError):
        return []


def _plain(value: Any) -> Any:
    """NumPy numbers and arrays as JSON's."""
    return value.tolist()


def _read_record(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError.of("folder.no_record", path=path.parent, record=RECORD)
    try:
        with path.open("rb") as file:
            info = json.loads(file.read(_MAX_RECORD_BYTES))
    except (ValueError, RecursionError):
        info = None
    if isinstance(info, dict) and isinstance(info.get("format"), int) and info["format"] > FORMAT:
        raise InputError.of("folder.newer", path=path, found=info["format"], known=FORMAT)
    if not _is_record(info):
        raise InputError.of("folder.damaged", path=path)
    with suppress(KeyError, TypeError, ValueError):  # Without translations they stay English.
        known = {english: Message(english, str(own)) for english, own in info["translations"]}
        for texts in _messages(info):
            texts[:] = [known.get(text, text) for text in texts]
    # A record may lack the list if its run was killed. These are the files it surely wrote.
    return {"files": [CONFIG, RECORD, LOG, TRIALS]} | info


def _messages(info: dict[str, Any]) -> tuple[list[str], list[str]]:
    return info["warnings"], info["facts"].get("notes") or []


def _is_record(info: Any) -> bool:
    if not isinstance(info, dict):
        return False
    files = info.get("files", [])
    return (
        all(isinstance(info.get(key), kind) for key, kind in _FIELDS.items())
        and isinstance(files, list)
        and all(isinstance(name, str) and _stays_inside(name) for name in files)
    )


def _stays_inside(name: str) -> bool:
    """Listed files get deleted when the run is replaced, so none may point out of the folder."""
    return not ({"", ".", ".."} & set(name.split("/")) or set(name) & set("\\:\0"))
