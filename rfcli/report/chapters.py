"""What the report says about one study, in the order in which it is read."""

import re
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from rfcli.report import exhibits, paragraph
from rfcli.report.exhibits import Exhibit
from rfcli.results import answers
from rfcli.results.findings import Finding, findings
from rfcli.results.prose import Prose
from rfcli.results.study import STAGES, Study
from rfcli.runs.folder import CONFIG, RunFolder

TableMaker = Callable[[Study, Prose], Iterator[Exhibit]]

# Each section: the command behind it, its tables, and patterns for the names of its figures.
SECTIONS: dict[str, tuple[tuple[TableMaker, ...], tuple[str, ...]]] = {
    "data": ((exhibits.columns,), ("data", "distributions", "bootstrap")),
    "train": (
        (exhibits.anomalies, exhibits.scores, exhibits.leaderboard, exhibits.every_model,
         exhibits.classes),
        ("anomalies", "leaderboard", "confusion_matrix", "roc", "precision_recall", "reliability",
         "predicted_actual", "residuals", "intervals", "regions", "mdi", "coefficients", "tree"),
    ),
    "sweep": ((exhibits.sweeps, exhibits.variance), ("sweep_trees.*", "sweep_.*", "variance")),
    "importance": (
        (exhibits.importance, exhibits.groups),
        ("importance", "importance_groups", "importance_methods", "importance_classes",
         "selection", "dependence", "shap"),
    ),
    "predict": (
        (exhibits.scores,),
        ("predictions", ".*"),
    ),
}  # fmt: skip


@dataclass(frozen=True)
class Picture:
    file: Path
    name: str  # as the reader finds it in the report's folder
    title: str
    how_to_read: str


@dataclass(frozen=True)
class Section:
    title: str
    texts: list[str] = field(default_factory=list)
    points: list[str] = field(default_factory=list)
    tables: list[Exhibit] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)
    rules: str = ""
    missing: tuple[str, Path] | None = None  # the command that would fill it, and its source

    def command(self, start: Path = Path()) -> str:
        """What to type, in the folder from which `start` leads to the report."""
        return _command(self.missing[0], start / self.missing[1]) if self.missing else ""


@dataclass(frozen=True)
class Chapter:
    title: str
    about: str
    answers: list[answers.Answer]
    findings: list[Finding]
    is_checked: bool  # whether there was the evidence in which to look for trouble
    sections: list[Section]
    paragraph: str
    notes: list[str]
    warnings: list[str]
    commands: list[str]
    config: str
    provenance: str

    @property
    def tables(self) -> list[Exhibit]:
        return [table for section in self.sections for table in section.tables]


def chapter(study: Study, say: Prose, root: Path) -> Chapter:
    """`root` is the report's folder, which every path on the page starts from."""
    lead = next(iter(study.runs.values()))
    notes, warnings = study.messages()
    stages = ["predict"] if "predict" in study.runs else STAGES
    return Chapter(
        title=study.label,
        about=paragraph.about_data(study, say),
        answers=answers.answers(study, say),
        findings=findings(study, say),
        is_checked=study.scores is not None and "suspects" in study.facts,
        sections=[_section(study, say, stage, root) for stage in stages],
        paragraph=paragraph.paragraph(study, say),
        notes=notes,
        warnings=warnings,
        commands=[
            _command(name, run.path.relative_to(root) / CONFIG)
            for name, run in study.runs.items()
            if name in STAGES
        ],
        config=(lead.path / CONFIG).read_text(encoding="utf-8"),
        provenance=_provenance(lead, say),
    )


def pictures(run: RunFolder, patterns: tuple[str, ...], say: Prose, root: Path) -> list[Picture]:
    """SVG where there is one, as it stays sharp in print."""
    drawn = [file for kind in ("png", "svg") for file in (run.path / "figures").glob(f"*.{kind}")]
    files = {file.stem: file for file in drawn}
    names = (name for pattern in patterns for name in sorted(files) if re.fullmatch(pattern, name))
    return [_picture(files[name], say, root) for name in dict.fromkeys(names)]


def _picture(file: Path, say: Prose, root: Path) -> Picture:
    name = re.sub(r"_\d+$", "", file.stem)
    key = name if say.has(f"figure.{name}") else "sweep"
    title = say(f"figure.{key}", key=say.term("key", name.removeprefix("sweep_")))
    return Picture(file, file.relative_to(root).as_posix(), title, say(f"read.{key}"))


def _section(study: Study, say: Prose, stage: str, root: Path) -> Section:
    title, run = say(f"section.{stage}"), study.runs.get(stage)
    if run is None:
        source = study.runs.get("train") or next(iter(study.runs.values()))
        return Section(title, missing=(stage, source.path.relative_to(root)))
    makers, patterns = SECTIONS[stage]
    return Section(
        title,
        texts=[text for text in _texts(study, say, stage) if text],
        points=list(answers.effects(study, say).values()) if stage == "importance" else [],
        tables=[table for make in makers for table in make(study, say)],
        pictures=pictures(run, patterns, say, root),
        rules=_rules(run),
    )


def _texts(study: Study, say: Prose, stage: str) -> list[str | None]:
    write = {
        "data": paragraph.bag_share,
        "sweep": paragraph.best_setting,
        "importance": paragraph.selection,
        "predict": paragraph.predicted,
    }
    return [write[stage](study, say)] if stage in write else []


def _rules(run: RunFolder, most: int = 60) -> str:
    file = run.path / "rules.txt"
    lines = file.read_text(encoding="utf-8").splitlines() if file.is_file() else []
    return "\n".join(lines[:most] + ["…"] * (len(lines) > most))


def _command(command: str, source: Path) -> str:
    return shlex.join(["rf", command, source.as_posix()])


def _provenance(run: RunFolder, say: Prose) -> str:
    versions = run.facts.get("computed_with") or run.info["versions"]
    listed = say.listing(f"{name} {version}" for name, version in versions.items())
    digest = run.info.get("data_hash")
    return say.sentences(
        [say("page.versions", versions=listed), digest and say("page.hash", hash=digest[:16])]
    )
