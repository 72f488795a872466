"""What `rf importance` prints."""

from typing import Any

import pandas as pd

from rfcli.commands.importance_study import ROW_NAMES
from rfcli.commands.result import Result, Table
from rfcli.figures.tables import grouped_ranking
from rfcli.metrics.names import higher_is_better
from rfcli.results import answers, claims
from rfcli.results.prose import Prose
from rfcli.results.study import Study
from rfcli.text import counted, listing

Facts = dict[str, Any]
SHOWN = 20

_SHORT_NAMES = {"oob_permutation": "oob", "permutation": "held out", "mdi": "MDI", "shap": "SHAP"}


def summarise(study: Study, tables: dict[str, pd.DataFrame]) -> Result:
    facts, say = study.facts, Prose("en")
    result, clear = Result(tables=_rankings(tables, facts)), claims.influential(study)
    if (by_class := tables.get("class_importance")) is not None:
        relied_on = by_class[by_class["feature"].isin(clear) & (by_class["value"] > 0)]
        result.tables += [_by_class(relied_on)] if len(relied_on) else []
    if answer := answers.features(study, say, described=0):
        result.lines += ["", answer.detail]
    result.lines += [f"- {text}" for text in answers.effects(study, say).values()]
    if "selection" in tables:
        result.lines += [*_verdicts(tables["selection"]), _refit_line(facts["selection"])]
    if "shap" in tables:
        result.lines.append(
            f"shap.csv explains {counted(facts['shap_rows'], 'row')}: "
            f"base plus the values is the {facts['shap_scale']}."
        )
    return result


def _rankings(tables: dict[str, pd.DataFrame], facts: Facts) -> list[Table]:
    importance, leading = tables["importance"], facts["importance_method"]
    plain = importance[importance["method"] == leading].rename(columns={"feature": "name"})
    shown = {leading: plain.head(SHOWN).assign(role="alone")}
    if facts.get("groups"):
        grouped = grouped_ranking(tables["groups"], importance, facts, SHOWN)
        shown[facts["groups_method"]] = grouped
    return [_ranking(rows, method, importance, facts) for method, rows in shown.items()]


def _ranking(rows: pd.DataFrame, method: str, importance: pd.DataFrame, facts: Facts) -> Table:
    indent = rows["role"].map({"member": "  └ "}).fillna("")
    frame = rows[["value", "low", "high"]].dropna(axis=1, how="all")
    frame.insert(0, "feature", indent + rows["name"])
    caption = [f"value: {_meaning(method, facts)}{'' if method == 'mdi' else '; 95% interval'}."]
    for other, own in importance[importance["method"] != method].groupby("method", sort=False):
        name = _SHORT_NAMES[str(other)]
        frame[name] = rows["name"].map(own.set_index("feature")["value"])
        frame[name] = frame[name].where(rows["role"] != "group")
        caption.append(f"{name}: {_meaning(str(other), facts)}.")
    if (rows["role"] == "group").any():
        caption.append("A group's columns are shuffled together; under it, each one alone.")
    total, listed = importance["feature"].nunique(), (rows["role"] != "group").sum()
    return Table("Importance" + _top(listed, total), frame, " ".join(caption))


def _meaning(method: str, facts: Facts) -> str:
    if method in ("mdi", "shap"):
        return "share of the decrease in impurity" if method == "mdi" else "mean size of SHAP value"
    metric, rows = facts["importance_metrics"][method], ROW_NAMES[facts["importance_rows"][method]]
    if metric == "anomaly_score":
        return f"drop in the anomaly score of the most unusual {rows} rows when shuffled"
    is_loss = metric == "squared_error" or not higher_is_better(metric)
    whose = "a tree's " if method == "oob_permutation" else ""
    name = {"brier": "Brier loss", "squared_error": "squared error"}.get(metric, metric)
    return f"{'rise' if is_loss else 'drop'} in {whose}{name} on {rows} rows when shuffled"


def _top(listed: int, total: int) -> str:
    return f" ({listed:,} of {total:,} features)" if listed < total else ""


def _by_class(table: pd.DataFrame) -> Table:
    top = table.groupby("class", sort=False).head(3)
    named = top["feature"] + top["value"].map(" ({:.3g})".format).astype(str)
    frame = named.groupby(top["class"], sort=False).agg(", ".join).reset_index(name="features")
    return Table("What each class relies on most", frame)


def _verdicts(table: pd.DataFrame) -> list[str]:
    lines = []
    for verdict in ("confirmed", "tentative", "rejected"):
        names = table.loc[table["verdict"] == verdict, "feature"].tolist()
        listed = f": {listing(names, SHOWN)}" if names else ""
        lines.append(f"{counted(len(names), 'feature')} {verdict}{listed}.")
    return lines


def _refit_line(scores: Facts) -> str:
    if scores["selected"] is None:
        return "There is no score of a refit: no feature was confirmed, or no rows can score one."
    rows = "the test rows"
    if scores["split"] == "holdout":
        rows = "a quarter of the rows, with the selection repeated on the rest"
    return (
        f"Refitted on the confirmed features, {scores['metric']} is {scores['selected']:.3f} "
        f"against {scores['all']:.3f} with all (change {scores['change_low']:+.3f} to "
        f"{scores['change_high']:+.3f}), on {rows}."
    )
