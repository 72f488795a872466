import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rfcli.render import markup
from rfcli.render.document import DisplayTable
from rfcli.render.prose import Prose, number
from tests.report import examples
from tests.running import rf


def read(folder, name):
    return (folder / name).read_text(encoding="utf-8")


def test_the_paragraph_quotes_the_run_s_numbers():
    report = examples.two_classes()
    scores = pd.read_csv(report / "train/metrics.csv").set_index(["model", "split", "metric"])
    value, low, high = scores.loc["forest", "test", "roc_auc"]
    paragraph = read(report, "report.md").partition("## Methods and results")[2].split("\n\n")[1]
    assert f"ROC-AUC {value:.3f} (95% CI {low:.3f} to {high:.3f})" in paragraph
    assert (
        f"A single tree gave ROC-AUC {scores.loc['tree', 'test', 'roc_auc']['value']:.3f}"
        in paragraph
    )
    assert "180 rows and held out 60" in paragraph
    assert "30 trees" in paragraph


def test_the_page_leads_with_the_answer():
    page = read(examples.two_classes(), "report.html").partition("<body")[2]
    order = [
        "of any use",
        "What drives",
        "How good is",
        "How many trees",
        "best setting",
        "How each column",
    ]
    places = [page.index(text) for text in order]
    assert places == sorted(places)
    assert re.search(r"As \$a_\$ grows from .* held as they are, the prob.* = =1\+1 rises", page)
    assert "averages highest for 月付" in page


def test_many_models_get_a_row_each_and_a_paired_verdict():
    text = read(examples.quantity(), "report.md")
    assert "| Model | RMSE | MAE | R² |" in text
    assert re.search(r"\| Guessing \| \S+ \| \[.*\] \| −\S+ \| \[−.*, −.*\] \| worse \|", text)


def test_the_planted_anomaly_is_named_first():
    assert "Rows 42, " in read(examples.anomalies(), "report.html")


@pytest.mark.parametrize("example", examples.EXAMPLES)
def test_the_chinese_report_has_no_english_sentence_and_no_gap(example):
    folder = rf("report", example(), "--language", "zh", "--no-figures").folder
    text = read(folder, "report.md")
    assert not re.search(r"\b(the|is|nan|None)\b", text)
    assert not re.search(r"\b(nan|None)\b", read(example(), "report.md"))


def test_chinese_is_spaced_from_latin_values_and_names_are_left_alone():
    say = Prose("zh")
    assert say("text.score", metric="F1", score="0.9") == "F1 为 0.9"
    assert say("text.weight", column=say.name("体重kg")) == "样本按“体重kg”加权。"


def test_markup_keeps_users_text_as_text():
    table = DisplayTable("T", ["a|b", "n"], [["[1] $x_1$ & 5%", "−1"], ["<b>\n*c*", "2"]], "lr")
    assert markup.markdown_table(table).splitlines()[2:] == [
        r"| a\|b | n |",
        "| :--- | ---: |",
        r"| [1] \$x_1\$ \& 5% | −1 |",
        r"| \<b\> \*c\* | 2 |",
    ]
    assert r"{[}1{]} \$x\_1\$ \& 5\% & $-$1 \\" in markup.latex_table(table).splitlines()


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0.92666, "0.927"),
        (-0.0000268, "−0.0000268"),
        (12345.6, "12,346"),
        (3e-9, "3.00×10⁻⁹"),
        (None, "–"),
    ],
)
def test_numbers(value, text):
    assert number(value) == text


SYMBOLS = ["β-carotene", "PM2.5 (μg/m³)", "age ≥ 65", "µS ± 2 ℃", "CO₂ × ΔΩ", "café", "a\x1bb"]


@pytest.mark.skipif(not shutil.which("xelatex"), reason="needs XeLaTeX")
def test_the_latex_compiles_as_it_says_with_no_character_lost():
    text = markup.latex_file(
        [markup.latex_table(DisplayTable("T", ["name"], [[name] for name in SYMBOLS], "l"))]
    )
    assert text.startswith("% Compile with XeLaTeX")
    preamble = "\n".join(re.findall(r"^% (\\.*)", text, re.MULTILINE))
    document = f"\\documentclass{{article}}{preamble}\\begin{{document}}{text}\\end{{document}}"
    Path("paper.tex").write_text(document, encoding="utf-8")
    done = subprocess.run(["xelatex", "-halt-on-error", "paper.tex"], capture_output=True)
    assert done.returncode == 0, done.stdout
    assert b"Missing character" not in Path("paper.log").read_bytes()


def test_control_codes_are_spelled_out_in_every_file(tmp_path):
    frame = pd.DataFrame({"a\x1b[2J\x07": np.arange(80) / 7, "y": ["p\x07"] * 40 + ["q"] * 40})
    report = examples.report_on(frame, tmp_path, "--target", "y", "--trees", "10")
    for name in ("report.html", "report.md", "tables.tex", "train/rules.txt"):
        assert not {"\x1b", "\x07"} & set(read(report, name)) and "x1b" in read(report, name)
