"""Tables and text as Markdown and LaTeX, with users' text kept as text."""

import re

from rfcli.report.exhibits import Exhibit

_MARKDOWN_SPECIAL = re.compile(r"[\\`*|<>$~&]|(?<![^\W_])_|_(?![^\W_])|\](?=\()|^#")
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    # A row that starts with [ or * would be read as an option of the line break before it.
    | {"[": "{[}", "]": "{]}", "*": "{*}"}
    | {"−": "$-$", "±": r"$\pm$", "²": "$^2$", "σ": r"$\sigma$", "ρ": r"$\rho$", "–": "--"}
)
_SHRINK_TO_FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"


def markdown_text(text: str) -> str:
    return _MARKDOWN_SPECIAL.sub(lambda match: f"\\{match[0]}", " ".join(text.split()))


def markdown_table(table: Exhibit) -> str:
    rule = ["---:" if side == "r" else ":---" for side in table.align]
    header, *rows = ([markdown_text(cell) for cell in row] for row in [table.header, *table.rows])
    lines = "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])
    parts = [f"**{markdown_text(table.title)}**", lines, markdown_text(table.note)]
    return "\n\n".join(filter(None, parts))


def latex_text(text: str) -> str:
    return " ".join(text.split()).translate(_LATEX)


def latex_table(table: Exhibit) -> str:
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
