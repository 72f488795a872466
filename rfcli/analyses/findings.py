"""Signs of trouble that any result may show: in its data, and in its scores."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from rfcli.analyses.scores import Scores, above_zero
from rfcli.config import Config
from rfcli.data.names import match_names
from rfcli.data.settings import NO_GROUP
from rfcli.metrics.names import higher_is_better
from rfcli.render.document import Finding
from rfcli.render.prose import Prose, number
from rfcli.runs.record import Setup
from rfcli.runs.tables import first, where

OOB_GAP = 0.02
OOB_MARGINS = 1.3  # times the 95% margin of the gap, which makes it a 99% one
WIDE_INTERVAL = 0.15
LOW_COVERAGE = 0.95


def in_data(setup: Setup, config: Config, say: Prose) -> Iterator[Finding]:
    if setup.suspects is None:
        return
    if found := setup.suspects.giveaways:
        text = say("finding.giveaway", names=say.names(found), share=min(found.values()))
        yield Finding("giveaway", text)
    found = setup.suspects.subjects
    names = [name for name in found if not match_names(config.data.keep, [name])]
    if names and config.data.group != NO_GROUP:
        text = say("finding.subjects", name=say.name(names[0]), share=found[names[0]])
        yield Finding("subjects", text)


def in_scores(scores: Scores, config: Config, say: Prose) -> Iterator[Finding]:
    texts = {
        "chance": _chance(scores, say),
        "out_of_bag_gap": _out_of_bag_gap(scores, say),
        "beaten": _beaten(scores, config, say),
        "narrow_intervals": _narrow_intervals(scores, config.model.interval, say),
        "few_rows": _few_rows(scores.lead, say),
        "few_votes": _few_votes(scores, say),
    }
    return (Finding(kind, text) for kind, text in texts.items() if text)


def in_order(found: Sequence[Finding]) -> list[Finding]:
    """The first of each kind, and those first that make the rest moot."""
    once_each = {finding.kind: finding for finding in reversed(found)}
    kinds = dict.fromkeys(["giveaway", "subjects", "chance", *(each.kind for each in found)])
    return [once_each[kind] for kind in kinds if kind in once_each]


def _chance(scores: Scores, say: Prose) -> str | None:
    task = scores.setup.task
    score = scores.get(task.skill_metric)
    if score is None or not scores.lacks_skill:
        return None
    text = say(
        "finding.chance", metric=say.metric(score["metric"]), score=say.estimate(score),
        chance=f"{task.chance:g}",
    )  # fmt: skip
    return say.sentences([text, say("finding.narrow_lead") if score["low"] > task.chance else None])


def _out_of_bag_gap(scores: Scores, say: Prose) -> str | None:
    test, oob = scores.lead, scores.out_of_bag(scores.lead["metric"])
    if oob is None or test["split"] != "test" or not higher_is_better(test["metric"]):
        return None
    lower, upper = sorted([oob, test], key=lambda row: row["value"])
    margin = np.hypot(lower["high"] - lower["value"], upper["value"] - upper["low"])
    if not upper["value"] - lower["value"] > max(OOB_GAP, OOB_MARGINS * margin):
        return None
    return say(
        "finding.oob_above" if upper is oob else "finding.oob_below",
        metric=say.metric(test["metric"]), oob=number(oob["value"]), test=number(test["value"]),
    )  # fmt: skip


def _beaten(scores: Scores, config: Config, say: Prose) -> str | None:
    metric, comparison = scores.lead["metric"], scores.comparison
    if comparison is None:
        return None
    # That a search finds a better model is its answer, and no trouble.
    compared = comparison["model"].isin([model.label for model in config.compare])
    rivals = where(comparison[compared], metric=metric)
    leads = rivals[["value", "low"]]
    if not higher_is_better(metric):
        leads = -rivals[["value", "high"]].rename(columns={"high": "low"})
    best = first(rivals.loc[leads[above_zero(leads)]["low"].nlargest(1).index], metric=metric)
    if best is None or scores.skill(best["model"]) is None:
        return None
    return say(
        "finding.beaten", rival=say.title("a_model", best["model"]), metric=say.metric(metric),
        lead=say.estimate(best, signed=True),
    )  # fmt: skip


def _narrow_intervals(scores: Scores, nominal: float | None, say: Prose) -> str | None:
    covered = scores.get("interval_coverage")
    if covered is not None and nominal and covered["high"] < nominal - 0.01:
        return say("finding.narrow", nominal=nominal, covered=covered["value"])
    return None


def _few_rows(score: pd.Series, say: Prose) -> str | None:
    is_wide = higher_is_better(score["metric"]) and score["high"] - score["low"] > WIDE_INTERVAL
    if is_wide and score["split"] == "test":
        return say(
            "finding.few_rows", metric=say.metric(score["metric"]), score=say.estimate(score)
        )
    return None


def _few_votes(scores: Scores, say: Prose) -> str | None:
    row = scores.out_of_bag("coverage")
    if row is not None and row["value"] < LOW_COVERAGE:
        return say("finding.few_votes", share=row["value"])
    return None
