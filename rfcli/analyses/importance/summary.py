"""What a run of importance records, and what its tables bear out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from rfcli.analyses.scores import Scores, above_zero
from rfcli.metrics.names import higher_is_better
from rfcli.runs.record import Summary
from rfcli.runs.tables import where
from rfcli.words import Words

NAMED_FEATURES = 5
_COMPARED_FEATURES = 8
_CLEAR_LEAD = 0.7
"""In 95% margins of the difference, each way."""
DISCOVERY_RATE = 0.05
MINOR_SHARE = 0.1
"""Of the top feature's importance."""


class Refit(Summary):
    """What a model loses by keeping only the confirmed features."""

    confirmed: int
    metric: str
    split: str
    all: float | None
    selected: float | None
    change_low: float | None = None
    change_high: float | None = None


class Significance(Summary):
    permutations: int
    model_p: float
    smallest_p: float
    """That a feature could have reached."""


class Smallest(Summary):
    """The fewest features that score within one standard error of the best number."""

    features: list[str]
    is_written: bool


class ImportanceSummary(Summary):
    importance_method: str
    """The leading one."""
    importance_metrics: dict[str, str]
    importance_rows: dict[str, str]
    """By method, the split that it was measured on."""
    groups: dict[str, list[str]] = {}
    groups_method: str = ""
    selection: Refit | None = None
    significance: Significance | None = None
    smallest: Smallest | None = None
    shap_scale: str = ""
    shap_rows: int = 0

    def method_name(self, words: Words, method: str | None = None, title: bool = False) -> str:
        """By default the leading method's, with the rows that it used."""
        method = method or self.importance_method
        key = f"{method}_{self.importance_rows[method]}" if method == "permutation" else method
        return words.title("method", key) if title else words.term("method", key)

    def measure(self, words: Words, method: str, short: bool = False, percent: bool = False) -> str:
        """What a method's values measure."""
        if method in ("mdi", "shap"):
            return words(f"measure.{method}")
        metric = self.importance_metrics[method]
        if metric == "anomaly_score":
            change = words("measure.anomaly_score")
        elif percent:
            change = words(
                "measure.shortfall" if higher_is_better(metric) else "measure.percent",
                metric=words.term("metric", metric),
            )
        else:
            way = "drop" if higher_is_better(metric) else "rise"
            change = words(f"measure.{way}", metric=words.term("metric", metric))
        rows = words.term("rows", self.importance_rows[method])
        return change if short else words("measure.shuffled", change=change, rows=rows)


@dataclass(frozen=True)
class FeatureRanking:
    summary: ImportanceSummary
    importance: pd.DataFrame
    groups: pd.DataFrame | None
    scores: Scores | None = None

    @cached_property
    def leading(self) -> pd.DataFrame:
        """The features by the leading method, best first."""
        return where(self.importance, method=self.summary.importance_method)

    @property
    def has_percent(self) -> bool:
        return "percent" in self.leading and bool(self.leading["percent"].notna().all())

    def disagreement(self) -> tuple[str, str] | None:
        """Two leading features that the out-of-bag and held-out rows clearly order differently."""
        tables = [
            where(self.importance, method=m).set_index("feature")
            for m in ("oob_permutation", "permutation")
        ]
        if self.may_be_noise or not all(map(len, tables)):
            return None
        names, leads = tables[0].index[:_COMPARED_FEATURES], []
        for table in tables:
            value, low = (table.loc[names, column].to_numpy() for column in ("value", "low"))
            leads.append(
                (value[:, None] - value) / (np.hypot.outer(value - low, value - low) + 1e-300)
            )
        pairs = np.argwhere((leads[0] > _CLEAR_LEAD) & (leads[1] < -_CLEAR_LEAD))
        return (names[pairs[0, 0]], names[pairs[0, 1]]) if len(pairs) else None

    @property
    def may_be_noise(self) -> bool:
        """An anomaly search never learns from its labels, so they have no bearing on it."""
        return bool(
            self.scores and self.scores.setup.task.is_supervised and self.scores.lacks_skill
        )

    @cached_property
    def clear(self) -> set[str]:
        """Those whose shuffling clearly hurts. MDI and SHAP cannot show that: noise has both."""
        if self.may_be_noise:
            return set()
        shuffled = self.importance[
            self.importance["method"].str.endswith(("permutation", "conditional"))
        ]
        rows = where(shuffled, method=shuffled["method"].iloc[0])
        is_refuted = rows["q_value"] >= DISCOVERY_RATE if "q_value" in rows else False
        return set(rows["feature"][above_zero(rows) & np.logical_not(is_refuted)])

    @cached_property
    def clear_groups(self) -> pd.DataFrame:
        """The rows of `groups` that stand for several features and are clearly above zero."""
        table = self.groups
        if table is None or self.may_be_noise:
            return pd.DataFrame(columns=["group", "rank"])
        return table[above_zero(table) & table["group"].isin(list(self.summary.groups))]

    @property
    def influential(self) -> set[str]:
        """The features that clearly matter, alone or in their group."""
        return self.clear.union(*(self.summary.groups[name] for name in self.clear_groups["group"]))

    @cached_property
    def drivers(self) -> pd.DataFrame:
        """The top features that are clearly above zero, and not dwarfed by the first."""
        clear = self.leading[self.leading["feature"].isin(self.clear)]
        return clear[clear["value"] >= MINOR_SHARE * clear["value"].max()].head(NAMED_FEATURES)

    def grouped(self, count: int, members: int = 6) -> pd.DataFrame:
        """The leading groups and lone features, each group followed by its leading members."""
        assert self.groups is not None
        alone = where(self.importance, method=self.summary.groups_method)
        of_feature, rows = {row["feature"]: row for row in alone.to_dict("records")}, []
        for row in self.groups.head(count).to_dict("records"):
            own = self.summary.groups.get(row["group"], [])
            role = "group" if own else "alone"
            rows.append(row | {"name": row["group"], "role": role, "members": max(len(own), 1)})
            inside = sorted(filter(None, map(of_feature.get, own)), key=lambda each: each["rank"])
            rows += [
                each | {"name": each["feature"], "role": "member", "members": 1}
                for each in inside[:members]
            ]
        return pd.DataFrame(rows)[["name", "role", "members", "rank", "value", "low", "high"]]
