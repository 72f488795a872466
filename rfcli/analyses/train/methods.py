"""Methods and results, as the sentences of a paragraph to paste into a paper."""

from collections.abc import Iterator
from typing import Any

from rfcli.analyses.result import Result
from rfcli.analyses.scores import Scores
from rfcli.analyses.train.compute import TrainSummary
from rfcli.data.settings import Range, Wanted
from rfcli.metrics.names import BASELINE
from rfcli.render.prose import Prose, number
from rfcli.runs.tables import where


def methods(result: Result[TrainSummary], say: Prose) -> Iterator[str]:
    yield from _data(result, say)
    yield from _model(result, say)
    if result.scores is not None:
        yield from _results(result.scores, say)
        yield from _comparisons(result.scores, say)


def about_data(result: Result[Any], say: Prose) -> str:
    setup = result.setup
    task = setup.task if setup.target is not None else "no_target"
    left_out = setup.left_out
    used, data = setup.train_rows + setup.test_rows, result.config.data
    second = left_out.get("seen", 0) + left_out.get("known_subject", 0)
    second += setup.test_rows if data.test_path or data.test_sheet else 0
    about = say(
        f"text.data_{task}", source=say.name(setup.source), features=setup.features,
        rows=used + sum(left_out.values()) - second, target=say.name(setup.target),
        classes=len(setup.classes),
    )  # fmt: skip
    conditions = say("join.also").join(
        say("wanted.condition", column=say.name(name), values=_wanted(wanted, say))
        for name, wanted in result.config.data.where.items()
    )
    reasons = [
        say(f"left_out.{why}", count=n, conditions=conditions) for why, n in left_out.items()
    ]
    lost = say("text.left_out", reasons=say.listing(reasons), used=used) if reasons else None
    joins = [
        say("text.joined", table=say.name(join.table), matched=join.matched) for join in setup.joins
    ]
    tested = say("text.test_table", rows=second) if second else None
    return say.sentences([about, *joins, tested, lost])


def _cleaning(result: Result[TrainSummary], say: Prose) -> Iterator[str]:
    data, missing = result.config.data, result.setup.missing
    if codes := dict.fromkeys(code for own in missing.values() for code in own):
        yield say("text.missing", codes=say.listing(codes))
    if isinstance(data.fill, dict):
        for name, value in data.fill.items():
            yield say("text.fill_one", column=say.name(name), value=value)
    elif data.fill is not None:
        yield say("text.fill_all", value=data.fill)
    for label, wanted in data.relabel.items():
        yield say("text.relabel", label=say.name(label), values=_wanted(wanted, say))


def _wanted(wanted: Wanted, say: Prose) -> str:
    if not isinstance(wanted, Range):
        return say("join.or").join(
            say.name(value) if value else say("wanted.blank") for value in wanted
        )
    key = (
        "wanted.at_most"
        if wanted.min is None
        else "wanted.between"
        if wanted.max
        else "wanted.at_least"
    )
    return say(key, **{end: value for end, value in wanted if value is not None})


def _data(result: Result[TrainSummary], say: Prose) -> Iterator[str]:
    setup, data = result.setup, result.config.data
    yield about_data(result, say)
    yield from _cleaning(result, say)
    if setup.test_rows:
        yield say("text.split", train=setup.train_rows, test=setup.test_rows)
    if folds := result.config.split.folds:
        yield say("text.folds", folds=folds)
    group = setup.group if "group" in setup.model_fields_set else data.group
    columns = {"group": group, "time": data.time, "weight": data.weight}
    for key, column in columns.items():
        if column:
            yield say(f"text.{key}", column=say.name(column))
    if setup.copies:
        yield say("text.copies", count=setup.copies)


