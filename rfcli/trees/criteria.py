"""What trees predict, and how good each cut is at predicting it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from rfcli.arrays import Array, Floats, Ints
from rfcli.trees.blocks import Block
from rfcli.trees.columns import sort_rows
from rfcli.trees.orderings import Classes, Ordering

Lanes = Any
"""What a criterion works out once for a block, whatever the candidates."""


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
        if self.classes:
            return self.bounded.argsort(kind="stable")
        rows = self.y.shape[-1]
        order = sort_rows(self.bounded.reshape(-1, rows))[0]
        return (order - np.arange(0, order.size, rows)[:, None]).reshape(self.y.shape)

    @cached_property
    def bounded(self) -> Array:
        """`y`, with quantities scaled exactly to below 1, where differences cannot overflow."""
        if self.classes:
            return self.y.astype(np.min_scalar_type(self.classes))
        return np.ldexp(self.y, -np.frexp(np.abs(self.y).max(axis=-1, keepdims=True))[1])

    def of_trees(self, trees: slice) -> "Target":
        if self.y.ndim == 1:
            return self
        curvature = None if self.curvature is None else self.curvature[trees]
        return replace(self, y=self.y[trees], curvature=curvature)

    def index(self, tree: Ints, row: Ints) -> Ints:
        """Where the targets of these rows lie in `y`, flattened."""
        return row if self.y.ndim == 1 else row + tree * np.intp(self.y.shape[1])

    def as_quantity(self, tree: int, row: Ints, class_scores: Floats) -> Floats:
        y = (self.bounded if self.y.ndim == 1 else self.bounded[tree]).take(row)
        if self.classes:
            return (np.arange(2.0) if self.classes == 2 else class_scores).take(y)
        return y if self.is_real else y * 0


class Criterion(Protocol):
    def lanes(self, block: Block, tree: Ints) -> Lanes: ...

    def counting_cost(self, lanes: Lanes) -> float | Floats:
        """What counting costs for one rank, over what it saves on one draw; maybe by node."""

    def score(self, ordering: Ordering, lanes: Lanes) -> tuple[Ints, Array]:
        """(cuts, candidates) Scores from 0, higher if better; and the weight on the right.

        A score means nothing where a side is empty, or beside one from another node.
        """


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
            lane = block.layout.gather(self._unit_lane, index)
            lane *= block.weight
            return (lane,)
        y = block.layout.gather(self.target.bounded, index)
        # Each node gets the full precision, whatever the units or the outliers of other nodes.
        spread = np.maximum(y[-1] - y[0], 1e-250)
        y -= y[-1] * 0.5 + y[0] * 0.5
        bits = np.frexp(block.layout.reduce(np.add, block.weight))[1]
        y *= np.ldexp(1 / spread, 62 - 2 * bits)
        y *= block.weight
        lane = y.astype(np.int64)
        lane <<= bits.astype(np.int64)
        lane += block.weight
        return lane, (1 << bits) - 1

    @cached_property
    def _unit_lane(self) -> Ints:
        return (self.target.y.astype(np.int64) << 32) + 1

    def counting_cost(self, lanes: Lanes) -> float:
        return 1.0

    def score(self, ordering: Ordering, lanes: Lanes) -> tuple[Ints, Array]:
        sums = ordering.left_sums(lanes[0])
        weight = sums.astype(np.int32)
        if not self.target.classes:
            weight &= lanes[1].take(ordering.node)
        left: Array = weight.astype(self.real)
        right = left[-1] - left
        # The weight in the low bits only shifts every target, which centring undoes.
        excess: Array = sums.astype(self.real)
        excess -= left * (excess[-1] / left[-1])
        excess *= excess
        excess /= left * right
        return _as_integers(excess), right


@dataclass(frozen=True)
class ClassImpurity:
    """Gini impurity or entropy, for any number of classes."""

    target: Target
    most_weight: int
    real: type

    def lanes(self, block: Block, tree: Ints) -> Lanes:
        y = block.layout.gather(self.target.bounded, block.row)
        is_new = np.zeros_like(y, np.int32)
        np.not_equal(y[1:], y[:-1], out=is_new[1:])
        # Gini squares the weights, which needs 64 bits only in large nodes.
        fits = len(y) * int(block.weight.max()) < 46_000 or self.most_weight < 46_000
        weight = block.weight if fits else block.weight.astype(np.int64)
        return Classes(weight, block.layout.accumulate(is_new), block.layout)

    def counting_cost(self, lanes: Lanes) -> Floats:
        return (lanes.count + 3) / (4 if self.target.entropy else 9)

    def score(self, ordering: Ordering, lanes: Lanes) -> tuple[Ints, Array]:
        term = self._x_log_x if self.target.entropy else np.square
        left, left_terms, right_terms = ordering.class_terms(lanes, term)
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
