"""The report's files: one HTML page that needs nothing else, and its text for papers."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import quote

import jinja2

from rfcli.report import markup, overview
from rfcli.report.chapters import Chapter, Section, chapter, pictures
from rfcli.report.exhibits import MEMBER, Exhibit
from rfcli.results.prose import Prose
from rfcli.results.study import Study
from rfcli.runs.folder import RunFolder
from rfcli.text import visible

PAGE = "report.html"


@dataclass(frozen=True)
class Report:
    chapters: list[Chapter]
    overview: Section | None  # when there are several chapters

    @property
    def tables(self) -> list[Exhibit]:
        parts = [self.overview, *self.chapters]
        return [table for part in parts if part for table in part.tables]


def write_report(studies: Sequence[Study], folder: RunFolder, say: Prose) -> Report:
    chapters = [chapter(study, say, folder.path) for study in studies]
    report = Report(chapters, _overview(studies, folder, say) if len(studies) > 1 else None)
    folder.write_text(PAGE, visible(_template().render(report=report, say=say, member=MEMBER)))
    folder.write_text("report.md", _markdown(report, say))
    folder.write_text("tables.tex", markup.latex_file(report.tables))
    return report


def _overview(studies: Sequence[Study], folder: RunFolder, say: Prose) -> Section:
    table, drawn = (
        overview.side_by_side(studies, say),
        pictures(folder, ("runs",), say, folder.path),
    )
    return Section(say("table.runs"), tables=[table], pictures=drawn)


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "embedded": _embedded,
        "width": _width,
        "markdown": markup.markdown_table,
        "latex": markup.latex_table,
    }
    return environment.get_template("page.html")


def _embedded(file: Path) -> str:
    """As an image, not inline SVG, whose ids and styles would leak from figure to figure."""
    if file.suffix == ".svg":
        text = " ".join(file.read_text(encoding="utf-8").split())
        return "data:image/svg+xml," + quote(text, safe=" /=:;,()")
    return "data:image/png;base64," + base64.b64encode(file.read_bytes()).decode()


def _width(file: Path) -> int:
    """In CSS pixels, so that text is the same size in every figure at any dpi."""
    if file.suffix == ".svg":
        points = file.read_text(encoding="utf-8").partition(' width="')[2].partition("pt")[0]
        return round(float(points) * 96 / 72)
    from PIL import Image

    with Image.open(file) as image:
        return round(image.width * 96 / image.info["dpi"][0])


def _markdown(report: Report, say: Prose) -> str:
    text = markup.markdown_text
    blocks = (
        [markup.markdown_table(table) for table in report.overview.tables]
        if report.overview
        else []
    )
    for part in report.chapters:
        blocks += [f"# {text(part.title)}", text(part.about)]
        blocks += [f"**{text(answer.question)}** {text(answer.detail)}" for answer in part.answers]
        blocks += ["\n".join(f"- {text(finding.text)}" for finding in part.findings)]
        if part.paragraph:
            blocks += [f"## {say('page.paragraph')}", text(part.paragraph)]
        blocks += [f"## {say('page.tables')}", *map(markup.markdown_table, part.tables)]
    return "\n\n".join(filter(None, blocks)) + "\n"
