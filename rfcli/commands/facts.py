"""What every run records of its data and model, for figures, findings and the report to quote."""

from pathlib import Path
from typing import Any

from rfcli.commands.job import Job
from rfcli.models.forest import auto_rule
from rfcli.results.study import Study
from rfcli.runs.folder import SHARED_FACTS, RunFolder

_LISTED = 100


def study_of(job: Job, folder: RunFolder) -> Study:
    """The results that a command has written so far."""
    add_shared_facts(job, folder)
    return Study(job.config.name, job.config, {folder.command: folder})


def add_shared_facts(job: Job, folder: RunFolder) -> None:
    """The facts that every run has, under any that the command set itself."""
    if job.has_dataset:
        shared = _facts_of(job)
    else:
        earlier = job.source_run.facts if job.source_run else {"name": job.config.name}
        shared = {key: earlier[key] for key in (*SHARED_FACTS, "leading_metric") if key in earlier}
    for key, value in shared.items():
        folder.facts.setdefault(key, value)
    folder.facts["notes"] = list(job.notes)


def _facts_of(job: Job) -> dict[str, Any]:
    config, dataset = job.config, job.dataset
    schema, train, model = dataset.schema, dataset.train, config.model
    return {
        "name": config.name,
        "source": _data_name(job),
        "task": train.task,
        "target": schema.target,
        "classes": list(train.classes),
        "positive": schema.positive_label,
        "features": len(schema.features),
        "train_rows": len(train),
        "test_rows": len(dataset.test or ()),
        "model": model.label,
        "kind": model.kind,
        "trees": model.trees,
        "auto_features": auto_rule(train.task),
        "leading_metric": job.metric,
        "left_out": dataset.left_out,
        "date_parts": schema.date_parts,
        "group": dataset.group,
        "copies": dataset.copies,
        "joins": dataset.joins,
        "missing": {name: list(codes) for name, codes in schema.cleaning.missing[:_LISTED]},
        "suspects": dataset.suspects,
    }


def _data_name(job: Job) -> str:
    """The table's name with no folder, so that a run's record is the same on any machine."""
    data = job.config.data
    return Path(data.path).name if data.path else data.generator or "rectangle"
