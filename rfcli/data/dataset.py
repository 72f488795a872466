"""From the settings to a dataset: read or generate, split, and learn from the training rows."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from rfcli.arrays import Floats, Ints
from rfcli.data.cells import Block, Cells, Text, as_text
from rfcli.data.features import Features
from rfcli.data.generators import generate
from rfcli.data.names import counted, listing, quoted
from rfcli.data.parts import Dataset, Part, Summary
from rfcli.data.reading import open_table
from rfcli.data.replay import Replay
from rfcli.data.roles import Roles, group_codes, read_times, read_weights
from rfcli.data.sample import Sample
from rfcli.data.schema import Schema
from rfcli.data.settings import DataSettings, SplitSettings
from rfcli.data.splits import holdout
from rfcli.data.table import Expected, Table
from rfcli.data.targets import Target, as_y, learn_target, may_be_classes
from rfcli.errors import InputError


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
    roles = Roles.of(data, table.names)
    dataset = _load_table(table, roles, data, split, jobs)
    if dataset.has_test_table:
        _add_test_table(dataset, table.source, data.test_path or data.path, roles, data)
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
    table: Table, roles: Roles, data: DataSettings, split: SplitSettings, jobs: int
) -> Dataset:
    block, target = _read(table, roles, data, jobs)
    has_test_table = bool(data.test_path or data.test_sheet)
    bare = _bare_sample(target.schema, block, target.values, roles, data)
    labelled = np.flatnonzero(~np.isnan(target.values))
    if has_test_table or data.target is None:
        rows: dict[str, Ints] = {"train": labelled}
    else:
        rows = {name: labelled[at] for name, at in _split(bare.take(labelled), split).items()}
    if bare.weight is not None and not bare.weight[rows["train"]].any():
        raise InputError(f"data.weight: every training row of {block.source} has weight 0.")
    features = Features.choose(block, roles, rows["train"], labelled, data.dates)
    schema = replace(
        target.schema,
        columns=tuple(typed.column for typed in features.chosen),
        identifiers=features.identifiers(roles.special.get("id")),
        decimal="," if table.decimal == "," else ".",
        unnamed_columns=len(table.names) if data.header == "none" else 0,
    )
    whole = Part(replace(bare, levels=schema.level_counts), _spelled(schema, block, roles))
    block.columns.clear()
    parts = {
        name: _with_features(whole.take(rows[name]), x)
        for name, x in zip(rows, features.drain(list(rows.values())), strict=True)
    }
    notes = [table.describe(block.rows), *target.notes, features.left_out()]
    warnings = [*table.warnings, *target.warnings, *_lost_rows(block.rows, len(labelled), rows)]
    summaries = [_retyped(summary, schema) for summary in features.summaries]
    return Dataset(schema, parts, summaries, list(filter(None, notes)), warnings, has_test_table)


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
    """Every row with all but its features, which cannot be learned before the split."""
    labelled, per_row = ~np.isnan(targets), dict[str, Any](row=block.row_numbers)
    if name := roles.special.get("weight"):
        per_row["weight"] = read_weights(block, name, labelled)
    if name := roles.special.get("time"):
        per_row["time"] = read_times(block, name, labelled, data.dates)
    if name := roles.special.get("group"):
        per_row["group"] = group_codes(as_text(block.columns[name]))
    return schema.sample(np.empty((block.rows, 0)), as_y(schema, targets), **per_row)


def _spelled(schema: Schema, block: Block, roles: Roles) -> dict[str, Cells]:
    categories = [column.name for column in schema.columns if column.kind == "category"]
    names = [*schema.identifiers, *categories, roles.special.get("group")]
    return {name: block.columns[name] for name in names if name in block.columns}


def _with_features(part: Part, x: Floats) -> Part:
    return Part(replace(part.sample, x=x), part.cells)


def _retyped(summary: Summary, schema: Schema) -> Summary:
    is_class = summary.role == "target" and schema.classes
    return summary._replace(type="category") if is_class else summary


def _lost_rows(total: int, labelled: int, rows: dict[str, Ints]) -> list[str]:
    reasons = {
        "with no target": total - labelled,
        "that are late but belong to a group with training rows": labelled
        - sum(map(len, rows.values())),
    }
    return [f"Dropped {counted(count, 'row')} {why}." for why, count in reasons.items() if count]


def _add_test_table(
    dataset: Dataset, source: str, path: Path, roles: Roles, data: DataSettings
) -> None:
    schema = dataset.schema
    options = data.model_copy(update={"sheet": data.test_sheet, "id": None})
    extras = {role: name for role, name in roles.special.items() if role not in ("target", "id")}
    replay = Replay.of(schema, path, options, "data.test_sheet", also=list(extras.values()))
    if replay.table.source == source:
        raise InputError(f"The test table, {source}, is the training table itself.")
    block = replay.read()
    x, targets = replay.encode(block)
    _fill_absent(block, extras, dataset.train)
    whole = Part(_bare_sample(schema, block, targets, roles, data), _spelled(schema, block, roles))
    for name, rows in (("test", ~np.isnan(targets)), ("unlabelled", np.isnan(targets))):
        if rows.any():
            dataset.parts[name] = _with_features(whole.take(rows), x[rows])
    dataset.notes.append(replay.table.describe(block.rows))
    dataset.warnings += replay.warnings


def _fill_absent(block: Block, extras: dict[str, str], train: Sample) -> None:
    """A test table may lack the weight, group or time: its rows weigh 1, stand alone, come last."""
    defaults: dict[str, Cells] = {
        "weight": np.ones(block.rows),
        "group": Text(np.full(block.rows, -1), []),
        "time": np.full(block.rows, 0.0 if train.time is None else train.time.max()),
    }
    for role, name in extras.items():
        block.columns.setdefault(name, defaults[role])
