"""The table with its blanks filled, and how well each column can be guessed."""

from collections import UserString
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from rfcli.analyses.contents import Draft
from rfcli.analyses.predict.destination import answer_writer
from rfcli.analyses.session import Session
from rfcli.arrays import Array, Floats
from rfcli.config.saving import input_paths
from rfcli.data.cleaning import blanks_in, clean
from rfcli.data.columns import Cleaning, Column
from rfcli.data.grouping import with_copies_together
from rfcli.data.numerals import is_code, is_plain
from rfcli.data.reading import Expected, open_table
from rfcli.data.settings import NO_GROUP
from rfcli.errors import InputError
from rfcli.io.cells import Block, as_text, cells_of
from rfcli.models.imputation import impute
from rfcli.models.settings import ModelSettings
from rfcli.runs.record import Summary
from rfcli.task import REGRESSION
from rfcli.text import listing
from rfcli.words import message

_TREE_KEYS = ("trees", "max_features", "max_depth", "min_samples_split", "min_samples_leaf")
_OF_TRAINING: dict[str, object] = {
    **dict.fromkeys(["target", "task", "weight", "time", "test_path", "test_sheet"]),
    "relabel": {},
}


class ImputeSummary(Summary):
    rounds: int


def compute(draft: Draft, to: Path | None = None, force: bool = False) -> ImputeSummary:
    """Without `to`, which needs a folder, the filled table is the result's `imputed`."""
    config = draft.session.config
    if config.data.path is None:
        raise InputError.of("impute.generated")
    # No column is a target here, so no row is held out.
    config = config.updated("data", **_OF_TRAINING)
    draft.session = replace(draft.session, config=config, notes=[], warnings=[], _dataset=None)
    with ExitStack() as files:
        if to is not None:  # Refuse a bad name before the work, not after it.
            assert draft.folder is not None
            in_use = [path for _, path in input_paths(config)]
            write = files.enter_context(answer_writer(to, force, in_use, draft.folder))
        block = _as_spelled(draft.session)
        table, draft.tables["imputation"], rounds = _filled(draft.session, block)
        if to is None:
            draft.tables["imputed"] = _typed(table, block, draft.session)
        else:
            write(_for_file(table, block, draft.session, to))
    return ImputeSummary(rounds=rounds)


def _as_spelled(session: Session) -> Block:
    data = session.config.data
    assert data.path is not None
    table = open_table(data.path if session.frame is None else session.frame, data, Expected())
    return table.read(text=table.names)


def _filled(session: Session, block: Block) -> tuple[pd.DataFrame, pd.DataFrame, int]:
    dataset, config = session.explore(), session.config
    schema, sample = dataset.schema, dataset.train
    if config.data.group != NO_GROUP:
        sample = with_copies_together(replace(sample, task=REGRESSION), sample.x.T)[0]
    assert sample.row is not None
    blank = np.isnan(sample.x)
    columns = {
        feature: column
        for column in schema.columns
        if column.kind != "date" and column.name in block.columns
        if blank[:, feature := schema.features.index(column.name)].any()
        and np.isfinite(sample.x[:, feature]).any()
    }
    if columns and len(schema.features) == 1:
        raise InputError.of("impute.alone", name=schema.features[0])
    chosen = {key: value for key, value in config.model.chosen().items() if key in _TREE_KEYS}
    settings = ModelSettings(**chosen)
    with session.progress(message("impute.progress")) as progress:
        done = impute(
            sample.x, sample.levels, list(columns), settings,
            seed=config.seed, jobs=session.jobs, progress=progress, group=sample.group,
        )  # fmt: skip
    block = clean(block, Cleaning(fill=schema.cleaning.fill), None)
    cells = {name: as_text(own).strings() for name, own in block.columns.items()}
    errors = []
    for feature, column in columns.items():
        own, rows, known = cells[column.name], blank[:, feature], np.isfinite(sample.x[:, feature])
        values, spellings = sample.x[known, feature], own[sample.row[known] - 1]
        guesses = done.x[rows, feature]
        own[sample.row[rows] - 1] = _spelled(column, guesses, values, spellings, block.decimal)
        metric = "error_rate" if column.levels else "rmse"
        errors.append((column.name, rows.sum(), metric, *done.errors[feature]))
    table = pd.DataFrame(cells, dtype=object)
    if left := [name for name in cells if blanks_in(cells_of(table[name]), block.decimal).any()]:
        session.warn(message("impute.left", names=listing(left)))
    if columns:
        session.warn(message("impute.flattered"))
    names = ["column", "filled", "metric", "value", "baseline"]
    return table, pd.DataFrame(errors, columns=names), done.rounds


def _spelled(
    column: Column, guesses: Floats, values: Floats, spellings: Array, decimal: str
) -> Array:
    """A plain number is written out. Anything else, such as a level, a 0 or 1, or 12 kg, takes the
    spelling of the nearest value in its column."""
    values, first = np.unique(values, return_index=True)
    spellings = spellings[first]
    if column.levels or len(values) <= 2 or not all(is_plain(s, decimal) for s in spellings):
        return spellings[(values[1:] / 2 + values[:-1] / 2).searchsorted(guesses)]
    # A tenth of the usual step between the column's values is as fine as a guess can be.
    digits = 1 - int(np.floor(np.log10(np.median(np.diff(values))) + 1e-6))
    texts = (np.format_float_positional(round(v, digits) + 0.0, trim="-") for v in guesses.tolist())
    return np.array([text.replace(".", decimal) for text in texts], dtype=object)


def _typed(table: pd.DataFrame, block: Block, session: Session) -> pd.DataFrame:
    """Columns of plain numbers as numbers, and stored truth values as such. The rest stay text."""
    numbers = {own.column for own in session.explore().summaries if own.type == "number"}
    typed = table.copy()
    for name in table:
        cells = set(table[name].dropna())
        if name in numbers and all(_survives_as_number(cell, block.decimal) for cell in cells):
            typed[name] = pd.to_numeric(table[name].str.replace(block.decimal, "."))
        elif block.stores_numbers and cells <= {"True", "False"}:
            typed[name] = table[name].map({"True": True, "False": False})
    return typed


def _survives_as_number(cell: str, decimal: str) -> bool:
    return is_plain(cell, decimal) and not is_code(cell) and not cell.startswith("+")


def _for_file(table: pd.DataFrame, block: Block, session: Session, to: Path) -> pd.DataFrame:
    if to.suffix.lower() == ".xlsx":
        return _typed(table, block, session)
    if block.stores_numbers:  # A workbook's text could become a formula in a CSV file.
        return table
    # The writer puts a quote before a `str` such as -1,5 or +A, and these are the user's own cells.
    return table.map(UserString, na_action="ignore").rename(columns=UserString)
