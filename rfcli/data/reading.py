"""Opening a table of any format."""

from pathlib import Path

from rfcli.data.delimited import open_delimited
from rfcli.data.parquet import open_parquet
from rfcli.data.settings import DataSettings
from rfcli.data.table import SheetChoice, Table
from rfcli.errors import InputError


def open_table(
    path: Path, options: DataSettings, sheet: SheetChoice, assumed_decimal: str | None = None
) -> Table:
    """Find a table's header and dialect. Its first bytes tell the format, whatever its name."""
    signature = _signature(path)
    if signature == b"PK\x03\x04":
        from rfcli.data.workbook import open_sheet

        return open_sheet(path, options, sheet, assumed_decimal)
    if signature == b"\xd0\xcf\x11\xe0":
        raise InputError(
            f"{path} is an old .xls workbook or has a password. Save it as plain .xlsx or CSV."
        )
    if sheet.name is not None:
        raise InputError(f"{path} is not a workbook and has no sheets. Remove {sheet.option}.")
    if signature == b"PAR1":
        return open_parquet(path, options.decimal or ".")
    return open_delimited(path, signature[:2] == b"\x1f\x8b", options, assumed_decimal)


def _signature(path: Path) -> bytes:
    try:
        if not path.is_file():
            problem = "is not a regular file" if path.exists() else "does not exist"
            raise InputError(f"{path} {problem}. Give the path of a table.")
        with path.open("rb") as file:
            return file.read(4)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
