"""Writing tables that open correctly in pandas and in a spreadsheet, and reading them back."""

import codecs
import csv
import io
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from rfcli.errors import InputError
from rfcli.files import replacing
from rfcli.io.cells import as_text, cells_of

Append = Callable[[pd.DataFrame], None]

EXACT_FLOATS: dict[str, Any] = {}
"""Options of `read_csv`. Before pandas 3.1, its default can miss a number's last digits."""
if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1):
    EXACT_FLOATS["float_precision"] = "round_trip"

_BLOCK_CELLS = 500_000
_SHEET_ROWS = 2**20 - 1
_FORMULA = re.compile(r"'*(?![+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?\Z)[=+\-@\t\r].", re.DOTALL)
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,14}")
_NAME_COLUMNS = ("model", "feature", "class", "column", "output", "label", "level")


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    step = max(1, _BLOCK_CELLS // max(1, frame.shape[1]))
    with _csv_writer(path) as append:
        for start in range(0, max(len(frame), 1), step):
            append(frame.iloc[start : start + step])


def write_frame(frame: pd.DataFrame, path: Path) -> None:
    """A user's DataFrame, compressed, in the text that its cells are read as."""
    text = frame.copy(deep=False)
    for position, (_, column) in enumerate(frame.items()):
        if column.dtype.kind not in "biuf":
            text.isetitem(position, as_text(cells_of(column)).strings())
    options: Any = {"method": "gzip", "mtime": 0}
    text.to_csv(path, index=False, quoting=csv.QUOTE_NONNUMERIC, compression=options)


def table_writer(path: Path) -> AbstractContextManager[Append]:
    """Gives a function that appends rows. The file appears once the block has succeeded."""
    writers = {".csv": _csv_writer, ".xlsx": _workbook_writer}
    if path.suffix.lower() not in writers:
        raise InputError.of("file.suffix", path=path)
    return writers[path.suffix.lower()](path)


def beside(own: pd.DataFrame, theirs: pd.DataFrame, at: int | None = None) -> pd.DataFrame:
    """Our columns with the user's put in at position `at`, renamed where the names clash."""
    own = own.reset_index(drop=True)
    theirs = theirs.rename(columns=lambda name: f"{name} (column)" if name in own else name)
    at = own.shape[1] if at is None else at
    return pd.concat([own.iloc[:, :at], theirs.reset_index(drop=True), own.iloc[:, at:]], axis=1)


def read_csv(path: Path | bytes, rows: int | None = None) -> pd.DataFrame:
    """The inverse of `write_csv`. A column is numbers only if they print as its cells do."""
    options: dict[str, Any] = {"keep_default_na": False, "na_values": [""], "low_memory": False}

    def read(**own: Any) -> pd.DataFrame:
        return pd.read_csv(io.BytesIO(path) if isinstance(path, bytes) else path, **options, **own)

    head = read(dtype=object, nrows=200, na_filter=False)
    columns = zip(head, head.to_numpy().T.tolist(), strict=True)
    text = [name for name, cells in columns if name in _NAME_COLUMNS or not _are_floats(cells)]
    frame = read(dtype=dict.fromkeys(text, str), nrows=rows, **EXACT_FLOATS)
    for name in text:
        frame[name] = _restore(frame[name], may_be_numbers=name not in _NAME_COLUMNS)
    return frame.rename(columns=_unguard)


def as_read_back(frame: pd.DataFrame) -> pd.DataFrame:
    """With the types that it would have after `write_csv` and `read_csv`."""
    return read_csv(_csv_text(frame, header=True).encode(errors="replace"))


def _are_floats(cells: list[str]) -> bool:
    try:
        filled = list(filter(None, cells))
        return bool(filled) and all(repr(float(cell)) == cell != "nan" for cell in filled)
    except ValueError:
        return False


def _restore(cells: pd.Series, may_be_numbers: bool) -> pd.Series:
    distinct = cells.dropna().drop_duplicates()
    if may_be_numbers and all(map(_INTEGER.fullmatch, distinct.tolist())):
        return cells.astype(float if cells.hasnans else "int64")
    if may_be_numbers and _are_floats(distinct.tolist()):
        return cells.astype(float)
    return cells.map(_unguard, na_action="ignore") if distinct.str.startswith("'").any() else cells


def _guard(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _csv_text(frame: pd.DataFrame, header: bool) -> str:
    frame = frame.rename(columns=_guard)
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind == "O":
            guarded = [_guard(cell) for cell in frame.iloc[:, position].tolist()]
            frame.isetitem(position, pd.array(guarded, dtype=object))
    options: dict[str, Any] = {"index": False, "header": header, "lineterminator": "\n"}
    text: str = frame.to_csv(**options)
    # On Python 3.11 a lone carriage return goes unquoted, and would end its row.
    return frame.to_csv(quoting=csv.QUOTE_NONNUMERIC, **options) if "\r" in text else text


@contextmanager
def _csv_writer(path: Path) -> Iterator[Append]:
    with replacing(path) as scratch:
        is_ascii = True
        with scratch.open("wb") as file:

            def append(frame: pd.DataFrame) -> None:
                nonlocal is_ascii
                text = _csv_text(frame, header=file.tell() == 0)
                is_ascii &= text.isascii()
                file.write(text.encode(errors="replace"))

            yield append
        if not is_ascii:
            _mark_as_utf8(scratch)


def _mark_as_utf8(path: Path) -> None:
    """Excel needs the mark to read UTF-8. ASCII goes without, as some programs trip on it."""
    with replacing(path) as marked, marked.open("wb") as target, path.open("rb") as source:
        target.write(codecs.BOM_UTF8)
        shutil.copyfileobj(source, target)


@contextmanager
def _workbook_writer(path: Path) -> Iterator[Append]:
    from openpyxl import Workbook

    book = Workbook(write_only=True)
    sheet = book.create_sheet("Sheet1")
    rows = 0

    def append(frame: pd.DataFrame) -> None:
        nonlocal rows
        header = [] if rows else [tuple(frame.columns)]
        rows += len(frame)
        if rows > _SHEET_ROWS:
            raise InputError.of("file.full_sheet", path=path, limit=_SHEET_ROWS)
        columns = (_whole_numbers(column.tolist()) for _, column in frame.items())
        for record in [*header, *zip(*columns, strict=True)]:
            sheet.append([_sheet_cell(sheet, value) for value in record])

    with replacing(path) as scratch:
        try:
            yield append
        finally:
            sheet.close()
        book.save(scratch)


def _whole_numbers(cells: list[Any]) -> list[Any]:
    """Labels such as 7 become numbers, unless a 007 beside them shows that they are codes."""
    if all(_INTEGER.fullmatch(cell) for cell in cells if isinstance(cell, str)):
        return [int(cell) if isinstance(cell, str) else cell for cell in cells]
    return cells


def _sheet_cell(sheet: Any, value: Any) -> Any:
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    if not isinstance(value, str):
        return None if pd.isna(value) else value
    cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", value))
    cell.data_type = "s"  # never a formula
    return cell
