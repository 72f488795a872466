"""The file of finished trials, a line each, from which an interrupted sweep goes on."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from rfcli.evaluation.sweep_plan import Trial, settings_key
from rfcli.evaluation.sweep_trials import Bench, Measure
from rfcli.files import replacing
from rfcli.models.forest import auto_rule


class TrialLog:
    """A trial is filed under a digest of all that decides its result, the data included."""

    def __init__(self, path: Path, bench: Bench, data_hash: str) -> None:
        self._path = path
        self._context = [data_hash, bench.metrics, bench.split.model_dump(mode="json")]
        self._context += [auto_rule(bench.train.task)] * (bench.train.task == "regression")
        self._done: dict[str, list[Measure]] = {}
        if path.is_file():
            self._recover()

    def get(self, trial: Trial) -> list[Measure] | None:
        return self._done.get(self._key(trial))

    def add(self, trial: Trial, measures: list[Measure]) -> None:
        key = self._key(trial)
        self._done[key] = measures
        with self._path.open("a", encoding="utf-8", newline="\n") as file:
            file.write(_line(key, measures))

    def _key(self, trial: Trial) -> str:
        stages = [settings_key(stage) for stage in trial.stages]
        return _digest([self._context, trial.model, stages, trial.seed, trial.cross_validate])

    def _recover(self) -> None:
        """Keep the lines that are whole. A kill may have cut the last one short."""
        for line in self._path.read_bytes().splitlines():
            with suppress(ValueError, KeyError, TypeError, RecursionError):
                entry = json.loads(line)
                if entry["check"] == _digest([entry["trial"], entry["measures"]]):
                    self._done[entry["trial"]] = [Measure(*each) for each in entry["measures"]]
        with replacing(self._path) as scratch:
            lines = [_line(key, measures) for key, measures in self._done.items()]
            scratch.write_text("".join(lines), encoding="utf-8", newline="\n")


def _line(key: str, measures: list[Measure]) -> str:
    entry = {"trial": key, "check": _digest([key, measures]), "measures": measures}
    return json.dumps(entry, separators=(",", ":")) + "\n"


def _digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:20]
