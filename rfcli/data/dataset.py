"""From the settings to a dataset: read or generate, split, and learn from the training rows."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from rfcli.arrays import Array, Floats, Ints
from rfcli.data.cells import Block, Cells, Text, as_text, join_text
from rfcli.data.copies import SeenRows, not_scored
from rfcli.data.features import Features
from rfcli.data.generators import generate
from rfcli.data.grouping import Grouping, settle_group, with_copies_together
from rfcli.data.names import counted, listing, match_names, quoted
from rfcli.data.parts import Dataset, Part, Summary
from rfcli.data.reading import open_table
from rfcli.data.replay import Replay
from rfcli.data.roles import Roles, group_codes, read_times, read_weights
from rfcli.data.sample import Sample
from rfcli.data.schema import Schema
from rfcli.data.settings import NO_GROUP, DataSettings, SplitSettings
from rfcli.data.splits import holdout
from rfcli.data.table import Expected, Table
from rfcli.data.targets import Target, as_y, learn_target, may_be_classes
from rfcli.errors import InputError

_WHY_LOST = {
    "no_target": "with no target",
    "late": "that are late but belong to a group with training rows",
}
_COPIES = (
    "Copies of an earlier row, in every feature and the target: {}. They stay with it in every "
    "split, fold and bag, so that no row is scored by a model that saw it."
)


def load_dataset(
    data: DataSettings, split: SplitSettings, need_target: bool = True, jobs: int = 1
) -> Dataset:
    """Generate or read the data. Without `need_target`, a table may have none."""
    if data.path is None:
        return _load_generated(data, split)
    wanted = [data.target] if data.target else []
    table = open_table(data.path, data, Expected(wanted, must_be_filled=True))
    if need_target and data.target is None and data.task != "anomaly":
        raise InputError(
            f"Which column of {table.source} is to be predicted? Name it with --target: "
            f"{listing(table.names, 30)}. To look for unusual rows instead, pass --task anomaly."
        )
    dataset, roles = _load_table(table, data, split, jobs)
    if dataset.has_test_table:
        _add_test_table(dataset, table.source, roles, data)
    return dataset


def _load_generated(data: DataSettings, split: SplitSettings) -> Dataset:
    schema, sample = generate(data)
    assert schema.target is not None
    parts = {name: Part(sample.take(rows)) for name, rows in _split(sample, split).items()}
    summaries = [Summary(name, "number", "feature") for name in schema.features]
    kind = "category" if schema.classes else "number"
    summaries.append(Summary(schema.target, kind, "target").counting(sample.y))
    note = f"Generated {data.rows:,} rows of {data.generator or 'rectangle'}. Task: {schema.task}."
    if schema.positive_label is not None:
        note += f" The positive class is {quoted(schema.positive_label)}."
    return Dataset(schema, parts, summaries, [note], [])


def _load_table(
    table: Table, data: DataSettings, split: SplitSettings, jobs: int
) -> tuple[Dataset, Roles]:
    roles = Roles.of(data, table.names)
    block, target = _read(table, roles, data, jobs)
    has_test_table, has_target = bool(data.test_path or data.test_sheet), ~np.isnan(target.values)
    labelled = slice(None) if has_target.all() else has_target
    sample = _bare_sample(target.schema, block, target.values, roles, data).take(labelled)
    grouping, copies = Grouping(roles), 0
    if data.group != NO_GROUP and sample.task != "anomaly":
        grouping = settle_group(block, roles, sample, partial(_test_column, data))
    roles, features = grouping.roles, Features.of(block, grouping.roles, data.dates)
    sample = replace(sample, group=_groups(block, roles, labelled))
    if data.group != NO_GROUP and features.chosen:
        sample, copies = with_copies_together(sample, features.columns(labelled))

    is_whole = has_test_table or data.target is None
    at = {"train": np.arange(len(sample))} if is_whole else _split(sample, split)
    rows = {name: np.flatnonzero(has_target)[own] for name, own in at.items()}
    if sample.weight is not None and not sample.weight[at["train"]].any():
        raise InputError(f"data.weight: every training row of {block.source} has weight 0.")
    reasons = {
        "no_target": block.rows - len(sample),
        "late": len(sample) - sum(map(len, at.values())),
    }
    left_out = {reason: count for reason, count in reasons.items() if count}
    features.learn(block.source, rows["train"], has_every_row=not left_out)
    schema = replace(
        target.schema,
        columns=tuple(typed.column for typed in features.chosen),
        identifiers=features.identifiers(roles),
        decimal="," if table.decimal == "," else ".",
        unnamed_columns=len(table.names) if data.header == "none" else 0,
    )
    cells = {name: own[labelled] for name, own in _spelled(schema, block, roles).items()}
    whole = Part(replace(sample, levels=schema.level_counts), cells)
    block.columns.clear()
    parts = {
        name: _with_features(whole.take(at[name]), x)
        for name, x in zip(rows, features.drain(list(rows.values())), strict=True)
    }
    notes = [table.describe(block.rows), *target.notes, features.left_out(), grouping.note]
    notes += [_COPIES.format(counted(copies, "row"))] if copies else []
    lost = [f"Dropped {counted(count, 'row')} {_WHY_LOST[why]}." for why, count in left_out.items()]
    dataset = Dataset(
        schema, parts, [_retyped(summary, schema) for summary in features.summaries],
        list(filter(None, notes)), [*table.warnings, *target.warnings, *lost],
        has_test_table, left_out, roles.special.get("group"), copies,
    )  # fmt: skip
    return dataset, roles


def _read(table: Table, roles: Roles, data: DataSettings, jobs: int) -> tuple[Block, Target]:
    name = roles.special.get("target")
    is_text = name is not None and may_be_classes(table.head(name), data)
    block = table.read(roles.text | ({name} if name and is_text else set()), jobs)
    for unnamed in table.unnamed:
        if not as_text(block.columns[unnamed]).values and not roles.of_column(unnamed):
            del block.columns[unnamed]
    if name is None:
        return block, Target(Schema((), task="anomaly"), np.zeros(block.rows), [], [])
    target = learn_target(block, name, data, roles.forced.get(name) == "category")
    block.columns[name] = target.values
    return block, target


def _split(sample: Sample, split: SplitSettings) -> dict[str, Ints]:
    test = 0 if split.folds else split.test
    train_rows, test_rows = holdout(sample, test, split.seed, split.stratify, split.shuffle)
    return {"train": train_rows, "test": test_rows} if len(test_rows) else {"train": train_rows}


def _bare_sample(
    schema: Schema, block: Block, targets: Floats, roles: Roles, data: DataSettings
) -> Sample:
    """Every row with all but its group and features, which cannot be learned before the split."""
    labelled, per_row = ~np.isnan(targets), dict[str, Any](row=block.row_numbers)
    if name := roles.special.get("weight"):
        per_row["weight"] = read_weights(block, name, labelled)
    if name := roles.special.get("time"):
        per_row["time"] = read_times(block, name, labelled, data.dates)

    return schema.sample(np.empty((block.rows, 0)), as_y(schema, targets), **per_row)


def _groups(block: Block, roles: Roles, rows: Array | slice) -> Ints | None:
    name = roles.special.get("group")
    return None if name is None else group_codes(as_text(block.columns[name]))[rows]


def _spelled(schema: Schema, block: Block, roles: Roles) -> dict[str, Cells]:
    categories = [column.name for column in schema.columns if column.kind == "category"]
    names = [*schema.identifiers, *categories, roles.special.get("group")]
    return {name: block.columns[name] for name in names if name in block.columns}


def _with_features(part: Part, x: Floats) -> Part:
    return Part(replace(part.sample, x=x), part.cells)


def _retyped(summary: Summary, schema: Schema) -> Summary:
    is_class = summary.role == "target" and schema.classes
    return summary._replace(type="category") if is_class else summary


def _test_table(data: DataSettings) -> tuple[Path, DataSettings]:
    path = data.test_path or data.path
    assert path is not None
    return path, data.model_copy(update={"sheet": data.test_sheet, "id": None})


def _test_column(data: DataSettings, name: str) -> Cells | None:
    """None if there is no such column. Any fault in the table is reported when it is read whole."""
    if data.test_path or data.test_sheet:
        with suppress(InputError, KeyError):
            table = open_table(*_test_table(data), Expected([name]))
            theirs = match_names([name], table.names)[name]
            return join_text([block.columns[theirs] for block in table.blocks([theirs], [theirs])])
    return None


def _add_test_table(dataset: Dataset, source: str, roles: Roles, data: DataSettings) -> None:
    schema, train = dataset.schema, dataset.train
    extras = {role: name for role, name in roles.special.items() if role not in ("target", "id")}
    replay = Replay.of(schema, *_test_table(data), "data.test_sheet", also=list(extras.values()))
    if replay.table.source == source:
        raise InputError(f"The test table, {source}, is the training table itself.")
    block = replay.read()
    x, targets = replay.encode(block)
    _fill_absent(block, extras, train)
    sample = _bare_sample(schema, block, targets, roles, data)
    sample = replace(sample, group=_groups(block, roles, slice(None)))
    whole, is_scored = Part(sample, _spelled(schema, block, roles)), ~np.isnan(targets)
    dataset.notes.append(replay.table.describe(block.rows))
    dataset.warnings += replay.warnings
    if data.group != NO_GROUP and schema.task != "anomaly" and is_scored.any():
        seen = SeenRows.of(train.x, train.y)
        matches = seen.matches(x, targets)
        if seen.are_copies(count := int(matches.sum()), int(is_scored.sum())):
            is_scored &= ~matches
            dataset.left_out["seen"] = count
            dataset.warnings.append(not_scored(count, "the test table"))

    for name, rows in (("test", is_scored), ("unlabelled", ~is_scored)):
        if rows.any():
            dataset.parts[name] = _with_features(whole.take(rows), x[rows])


def _fill_absent(block: Block, extras: dict[str, str], train: Sample) -> None:
    """A test table may lack the weight, group or time: its rows weigh 1, stand alone, come last."""
    defaults: dict[str, Cells] = {
        "weight": np.ones(block.rows),
        "group": Text(np.full(block.rows, -1), []),
        "time": np.full(block.rows, 0.0 if train.time is None else train.time.max()),
    }
    for role, name in extras.items():
        block.columns.setdefault(name, defaults[role])
