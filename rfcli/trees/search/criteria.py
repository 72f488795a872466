"""How good each cut is at predicting the target."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from rfcli.arrays import Array, Floats, Ints
from rfcli.trees.response import Response
from rfcli.trees.search.blocks import NodeBlock
from rfcli.trees.search.orderings import Classes, Ordering

_LIGHT = 1 << 15
"""Two sums of less weight than this fit in 32 bits."""

DrawStats = Any
"""The numbers that a criterion sums over draws. All of a block's candidates share them."""


class Criterion(Protocol):
    def draw_stats(self, block: NodeBlock) -> DrawStats: ...

    def counting_cost(self, stats: DrawStats) -> float | Floats:
        """What counting costs for one rank, over what it saves on one draw; maybe by node."""

    def score(self, ordering: Ordering, stats: DrawStats) -> tuple[Ints, Array]:
        """(cuts, candidates) Scores from 0, higher if better; and the weight on the right.

        A score means nothing where a side is empty, or beside one from another node.
        """


def choose_criterion(target: Response, most_weight: int, small_weights: bool) -> Criterion:
    """`most_weight` bounds the weight of any node. Small weights are exact in single precision."""
    real = np.float32 if small_weights else np.float64
    if target.classes and not target.is_signed:
        return ClassImpurity(target, most_weight, real)
    return Variance(target, most_weight, real)


def _as_integers(score: Array) -> Ints:
    """Floats that are not negative are in the same order as their bits."""
    return score.view(f"i{score.itemsize}")


class PackedStats(NamedTuple):
    """One integer per draw holds its weight in the low bits, and its weighted target above them."""

    packed: Ints
    """(draws, nodes)"""
    bits: Any
    """How many bits the weight has: one number for two classes, else one per node."""


@dataclass(frozen=True)
class Variance:
    """Squared error. For two classes it ranks cuts exactly as Gini impurity does."""

    target: Response
    most_weight: int
    real: type

    def draw_stats(self, block: NodeBlock) -> PackedStats:
        if self.target.classes:
            weight = np.abs(block.weight)
            is_light = (
                self.most_weight < _LIGHT or block.layout.reduce(np.add, weight).max() < _LIGHT
            )
            stat = (
                block.weight << 16 if is_light else np.left_shift(block.weight, 32, dtype=np.int64)
            )
            stat += weight
            return PackedStats(stat, 16 if is_light else 32)
        y = block.layout.gather(self.target.bounded, block.row)
        # Each node gets the full precision, whatever the units or the outliers of other nodes.
        spread = np.maximum(y[-1] - y[0], 1e-250)
        y -= y[-1] * 0.5 + y[0] * 0.5
        bits = np.frexp(block.layout.reduce(np.add, block.weight))[1]
        y *= np.ldexp(1 / spread, 62 - 2 * bits)
        y *= block.weight
        stat = y.astype(np.int64)
        stat <<= bits.astype(np.int64)
        stat += block.weight
        return PackedStats(stat, bits)

    def counting_cost(self, stats: PackedStats) -> float:
        return 1.3

    def score(self, ordering: Ordering, stats: PackedStats) -> tuple[Ints, Array]:
        left, right, excess, _ = self._sides(ordering, stats, self.real)
        excess *= excess
        left *= right
        excess /= left
        return _as_integers(excess), right

    def ceilings(self, ordering: Ordering, stats: PackedStats) -> Ints:
        """(cuts, candidates) No cut between the previous one and this one scores more.

        The score is convex in the left weight and sum. So it is highest if all of the draws between
        the cuts had the node's extreme targets, and the high ones, or the low ones, came first.
        """
        left, _, excess, mean = self._sides(ordering, stats, np.float64)
        spread = 2.0 if self.target.classes else np.ldexp(1.0, 62 - stats.bits.take(ordering.node))
        lowest = (0 if self.target.classes else 1) - spread / 2 - mean
        earlier_left, earlier_excess = _shifted(left), _shifted(excess)
        high_weight = (excess - earlier_excess - lowest * (left - earlier_left)) / spread
        high_excess, total = high_weight * (lowest + spread), left[-1]

        def at(left: Floats, excess: Floats) -> Floats:
            return excess * excess / (left * (total - left) + 1e-7 * total)

        best = at(left, excess)
        np.maximum(best, _shifted(best), out=best)
        np.maximum(best, at(earlier_left + high_weight, earlier_excess + high_excess), out=best)
        np.maximum(best, at(left - high_weight, excess - high_excess), out=best)
        # More than rounding can add to a score, so that none passes its ceiling.
        margin = 1e-6 * spread * np.sqrt(total)
        return _as_integers(np.square(np.sqrt(best) + margin).astype(self.real))

    def _sides(self, ordering: Ordering, stats: PackedStats, real: type) -> tuple[Array, ...]:
        """Each side's weight; how far the left's sum exceeds its share; and the node's mean."""
        sums = ordering.left_sums(stats.packed)
        if self.target.classes:
            weight, sums = sums & ((1 << stats.bits) - 1), sums >> stats.bits
        else:
            # The weight in the low bits only shifts every target, which centring undoes.
            weight = sums.astype(np.int32)
            weight &= ((1 << stats.bits) - 1).take(ordering.node)
        left: Array = weight.astype(real)
        excess: Array = sums.astype(real)
        mean = excess[-1] / left[-1]
        excess -= left * mean
        return left, left[-1] - left, excess, mean


