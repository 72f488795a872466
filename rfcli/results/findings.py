"""Signs of real trouble in a study's numbers. Each check yields a sentence if it has cause."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rfcli.data.names import match_names
from rfcli.data.settings import NO_GROUP
from rfcli.figures.tables import where
from rfcli.metrics.names import BASELINE, headline, higher_is_better
from rfcli.results import claims
from rfcli.results.growth import growth
from rfcli.results.prose import Prose, number
from rfcli.results.study import Study, first

OOB_GAP = 0.02
OOB_MARGINS = 1.3  # times the 95% margin of the gap, which makes it a 99% one
IMBALANCE_GAP = 0.08

LEAK_SHARE, LEAK_SCORE = 0.85, 0.98
WIDE_INTERVAL = 0.15
LOW_COVERAGE = 0.95
CALIBRATION_ERROR, CALIBRATION_ROWS = 0.07, 500


class Finding(NamedTuple):
    kind: str
    text: str


def findings(study: Study, say: Prose) -> list[Finding]:
    """Those that these runs have the evidence for, be they one command's or a whole report's."""
    checks = (
        _giveaway, _subjects, _chance, _imbalance, _out_of_bag_gap, _still_improving, _beaten,
        _narrow_intervals, _miscalibrated, _few_rows, _few_votes, _failed_trials,
    )  # fmt: skip
    return [
        Finding(check.__name__.lstrip("_"), text) for check in checks for text in check(study, say)
    ]


def _subjects(study: Study, say: Prose) -> Iterator[str]:
    suspects, data = study.facts.get("suspects", {}).get("subjects", {}), study.config.data
    names = [name for name in suspects if not match_names(data.keep, [name])]
    if names and data.group != NO_GROUP:
        yield say("finding.subjects", name=say.name(names[0]), share=suspects[names[0]])


def _giveaway(study: Study, say: Prose) -> Iterator[str]:
    if suspects := study.facts.get("suspects", {}).get("giveaways"):
        yield say("finding.giveaway", names=say.names(suspects), share=min(suspects.values()))
        return
    plain = headline(study.facts["task"])
    ranking, score = study.ranking, study.score(plain.replace("accuracy", "balanced_accuracy"))
    if ranking is not None and score is not None and score["value"] >= LEAK_SCORE:
        values = ranking["value"].clip(lower=0)
        is_calendar = ranking["feature"].iloc[0] in study.facts.get("date_parts", ())
        if len(values) > 1 and values.iloc[0] > LEAK_SHARE * values.sum() and not is_calendar:
            name, share = say.name(ranking["feature"].iloc[0]), values.iloc[0] / values.sum()
            yield say("finding.dominant", name=name, share=share)


def _chance(study: Study, say: Prose) -> Iterator[str]:
    if claims.lacks_skill(study) and (score := study.score(claims.skill_metric(study))) is not None:
        chance = claims.chance(study)
        text = say(
            "finding.chance", metric=say.metric(score["metric"]), score=say.estimate(score),
            chance=f"{chance:g}",
        )  # fmt: skip
        yield say.sentences([text, say("finding.narrow_lead") if score["low"] > chance else None])


def _imbalance(study: Study, say: Prose) -> Iterator[str]:
    plain, balanced = study.score("accuracy"), study.score("balanced_accuracy")
    classes = study.table("class_metrics")
    if plain is None or balanced is None or classes is None:
        return
    if plain["value"] - balanced["value"] > IMBALANCE_GAP:
        rows = where(classes, model=plain["model"], split=study.facts.get("split", "test"))
        worst = rows[rows["support"] > 0].sort_values(["recall", "support"]).iloc[0]
        yield say(
            "finding.imbalance", accuracy=number(plain["value"]), name=say.name(worst["class"]),
            balanced=number(balanced["value"]), recall=worst["recall"],
        )  # fmt: skip


def _out_of_bag_gap(study: Study, say: Prose) -> Iterator[str]:
    test = study.score()
    if test is None or test["split"] != "test" or not higher_is_better(test["metric"]):
        return
    oob = first(study.table("metrics"), model=test["model"], split="oob", metric=test["metric"])
    if oob is None:
        return
    lower, upper = sorted([oob, test], key=lambda row: row["value"])
    margin = np.hypot(lower["high"] - lower["value"], upper["value"] - upper["low"])
    if upper["value"] - lower["value"] > max(OOB_GAP, OOB_MARGINS * margin):
        yield say(
            "finding.oob_above" if upper is oob else "finding.oob_below",
            metric=say.metric(test["metric"]), oob=number(oob["value"]), test=number(test["value"]),
        )  # fmt: skip


def _still_improving(study: Study, say: Prose) -> Iterator[str]:
    curve = growth(study)
    if curve is not None and curve.still_improving:
        most = int(curve.trees[-1])
        yield say("finding.improving", trees=most, counts=f"{most},{2 * most},{4 * most}")


def _beaten(study: Study, say: Prose) -> Iterator[str]:
    score, comparison = study.score(), study.table("comparison")
    if score is None or comparison is None:
        return
    rivals = where(comparison[comparison["model"] != BASELINE], metric=score["metric"])
    leads = rivals[["value", "low"]]
    if not higher_is_better(score["metric"]):
        leads = -rivals[["value", "high"]].rename(columns={"high": "low"})
    best = leads[claims.above_zero(leads)]["low"].nlargest(1)
    for _, rival in rivals.loc[best.index].iterrows():
        if claims.skill(study, rival["model"]) is not None:
            yield say(
                "finding.beaten", rival=say.title("a_model", rival["model"]),
                metric=say.metric(score["metric"]),
                lead=say.estimate(rival, signed=True),
            )  # fmt: skip


def _narrow_intervals(study: Study, say: Prose) -> Iterator[str]:
    covered, nominal = study.score("interval_coverage"), study.facts.get("interval")
    if covered is not None and nominal and covered["high"] < nominal - 0.01:
        yield say("finding.narrow", nominal=nominal, covered=covered["value"])


def _miscalibrated(study: Study, say: Prose) -> Iterator[str]:
    table = study.table("reliability")
    if table is None or study.facts["calibration"] or study.config.model.class_weight:
        return
    bins = where(table, model=study.facts["model"])
    if bins["rows"].sum() >= CALIBRATION_ROWS:
        error = np.average((bins["predicted"] - bins["observed"]).abs(), weights=bins["rows"])
        if error > CALIBRATION_ERROR:
            yield say("finding.miscalibrated", error=number(error))


def _few_rows(study: Study, say: Prose) -> Iterator[str]:
    score = study.score()
    if (
        score is not None
        and score["split"] == "test"
        and higher_is_better(score["metric"])
        and score["high"] - score["low"] > WIDE_INTERVAL
    ):
        yield say("finding.few_rows", metric=say.metric(score["metric"]), score=say.estimate(score))


def _few_votes(study: Study, say: Prose) -> Iterator[str]:
    row = first(study.table("metrics"), model=study.facts.get("model"), metric="coverage")
    if row is not None and row["value"] < LOW_COVERAGE:
        yield say("finding.few_votes", share=row["value"])


def _failed_trials(study: Study, say: Prose) -> Iterator[str]:
    if study.facts.get("failed_trials"):
        yield say("finding.failed", count=study.facts["failed_trials"])
