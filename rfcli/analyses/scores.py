"""What a table of metrics bears out, allowing for noise. Every claim about a model asks here."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from rfcli.metrics.estimate import Z
from rfcli.metrics.names import higher_is_better
from rfcli.runs.record import Setup
from rfcli.runs.tables import first, numbers, where

FALSE_DISCOVERIES = 0.025
"""One-sided, so that with a single feature this is its 95% interval."""
SHARED_MARGINS = 1.4
"""Cross-validated and out-of-bag rows train each other's models, which on pure noise can double the
variance that their interval allows for."""
SECOND_MARGINS = 1.7
"""For out-of-bag rows beside other evidence, since they give luck a second chance."""


@dataclass(frozen=True)
class Scores:
    setup: Setup
    metrics: pd.DataFrame
    comparison: pd.DataFrame | None = None

    @classmethod
    def of(cls, setup: Setup, table: Callable[[str], pd.DataFrame | None]) -> Self | None:
        """None if the main model has no held-out score."""
        metrics = table("metrics")
        scores = None if metrics is None else cls(setup, metrics, table("comparison"))
        return scores if scores and len(where(scores.held_out, model=setup.model)) else None

    @cached_property
    def held_out(self) -> pd.DataFrame:
        """Each model on the rows that it was judged by, where a metric is defined."""
        metrics, setup = self.metrics.dropna(subset="value"), self.setup
        if setup.split is None:  # The rows of a new table.
            return metrics.assign(split="new")
        return metrics[metrics["split"] == metrics["model"].map(setup.held_out).fillna(setup.split)]

    @cached_property
    def lead(self) -> pd.Series:
        """The main model's leading score, or its first if that is undefined on these rows."""
        named = self.get(self.setup.leading_metric)
        return where(self.held_out, model=self.setup.model).iloc[0] if named is None else named

    def get(self, metric: str, model: str | None = None) -> pd.Series | None:
        return first(self.held_out, model=model or self.setup.model, metric=metric)

    def out_of_bag(self, metric: str, model: str | None = None) -> pd.Series | None:
        return first(self.metrics, model=model or self.setup.model, split="oob", metric=metric)

    def lead_over(self, model: str) -> pd.Series | None:
        """The main model's leading score less another's, with the paired interval."""
        row = first(self.comparison, model=model, metric=self.lead["metric"])
        if row is None:
            return None
        return pd.Series({"value": -row["value"], "low": -row["high"], "high": -row["low"]})

    def leaderboard(self) -> pd.DataFrame:
        """Each model's leading score, best first; `gap` is its paired difference from the main."""
        metric = self.lead["metric"]
        rows = where(self.held_out, metric=metric)
        pairs = rows.head(0) if self.comparison is None else where(self.comparison, metric=metric)
        gaps = pairs.set_index("model").reindex(rows["model"])
        rows = rows.assign(
            gap=numbers(gaps["value"]), gap_low=numbers(gaps["low"]), gap_high=numbers(gaps["high"])
        )
        return rows.sort_values("value", ascending=not higher_is_better(metric), kind="stable")

    def skill(self, model: str | None = None) -> pd.Series | None:
        """The row that shows the model to beat guessing, if any does."""
        task = self.setup.task
        held_out = self.get(task.skill_metric, model)
        is_shared = held_out is not None and held_out["split"] in ("cv", "oob")
        for row, margins in (
            (held_out, SHARED_MARGINS if is_shared else 1),
            (self.out_of_bag(task.skill_metric, model), SECOND_MARGINS),
        ):
            if (
                row is not None
                and row["value"] - margins * (row["value"] - row["low"]) > task.chance
            ):
                return row
        return None

    @property
    def lacks_skill(self) -> bool:
        """False also where nothing can tell."""
        return self.get(self.setup.task.skill_metric) is not None and self.skill() is None


def verdict_on(lead: pd.Series, metric: str) -> str:
    """`better`, `worse` or `level`, by whether the paired interval leaves out zero."""
    has_spread = lead["low"] < lead["high"]  # a few rows that all agree give no interval
    if not (has_spread and (lead["low"] > 0 or lead["high"] < 0)):
        return "level"
    return "better" if (lead["value"] > 0) == higher_is_better(metric) else "worse"


def above_zero(rows: pd.DataFrame) -> np.ndarray:
    """Benjamini and Hochberg's rule, which allows for how many rows are tested."""
    value, low = rows["value"].to_numpy(), rows["low"].to_numpy()
    p = np.ones(len(rows))
    for at in np.flatnonzero(low > 0):
        z = Z * value[at] / (value[at] - low[at]) if low[at] < value[at] else math.inf
        p[at] = math.erfc(z / math.sqrt(2)) / 2
    passing = np.sort(p)[np.sort(p) <= FALSE_DISCOVERIES * np.arange(1, len(p) + 1) / len(p)]
    return p <= passing.max(initial=-1)
