"""Word, Excel and LaTeX say what the page says."""

import html
import re
import shutil
import subprocess
from pathlib import Path

import docx
import openpyxl
import pandas as pd
import pytest

from rfcli.render.document import DisplayTable
from rfcli.render.prose import Prose
from rfcli.render.word import _layout
from tests.report import examples
from tests.running import rf

NUMBER = re.compile(r"\d+\.\d{3,}")


@pytest.fixture(scope="module", params=["en", "zh"])
def report(request, tmp_path_factory):
    out = tmp_path_factory.mktemp("formats") / "report"
    looks = (
        "--language",
        request.param,
        *examples.settings("figures.dpi=50", "figures.formats=png"),
    )
    return rf("report", examples.two_classes(), *looks, "--out", out).folder


def read(report, name):
    return (report / name).read_text(encoding="utf-8")


def test_every_format_quotes_the_same_numbers(report):
    page, word = read(report, "report.html"), docx.Document(report / "report.docx")
    paragraph = html.unescape(re.search("<blockquote.*?>(.*?)</blockquote>", page)[1])
    assert paragraph in [each.text for each in word.paragraphs]
    assert NUMBER.findall(read(report, "paragraph.tex")) == NUMBER.findall(paragraph) != []
    quoted = NUMBER.findall(" ".join(re.findall("<tbody>(.*?)</tbody>", page, re.DOTALL)))
    cells = (cell.text for table in word.tables for row in table.rows for cell in row.cells)
    assert NUMBER.findall(" ".join(cells)) == quoted
    for name, is_row in (("report.md", r"\|.*"), ("tables.tex", r".*\\\\")):
        rows = re.findall(f"^{is_row}$", read(report, name), re.MULTILINE)
        assert NUMBER.findall(" ".join(rows)) == quoted
    book = openpyxl.load_workbook(report / "tables.xlsx")
    cells = [cell for sheet in book for row in sheet.values for cell in row if cell is not None]
    values = {abs(cell) for cell in cells if not isinstance(cell, str)}
    values |= {float(n) for cell in cells if isinstance(cell, str) for n in NUMBER.findall(cell)}
    assert len(book.sheetnames) == len(word.tables) and set(map(float, quoted)) <= values


def test_word_has_headings_numbered_captions_and_references_with_versions(report):
    word = docx.Document(report / "report.docx")
    source = word.element.xml
    assert sum(each.style.name == "Heading 1" for each in word.paragraphs) >= 6
    assert source.count("SEQ Figure") == len(word.inline_shapes) == len(list(report.rglob("*.png")))
    assert source.count("SEQ Table") == len(word.tables) and "insideV" not in source
    assert "SimSun" in word.styles["Normal"].element.xml
    texts = " ".join(each.text for each in word.paragraphs)
    assert "Breiman, L. (2001)" in texts and f"pandas, version {pd.__version__}" in texts
    assert "<script>alert(1)</script>" in [
        row.cells[0].text for own in word.tables for row in own.rows
    ]


def test_users_text_is_no_formula_in_the_workbook(report):
    book = openpyxl.load_workbook(report / "tables.xlsx")
    cells = [cell for sheet in book for row in sheet for cell in row]
    assert "=1+1" in [cell.value for cell in cells] and "f" not in {
        cell.data_type for cell in cells
    }


@pytest.mark.skipif(not shutil.which("xelatex"), reason="needs XeLaTeX")
def test_the_paragraph_and_tables_compile_with_no_character_lost(report):
    text = read(report, "paragraph.tex") + read(report, "tables.tex")
    preamble = "".join(dict.fromkeys(re.findall(r"^% (\\.*)", text, re.MULTILINE)))
    document = f"\\documentclass{{article}}{preamble}\\begin{{document}}\n{text}\\end{{document}}"
    Path("paper.tex").write_text(document, encoding="utf-8")
    done = subprocess.run(
        ["xelatex", "-halt-on-error", "-no-pdf", "paper.tex"], capture_output=True
    )
    assert done.returncode == 0, done.stdout
    assert b"Missing character" not in Path("paper.log").read_bytes()
    assert "95\\%" in text


def test_a_difference_is_never_quoted_as_zeros_or_in_a_programmers_notation():
    def said(*values):
        return Prose("en").estimate(pd.Series(values, ["value", "low", "high"]), signed=True)

    assert said(0, 0, 0) == "0"
    assert said(-2.68e-5, -0.002, 0.002) == "0.000 (95% CI −0.002 to 0.002)"
    assert said(2.68e-5, 1e-5, 4e-5) == "+0.0000268 (95% CI 0.0000100 to 0.0000400)"


def test_a_wide_word_table_squeezes_its_sentences_before_its_numbers():
    row = ["many short words " * 4, *["−0.123"] * 11]
    table = DisplayTable("wide", ["name", *"abcdefghijk"], [row], "l" + "r" * 11)
    widths, size = _layout(table)
    digit, margins = 20 * size / 2, 140  # in twentieths of a point
    assert min(widths[1:]) - margins >= 6 * digit
