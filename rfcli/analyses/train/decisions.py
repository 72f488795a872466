"""What is shown of thresholds and of the calibration slope."""

from collections.abc import Iterator

import pandas as pd

from rfcli.analyses.result import Result
from rfcli.analyses.train.compute import TrainSummary
from rfcli.render.document import DisplayTable
from rfcli.render.prose import Prose, number

_SHOWN = ("recall", "specificity", "precision", "npv", "lift", "net_benefit")
_TOP_SHARE = 0.2


def texts(result: Result[TrainSummary], say: Prose) -> Iterator[str]:
    table = result.table("thresholds")
    if table is not None and _has_skill(result) and len(flagging := table[table["flagged"] > 0]):
        row = flagging.iloc[(flagging["flagged"] - _TOP_SHARE).abs().argmin()]
        yield say(
            "text.gains", threshold=row["threshold"], flagged=row["flagged"], recall=row["recall"],
            name=say.name(result.setup.positive), lift=row["lift"],
        )  # fmt: skip
    yield from slope(result, say)


def slope(result: Result[TrainSummary], say: Prose) -> Iterator[str]:
    if (found := result.summary.calibration_slope) and _has_skill(result):
        row = pd.Series(found, ["value", "low", "high"])
        verdict = "bold" if row["high"] < 1 else "timid" if row["low"] > 1 else "fair"
        yield say(f"text.slope_{verdict}", slope=say.estimate(row))


def _has_skill(result: Result[TrainSummary]) -> bool:
    """Otherwise no threshold or recalibration is worth advising."""
    return not (result.scores and result.scores.lacks_skill)


def tables(result: Result[TrainSummary], say: Prose) -> Iterator[DisplayTable]:
    if (table := result.table("thresholds")) is None:
        return
    rows = [
        [
            f"{row['threshold']:.1f}",
            f"{row['flagged']:.1%}",
            *(number(row[name]) for name in _SHOWN),
        ]
        for row in table.iloc[10::10].to_dict("records")
    ]
    header = [*say.heads("threshold", "flagged"), *(say.metric(name, True) for name in _SHOWN)]
    title = say("table.thresholds", rows=say.term("rows", table["split"].iloc[0]))
    note = say("table.thresholds_note", name=say.name(result.setup.positive))
    yield DisplayTable(title, header, rows, "r" * len(header), note)
