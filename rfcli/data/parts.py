"""The rows of an experiment, split and encoded, with the record of how they were read."""

import hashlib
import json
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rfcli.arrays import Array
from rfcli.data.encoding import level_codes
from rfcli.data.grouping import with_copies_together
from rfcli.data.inference import learn_levels
from rfcli.data.roles import group_codes
from rfcli.data.sample import Sample
from rfcli.data.schema import Schema, format_dates
from rfcli.data.seen import SeenRows
from rfcli.data.suspects import find_suspects
from rfcli.io.cells import Cells, Text, as_text, join_text
from rfcli.io.writing import beside
from rfcli.words import Message


@dataclass(frozen=True)
class Part:
    """Some rows, with the cells that their arrays do not tell: identifiers, levels, groups."""

    sample: Sample
    cells: dict[str, Cells] = field(default_factory=dict)

    def take(self, rows: Array) -> "Part":
        return Part(self.sample.take(rows), {n: cells[rows] for n, cells in self.cells.items()})


class ColumnSummary(NamedTuple):
    """A row of columns.csv. A number that is a feature is counted only when asked for."""

    column: str
    type: str
    role: str
    missing: int | None = None
    distinct: int | None = None
    reason: str = ""

    def counting(self, cells: Cells) -> "ColumnSummary":
        if isinstance(cells, Text):
            missing, distinct = np.sum(cells.codes < 0), int(np.count_nonzero(cells.counts))
        else:
            missing, distinct = np.isnan(cells).sum(), len(np.unique(cells[~np.isnan(cells)]))
        kind = self.type if distinct else "blank"
        return self._replace(type=kind, missing=int(missing), distinct=int(distinct))


@dataclass
class Dataset:
    schema: Schema
    parts: dict[str, Part]
    """`train`, and where they have rows, `test` and `unlabelled`."""
    summaries: list[ColumnSummary]
    notes: list[Message]
    warnings: list[Message]
    has_test_table: bool = False

    left_out: dict[str, int] = field(default_factory=dict)
    """How many of the rows read are not used, by reason."""
    group: str | None = None
    """The column whose rows are kept together."""
    copies: int = 0
    """How many rows repeat an earlier one, and are kept with it."""
    joins: list[dict[str, Any]] = field(default_factory=list)
    """For each, the other table and how many rows matched."""

    @property
    def train(self) -> Sample:
        return self.parts["train"].sample

    @property
    def test(self) -> Sample | None:
        return self.parts["test"].sample if "test" in self.parts else None

    @property
    def unlabelled(self) -> Sample | None:
        """The rows of the test table that are not scored: with no target, or seen in training."""
        return self.parts["unlabelled"].sample if "unlabelled" in self.parts else None

    @cached_property
    def columns(self) -> pd.DataFrame:
        position = {name: at for at, name in enumerate(self.schema.features)}
        samples = [part.sample for part in self._labelled[: 1 if self.has_test_table else 2]]
        return pd.DataFrame(
            summary
            if summary.missing is not None
            else summary.counting(
                np.concatenate([s.x[:, position[summary.column]] for s in samples])
            )
            for summary in self.summaries
        )

    @cached_property
    def hash(self) -> str:
        """Of the values as read, so the same table in another format has the same hash."""
        schema = self.schema
        digest = hashlib.sha256(
            json.dumps([schema.features, schema.level_names, schema.classes]).encode()
        )
        for sample in (part.sample for part in self.parts.values()):
            for values in (*sample.x.T, sample.truth, sample.weight, sample.group, sample.time):
                if values is not None:
                    digest.update(np.where(np.isnan(values), np.nan, values + 0.0).data)
        return digest.hexdigest()

    @cached_property
    def suspects(self) -> dict[str, Any]:
        may_be_grouped = self.group is None and self.train.time is None
        return find_suspects(self.train, self.schema, may_be_grouped)

    def seen(self, sample: Sample) -> SeenRows:
        """Of `train`, or of all the labelled rows."""
        parts = self._labelled[: 1 if sample is self.train else 2]
        texts = [as_text(part.cells[self.group]).present() for part in parts] if self.group else []
        members = (value for text in texts for value in text.values)
        return SeenRows.of(sample.x, sample.y, self.group, members)

    def ids(self, sample: Sample) -> pd.DataFrame:
        """The identifier columns of `train`, `test` or `unlabelled`."""
        cells = self._part_of(sample).cells
        columns = {n: as_text(cells[n]).strings() for n in self.schema.identifiers if n in cells}
        return pd.DataFrame(columns, index=pd.RangeIndex(len(sample)))

    def frame(self, sample: Sample) -> pd.DataFrame:
        """`train` or `test` with names and levels in place of positions and codes."""
        schema, cells = self.schema, self._part_of(sample).cells
        ids = self.ids(sample)
        columns: dict[str, Any] = {name: ids[name] for name in ids if name not in schema.features}  # type: ignore[misc]
        for key, codes in schema.task.companions(sample.truth).items():
            columns[getattr(schema, key)] = codes.astype(int)
        for name, kind, values in zip(schema.features, schema.kinds, sample.x.T, strict=True):
            if kind == "category":
                columns[name] = as_text(cells[name]).strings()
            else:
                columns[name] = format_dates(values) if kind == "date" else values
        if schema.target is not None:
            labels = np.array(schema.classes, dtype=object)
            columns[schema.target] = labels[sample.y] if schema.classes else sample.observed
        return beside(pd.DataFrame({"row": sample.row}), pd.DataFrame(columns, copy=False))

    def all_labelled(self) -> tuple[Schema, Sample]:
        """The training and test rows as one sample, with the levels of both."""
        if self.test is None:
            return self.schema, self.train
        train, test = self._labelled
        arrays = {
            name: np.concatenate([values, getattr(test.sample, name)])
            for name in ("x", "truth", "weight", "time", "row")
            if (values := getattr(train.sample, name)) is not None
        }
        if self.group is not None:
            texts = [part.cells[self.group] for part in (train, test)]
            arrays["group"] = group_codes(join_text(texts))
        columns = list(self.schema.columns)
        for at, column in enumerate(columns):
            if column.kind == "category":
                text = join_text([train.cells[column.name], test.cells[column.name]])
                columns[at] = replace(column, levels=learn_levels(text))
                position = self.schema.features.index(column.name)
                arrays["x"][:, position] = level_codes(text, columns[at].levels)
        schema = replace(self.schema, columns=tuple(columns))
        sample = schema.sample(**arrays)
        return schema, with_copies_together(sample, sample.x.T)[0] if self.copies else sample

    @property
    def _labelled(self) -> list[Part]:
        return [part for name, part in self.parts.items() if name != "unlabelled"]

    def _part_of(self, sample: Sample) -> Part:
        return next(part for part in self.parts.values() if part.sample is sample)
