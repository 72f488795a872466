"""The columns, the split, and the bags that would be drawn from it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from rfcli.analyses.contents import Draft
from rfcli.analyses.data.description import association_table, summary_table
from rfcli.analyses.session import Session
from rfcli.data.parts import Dataset
from rfcli.data.reading import SeveralSheets
from rfcli.data.sample import Sample
from rfcli.errors import InputError
from rfcli.models.kinds.forest import bags_for
from rfcli.models.settings import ModelSettings
from rfcli.runs.folder import CONFIG
from rfcli.runs.record import Summary
from rfcli.task import REGRESSION
from rfcli.words import joined, message

SHOWN_COLUMNS = 60
_BAGS = 3


class Examples(Summary):
    """Of a column's values among the training rows."""

    levels: list[str] = []
    """The first few."""
    ends: list[str] = []


class DataSummary(Summary):
    examples: dict[str, Examples] = {}
    class_rows: dict[str, list[int]] = {}
    """By split."""
    unscored_rows: int = 0
    sheet: str | None = None
    """The one that the run holds, if it was not clear which was meant."""


def compute(draft: Draft) -> DataSummary:
    try:
        dataset, sheet = draft.session.explore(), None
    except SeveralSheets as several:
        _sum_up_sheets(draft, several)
        dataset, sheet = draft.session.explore(), draft.session.config.data.sheet
    samples = {name: s for name, s in (("train", dataset.train), ("test", dataset.test)) if s}
    draft.tables["columns"] = dataset.columns
    draft.tables |= {name: dataset.frame(sample) for name, sample in samples.items()}
    if dataset.schema.features:
        schema, every_row = (
            (dataset.schema, dataset.train) if dataset.has_test_table else dataset.all_labelled()
        )
        every_row = (
            replace(every_row, task=REGRESSION, y=every_row.observed, outcome=None)
            if schema.task.is_indirect
            else every_row
        )
        draft.tables["summary"] = summary_table(schema, every_row)
        draft.tables["associations"] = association_table(
            schema, every_row, draft.session.config.split.seed
        )
    if draft.session.config.figures.bootstrap:
        draft.tables["bootstrap"] = _bags(dataset.train, draft.session.config.seed)
    count = len(dataset.schema.classes)
    return DataSummary(
        examples={name: _examples(dataset, name) for name in shown(dataset.columns)["column"]},
        class_rows={
            name: np.bincount(sample.y, minlength=count).tolist()
            for name, sample in samples.items()
            if count
        },
        unscored_rows=len(dataset.unlabelled or ()),
        sheet=sheet,
    )


def shown(columns: pd.DataFrame) -> pd.DataFrame:
    """In a wide table, the columns that are not plain features are the ones worth seeing."""
    by_role = columns.sort_values("role", key=lambda role: role == "feature", kind="stable")
    return by_role.head(SHOWN_COLUMNS).sort_index()


def _sum_up_sheets(draft: Draft, several: SeveralSheets) -> None:
    """The columns of each. The draft goes on with the first that can be read."""
    session, faults, columns = draft.session, [], {}
    if session.config.data.sheet is not None:  # It is the test table's sheet that is in doubt.
        raise several
    for title in several.titles:
        config = session.config.updated("data", sheet=title)
        try:
            columns[title] = Session(config).explore().columns
        except InputError as error:
            faults.append(message("file.bad_sheet", sheet=title, cause=error.text))
    if not columns:
        raise InputError(joined("list.lines", faults))
    draft.tables["sheets"] = pd.concat(columns, names=["sheet"]).reset_index("sheet")
    draft.files[CONFIG] = config = session.config.updated("data", sheet=next(iter(columns)))
    draft.session = Session(config, jobs=session.jobs, reporter=session.reporter)
    for text in faults:
        draft.session.warn(text)


def _examples(dataset: Dataset, name: str) -> Examples:
    schema, train = dataset.schema, dataset.train
    if name == schema.target and not schema.classes:
        return Examples(ends=[f"{train.observed.min():.6g}", f"{train.observed.max():.6g}"])
    if name not in schema.features:
        return Examples()
    at = schema.features.index(name)
    if levels := schema.level_names[at]:
        return Examples(levels=[level[:20] for level in levels[:3]] + ["..."] * (len(levels) > 3))
    ends = np.fmin.reduce(train.x[:, at]), np.fmax.reduce(train.x[:, at])
    return Examples(ends=[schema.format_value(at, float(end)) for end in ends])


def _bags(train: Sample, seed: int) -> pd.DataFrame:
    """Those of the forest's first trees."""
    assert train.row is not None
    bags, _ = bags_for(ModelSettings(), train, seed)
    table = {
        "bag": np.repeat(np.arange(1, _BAGS + 1), len(train)),
        "row": np.tile(train.row, _BAGS),
        "count": bags.counts(range(_BAGS)).ravel(),
    }
    return pd.DataFrame(table)
