"""What rows carry besides their features: targets, weights, times, groups and spellings."""

from dataclasses import replace
from typing import Any

import numpy as np

from rfcli.arrays import Array, Bools, Floats, Ints
from rfcli.data.parts import Part
from rfcli.data.roles import Roles, group_codes, read_times, read_weights
from rfcli.data.sample import Sample
from rfcli.data.schema import Schema
from rfcli.data.seen import SeenRows
from rfcli.data.settings import DataSettings
from rfcli.data.targets import as_y
from rfcli.io.cells import Block, Cells, as_text


def bare_sample(
    schema: Schema, block: Block, targets: Floats, roles: Roles, data: DataSettings
) -> Sample:
    """Every row with all but its group and features, which cannot be learned before the split."""
    labelled, per_row = ~np.isnan(targets), dict[str, Any](row=block.row_numbers)
    if name := roles.special.get("weight"):
        per_row["weight"] = read_weights(block, name, labelled)
    if name := roles.special.get("time"):
        per_row["time"] = read_times(block, name, labelled, data.dates)

    return schema.sample(np.empty((block.rows, 0)), as_y(schema, targets), **per_row)


def groups_of(block: Block, roles: Roles, rows: Array | slice) -> Ints | None:
    name = roles.special.get("group")
    return None if name is None else group_codes(as_text(block.columns[name]))[rows]


def spelled(schema: Schema, block: Block, roles: Roles) -> dict[str, Cells]:
    categories = [column.name for column in schema.columns if column.kind == "category"]
    names = [*schema.identifiers, *categories, roles.special.get("group")]
    return {name: block.columns[name] for name in names if name in block.columns}


def with_features(part: Part, x: Floats) -> Part:
    return Part(replace(part.sample, x=x), part.cells)


def in_known_group(seen: SeenRows, block: Block) -> Bools:
    if seen.group is None or seen.group not in block.columns:
        return np.zeros(block.rows, bool)
    text = as_text(block.columns[seen.group])
    return text.spread(seen.has_members(text.values), False).astype(bool)
