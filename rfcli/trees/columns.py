"""The features as the grower reads them: one row of the table per column, as ranks or values."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rfcli.arrays import Array, Bools, Floats, Ints
from rfcli.trees.constants import CELLS_IN_CACHE, MOST_VALUES, SECONDS_TO_RANK_A_CELL
from rfcli.trees.ragged import narrowed, starts_of
from rfcli.trees.trees import LARGEST
from rfcli.workers import shared_map


@dataclass(frozen=True)
class Columns:
    table: Array
    """(columns, rows) Dense ranks from 1; or, for random cuts, the values. Blanks are highest."""
    blank: Array | None
    """(columns,) What a blank is in each column, or no entry if it has none. None if none has."""
    first_value: Ints
    """(columns,) Where the value of a column's rank 0 would lie in `values`."""
    values: Floats
    """The value of each rank; a blank is infinite. First come those of ordered levels."""
    levels: Ints
    """(features,) As in `Trees`. The cells of these categories are their codes; ranked, plus 1."""
    has_values: bool = True
    """Many values would take twice the memory of the ranks, so they are then read from `x`."""
    x: Floats | None = None
    """(rows, features) Only without values, and never sent to a worker process."""

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"x": None}

    @property
    def ranked(self) -> bool:
        return self.table.dtype.kind == "u"

    @property
    def rows(self) -> int:
        return self.table.shape[1]

    @property
    def features(self) -> int:
        return len(self.levels)


def prepare_columns(x: Floats, levels: Ints, jobs: int, ranked: bool = True) -> Columns:
    """A category of two levels needs no order of its own, and is treated as a number."""
    levels = narrowed(np.where(levels > 2, levels, 0))
    return _ranked(x, levels, jobs) if ranked else _raw(x, levels)


def finite(x: Floats) -> Floats:
    """A copy with infinities as the largest numbers, so that infinity can mean blank."""
    values = np.clip(x, -LARGEST, LARGEST, order="C")
    values[np.isnan(values)] = np.inf
    return values


def _raw(x: Floats, levels: Ints) -> Columns:
    table: Array = finite(x.T)
    if all(map(_keeps_apart_in_single_precision, table)):
        table = table.astype(np.float32)
    blank = np.where(table.max(axis=1) == np.inf, np.inf, -np.inf).astype(table.dtype)
    no_values = np.zeros(len(table), np.intp), np.empty(0)
    return Columns(table, blank if blank.max() > 0 else None, *no_values, levels)


def _keeps_apart_in_single_precision(column: Floats) -> bool:
    distinct = np.unique(column[column != np.inf])
    return np.abs(distinct).max(initial=0) < 1e38 and bool(np.diff(distinct.astype("f4")).all())


def _ranked(x: Floats, levels: Ints, jobs: int) -> Columns:
    (rows, features), most = x.shape, int(levels.max())
    step = max(1, CELLS_IN_CACHE // rows)
    parts = [slice(first, first + step) for first in range(0, features, step)]
    table = np.empty((features, rows), np.min_scalar_type(max(rows, most + 1)))
    distinct, has_blank = np.empty(features, np.intp), np.empty(features, bool)
    values, count = [np.append(np.arange(most), np.inf)], 0
    ranked = shared_map(
        dense_ranks, [x[:, part] for part in parts], jobs, x.size * SECONDS_TO_RANK_A_CELL
    )
    for part, ranking in zip(parts, ranked, strict=True):
        table[part], distinct[part], has_blank[part], found = ranking
        count += int(distinct[part].sum())
        values = [*values, found] if count <= MOST_VALUES else values[:1]
    first_value = starts_of(distinct) + most
    for feature in np.flatnonzero(levels):
        table[feature] = np.fmin(x[:, feature], most) + 1
        distinct[feature], first_value[feature] = most + 1, -1
    narrow = np.min_scalar_type(int(distinct.max()))
    blank = (distinct * has_blank).astype(narrow) if has_blank.any() else None
    columns = Columns(
        table.astype(narrow, copy=False), blank, first_value, np.concatenate(values), levels
    )
    return columns if count <= MOST_VALUES else replace(columns, has_values=False, x=x)


def sort_rows(values: Floats) -> tuple[Ints, Floats]:
    """The flat indices that sort each row, ties by position, and the sorted values.

    Sorting the values' leading bits with their positions packed below is three times as fast as
    `argsort`. It can only confuse values that are almost equal, which a second pass mends.
    """
    places = (1 << (values.shape[1] - 1).bit_length()) - 1
    bits = values.view(np.int64)
    # Flipping the other bits of negative numbers puts all floats in the order of their bits.
    order = bits >> 63
    order &= 2**63 - 1
    order ^= bits
    order &= ~places
    order |= np.arange(values.shape[1], dtype=np.int32)
    order.sort(axis=1)
    order &= places
    order += np.arange(len(values))[:, None] * values.shape[1]
    ascending = values.take(order, mode="wrap")
    for row in np.flatnonzero((ascending[:, 1:] < ascending[:, :-1]).any(axis=1)):
        line = ascending[row]
        # Only values that share their leading bits with a neighbour can be out of place.
        is_close = (line[1:].view(np.int64) ^ line[:-1].view(np.int64)).view(np.uint64) <= places
        close = np.flatnonzero(np.append(is_close, False) | np.append(False, is_close))
        mended = close.take(line.take(close).argsort(kind="stable"))
        order[row, close], line[close] = order[row].take(mended), line.take(mended)
    return order, ascending


def dense_ranks(x: Floats) -> tuple[Ints, Ints, Bools, Floats]:
    """Each column's ranks, their count, whether it has blanks; and all values, unless too many.

    The column [5, 2, 5, 9] has the ranks [2, 1, 2, 3] and the values [2, 5, 9].
    """
    order, ascending = sort_rows(finite(x.T))
    is_new = np.ones(order.shape, bool)
    np.not_equal(ascending[:, 1:], ascending[:, :-1], out=is_new[:, 1:])
    rank = is_new.astype(np.int32)
    rank.cumsum(axis=1, out=rank)
    ranks, counts = np.empty(order.shape, np.min_scalar_type(len(x))), rank[:, -1].copy()
    ranks.reshape(-1)[order.ravel()] = rank.ravel().astype(ranks.dtype)
    values = ascending.compress(is_new.ravel()) if counts.sum() <= MOST_VALUES else np.empty(0)
    return ranks, counts, ascending[:, -1] == np.inf, values
