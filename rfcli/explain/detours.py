"""Where (tree, row) pairs end up when some of a row's columns come from another row, its donor.

Nothing changes until the path meets a test of those columns that the donor answers differently.
So each pair is walked down once with its donors beside it, and only such turns are followed up.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rfcli.arrays import Ints
from rfcli.trees.ragged import narrowed
from rfcli.trees.routing import Tile
from rfcli.trees.trees import Trees

CASES_AT_ONCE = 1 << 15
"""A case is a pair with one of its donors. This many keep their arrays in the cache."""
_NODE_BITS = 31


@dataclass(frozen=True)
class Sets:
    """Which columns are swapped together."""

    of_feature: Ints
    """(features,) Each feature's set, from 0; `count` for a feature that is in none."""
    count: int

    @classmethod
    def singles(cls, features: int) -> "Sets":
        return cls(np.arange(features), features)

    @classmethod
    def of(cls, members: list[list[int]], features: int) -> "Sets":
        of_feature = np.full(features, len(members))
        for index, own in enumerate(members):
            of_feature[own] = index
        return cls(of_feature, len(members))

    def part(self, start: int, stop: int) -> "Sets":
        count = min(stop, self.count) - start
        renumbered = self.of_feature - start
        return Sets(np.where((renumbered >= 0) & (renumbered < count), renumbered, count), count)


class Detours(NamedTuple):
    """Each (detours,), in the order of pair, donor and set."""

    pair: Ints
    donor: Ints
    """Which of the pair's donors, from 0."""
    set: Ints
    leaf: Ints


@dataclass(frozen=True)
class Surveyor:
    """Finds the detours in some trees, for some sets."""

    trees: Trees
    sets: Sets

    @cached_property
    def set_of_node(self) -> Ints:
        return narrowed(self.sets.of_feature).take(self.trees.feature, mode="wrap")

    def survey(self, tile: Tile, tree: Ints, rows: Ints) -> tuple[Ints, Detours]:
        """Each pair's own leaf, and its detours. `rows` is (1 + donors, pairs), own rows first."""
        donors, set_bits = len(rows) - 1, self.sets.count.bit_length()
        donor_bits = (donors - 1).bit_length()
        leaf, case, node, turn = _walk(tile, tree, rows, donor_bits)
        swapped = self.set_of_node.take(node, mode="wrap")
        key = (case << set_bits | swapped) << _NODE_BITS | turn
        if self.sets.of_feature.max() == self.sets.count:
            key = key.compress(swapped != self.sets.count)
        key = _first_turns(key)
        swapped = key >> _NODE_BITS & (1 << set_bits) - 1
        donor = key >> _NODE_BITS + set_bits & (1 << donor_bits) - 1
        pair = key >> _NODE_BITS + set_bits + donor_bits
        rows = rows.astype(np.min_scalar_type(-tile.rows))
        swap = _Swap(
            rows[0].take(pair, mode="wrap"),
            (rows[1:] - rows[0]).take(donor * len(tree) + pair, mode="wrap"),
            swapped.astype(self.set_of_node.dtype),
        )
        swapping = _SwappingTile(**vars(tile), set_of_node=self.set_of_node)
        turn = key & (1 << _NODE_BITS) - 1
        end = swapping.descend(turn, swap, tree.take(pair, mode="wrap"))  # type: ignore[arg-type]
        return leaf, Detours(pair, donor, swapped, end)


def _walk(tile: Tile, tree: Ints, rows: Ints, donor_bits: int) -> tuple[Ints, Ints, Ints, Ints]:
    """Each pair's leaf; and wherever a donor would turn off: the case, the node and its child."""
    node, shift = tile.trees.root.take(tree), tile.shift(tree)
    leaf, pair = np.empty_like(node), np.arange(len(tree))
    turns = []
    while len(node):
        move = tile.step(node, rows, shift)
        turning = np.flatnonzero(move[1:] != move[0])
        donor = turning // len(node)
        place = turning - donor * len(node)
        at = node.take(place, mode="wrap")
        case = pair.take(place, mode="wrap") << donor_bits | donor
        turns.append((case, at, at + move[1:].take(turning, mode="wrap")))
        node += move[0]
        if np.count_nonzero(move[0]) <= 0.75 * len(node):
            leaf[pair] = node
            kept = np.flatnonzero(move[0] != 0)
            node, pair = node.take(kept, mode="wrap"), pair.take(kept, mode="wrap")
            rows = rows.take(kept, axis=1, mode="wrap")
            shift = None if shift is None else shift.take(kept, mode="wrap")
    case, at, child = (np.concatenate(parts) for parts in zip(*turns, strict=True))
    return leaf, case, at, child


def _first_turns(key: Ints) -> Ints:
    """Of the keys that differ only in their node, the least: nodes are numbered top down.

    With one digit for the node, [27, 13, 24, 15, 38] gives [13, 24, 38].
    """
    key.sort()
    owner = key >> _NODE_BITS
    is_first = np.ones(len(key), bool)
    np.not_equal(owner[1:], owner[:-1], out=is_first[1:])
    return key.compress(is_first)


class _Swap(NamedTuple):
    """Stands for the rows of some pairs, each of which reads one set from its donor."""

    row: Ints
    to_donor: Ints
    set: Ints

    def take(self, kept: Ints, mode: Any) -> "_Swap":
        return _Swap(*(part.take(kept, mode=mode) for part in self))


@dataclass(frozen=True)
class _SwappingTile(Tile):
    set_of_node: Ints

    def step(self, node: Ints, swap: _Swap, shift: Ints | None) -> Ints:  # type: ignore[override]
        reads_donor = self.set_of_node.take(node, mode="wrap") == swap.set
        return super().step(node, swap.row + swap.to_donor * reads_donor, shift)
