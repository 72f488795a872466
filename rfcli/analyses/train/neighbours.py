"""What is shown of quantiles, survival curves and proximities."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from rfcli.analyses.result import Result
from rfcli.render.document import DisplayTable
from rfcli.render.figures.plot import Plot
from rfcli.render.prose import MISSING, Prose, as_cells, figures, number, span
from rfcli.runs.tables import where
from rfcli.task import Task

PAINTERS = "train.figures.neighbours"
SHOWN_OUTLIERS = 10
_SHOWN_QUANTILES = 20


def tables(result: Result[Any], say: Prose) -> Iterator[DisplayTable]:
    if (table := result.table("quantiles")) is not None:
        yield _quantiles(table, say)
    if (table := result.table("risk_groups")) is not None:
        yield _risk_groups(table, say)
    if (table := result.table("proximity_map")) is not None:
        yield _outliers(result.setup.task, table, say)


def plots(result: Result[Any]) -> Iterator[Plot[Any]]:
    for name in ("risk_groups", "proximity_map"):
        yield from result.plot(name, name, painter=f"{PAINTERS}.{name}")


def methods(result: Result[Any], say: Prose) -> Iterator[str]:
    if (groups := result.table("risk_groups")) is not None:
        yield say("survival.method", end=figures(groups["time"].max()))


def _quantiles(table: pd.DataFrame, say: Prose) -> DisplayTable:
    losses, shares = (where(table, metric=name) for name in ("pinball", "at_most"))
    rows = [
        [f"{loss['quantile']:g}", number(share["value"]), span(share), number(loss["value"])]
        for (_, loss), (_, share) in zip(losses.iterrows(), shares.iterrows(), strict=True)
    ][:_SHOWN_QUANTILES]
    header = [*say.heads("quantile", "at_most", "interval"), say.metric("pinball", capital=True)]
    note = say.cut_note(len(rows), len(losses), "quantiles")
    return DisplayTable(say("table.quantiles"), header, rows, "rrrr", note)


def _risk_groups(table: pd.DataFrame, say: Prose) -> DisplayTable:
    stated = table.dropna(subset="predicted")
    halfway = stated["time"].drop_duplicates().quantile(0.5, interpolation="lower")
    rows = []
    for group, own in table.groupby("group", sort=False):
        median, then = own["time"][own["observed"] <= 0.5].min(), where(own, time=halfway)
        shares = [
            number(then[name].min()) if len(then) else MISSING for name in ("observed", "predicted")
        ]
        rows.append(
            [say.title("risk", group), f"{own['at_risk'].max():,}", figures(median), *shares]
        )
    at = [say(f"head.{name}_free", time=figures(halfway)) for name in ("observed", "predicted")]
    header = [*say.heads("risk", "rows", "median_time"), *at]
    return DisplayTable(say("table.risk_groups"), header, rows, "lrrrr", say("table.risk_note"))


def _outliers(task: Task, table: pd.DataFrame, say: Prose) -> DisplayTable:
    headers = {"row": say("head.row"), "actual": say("head.own_target")}
    headers |= {f"actual_{key}": say.title("role", key) for key in task.companion_keys}
    answer = say.title("own_output", task.output) if task.output else say("head.neighbours_say")
    headers |= {"prediction": answer, "outlier": say("head.outlier")}
    shown, header = table.head(SHOWN_OUTLIERS)[list(headers)], list(headers.values())
    note = say.sentences(
        [say("table.outliers_note"), say.cut_note(len(shown), len(table), "proximity_map")]
    )
    return DisplayTable(say("table.outliers"), header, as_cells(shown), "r" * len(header), note)
