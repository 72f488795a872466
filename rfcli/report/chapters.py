"""What the report says of each study, and of several side by side."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from rfcli.analyses import ANALYSES
from rfcli.analyses.findings import in_order
from rfcli.analyses.result import Analysis
from rfcli.analyses.train.methods import about_data
from rfcli.render.document import Answer, Chapter, DisplayTable, Picture, Section, command_line
from rfcli.render.figures.drawing import Drawing
from rfcli.render.prose import MISSING, Prose, number, span
from rfcli.report.studies import Study
from rfcli.report.verdicts import plain_verdicts
from rfcli.runs.folder import CONFIG, RunFolder

_FIRST_PICTURES = ("anomalies", "importance", "predicted_actual", "confusion_matrix", "data")
_NOISE_PICTURES = ("leaderboard", "data")
"""Where the model is no better than guessing, its ranking must not lead."""


def chapter(study: Study, say: Prose, root: Path, drawing: Drawing) -> Chapter:
    """`root` is the report's folder, which every path on the page starts from."""
    lead, results = study.lead, study.results.values()
    sections = [result.section for result in results]
    names = [name for name in ANALYSES if Analysis.named(name).in_report]
    names = sorted(
        names if lead.analysis.in_report else study.results, key=lambda name: name == "data"
    )
    shown = [_section(study, name, say, root, drawing) for name in names]
    drawn = {picture.file.stem: picture for section in shown for picture in section.pictures}
    is_noise = lead.scores and lead.setup.task.is_supervised and lead.scores.lacks_skill
    verdicts = [
        *plain_verdicts(lead, say),
        *(each for section in sections for each in section.verdicts),
    ]
    answers = _answers(study)
    has_no_model = any(answer.short == say("answer.no_model") for answer in answers)
    briefly = {
        say("answer.which_rows"): say("verdict_text.unusual"),
        say("answer.which_model"): say(
            "verdict_text.no_model" if has_no_model else "verdict_text.model"
        ),
    }
    verdicts += [
        replace(each, detail=briefly[each.question]) for each in answers if each.question in briefly
    ]
    return Chapter(
        title=study.label,
        about=about_data(lead, say),
        verdicts=verdicts,
        picture=next(
            filter(None, map(drawn.get, _NOISE_PICTURES if is_noise else _FIRST_PICTURES)), None
        ),
        answers=answers,
        references=_references(study),
        findings=in_order([finding for result in [lead, *results] for finding in result.findings]),
        is_checked=lead.scores is not None and lead.setup.suspects is not None,
        sections=shown,
        paragraph=say.sentences(text for section in sections for text in section.methods)
        * ("train" in study.results),
        notes=list(dict.fromkeys(text for result in results for text in result.setup.notes)),
        warnings=list(
            dict.fromkeys(w for result in results for w in result.folder.info["warnings"])
        ),
        commands=[
            command_line(result.analysis.name, result.folder.path.relative_to(root) / CONFIG)
            for result in results
            if result.analysis.in_report
        ],
        config=lead.contents.text(CONFIG),
        provenance=_provenance(lead.folder, say),
    )


def _references(study: Study) -> list[str]:
    known = tomllib.loads(Path(__file__).with_name("references.toml").read_text(encoding="utf-8"))
    used = set[str]()
    for result in study.results.values():
        used |= {
            *result.tables,
            *result.setup.held_out,
            *(model.kind for model in result.config.models),
        }
        used |= {*getattr(result.summary, "importance_metrics", ()), *result.setup.task.metrics}
    works = [text for names, text in known["works"].items() if used & set(names.split())]
    versions = {name.lower(): version for name, version in study.lead.folder.computed_with.items()}
    software = (
        text.format(version=versions[name])
        for name, text in known["software"].items()
        if name in versions
    )
    return [*sorted(works), *software]


