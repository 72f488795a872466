"""The report's tables, as text ready to be set in HTML, Markdown or LaTeX."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from rfcli.figures.grids import Grid, grids
from rfcli.figures.tables import (
    grouped_ranking,
    labels,
    leaderboard_rows,
    measure_of,
    method_key,
    where,
)
from rfcli.metrics.names import BASELINE, higher_is_better
from rfcli.results.claims import verdict_on
from rfcli.results.prose import MISSING, Prose, alike, number, span
from rfcli.results.study import Study, first

MAX_ROWS = 30
MAX_FEATURES = 20
MAX_BESIDE = 3
MEMBER = "– "  # marks a group's member, under the group


@dataclass(frozen=True)
class Exhibit:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    align: str  # l or r for each column
    note: str = ""


def columns(study: Study, say: Prose) -> Iterator[Exhibit]:
    table = study.table("columns")
    if table is None:
        return
    table = table.assign(reason=table["reason"].fillna(""))
    # In a wide table, the columns that are not plain features are the ones worth seeing.
    shown = table.sort_values("role", key=lambda roles: roles == "feature", kind="stable")
    rows = [
        [row["column"], say.term("type", row["type"]), say.term("role", row["role"]),
         f"{row['missing']:,}", f"{row['distinct']:,}", say.term("reason", row["reason"])]
        for _, row in shown.head(MAX_ROWS).sort_index().iterrows()
    ]  # fmt: skip
    header = _heads(say, "column", "type", "role", "missing", "distinct", "reason")
    width = 6 if any(row[-1] for row in rows) else 5
    note = _cut_note(say, len(rows), len(table), "columns")
    yield Exhibit(
        say("table.columns"), header[:width], [r[:width] for r in rows], "lllrrl"[:width], note
    )


def scores(study: Study, say: Prose) -> Iterator[Exhibit]:
    metrics, main = study.table("metrics"), study.score()
    if metrics is None or main is None or study.scores is None:
        return
    own = where(metrics, model=main["model"])
    splits = [split for split in own["split"].unique() if split != study.facts.get("split", split)]
    others = [model for model in study.scores["model"].unique() if model != main["model"]]
    if len(others) > MAX_BESIDE:  # `every_model` has them
        others = [model for model in others if model == BASELINE]
    rows = [
        [say.metric(row["metric"], capital=True), number(row["value"]), span(row),
         *(_value(first(own, split=split, metric=row["metric"])) for split in splits),
         *(_value(study.score(row["metric"], model)) for model in others)]
        for _, row in where(study.scores, model=main["model"]).iterrows()
    ]  # fmt: skip
    header = [
        say("head.metric"), say.title("split", main["split"]), say("head.interval"),
        *(say.title("split", split) for split in splits),
        *(say.title("model", model) for model in others),
    ]  # fmt: skip
    title = say("table.scores", model=say.term("model", main["model"]))
    note = say("table.scores_note") if others else ""
    yield Exhibit(title, header, rows, "l" + "r" * (len(header) - 1), note)


def every_model(study: Study, say: Prose) -> Iterator[Exhibit]:
    """A row per model, when they are too many to stand beside the main one's scores."""
    if study.scores is None or study.scores["model"].nunique() <= MAX_BESIDE + 1:
        return
    table = study.scores[study.scores["metric"] != "coverage"]
    values = table.pivot_table("value", "model", "metric", sort=False)
    rows = [[say.title("model", model), *map(number, row)] for model, row in values.iterrows()]
    header = [say("head.model"), *(say.metric(metric, capital=True) for metric in values)]
    yield Exhibit(say("table.every_model"), header, rows, "l" + "r" * values.shape[1])


