"""The report as a Word document."""

import io
from collections.abc import Sequence
from itertools import count
from typing import Any
from xml.sax.saxutils import escape

from rfcli.render.document import Chapter, DisplayTable, Picture, Report, Section
from rfcli.render.office import one_line, undated, width_of
from rfcli.render.prose import Prose

_TEXT_WIDTH = 6.3  # inches, on A4
_LATIN = 'w:ascii="Times New Roman" w:hAnsi="Times New Roman"'
_TWIPS = 1440  # to the inch
_TABLE_POINTS, _LINE = 8.5, 104
"""The size of a table's type, and how many of its digits fill a line."""


def word_file(report: Report, say: Prose) -> bytes:
    writer = _WordWriter(say)
    if report.overview:
        writer.section(report.overview)
    for chapter in report.chapters:
        writer.chapter(chapter)
    return undated(writer.document.save)


class _WordWriter:
    def __init__(self, say: Prose) -> None:
        import docx
        from docx.shared import Mm, Pt, RGBColor

        self.say, self.document = say, docx.Document()
        self.numbers = {"figure": count(1), "table": count(1)}
        page, properties = self.document.sections[0], self.document.core_properties
        page.page_width, page.page_height = Mm(210), Mm(297)
        page.left_margin = page.right_margin = Mm(25)
        properties.author = properties.comments = ""
        self.document.styles.add_style("Table Text", 1).base_style = self.document.styles["Normal"]
        sizes = {
            "Normal": 10.5,
            "Title": 20,
            "Heading 1": 14,
            "Heading 2": 12,
            "Caption": 9,
            "Table Text": _TABLE_POINTS,
        }
        self.styles: dict[str, Any] = {
            name: self.document.styles[name] for name in (*sizes, "List Bullet")
        }
        for name, size in sizes.items():
            style = self.styles[name]
            style.font.size, style.font.color.rgb = Pt(size), RGBColor(0, 0, 0)
            chinese = "SimHei" if name.startswith(("Title", "Heading")) else "SimSun"
            run = style.element.get_or_add_rPr()
            run.remove_all("w:rFonts", "w:lang")
            run.insert(
                0,
                _xml(f'<w:rFonts NS {_LATIN} w:eastAsia="{chinese}"/>'),
            )
            run.append(_xml('<w:lang NS w:eastAsia="zh-CN"/>'))
        self.styles["Caption"].font.bold = False
        cell = self.styles["Table Text"].paragraph_format
        cell.space_before, cell.space_after, cell.line_spacing = Pt(1), Pt(1), 1

    def chapter(self, chapter: Chapter) -> None:
        say = self.say
        self.text(say("page.title", name=chapter.title), "Title")
        if chapter.findings:
            self.text(say("page.findings"), "Heading 1")
        for finding in chapter.findings:
            self.text(finding.text, "List Bullet")
        if chapter.answers:
            self.text(say("page.answers"), "Heading 1")
        for answer in chapter.answers:
            self.text(answer.question, "Heading 2")
            self.text(answer.detail)
        self.text(say("page.paragraph"), "Heading 1")
        self.text(chapter.paragraph or chapter.about)
        for section in chapter.sections:
            if not section.missing:
                self.section(section)
        self.text(say("page.references"), "Heading 1")
        for number, reference in enumerate(chapter.references, 1):
            self.text(f"[{number}] {reference}")

    def section(self, section: Section) -> None:
        self.text(section.title, "Heading 1")
        for text in section.texts:
            self.text(text)
        for text in section.points:
            self.text(text, "List Bullet")
        for table in section.tables:
            self.table(table.folded)
        for picture in section.pictures:
            self.picture(picture)

    def text(self, text: str, style: str = "Normal") -> Any:
        paragraph = self.document.add_paragraph(one_line(text))
        paragraph._p.style = self.styles[style].style_id  # Setting it by name searches every style.
        return paragraph

    def caption(self, kind: str, title: str) -> Any:
        """Its number is a field, which Word renumbers when it is pasted elsewhere."""
        paragraph = self.text(f"{self.say(f'page.{kind}')} ", "Caption")
        number = f"<w:r><w:t>{next(self.numbers[kind])}</w:t></w:r>"
        paragraph._p.append(
            _xml(f'<w:fldSimple NS w:instr="SEQ {kind.title()}">{number}</w:fldSimple>')
        )
        paragraph.add_run(self.say("page.after_number") + one_line(title))
        return paragraph

    def picture(self, picture: Picture) -> None:
        from docx.shared import Inches

        paragraph = self.text("")
        paragraph.alignment, paragraph.paragraph_format.keep_with_next = 1, True
        shape = paragraph.add_run().add_picture(io.BytesIO(picture.png))
        scale = min(1, Inches(_TEXT_WIDTH) / shape.width, Inches(8.3) / shape.height)
        shape.width, shape.height = int(shape.width * scale), int(shape.height * scale)
        self.caption("figure", self.say.sentences([picture.title, picture.how_to_read]))

    def table(self, table: DisplayTable) -> None:
        """With three rules: above and below the header, and at the foot."""
        self.caption("table", table.title).paragraph_format.keep_with_next = True
        widths, size = _layout(table)
        smaller = f'<w:rPr><w:sz w:val="{int(2 * size)}"/></w:rPr>' * (size < _TABLE_POINTS)

        def row(cells: Sequence[str], is_header: bool, stays_with_next: bool) -> str:
            rule = '<w:tcBorders><w:bottom w:val="single" w:sz="4"/></w:tcBorders>' * is_header
            own = "".join(
                f'<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/>{rule}</w:tcPr><w:p><w:pPr>'
                f'<w:pStyle w:val="TableText"/>{"<w:keepNext/>" * stays_with_next}'
                f'<w:jc w:val="{"right" if side == "r" else "left"}"/></w:pPr>'
                f"<w:r>{smaller}<w:t>{escape(one_line(cell))}</w:t></w:r></w:p></w:tc>"
                for cell, side, width in zip(cells, table.align, widths, strict=True)
            )
            return (
                f"<w:tr><w:trPr><w:cantSplit/>{'<w:tblHeader/>' * is_header}</w:trPr>{own}</w:tr>"
            )

        rules = "".join(f'<w:{side} w:val="single" w:sz="12"/>' for side in ("top", "bottom"))
        margins = "".join(f'<w:{side} w:w="70" w:type="dxa"/>' for side in ("left", "right"))
        grid = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
        rows = row(table.header, True, True) + "".join(
            row(own, False, len(table.rows) < 15) for own in table.rows
        )
        note = self.text(table.note, "Caption")
        note._p.addprevious(_xml(
            f'<w:tbl NS><w:tblPr><w:tblW w:w="{sum(widths)}" w:type="dxa"/><w:tblBorders>{rules}'
            f'</w:tblBorders><w:tblLayout w:type="fixed"/><w:tblCellMar>{margins}</w:tblCellMar>'
            f"</w:tblPr><w:tblGrid>{grid}</w:tblGrid>{rows}</w:tbl>"
        ))  # fmt: skip


def _xml(text: str) -> Any:
    from docx.oxml import parse_xml
    from docx.oxml.ns import nsdecls

    return parse_xml(text.replace(" NS", f" {nsdecls('w')}", 1))


def _layout(table: DisplayTable) -> tuple[list[int], float]:
    """The columns' widths, and the type size at which no word or number has to break."""
    least, wanted = [], []
    for header, *cells in zip(table.header, *table.rows, strict=True):
        of_header, of_cells = (
            max(map(width_of, " ".join(texts).split()), default=0) for texts in ([header], cells)
        )
        # A header's letters are wider than digits.
        least.append(2 + min(20, max(of_header + 2, of_cells)))
        wanted.append(max(least[-1], 2 + min(32, max(map(width_of, cells), default=0))))
    slack = min(1, max(0, _LINE - sum(least)) / max(1, sum(wanted) - sum(least)))
    lengths = [low + slack * (high - low) for low, high in zip(least, wanted, strict=True)]
    size = max(6, _TABLE_POINTS * min(1, _LINE / sum(least)))
    return [int(_TEXT_WIDTH * _TWIPS * length / sum(lengths)) for length in lengths], size
