"""What is shown of the filled blanks."""

from rfcli.analyses.impute.compute import ImputeSummary, compute
from rfcli.analyses.result import Analysis, Result
from rfcli.render.document import DisplayTable, Section
from rfcli.render.prose import Prose, number

_SHOWN = 40


def section(result: Result[ImputeSummary], say: Prose) -> Section:
    title, table = say("section.impute"), result.table("imputation")
    if table is None:
        return Section(title, texts=[say("impute.nothing")])
    rows = [
        [say.name(name), f"{count:,}", say(f"imputed_by.{metric}"), number(own), number(plain)]
        for name, count, metric, own, plain in table.head(_SHOWN).to_numpy()
    ]
    header = say.heads("column", "missing", "metric", "out_of_bag_error", "mean_or_mode")
    note = say.cut_note(len(rows), len(table), "imputation")
    cells, rounds = int(table["filled"].sum()), result.summary.rounds
    return Section(
        title,
        texts=[say("impute.filled", cells=cells, columns=len(table), rounds=rounds)],
        tables=[DisplayTable(say("impute.errors"), header, rows, "lrlrr", note)],
    )


ANALYSIS = Analysis("impute", ImputeSummary, compute, section, in_report=False)
