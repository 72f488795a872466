"""Lists of lists, held as one flat array and the sizes of its runs."""

from itertools import pairwise

import numpy as np

from rfcli.arrays import Array, Ints


def starts_of(sizes: Ints) -> Ints:
    """Where each run begins: [2, 0, 3] gives [0, 2, 2]."""
    ends = sizes.cumsum(dtype=np.intp)
    return ends - sizes


def spans(starts: Ints, sizes: Ints) -> Ints:
    """The indices of several ranges in one array: [7, 2] and [2, 3] give [7, 8, 2, 3, 4]."""
    index = (starts - starts_of(sizes)).repeat(sizes)
    index += np.arange(len(index))
    return index


def equal_slices(length: int, count: int) -> list[slice]:
    """`count` runs that differ in size by one at most."""
    ends = [k * length // max(count, 1) for k in range(count + 1)]
    return [slice(*run) for run in pairwise(ends)]


def narrowed(values: Array) -> Array:
    """Non-negative integers in the smallest type that holds them."""
    return values.astype(np.min_scalar_type(int(values.max(initial=0))), copy=False)
