"""What is shown of the predictions."""

from collections.abc import Iterator

from rfcli.analyses.predict.compute import PredictSummary, compute
from rfcli.analyses.predict.similar import SIMILAR_ROWS
from rfcli.analyses.result import Analysis, Result
from rfcli.analyses.train import neighbours
from rfcli.analyses.train.scoring import imbalance, quality, score_plots, score_tables
from rfcli.render.document import DisplayTable, Section
from rfcli.render.figures.plot import Plot
from rfcli.render.prose import Prose, as_cells

_SHOWN_ROWS, _SHOWN_COLUMNS = 5, 7


def section(result: Result[PredictSummary], say: Prose) -> Section:
    summary, tables = result.summary, [*score_tables(result, say), *neighbours.tables(result, say)]
    if "predictions" in result.tables:
        first_rows = result.contents.table("predictions", _SHOWN_ROWS).drop(columns="outside")
        shown = first_rows.iloc[:, :_SHOWN_COLUMNS].dropna(axis=1, how="all")
        align = "".join("r" if dtype.kind in "if" else "l" for dtype in shown.dtypes)
        tables.insert(
            0, DisplayTable(say("table.first"), list(shown.columns), as_cells(shown), align)
        )
    texts = [
        say("text.predicted", rows=summary.predicted_rows, file=say.name(summary.file),
            model=say.term("model", result.setup.model), trained=summary.trained_rows),
        say("text.sampled" if summary.scorable_rows > summary.scored_rows else "text.scored",
            rows=summary.scored_rows, total=summary.scorable_rows) * bool(summary.scored_rows),
        say("text.shap", rows=summary.predicted_rows, scale=say.term("scale", summary.shap_scale))
        * bool(summary.shap_scale),
        say("neighbours.similar", count=SIMILAR_ROWS) * ("similar" in result.tables),
    ]  # fmt: skip
    return Section(
        say("section.predict"), quality(result, say), list(filter(None, texts)), tables=tables
    )


def plots(result: Result[PredictSummary]) -> Iterator[Plot[PredictSummary]]:
    yield from result.plot(result.setup.task.predictions_figure, "predictions")
    yield from neighbours.plots(result)
    for plot in score_plots(result):  # Rows that trained the model would flatter it.
        if not (result.summary.familiar_rows and "predictions" in plot.tables):
            yield plot
    yield from result.plot("shap", "shap", painter="importance.figures.shap")


ANALYSIS = Analysis("predict", PredictSummary, compute, section, plots, imbalance, in_report=False)
