"""Tables and text as Markdown and LaTeX, with users' text kept as text."""

import re
import unicodedata
from collections.abc import Iterable

from rfcli.render.document import DisplayTable
from rfcli.text import visible

_MARKDOWN_SPECIAL = re.compile(r"[\\`*|<>$~&]|(?<![^\W_])_|_(?![^\W_])|\](?=\()|^#")
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    # A row that starts with [ or * would be read as an option of the line break before it.
    | {"[": "{[}", "]": "{]}", "*": "{*}"}
    | {"–": "--", "…": r"\dots{}", "‰": r"\textperthousand{}"}
)
# LaTeX's text fonts lack these, and XeLaTeX would leave them out without a word.
_SYMBOLS = {
    "−": "-", "±": r"\pm", "×": r"\times", "÷": r"\div", "·": r"\cdot", "√": r"\surd",
    "≤": r"\leq", "≥": r"\geq", "≠": r"\neq", "≈": r"\approx", "∞": r"\infty", "∆": r"\Delta",
    "→": r"\rightarrow", "←": r"\leftarrow", "↑": r"\uparrow", "↓": r"\downarrow",
    "∈": r"\in", "∉": r"\notin", "′": r"{}^\prime", "°": r"{}^\circ", "ς": r"\varsigma",
}  # fmt: skip
_GREEK_LIKE_LATIN = dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True))
_PREAMBLE = r"""% Compile with XeLaTeX, in a document whose preamble has:
% \usepackage{booktabs,graphicx}
"""
_BEYOND_LATIN = re.compile("[\u0370-\u1cff\u2600-\u27bf\uac00-\ud7af]")
"""Cyrillic, Korean and other scripts that neither LaTeX's own fonts nor ctex's hold."""
_SHRINK_TO_FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"


def markdown_text(text: str) -> str:
    return _MARKDOWN_SPECIAL.sub(lambda match: f"\\{match[0]}", _one_line(text))


def markdown_table(table: DisplayTable) -> str:
    table = table.folded
    rule = ["---:" if side == "r" else ":---" for side in table.align]
    header, *rows = ([markdown_text(cell) for cell in row] for row in [table.header, *table.rows])
    lines = "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])
    parts = [f"**{markdown_text(table.title)}**", lines, markdown_text(table.note)]
    return "\n\n".join(filter(None, parts))


def latex_file(blocks: Iterable[str]) -> str:
    """To be input into a document. Its first lines say what that needs."""
    body = "".join(f"\n{block}\n" for block in blocks)
    beyond_latin = sorted({character for character in body if _BEYOND_LATIN.match(character)})
    has_chinese = any(unicodedata.east_asian_width(character) in ("W", "F") for character in body)
    font = f"% and a main font, set through fontspec, that has {''.join(beyond_latin[:40])}\n"
    return _PREAMBLE + "% \\usepackage{ctex}\n" * has_chinese + font * bool(beyond_latin) + body


def latex_text(text: str) -> str:
    plain = _one_line(text).translate(_LATEX)
    return re.sub(r"[^\x00-\x7f]", lambda found: _latex_character(found[0]), plain)


def _latex_character(character: str) -> str:
    style, plain = unicodedata.decomposition(character), unicodedata.normalize("NFKC", character)
    if style.startswith(("<super>", "<sub>")):
        return rf"\text{'super' if 'super' in style else 'sub'}script{{{latex_text(plain)}}}"
    if plain != character and unicodedata.east_asian_width(character) not in ("W", "F"):
        return latex_text(plain)  # such as the micro sign, ℃ and Ⅳ
    if character in _SYMBOLS:
        return f"${_SYMBOLS[character]}$"
    letter = re.fullmatch(r"GREEK (\w+) LETTER (\w+)", unicodedata.name(character, ""))
    if letter and "Α" <= character <= "ω" and character not in _GREEK_LIKE_LATIN:
        name = letter[2].lower().replace("lamda", "lambda")
        return f"$\\{name if letter[1] == 'SMALL' else name.title()}$"
    return _GREEK_LIKE_LATIN.get(character, character)


def _one_line(text: str) -> str:
    return visible(" ".join(text.split()))


def latex_table(table: DisplayTable) -> str:
    table = table.folded
    header, *rows = (
        " & ".join(map(latex_text, row)) + r" \\" for row in [table.header, *table.rows]
    )
    note = [rf"\par\smallskip{{\footnotesize {latex_text(table.note)}}}"] if table.note else []
    lines = [
        r"\begin{table}[ht]", r"\centering", rf"\caption{{{latex_text(table.title)}}}",
        _SHRINK_TO_FIT, rf"\begin{{tabular}}{{{table.align}}}", r"\toprule", header,
        r"\midrule", *rows, r"\bottomrule", r"\end{tabular}}", *note, r"\end{table}",
    ]  # fmt: skip
    return "\n".join(lines)
