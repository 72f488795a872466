"""How large a table may be."""

from rfcli.errors import InputError

MAX_ROWS = 50_000_000
MAX_COLUMNS = 100_000
MAX_CELLS = 1_000_000_000
MAX_CLASSES = 1_000
MAX_LINE_BYTES = 2**24
MAX_UNPACKED_BYTES = 16 * 2**30
MAX_WORKBOOK_BYTES = 2**30


def check_shape(source: str, rows: int, columns: int, margin: float = 1) -> None:
    """Refuse a table that is too large to hold in memory. `rows` may be an estimate."""
    sizes = (
        ("file.many_columns", columns, MAX_COLUMNS),
        ("file.many_rows", rows, MAX_ROWS),
        ("file.many_cells", rows * columns, MAX_CELLS),
    )
    for key, size, limit in sizes:
        if size > margin * limit:
            raise InputError.of(key, source=source, size=size, limit=limit)


def check_unpacked(source: str, size: int, limit: int) -> None:
    if size > limit:
        raise InputError.of("file.unpacked", source=source, size=size / 2**30, limit=limit / 2**30)
