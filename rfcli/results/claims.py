"""What the numbers bear out, allowing for noise. Every sentence that claims something asks here."""

import math

import numpy as np
import pandas as pd

from rfcli.figures.tables import where
from rfcli.metrics.estimate import Z
from rfcli.metrics.names import higher_is_better
from rfcli.results.study import Study, first

FALSE_DISCOVERIES = 0.025
"""One-sided, so that with a single feature this is its 95% interval."""
SHARED_MARGINS = 1.4
"""Cross-validated and out-of-bag rows train each other's models, which on pure noise can double the
variance that their interval allows for."""
SECOND_MARGINS = 1.7
"""For out-of-bag rows beside other evidence, since they give luck a second chance."""
NAMED_FEATURES = 5
MINOR_SHARE = 0.1
"""Of the top feature's importance."""


def skill(study: Study, model: str | None = None) -> pd.Series | None:
    """The row of metrics.csv that shows the model to beat guessing, if any does.

    For classes that is ROC-AUC: a model of a rare class may rank well, yet only tie on accuracy.
    """
    metric, model = skill_metric(study), model or study.facts["model"]
    held_out = study.score(metric, model)
    out_of_bag = first(study.table("metrics"), model=model, split="oob", metric=metric)
    is_shared = held_out is not None and held_out["split"] in ("cv", "oob")
    for row, margins in (
        (held_out, SHARED_MARGINS if is_shared else 1),
        (out_of_bag, SECOND_MARGINS),
    ):
        if row is not None:
            least = row["value"] - margins * (row["value"] - row["low"])
            if least > chance(study):
                return row
    return None


def lacks_skill(study: Study) -> bool:
    """False also where nothing can tell, as with no scores."""
    return study.score(skill_metric(study)) is not None and skill(study) is None


def skill_metric(study: Study) -> str:
    return "r2" if study.facts["task"] == "regression" else "roc_auc"


def chance(study: Study) -> float:
    """What guessing scores. Where the level drifts, beating the training rows' mean is too easy."""
    return 0.5 if skill_metric(study) == "roc_auc" else 0.0


def verdict_on(lead: pd.Series, metric: str) -> str:
    """`better`, `worse` or `level`, by whether the paired interval leaves out zero."""
    has_spread = lead["low"] < lead["high"]  # a few rows that all agree give no interval
    if not (has_spread and (lead["low"] > 0 or lead["high"] < 0)):
        return "level"
    return "better" if (lead["value"] > 0) == higher_is_better(metric) else "worse"


def clear_features(study: Study) -> set[str]:
    """Those whose shuffling clearly hurts. Neither MDI nor SHAP can show that: noise has both."""
    table = study.table("importance")
    if table is None or names_no_drivers(study):
        return set()
    shuffled = table[table["method"].str.endswith("permutation")]
    rows = where(shuffled, method=shuffled["method"].iloc[0])
    return set(rows["feature"][above_zero(rows)])


def clear_groups(study: Study) -> pd.DataFrame:
    """The rows of groups.csv that stand for several features and are clearly above zero."""
    table = study.table("groups")
    if table is None or names_no_drivers(study):
        return pd.DataFrame(columns=["group", "rank"])
    return table[above_zero(table) & table["group"].isin(list(study.facts["groups"]))]


def influential(study: Study) -> set[str]:
    """The features that clearly matter, alone or in their group."""
    groups = [study.facts["groups"][name] for name in clear_groups(study)["group"]]
    return clear_features(study).union(*groups)


def drivers(study: Study) -> list[str]:
    """The top features that are clearly above zero, and not dwarfed by the first."""
    ranking = study.ranking
    if ranking is None:
        return []
    clear = ranking[ranking["feature"].isin(clear_features(study))]
    major = clear[clear["value"] >= MINOR_SHARE * clear["value"].max()]
    return list(major["feature"].head(NAMED_FEATURES))


def names_no_drivers(study: Study) -> bool:
    """An anomaly search never learns from its labels, so they have no bearing on its features."""
    return study.facts["task"] != "anomaly" and lacks_skill(study)


def above_zero(rows: pd.DataFrame) -> np.ndarray:
    """Benjamini and Hochberg's rule, which allows for how many rows are tested."""
    value, low = rows["value"].to_numpy(), rows["low"].to_numpy()
    p = np.ones(len(rows))
    for at in np.flatnonzero(low > 0):
        z = Z * value[at] / (value[at] - low[at]) if low[at] < value[at] else math.inf
        p[at] = math.erfc(z / math.sqrt(2)) / 2
    passing = np.sort(p)[np.sort(p) <= FALSE_DISCOVERIES * np.arange(1, len(p) + 1) / len(p)]
    return p <= passing.max(initial=-1)
