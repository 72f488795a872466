"""A run's tables with the types that figures and text expect, whatever a spreadsheet did."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from typing import TypeVar

import numpy as np
import pandas as pd

from rfcli.arrays import Floats
from rfcli.errors import InputError
from rfcli.randomness import stream

# The columns that must be there: text, then numbers. Others are read as they come.
_COLUMNS = {
    "associations": ("first second measure", "value"),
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
    "feature_curve": ("metric", "features value low high"),
    "groups": ("group", "value low high rank"),
    "importance": ("feature method", "value low high"),
    "interactions": ("first second", "value q_value"),
    "mdi": ("model feature", "value"),
    "members": ("model kind settings split metric", "loss weight power value"),
    "metrics": ("model split metric", "value low high"),
    "pair_dependence": ("first second output first_value second_value", "value"),
    "regions": ("model", "x y value"),
    "region_points": ("", "x y value"),
    "reliability": ("model stage", "predicted observed rows"),
    "proximity_map": ("actual", "x y outlier"),
    "quantiles": ("metric", "quantile value low high"),
    "risk_groups": ("group", "time observed predicted at_risk"),
    "repeats": ("model metric", "repeat value"),
    "runs": ("run metric", "value low high"),
    "selection": ("feature verdict", "value threshold"),
    "sheets": ("sheet column type role reason", "missing distinct"),
    "single_tree": ("split metric", "value"),
    "sweep": ("model split metric", "grid value"),
    "summary": ("column class level", "count blanks share mean sd min q1 median q3 max"),
    "thresholds": ("model split", "threshold flagged recall specificity precision lift"),
    "tree": ("model side rule prediction", "node parent depth rows share"),
    "variance": ("max_features", "trees measured formula sigma2 rho"),
    "weights": ("feature", "weight"),
}
HELD_OUT = ("test", "cv", "oob")
MAX_POINTS = 5000
Value = TypeVar("Value")


class OnDemand(Mapping[str, Value]):
    """Each value is made when it is first asked for."""

    def __init__(self, names: Iterable[str], make: Callable[[str], Value]) -> None:
        self._names, self._make = list(names), cache(make)

    def __getitem__(self, name: str) -> Value:
        if name not in self:
            raise KeyError(f"There is no {name!r}. Choose from {', '.join(self)}.")
        return self._make(name)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return f"<{', '.join(self)}>"


class Tables(OnDemand[pd.DataFrame]):
    def __init__(self, names: Iterable[str], read: Callable[[str], pd.DataFrame]) -> None:
        super().__init__(names, read)
        self._read = read
        self.checked = cache(self._checked)

    def _checked(self, name: str) -> pd.DataFrame | None:
        """None if it is absent or has no rows. Of a very large table, the saved sample."""
        if name not in self:
            return None
        try:
            table = self._read(f"{name}_sample" if f"{name}_sample" in self else name)
        except ValueError as error:
            raise InputError.of("folder.bad_table", name=name, cause=error) from error
        table = _with_types(table, name)
        return table if len(table) else None


def _with_types(table: pd.DataFrame, name: str) -> pd.DataFrame:
    texts, quantities = (names.split() for names in _COLUMNS.get(name, ("", "")))
    for column in (*texts, *quantities):
        if column not in table:
            raise InputError.of("folder.no_column", name=name, column=column)
    changed = {column: labels(table[column]) for column in texts}
    mixed = {
        column: numbers(table[column]) for column in quantities if table[column].dtype.kind == "O"
    }
    return table.assign(**changed, **mixed)


def labels(column: pd.Series) -> pd.Series:
    """As the text in the file, where blanks have turned whole numbers into floats too."""
    if column.dtype.kind == "f" and column.hasnans and (column.dropna().abs() < 1e15).all():
        whole = column.round()
        column = whole.astype("Int64") if whole.equals(column) else column
    return column.astype("str").where(column.notna())


def numbers(column: pd.Series) -> Floats:
    """As floats, with NaN for whatever cannot be placed on an axis."""
    values = pd.to_numeric(column, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    return np.where(np.abs(values) < 1e150, values, np.nan)


def where(table: pd.DataFrame, **wanted: object) -> pd.DataFrame:
    matches = [np.asarray(table[column].array == value) for column, value in wanted.items()]
    return table.take(np.flatnonzero(np.all(matches, axis=0)))


def first(table: pd.DataFrame | None, **wanted: object) -> pd.Series | None:
    rows = None if table is None else where(table, **wanted)
    return None if rows is None or rows.empty else rows.iloc[0]


def held_out_split(table: pd.DataFrame, order: tuple[str, ...] = HELD_OUT) -> str:
    """The most trustworthy split in the table: the training rows only if there is no other."""
    present = list(table["split"].unique())
    return next((split for split in order if split in present), present[0])


def held_out(table: pd.DataFrame) -> pd.DataFrame:
    return where(table, split=held_out_split(table))


def thinned(table: pd.DataFrame, rows: int = MAX_POINTS) -> pd.DataFrame:
    """A fixed random sample, in the table's order. More points would only hide each other."""
    if len(table) <= rows:
        return table
    return table.iloc[np.sort(stream(0, "thin").choice(len(table), rows, replace=False))]
