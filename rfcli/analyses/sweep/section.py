"""What is shown of a sweep."""

from collections import Counter
from collections.abc import Iterator

import pandas as pd

from rfcli.analyses.result import Analysis, Result
from rfcli.analyses.sweep.compute import Best, SweepSummary, compute, is_brief
from rfcli.analyses.sweep.grids import GridScores, grids, growth
from rfcli.metrics.names import higher_is_better
from rfcli.render.document import Answer, DisplayTable, Finding, Section
from rfcli.render.figures.plot import Plot
from rfcli.render.prose import MISSING, Prose, number
from rfcli.runs.creation import slug
from rfcli.runs.tables import where
from rfcli.tuning.growth import FULL_COVERAGE, Growth, growth_metric

MAX_ROWS = 40


def section(result: Result[SweepSummary], say: Prose) -> Section:
    curve = growth(result)
    answers = [] if curve is None else [_how_many_trees(curve, say)]
    tables = [_settings(grid, result, say) for grid in grids(result)]
    if (variance := result.table("variance")) is not None:
        tables.append(_variance(variance, say))
    return Section(
        say("section.sweep"),
        answers,
        texts=[
            *_single_tree(result, say),
            *[_best(result.summary.best, say)] * (not is_brief(result.config)),
        ],
        tables=tables,
        methods=[answer.detail for answer in answers],
    )


def plots(result: Result[SweepSummary]) -> Iterator[Plot[SweepSummary]]:
    taken = Counter[str]()
    for grid in grids(result):
        for name, painter in _views(grid):
            taken[name] += 1
            numbered = name if taken[name] == 1 else f"{name}_{taken[name]}"
            painter = f"sweep.figures.{painter}"
            yield from result.plot(numbered, "single_tree?", painter=painter, subject=grid)
    yield from result.plot("variance", "variance")


def findings(result: Result[SweepSummary], say: Prose) -> Iterator[Finding]:
    curve = growth(result)
    if curve is not None and curve.still_improving:
        most = int(curve.trees[-1])
        text = say("finding.improving", trees=most, counts=f"{most},{2 * most},{4 * most}")
        yield Finding("still_improving", text)
    if count := result.summary.failed_trials:
        yield Finding("failed_trials", say("finding.failed", count=count))


def _views(grid: GridScores) -> Iterator[tuple[str, str]]:
    if len(grid.keys) == 1:
        yield f"sweep_{slug(grid.keys[0])}", "curve"
        return
    yield "sweep_heatmap", "heat_map"
    if len(grid.keys) > 2:
        yield "sweep_settings", "settings"
    elif "trees" in grid.keys:
        yield "sweep_trees", "curves"


def _how_many_trees(curve: Growth, say: Prose) -> Answer:
    at = curve.enough
    if curve.still_improving:
        case = "improving"
    elif at == len(curve.trees) - 1:
        case = "unsettled"
    else:
        case = "peak" if at == curve.best else "enough"
    detail = say(
        f"answer.{case}", metric=say.metric(curve.metric), rows=say.term("rows", curve.split),
        trees=curve.trees[at], fewer=curve.trees[at - 1], most=curve.trees[-1],
        score=number(curve.score[at]), before=number(curve.score[at - 1]),
        best=number(curve.score[curve.best]), tolerance=f"{100 * curve.tolerance:g}%",
    )  # fmt: skip
    short = "more_than" if case in ("improving", "unsettled") else "about"
    return Answer(say("answer.how_many"), say(f"answer.{short}", trees=curve.trees[at]), detail)


def _best(best: Best | None, say: Prose) -> str:
    if best is None:
        return say("text.no_best")
    settings = say.listing(f"{key} = {value}" for key, value in best.settings.items() or [("", "")])
    chosen = say("text.best", settings=settings, rows=say.term("rows", best.split))
    if best.test is None:
        return say.sentences([chosen, say("text.best_untested")])
    tested = say("text.best_tested", metric=say.metric(best.metric), score=number(best.test))
    return say.sentences([chosen, tested])


