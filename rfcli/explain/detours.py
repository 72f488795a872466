"""Where (tree, row) pairs end up when some of a row's columns come from other rows, its donors.

Nothing changes until the path meets a test of those columns that a donor answers differently. So
each pair is walked down once with its donors beside it, and only such turns are followed up. The
donors that turn off at one node go on as one party, behind a leader, until a test parts them.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rfcli.arrays import Bools, Ints
from rfcli.trees.routing import Tile
from rfcli.trees.trees import Trees

MAX_DONORS = 16
"""A party is a bit for each donor."""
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


class Parties(NamedTuple):
    """Each (parties,). With one set swapped, some of a pair's donors lead it to a node."""

    pair: Ints
    set: Ints
    donors: Ints
    node: Ints

    def members(self, donors: int) -> tuple[Ints, Ints]:
        """The party and donor of each member: bits [101, 010] give [0, 1, 0] and [0, 1, 2]."""
        member = np.flatnonzero(self.donors & _BIT[:donors] != 0)
        donor = member // max(len(self.donors), 1)
        return member - donor * len(self.donors), donor

    def take(self, kept: Ints) -> "Parties":
        return Parties(*(part.take(kept, mode="wrap") for part in self))


@dataclass(frozen=True)
class Surveyor:
    """Finds the detours in some trees, for some sets."""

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

    def survey(self, tile: Tile, tree: Ints, rows: Ints) -> tuple[Ints, Parties]:
        """Each pair's own leaf, and the parties that reach other leaves.

        `rows` is (1 + donors, pairs), with the pairs' own rows first.
        """
        rows = rows.astype(np.int32, copy=False)
        leaf, parties = self._walk(tile, tree, rows)
        arrived = [parties.take(np.arange(0))]
        while len(parties.pair):
            march = _March(
                **vars(tile), set_of_node=self.set_of_node, parties=parties, of_pair=rows
            )
            arrived.append(march.arrive(tree))
            parties = _joined([arrived[0], *march.splinters])
        return leaf, _joined(arrived)

    def _walk(self, tile: Tile, tree: Ints, rows: Ints) -> tuple[Ints, Parties]:
        """Each pair's leaf, and the parties that turn off its path."""
        node, shift = self.trees.root.take(tree), tile.shift(tree)
        leaf, pair = np.empty_like(node), np.arange(len(tree))
        gone = np.zeros((len(tree), self.sets.count + 1), np.uint16)
        gone[:, -1] = _BIT.sum()
        turns = []
        while len(node):
            move = tile.step(node, rows, shift)
            turns.append(self._turns(gone, pair, node, move))
            node += move[0]
            is_moving = move[0] != 0
            if np.count_nonzero(is_moving) <= 0.75 * len(node):
                leaf[pair] = node
                kept = _where(is_moving)
                node, pair = node.take(kept, mode="wrap"), pair.take(kept, mode="wrap")
                rows = rows.take(kept, axis=1, mode="wrap")
                shift = None if shift is None else shift.take(kept, mode="wrap")
        return leaf, _joined(turns)

    def _turns(self, gone: Ints, pair: Ints, node: Ints, move: Ints) -> Parties:
        """Who turns off here. `gone` (pairs, sets + 1) marks the donors that did so further up."""
        differing = _bits(move[1:] != move[0])
        at = _where(differing != 0)
        pair, node, differing = (each.take(at, mode="wrap") for each in (pair, node, differing))
        tested = self.set_of_node.take(node, mode="wrap")
        mark = pair * gone.shape[1] + tested
        earlier = gone.take(mark, mode="wrap")
        gone.reshape(-1)[mark] = earlier | differing
        other = _other_child(self.trees, node, move[0].take(at, mode="wrap"))
        parties = Parties(pair, tested, differing & ~earlier, other)
        return parties.take(_where(parties.donors != 0))


class _Leaders(NamedTuple):
    """Stands for the rows of some parties, each of which reads one set from its first donor."""

    row: Ints
    to_donor: Ints
    set: Ints
    party: Ints | None
    """-1 where the leader is alone; None if all are."""

    def take(self, kept: Ints, mode: Any) -> "_Leaders":
        return _Leaders._make(None if part is None else part.take(kept, mode=mode) for part in self)


@dataclass(frozen=True)
class _March(Tile):
    """Takes parties down to their leaves. Donors that part from their leader become splinters."""

    set_of_node: Ints
    parties: Parties
    of_pair: Ints
    """(1 + donors, pairs) Rows."""
    splinters: list[Parties] = field(default_factory=list)

    def arrive(self, tree: Ints) -> Parties:
        pair, swapped, donors, node = self.parties
        leader, party = pair, None
        if len(self.of_pair) > 2:
            first_bit = donors & -donors
            leader = pair + np.bitwise_count(first_bit - 1).astype(np.intp) * len(tree)
            party = np.arange(1, len(pair) + 1, dtype=np.int32) * (donors != first_bit) - 1
        row = self.of_pair[0].take(pair, mode="wrap")
        leaders = _Leaders(row, self.of_pair[1:].take(leader, mode="wrap") - row, swapped, party)
        leaf = self.descend(node, leaders, tree.take(pair, mode="wrap"))  # type: ignore[arg-type]
        return self.parties._replace(node=leaf)

    def step(self, node: Ints, leaders: _Leaders, shift: Ints | None) -> Ints:  # type: ignore[override]
        reads_donor = self.set_of_node.take(node, mode="wrap") == leaders.set
        move = super().step(node, leaders.row + leaders.to_donor * reads_donor, shift)
        if leaders.party is not None and len(at := _where(reads_donor & (leaders.party >= 0))):
            party, node, led = (each.take(at, mode="wrap") for each in (leaders.party, node, move))
            shift = None if shift is None else shift.take(at, mode="wrap")
            self._part(party.astype(np.intp), node, led, shift)
        return move

    def _part(self, party: Ints, node: Ints, led: Ints, shift: Ints | None) -> None:
        pair, swapped, donors, _ = self.parties.take(party)
        move = super().step(node, self.of_pair[1:].take(pair, axis=1, mode="wrap"), shift)
        leaving = _bits(move != led) & donors
        self.parties.donors[party] = donors ^ leaving
        splinters = Parties(pair, swapped, leaving, _other_child(self.trees, node, led))
        self.splinters.append(splinters.take(_where(leaving != 0)))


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


def _joined(parts: list[Parties]) -> Parties:
    return Parties(*(np.concatenate(column) for column in zip(*parts, strict=True)))
