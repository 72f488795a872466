"""`rf data`: show how each column was read, and save the split."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from rfcli.commands.job import Job
from rfcli.commands.result import Result, Table
from rfcli.config.saving import config_text
from rfcli.data.parts import Dataset
from rfcli.data.reading import SeveralSheets
from rfcli.errors import InputError
from rfcli.models.forest import bags_for
from rfcli.models.settings import ModelSettings
from rfcli.runs.folder import CONFIG, RunFolder
from rfcli.text import counted, quoted

_SHOWN_ROWS = 60
_BAGS = 3


def run(job: Job, folder: RunFolder) -> Result:
    try:
        dataset = job.dataset
    except SeveralSheets as several:
        return _each_sheet(job, folder, several)
    folder.write_table("columns", dataset.columns)
    folder.write_table("train", dataset.frame(dataset.train))
    if dataset.test is not None:
        folder.write_table("test", dataset.frame(dataset.test))
    result = Result([_column_table(dataset)], [_sizes(dataset)])
    if dataset.schema.classes:
        result.tables.append(_class_table(dataset))
    if dataset.schema.target is None:
        result.lines.append("No target is set. Name the column to predict with --target.")
    if job.config.figures.bootstrap:
        result.lines.append(_write_bags(job, folder))
    return result


def _each_sheet(job: Job, folder: RunFolder, several: SeveralSheets) -> Result:
    """A summary of each. The folder holds the first that can be read."""
    config, result, readable = job.config, Result(), []
    if config.data.sheet is not None:  # It is the test table's sheet that is in doubt.
        raise several
    for title in several.titles:
        own = config.model_copy(update={"data": config.data.model_copy(update={"sheet": title})})
        try:
            dataset = Job(own, needs_target=False).dataset
        except InputError as error:
            result.lines.append(f"{quoted(title)} cannot be read: {error}")
            continue
        heading = f"Columns of {quoted(title)}: {_sizes(dataset)}"
        result.tables.append(replace(_column_table(dataset), title=heading))
        readable.append(own)
    if not readable:
        raise InputError("\n".join(result.lines))
    job.config = readable[0]
    folder.write_text(CONFIG, config_text(job.config, folder.home))
    run(job, folder)
    sheet = quoted(str(job.config.data.sheet))
    result.lines.append(f"The folder holds {sheet}. Choose another with --sheet.")
    return result


def _column_table(dataset: Dataset) -> Table:
    columns = dataset.columns
    # In a wide table, the columns that are not features matter most.
    shown = columns.sort_values("role", key=lambda role: role == "feature", kind="stable")
    shown = shown.head(_SHOWN_ROWS).sort_index()
    notes = [why or _values(dataset, name) for name, why in shown[["column", "reason"]].to_numpy()]
    frame = shown.drop(columns="reason").assign(note=notes)
    rest = len(columns) - len(shown)
    return Table("Columns", frame, f"columns.csv lists {rest:,} more." if rest else "")


def _values(dataset: Dataset, name: str) -> str:
    """A feature's first levels or its range among the training rows."""
    schema, train = dataset.schema, dataset.train
    if name == schema.target and not schema.classes:
        return f"{train.y.min():.6g} to {train.y.max():.6g}"
    if name not in schema.features:
        return ""
    at = schema.features.index(name)
    if levels := schema.level_names[at]:
        return ", ".join(level[:20] for level in levels[:3]) + ", ..." * (len(levels) > 3)
    ends = np.fmin.reduce(train.x[:, at]), np.fmax.reduce(train.x[:, at])
    return " to ".join(schema.format_value(at, float(end)) for end in ends)


def _class_table(dataset: Dataset) -> Table:
    classes = dataset.schema.classes
    samples = {"train": dataset.train, "test": dataset.test}
    counts = pd.DataFrame(
        {name: np.bincount(s.y, minlength=len(classes)) for name, s in samples.items() if s}
    )
    counts["share"] = counts.sum(axis=1) / counts.to_numpy().sum()
    counts.insert(0, "class", classes)
    rest = len(classes) - _SHOWN_ROWS
    return Table("Classes", counts.head(_SHOWN_ROWS), f"And {rest} more." if rest > 0 else "")


def _sizes(dataset: Dataset) -> str:
    nouns = {"train": "training row", "test": "test row", "unlabelled": "unscored test row"}
    sizes = [counted(len(part.sample), nouns[name]) for name, part in dataset.parts.items()]
    return ", ".join([counted(len(dataset.schema.features), "feature"), *sizes]) + "."


def _write_bags(job: Job, folder: RunFolder) -> str:
    """The bags of the forest's first trees."""
    train = job.dataset.train
    assert train.row is not None
    bags, _ = bags_for(ModelSettings(), train, job.config.seed)
    counts = bags.counts(range(_BAGS))
    table = {
        "bag": np.repeat(np.arange(1, _BAGS + 1), len(train)),
        "row": np.tile(train.row, _BAGS),
        "count": counts.ravel(),
    }
    folder.write_table("bootstrap", pd.DataFrame(table))
    shares = ", ".join(f"{share:.3f}" for share in (counts > 0).mean(axis=1))
    return (
        f"Share of distinct rows in each of {_BAGS} bags: {shares}; 1 - 1/e = {1 - 1 / math.e:.3f}."
    )
