"""What a leaf holds: its weight, and its class shares or its mean, in float64."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rfcli.arrays import Array, Floats, Ints
from rfcli.trees.constants import LEAF_DRAWS_AT_ONCE
from rfcli.trees.draws import Draws
from rfcli.trees.ragged import narrowed, starts_of
from rfcli.trees.response import Response


class Leaves(NamedTuple):
    """The fields of `Trees` whose names end like these."""

    weight: Array
    entries: Ints
    output: Ints
    value: Floats


@dataclass(frozen=True)
class InBagRows:
    """The draws of a batch of grown trees."""

    draws: Draws
    target: Response
    real_weight: Floats | None
    """(trees, rows) Replaces the draws' rounded weights."""

    def leaves(self, tree: Ints, start: Ints, size: Ints) -> Leaves:
        """The leaves that own these ranges of the draws, worked out a few at a time."""
        end = size.cumsum()
        stops = end.searchsorted(np.arange(0, end[-1], LEAF_DRAWS_AT_ONCE), side="right").tolist()
        runs = [slice(*ends) for ends in pairwise([*stops, len(end)]) if ends[0] < ends[1]]
        parts = [self._summarise(tree[run], start[run], size[run]) for run in runs]
        return Leaves(*map(np.concatenate, zip(*parts, strict=True)))

    def _summarise(self, tree: Ints, start: Ints, size: Ints) -> Leaves:
        target, real_weight, first = self.target, self.real_weight, starts_of(size)
        leaf = np.zeros(first[-1] + size[-1], np.intp)
        leaf[first[1:]] = 1
        leaf.cumsum(out=leaf)
        draws = self.draws.packed.take((start - first).take(leaf) + np.arange(len(leaf)))
        row = self.draws.row(draws)
        if real_weight is None:
            weight = np.abs(self.draws.weight(draws)).astype(np.float64)
        else:
            weight = real_weight.take(row + tree.take(leaf) * np.intp(real_weight.shape[1]))
        total = np.bincount(leaf, weight)
        stored = total.astype(np.float32) if real_weight is None else total
        if target.classes:
            return Leaves(
                stored, *_class_shares(target.bounded.take(row), weight, leaf, first, total)
            )
        y, one = target.y.take(row), np.ones(len(first), np.uint8)
        # Measured from the leaf's first target, so that a pure leaf holds exactly that.
        lowest = y.take(first)
        y -= lowest.take(leaf)
        return Leaves(stored, one, one - 1, lowest + np.bincount(leaf, y * weight) / total)


def _class_shares(
    y: Ints, weight: Floats, leaf: Ints, first: Ints, total: Array
) -> tuple[Ints, Ints, Floats]:
    """A leaf's draws are in class order, so each run of one class is an entry."""
    opens_entry = np.empty(len(y), bool)
    np.not_equal(y[1:], y[:-1], out=opens_entry[1:])
    opens_entry[first] = True
    if np.count_nonzero(opens_entry) == len(first):
        return np.ones(len(first), np.uint8), y.take(first), np.ones(len(first))
    entry = opens_entry.nonzero()[0]
    leaf = leaf.take(entry)
    share = np.bincount(opens_entry.cumsum() - 1, weight) / total.take(leaf)
    return narrowed(np.bincount(leaf)), y.take(entry), share
