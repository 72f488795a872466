"""Two memory orders for an array (length, count) that holds `count` lists of one length.

NumPy pays for every run along the fastest axis. Long lists lie one after another, as `sort` and
`argmax` want. Short ones lie side by side, so that each step covers thousands of them.
"""

from typing import Literal

import numpy as np

from rfcli.arrays import Array, Ints
from rfcli.trees.constants import FEWEST_SIDE_BY_SIDE, LONGEST_NETWORK, LONGEST_SIDE_BY_SIDE


class EndToEnd:
    """Each list is contiguous."""

    order: Literal["C", "F"] = "F"

    def strides(self, length: int, count: int) -> tuple[int, int]:
        """The steps in the flat array to a list's next entry, and to the next list."""
        return 1, length

    def gather(self, values: Array, index: Ints) -> Array:
        """Entries of the flat `values`, in this layout."""
        return values.take(index.T, mode="wrap").T

    def windows(self, values: Array, start: Ints, length: int) -> Array:
        """A copy of the stretches of the flat `values` that begin at `start`."""
        shape = len(values) - length + 1, length
        return np.ndarray(shape, values.dtype, values, 0, values.strides * 2)[start].T

    def select(self, values: Array, lists: Ints) -> Array:
        return values.T.take(lists, axis=0, mode="wrap").T

    def sort(self, keys: Array) -> None:
        keys.sort(axis=0)

    def reduce(self, operation: np.ufunc, values: Array) -> Array:
        starts = np.arange(0, values.size, len(values))
        return operation.reduceat(values.ravel("F"), starts, dtype=values.dtype)

    def accumulate(self, values: Array) -> Array:
        """Running sums of every list, in place."""
        return np.add.accumulate(values, 0, values.dtype, out=values)

    def first_best(self, values: Array) -> Ints:
        """The first place of each list's maximum."""
        return values.argmax(axis=0)


class SideBySide:
    """The first entries of all lists are contiguous, then the second ones."""

    order: Literal["C", "F"] = "C"

    def strides(self, length: int, count: int) -> tuple[int, int]:
        return count, 1

    def gather(self, values: Array, index: Ints) -> Array:
        return values.take(index, mode="wrap")

    def windows(self, values: Array, start: Ints, length: int) -> Array:
        return values.take(start.astype(np.intp) + np.arange(length)[:, None], mode="wrap")

    def select(self, values: Array, lists: Ints) -> Array:
        return values.take(lists, axis=1, mode="wrap")

    def sort(self, keys: Array) -> None:
        """Odd-even transposition: as many rounds as there are entries put any list in order."""
        if len(keys) > LONGEST_NETWORK:
            lists = np.asfortranarray(keys)
            lists.sort(axis=0)
            keys[...] = lists
            return
        for turn in range(len(keys)):
            lower, upper = keys[turn % 2 : -1 : 2], keys[turn % 2 + 1 :: 2]
            smaller = np.minimum(lower, upper)
            np.maximum(lower, upper, out=upper)
            lower[...] = smaller

    def reduce(self, operation: np.ufunc, values: Array) -> Array:
        return operation.reduce(values, dtype=values.dtype)

    def accumulate(self, values: Array) -> Array:
        entries = iter(values)
        running = next(entries)
        for entry in entries:
            running = np.add(running, entry, entry)
        return values

    def first_best(self, values: Array) -> Ints:
        """Count down from the first place, and take the highest count among the best entries."""
        length = len(values)
        countdown = np.arange(length, 0, -1, dtype=np.min_scalar_type(length))[:, None]
        is_best = values == values.max(axis=0)
        return length - (is_best.view(np.uint8) * countdown).max(axis=0).astype(np.intp)


Layout = EndToEnd | SideBySide
END_TO_END, SIDE_BY_SIDE = EndToEnd(), SideBySide()


def layout_for(length: int, count: int) -> Layout:
    is_short = length <= LONGEST_SIDE_BY_SIDE and count >= FEWEST_SIDE_BY_SIDE
    return SIDE_BY_SIDE if is_short else END_TO_END


def flat_index(layout: Layout, shape: tuple[int, ...], place: Ints) -> Ints:
    """The flat index of one place in every list."""
    along, across = layout.strides(*shape)
    index = np.arange(0, len(place) * across, across)
    index += place * along if along > 1 else place
    return index
