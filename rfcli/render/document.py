"""What is said about results, as text in the reader's language, before any format sets it."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

MEMBER = "– "
"""In a table, marks a group's member under the group."""


@dataclass(frozen=True)
class DisplayTable:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    align: str  # l or r for each column
    note: str = ""
    fold: int | None = None
    """How many rows to show where there is no room, or no wish, for all."""
    fold_note: str = ""

    @property
    def is_long(self) -> bool:
        return self.fold is not None and len(self.rows) > self.fold

    @property
    def folded(self) -> "DisplayTable":
        if not self.is_long:
            return self
        return replace(
            self, rows=self.rows[: self.fold], note=f"{self.note} {self.fold_note}".strip()
        )


@dataclass(frozen=True)
class Answer:
    question: str
    short: str
    detail: str


class Finding(NamedTuple):
    kind: str
    text: str


@dataclass(frozen=True)
class Picture:
    file: Path  # absolute, as a worker may have another working directory
    name: str  # as the reader finds it in the report's folder
    title: str
    how_to_read: str
    png: bytes  # for Word, which takes no SVG


@dataclass(frozen=True)
class Section:
    """All that one result has to say."""

    title: str
    answers: list[Answer] = field(default_factory=list)
    """They go at the top of a report."""
    texts: list[str] = field(default_factory=list)
    points: list[str] = field(default_factory=list)
    tables: list[DisplayTable] = field(default_factory=list)
    methods: list[str] = field(default_factory=list)
    """Its sentences in the paragraph for a paper."""
    rules: str = ""
    verdicts: list[Answer] = field(default_factory=list)
    """A few plain words each, for the first screen of a report."""
    pictures: list[Picture] = field(default_factory=list)
    missing: tuple[str, Path] | None = None
    """In a report that lacks the result: the command that would make it, and its source."""

    def command(self, start: Path = Path()) -> str:
        """What to type, in the folder from which `start` leads to the report."""
        return command_line(self.missing[0], start / self.missing[1]) if self.missing else ""


@dataclass(frozen=True)
class Chapter:
    title: str
    about: str
    verdicts: list[Answer]
    picture: Picture | None  # the one on the first screen
    answers: list[Answer]
    findings: list[Finding]
    is_checked: bool  # whether there was the evidence in which to look for trouble
    sections: list[Section]
    paragraph: str
    notes: list[str]
    warnings: list[str]
    commands: list[str]
    config: str
    provenance: str
    references: list[str]

    @property
    def tables(self) -> list[DisplayTable]:
        return [table for section in self.sections for table in section.tables]


@dataclass(frozen=True)
class Report:
    chapters: list[Chapter]
    overview: Section | None  # when there are several chapters

    @property
    def tables(self) -> list[DisplayTable]:
        parts = [self.overview, *self.chapters]
        return [table for part in parts if part for table in part.tables]


def command_line(command: str, source: Path) -> str:
    return shlex.join(["rf", command, source.as_posix()])
