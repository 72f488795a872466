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
        ("columns", columns, MAX_COLUMNS),
        ("rows", rows, MAX_ROWS),
        ("cells", rows * columns, MAX_CELLS),
    )
    for unit, size, limit in sizes:
        if size > margin * limit:
            raise InputError(
                f"{source} has about {size:,} {unit}; the limit is {limit:,}. Use a part of it."
            )


def check_unpacked(source: str, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(
            f"{source} unpacks to {size / 2**30:,.1f} GiB or more; "
            f"the limit is {limit / 2**30:g} GiB. Use a part of it."
        )
