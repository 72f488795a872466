"""How a model's scores are shown, whichever analysis measured them."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from rfcli.analyses.result import Result
from rfcli.analyses.scores import Scores, verdict_on
from rfcli.analyses.train.periods import period_errors
from rfcli.config import Config
from rfcli.metrics.names import BASELINE
from rfcli.render.document import Answer, DisplayTable, Finding
from rfcli.render.figures.plot import Plot
from rfcli.render.prose import MISSING, Prose, alike, figures, number, span
from rfcli.runs.record import S
from rfcli.runs.tables import first, where

MAX_CLASSES = 30
MAX_BESIDE = 3
WIDEST_MATRIX = 10
IMBALANCE_GAP = 0.08


def quality(result: Result[Any], say: Prose) -> list[Answer]:
    scores = result.scores
    if scores is None:
        return []
    score, model = scores.lead, say.title("a_model", result.setup.model)
    metric = score["metric"]
    detail = [
        say("answer.score", model=model, metric=say.metric(metric), estimate=say.estimate(score),
            rows=say.term("rows", score["split"])),
        _against_guessing(scores, say),
        _against_last_period(result, say),
        None if scores.lacks_skill else _against_one_tree(scores, result.config, say),
    ]  # fmt: skip
    short = f"{say.metric(metric, capital=True)} {number(score['value'])}"
    if scores.lacks_skill:
        short = say("join.aside", text=say("answer.no_skill"), aside=short)
    return [Answer(say("answer.how_good"), short, say.sentences(detail))]


def score_tables(result: Result[Any], say: Prose) -> Iterator[DisplayTable]:
    if (scores := result.scores) is None:
        return
    yield _scores(scores, say)
    if scores.comparison is not None:
        yield _leaderboard(scores, result.seconds, say)
    if scores.held_out["model"].nunique() > MAX_BESIDE + 1:
        yield _every_model(scores, say)
    rows = say.term("rows", scores.lead["split"])
    if (classes := _of_classes(result)) is not None:
        yield _classes(classes, rows, say)
    matrix = result.table("confusion_matrix")
    if matrix is not None and len(matrix) <= WIDEST_MATRIX:
        cells = [[label, *map("{:,}".format, counts)] for label, *counts in matrix.to_numpy()]
        header, title = [say("head.actual"), *matrix["actual"]], say("table.confusion", rows=rows)
        yield DisplayTable(title, header, cells, "l".ljust(len(header), "r"))


def score_plots(result: Result[S]) -> Iterator[Plot[S]]:
    def plot(module: str, name: str, *needs: str) -> list[Plot[S]]:
        return result.plot(name, *needs, painter=f"train.figures.{module}.{name}")

    yield from plot("classes", "confusion_matrix", "confusion_matrix")
    yield from plot("classes", "roc", "curves", "metrics?")
    yield from plot("classes", "precision_recall", "curves", "metrics?")
    yield from plot("classes", "reliability", "reliability")
    yield from result.plot("over_time", "over_time", painter="train.figures.predictions.over_time")
    rows = None if result.setup.task.has_labels else result.table("predictions")
    if rows is not None and "actual" in rows and rows["actual"].notna().any():
        yield from plot("predictions", "predicted_actual", "predictions", "metrics?")
        yield from plot("predictions", "residuals", "predictions")
        if {"low", "high"} <= set(rows):
            yield from plot("predictions", "intervals", "predictions")


def spread(result: Result[Any], say: Prose) -> Iterator[str]:
    """How far the score moves from one repeat of the split to the next."""
    table, setup = result.table("repeats"), result.setup
    if table is not None and len(
        own := where(table, model=setup.model, metric=setup.leading_metric)
    ):
        yield say(
            "text.repeated_splits" if setup.test_rows else "text.repeated_folds", count=len(own),
            metric=say.metric(setup.leading_metric), low=number(own["value"].min()),
            high=number(own["value"].max()),
        )  # fmt: skip


def imbalance(result: Result[Any], say: Prose) -> Iterator[Finding]:
    scores, classes = result.scores, _of_classes(result)
    if scores is None or classes is None:
        return
    plain, balanced = scores.get("accuracy"), scores.get("balanced_accuracy")
    if plain is None or balanced is None or plain["value"] - balanced["value"] <= IMBALANCE_GAP:
        return
    worst = classes[classes["support"] > 0].sort_values(["recall", "support"]).iloc[0]
    text = say(
        "finding.imbalance", accuracy=number(plain["value"]), name=say.name(worst["class"]),
        balanced=number(balanced["value"]), recall=worst["recall"],
    )  # fmt: skip
    yield Finding("imbalance", text)


def _against_guessing(scores: Scores, say: Prose) -> str | None:
    """The verdict: whether the model beats guessing, and by what evidence."""
    score, evidence, task = scores.lead, scores.skill(), scores.setup.task
    if scores.get(task.skill_metric) is None:
        return None
    metric, guessed = score["metric"], None
    guess, lead = scores.get(metric, BASELINE), scores.lead_over(BASELINE)
    if metric == "roc_auc":
        guessed = say("answer.guess_ranking")
    elif guess is not None:
        guessed = say(f"answer.guess_{task}", score=number(round(guess["value"], 3)))
    if evidence is None:
        verdict = "answer.beats_no_mean" if task.skill_metric == "r2" else "answer.beats_no"
        return say.sentences([guessed, say(verdict)])
    is_same = (evidence["metric"], evidence["split"]) == (metric, score["split"])
    leads = lead is not None and verdict_on(lead, metric) == "better"
    if is_same or (leads and metric != task.skill_metric):  # Else its interval takes in chance.
        return say.sentences([guessed, say("answer.beats_yes")])
    elsewhere = say(
        "answer.beats_elsewhere", metric=say.metric(evidence["metric"]),
        estimate=say.estimate(evidence), rows=say.term("rows", evidence["split"]),
        chance=f"{task.chance:g}",
    )  # fmt: skip
    unclear = None if lead is None else say("answer.beats_unclear")
    return say.sentences([guessed, unclear, elsewhere])


def _against_last_period(result: Result[Any], say: Prose) -> str | None:
    if (table := result.table("over_time")) is None:
        return None
    model, repeated = period_errors(table)
    return say("answer.last_period", model=figures(model), repeated=figures(repeated))


def _against_one_tree(scores: Scores, config: Config, say: Prose) -> str | None:
    label = next((model.label for model in config.compare if model.kind == "tree"), None)
    if label is None:
        return None
    metric = scores.lead["metric"]
    tree, lead = scores.get(metric, label), scores.lead_over(label)
    if tree is None or lead is None:
        return None
    return say(
        f"answer.tree_{verdict_on(lead, metric)}", score=number(tree["value"]),
        lead=say.estimate(lead, signed=True),
    )  # fmt: skip


def _scores(scores: Scores, say: Prose) -> DisplayTable:
    main, judged_on = scores.setup.model, scores.setup.split
    own = where(scores.metrics, model=main)
    splits = [split for split in own["split"].unique() if judged_on not in (None, split)]
    others = [model for model in scores.held_out["model"].unique() if model != main]
    if len(others) > MAX_BESIDE:  # `_every_model` has them
        others = [model for model in others if model == BASELINE]
    rows = [
        [say.metric(row["metric"], capital=True), number(row["value"]), span(row),
         *(_value(first(own, split=split, metric=row["metric"])) for split in splits),
         *(_value(scores.get(row["metric"], model)) for model in others)]
        for _, row in where(scores.held_out, model=main).iterrows()
    ]  # fmt: skip
    header = [
        say("head.metric"), say.title("split", scores.lead["split"]), say("head.interval"),
        *(say.title("split", split) for split in splits),
        *(say.title("model", model) for model in others),
    ]  # fmt: skip
    title = say("table.scores", model=say.term("model", main))
    note = say("table.scores_note") if set(others) - {BASELINE} else ""
    return DisplayTable(title, header, rows, "l".ljust(len(header), "r"), note)


def _every_model(scores: Scores, say: Prose) -> DisplayTable:
    table = scores.held_out[scores.held_out["metric"] != "coverage"]
    values = table.pivot_table("value", "model", "metric", sort=False)
    names = [say.title("model", model) for model in values.index]
    rows = list(zip(names, *(alike(column) for _, column in values.items()), strict=True))
    header = [say("head.model"), *(say.metric(metric, capital=True) for metric in values)]
    return DisplayTable(say("table.every_model"), header, rows, "l".ljust(len(header), "r"))


def _leaderboard(scores: Scores, seconds: Mapping[str, float], say: Prose) -> DisplayTable:
    metric, rows = scores.lead["metric"], []
    for _, row in scores.leaderboard().iterrows():
        gap = first(scores.comparison, model=row["model"], metric=metric)
        paired = [MISSING, MISSING, say("standing.main")]
        if gap is not None:
            standing = say(f"standing.{verdict_on(gap, metric)}")
            paired = [number(gap["value"], True), span(gap), standing]
        name = say.title("model", row["model"])
        if row["split"] != scores.setup.split:
            name = say("join.aside", text=name, aside=say.term("split", row["split"]))
        time = f"{seconds[row['model']]:.3f}" if row["model"] in seconds else MISSING
        rows.append([name, number(row["value"]), span(row), *paired, *[time] * bool(seconds)])
    header = [
        say("head.model"), say.metric(metric, capital=True),
        *say.heads("interval", "difference", "paired", "standing", *["seconds"] * bool(seconds)),
    ]  # fmt: skip
    note = say("table.leaderboard_note", model=say.term("model", scores.setup.model))
    return DisplayTable(say("table.leaderboard"), header, rows, "lrrrrlr"[: len(header)], note)


def _of_classes(result: Result[Any]) -> pd.DataFrame | None:
    table, setup = result.table("class_metrics"), result.setup
    return None if table is None else where(table, model=setup.model, split=setup.split or "test")


def _classes(table: pd.DataFrame, scored_on: str, say: Prose) -> DisplayTable:
    measures = ("precision", "recall", "f1")
    rows = [
        [row["class"], *(number(row[name]) for name in measures), f"{row['support']:,}"]
        for row in (table if len(table) <= MAX_CLASSES else table.sort_values("f1")).to_dict(
            "records"
        )
    ]
    header = [say("head.class"), *(say.metric(name, True) for name in measures), say("head.rows")]
    folding = say.folding(MAX_CLASSES, len(rows), "class_metrics")
    return DisplayTable(say("table.classes", rows=scored_on), header, rows, "lrrrr", **folding)


def _value(row: pd.Series | None) -> str:
    return MISSING if row is None else number(row["value"])
