"""The formats that name their own columns: Parquet, Stata, SPSS and ARFF."""

import csv
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import pandas as pd

from rfcli.errors import InputError
from rfcli.io.cells import Cells, cell_text, cells_of
from rfcli.io.grid import BLOCK_CELLS, Extent, Grid, Record, RowGrid, unreadable_as
from rfcli.io.limits import MAX_UNPACKED_BYTES, check_unpacked
from rfcli.io.stream import File, encoding_of


@dataclass(kw_only=True)
class FrameGrid(Grid):
    names: list[str]
    count: int
    frames: Callable[[int], Iterable[pd.DataFrame]]
    """The rows, so many at a time or more."""
    has_spacers: bool = False

    def records(self) -> Iterator[Record]:
        yield Record(1, self.names)
        rows = (row for frame in self.frames(self.count) for row in frame.itertuples(index=False))
        for line, row in enumerate(rows, 2):
            yield Record(line, ["" if pd.isna(cell) else cell_text(cell) for cell in row])

    def estimated_rows(self) -> int:
        return self.count

    def parts(self, extent: Extent, text: Collection[int], whole: bool) -> Iterator[list[Cells]]:
        with unreadable_as(self.source, self.form):
            for frame in self.frames(self.count if whole else BLOCK_CELLS // extent.width + 1):
                yield [cells_of(series) for _, series in frame.items()]


def _parquet(file: File) -> Grid:
    parquet = _library("pyarrow.parquet", file, "Parquet", "parquet")
    with unreadable_as(file.source, "Parquet"):
        table = parquet.ParquetFile(file.path or file.open(), pre_buffer=False, buffer_size=2**20)
        names = [name for name in table.schema_arrow.names if not name.startswith("__index_level_")]
        groups = map(table.metadata.row_group, range(table.num_row_groups))
        size, count = sum(group.total_byte_size for group in groups), table.metadata.num_rows

    def frames(rows: int) -> Iterator[pd.DataFrame]:
        check_unpacked(file.source, size * (rows >= count), MAX_UNPACKED_BYTES)
        for batch in (
            [table.read(names)] if rows >= count else table.iter_batches(rows, None, names)
        ):
            yield batch.to_pandas(ignore_metadata=True, integer_object_nulls=True)

    return FrameGrid(source=file.source, form="Parquet", names=names, count=count, frames=frames)


def _stata(file: File) -> Grid:
    with unreadable_as(file.source, "Stata"), file.open() as stream:
        return grid_of_frame(file.source, "Stata", pd.read_stata(stream))


def _spss(file: File) -> Grid:
    pyreadstat = _library("pyreadstat", file, "SPSS", "spss")
    with unreadable_as(file.source, "SPSS"), file.open() as stream:
        return grid_of_frame(
            file.source, "SPSS", pyreadstat.read_sav(stream, apply_value_formats=True)[0]
        )


def grid_of_frame(source: str, form: str, frame: pd.DataFrame) -> Grid:
    names = list(map(str, frame.columns))
    return FrameGrid(
        source=source, form=form, names=names, count=len(frame), frames=lambda _: [frame]
    )


def _arff(file: File) -> Grid:
    with file.text(encoding_of(file, None)) as text:
        lines = [line.strip() for line in text if line.strip()[:1] not in ("", "%")]
        data = next((at for at, line in enumerate(lines) if line.lower() == "@data"), len(lines))
        declared = (
            re.match(r"""(?i)@attribute\s+(?:(['"])(.*?)\1|(\S+))""", s) for s in lines[:data]
        )
        names = [found[2] or found[3] for found in declared if found]
        quote = '"' if any('"' in line and "'" not in line for line in lines[data:]) else "'"
        cells = csv.reader(
            lines[data + 1 :], quotechar=quote, escapechar="\\", skipinitialspace=True
        )
        rows = [[None if cell == "?" else cell for cell in row] for row in cells]
    if bad := next((at for at, row in enumerate(rows, 1) if len(row) != len(names)), None):
        raise InputError.of("file.arff", source=file.source, row=bad, count=len(names))
    return RowGrid(source=file.source, form="ARFF", names=names, rows=rows)


def _library(module: str, file: File, form: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise InputError.of("file.extra", source=file.source, form=form, extra=extra) from None


READERS: dict[bytes, Callable[[File], Grid]] = {
    rb"PAR1": _parquet,
    rb"<stata_dta>|[\x69-\x73][\x01\x02]\x01": _stata,
    rb"\$FL[23]": _spss,
    rb"(?i)(?:\xef\xbb\xbf)?(?:\s|%.*+)*+@relation\s": _arff,
}
"""By the pattern of a file's first bytes."""
