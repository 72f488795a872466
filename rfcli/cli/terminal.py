"""Everything that reaches the screen. Users' text is never markup, and never a control code."""

from __future__ import annotations

import codecs
import errno
import io
import math
import numbers
import os
import sys
import time
import unicodedata
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any, TextIO

from rfcli.text import visible

if TYPE_CHECKING:
    import rich.progress

    from rfcli.commands.result import Table
    from rfcli.parallel import Progress

PATIENCE = 1.0
"""Seconds of work before a progress bar appears."""
_PIPE_WIDTH = 400
_LONGEST_CELL = 200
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
    _write(sys.stdout, visible(text) + "\n")


def warn(text: str) -> None:
    complain(f"Warning: {text}")


def complain(text: str) -> None:
    _write(sys.stderr, visible(text) + "\n")


def _write(stream: TextIO, text: str) -> None:
    try:
        stream.write(text)
        stream.flush()
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # Windows reports the latter.
            raise
        # The reader has seen enough, as in `rf train | head -1`. The run should still finish.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def show_table(table: Table) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table as Grid
    from rich.text import Text

    frame = table.frame
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name, dtype in frame.dtypes.items():
        justify: Any = "right" if dtype.kind in "iuf" else "left"
        grid.add_column(Text(cell_text(name)), justify=justify, overflow="fold")
    for row in frame.itertuples(index=False, name=None):
        grid.add_row(*(Text(cell_text(value)) for value in row))
    parts = ["", Text(cell_text(table.title), style="bold"), grid]
    parts += [Text(visible(table.caption), style="dim")] if table.caption else []
    if sys.stdout.isatty():  # Only rich knows how to style an old Windows console.
        Console(file=sys.stdout).print(*parts, sep="\n")
        return
    console = Console(file=sys.stdout, width=_PIPE_WIDTH, color_system=None, legacy_windows=False)
    with console.capture() as drawn:
        console.print(*parts, sep="\n")
    _write(sys.stdout, "".join(line.rstrip() + "\n" for line in drawn.get().splitlines()))


def cell_text(value: Any) -> str:
    if isinstance(value, numbers.Real) and not isinstance(value, numbers.Integral):
        return _number_text(float(value))
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return ""
    text = visible(str(value)).replace("\n", r"\n")
    return text if len(text) <= _LONGEST_CELL else text[: _LONGEST_CELL - 3] + "..."


def _number_text(value: float) -> str:
    size = abs(value)
    if math.isnan(value):
        return ""
    if size >= 1e12 or 0 < size < 1e-4:
        return f"{value:.2e}"
    return f"{value:,.{1 if size >= 1000 else 4 if 0 < size < 0.001 else 3}f}"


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
    bar.add_task(cell_text(label))
    return bar
