"""What is shown of the features."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import pandas as pd

from rfcli.analyses.importance import inference_section
from rfcli.analyses.importance.compute import compute
from rfcli.analyses.importance.summary import MINOR_SHARE, FeatureRanking, ImportanceSummary
from rfcli.analyses.result import Analysis, Result
from rfcli.analyses.train.scoring import quality
from rfcli.errors import InputError
from rfcli.render.document import MEMBER, Answer, DisplayTable, Finding, Section
from rfcli.render.figures.plot import Plot
from rfcli.render.prose import (
    Prose,
    alike,
    number,
    percentage,
    probability,
    shortened,
    span,
    told_apart,
)
from rfcli.runs.record import Setup
from rfcli.runs.tables import where

MAX_FEATURES = 20
LEAK_SHARE, LEAK_SCORE = 0.85, 0.98


def section(result: Result[ImportanceSummary], say: Prose) -> Section:
    ranking = _ranking(result)
    effects = _effects(result, ranking, say)
    tables = [_importance(result, ranking, say)]
    if ranking.groups is not None and result.summary.groups:
        tables.append(_groups(ranking, say))
    answer = _which_features(ranking, say)
    inferred = list(inference_section.sentences(result, ranking, say))
    return Section(
        say("section.importance"),
        [*quality(result, say), answer],
        texts=[*_texts(result, ranking, say), *inferred],
        verdicts=[_in_plain_words(answer, ranking, say)],
        points=list(effects.values()),
        tables=[*tables, *_by_class(result, ranking, say), *inference_section.tables(result, say)],
        methods=[*_methods(ranking, say), *inferred],
    )


def plots(result: Result[ImportanceSummary]) -> Iterator[Plot[ImportanceSummary]]:
    yield from result.plot("importance", "importance")
    if result.summary.groups:
        yield from result.plot("importance_groups", "groups", "importance")
    if _ranking(result).importance.dropna(subset="value")["method"].nunique() > 1:
        yield from result.plot("importance_methods", "importance")
    yield from result.plot("importance_classes", "class_importance")
    yield from result.plot("selection", "selection")
    yield from result.plot("dependence", "dependence", "directions")
    for name, table in (
        ("significance", "null_losses"),
        ("feature_curve", "feature_curve"),
        ("interactions", "pair_dependence"),
    ):
        yield from result.plot(name, table, painter=f"importance.inference_figures.{name}")
    yield from result.plot("shap", "shap", "shap_features?")


def findings(result: Result[ImportanceSummary], say: Prose) -> Iterator[Finding]:
    """A nearly perfect score that rests on one feature."""
    setup, leading = result.setup, _ranking(result).leading
    metric = "balanced_accuracy" if setup.task.predicts_classes else setup.task.headline
    score = result.scores.get(metric) if result.scores else None
    values, name = leading["value"].clip(lower=0), leading["feature"].iloc[0]
    if score is None or score["value"] < LEAK_SCORE or name in setup.date_parts:
        return
    if len(values) > 1 and values.iloc[0] > LEAK_SHARE * values.sum():
        share = values.iloc[0] / values.sum()
        yield Finding("giveaway", say("finding.dominant", name=say.name(name), share=share))


def _ranking(result: Result[ImportanceSummary]) -> FeatureRanking:
    table = result.table("importance")
    if table is None:
        raise InputError.of("folder.no_importance")
    return FeatureRanking(result.summary, table, result.table("groups"), result.scores)


def _which_features(ranking: FeatureRanking, say: Prose) -> Answer:
    question, total = say("answer.which_features"), len(ranking.leading)
    if ranking.may_be_noise:
        return Answer(question, say("answer.no_driver"), say("answer.no_driver_why"))
    names = list(ranking.drivers["feature"])
    if not names:
        detail = [say("answer.no_feature_why", total=total), _leading_group(ranking, say)]
        return Answer(question, say("answer.no_feature"), say.sentences(detail))
    detail = [
        say("answer.leading", method=ranking.summary.method_name(say), names=say.names(names)),
        say("answer.clear", count=len(ranking.clear), total=total) if total > 1 else None,
        _leading_group(ranking, say),
    ]
    short = say("join.comma").join(shortened(say.dated(name)) for name in names[:3])
    return Answer(question, short, say.sentences(detail))


def _in_plain_words(answer: Answer, ranking: FeatureRanking, say: Prose) -> Answer:
    question, summary = say("verdict_text.drivers"), ranking.summary
    if ranking.may_be_noise or ranking.drivers.empty:
        return replace(answer, question=question)
    top, measured = ranking.drivers.iloc[0], summary.importance_metrics[summary.importance_method]
    detail = [
        say(
            "verdict_text.shuffled_anomaly"
            if measured == "anomaly_score"
            else "verdict_text.shuffled"
        )
    ]
    if summary.importance_method in ("mdi", "shap"):
        detail = [say("verdict_text.other_method", method=summary.method_name(say))]
    elif ranking.has_percent:
        metric = say("verdict_text.brier") if measured == "brier" else say.metric(measured)
        rise = percentage(top["percent"]).lstrip("+")
        key = "rise_conditional" if summary.importance_method == "conditional" else "rise"
        detail.append(
            say(f"verdict_text.{key}", name=say.name(top["feature"]), rise=rise, metric=metric)
        )
    return Answer(question, answer.short, say.sentences([*detail, say("verdict_text.cause")]))


def _leading_group(ranking: FeatureRanking, say: Prose) -> str | None:
    """A group that ranks among the first three, whose members would each look weaker alone."""
    groups = ranking.clear_groups
    for name, rank in groups.loc[groups["rank"] <= 3, ["group", "rank"]].to_numpy():
        members = ranking.summary.groups[name]
        return say("answer.group", names=say.some_names(members, 4), rank=int(rank))
    return None


def _effects(
    result: Result[ImportanceSummary], ranking: FeatureRanking, say: Prose
) -> dict[str, str]:
    """Which way each feature that clearly matters moves the prediction."""
    table = result.table("directions")
    if table is None:
        return {}
    extent = table["high_value"] - table["low_value"]
    are_alike = (table["direction"] == "levels") & (extent < MINOR_SHARE * extent.max())
    rows = table[table["feature"].isin(ranking.influential) & ~are_alike].iterrows()
    return {row["feature"]: _effect(result.setup, row, say) for _, row in rows}


def _effect(setup: Setup, row: pd.Series, say: Prose) -> str:
    output = say(f"output.{setup.task}", output=say.name(row["output"]),
                 target=say.name(setup.target))  # fmt: skip
    spell = say.name if row["direction"] == "levels" else _short
    ends = {end: spell(say.value(row["feature"], row[end])) for end in ("highest", "lowest")}
    low, high = told_apart(row["low_value"], row["high_value"])
    key = row["direction"]
    if pd.notna(row.get("step_from")):
        key, ends = f"{key}_at", {end: str(row[f"step_{end}"]) for end in ("from", "to")}
        short = {end: _short(value) for end, value in ends.items()}
        ends = short if short["from"] != short["to"] else ends
    return say(
        f"effect.{key}", output=output, feature=say.name(row["feature"]),
        high=high, low=low, **ends,
    )  # fmt: skip


def _short(value: str) -> str:
    """A feature's value in a sentence: a fraction to four digits, anything else as it is."""
    if re.fullmatch(r"-?\d{1,4}\.\d+(e-\d+)?", value):
        value = f"{float(value):.4g}"
    return re.sub("^-", "−", value)


