"""Features that would flatter a score: one that gives the target away, or that names a subject."""

from typing import Any

import numpy as np

from rfcli.data.sample import Sample
from rfcli.data.schema import Schema
from rfcli.data.single_features import SortedColumns
from rfcli.randomness import stream

GIVES_AWAY = 0.97
FIXES_TARGET = 0.5
MANY_LEVELS = 10
_NAMED = 3
_CELLS, _FEWEST_ROWS = 500_000, 200


def find_suspects(sample: Sample, schema: Schema, may_be_grouped: bool) -> dict[str, Any]:
    """By feature, the share of the target's variance that it explains; the largest few."""
    if sample.task == "anomaly":
        return {"giveaways": {}, "subjects": {}}
    names = schema.features
    is_class, is_category = sample.task == "classification", sample.levels > 0
    # One row of each group, or whatever is constant within groups would seem to fix the target.
    rows = np.arange(len(sample))
    if sample.group is not None:
        rows = np.unique(sample.group, return_index=True)[1]
    most = max(_FEWEST_ROWS, _CELLS // len(names) // max(1, len(sample.classes) // 4))
    rows = rows if len(rows) <= most else stream(0, "suspects").choice(rows, most, replace=False)
    columns = SortedColumns(sample.x[rows], sample.y[rows], is_class)
    alone = columns.alone(is_category)
    by_level = columns.explained(np.full(len(names), len(rows)))
    # A measurement's neighbouring values are alike; those of a code are not.
    is_code = is_category | (columns.explained(columns.levels // 4 + 1) < by_level / 2)
    noise = np.sqrt(2 * columns.levels / len(rows) / np.maximum(len(rows) - columns.levels, 1))
    fixes = (
        is_code
        & (columns.levels >= MANY_LEVELS)
        & (by_level >= np.maximum(FIXES_TARGET, 4 * noise))
    )

    def largest(shares: np.ndarray, is_suspect: np.ndarray) -> dict[str, float]:
        found = sorted(np.flatnonzero(is_suspect).tolist(), key=lambda at: -shares[at])
        found = [at for at in found if names[at] not in (*schema.date_parts, *schema.identifiers)]
        return {names[at]: round(float(shares[at]), 4) for at in found[:_NAMED]}

    return {
        "giveaways": largest(alone, alone >= GIVES_AWAY),
        "subjects": largest(by_level, fixes & may_be_grouped),
    }