def _single_tree(result: Result[SweepSummary], say: Prose) -> Iterator[str]:
    table, metric = result.table("single_tree"), result.summary.metric
    if table is not None and len(rows := where(table, split="test", metric=metric)):
        yield say("text.one_tree", metric=say.metric(metric), score=number(rows["value"].mean()))


def _settings(grid: GridScores, result: Result[SweepSummary], say: Prose) -> DisplayTable:
    summary = result.summary
    cells = _sweep_cells(grid, with_spread=summary.repeats > 1)
    cells.columns = pd.Index([say.title("split", split) for split in cells])
    coverage = where(grid.every_metric, metric="coverage").groupby(["model", *grid.keys])["value"]
    if (coverage.mean() < FULL_COVERAGE).any():
        shares = coverage.mean().map("{:.0%}".format)
        cells[say.metric("coverage", capital=True)] = shares.reindex(cells.index).fillna(MISSING)
    if summary.best is not None:
        best = (grid.rows["model"].iloc[0], *(str(summary.best.settings.get(k)) for k in grid.keys))
        if best in cells.index:
            cells[say("head.best")] = ["*" * (setting == best) for setting in cells.index]
    shown = cells
    if len(cells) > MAX_ROWS:  # Folded, it must show the best.
        leading = _best_settings(grid)
        shown = pd.concat([cells.loc[leading], cells.drop(leading)])
    rows = [
        [say.title("model", model), *(value or MISSING for value in values), *texts]
        for (model, *values), texts in zip(shown.index, shown.to_numpy(), strict=True)
    ]
    header = [say("head.model"), *(say.title("key", key) for key in grid.keys), *cells.columns]
    swept = say.listing(say.term("key", key) for key in grid.keys)
    title = say("table.sweep", metric=say.metric(grid.metric, capital=True), keys=swept)
    smooth = growth_metric(result.setup.kind, result.setup.task, grid.metric)
    has_single_seeds = grid.scores(*grid.keys)["seeds"].min() == 1
    notes = [
        say("table.some_seeds" if has_single_seeds else "table.seeds", count=summary.repeats)
        * (summary.repeats > 1),
        say("table.smooth", metric=say.metric(smooth))
        * ("trees" in grid.keys and smooth != grid.metric),
    ]
    return DisplayTable(
        title,
        header,
        rows,
        "l".ljust(len(header), "r"),
        say.sentences(notes),
        **say.folding(MAX_ROWS, len(rows), "sweep"),
    )


def _sweep_cells(grid: GridScores, with_spread: bool) -> pd.DataFrame:
    """A row per model and setting, and a column per split."""
    table, settings = grid.scores(*grid.keys), ["model", *grid.keys]
    texts = table["value"].map(number)
    if with_spread:
        spread = table["spread"].round(3) if table["value"].abs().max() > 0.01 else table["spread"]
        texts += (" ± " + spread.map(number)).where(table["seeds"] > 1, "")
    cells = table.assign(text=texts).pivot_table("text", settings, "split", "first", sort=False)
    by_model = table.iloc[pd.factorize(table["model"])[0].argsort(kind="stable")]
    order = pd.MultiIndex.from_frame(by_model[settings].drop_duplicates())
    return cells.reindex(order).fillna(MISSING)


def _best_settings(grid: GridScores) -> pd.MultiIndex:
    ranked = grid.first_model().sort_values(
        "value", ascending=not higher_is_better(grid.metric), kind="stable"
    )
    return pd.MultiIndex.from_frame(ranked[["model", *grid.keys]])


def _variance(table: pd.DataFrame, say: Prose) -> DisplayTable:
    rows = [
        [row["max_features"], f"{row['sigma2']:.3g}", f"{row['rho']:.3f}", f"{row['trees']:,}",
         f"{row['measured']:.3g}", f"{row['formula']:.3g}"]
        for _, row in where(table, trees=table["trees"].max()).iterrows()
    ]  # fmt: skip
    header = [say.title("key", "max_features"), "σ²", "ρ", "B", *say.heads("measured", "formula")]
    return DisplayTable(say("table.variance"), header, rows, "lrrrrr", say("table.variance_note"))


ANALYSIS = Analysis("sweep", SweepSummary, compute, section, plots, findings)
