"""Where (tree, row) pairs end up when some of a row's columns come from other rows, its donors.

Nothing changes until the path meets a test of those columns that a donor answers differently. So
each pair is walked down once with its donors beside it, and only diverging paths are followed up.
Donors that diverge at one node share a path, which is routed once, until a test parts them.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rfcli.arrays import Bools, Ints
from rfcli.trees.predict.routing import Tile, descend
from rfcli.trees.trees import Trees

MAX_DONORS = 16
"""The donors of a path are the bits of one 16-bit mask."""
PAIRS_AT_ONCE = 1 << 15
_MARKS_AT_ONCE = 1 << 22
_BIT = (1 << np.arange(MAX_DONORS)).astype(np.uint16)[:, None]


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

    @property
    def pairs_at_once(self) -> int:
        return min(PAIRS_AT_ONCE, 1 + _MARKS_AT_ONCE // self.count)

    def part(self, start: int, stop: int) -> "Sets":
        count = min(stop, self.count) - start
        renumbered = self.of_feature - start
        return Sets(np.where((renumbered >= 0) & (renumbered < count), renumbered, count), count)


class DivergedPaths(NamedTuple):
    """Every field is (paths,). With one set swapped, some of a pair's donors lead it to a node."""

    pair: Ints
    set: Ints
    donors: Ints
    """A mask, in which bit k stands for donor k."""
    node: Ints

    def members(self, donors: int) -> tuple[Ints, Ints]:
        """Every path and donor on it: the masks [101, 010] give [0, 1, 0] and [0, 1, 2]."""
        member = np.flatnonzero(self.donors & _BIT[:donors] != 0)
        donor = member // max(len(self.donors), 1)
        return member - donor * len(self.donors), donor

    def take(self, kept: Ints) -> "DivergedPaths":
        return DivergedPaths(*(part.take(kept, mode="wrap") for part in self))


