"""What trees predict, and how good each cut is at predicting it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from rfcli.arrays import Array, Floats, Ints
from rfcli.trees.blocks import Block, accumulate, gather
from rfcli.trees.orderings import Classes, Ordering

Lanes = tuple[Array, ...]
"""What a criterion works out once per draw, each as (draws, nodes)."""


@dataclass(frozen=True)
class Target:
    y: Array
    """(rows,) Class codes or quantities; or (trees, rows) quantities, one set per tree."""
    classes: int = 0
    """0 for quantities."""
    entropy: bool = False
    curvature: Floats | None = None
    """Shaped like `y`. Leaves then hold a Newton step: the sum of `y` over the sum of this."""
    is_real: bool = True

    @classmethod
    def none(cls, rows: int) -> "Target":
        """For trees with nothing to predict. Every row differs, so no node is pure."""
        return cls(np.arange(rows, dtype=np.float64), is_real=False)

    @cached_property
    def ascending(self) -> Ints:
        """The rows in order of their target, shaped like `y`."""
        return self.bounded.argsort(axis=-1, kind="stable")

    @cached_property
    def bounded(self) -> Array:
        """`y`, with quantities scaled exactly to below 1, where differences cannot overflow."""
        if self.classes:
            return self.y.astype(np.min_scalar_type(self.classes))
        return np.ldexp(self.y, -np.frexp(np.abs(self.y).max())[1])

    def index(self, tree: Ints, row: Ints) -> Ints:
        """Where the targets of these rows lie in `y`, flattened."""
        return row if self.y.ndim == 1 else row + tree * self.y.shape[1]

    def as_quantity(self, tree: int, row: Ints, class_scores: Floats) -> Floats:
        y = (self.bounded if self.y.ndim == 1 else self.bounded[tree]).take(row)
        if self.classes:
            return (np.arange(2.0) if self.classes == 2 else class_scores).take(y)
        return y if self.is_real else y * 0


@dataclass(frozen=True)
class Scores:
    """(cuts, slots, nodes) Meaningless where a cut leaves one side empty."""

    value: Ints
    """Not negative; higher is better. Comparable within a node only."""
    left_weight: Array
    right_weight: Array


class Criterion(Protocol):
    def lanes(self, block: Block, tree: Ints) -> Lanes: ...

    def cells_per_rank(self, lanes: Lanes) -> float:
        """What counting costs for each rank, as a share of what it saves for each draw."""

    def score(self, ordering: Ordering, lanes: Lanes) -> Scores: ...


def choose_criterion(target: Target, most_weight: int, small_weights: bool) -> Criterion:
    """`most_weight` bounds the weight of any node. Small weights are exact in single precision."""
    real = np.float32 if small_weights else np.float64
    if target.classes > 2 or target.entropy:
        return ClassImpurity(target, most_weight, real)
    return Variance(target, real)


def _as_integers(score: Array) -> Ints:
    """Floats that are not negative are in the same order as their bits."""
    return score.view(f"i{score.itemsize}")


@dataclass(frozen=True)
class Variance:
    """Squared error. For two classes it ranks cuts exactly as Gini impurity does.

    One integer per draw holds its weight in the low bits and its weighted target above them.
    """

    target: Target
    real: type

    def lanes(self, block: Block, tree: Ints) -> Lanes:
        index = self.target.index(tree, block.row)
        if self.target.classes:
            lane = gather(self._unit_lane, index)
            lane *= block.weight
            return (lane,)
        y = gather(self.target.bounded, index)
        # Each node gets the full precision, whatever the units or the outliers of other nodes.
        spread = np.maximum(y[-1] - y[0], 1e-250)
        y -= y[-1] * 0.5 + y[0] * 0.5
        bits = np.frexp(block.weight.sum(axis=0, dtype=np.int32))[1]
        y *= np.ldexp(1 / spread, 62 - 2 * bits)
        y *= block.weight
        lane = y.astype(np.int64)
        lane <<= bits.astype(np.int64)
        lane += block.weight
        return lane, (1 << bits[None]) - 1

    @cached_property
    def _unit_lane(self) -> Ints:
        return (self.target.y.astype(np.int64) << 32) + 1

    def cells_per_rank(self, lanes: Lanes) -> float:
        return 1.0

    def score(self, ordering: Ordering, lanes: Lanes) -> Scores:
        sums = ordering.left_sums(lanes[0])
        weight = sums.astype(np.int32)
        if not self.target.classes:
            weight &= lanes[1][:, None]
        left = weight.astype(self.real)
        right = left[-1] - left
        # The weight in the low bits only shifts every target, which centring undoes.
        excess = sums.astype(self.real)
        excess -= left * (excess[-1] / left[-1])
        excess *= excess
        excess /= left * right
        return Scores(_as_integers(excess), left, right)


@dataclass(frozen=True)
class ClassImpurity:
    """Gini impurity or entropy, for any number of classes."""

    target: Target
    most_weight: int
    real: type

    def lanes(self, block: Block, tree: Ints) -> Lanes:
        y = gather(self.target.bounded, block.row)
        is_new = np.zeros_like(y, np.int32)
        np.not_equal(y[1:], y[:-1], out=is_new[1:])
        # Gini squares the weights, which needs 64 bits only in large nodes.
        fits = len(y) * int(block.weight.max()) < 46_000 or self.most_weight < 46_000
        weight = block.weight if fits else block.weight.astype(np.int64)
        return weight, accumulate(is_new)

    def cells_per_rank(self, lanes: Lanes) -> float:
        return (int(lanes[1][-1].max()) + 3) / (4 if self.target.entropy else 9)

    def score(self, ordering: Ordering, lanes: Lanes) -> Scores:
        weight, of_draw = lanes
        classes = Classes(of_draw, int(of_draw[-1].max()) + 1)
        term = self._x_log_x if self.target.entropy else np.square
        left, left_terms, right_terms = ordering.class_terms(weight, classes, term)
        right = left[-1] - left
        if self.target.entropy:
            left_terms += right_terms
            left_terms -= term(left) + term(right)
            # Lifted by more than the entropy of any node of this weight.
            left_terms += term(left[-1]) + (1 << 20)
            return Scores(left_terms, left, right)
        purity = left_terms.astype(self.real)
        purity /= left.astype(self.real)
        purity += right_terms.astype(self.real) / right.astype(self.real)
        return Scores(_as_integers(purity), left, right)

    def _x_log_x(self, weight: Ints) -> Ints:
        if self.most_weight < 1 << 22:
            return gather(self._x_log_x_table, weight)
        return _fixed_x_log_x(weight)

    @cached_property
    def _x_log_x_table(self) -> Ints:
        return _fixed_x_log_x(np.arange(self.most_weight + 1))


def _fixed_x_log_x(weight: Ints) -> Ints:
    return (weight * np.log(np.maximum(weight, 1)) * 2.0**26).astype(np.int64)
