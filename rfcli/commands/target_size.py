"""The range of quantities that can be studied.

The interval of a squared error rests on the target's fourth power, which must fit in a float.
"""

import numpy as np

from rfcli.data.dataset import Dataset
from rfcli.errors import InputError

SMALLEST, LARGEST = 1e-70, 1e70


def check_target_size(dataset: Dataset) -> None:
    if dataset.train.task != "regression":
        return
    parts = [part for part in (dataset.train, dataset.test) if part is not None]
    size = max(np.abs(part.y).max(initial=0) for part in parts)
    if size and not SMALLEST <= size <= LARGEST:
        raise InputError(
            f"The largest value of the target {dataset.schema.target!r} has the size {size:.3g}, "
            f"and errors can only be measured from {SMALLEST:g} to {LARGEST:g}. Give it in other "
            "units or as a logarithm; if that value stands for a missing one, leave it blank."
        )