@dataclass(frozen=True)
class PathDiffer:
    """Finds where swapping each set sends pairs to other leaves."""

    trees: Trees
    sets: Sets

    @cached_property
    def set_of_node(self) -> Ints:
        """(nodes,) A leaf tests no set."""
        of_feature = self.sets.of_feature.astype(np.min_scalar_type(self.sets.count))
        of_node = of_feature[self.trees.feature]  # `take` would widen every index at once
        return np.maximum(of_node, (self.trees.jump == 0) * of_node.dtype.type(self.sets.count))

    def runs(self, rows: int) -> list[range]:
        """Runs of trees that fill a block of pairs, with `rows` to a tree."""
        count, step = len(self.trees), max(1, self.sets.pairs_at_once // max(rows, 1))
        return [range(start, min(start + step, count)) for start in range(0, count, step)]

    def diverge(self, tile: Tile, tree: Ints, rows: Ints) -> tuple[Ints, DivergedPaths]:
        """Each pair's own leaf, and the paths that reach other leaves.

        `rows` is (1 + donors, pairs), with the pairs' own rows first.
        """
        rows = rows.astype(np.int32, copy=False)
        leaf, paths = self._walk(tile, tree, rows)
        arrived = [paths.take(np.arange(0))]
        while len(paths.pair):
            descent = _Descent(tile, self.set_of_node, paths, rows)
            arrived.append(descent.to_leaves(tree))
            paths = _joined([arrived[0], *descent.branches])
        return leaf, _joined(arrived)

    def _walk(self, tile: Tile, tree: Ints, rows: Ints) -> tuple[Ints, DivergedPaths]:
        """Each pair's leaf, and the paths that turn off its path."""
        node, shift = self.trees.root.take(tree), tile.shift(tree)
        leaf, pair = np.empty_like(node), np.arange(len(tree))
        diverged = np.zeros((len(tree), self.sets.count + 1), np.uint16)
        diverged[:, -1] = _BIT.sum()
        turns = []
        while len(node):
            move = tile.step(node, rows, shift)
            turns.append(self._turns(diverged, pair, node, move))
            node += move[0]
            is_moving = move[0] != 0
            if np.count_nonzero(is_moving) <= 0.75 * len(node):
                leaf[pair] = node
                kept = _where(is_moving)
                node, pair = node.take(kept, mode="wrap"), pair.take(kept, mode="wrap")
                rows = rows.take(kept, axis=1, mode="wrap")
                shift = None if shift is None else shift.take(kept, mode="wrap")
        return leaf, _joined(turns)

    def _turns(self, diverged: Ints, pair: Ints, node: Ints, move: Ints) -> DivergedPaths:
        """The paths that begin here. `diverged` (pairs, sets + 1) masks those that left above."""
        differing = _bits(move[1:] != move[0])
        at = _where(differing != 0)
        pair, node, differing = (each.take(at, mode="wrap") for each in (pair, node, differing))
        tested = self.set_of_node.take(node, mode="wrap")
        mark = pair * diverged.shape[1] + tested
        earlier = diverged.take(mark, mode="wrap")
        diverged.reshape(-1)[mark] = earlier | differing
        other = _other_child(self.trees, node, move[0].take(at, mode="wrap"))
        paths = DivergedPaths(pair, tested, differing & ~earlier, other)
        return paths.take(_where(paths.donors != 0))


@dataclass(frozen=True)
class _Descent:
    """Takes each path to a leaf by its first donor. Donors that disagree with it branch off."""

    tile: Tile
    set_of_node: Ints
    paths: DivergedPaths
    rows: Ints
    """(1 + donors, pairs) Each pair's own row, then its donors."""
    branches: list[DivergedPaths] = field(default_factory=list)

    def to_leaves(self, tree: Ints) -> DivergedPaths:
        pair, swapped, donors, node = self.paths
        first_donor, shared_path = pair, None
        if len(self.rows) > 2:
            first_bit = donors & -donors
            first_donor = pair + np.bitwise_count(first_bit - 1).astype(np.intp) * len(tree)
            shared_path = np.where(donors != first_bit, np.arange(len(pair), dtype=np.int32), -1)
        row = self.rows[0].take(pair, mode="wrap")
        to_donor = self.rows[1:].take(first_donor, mode="wrap") - row
        shift = self.tile.shift(tree.take(pair, mode="wrap"))
        carried = row, to_donor, swapped, shared_path, shift
        return self.paths._replace(node=descend(self.tile.trees, node, self._step, *carried))

    def _step(
        self,
        node: Ints,
        row: Ints,
        to_donor: Ints,
        swapped: Ints,
        shared_path: Ints | None,
        shift: Ints | None,
    ) -> Ints:
        """`shared_path` is the index of a path that has several donors, else -1."""
        reads_donor = self.set_of_node.take(node, mode="wrap") == swapped
        move = self.tile.step(node, row + to_donor * reads_donor, shift)
        if shared_path is not None and len(at := _where(reads_donor & (shared_path >= 0))):
            path, node, taken = (each.take(at, mode="wrap") for each in (shared_path, node, move))
            shift = None if shift is None else shift.take(at, mode="wrap")
            self._branch(path.astype(np.intp), node, taken, shift)
        return move

    def _branch(self, path: Ints, node: Ints, taken: Ints, shift: Ints | None) -> None:
        """Move the donors that would not have `taken` this step to a path of their own."""
        pair, swapped, donors, _ = self.paths.take(path)
        move = self.tile.step(node, self.rows[1:].take(pair, axis=1, mode="wrap"), shift)
        leaving = _bits(move != taken) & donors
        self.paths.donors[path] = donors ^ leaving
        branch = DivergedPaths(pair, swapped, leaving, _other_child(self.tile.trees, node, taken))
        self.branches.append(branch.take(_where(leaving != 0)))


def _where(flags: Bools) -> Ints:
    """`np.flatnonzero` without its wrappers, which hold the interpreter's lock at every step."""
    return flags.nonzero()[0]


def _bits(flags: Bools) -> Ints:
    """(donors, n) to (n,): the columns [1, 0, 1] and [0, 1, 0] give [5, 2]."""
    if len(flags) == 1:
        return flags[0].astype(np.uint16)
    return (flags * _BIT[: len(flags)]).sum(axis=0, dtype=np.uint16)


def _other_child(trees: Trees, node: Ints, move: Ints) -> Ints:
    jump = trees.jump.take(node, mode="wrap")
    return node + (jump + (move == jump))


def _joined(parts: list[DivergedPaths]) -> DivergedPaths:
    return DivergedPaths(*(np.concatenate(column) for column in zip(*parts, strict=True)))