def leaderboard(study: Study, say: Prose) -> Iterator[Exhibit]:
    metrics, comparison = study.table("metrics"), study.table("comparison")
    if metrics is None or comparison is None or study.scores is None:
        return
    board = leaderboard_rows(metrics, comparison, study.facts)
    metric, rows = board["metric"].iloc[0], []
    for _, row in board.iterrows():
        gap = first(comparison, model=row["model"], metric=metric)
        paired = [MISSING, MISSING, say("standing.main")]
        if gap is not None:
            paired = [
                number(gap["value"], True),
                span(gap),
                say(f"standing.{verdict_on(gap, metric)}"),
            ]
        name = say.title("model", row["model"])
        if row["split"] != study.facts["split"]:
            name = say("join.aside", text=name, aside=say.term("split", row["split"]))
        rows.append([name, number(row["value"]), span(row), *paired])
    header = [
        say("head.model"), say.metric(metric, capital=True),
        *_heads(say, "interval", "difference", "paired", "standing"),
    ]  # fmt: skip
    note = say("table.leaderboard_note", model=say.term("model", study.facts["model"]))
    yield Exhibit(say("table.leaderboard"), header, rows, "lrrrrl", note)


def classes(study: Study, say: Prose) -> Iterator[Exhibit]:
    table, main = study.table("class_metrics"), study.score()
    if table is None or main is None:
        return
    table = where(table, model=main["model"], split=main["split"])
    measures = ("precision", "recall", "f1")
    rows = [
        [row["class"], *(number(row[name]) for name in measures), f"{row['support']:,}"]
        for _, row in table.nsmallest(MAX_ROWS, "f1").sort_index().iterrows()
    ]
    header = [say("head.class"), *(say.metric(name, True) for name in measures), say("head.rows")]
    title = say("table.classes", rows=say.term("rows", main["split"]))
    yield Exhibit(
        title, header, rows, "lrrrr", _cut_note(say, len(rows), len(table), "class_metrics")
    )


def anomalies(study: Study, say: Prose) -> Iterator[Exhibit]:
    table = study.table("anomalies")
    if table is None:
        return
    shown = table.iloc[:10, :8]
    cells = [alike(column) if column.dtype.kind == "f" else labels(column).fillna(MISSING)
             for _, column in shown.items()]  # fmt: skip
    header = [*_heads(say, "row", "score"), *shown.columns[2:]]
    note = _cut_note(say, len(shown), len(table), "anomalies")
    yield Exhibit(
        say("table.anomalies"), header, list(zip(*cells, strict=True)), "r" * len(header), note
    )


def sweeps(study: Study, say: Prose) -> Iterator[Exhibit]:
    sweep, repeats = study.table("sweep"), study.facts.get("repeats", 1)
    for grid in [] if sweep is None else grids(sweep, study.facts):
        cells = _sweep_cells(grid, with_spread=repeats > 1)
        shown = cells if len(cells) <= MAX_ROWS else cells.loc[_best_settings(grid)]
        rows = [
            [say.title("model", model), *(value or MISSING for value in values), *texts]
            for (model, *values), texts in zip(shown.index, shown.to_numpy(), strict=True)
        ]
        keys = [say.title("key", key) for key in grid.keys]
        header = [say("head.model"), *keys, *(say.title("split", split) for split in cells)]
        swept = say.listing(say.term("key", key) for key in grid.keys)
        title = say("table.sweep", metric=say.metric(grid.metric, capital=True), keys=swept)
        seeds = say("table.seeds", count=repeats) if repeats > 1 else ""
        note = say.sentences([seeds, _cut_note(say, len(shown), len(cells), "sweep")])
        yield Exhibit(title, header, rows, "l" + "r" * (len(header) - 1), note)


def _sweep_cells(grid: Grid, with_spread: bool) -> pd.DataFrame:
    """A row per model and setting, and a column per split."""
    table, settings = grid.scores(*grid.keys), ["model", *grid.keys]
    texts = table["value"].map(number)
    if with_spread:
        spread = table["spread"].round(3) if table["value"].abs().max() > 0.01 else table["spread"]
        texts += " ± " + spread.map(number)
    cells = table.assign(text=texts).pivot_table("text", settings, "split", "first", sort=False)
    by_model = table.iloc[pd.factorize(table["model"])[0].argsort(kind="stable")]
    order = pd.MultiIndex.from_frame(by_model[settings].drop_duplicates())
    return cells.reindex(order).fillna(MISSING)


