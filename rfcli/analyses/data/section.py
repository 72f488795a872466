"""What is shown of the data."""

from collections.abc import Iterator

import pandas as pd

from rfcli.analyses.data.compute import DataSummary, Examples, compute, shown
from rfcli.analyses.data.rows import training_rows
from rfcli.analyses.result import Analysis, Result
from rfcli.render.document import DisplayTable, Section
from rfcli.render.figures.plot import Plot
from rfcli.render.prose import Prose

_SHOWN_CLASSES = 60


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
    ]
    tables = [*_column_tables(result, say), *_classes(result, say)]
    return Section(say("section.data"), texts=[text for text in texts if text], tables=tables)


def plots(result: Result[DataSummary]) -> Iterator[Plot[DataSummary]]:
    train, columns = result.table("train"), result.table("columns")
    if train is not None and columns is not None and result.setup.features:
        rows = training_rows(train, columns, result.setup)
        yield from result.plot("data", subject=rows)
        yield from result.plot("distributions", subject=rows)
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
    def remark(row: pd.Series) -> str:
        if pd.notna(row["reason"]):
            return say.term("reason", row["reason"])
        own = examples.get(row["column"], Examples())
        if own.ends:
            return say("join.range", low=own.ends[0], high=own.ends[1])
        return say("join.comma").join(own.levels)

    rows = [
        [row["column"], say.term("type", row["type"]), say.term("role", row["role"]),
         f"{row['missing']:,}", f"{row['distinct']:,}", remark(row)]
        for _, row in shown(table).iterrows()
    ]  # fmt: skip
    header = say.heads("column", "type", "role", "missing", "distinct", "reason")
    return DisplayTable(
        title, header, rows, "lllrrl", say.cut_note(len(rows), len(table), "columns")
    )


def _classes(result: Result[DataSummary], say: Prose) -> Iterator[DisplayTable]:
    counts = pd.DataFrame(result.summary.class_rows)
    if counts.empty:
        return
    shares = counts.sum(axis=1) / counts.to_numpy().sum()
    rows = [
        [label, *(f"{count:,}" for count in own), f"{share:.1%}"]
        for label, own, share in zip(result.setup.classes, counts.to_numpy(), shares, strict=True)
    ][:_SHOWN_CLASSES]
    header = [say("head.class"), *(say.title("split", name) for name in counts), say("head.share")]
    note = say.cut_note(len(rows), len(counts), "train")
    yield DisplayTable(say("table.class_rows"), header, rows, "l".ljust(len(header), "r"), note)


ANALYSIS = Analysis("data", DataSummary, compute, section, plots)
