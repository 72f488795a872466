"""A run's tables with the types that figures and report expect, whatever a spreadsheet did."""

from collections.abc import Callable

import pandas as pd

from rfcli.errors import InputError
from rfcli.figures.tables import labels, numbers

Reader = Callable[[str], pd.DataFrame | None]

# The columns that must be there: text, then numbers. Others are read as they come.
_COLUMNS = {
    "bootstrap": ("bag", "count"),
    "class_importance": ("class feature", "value"),
    "class_metrics": ("model split class", "precision recall f1 support"),
    "coefficients": ("model output feature level", "value"),
    "columns": ("column type role reason", "missing distinct"),
    "comparison": ("model metric", "value low high"),
    "confusion_matrix": ("actual", ""),
    "curves": ("model split curve class", "x y"),
    "dependence": ("feature output curve label", "x value"),
    "directions": ("feature output direction highest lowest", "high_value low_value"),
    "groups": ("group", "value low high rank"),
    "importance": ("feature method", "value low high"),
    "mdi": ("model feature", "value"),
    "metrics": ("model split metric", "value low high"),
    "regions": ("model", "x y value"),
    "region_points": ("", "x y value"),
    "reliability": ("model stage", "predicted observed rows"),
    "runs": ("run metric", "value low high"),
    "selection": ("feature verdict", "value threshold"),
    "single_tree": ("split metric", "value"),
    "sweep": ("model split metric", "grid value"),
    "tree": ("model side rule prediction", "node parent depth rows share"),
    "variance": ("max_features", "trees measured formula sigma2 rho"),
    "weights": ("feature", "weight"),
}
_FIX = "Restore the file, or run the command that made it again."


def typed(read: Reader) -> Reader:
    """A reader that checks each table, and prefers the saved sample of a very large one."""

    def read_typed(name: str) -> pd.DataFrame | None:
        try:
            table = read(f"{name}_sample")
            table = read(name) if table is None else table
        except ValueError as error:
            raise InputError(f"The run's {name}.csv cannot be read: {error}. {_FIX}") from error
        return None if table is None else _with_types(table, name)

    return read_typed


def _with_types(table: pd.DataFrame, name: str) -> pd.DataFrame:
    texts, quantities = (names.split() for names in _COLUMNS.get(name, ("", "")))
    for column in (*texts, *quantities):
        if column not in table:
            raise InputError(f"The run's {name}.csv has no column {column}. {_FIX}")
    changed = {column: labels(table[column]) for column in texts}
    mixed = {
        column: numbers(table[column]) for column in quantities if table[column].dtype.kind == "O"
    }
    return table.assign(**changed, **mixed)
