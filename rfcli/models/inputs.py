"""Checking what a Python caller hands to an estimator.

Some messages hold phrases that scikit-learn's own checks look for.
"""

import sys
import warnings
from typing import Any

import numpy as np

from rfcli.arrays import Array, Floats, Ints
from rfcli.errors import InputError


def sklearn_class(name: str, otherwise: type) -> Any:
    """scikit-learn's error or warning if the caller has imported it, so that it can be caught."""
    return getattr(sys.modules.get("sklearn.exceptions"), name, otherwise)


def is_frame(table: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(table, pandas.DataFrame)


def as_matrix(table: Any) -> Floats:
    if hasattr(table, "toarray"):
        raise TypeError("X is sparse, and sparse input is not supported. Pass X.toarray().")
    try:
        x = _as_floats(np.asarray(table), "X")
    except ValueError as error:
        raise InputError(f"X: {error}. For columns of text, pass a DataFrame.") from error
    if x.ndim != 2:
        raise InputError(f"X has shape {x.shape}. Reshape your data to (rows, features).")
    return x


def check_size(x: Floats) -> None:
    for count, what in zip(x.shape, ("sample", "feature"), strict=True):
        if not count:
            raise InputError(
                f"X has 0 {what}(s) (shape={x.shape}) while a minimum of 1 is required."
            )


def as_column(y: Any, rows: int) -> Array:
    if y is None:
        raise InputError("This estimator requires y to be passed, but the target y is None.")
    y = np.asarray(y)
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
        labels, codes = np.unique(y, return_inverse=True)
        if any(label is None or label != label for label in labels):
            raise TypeError
    except TypeError:
        raise InputError(
            "Unknown label type: y has blanks, or mixes text and numbers. Drop or mend those rows."
        ) from None
    return labels, codes


def as_weights(sample_weight: Any, rows: int) -> Floats | None:
    if sample_weight is None:
        return None
    weight = _as_floats(np.asarray(sample_weight), "sample_weight")
    if weight.shape != (rows,):
        raise InputError(f"sample_weight has shape {weight.shape}, and X has {rows} rows.")
    if not (np.isfinite(weight).all() and weight.min() >= 0 and weight.max() > 0):
        raise InputError("sample_weight must be finite, not negative, and not all zero.")
    return weight


def _as_floats(array: Array, name: str) -> Floats:
    if array.dtype.kind == "c":
        raise InputError(f"Complex data not supported in {name}")
    return array.astype(float, order="C", copy=False)
