"""The runs that describe one model on one table, read as a whole."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from rfcli.config import Config
from rfcli.figures.reading import typed
from rfcli.figures.tables import held_out_scores, leading_metric, where
from rfcli.runs.folder import RunFolder

STAGES = ("data", "train", "sweep", "importance")


@dataclass
class Study:
    label: str
    config: Config
    runs: dict[str, RunFolder]  # by command
    _tables: dict[str, pd.DataFrame | None] = field(default_factory=dict)

    @cached_property
    def facts(self) -> dict[str, Any]:
        """Where runs differ, as on which rows scored the model, rf train has the last word."""
        runs = sorted(self.runs.values(), key=lambda run: run.command == "train")
        return {key: value for run in runs for key, value in run.facts.items()}

    def table(self, name: str) -> pd.DataFrame | None:
        """None if no run has it, or it has no rows."""
        if name not in self._tables:
            run = next((run for run in self.runs.values() if run.has(name)), None)
            table = typed(run.table)(name) if run else None
            self._tables[name] = table if table is not None and len(table) else None
        return self._tables[name]

    @cached_property
    def scores(self) -> pd.DataFrame | None:
        """Every model's held-out metrics, where they are defined."""
        metrics = self.table("metrics")
        if metrics is None:
            return None
        scores = held_out_scores(metrics, self.facts).dropna(subset="value")
        if "predict" in self.runs:  # nothing says that the model has not seen these rows
            scores = scores.assign(split="new")
        return scores if len(where(scores, model=self.facts["model"])) else None

    def score(self, metric: str | None = None, model: str | None = None) -> pd.Series | None:
        """A row of `scores`: by default the main model's leading metric."""
        if self.scores is None:
            return None
        metric = metric or leading_metric(self.scores, self.facts)
        return first(self.scores, model=model or self.facts["model"], metric=metric)

    def lead_over(self, model: str, metric: str) -> pd.Series | None:
        """The main model's score less another's, with the paired interval."""
        row = first(self.table("comparison"), model=model, metric=metric)
        if row is None:
            return None
        return pd.Series({"value": -row["value"], "low": -row["high"], "high": -row["low"]})

    def model_of_kind(self, kind: str) -> str | None:
        """The label of a compared model."""
        settings = self.facts.get("settings", {})
        others = (label for label in settings if label != self.facts["model"])
        return next((label for label in others if settings[label]["kind"] == kind), None)

    @property
    def ranking(self) -> pd.DataFrame | None:
        """The features by the leading importance method, best first."""
        table = self.table("importance")
        return None if table is None else where(table, method=self.facts["importance_method"])

    def messages(self) -> tuple[list[str], list[str]]:
        """The choices that the commands printed, and their warnings."""
        runs = self.runs.values()
        notes = _distinct(note for run in runs for note in run.facts.get("notes", []))
        return notes, _distinct(text for run in runs for text in run.info["warnings"])


def first(table: pd.DataFrame | None, **wanted: object) -> pd.Series | None:
    rows = None if table is None else where(table, **wanted)
    return None if rows is None or rows.empty else rows.iloc[0]


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(texts))


def auto_features(facts: dict[str, Any]) -> str:
    """What `max_features: auto` stood for in a run, which the earliest runs do not record."""
    return facts.get("auto_features", "third" if facts["task"] == "regression" else "sqrt")
