"""What trees predict."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rfcli.arrays import Array, Floats, Ints
from rfcli.trees.columns import sort_rows
from rfcli.trees.ragged import narrowed


@dataclass(frozen=True)
class Response:
    y: Array
    """(rows,) Class codes or quantities."""
    classes: int = 0
    """0 for quantities."""
    entropy: bool = False
    is_real: bool = True

    @classmethod
    def none(cls, rows: int) -> "Response":
        """For trees with nothing to predict. Every row differs, so no node is pure."""
        return cls(np.arange(rows, dtype=np.float64), is_real=False)

    @cached_property
    def ascending(self) -> Ints:
        """The rows in order of their target."""
        if self.classes:
            return narrowed(self.bounded.argsort(kind="stable"))
        return sort_rows(self.bounded[None])[0][0]

    @cached_property
    def bounded(self) -> Array:
        """`y`, with quantities scaled exactly to below 1, where differences cannot overflow."""
        if self.classes:
            return self.y
        return np.ldexp(self.y, -np.frexp(np.abs(self.y).max())[1])

    @property
    def is_signed(self) -> bool:
        """Two classes count as 1 and -1, and the weights of the draws carry the sign."""
        return self.classes == 2 and not self.entropy

    def as_quantity(self, row: Ints, class_scores: Floats) -> Floats:
        y = self.bounded.take(row)
        if self.classes:
            return (np.arange(2.0) if self.classes == 2 else class_scores).take(y)
        return y if self.is_real else y * 0
