"""Methods and results in one paragraph, to paste into a paper."""

from collections.abc import Iterator

from rfcli.data.settings import Range, Wanted
from rfcli.figures.tables import method_key, where
from rfcli.metrics.names import BASELINE
from rfcli.results import answers, claims
from rfcli.results.prose import Prose, number
from rfcli.results.study import Study, auto_features, first

QUOTED_METRICS = {
    "classification": ("accuracy", "precision", "recall", "f1", "roc_auc"),
    "regression": ("rmse", "mae", "interval_coverage"),
    "anomaly": ("pr_auc",),
}


def paragraph(study: Study, say: Prose) -> str:
    if "train" not in study.runs:
        return ""
    parts = (_data, _model, _results, _comparisons, _importance)
    growth = answers.trees(study, say)
    sentences = [text for part in parts for text in part(study, say)]
    return say.sentences([*sentences, growth.detail if growth else None])


def best_setting(study: Study, say: Prose) -> str | None:
    best = study.facts.get("best")
    if not best:
        return None
    settings = say.listing(
        f"{key} = {value}" for key, value in best["settings"].items() or [("", "")]
    )
    chosen = say("text.best", settings=settings, rows=say.term("rows", best["split"]))
    if best["test"] is None:
        return say.sentences([chosen, say("text.best_untested")])
    tested = say("text.best_tested", metric=say.metric(best["metric"]), score=number(best["test"]))
    return say.sentences([chosen, tested])


def selection(study: Study, say: Prose) -> str | None:
    found = study.facts.get("selection")
    if not found:
        return None
    if found["selected"] is None:
        return say("text.none_confirmed")
    return say(
        "text.confirmed", count=found["confirmed"], metric=say.metric(found["metric"]),
        rows=say.term("rows", found["split"]), selected=number(found["selected"]),
        every=number(found["all"]),
    )  # fmt: skip


def bag_share(study: Study, say: Prose) -> str | None:
    bags = study.table("bootstrap")
    return None if bags is None else say("text.bag", share=(bags["count"] > 0).mean())


def predicted(study: Study, say: Prose) -> str:
    return say(
        "text.predicted", rows=study.facts["predicted_rows"], file=say.name(study.facts["file"])
    )


def about_data(study: Study, say: Prose) -> str:
    facts = study.facts
    task = facts["task"] if facts["target"] is not None else "no_target"
    left_out = facts.get("left_out", {})
    used, data = facts["train_rows"] + facts["test_rows"], study.config.data
    second = left_out.get("seen", 0) + left_out.get("known_subject", 0)
    second += facts["test_rows"] if data.test_path or data.test_sheet else 0
    about = say(
        f"text.data_{task}", source=say.name(facts["source"]), features=facts["features"],
        rows=used + sum(left_out.values()) - second, target=say.name(facts["target"]),
        classes=len(facts["classes"]),
    )  # fmt: skip
    conditions = say("join.also").join(
        say("wanted.condition", column=say.name(name), values=_wanted(wanted, say))
        for name, wanted in study.config.data.where.items()
    )
    reasons = [
        say(f"left_out.{why}", count=n, conditions=conditions) for why, n in left_out.items()
    ]
    lost = say("text.left_out", reasons=say.listing(reasons), used=used) if reasons else None
    joins = [
        say("text.joined", table=say.name(join["table"]), matched=join["matched"])
        for join in facts.get("joins", ())
    ]
    tested = say("text.test_table", rows=second) if second else None
    return say.sentences([about, *joins, tested, lost])


def _cleaning(study: Study, say: Prose) -> Iterator[str]:
    data, missing = study.config.data, study.facts.get("missing", {})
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


def _data(study: Study, say: Prose) -> Iterator[str]:
    facts, data = study.facts, study.config.data
    yield about_data(study, say)
    yield from _cleaning(study, say)
    if facts["test_rows"]:
        yield say("text.split", train=facts["train_rows"], test=facts["test_rows"])
    if facts["folds"]:
        yield say("text.folds", folds=facts["folds"])
    columns = {"group": facts.get("group", data.group), "time": data.time, "weight": data.weight}
    for key, column in columns.items():
        if column:
            yield say(f"text.{key}", column=say.name(column))
    if facts.get("copies"):
        yield say("text.copies", count=facts["copies"])


