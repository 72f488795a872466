"""What is shown of the data."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import pandas as pd

from rfcli.analyses.data.compute import SHOWN_COLUMNS, DataSummary, Examples, compute
from rfcli.analyses.data.rows import training_rows
from rfcli.analyses.result import Analysis, Result
from rfcli.render.document import MEMBER, DisplayTable, Section
from rfcli.render.figures.plot import Plot
from rfcli.render.prose import Prose, figures, number

_SHOWN_CLASSES = _SHOWN_ROWS = 30
_CLASSES_BESIDE = 4


def section(result: Result[DataSummary], say: Prose) -> Section:
    setup, summary, bags = result.setup, result.summary, result.table("bootstrap")
    sizes = {"features": setup.features, "train": setup.train_rows, "test": setup.test_rows}
    sizes["unscored"] = summary.unscored_rows
    counted = say.clauses(say.count(noun, count) for noun, count in sizes.items() if count)
    texts = [
        say("join.sentence", text=counted),
        summary.sheet and say("text.first_sheet", sheet=say.name(summary.sheet)),
        setup.target is None and result.config.data.task != "anomaly" and say("text.no_target"),
        bags is not None and say("text.bag", share=(bags["count"] > 0).mean()),
        _strongest_pair(result, say),
    ]
    tables = [*_classes(result, say), *_summaries(result, say), *_column_tables(result, say)]
    return Section(say("section.data"), texts=[text for text in texts if text], tables=tables)


def plots(result: Result[DataSummary]) -> Iterator[Plot[DataSummary]]:
    train, columns = result.table("train"), result.table("columns")
    if train is not None and columns is not None and result.setup.features:
        rows = training_rows(train, columns, result.setup)
        yield from result.plot("data", subject=rows)
        yield from result.plot("distributions", subject=rows)
    yield from result.plot("associations", "associations")
    yield from result.plot("bootstrap", "bootstrap")


def _column_tables(result: Result[DataSummary], say: Prose) -> Iterator[DisplayTable]:
    sheets, examples = result.table("sheets"), result.summary.examples
    if sheets is not None:
        for sheet, own in sheets.groupby("sheet", sort=False):
            title = say("table.sheet", sheet=say.name(sheet))
            yield _columns(title, own, examples if sheet == result.summary.sheet else {}, say)
    elif (columns := result.table("columns")) is not None:
        yield _columns(say("table.columns"), columns, examples, say)


def _columns(
    title: str, table: pd.DataFrame, examples: dict[str, Examples], say: Prose
) -> DisplayTable:
    def remark(row: dict[Any, Any]) -> str:
        if pd.notna(row["reason"]):
            return say.term("reason", row["reason"])
        own = examples.get(row["column"], Examples())
        if own.ends:
            return say("join.range", low=own.ends[0], high=own.ends[1])
        return say("join.comma").join(own.levels)

    by_role = table.sort_values("role", key=lambda role: role == "feature", kind="stable")
    rows = [
        [row["column"], say.term("type", row["type"]), say.term("role", row["role"]),
         f"{row['missing']:,}", f"{row['distinct']:,}", remark(row)]
        for row in by_role.to_dict("records")
    ]  # fmt: skip
    header = say.heads("column", "type", "role", "missing", "distinct", "reason")
    return DisplayTable(
        title, header, rows, "lllrrl", **say.folding(SHOWN_COLUMNS, len(rows), "columns")
    )


def _classes(result: Result[DataSummary], say: Prose) -> Iterator[DisplayTable]:
    counts = pd.DataFrame(result.summary.class_rows)
    if counts.empty:
        return
    shares = counts.sum(axis=1) / counts.to_numpy().sum()
    rows = [
        [label, *(f"{count:,}" for count in own), f"{share:.1%}"]
        for label, own, share in zip(result.setup.classes, counts.to_numpy(), shares, strict=True)
    ]
    header = [say("head.class"), *(say.title("split", name) for name in counts), say("head.share")]
    folding = say.folding(_SHOWN_CLASSES, len(rows), "train")
    yield DisplayTable(
        say("table.class_rows"), header, rows, "l".ljust(len(header), "r"), **folding
    )


def _strongest_pair(result: Result[DataSummary], say: Prose) -> str | None:
    table = result.table("associations")
    if table is None or not len(pairs := table[table["first"] != result.setup.target]):
        return None
    row = pairs.iloc[pairs["value"].abs().argmax()]
    is_all = len({*pairs["first"], *pairs["second"]}) == result.setup.features
    return say(
        "text.associated" if is_all else "text.associated_among", first=say.name(row["first"]),
        second=say.name(row["second"]), value=number(row["value"]),
        measure=say.term("association", row["measure"]),
    )  # fmt: skip


def _summaries(result: Result[DataSummary], say: Prose) -> Iterator[DisplayTable]:
    """The first table of a paper: all rows, and a few classes side by side."""
    if (table := result.table("summary")) is None:
        return
    classes = result.setup.classes if len(result.setup.classes) <= _CLASSES_BESIDE else []
    shown = table.fillna({"class": "", "level": ""})
    lines: dict[tuple[str, str], dict[str, Any]] = defaultdict(dict)
    for row in shown[shown["class"].isin(["", *classes])].to_dict("records"):
        lines[row["column"], row["level"]][row["class"]] = row
    rows = [
        [MEMBER + level if level else say.dated(column), f"{own['']['count']:,.0f}",
         "" if level else f"{own['']['blanks']:,.0f}", _quartiles(own[""]),
         *(_typical(own.get(label)) for label in ("", *classes))]
        for (column, level), own in lines.items()
    ]  # fmt: skip
    header = [*say.heads("column", "count", "missing", "quartiles", "all"), *classes]
    yield DisplayTable(
        say("table.summary"), header, rows, "l".ljust(len(header), "r"), say("table.summary_note"),
        **say.folding(_SHOWN_ROWS, len(rows), "summary"),
    )  # fmt: skip


def _quartiles(row: dict[str, Any]) -> str:
    q1, median, q3 = (figures(row[name]) for name in ("q1", "median", "q3"))
    return "" if pd.isna(row["median"]) else f"{median} [{q1}, {q3}]"


def _typical(row: dict[str, Any] | None) -> str:
    if row is None or pd.isna(row["share" if row["level"] else "mean"]):
        return ""
    return (
        f"{row['share']:.1%}" if row["level"] else f"{figures(row['mean'])} ({figures(row['sd'])})"
    )


ANALYSIS = Analysis("data", DataSummary, compute, section, plots)
