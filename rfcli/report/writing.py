"""Writing a report's folder."""

from collections.abc import Sequence
from pathlib import Path

from rfcli.analyses.contents import protect_inputs, recording
from rfcli.analyses.session import Session
from rfcli.config import Config
from rfcli.config.saving import input_paths
from rfcli.render.document import Report, Section
from rfcli.render.figures.drawing import Drawing
from rfcli.render.figures.plot import Plot
from rfcli.render.page import write_files
from rfcli.render.prose import Prose
from rfcli.report.chapters import chapter, pictures, score_table, side_by_side
from rfcli.report.studies import LOOKS, Study, studies_of
from rfcli.runs.folder import RunFolder
from rfcli.runs.record import SavedModel


def write_report(
    sessions: Sequence[Session], out: Path | None, figures: bool, refit: bool = False
) -> tuple[Report, RunFolder]:
    """Stored runs are redrawn from their tables; for any other session, all is computed."""
    studies, first = studies_of(sessions, refit), sessions[0]
    say, is_single = Prose(first.config.figures.language), len(studies) == 1
    if out is not None:
        protect_inputs(out, [path for each in sessions[1:] for _, path in input_paths(each.config)])
    with (
        recording(
            "report", _config(studies[0]), out, first.frame, warn=first.reporter.warn
        ) as folder,
        Drawing(first.jobs, keeps_png=True) as drawing,
    ):
        for study in studies:
            if is_single:
                study.write(folder, refit, drawing if figures else None)
                continue
            with recording("report", _config(study), Path(study.folder_name), within=folder) as own:
                study.write(own, refit, drawing if figures else None)
        results = [result for study in studies for result in study.results.values()]
        own_plots = [] if is_single else _compare(studies, folder)
        drawing.add(folder, own_plots * figures)
        for result in results:
            result.section, result.findings  # noqa: B018  Worked out while a worker draws.
        drawing.finish(first.warn)
        for result in results:
            result.folder.save_info()
        overview = None
        if not is_single:
            drawn = pictures(folder, say, folder.path, drawing)
            overview = Section(
                say("table.runs"), tables=[side_by_side(studies, say)], pictures=drawn
            )
        report = Report([chapter(study, say, folder.path, drawing) for study in studies], overview)
        write_files(report, folder, say, first.jobs)
        _record(report, studies[0], folder)
    return report, folder


def _config(study: Study) -> Config:
    looks = study.session.config.figures.model_dump(include=LOOKS)
    return (study.lead if study.results else study.session).config.updated("figures", **looks)


def _compare(studies: Sequence[Study], folder: RunFolder) -> list[Plot]:
    table, lead = score_table(studies), studies[0].lead
    folder.write_table("runs", table)
    painter = "rfcli.analyses.train.figures.models.runs"
    plot = Plot("runs", painter, {"runs": table}, lead.config.figures, lead.setup, lead.summary)
    return [plot] * bool(len(table))


def _record(report: Report, study: Study, folder: RunFolder) -> None:
    folder.record(study.lead.setup)
    if report.overview is None and isinstance(study.lead.summary, SavedModel):
        folder.record(SavedModel(headline=study.lead.summary.headline))
    chapters = report.chapters
    folder.info["warnings"] = list(dict.fromkeys(text for c in chapters for text in c.warnings))
    folder.info["findings"] = [finding._asdict() for c in chapters for finding in c.findings]
