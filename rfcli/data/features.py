"""Choosing a table's features and gathering them into arrays."""

from dataclasses import dataclass, field

import numpy as np

from rfcli.arrays import Floats, Ints
from rfcli.data.cells import Block, Cells, Text
from rfcli.data.encoding import features_of
from rfcli.data.inference import Typed, infer
from rfcli.data.layout import check_names
from rfcli.data.names import quoted
from rfcli.data.parts import Summary
from rfcli.data.roles import Roles
from rfcli.data.screening import (
    is_named_identifier,
    named_like_identifier,
    screen_table,
    screen_training,
)
from rfcli.data.settings import DateOrder
from rfcli.errors import InputError


@dataclass
class Features:
    chosen: list[Typed] = field(default_factory=list)
    summaries: list[Summary] = field(default_factory=list)
    """One for each column of the table."""

    @classmethod
    def choose(
        cls, block: Block, roles: Roles, train: Ints, labelled: Ints, order: DateOrder | None
    ) -> "Features":
        features = cls()
        for name in block.columns:
            summary, cells = features._judge(block, name, roles, train, order)
            if (summary.type, summary.role) != ("number", "feature"):
                summary = summary.counting(cells[labelled])
            features.summaries.append(summary)
        if not features.chosen:
            raise InputError(f"{block.source} has no column to learn from. {features.left_out()}")
        names = [name for typed in features.chosen for name in typed.column.features]
        check_names(block.source, names)
        return features

    def _judge(
        self, block: Block, name: str, roles: Roles, train: Ints, order: DateOrder | None
    ) -> tuple[Summary, Cells]:
        cells = block.columns[name]
        raw_type = "text" if isinstance(cells, Text) else "number"
        if role := roles.of_column(name):
            return Summary(name, raw_type, role), cells
        if name in roles.dropped:
            return Summary(name, raw_type, "unused", reason="dropped"), cells
        if name not in roles.kept and is_named_identifier(name, cells):
            return Summary(name, "text", "id", reason="identifier: by its name"), cells
        typed = infer(block, name, roles.forced.get(name), order)
        kind: str = typed.column.kind
        if name not in roles.kept and (verdict := screen_table(typed)):
            return Summary(
                name, kind.replace("category", "text"), verdict[0], reason=verdict[1]
            ), cells
        typed = typed.learned_on(train)
        if verdict := screen_training(typed, train):
            return Summary(name, kind, verdict[0], reason=verdict[1]), typed.cells
        self.chosen.append(typed)
        return Summary(name, kind, "feature", reason=_how_read(typed)), typed.cells

    def identifiers(self, given: str | None) -> tuple[str, ...]:
        """The one that was given comes first, then those that are called like one."""
        found = [row.column for row in self.summaries if row.role == "id"]
        return tuple(
            sorted(found, key=lambda name: (name != given, not named_like_identifier(name)))
        )

    def left_out(self) -> str:
        """A sentence on the columns that were left out unasked, if any."""
        rows = [
            r for r in self.summaries if r.role != "feature" and r.reason not in ("", "dropped")
        ]
        reasons = [f"{quoted(row.column)} ({row.reason})" for row in rows[:12]]
        if len(rows) > 12:
            reasons.append(f"and {len(rows) - 12:,} more that `rf data` lists")
        advisable = any(row.role == "id" or row.type == "text" for row in rows)
        advice = " To use a column anyway, list it under data.keep." if advisable else ""
        return f"Left out: {', '.join(reasons)}.{advice}" if rows else ""

    def drain(self, parts: list[Ints]) -> list[Floats]:
        """The features of each set of rows. Columns are let go once copied, to spare memory."""
        width = sum(len(typed.column.features) for typed in self.chosen)
        arrays = [np.empty((len(rows), width), order="F") for rows in parts]
        while self.chosen:
            typed = self.chosen.pop()
            for values in reversed(features_of(typed.column, typed.values(slice(None)))):
                width -= 1
                for x, rows in zip(arrays, parts, strict=True):
                    values.take(rows, out=x[:, width], mode="wrap")
        return arrays


def _how_read(typed: Typed) -> str:
    column = typed.column
    if column.kind == "date":
        order = f"{column.order.replace('_', ' ')}; " if column.order else ""
        return order + "gives " + ", ".join(["day number", *column.parts])
    if column.unit == "%":
        return "percent, as a share of 1"
    return f"in {column.unit}" if column.unit else ""