def _best_settings(grid: Grid) -> pd.MultiIndex:
    ranked = grid.first_model().sort_values(
        "value", ascending=not higher_is_better(grid.metric), kind="stable"
    )
    return pd.MultiIndex.from_frame(ranked[["model", *grid.keys]].head(MAX_ROWS))


def variance(study: Study, say: Prose) -> Iterator[Exhibit]:
    table = study.table("variance")
    if table is None:
        return
    rows = [
        [row["max_features"], f"{row['sigma2']:.3g}", f"{row['rho']:.3f}", f"{row['trees']:,}",
         f"{row['measured']:.3g}", f"{row['formula']:.3g}"]
        for _, row in where(table, trees=table["trees"].max()).iterrows()
    ]  # fmt: skip
    header = [say.title("key", "max_features"), "σ²", "ρ", "B", *_heads(say, "measured", "formula")]
    yield Exhibit(say("table.variance"), header, rows, "lrrrrr")


def importance(study: Study, say: Prose) -> Iterator[Exhibit]:
    ranking, table = study.ranking, study.table("importance")
    if ranking is None or table is None:
        return
    method, top = study.facts["importance_method"], ranking.head(MAX_FEATURES)
    cells = {
        say("head.feature"): list(top["feature"]),
        say.title("method", method_key(study.facts)): alike(top["value"]),
        say("head.interval"): [span(row, top["value"].abs().max()) for _, row in top.iterrows()],
    }
    for other, rows in table[table["method"] != method].groupby("method", sort=False):
        title = say.title("method", method_key(study.facts, str(other)))
        cells[title] = alike(_of_features(rows, "value", top))
    if (weights := study.table("weights")) is not None:
        cells[say("head.weight")] = alike(_of_features(weights, "weight", top))
    if (verdicts := study.table("selection")) is not None:
        found = _of_features(verdicts, "verdict", top)
        cells[say("head.verdict")] = [say.term("verdict", verdict) for verdict in found]
    note = [say("join.sentence", text=measure_of(say, study.facts, method)),
            _cut_note(say, len(top), len(ranking), "importance")]  # fmt: skip
    yield Exhibit(
        say("table.importance"), list(cells), list(zip(*cells.values(), strict=True)),
        "l" + "r" * (len(cells) - 1), say.sentences(note),
    )  # fmt: skip


def groups(study: Study, say: Prose) -> Iterator[Exhibit]:
    table, alone = study.table("groups"), study.table("importance")
    if table is None or alone is None or not study.facts["groups"]:
        return
    rows, largest = [], table["value"].abs().max()
    for _, row in grouped_ranking(table, alone, study.facts, MAX_FEATURES).iterrows():
        group = say("label.group", name=row["name"], count=row["members"])
        name = {"group": group, "member": MEMBER + row["name"]}.get(row["role"], row["name"])
        rows.append([name, number(row["value"], like=largest), span(row, largest)])
    header = _heads(say, "group", "importance", "interval")
    yield Exhibit(say("table.groups"), header, rows, "lrr", say("table.groups_note"))


def _of_features(table: pd.DataFrame, column: str, top: pd.DataFrame) -> pd.Series:
    return table.set_index("feature")[column].reindex(top["feature"])


def _heads(say: Prose, *keys: str) -> list[str]:
    return [say(f"head.{key}") for key in keys]


def _value(row: pd.Series | None) -> str:
    return MISSING if row is None else number(row["value"])


def _cut_note(say: Prose, shown: int, total: int, name: str) -> str:
    return say("table.cut", shown=shown, total=total, file=f"{name}.csv") if shown < total else ""
