"""What `rf importance` prints."""

from typing import Any

import pandas as pd

from rfcli.commands.importance_study import ROW_NAMES
from rfcli.commands.result import Result, Table
from rfcli.data.names import counted, listing
from rfcli.data.schema import Schema
from rfcli.figures.tables import grouped_ranking
from rfcli.metrics.names import higher_is_better

Facts = dict[str, Any]
SHOWN = 20

_SHORT_NAMES = {"oob_permutation": "oob", "permutation": "held out", "mdi": "MDI", "shap": "SHAP"}
_SHAPES = {
    "rises": "rises from {low} at {lowest} to {high} at {highest}",
    "falls": "falls from {high} at {highest} to {low} at {lowest}",
    "peak": "rises to {high} at {highest}, then falls",
    "dip": "falls to {low} at {lowest}, then rises",
    "mixed": "goes up and down between {low} at {lowest} and {high} at {highest}",
    "flat": "stays near {high}",
    "levels": "is highest for {highest} ({high}) and lowest for {lowest} ({low})",
}


def summarise(schema: Schema, tables: dict[str, pd.DataFrame], facts: Facts) -> Result:
    result = Result(tables=_rankings(tables, facts))
    if "class_importance" in tables and (tables["class_importance"]["value"] > 0).any():
        result.tables.append(_by_class(tables["class_importance"]))
    if "directions" in tables:
        result.tables.append(_directions(tables["directions"], schema, _doubtful(tables, facts)))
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
    top = table[table["value"] > 0].groupby("class", sort=False).head(3)
    named = top["feature"] + top["value"].map(" ({:.3g})".format).astype(str)
    frame = named.groupby(top["class"], sort=False).agg(", ".join).reset_index(name="features")
    return Table("What each class relies on most", frame)


def _doubtful(tables: dict[str, pd.DataFrame], facts: Facts) -> set[str]:
    """The features that are not clearly important, either alone or in their group."""
    ranking = tables["importance"].drop_duplicates("feature")
    doubtful = set(ranking.loc[ranking["low"] <= 0, "feature"])
    if facts.get("groups"):
        for group in tables["groups"].query("low > 0")["group"]:
            doubtful -= set(facts["groups"].get(group, ()))
    return doubtful


def _directions(table: pd.DataFrame, schema: Schema, doubtful: set[str]) -> Table:
    effects = []
    for row in table.to_dict("records"):
        output = f"P({row['output']})" if schema.task == "classification" else row["output"]
        values = _ends(row["low_value"], row["high_value"], row["direction"] != "flat")
        places = {end: row[end] for end in ("lowest", "highest")}
        shape = _SHAPES[row["direction"]].format(**values, **places)
        effects.append(f"{output} {shape}{'; may be noise' if row['feature'] in doubtful else ''}")
    frame = pd.DataFrame({"feature": table["feature"], "effect": effects})
    return Table("Direction", frame, "The mean prediction as one feature alone is varied.")


def _ends(low: float, high: float, must_differ: bool) -> dict[str, str]:
    """Three digits, or as many more as tell the two apart."""
    enough = (digits for digits in range(3, 12) if f"{low:.{digits}g}" != f"{high:.{digits}g}")
    digits = next(enough, 12) if must_differ else 3
    return {k: f"{float(f'{v:.{digits}g}'):,.12g}" for k, v in (("low", low), ("high", high))}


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
