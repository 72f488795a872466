"""What the report leads with: how good, which features, and how many trees."""

import re
from dataclasses import dataclass

import pandas as pd

from rfcli.figures.tables import BASELINE, method_key
from rfcli.metrics.names import higher_is_better
from rfcli.report.growth import growth
from rfcli.report.prose import Prose, number, shortened
from rfcli.report.study import Study, first

NAMED_FEATURES = 5
MINOR_SHARE = 0.1  # of the top feature's importance


@dataclass(frozen=True)
class Answer:
    question: str
    short: str
    detail: str


def answers(study: Study, say: Prose) -> list[Answer]:
    found = (_unusual(study, say), quality(study, say), features(study, say), trees(study, say))
    return [answer for answer in found if answer]


def quality(study: Study, say: Prose) -> Answer | None:
    score = study.score()
    if score is None:
        return None
    metric, model = score["metric"], say.title("a_model", study.facts["model"])
    detail = [
        say("answer.score", model=model, metric=say.metric(metric), estimate=say.estimate(score),
            rows=say.term("rows", score["split"])),
        _against_guessing(study, say, metric),
        _against_one_tree(study, say, metric),
    ]  # fmt: skip
    short = f"{say.metric(metric, capital=True)} {number(score['value'])}"
    return Answer(say("answer.how_good"), short, say.sentences(detail))


def features(study: Study, say: Prose) -> Answer | None:
    ranking, question = study.ranking, say("answer.which_features")
    if ranking is None:
        return None
    leading = leading_features(ranking)
    method = say.term("method", method_key(study.facts))
    if not leading:
        detail = [say("answer.no_feature_why", method=method), _leading_group(study, say)]
        return Answer(question, say("answer.no_feature"), say.sentences(detail))
    detail = [
        say("answer.leading", method=method, names=say.names(leading)),
        _clear_count(ranking, say),
        _leading_group(study, say),
        *(effect(study, say, name) for name in leading[:3]),
    ]
    return Answer(
        question, say("join.comma").join(map(shortened, leading[:3])), say.sentences(detail)
    )


def trees(study: Study, say: Prose) -> Answer | None:
    curve = growth(study)
    if curve is None:
        return None
    at = curve.enough
    if curve.still_improving:
        case = "improving"
    elif at == len(curve.trees) - 1:
        case = "unsettled"
    else:
        case = "peak" if at == curve.best else "enough"
    detail = say(
        f"answer.{case}", metric=say.metric(curve.metric), rows=say.term("rows", curve.split),
        trees=curve.trees[at], fewer=curve.trees[at - 1], most=curve.trees[-1],
        score=number(curve.score[at]), before=number(curve.score[at - 1]),
        best=number(curve.score[curve.best]), tolerance=number(curve.tolerance),
    )  # fmt: skip
    short = "more_than" if case in ("improving", "unsettled") else "about"
    return Answer(say("answer.how_many"), say(f"answer.{short}", trees=curve.trees[at]), detail)


def leading_features(ranking: pd.DataFrame) -> list[str]:
    """The top features that are clearly above zero, and not dwarfed by the first."""
    clear = ranking[ranking["low"].fillna(ranking["value"]) > 0]
    major = clear[clear["value"] >= MINOR_SHARE * clear["value"].max()]
    return list(major["feature"].head(NAMED_FEATURES))


def effect(study: Study, say: Prose, feature: str) -> str | None:
    """Which way a feature moves the prediction."""
    row = first(study.table("directions"), feature=feature)
    if row is None:
        return None
    output = say(f"output.{study.facts['task']}", output=say.name(row["output"]),
                 target=say.name(study.facts["target"]))  # fmt: skip
    ends = {end: say.name(row[end]) if row["direction"] == "levels" else _short(row[end])
            for end in ("highest", "lowest")}  # fmt: skip
    return say(
        f"effect.{row['direction']}", output=output, feature=say.name(feature),
        high=number(row["high_value"]), low=number(row["low_value"]), **ends,
    )  # fmt: skip


def verdict_on(lead: pd.Series, metric: str) -> str:
    """`better`, `worse` or `level`, by whether the paired interval leaves out zero."""
    has_spread = lead["low"] < lead["high"]  # a few rows that all agree give no interval
    if not (has_spread and (lead["low"] > 0 or lead["high"] < 0)):
        return "level"
    return "better" if (lead["value"] > 0) == higher_is_better(metric) else "worse"


def _short(value: str) -> str:
    """A feature's value in a sentence: a fraction to four digits, anything else as it is."""
    if re.fullmatch(r"-?\d{1,4}\.\d+(e-\d+)?", value):
        value = f"{float(value):.4g}"
    return re.sub("^-", "−", value)


def _against_guessing(study: Study, say: Prose, metric: str) -> str | None:
    if study.facts["task"] == "anomaly":
        return say("answer.guess_anomaly") if metric == "roc_auc" else None
    guess = study.score(metric, BASELINE)
    if guess is None:
        return None
    return say(f"answer.guess_{study.facts['task']}", score=number(round(guess["value"], 3)))


def _against_one_tree(study: Study, say: Prose, metric: str) -> str | None:
    label = study.model_of_kind("tree")
    if label is None:
        return None
    tree, lead = study.score(metric, label), study.lead_over(label, metric)
    if tree is None or lead is None:
        return None
    return say(
        f"answer.tree_{verdict_on(lead, metric)}", score=number(tree["value"]),
        lead=say.estimate(lead, signed=True),
    )  # fmt: skip


def _clear_count(ranking: pd.DataFrame, say: Prose) -> str | None:
    if ranking["low"].isna().all():
        return None
    return say("answer.clear", count=(ranking["low"] > 0).sum(), total=len(ranking))


def _leading_group(study: Study, say: Prose) -> str | None:
    """A group that ranks among the first three, whose members would each look weaker alone."""
    groups = study.table("groups")
    for _, row in pd.DataFrame().iterrows() if groups is None else groups.head(3).iterrows():
        members = study.facts["groups"].get(row["group"])
        if members and row["low"] > 0:
            named = [say.name(member) for member in members[:4]]
            more = [say("join.more", count=len(members) - 4)] if len(members) > 4 else []
            return say("answer.group", names=say.listing(named + more), rank=int(row["rank"]))
    return None


def _unusual(study: Study, say: Prose) -> Answer | None:
    table = study.table("anomalies")
    if table is None:
        return None
    rows = say("join.comma").join(str(row) for row in table.iloc[:3, 0])
    scores = table.iloc[:, 1]
    detail = say("answer.unusual", top=number(scores.iloc[0]), count=len(table))
    return Answer(say("answer.which_rows"), say("answer.rows", rows=rows), detail)
