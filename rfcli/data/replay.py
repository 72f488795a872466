"""Reading a new table the way the training table was read."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd

from rfcli.arrays import Floats
from rfcli.data.cleaning import clean
from rfcli.data.encoding import Unseen, encode_block, find_features
from rfcli.data.joining import Lookup
from rfcli.data.names import find_name, match_names
from rfcli.data.reading import Expected, open_table
from rfcli.data.schema import Schema
from rfcli.data.settings import DataSettings
from rfcli.data.table import Table
from rfcli.data.targets import encode_target
from rfcli.errors import InputError
from rfcli.io.cells import Block
from rfcli.text import listing
from rfcli.words import Message, message


@dataclass
class Replay:
    schema: Schema
    table: Table
    theirs: dict[str, str]
    """The table's name for each column that is read."""
    identifiers: list[str]
    lookups: list[Lookup]
    """The joins that bring columns which the table lacks."""
    unseen: Unseen = field(default_factory=Unseen)
    filled: set[str] = field(default_factory=set)
    """The features that have had a value in some row."""

    @classmethod
    def of(
        cls,
        schema: Schema,
        path: Path | pd.DataFrame,
        options: DataSettings,
        sheet_option: str,
        also: Sequence[str] = (),
        trained_on: DataSettings | None = None,
    ) -> "Replay":
        """`options` describe this file. Columns in `also` are read where the table has them."""
        if options.dates:
            columns = tuple(replace(column, order=options.dates) for column in schema.columns)
            schema = replace(schema, columns=columns)
        if schema.unnamed_columns and options.header == "auto":
            options = options.model_copy(update={"header": "none"})
        features = [column.name for column in schema.columns]
        table = _open(
            path, options, Expected(features, False, schema.decimal, sheet_option), trained_on
        )
        if options.header == "none":
            table.names = _names_by_position(schema, table)
        named = [find_name(options.id, table.names, "data.id")] if options.id else []
        of_target = [schema.target, *(getattr(schema, key) for key in schema.task.companion_keys)]
        optional = [*schema.identifiers, *also, *filter(None, of_target)]
        lookups, names = _needed_joins(features, table.names, trained_on)
        theirs = find_features(schema.columns, names, table.source)
        spare = sorted({*names} - {*theirs.values()})
        theirs |= match_names(optional, spare) | {name: name for name in named}
        identifiers = [name for name in [*named, *schema.identifiers] if name in theirs]
        once_each = {theirs[name]: name for name in identifiers}
        return cls(schema, table, theirs, list(once_each.values()), lookups)

    def read(self) -> Block:
        return self._prepared(self.table.read(self._text, wanted=self.theirs.values()))

    def blocks(self) -> Iterator[Block]:
        return map(self._prepared, self.table.blocks(self._text))

    def notes(self, rows: int) -> list[Message]:
        return [self.table.describe(rows), *(lookup.describe() for lookup in self.lookups)]

    def _prepared(self, block: Block) -> Block:
        for lookup in self.lookups:
            block = lookup.added_to(block)
        columns = {name: block.columns[theirs] for name, theirs in self.theirs.items()}
        return clean(replace(block, columns=columns), self.schema.cleaning, self.schema.target)

    @property
    def _text(self) -> set[str]:
        numbers = {column.name for column in self.schema.columns if column.kind == "number"}
        if not self.schema.task.has_labels and self.schema.target:
            numbers.add(self.schema.target)
        numbers -= {*self.identifiers}
        text = {theirs for name, theirs in self.theirs.items() if name not in numbers}
        keys = [key for lookup in self.lookups for key in lookup.join.keys]
        return text | {*match_names(keys, self.table.names).values()}

    def encode(self, block: Block) -> tuple[Floats, Floats]:
        """The features, and the targets with NaN where there is none."""
        x = encode_block(self.schema.columns, block, self.unseen)
        self.filled.update(compress(self.schema.features, np.asarray(~np.isnan(x).all(axis=0))))
        return x, encode_target(self.schema, block, self.unseen)

    @property
    def warnings(self) -> list[Message]:
        warnings = self.unseen.warnings(self.schema.target)
        known = self.filled | self.unseen.cells.keys()
        if blank := [
            column.name for column in self.schema.columns if known.isdisjoint(column.features)
        ]:
            warnings.append(message("column.all_blank", names=listing(blank)))
        return warnings


def _open(
    path: Path | pd.DataFrame,
    options: DataSettings,
    expected: Expected,
    trained_on: DataSettings | None,
) -> Table:
    """After a transposed training table, a new one may lie either way."""
    if trained_on and trained_on.transpose:
        with suppress(InputError):
            table = open_table(path, options.model_copy(update={"transpose": True}), expected)
            if match_names(expected.columns, table.names):
                return table
        options = options.model_copy(update={"transpose": False})
    return open_table(path, options, expected)


def _needed_joins(
    features: list[str], names: list[str], trained_on: DataSettings | None
) -> tuple[list[Lookup], list[str]]:
    """The training table's joins, while features lack and the key is there; and all the names."""
    lookups = []
    for number, join in enumerate(trained_on.join if trained_on else ()):
        is_lacking = len(match_names(features, names)) < len(features)
        if is_lacking and len(match_names(join.keys, names)) == len(join.keys):
            assert trained_on is not None and trained_on.path is not None
            lookups.append(Lookup.of(join, number, trained_on.path))
            names = [*names, *lookups[-1].added_names(names).values()]
    return lookups, names


def _names_by_position(schema: Schema, table: Table) -> list[str]:
    """A table with no header has the training table's columns, with or without the target."""
    names = [f"column{position + 1}" for position in range(schema.unnamed_columns)]
    if len(table.names) == len(names) - 1:
        names = [name for name in names if name != schema.target]
    if len(table.names) != len(names):
        raise InputError.of("layout.by_position", source=table.source, count=len(table.names))
    return names