def _model(result: Result[TrainSummary], say: Prose) -> Iterator[str]:
    setup = result.setup
    settings = say.clauses(_settings(result, say))
    yield say(
        "text.model" if settings else "text.plain_model", kind=say.term("a_model", setup.kind),
        seed=result.config.seed, settings=settings,
    )  # fmt: skip
    if result.config.model.transform:
        yield say("text.transform")
    if tunings := result.config.tunings:
        keys = dict.fromkeys(key for tuning in tunings for grid in tuning.grid for key in grid)
        yield say(
            "text.tuned_cv" if setup.split == "cv" else "text.tuned",
            keys=say.listing(say.term("key", key) for key in keys),
            metric=say.metric(tunings[-1].metric),
        )
    if result.config.model.calibration:
        yield say(f"text.{result.config.model.calibration}")
    if result.summary.threshold is not None:
        yield say("text.threshold", threshold=number(result.summary.threshold))
    if result.config.model.interval:
        yield say("text.interval", level=result.config.model.interval)


def _settings(result: Result[TrainSummary], say: Prose) -> Iterator[str]:
    """The size of the model, then whatever else differs from its kind's defaults."""
    model = result.config.model
    if model.takes("trees"):
        stops_early = model.takes("early_stopping") and model.early_stopping
        yield say("text.most_trees" if stops_early else "text.trees", trees=model.trees)
    if model.takes("max_depth"):
        yield say("text.depth", depth=model.max_depth) if model.max_depth else say("text.no_depth")
    if model.takes("max_features"):
        rule = result.setup.auto_features if model.max_features == "auto" else model.max_features
        key = "share" if isinstance(rule, float) else "count" if isinstance(rule, int) else rule
        yield say(f"tried.{key}", value=rule)
    if model.takes("models"):
        yield say.listing(say.term("model", member.label) for member in model.models)
    if (members := result.table("members")) is not None:
        for _, row in where(members, model=model.label).query("weight > 0").iterrows():
            yield f"{say.term('model', row['kind'])} {row['weight']:.0%}"
    told = ("name", "kind", "trees", "max_depth", "max_features", "models", "proximity")
    told_later = ("transform", "calibration", "threshold", "interval")
    chosen = {key: getattr(model, key) for key in ("penalty", "learning_rate") if model.takes(key)}
    for key, value in (chosen | model.chosen()).items():
        if key not in told + told_later:
            yield f"{say.term('key', key)} = {value}"


def _results(scores: Scores, say: Prose) -> Iterator[str]:
    score, setup = scores.lead, scores.setup
    names = dict.fromkeys([score["metric"], *setup.task.quoted_metrics])
    rows = [row for name in names if (row := scores.get(name)) is not None]
    quoted = [say.estimate(rows[0]), *(number(row["value"]) for row in rows[1:])]
    listed = say.clauses(
        say("text.score", metric=say.metric(row["metric"]), score=text)
        for row, text in zip(rows, quoted, strict=True)
    )
    yield say("text.results", rows=say.term("rows", score["split"]), scores=listed)
    if scores.lacks_skill:
        yield say("text.no_skill")
    if setup.task.predicts_classes:
        positive = setup.positive
        yield (
            say("text.macro") if positive is None else say("text.positive", name=say.name(positive))
        )
    oob = scores.out_of_bag(score["metric"])
    if oob is not None and score["split"] != "oob":
        key = "text.oob_error" if oob["metric"] == "accuracy" else "text.oob"
        value = 1 - oob["value"] if oob["metric"] == "accuracy" else oob["value"]
        yield say(key, metric=say.metric(oob["metric"]), score=number(value))


def _comparisons(scores: Scores, say: Prose) -> Iterator[str]:
    for _, row in where(scores.held_out, metric=scores.lead["metric"]).iterrows():
        lead = scores.lead_over(row["model"])
        if lead is not None:
            guess = say(f"text.guess_{scores.setup.task}") if row["model"] == BASELINE else None
            yield say(
                "text.rival", rival=guess or say.title("a_model", row["model"]),
                metric=say.metric(row["metric"]), score=number(row["value"]),
                lead=say.estimate(lead, signed=True),
            )  # fmt: skip