def _texts(result: Result[ImportanceSummary], ranking: FeatureRanking, say: Prose) -> Iterator[str]:
    if pair := ranking.disagreement():
        rows = say.term("rows", result.summary.importance_rows["permutation"])
        yield say("text.disagree", first=say.name(pair[0]), second=say.name(pair[1]), rows=rows)
    if result.summary.smallest and result.summary.smallest.is_written and not ranking.may_be_noise:
        yield say("text.selected")
    summary, refit, verdicts = result.summary, result.summary.selection, result.table("selection")
    for verdict in ("confirmed", "tentative"):
        names = [] if verdicts is None else list(where(verdicts, verdict=verdict)["feature"])
        if names:
            listed = say.some_names(names, MAX_FEATURES)
            yield say("text.verdict", verdict=say.title("verdict", verdict), names=listed)
    if refit is not None and refit.selected is None:
        yield say("text.no_refit" if refit.confirmed else "text.none_confirmed")
    elif refit is not None:
        yield say(
            "text.confirmed", count=refit.confirmed, metric=say.metric(refit.metric),
            rows=say.term("rows", refit.split), selected=number(refit.selected),
            every=number(refit.all), low=number(refit.change_low, signed=True),
            high=number(refit.change_high, signed=True),
        )  # fmt: skip
    if summary.shap_rows:
        yield say("text.shap", rows=summary.shap_rows, scale=say.term("scale", summary.shap_scale))


