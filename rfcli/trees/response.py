"""What trees predict."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rfcli.arrays import Array, Floats, Ints
from rfcli.trees.columns import sort_rows
from rfcli.trees.ragged import narrowed


@dataclass(frozen=True)
class Response:
    y: Array
    """(rows,) Class codes or quantities; or (trees, rows) quantities, one set per tree."""
    classes: int = 0
    """0 for quantities."""
    entropy: bool = False
    curvature: Floats | None = None
    """Shaped like `y`. Leaves then hold a Newton step: the sum of `y` over the sum of this."""
    is_real: bool = True

    @classmethod
    def none(cls, rows: int) -> "Response":
        """For trees with nothing to predict. Every row differs, so no node is pure."""
        return cls(np.arange(rows, dtype=np.float64), is_real=False)

    @cached_property
    def ascending(self) -> Ints:
        """The rows in order of their target, shaped like `y`."""
        if self.classes:
            return narrowed(self.bounded.argsort(kind="stable"))
        rows = self.y.shape[-1]
        order = sort_rows(self.bounded.reshape(-1, rows))[0]
        return (order - np.arange(0, order.size, rows)[:, None]).reshape(self.y.shape)

    @cached_property
    def bounded(self) -> Array:
        """`y`, with quantities scaled exactly to below 1, where differences cannot overflow."""
        if self.classes:
            return self.y
        return np.ldexp(self.y, -np.frexp(np.abs(self.y).max(axis=-1, keepdims=True))[1])

    @property
    def is_signed(self) -> bool:
        """Two classes count as 1 and -1, and the weights of the draws carry the sign."""
        return self.classes == 2 and not self.entropy

    def of_trees(self, trees: slice) -> "Response":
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
