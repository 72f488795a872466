"""Reading a new table the way the training table was read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path

import numpy as np

from rfcli.arrays import Floats
from rfcli.data.cells import Block
from rfcli.data.encoding import Unseen, encode_block, find_features
from rfcli.data.names import find_name, listing, match_names
from rfcli.data.reading import open_table
from rfcli.data.schema import Schema
from rfcli.data.settings import DataSettings
from rfcli.data.table import Expected, Table
from rfcli.data.targets import encode_target
from rfcli.errors import InputError


@dataclass
class Replay:
    schema: Schema
    table: Table
    theirs: dict[str, str]
    """The table's name for each column that is read."""
    identifiers: list[str]
    unseen: Unseen = field(default_factory=Unseen)
    filled: set[str] = field(default_factory=set)
    """The features that have had a value in some row."""

    @classmethod
    def of(
        cls,
        schema: Schema,
        path: Path,
        options: DataSettings,
        sheet_option: str,
        also: Sequence[str] = (),
    ) -> "Replay":
        """`options` describe this file. Columns in `also` are read where the table has them."""
        if options.dates:
            columns = tuple(replace(column, order=options.dates) for column in schema.columns)
            schema = replace(schema, columns=columns)
        if schema.unnamed_columns and options.header == "auto":
            options = options.model_copy(update={"header": "none"})
        features = [column.name for column in schema.columns]
        expected = Expected(features, decimal=schema.decimal, sheet_option=sheet_option)
        table = open_table(path, options, expected)
        if options.header == "none":
            table.names = _names_by_position(schema, table)
        named = [find_name(options.id, table.names, "data.id")] if options.id else []
        optional = [*schema.identifiers, *also, *filter(None, [schema.target])]
        theirs = find_features(schema, table.names, table.source)
        spare = sorted({*table.names} - {*theirs.values()})
        theirs |= match_names(optional, spare) | {name: name for name in named}
        identifiers = [name for name in [*named, *schema.identifiers] if name in theirs]
        once_each = {theirs[name]: name for name in identifiers}
        return cls(schema, table, theirs, list(once_each.values()))

    def read(self) -> Block:
        return self._renamed(self.table.read(self._text, jobs=1))

    def blocks(self) -> Iterator[Block]:
        names = dict.fromkeys(self.theirs.values())
        return map(self._renamed, self.table.blocks(names, self._text))

    def _renamed(self, block: Block) -> Block:
        columns = {name: block.columns[theirs] for name, theirs in self.theirs.items()}
        return replace(block, columns=columns)

    @property
    def _text(self) -> set[str]:
        numbers = {column.name for column in self.schema.columns if column.kind == "number"}
        if self.schema.task == "regression" and self.schema.target:
            numbers.add(self.schema.target)
        numbers -= {*self.identifiers}
        return {theirs for name, theirs in self.theirs.items() if name not in numbers}

    def encode(self, block: Block) -> tuple[Floats, Floats]:
        """The features, and the targets with NaN where there is none."""
        x = encode_block(self.schema, block, self.unseen)
        self.filled.update(compress(self.schema.features, np.asarray(~np.isnan(x).all(axis=0))))
        return x, encode_target(self.schema, block, self.unseen)

    @property
    def warnings(self) -> list[str]:
        warnings = self.table.warnings + self.unseen.warnings(self.schema.target)
        known = self.filled | self.unseen.cells.keys()
        if blank := [column.name for column in self.schema.columns if column.name not in known]:
            warnings.append(f"Blank in every row of the new table: {listing(blank)}.")
        return warnings


def _names_by_position(schema: Schema, table: Table) -> list[str]:
    """A table with no header has the training table's columns, with or without the target."""
    names = [f"column{position + 1}" for position in range(schema.unnamed_columns)]
    if len(table.names) == len(names) - 1:
        names = [name for name in names if name != schema.target]
    if len(table.names) != len(names):
        raise InputError(
            f"{table.source}: without a header, its {len(table.names)} columns cannot be matched "
            "to the training table's. Give it the same columns, or a row of their names."
        )
    return names
