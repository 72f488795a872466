"""Checking what a Python caller hands to an estimator.

Some messages hold phrases that scikit-learn's own checks look for.
"""

import math
import sys
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from rfcli.arrays import Array, Floats, Ints
from rfcli.data.sample import summable
from rfcli.data.schema import Schema
from rfcli.errors import InputError
from rfcli.trees.ragged import starts_of

MAX_SPARSE_CELLS = 250_000_000
"""Zeros included: 2 GB as floats."""


def sklearn_class(name: str, otherwise: type) -> Any:
    """scikit-learn's error or warning if the caller has imported it, so that it can be caught."""
    return getattr(sys.modules.get("sklearn.exceptions"), name, otherwise)


def is_frame(table: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(table, pandas.DataFrame)


@dataclass(frozen=True)
class InputLayout:
    """The columns that an estimator was fitted on."""

    width: int
    names: Any = None
    """A DataFrame's column index."""
    schema: Schema | None = None
    """Only for a DataFrame that is not all numbers, since it reads a column at a time."""

    @property
    def levels(self) -> Ints:
        return self.schema.level_counts if self.schema else np.zeros(self.width, np.intp)

    def encode(self, table: Any, estimator: str) -> Floats:
        if self.schema:
            if not is_frame(table):
                raise InputError("This forest was fitted on text or dates. Pass a DataFrame.")
            return self.schema.encode(table)
        if self.names is not None and is_frame(table) and not table.columns.equals(self.names):
            if len(absent := self.names.difference(table.columns)):
                raise InputError(f"X lacks the column {absent[0]!r}, which the forest needs.")
            table = table[self.names]
        x = _as_matrix(table)
        if x.shape[1] != self.width:
            raise InputError(
                f"X has {x.shape[1]} features, but {estimator} is expecting {self.width} "
                "features as input."
            )
        return x

    def by_column(self, per_feature: Floats) -> Floats:
        """Add up the several features that a date gives, along the last axis."""
        if self.schema is None:
            return per_feature
        sizes = np.array([len(column.features) for column in self.schema.columns])
        return np.add.reduceat(per_feature, starts_of(sizes), axis=-1)


def learn_layout(table: Any) -> tuple[InputLayout, Floats]:
    """The layout of an array or DataFrame, and its rows as features."""
    names = table.columns if is_frame(table) else None
    schema = None
    if names is not None and any(dtype.kind not in "biuf" for dtype in table.dtypes):
        from rfcli.data.inference import learn_frame

        schema = Schema(learn_frame(table))
    x = schema.encode(table) if schema else _as_matrix(table)
    for count, what in zip(x.shape, ("sample", "feature"), strict=True):
        if not count:
            raise InputError(
                f"X has 0 {what}(s) (shape={x.shape}) while a minimum of 1 is required."
            )
    return InputLayout(x.shape[1] if names is None else len(names), names, schema), x


def _as_matrix(table: Any) -> Floats:
    if not is_frame(table) and hasattr(table, "toarray"):
        if math.prod(table.shape) > MAX_SPARSE_CELLS:
            raise InputError(
                f"X is sparse with shape {table.shape}, and is made dense, which is limited to "
                f"{MAX_SPARSE_CELLS:,} cells. Pass fewer rows or columns, or else X.toarray()."
            )
        table = table.toarray()
    try:
        if is_frame(table):
            kinds = {dtype.kind for dtype in table.dtypes}
            if kinds & {"m", "M"}:
                raise ValueError("it has dates or durations, where the forest knows numbers")
            table = table.where(table.notna(), np.nan) if "O" in kinds else table
            return table.to_numpy(float, na_value=np.nan)
        x = _as_floats(np.asarray(table), "X")
    except ValueError as error:
        raise InputError(f"X: {error}. To use text, fit on a DataFrame that holds it.") from error
    if x.ndim != 2:
        raise InputError(f"X has shape {x.shape}. Reshape your data to (rows, features).")
    return x


def as_column(y: Any, rows: int) -> Array:
    if y is None:
        raise InputError("This estimator requires y to be passed, but the target y is None.")
    has_gap = isinstance(y, list | tuple) and any(
        label != label for label in y if isinstance(label, float)
    )
    y = np.asarray(y, object if has_gap else None)  # Among text, NumPy would spell NaN as a label.
    if y.shape == (rows, 1):
        warnings.warn(
            "A column-vector y was passed when a 1d array was expected. It was flattened.",
            sklearn_class("DataConversionWarning", UserWarning),
            stacklevel=3,
        )
        return y[:, 0]
    if y.shape != (rows,):
        raise InputError(f"y has shape {y.shape}, and X has {rows} rows. Pass one value a row.")
    return y


def as_quantities(y: Array) -> Floats:
    y = _as_floats(y, "y")
    if len(bad := np.flatnonzero(~np.isfinite(y))):
        raise InputError(f"y contains NaN or infinity, first at index {bad[0]}. Drop those rows.")
    return y


def as_classes(y: Array) -> tuple[Array, Ints]:
    """The sorted labels, and each row's place among them."""
    if y.dtype.kind in "fc" and np.any(as_quantities(y) % 1):
        raise InputError("Unknown label type: y is continuous. Use a regressor, or pass labels.")
    try:
        labels = np.unique(y)
        if any(label is None or label != label for label in labels):
            raise TypeError
    except TypeError:
        raise InputError(
            "Unknown label type: y has blanks, or mixes text and numbers. Drop or mend those rows."
        ) from None
    return labels, labels.searchsorted(y).astype(np.int32)


def as_weights(sample_weight: Any, rows: int) -> Floats | None:
    if sample_weight is None:
        return None
    weight = _as_floats(np.asarray(sample_weight), "sample_weight")
    if weight.shape != (rows,):
        raise InputError(f"sample_weight has shape {weight.shape}, and X has {rows} rows.")
    if not (np.isfinite(weight).all() and weight.min() >= 0 and weight.max() > 0):
        raise InputError("sample_weight must be finite, not negative, and not all zero.")
    return summable(weight)


def _as_floats(array: Array, name: str) -> Floats:
    if array.dtype.kind == "c":
        raise InputError(f"Complex data not supported in {name}")
    if array.dtype.kind in "mM":
        return np.where(np.isnat(array), np.nan, array.astype(float))
    return array.astype(float, copy=False)
