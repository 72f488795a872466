"""What is shown of a search: the best forest, the best model, and the members of blends."""

from collections.abc import Iterator

import pandas as pd

from rfcli.analyses.result import Result
from rfcli.analyses.scores import Scores, verdict_on
from rfcli.analyses.train.compute import TrainSummary
from rfcli.render.document import Answer, DisplayTable
from rfcli.render.prose import MISSING, Prose, alike, number
from rfcli.runs.tables import first, where

TUNED = "tuned_forest"


def answers(result: Result[TrainSummary], say: Prose) -> Iterator[Answer]:
    scores, best, members = result.scores, result.summary.best_model, result.table("members")
    if scores is None or best is None:
        return
    if scores.lacks_skill and scores.skill(best) is None:
        yield Answer(say("answer.which_model"), say("answer.no_model"), say("answer.no_model_why"))
        return
    detail = [
        say("answer.chosen", model=say.title("a_model", best), loss=_loss(result, say)),
        _against_main(scores, best, say),
        say("answer.use", name=best) * (best != result.setup.model),
    ]
    yield Answer(say("answer.which_model"), say.title("model", best), say.sentences(detail))
    if members is not None and len(forests := where(members, model=TUNED)):
        yield _best_forest(result, scores, forests, say)


def member_tables(result: Result[TrainSummary], say: Prose) -> Iterator[DisplayTable]:
    table = result.table("members")
    for model, own in table.groupby("model", sort=False) if table is not None else ():
        metric, split = own["metric"].iloc[0], own["split"].iloc[0]
        columns = {
            say("head.model"): [say.title("model", kind) for kind in own["kind"]],
            say("head.settings"): list(own["settings"].fillna(MISSING)),
            say("head.loss"): alike(own["loss"]),
            say.metric(metric, capital=True): alike(own["value"]),
            say("head.weight"): [f"{weight:.0%}" for weight in own["weight"]],
        }
        note = say(
            "table.members_note", loss=_loss(result, say), metric=say.metric(metric, capital=True),
            rows=say.term("rows", split),
        )  # fmt: skip
        title = say("table.members", model=say.term("model", model))
        yield DisplayTable(
            title, list(columns), list(zip(*columns.values(), strict=True)), "llrrr", note
        )


def _loss(result: Result[TrainSummary], say: Prose) -> str:
    if result.config.model.transform:
        return say("text.log_loss")
    return say.metric(result.setup.task.row_loss)


def _against_main(scores: Scores, model: str, say: Prose) -> str | None:
    metric = scores.lead["metric"]
    own, gap = scores.get(metric, model), first(scores.comparison, model=model, metric=metric)
    if own is None or gap is None:
        return None
    return say(
        f"answer.rival_{verdict_on(gap, metric)}", rows=say.term("rows", own["split"]),
        metric=say.metric(metric), score=number(own["value"]), main=number(scores.lead["value"]),
        model=say.term("model", scores.setup.model),
    )  # fmt: skip


def _best_forest(
    result: Result[TrainSummary], scores: Scores, forests: pd.DataFrame, say: Prose
) -> Answer:
    at, question = int(forests["weight"].argmax()), say("answer.which_settings")
    best, loss = forests.iloc[at], _loss(result, say)
    if at == 0:
        detail = say("answer.default_forest", count=len(forests) - 1, loss=loss)
        return Answer(question, say("answer.defaults"), detail)
    changed = [f"kind={best['kind']}"] * (best["kind"] != "forest") + best["settings"].split(", ")
    listed = ", ".join(each for each in changed if not each.startswith("trees="))
    gain = 1 - best["loss"] / forests["loss"].iloc[0]
    found = say("answer.tuned_forest", count=len(forests), settings=listed, loss=loss, gain=gain)
    return Answer(question, listed, say.sentences([found, _against_main(scores, TUNED, say)]))
