"""`rf report`: run or gather the analyses, and write one page about them."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import pandas as pd

from rfcli.commands.job import Job
from rfcli.commands.report_check import check_results
from rfcli.commands.report_parts import Subject, fill, subjects_of
from rfcli.commands.result import Result, Table
from rfcli.commands.wrapper import draw, protect_inputs, recording
from rfcli.report import overview
from rfcli.report.page import PAGE, Report, write_report
from rfcli.results.prose import Prose
from rfcli.results.study import Study
from rfcli.runs.folder import RunFolder


def run(jobs: list[Job], out: Path | None, check: bool) -> Result:
    warn_once = cache(jobs[0].voice.warn)
    for job in jobs:
        job.voice = replace(job.voice, warn=warn_once)
    subjects = subjects_of(jobs)
    lead = subjects[0].job
    if check:
        return check_results(subjects, out)
    if out is not None:
        for job in jobs:
            protect_inputs(job, out, [])
    say = Prose(lead.config.figures.language)
    with recording("report", lead, out) as folder:
        studies = [_study(subject, folder, len(subjects) > 1) for subject in subjects]
        if len(studies) > 1:
            _compare(studies, lead, folder)
        elif "headline" in studies[0].facts:
            folder.facts["headline"] = studies[0].facts["headline"]
        report = write_report(studies, folder, say)
        found = (finding for chapter in report.chapters for finding in chapter.findings)
        folder.info["findings"] = [finding._asdict() for finding in found]
    return _summary(report, folder, say)


def _study(subject: Subject, folder: RunFolder, is_one_of_several: bool) -> Study:
    if not is_one_of_several:
        return fill(subject, folder)
    with recording("report", subject.job, Path(subject.folder_name), within=folder) as own:
        return fill(subject, own)


def _compare(studies: list[Study], job: Job, folder: RunFolder) -> None:
    folder.write_table("runs", overview.score_table(studies))
    draw(job, [folder])


def _summary(report: Report, folder: RunFolder, say: Prose) -> Result:
    result = Result(folder=folder)
    for table in report.overview.tables if report.overview else []:
        result.tables.append(
            Table(table.title, pd.DataFrame(list(table.rows), columns=list(table.header)))
        )
    for chapter in report.chapters:
        result.lines += [chapter.title] if report.overview else []
        result.lines += [say.sentences([a.question, a.detail]) for a in chapter.answers]
        result.lines += [f"! {finding.text}" for finding in chapter.findings]
        result.lines += [text for section in chapter.sections for text in section.texts]
        result.lines += [
            say("page.compute", section=section.title, command=section.command(folder.home))
            for section in chapter.sections
            if section.missing
        ]
        result.lines += ["", chapter.paragraph, ""] if chapter.paragraph else []
    result.lines.append(f"Open {folder.home / PAGE}")
    return result
