"""Opening a table of any format."""

from pathlib import Path

from rfcli.data.delimited import open_delimited
from rfcli.data.parquet import open_parquet
from rfcli.data.settings import DataSettings
from rfcli.data.table import Expected, Table
from rfcli.errors import InputError


def open_table(path: Path, options: DataSettings, expected: Expected) -> Table:
    """Find a table's header and dialect. Its first bytes tell the format, whatever its name."""
    signature = _signature(path)
    if signature == b"PK\x03\x04":
        from rfcli.data.workbook import open_sheet

        return open_sheet(path, options, expected)
    if signature == b"\xd0\xcf\x11\xe0":
        raise InputError(
            f"{path} is an old .xls workbook or has a password. Save it as plain .xlsx or CSV."
        )
    if options.sheet is not None:
        raise InputError(
            f"{path} is not a workbook and has no sheets. Remove {expected.sheet_option}."
        )
    if signature == b"PAR1":
        return open_parquet(path, options.decimal or ".")
    return open_delimited(path, signature[:2] == b"\x1f\x8b", options, expected)


def _signature(path: Path) -> bytes:
    try:
        if not path.is_file():
            problem = "is not a regular file" if path.exists() else "does not exist"
            raise InputError(f"{path} {problem}. Give the path of a table.")
        with path.open("rb") as file:
            return file.read(4)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
