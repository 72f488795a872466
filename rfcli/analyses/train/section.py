"""What is shown of a training run."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from rfcli.analyses.result import Analysis, Result
from rfcli.analyses.train import choices, decisions, neighbours
from rfcli.analyses.train.compute import TrainSummary, compute
from rfcli.analyses.train.methods import methods
from rfcli.analyses.train.pruning import pruning_texts
from rfcli.analyses.train.scoring import imbalance, quality, score_plots, score_tables, spread
from rfcli.render.document import Answer, DisplayTable, Finding, Section
from rfcli.render.figures.plot import Plot
from rfcli.render.prose import Prose, as_cells, number
from rfcli.runs.tables import where

CALIBRATION_ERROR, CALIBRATION_ROWS = 0.07, 500
SKEWNESS = 1
_RULE_LINES = 60


def section(result: Result[TrainSummary], say: Prose) -> Section:
    setup, unusual = result.setup, result.table("anomalies")
    answers, tables = quality(result, say), list(score_tables(result, say))
    answers += choices.answers(result, say)
    tables += decisions.tables(result, say)
    tables += choices.member_tables(result, say)
    tables += neighbours.tables(result, say)
    if unusual is not None:
        answers.insert(0, _which_rows(unusual, say))
        tables.insert(0, _anomalies(unusual, say))
    rules = result.contents.text("rules.txt").splitlines()
    shown = [say.dated(say.term("rule_line", line)) for line in rules[:_RULE_LINES]]
    return Section(
        say("section.train"),
        answers,
        texts=[
            *[say("text.refit", rows=setup.train_rows + setup.test_rows)] * result.summary.refit,
            *spread(result, say),
            *decisions.texts(result, say),
            *pruning_texts(result.table("pruning"), result.config.model.pruning == "cv", say),
        ],
        tables=tables,
        methods=[
            *methods(result, say),
            *spread(result, say),
            *decisions.slope(result, say),
            *neighbours.methods(result, say),
        ],
        rules="\n".join(shown + ["…"] * (len(rules) > _RULE_LINES)),
    )


def plots(result: Result[TrainSummary]) -> Iterator[Plot[TrainSummary]]:
    def plot(module: str, name: str, *needs: str) -> list[Plot[TrainSummary]]:
        return result.plot(name, *needs, painter=f"train.figures.{module}.{name}")

    yield from plot("predictions", "anomalies", "anomalies", "predictions")
    if result.scores is not None and result.scores.held_out["model"].nunique() > 1:
        yield from plot("models", "leaderboard", "metrics", "comparison")
    yield from score_plots(result)
    yield from neighbours.plots(result)
    yield from plot("classes", "thresholds", "thresholds")
    yield from plot("models", "repeats", "repeats")
    yield from plot("models", "regions", "regions", "region_points")
    yield from plot("models", "mdi", "mdi")
    yield from plot("models", "coefficients", "coefficients")
    yield from plot("pruning", "pruning", "pruning")
    yield from plot("tree", "tree", "tree")


def findings(result: Result[TrainSummary], say: Prose) -> Iterator[Finding]:
    yield from imbalance(result, say)
    table, model = result.table("reliability"), result.config.model
    if (
        not model.transform
        and model.takes("transform")
        and (result.summary.skewness or 0) > SKEWNESS
    ):
        yield Finding("skewed", say("finding.skewed", skewness=result.summary.skewness))
    if table is None or model.calibration or model.class_weight:
        return
    bins = where(table, model=result.setup.model)
    if bins["rows"].sum() >= CALIBRATION_ROWS:
        error = np.average((bins["predicted"] - bins["observed"]).abs(), weights=bins["rows"])
        if error > CALIBRATION_ERROR:
            yield Finding("miscalibrated", say("finding.miscalibrated", error=number(error)))


def _which_rows(table: pd.DataFrame, say: Prose) -> Answer:
    rows = say("join.comma").join(str(row) for row in table.iloc[:3, 0])
    detail = say("answer.unusual", top=number(table.iloc[:, 1].iloc[0]), count=len(table))
    return Answer(say("answer.which_rows"), say("answer.rows", rows=rows), detail)


def _anomalies(table: pd.DataFrame, say: Prose) -> DisplayTable:
    shown = table.iloc[:10, :8]
    header = [*say.heads("row", "score"), *map(say.dated, shown.columns[2:])]
    note = say.cut_note(len(shown), len(table), "anomalies")
    return DisplayTable(say("table.anomalies"), header, as_cells(shown), "r" * len(header), note)


ANALYSIS = Analysis("train", TrainSummary, compute, section, plots, findings)
