"""The test table: read as the training table was, and scored where its rows are new."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from rfcli.data.cells import Block, Cells, Text, join_text
from rfcli.data.copies import SeenRows, not_scored
from rfcli.data.names import match_names, quoted
from rfcli.data.parts import Dataset, Part
from rfcli.data.reading import open_table
from rfcli.data.replay import Replay
from rfcli.data.roles import Roles
from rfcli.data.rows import bare_sample, groups_of, spelled, with_features
from rfcli.data.sample import Sample
from rfcli.data.settings import NO_GROUP, DataSettings
from rfcli.data.subjects import are_known
from rfcli.data.table import Expected
from rfcli.errors import InputError


def _test_table(data: DataSettings) -> tuple[Path, DataSettings]:
    path = data.test_path or data.path
    assert path is not None
    return path, data.model_copy(update={"sheet": data.test_sheet, "id": None})


def column_of_test_table(data: DataSettings, name: str) -> Cells | None:
    """None if there is no such column. Any fault in the table is reported when it is read whole."""
    if data.test_path or data.test_sheet:
        with suppress(InputError, KeyError):
            table = open_table(*_test_table(data), Expected([name]))
            theirs = match_names([name], table.names)[name]
            return join_text([block.columns[theirs] for block in table.blocks([theirs], [theirs])])
    return None


def add_test_table(dataset: Dataset, source: str, roles: Roles, data: DataSettings) -> None:
    schema, train = dataset.schema, dataset.train
    extras = {role: name for role, name in roles.special.items() if role not in ("target", "id")}
    replay = Replay.of(schema, *_test_table(data), "data.test_sheet", also=list(extras.values()))
    if replay.table.source == source:
        raise InputError(f"The test table, {source}, is the training table itself.")
    block = replay.read()
    x, targets = replay.encode(block)
    _fill_absent(block, extras, train)
    sample = bare_sample(schema, block, targets, roles, data)
    sample = replace(sample, group=groups_of(block, roles, slice(None)))
    whole, is_scored = Part(sample, spelled(schema, block, roles)), ~np.isnan(targets)
    dataset.notes.append(replay.table.describe(block.rows))
    dataset.warnings += replay.warnings
    if data.group != NO_GROUP and schema.task != "anomaly" and is_scored.any():
        seen = SeenRows.of(train.x, train.y)
        matches = seen.matches(x, targets)
        if seen.are_copies(count := int(matches.sum()), int(is_scored.sum())):
            is_scored &= ~matches
            dataset.left_out["seen"] = count
            dataset.warnings.append(not_scored(count, "the test table"))
    if data.group is None and (name := dataset.group):
        known = is_scored & are_known(block.columns[name], dataset.parts["train"].cells[name])
        if count := int(known.sum()):
            is_scored &= ~known
            dataset.left_out["known_subject"] = count
            dataset.warnings.append(
                f"Rows of the test table whose {quoted(name)} has training rows: {count:,}. They "
                "are predicted, but not scored. To score them, list it under data.keep."
            )
    for name, rows in (("test", is_scored), ("unlabelled", ~is_scored)):
        if rows.any():
            dataset.parts[name] = with_features(whole.take(rows), x[rows])


def _fill_absent(block: Block, extras: dict[str, str], train: Sample) -> None:
    """A test table may lack the weight, group or time: its rows weigh 1, stand alone, come last."""
    defaults: dict[str, Cells] = {
        "weight": np.ones(block.rows),
        "group": Text(np.full(block.rows, -1), []),
        "time": np.full(block.rows, 0.0 if train.time is None else train.time.max()),
    }
    for role, name in extras.items():
        block.columns.setdefault(name, defaults[role])
