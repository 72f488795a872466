"""From the settings to a dataset: read or generate, split, and learn from the training rows."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from rfcli.arrays import Ints
from rfcli.data.features import Features
from rfcli.data.folds import USUAL_FOLDS, possible_folds
from rfcli.data.generators import generate
from rfcli.data.grouping import Grouping, settle_group, with_copies_together
from rfcli.data.holdout_table import add_test_table, column_of_test_table
from rfcli.data.inference import limits_note
from rfcli.data.parts import ColumnSummary, Dataset, Part
from rfcli.data.preparing import Prepared, prepare
from rfcli.data.roles import Roles
from rfcli.data.rows import bare_sample, groups_of, spelled, with_features
from rfcli.data.sample import Sample
from rfcli.data.schema import Schema
from rfcli.data.settings import NO_GROUP, DataSettings, SplitSettings
from rfcli.data.splits import holdout
from rfcli.data.targets import Target, learn_target, with_positive_class
from rfcli.errors import InputError
from rfcli.io.cells import Block
from rfcli.task import ANOMALY
from rfcli.words import message


def load_dataset(
    data: DataSettings,
    split: SplitSettings,
    need_target: bool = True,
    frame: pd.DataFrame | None = None,
    unsplit_rows: int = 0,
) -> Dataset:
    """Generate or read the data. Without `need_target`, a table may have none.

    A `frame` is read in place of `data.path`. A table of up to `unsplit_rows` is not split.
    """
    if data.path is None:
        return _load_generated(data, split)
    prepared = prepare(data, need_target, frame)
    dataset, roles = _load_table(prepared, data, split, unsplit_rows)
    if dataset.has_test_table:
        add_test_table(dataset, prepared.table.source, roles, data)
    return dataset


def _load_generated(data: DataSettings, split: SplitSettings) -> Dataset:
    schema, sample = generate(data)
    assert schema.target is not None
    parts = {name: Part(sample.take(rows)) for name, rows in _split(sample, split).items()}
    summaries = [ColumnSummary(name, "number", "feature") for name in schema.features]
    kind = "category" if schema.classes else "number"
    summaries.append(ColumnSummary(schema.target, kind, "target").counting(sample.y))
    name = data.generator or "rectangle"
    note = message("generator.made", rows=data.rows, name=name, task=schema.task)
    return Dataset(schema, parts, summaries, [with_positive_class(note, schema)], [])


def _load_table(
    prepared: Prepared, data: DataSettings, split: SplitSettings, unsplit_rows: int
) -> tuple[Dataset, Roles]:
    block, roles, table = prepared.block, prepared.roles, prepared.table
    target = _target(block, roles, data)
    has_test_table, has_target = bool(data.test_path or data.test_sheet), ~np.isnan(target.values)
    labelled = slice(None) if has_target.all() else has_target
    sample = bare_sample(target.schema, block, target.values, roles, data).take(labelled)
    grouping, copies = Grouping(roles), 0
    if data.group != NO_GROUP and sample.task.is_supervised:
        grouping = settle_group(
            block, roles, prepared.keys, sample, partial(column_of_test_table, data)
        )
    roles, features = grouping.roles, Features.of(block, grouping.roles, data.dates, target)
    sample = replace(sample, group=groups_of(block, roles, labelled))
    if data.group != NO_GROUP and features.chosen:
        sample, copies = with_copies_together(sample, features.columns(labelled))

    is_whole = has_test_table or data.target is None
    is_whole |= len(sample) <= unsplit_rows and possible_folds(sample) >= USUAL_FOLDS
    at = {"train": np.arange(len(sample))} if is_whole else _split(sample, split)
    rows = {name: np.flatnonzero(has_target)[own] for name, own in at.items()}
    if sample.weight is not None and not sample.weight[at["train"]].any():
        raise InputError.of("prepare.no_weight", source=block.source)
    reasons = {
        "where": prepared.rows_read - block.rows,
        "no_target": block.rows - len(sample),
        "late": len(sample) - sum(map(len, at.values())),
    }
    left_out = {reason: count for reason, count in reasons.items() if count}
    features.learn(block.source, rows["train"], has_every_row=left_out.keys() <= {"where"})
    limits = limits_note(features.chosen)
    schema = replace(
        target.schema,
        columns=tuple(typed.column for typed in features.chosen),
        identifiers=features.identifiers(roles),
        decimal="," if table.decimal == "," else ".",
        cleaning=prepared.cleaning,
        unnamed_columns=len(table.names) if data.header == "none" else 0,
    )
    cells = {name: own[labelled] for name, own in spelled(schema, block, roles).items()}
    whole = Part(replace(sample, levels=schema.level_counts), cells)
    block.columns.clear()
    parts = {
        name: with_features(whole.take(at[name]), x)
        for name, x in zip(rows, features.drain(list(rows.values())), strict=True)
    }
    notes = [*prepared.notes, *target.notes, features.left_out(), limits, grouping.note]
    notes += [message("grouping.copies", count=copies)] if copies else []
    lost = [message(f"dropped.{why}", count=n) for why, n in left_out.items() if why != "where"]
    joins = [
        {"table": own.name.replace(", sheet ", " "), "matched": own.matched}
        for own in prepared.lookups
    ]
    dataset = Dataset(
        schema, parts, [_retyped(summary, schema) for summary in features.summaries],
        list(filter(None, notes)), [*target.warnings, *lost],
        has_test_table, left_out, roles.special.get("group"), copies, joins,
    )  # fmt: skip
    return dataset, roles


def _target(block: Block, roles: Roles, data: DataSettings) -> Target:
    name = roles.special.get("target")
    if name is None:
        return Target(Schema((), task=ANOMALY), np.zeros(block.rows), [], [])
    target = learn_target(block, name, data, roles.forced.get(name) == "category")
    block.columns[name] = target.schema.task.observed(target.values)
    return target


def _split(sample: Sample, split: SplitSettings) -> dict[str, Ints]:
    test = 0 if split.folds else split.test
    train_rows, test_rows = holdout(sample, test, split.seed, split.stratify, split.shuffle)
    return {"train": train_rows, "test": test_rows} if len(test_rows) else {"train": train_rows}


def _retyped(summary: ColumnSummary, schema: Schema) -> ColumnSummary:
    is_class = summary.role == "target" and schema.classes
    return summary._replace(type="category") if is_class else summary
