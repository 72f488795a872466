"""Parquet files, through the optional pyarrow."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rfcli.data.cells import Block, block_of
from rfcli.data.layout import check_names
from rfcli.data.limits import MAX_UNPACKED_BYTES, check_shape, check_unpacked
from rfcli.data.table import BLOCK_CELLS, Table, unreadable_as
from rfcli.errors import InputError


@dataclass(kw_only=True)
class ParquetTable(Table):
    file: Any

    def read(self, text: Collection[str], jobs: int) -> Block:
        metadata = self.file.metadata
        check_shape(self.source, self.estimated_rows, len(self.names))
        with unreadable_as(self.source, "a Parquet file"):
            groups = map(metadata.row_group, range(metadata.num_row_groups))
            size = sum(group.total_byte_size for group in groups)
            check_unpacked(self.source, size, MAX_UNPACKED_BYTES)
            return self._block(self.file.read(self.names, use_threads=jobs > 1), 1)

    def blocks(self, names: Collection[str], text: Collection[str]) -> Iterator[Block]:
        first_row = 1
        with unreadable_as(self.source, "a Parquet file"):
            for batch in self.file.iter_batches(BLOCK_CELLS // len(names) + 1, columns=list(names)):
                yield self._block(batch, first_row)
                first_row += batch.num_rows

    def _block(self, rows: Any, first_row: int) -> Block:
        frame = rows.to_pandas(ignore_metadata=True, integer_object_nulls=True)
        return replace(block_of(frame, self.source), first_row=first_row, decimal=self.decimal)


def open_parquet(path: Path, decimal: str) -> ParquetTable:
    try:
        from pyarrow import parquet
    except ImportError:
        raise InputError(
            f"{path} is a Parquet file. Install 'rfcli[parquet]' to read it."
        ) from None
    with unreadable_as(str(path), "a Parquet file"):
        file = parquet.ParquetFile(path, pre_buffer=False, buffer_size=2**20)
        names = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
    check_names(str(path), names)
    if not names or not file.metadata.num_rows:
        raise InputError(f"{path} has no data rows.")
    return ParquetTable(
        path=path,
        form="Parquet",
        names=names,
        estimated_rows=file.metadata.num_rows,
        decimal=decimal,
        file=file,
    )
