"""Everything that reaches the screen. Users' text is never markup, and never a control code."""

from __future__ import annotations

import codecs
import errno
import io
import os
import re
import sys
import time
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from rfcli.text import visible
from rfcli.words import Language, Words, message

if TYPE_CHECKING:
    import rich.progress

    from rfcli.parallel import Progress
    from rfcli.render.document import DisplayTable, Finding, Report, Section

language: Language = "en"
"""Set by the command, as soon as it knows."""
PATIENCE = 1.0
"""Seconds of work before a progress bar appears."""
_PIPE_WIDTH = 400
_LONGEST_CELL = 200
_AFTER_WITH = "(?:(?<=with )|(?<=用 ))"
_ADVISED = re.compile(_AFTER_WITH + r"(?=(?:data|split|model|sweep|importance)\.[\w.]+=)")
_HAS_OWN_OPTION = re.compile(_AFTER_WITH + r"data\.(target|task|sheet|drop|id)\b(=?)")
_PLAINER = {"−": "-", "–": "-", "└": "-", "…": "...", "±": "+/-", "√": "sqrt "}


def allow_any_text() -> None:
    """A pipe on Windows has a legacy encoding, such as GBK, which lacks even the minus sign."""
    codecs.register_error("plainer", _plainer)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="plainer")


def _plainer(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    character = error.object[error.start]
    plain = _PLAINER.get(character) or unicodedata.normalize("NFKC", character)
    return plain if plain.isascii() else ascii(character)[1:-1], error.start + 1


def say(text: str) -> None:
    _write(sys.stdout, visible(_as_options(Words(language).of(text))) + "\n")


def warn(text: str) -> None:
    complain(message("terminal.warning", text=text))


def complain(text: str) -> None:
    _write(sys.stderr, visible(_as_options(Words(language).of(text))) + "\n")


def _as_options(text: str) -> str:
    """Advice names a config key, which every caller has. Here it can be typed as an option."""
    text = _HAS_OWN_OPTION.sub(lambda found: f"--{found[1]}{' ' * bool(found[2])}", text)
    return _ADVISED.sub("--set ", text)


def _write(stream: TextIO, text: str) -> None:
    try:
        stream.write(text)
        stream.flush()
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # Windows reports the latter.
            raise
        # The reader has seen enough, as in `rf train | head -1`. The run should still finish.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def show(section: Section, findings: Sequence[Finding]) -> None:
    for table in section.tables:
        show_table(table)
    lines = [answer.detail for answer in section.answers]
    lines += [f"- {text}" for text in section.points]
    lines += [*section.texts, *(f"! {finding.text}" for finding in findings)]
    say("\n".join(["", *lines]))


def show_report(report: Report, home: Path, words: Words) -> None:
    for table in report.overview.tables if report.overview else []:
        show_table(table)
    for chapter in report.chapters:
        lines = [chapter.title] if report.overview else []
        lines += [words("join.sentences").join([a.question, a.detail]) for a in chapter.answers]
        lines += [f"- {text}" for section in chapter.sections for text in section.points[:3]]
        lines += [f"! {finding.text}" for finding in chapter.findings]
        lines += [text for section in chapter.sections for text in section.texts]
        lines += [
            words("page.compute", section=section.title, command=section.command(home))
            for section in chapter.sections
            if section.missing
        ]
        say("\n".join([*lines, *(["", chapter.paragraph, ""] if chapter.paragraph else [])]))


def show_table(table: DisplayTable) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table as Grid
    from rich.text import Text

    table = table.folded
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name, side in zip(table.header, table.align, strict=True):
        grid.add_column(
            Text(_cell(name)), justify="right" if side == "r" else "left", overflow="fold"
        )
    for row in table.rows:
        grid.add_row(*(Text(_cell(text)) for text in row))
    parts = ["", Text(_cell(table.title), style="bold"), grid]
    parts += [Text(visible(table.note), style="dim")] if table.note else []
    if sys.stdout.isatty():  # Only rich knows how to style an old Windows console.
        Console(file=sys.stdout).print(*parts, sep="\n")
        return
    console = Console(file=sys.stdout, width=_PIPE_WIDTH, color_system=None, legacy_windows=False)
    with console.capture() as drawn:
        console.print(*parts, sep="\n")
    _write(sys.stdout, "".join(line.rstrip() + "\n" for line in drawn.get().splitlines()))


def _cell(text: str) -> str:
    text = visible(text).replace("\n", r"\n")
    return text if len(text) <= _LONGEST_CELL else text[: _LONGEST_CELL - 3] + "..."


@contextmanager
def progress(label: str) -> Iterator[Progress]:
    """A bar on stderr that appears only on a terminal, and only once the work proves long."""
    started = time.monotonic()
    bars: list[rich.progress.Progress] = []

    def advance(done: int, total: int) -> None:
        if not bars and done < total and time.monotonic() - started > PATIENCE and on_terminal:
            bars.append(cleanup.enter_context(_bar(label)))
        for bar in bars:
            bar.update(bar.task_ids[0], completed=done, total=total)

    on_terminal = sys.stderr.isatty()
    with ExitStack() as cleanup:
        yield advance


def _bar(label: str) -> rich.progress.Progress:
    from rich.console import Console
    from rich.progress import (
        BarColumn,
        Progress,
        TaskProgressColumn,
        TextColumn,
        TimeRemainingColumn,
    )

    bar = Progress(
        TextColumn("{task.description}", markup=False),
        *(BarColumn(), TaskProgressColumn(), TimeRemainingColumn()),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    )
    bar.add_task(_cell(Words(language).of(label)))
    return bar
