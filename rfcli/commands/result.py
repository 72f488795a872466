"""What a command hands back for the terminal."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from rfcli.runs.folder import RunFolder

if TYPE_CHECKING:
    import pandas as pd

    from rfcli.results.findings import Finding


@dataclass(frozen=True)
class Table:
    title: str
    frame: pd.DataFrame
    caption: str = ""


@dataclass
class Result:
    tables: list[Table] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    folder: RunFolder | None = None
    drifted: bool = False
    """Whether a check found numbers that differ from the stored ones."""
