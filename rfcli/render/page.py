"""A report's files, with one HTML page that needs nothing else; and a result in a notebook."""

import base64
import hashlib
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from urllib.parse import quote

import jinja2

from rfcli.files import replacing
from rfcli.render import markup
from rfcli.render.document import MEMBER, Finding, Report, Section
from rfcli.render.excel import workbook_file
from rfcli.render.prose import Prose
from rfcli.render.word import word_file
from rfcli.runs.folder import RunFolder
from rfcli.text import visible
from rfcli.workers import shared_map

PAGE, WORD = "report.html", "report.docx"
_TEMPLATES = Path(__file__).with_name("templates")


def write_files(report: Report, folder: RunFolder, say: Prose, jobs: int) -> None:
    """Every format renders the one `report`."""
    writers = {WORD: word_file, "tables.xlsx": workbook_file, PAGE: _page}
    contents = shared_map(partial(_written, report, say), list(writers.values()), jobs, 0)
    for name, content in zip(writers, contents, strict=True):
        with replacing(folder.file(name)) as scratch:
            scratch.write_bytes(content)
    folder.write_text("report.md", _markdown(report, say))
    folder.write_text("tables.tex", markup.latex_file(map(markup.latex_table, report.tables)))
    paragraphs = (markup.latex_text(part.paragraph or part.about) for part in report.chapters)
    folder.write_text("paragraph.tex", markup.latex_file(paragraphs))


def _written(report: Report, say: Prose, write: Callable[[Report, Prose], bytes]) -> bytes:
    return write(report, say)


def _page(report: Report, say: Prose) -> bytes:
    """The page's policy lets no script run but its own."""
    script = (_TEMPLATES / "page.js").read_text(encoding="utf-8")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = _filled("page.html", report=report, say=say, script=script, digest=digest)
    return page.encode(errors="backslashreplace")


def notebook_view(section: Section, findings: Sequence[Finding], say: Prose) -> str:
    return _filled("notebook.html", section=section, findings=findings, say=say)


def _filled(template: str, **values: object) -> str:
    return visible(_templates().get_template(template).render(member=MEMBER, **values))


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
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
        "latex_text": markup.latex_text,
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
        blocks += ["\n".join(f"- {text(point)}" for own in part.sections for point in own.points)]
        if part.paragraph:
            blocks += [f"## {say('page.paragraph')}", text(part.paragraph)]
        blocks += [f"## {say('page.tables')}", *map(markup.markdown_table, part.tables)]
    return "\n\n".join(filter(None, blocks)) + "\n"