def pictures(run: RunFolder, say: Prose, root: Path, drawing: Drawing) -> list[Picture]:
    """SVG where there is one, as it stays sharp in print."""
    found = []
    for name, png in drawing.previews(run).items():
        file = next(filter(run.owns, (f"figures/{name}.{kind}" for kind in ("svg", "png"))))
        found.append(_picture(run.path / file, png, say, root))
    return found


def _picture(file: Path, png: bytes, say: Prose, root: Path) -> Picture:
    name = re.sub(r"_\d+$", "", file.stem)
    key = "sweep" if name.startswith("sweep_") and not say.has(f"figure.{name}") else name
    title = say(f"figure.{key}", key=say.term("key", name.removeprefix("sweep_")))
    return Picture(
        file.absolute(), file.relative_to(root).as_posix(), title, say(f"read.{key}"), png
    )


def _answers(study: Study) -> list[Answer]:
    """The first answer to each question."""
    found: dict[str, Answer] = {}
    for result in study.results.values():
        for answer in result.section.answers:
            found.setdefault(answer.question, answer)
    return list(found.values())


def _section(study: Study, name: str, say: Prose, root: Path, drawing: Drawing) -> Section:
    result = study.results.get(name)
    if result is None:
        source = study.lead.folder.path.relative_to(root)
        return Section(say.term("section", name), missing=(name, source))
    return replace(result.section, pictures=pictures(result.folder, say, root, drawing))


def _provenance(run: RunFolder, say: Prose) -> str:
    listed = say.listing(f"{name} {version}" for name, version in run.computed_with.items())
    digest = run.info.get("data_hash")
    return say.sentences(
        [say("page.versions", versions=listed), digest and say("page.hash", hash=digest[:16])]
    )


def score_table(studies: Sequence[Study]) -> pd.DataFrame:
    """runs.csv: each study's leading score."""
    scores = [{"run": s.label, **s.lead.scores.lead} for s in studies if s.lead.scores]
    return pd.DataFrame(scores, columns=["run", "model", "split", "metric", "value", "low", "high"])


def side_by_side(studies: Sequence[Study], say: Prose) -> DisplayTable:
    """A column per study, and a row for each result and each setting in which they differ."""
    columns = [_results(study, say) | _settings(study) for study in studies]
    results = {name for study in studies for name in _results(study, say)}
    names = sorted(
        dict.fromkeys(n for column in columns for n in column), key=lambda n: n not in results
    )
    rows = [[name, *(column.get(name, MISSING) for column in columns)] for name in names]
    rows = [row for row in rows if row[0] in results or len(set(row[1:])) > 1]
    same_rows = len({(s.lead.data_hash, s.lead.config.split) for s in studies}) == 1
    note = say("table.same_rows" if same_rows else "table.other_rows")
    header = ["", *(study.label for study in studies)]
    return DisplayTable(say("table.runs"), header, rows, "l" + "r" * len(studies), note)


def _results(study: Study, say: Prose) -> dict[str, str]:
    cells = {say("section.data"): study.lead.setup.source}
    if study.lead.scores is not None:
        score = study.lead.scores.lead
        cells[say("head.scored_on")] = say.term("rows", score["split"])
        cells[say.metric(score["metric"], capital=True)] = f"{number(score['value'])} {span(score)}"
    told = (say("answer.how_good"), say("answer.which_rows"))
    return cells | {a.question: a.short for a in _answers(study) if a.question not in told}


def _settings(study: Study) -> dict[str, str]:
    config = study.lead.config.model_dump(mode="json")
    settings = {"seed": config["seed"]} | {
        f"{section}.{key}": value
        for section in ("model", "split", "data")
        for key, value in config[section].items()
    }
    del settings["data.path"], settings["data.test_path"]  # they hold the machine's own folders
    settings["data.join"] = [join.table for join in study.lead.setup.joins]
    return {
        key: "none" if value in (None, [], {}) else str(value) for key, value in settings.items()
    }
