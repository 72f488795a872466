"""What the report leads with: how good, which features, and how many trees."""

import re
from dataclasses import dataclass

import pandas as pd

from rfcli.figures.tables import method_key
from rfcli.metrics.names import BASELINE
from rfcli.results import claims
from rfcli.results.claims import verdict_on
from rfcli.results.growth import growth
from rfcli.results.prose import Prose, number, shortened, told_apart
from rfcli.results.study import Study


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
        against_guessing(study, say),
        None if claims.lacks_skill(study) else _against_one_tree(study, say, metric),
    ]  # fmt: skip
    short = f"{say.metric(metric, capital=True)} {number(score['value'])}"
    if claims.lacks_skill(study):
        short = say("join.aside", text=say("answer.no_skill"), aside=short)
    return Answer(say("answer.how_good"), short, say.sentences(detail))


def features(study: Study, say: Prose, described: int = 3) -> Answer | None:
    """With the direction of the first few."""
    ranking, question = study.ranking, say("answer.which_features")
    if ranking is None:
        return None
    if claims.names_no_drivers(study):
        return Answer(question, say("answer.no_driver"), say("answer.no_driver_why"))
    leading, method = claims.drivers(study), say.term("method", method_key(study.facts))
    if not leading:
        detail = [say("answer.no_feature_why", total=len(ranking)), _leading_group(study, say)]
        return Answer(question, say("answer.no_feature"), say.sentences(detail))
    clear = len(claims.clear_features(study))
    sentences = effects(study, say) if described else {}
    detail = [
        say("answer.leading", method=method, names=say.names(leading)),
        say("answer.clear", count=clear, total=len(ranking)) if len(ranking) > 1 else None,
        _leading_group(study, say),
        *(sentences.get(name) for name in leading[:described]),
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
        best=number(curve.score[curve.best]), tolerance=f"{100 * curve.tolerance:g}%",
    )  # fmt: skip
    short = "more_than" if case in ("improving", "unsettled") else "about"
    return Answer(say("answer.how_many"), say(f"answer.{short}", trees=curve.trees[at]), detail)


def effects(study: Study, say: Prose) -> dict[str, str]:
    """Which way each feature that clearly matters moves the prediction."""
    table, clear = study.table("directions"), claims.influential(study)
    if table is None:
        return {}
    extent = table["high_value"] - table["low_value"]
    are_alike = (table["direction"] == "levels") & (extent < claims.MINOR_SHARE * extent.max())
    rows = table[table["feature"].isin(clear) & ~are_alike].iterrows()
    return {row["feature"]: _effect(study, say, row) for _, row in rows}


def _effect(study: Study, say: Prose, row: pd.Series) -> str:
    output = say(f"output.{study.facts['task']}", output=say.name(row["output"]),
                 target=say.name(study.facts["target"]))  # fmt: skip
    ends = {end: say.name(row[end]) if row["direction"] == "levels" else _short(row[end])
            for end in ("highest", "lowest")}  # fmt: skip
    low, high = told_apart(row["low_value"], row["high_value"])
    return say(
        f"effect.{row['direction']}", output=output, feature=say.name(row["feature"]),
        high=high, low=low, **ends,
    )  # fmt: skip


def _short(value: str) -> str:
    """A feature's value in a sentence: a fraction to four digits, anything else as it is."""
    if re.fullmatch(r"-?\d{1,4}\.\d+(e-\d+)?", value):
        value = f"{float(value):.4g}"
    return re.sub("^-", "−", value)


def against_guessing(study: Study, say: Prose) -> str | None:
    """The verdict: whether the model beats guessing, and by what evidence."""
    score, evidence = study.score(), claims.skill(study)
    if score is None or study.score(claims.skill_metric(study)) is None:
        return None
    metric, task = score["metric"], study.facts["task"]
    guess, lead = study.score(metric, BASELINE), study.lead_over(BASELINE, metric)
    guessed = None
    if metric == "roc_auc":
        guessed = say("answer.guess_ranking")
    elif guess is not None:
        guessed = say(f"answer.guess_{task}", score=number(round(guess["value"], 3)))
    if evidence is None:
        return say.sentences(
            [guessed, say("answer.beats_no_mean" if task == "regression" else "answer.beats_no")]
        )
    is_same = (evidence["metric"], evidence["split"]) == (metric, score["split"])
    if is_same or (lead is not None and verdict_on(lead, metric) == "better"):
        return say.sentences([guessed, say("answer.beats_yes")])
    elsewhere = say(
        "answer.beats_elsewhere", metric=say.metric(evidence["metric"]),
        estimate=say.estimate(evidence), rows=say.term("rows", evidence["split"]),
        chance=f"{claims.chance(study):g}",
    )  # fmt: skip
    unclear = None if lead is None else say("answer.beats_unclear")
    return say.sentences([guessed, unclear, elsewhere])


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


def _leading_group(study: Study, say: Prose) -> str | None:
    """A group that ranks among the first three, whose members would each look weaker alone."""
    groups = claims.clear_groups(study)
    for name, rank in groups.loc[groups["rank"] <= 3, ["group", "rank"]].to_numpy():
        members = study.facts["groups"][name]
        named = [say.name(member) for member in members[:4]]
        more = [say("join.more", count=len(members) - 4)] if len(members) > 4 else []
        return say("answer.group", names=say.listing(named + more), rank=int(rank))
    return None


def _unusual(study: Study, say: Prose) -> Answer | None:
    table = study.table("anomalies")
    if table is None:
        return None
    rows = say("join.comma").join(str(row) for row in table.iloc[:3, 0])
    scores = table.iloc[:, 1]
    detail = say("answer.unusual", top=number(scores.iloc[0]), count=len(table))
    return Answer(say("answer.which_rows"), say("answer.rows", rows=rows), detail)