def _shifted(values: Floats) -> Floats:
    """Each list's previous entries, from 0."""
    earlier = np.zeros_like(values)
    earlier[1:] = values[:-1]
    return earlier


@dataclass(frozen=True)
class ClassImpurity:
    """Gini impurity or entropy, for any number of classes."""

    target: Response
    most_weight: int
    real: type

    def draw_stats(self, block: NodeBlock) -> DrawStats:
        y = block.layout.gather(self.target.bounded, block.row)
        is_new = np.zeros_like(y, np.int32)
        np.not_equal(y[1:], y[:-1], out=is_new[1:])
        # Gini squares the weights, which needs 64 bits only in large nodes.
        fits = len(y) * int(block.weight.max()) < 46_000 or self.most_weight < 46_000
        weight = block.weight if fits else block.weight.astype(np.int64)
        return Classes(weight, block.layout.accumulate(is_new), block.layout)

    def counting_cost(self, stats: DrawStats) -> Floats:
        return (stats.count + 3) / (4 if self.target.entropy else 9)

    def score(self, ordering: Ordering, stats: DrawStats) -> tuple[Ints, Array]:
        term = self._x_log_x if self.target.entropy else np.square
        left, left_terms, right_terms = ordering.class_terms(stats, term)
        right = left[-1] - left
        if self.target.entropy:
            left_terms += right_terms
            left_terms -= term(left) + term(right)
            # Lifted by more than the entropy of any node of this weight.
            left_terms += term(left[-1]) + (1 << 20)
            return left_terms, right
        purity: Array = left_terms.astype(self.real)
        purity /= left.astype(self.real)
        purity += right_terms.astype(self.real) / right.astype(self.real)
        return _as_integers(purity), right

    def _x_log_x(self, weight: Ints) -> Ints:
        if self.most_weight < 1 << 22:
            return (
                self._x_log_x_table.take(weight, mode="wrap")
                if weight.flags.c_contiguous
                else self._x_log_x_table.take(weight.T, mode="wrap").T
            )
        return _fixed_x_log_x(weight)

    @cached_property
    def _x_log_x_table(self) -> Ints:
        return _fixed_x_log_x(np.arange(self.most_weight + 1))


def _fixed_x_log_x(weight: Ints) -> Ints:
    return (weight * np.log(np.maximum(weight, 1)) * 2.0**26).astype(np.int64)
