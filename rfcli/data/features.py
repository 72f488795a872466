"""Choosing a table's features and gathering them into arrays."""

from dataclasses import dataclass, field, replace

import numpy as np

from rfcli.arrays import Floats, Ints
from rfcli.data.encoding import features_of
from rfcli.data.inference import Typed, infer
from rfcli.data.layout import check_names
from rfcli.data.parts import ColumnSummary
from rfcli.data.roles import Roles
from rfcli.data.screening import (
    check_not_sorted,
    is_named_identifier,
    named_like_identifier,
    screen_table,
    screen_training,
)
from rfcli.data.settings import DateOrder
from rfcli.data.targets import Target
from rfcli.errors import InputError
from rfcli.io.cells import Block, Text
from rfcli.words import Message, joined, message


@dataclass
class Features:
    chosen: list[Typed] = field(default_factory=list)
    summaries: list[ColumnSummary] = field(default_factory=list)
    """One for each column of the table."""

    @classmethod
    def of(cls, block: Block, roles: Roles, order: DateOrder | None, target: Target) -> "Features":
        """What can be told before the rows are split."""
        features = cls()
        for name in block.columns:
            features.summaries.append(features._judge(block, name, roles, order))
        is_class, is_alone = target.schema.task.predicts_classes, len(features.chosen) == 1
        for typed in features.chosen if target.schema.task.is_supervised else ():
            if not (roles.wants(typed.column.name) or roles.of_column(typed.column.name)):
                check_not_sorted(block.source, typed, target.values, is_class, is_alone)
        return features

    def _judge(
        self, block: Block, name: str, roles: Roles, order: DateOrder | None
    ) -> ColumnSummary:
        cells, role = block.columns[name], roles.of_column(name)
        raw_type = "text" if isinstance(cells, Text) else "number"
        if role and (role != "time" or name in roles.dropped):
            return ColumnSummary(name, raw_type, role).counting(cells)
        if name in roles.dropped:
            return ColumnSummary(name, raw_type, "unused", reason="dropped").counting(cells)
        if (
            roles.used
            and name not in roles.used
            and not role
            and not is_named_identifier(name, cells)
        ):
            return ColumnSummary(name, raw_type, "unused", reason="dropped").counting(cells)
        is_wanted = role or roles.wants(name)
        if not is_wanted and is_named_identifier(name, cells):
            return ColumnSummary(name, "text", "id", reason="identifier: by its name").counting(
                cells
            )
        typed = infer(block, name, roles.forced.get(name), order)
        kind: str = typed.column.kind
        if role == "time" and name not in roles.kept:
            if kind != "date":
                return ColumnSummary(name, kind, role).counting(cells)
            typed = replace(typed, column=replace(typed.column, calendar_only=True))
        if not is_wanted and (verdict := screen_table(typed)):
            kind = kind.replace("category", "text")
            return ColumnSummary(name, kind, verdict[0], reason=verdict[1]).counting(cells)
        self.chosen.append(typed)
        return ColumnSummary(name, kind, role or "feature")

    def columns(self, rows: Ints | slice) -> list[Floats]:
        """Each column's values, for comparing rows. A copy may have been given a later time."""
        timeless = (typed for typed in self.chosen if not typed.column.calendar_only)
        return [typed.learned_on(rows).values(rows) for typed in timeless]

    def learn(self, source: str, train: Ints, has_every_row: bool) -> None:
        """Learn levels and constancy from the training rows alone."""
        position = {summary.column: at for at, summary in enumerate(self.summaries)}
        candidates, self.chosen = self.chosen, []
        for typed in (candidate.learned_on(train) for candidate in candidates):
            summary = self.summaries[position[typed.column.name]]
            if verdict := screen_training(typed, train):
                summary = summary._replace(role=verdict[0], reason=verdict[1])
            elif typed.column.features:
                self.chosen.append(typed)
                summary = summary._replace(reason=_how_read(typed))
            if (summary.type, summary.role) != ("number", "feature") or not has_every_row:
                summary = summary.counting(typed.cells)
            self.summaries[position[typed.column.name]] = summary
        if not self.chosen:
            has_time = any(summary.role == "time" for summary in self.summaries)
            advice = self.left_out() or (message("column.keep_time") if has_time else "")
            raise InputError.of("column.none", source=source, advice=advice)
        check_names(source, [name for typed in self.chosen for name in typed.column.features])

    def identifiers(self, roles: Roles) -> tuple[str, ...]:
        """The one that was given comes first, then those that are called like one."""
        given = roles.special.get("id")
        found = [row.column for row in self.summaries if row.role == "id"]
        found.sort(key=lambda name: (name != given, not named_like_identifier(name)))
        return tuple(dict.fromkeys([*found, *roles.labels]))

    def left_out(self) -> Message | None:
        """A sentence on the columns that were left out unasked, if any."""
        rows = [
            r
            for r in self.summaries
            if r.role in ("id", "unused") and r.reason not in ("", "dropped")
        ]
        reasons = [message("column.why", name=row.column, why=row.reason) for row in rows[:12]]
        if len(rows) > 12:
            reasons.append(message("column.more", count=len(rows) - 12))
        advisable = any(row.role == "id" or row.type == "text" for row in rows)
        key = "column.left_out_keep" if advisable else "column.left_out"
        return message(key, columns=joined("join.comma", reasons)) if rows else None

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
        return order + "gives " + ", ".join(part or "day number" for part in column.sources)
    if column.unit == "%":
        return "percent, as a share of 1"
    return f"in {column.unit}" if column.unit else ""
