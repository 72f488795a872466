"""The file of finished trials, a line each, from which an interrupted sweep goes on."""

import hashlib
import json
from contextlib import suppress

from rfcli.runs.folder import TRIALS, RunFolder
from rfcli.tuning.plan import Trial, settings_key
from rfcli.tuning.trials import Bench, Measure


class TrialLog:
    """A trial is filed under a digest of all that decides its result, the data included."""

    def __init__(self, folder: RunFolder | None, bench: Bench, data_hash: str) -> None:
        self._context = [data_hash, bench.metrics, bench.split.model_dump(exclude={"repeats"})]
        self._context += [bench.train.task.max_features] * (not bench.train.task.has_labels)
        self._done: dict[str, list[Measure]] = {}
        self._path = folder.file(TRIALS) if folder else None
        if folder is not None and self._path is not None:
            folder.info["data_hash"] = data_hash  # Whoever resumes must have the same data.
            folder.save_info()
            self._recover(self._path.read_bytes() if self._path.is_file() else b"")
            folder.write_text(TRIALS, self.text())

    def get(self, trial: Trial) -> list[Measure] | None:
        return self._done.get(self._key(trial))

    def add(self, trial: Trial, measures: list[Measure]) -> None:
        key = self._key(trial)
        self._done[key] = measures
        if self._path is not None:
            with self._path.open("a", encoding="utf-8", newline="\n") as file:
                file.write(_line(key, measures))

    def text(self) -> str:
        return "".join(_line(key, measures) for key, measures in self._done.items())

    def _key(self, trial: Trial) -> str:
        stages = [settings_key(stage) for stage in trial.stages]
        return _digest([self._context, trial.model, stages, trial.seed, trial.cross_validate])

    def _recover(self, content: bytes) -> None:
        """Keep the lines that are whole. A kill may have cut the last one short."""
        for line in content.splitlines():
            with suppress(ValueError, KeyError, TypeError, RecursionError):
                entry = json.loads(line)
                if entry["check"] == _digest([entry["trial"], entry["measures"]]):
                    self._done[entry["trial"]] = [Measure(*each) for each in entry["measures"]]


def _line(key: str, measures: list[Measure]) -> str:
    entry = {"trial": key, "check": _digest([key, measures]), "measures": measures}
    return json.dumps(entry, separators=(",", ":")) + "\n"


def _digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:20]
