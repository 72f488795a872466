"""The test table: read as the training table was, and scored where its rows are new."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from rfcli.data.names import match_names
from rfcli.data.parts import Dataset, Part
from rfcli.data.preparing import keep_where
from rfcli.data.reading import Expected, open_table
from rfcli.data.replay import Replay
from rfcli.data.roles import Roles
from rfcli.data.rows import bare_sample, groups_of, in_known_group, spelled, with_features
from rfcli.data.sample import Sample
from rfcli.data.settings import NO_GROUP, DataSettings
from rfcli.errors import InputError
from rfcli.io.cells import Block, Cells, Text, join_text
from rfcli.words import message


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
            return join_text([block.columns[theirs] for block in table.blocks([theirs])])
    return None


def add_test_table(dataset: Dataset, source: str, roles: Roles, data: DataSettings) -> None:
    schema, train = dataset.schema, dataset.train
    extras = {role: n for role, n in roles.special.items() if role in ("weight", "group", "time")}
    also = [*extras.values(), *data.where]
    replay = Replay.of(schema, *_test_table(data), "data.test_sheet", also, trained_on=data)
    if replay.table.source == source:
        raise InputError.of("splitting.same_table", source=source)
    block = replay.read()
    dataset.notes += replay.notes(block.rows)
    block = keep_where(block, data, is_training=False)
    x, targets = replay.encode(block)
    _fill_absent(block, extras, train)
    sample = bare_sample(schema, block, targets, roles, data)
    sample = replace(sample, group=groups_of(block, roles, slice(None)))
    whole, is_scored = Part(sample, spelled(schema, block, roles)), ~np.isnan(targets)

    dataset.warnings += replay.warnings
    if data.group != NO_GROUP and schema.task.is_supervised and is_scored.any():
        seen = dataset.seen(train)
        copies, members = seen.matches(x) & is_scored, in_known_group(seen, block) & is_scored
        copies &= seen.are_copies(int(copies.sum()), int(is_scored.sum()))
        counts = {"seen": int(copies.sum()), "known_subject": int((members & ~copies).sum())}
        dataset.left_out |= {why: count for why, count in counts.items() if count}
        table = message("grouping.test_table")
        dataset.warnings += seen.not_scored(counts["seen"], counts["known_subject"], table)
        is_scored &= ~(copies | members)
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