def _model(study: Study, say: Prose) -> Iterator[str]:
    facts = study.facts
    yield say(
        "text.model", kind=say.term("a_model", facts["kind"]), seed=study.config.seed,
        settings=say.clauses(_settings(study, say)),
    )  # fmt: skip
    if tunings := study.config.tunings:
        keys = dict.fromkeys(key for tuning in tunings for grid in tuning.grid for key in grid)
        yield say(
            "text.tuned_cv" if facts["split"] == "cv" else "text.tuned",
            keys=say.listing(say.term("key", key) for key in keys),
            metric=say.metric(tunings[-1].metric),
        )
    if facts["calibration"]:
        yield say(f"text.{facts['calibration']}")
    if facts["threshold"] is not None:
        yield say("text.threshold", threshold=number(facts["threshold"]))
    if facts["interval"]:
        yield say("text.interval", level=facts["interval"])


def _settings(study: Study, say: Prose) -> Iterator[str]:
    """The size of the model, then whatever else differs from its kind's defaults."""
    model = study.config.model
    if model.takes("trees"):
        stops_early = model.takes("early_stopping") and model.early_stopping
        yield say("text.most_trees" if stops_early else "text.trees", trees=model.trees)
    if model.takes("max_depth"):
        yield say("text.depth", depth=model.max_depth) if model.max_depth else say("text.no_depth")
    if model.takes("max_features"):
        rule = auto_features(study.facts) if model.max_features == "auto" else model.max_features
        key = "share" if isinstance(rule, float) else "count" if isinstance(rule, int) else rule
        yield say(f"tried.{key}", value=rule)
    if model.takes("models"):
        yield say.listing(say.term("model", member.label) for member in model.models)
    told = ("name", "kind", "trees", "max_depth", "max_features", "models")
    told_later = ("calibration", "threshold", "interval")
    chosen = {key: getattr(model, key) for key in ("penalty", "learning_rate") if model.takes(key)}
    for key, value in (chosen | model.chosen()).items():
        if key not in told + told_later:
            yield f"{say.term('key', key)} = {value}"


def _results(study: Study, say: Prose) -> Iterator[str]:
    score, facts = study.score(), study.facts
    if score is None:
        return
    names = dict.fromkeys([score["metric"], *QUOTED_METRICS[facts["task"]]])
    rows = [row for name in names if (row := study.score(name)) is not None]
    quoted = [say.estimate(rows[0]), *(number(row["value"]) for row in rows[1:])]
    scores = say.clauses(
        say("text.score", metric=say.metric(row["metric"]), score=text)
        for row, text in zip(rows, quoted, strict=True)
    )
    yield say("text.results", rows=say.term("rows", score["split"]), scores=scores)
    if claims.lacks_skill(study):
        yield say("text.no_skill")
    if facts["task"] == "classification":
        positive = facts["positive"]
        yield (
            say("text.macro") if positive is None else say("text.positive", name=say.name(positive))
        )
    oob = first(study.table("metrics"), model=facts["model"], split="oob", metric=score["metric"])
    if oob is not None and score["split"] != "oob":
        key = "text.oob_error" if oob["metric"] == "accuracy" else "text.oob"
        value = 1 - oob["value"] if oob["metric"] == "accuracy" else oob["value"]
        yield say(key, metric=say.metric(oob["metric"]), score=number(value))


def _comparisons(study: Study, say: Prose) -> Iterator[str]:
    score = study.score()
    if score is None or study.scores is None:
        return
    for _, row in where(study.scores, metric=score["metric"]).iterrows():
        lead = study.lead_over(row["model"], row["metric"])
        if lead is not None:
            guess = say(f"text.guess_{study.facts['task']}") if row["model"] == BASELINE else None
            yield say(
                "text.rival", rival=guess or say.title("a_model", row["model"]),
                metric=say.metric(row["metric"]), score=number(row["value"]),
                lead=say.estimate(lead, signed=True),
            )  # fmt: skip


def _importance(study: Study, say: Prose) -> Iterator[str]:
    ranking = study.ranking
    if ranking is None or claims.names_no_drivers(study):
        return
    method = say.term("method", method_key(study.facts))
    leading = ranking[ranking["feature"].isin(claims.drivers(study))]
    if leading.empty:
        yield say("answer.no_feature_why", total=len(ranking))
        return
    named = (
        say("join.aside", text=say.name(name), aside=number(value))
        for name, value in zip(leading["feature"], leading["value"], strict=True)
    )
    yield say("text.importance", method=method, names=say.listing(named))
