"""A report's files, with one HTML page that needs nothing else; and a result in a notebook."""

import base64
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from urllib.parse import quote

import jinja2

from rfcli.render import markup
from rfcli.render.document import MEMBER, Finding, Report, Section
from rfcli.render.prose import Prose
from rfcli.runs.folder import RunFolder
from rfcli.text import visible

PAGE = "report.html"


def write_files(report: Report, folder: RunFolder, say: Prose) -> None:
    folder.write_text(PAGE, _filled("page.html", report=report, say=say))
    folder.write_text("report.md", _markdown(report, say))
    folder.write_text("tables.tex", markup.latex_file(report.tables))


def notebook_view(section: Section, findings: Sequence[Finding], say: Prose) -> str:
    return _filled("notebook.html", section=section, findings=findings, say=say)


def _filled(template: str, **values: object) -> str:
    return visible(_templates().get_template(template).render(member=MEMBER, **values))


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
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
    return environment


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