def _methods(ranking: FeatureRanking, say: Prose) -> Iterator[str]:
    if ranking.may_be_noise:
        return
    if ranking.drivers.empty:
        yield say("answer.no_feature_why", total=len(ranking.leading))
        return
    drivers, summary, in_percent = ranking.drivers, ranking.summary, ranking.has_percent
    values = map(percentage, drivers["percent"]) if in_percent else map(number, drivers["value"])
    named = say.listing(
        say("join.aside", text=say.name(name), aside=value)
        for name, value in zip(drivers["feature"], values, strict=True)
    )
    key = "text.importance_percent" if in_percent else "text.importance"
    yield say(key, method=summary.method_name(say), names=named)


def _importance(
    result: Result[ImportanceSummary], ranking: FeatureRanking, say: Prose
) -> DisplayTable:
    summary, table, top = result.summary, ranking.importance, ranking.leading

    def of_top(rows: pd.DataFrame, column: str) -> pd.Series:
        return rows.set_index("feature")[column].reindex(top["feature"])

    cells = {
        say("head.feature"): list(map(say.dated, top["feature"])),
        say("head.rank"): list(map(str, top["rank"])),
        summary.method_name(say, title=True): alike(top["value"]),
        say("head.interval"): list(
            map(partial(span, like=top["value"].abs().max()), top.to_dict("records"))
        ),
    }
    if ranking.has_percent:
        cells[say("head.percent")] = list(map(percentage, top["percent"]))
    if summary.significance:
        cells |= {
            say(f"head.{key}"): list(map(probability, top[key])) for key in ("p_value", "q_value")
        }
    others = table[table["method"] != summary.importance_method]
    for other, rows in others.groupby("method", sort=False):
        cells[summary.method_name(say, str(other), title=True)] = alike(of_top(rows, "value"))
    if (weights := result.table("weights")) is not None:
        cells[say("head.weight")] = alike(of_top(weights, "weight"))
    if (verdicts := result.table("selection")) is not None:
        cells[say("head.verdict")] = [say.term("verdict", v) for v in of_top(verdicts, "verdict")]
    return DisplayTable(
        say("table.importance"), list(cells), list(zip(*cells.values(), strict=True)),
        "l".ljust(len(cells), "r"),
        say("join.sentence", text=summary.measure(say, summary.importance_method)),
        **say.folding(MAX_FEATURES, len(top), "importance"),
    )  # fmt: skip


def _groups(ranking: FeatureRanking, say: Prose) -> DisplayTable:
    assert ranking.groups is not None
    rows, largest = [], ranking.groups["value"].abs().max()
    for row in ranking.grouped(len(ranking.groups), members=len(ranking.leading)).to_dict(
        "records"
    ):
        group = say("label.group", name=say.term("group", row["name"]), count=row["members"])
        name = {"group": group, "member": MEMBER + row["name"]}.get(row["role"], row["name"])
        rank = "" if row["role"] == "member" else str(row["rank"])
        rows.append([say.dated(name), rank, number(row["value"], like=largest), span(row, largest)])
    header = say.heads("group", "rank", "importance", "interval")
    return DisplayTable(
        say("table.groups"),
        header,
        rows,
        "lrrr",
        say("table.groups_note"),
        **say.folding(MAX_FEATURES, len(rows), "groups"),
    )


def _by_class(
    result: Result[ImportanceSummary], ranking: FeatureRanking, say: Prose
) -> Iterator[DisplayTable]:
    table = result.table("class_importance")
    if table is None:
        return
    relied_on = table[table["feature"].isin(ranking.influential) & (table["value"] > 0)]
    rows = [
        [str(label), say("join.comma").join(
            say("join.aside", text=say.dated(name), aside=number(value))
            for name, value in own[["feature", "value"]].head(3).to_numpy()
        )]
        for label, own in relied_on.groupby("class", sort=False)
    ]  # fmt: skip
    if rows:
        yield DisplayTable(say("table.by_class"), say.heads("class", "feature"), rows, "ll")


ANALYSIS = Analysis("importance", ImportanceSummary, compute, section, plots, findings)
