"""The first screen: what a model's scores mean, in words that need no training."""

from collections.abc import Iterator
from typing import Any

from rfcli.analyses.result import Result
from rfcli.analyses.scores import Scores
from rfcli.metrics.names import BASELINE
from rfcli.render.document import Answer
from rfcli.render.prose import Prose, figures, number


def plain_verdicts(result: Result[Any], say: Prose) -> Iterator[Answer]:
    if (scores := result.scores) is None:
        return
    lead, task = scores.lead, result.setup.task
    metric, value = lead["metric"], lead["value"]
    meaning = f"meaning.{'r2_below' if metric == 'r2' and value < 0 else metric}"
    detail = [
        say(f"verdict_text.on_{lead['split']}", model=say.term("model", result.setup.model)),
        say(meaning, score=number(value), share=value)
        if say.has(meaning)
        else say("meaning.other", metric=say.metric(metric, capital=True), score=number(value)),
    ]
    use = (
        "unknown"
        if scores.get(task.skill_metric) is None
        else "no"
        if scores.lacks_skill
        else "yes"
    )
    yield Answer(say("verdict_text.of_use"), say(f"verdict_text.{use}"), say.sentences(detail))
    yield from _how_far_off(scores, say)


def _how_far_off(scores: Scores, say: Prose) -> Iterator[Answer]:
    setup = scores.setup
    if (error := scores.get("mae")) is not None:
        guess = scores.get("mae", BASELINE)
        detail = [
            say("verdict_text.units", target=say.name(setup.target)),
            None if guess is None else say("verdict_text.guess_off", error=figures(guess["value"])),
        ]
        short = say("verdict_text.off_by", error=figures(error["value"]))
        yield Answer(say("verdict_text.how_far"), short, say.sentences(detail))
    if (right := scores.get("accuracy")) is not None:
        guess, found = scores.get("accuracy", BASELINE), scores.get("recall")
        detail = [
            None if guess is None else say("verdict_text.guess_wrong", share=1 - guess["value"])
        ]
        if right["low"] < right["high"]:
            detail.insert(0, say("verdict_text.rate", low=1 - right["high"], high=1 - right["low"]))
        if found is not None and setup.positive is not None:
            detail.append(
                say("verdict_text.finds", share=found["value"], name=say.name(setup.positive))
            )
        short = say("verdict_text.wrong_for", share=1 - right["value"])
        yield Answer(say("verdict_text.how_often"), short, say.sentences(detail))
