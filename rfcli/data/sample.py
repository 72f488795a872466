"""Rows as the models see them: arrays, with no names or text."""

from dataclasses import dataclass, replace

import numpy as np

from rfcli.arrays import Array, Floats, Ints
from rfcli.task import Task


@dataclass(frozen=True)
class Sample:
    x: Floats
    """(rows, features). A blank is NaN; a category is a code from 0 to its level count - 1."""
    levels: Ints
    """(features,) How many levels each category has; 0 for a number."""
    task: Task
    y: Array
    """(rows,) Class codes or quantities. For anomalies, 1 marks a known one; else all 0."""
    classes: tuple[str, ...] = ()
    """The label of each class code, as written in the table."""
    positive: int | None = None
    """The code of the positive class, where there are two."""
    weight: Floats | None = None
    group: Ints | None = None
    """(rows,) Codes of the groups whose rows stay together in splits, folds and bags."""
    time: Floats | None = None
    row: Ints | None = None
    """(rows,) Each row's number in its table, from 1."""
    outcome: Floats | None = None
    """(rows,) The truth, where the task derives `y` from it."""
    horizons: tuple[float, ...] = ()
    """The points at which the task's distribution is always given, such as a curve's times."""

    def __len__(self) -> int:
        return len(self.x)

    @property
    def outputs(self) -> int:
        """How many columns a model's scores have."""
        return len(self.task.output_names(None, self.classes))

    @property
    def truth(self) -> Array:
        """What scores are judged against."""
        return self.y if self.outcome is None else self.outcome

    @property
    def observed(self) -> Array:
        return self.task.observed(self.truth)

    @property
    def ties(self) -> tuple[Ints | None, Floats | None]:
        """What makes rows err alike, as intervals take it: their groups and their times."""
        return self.group, self.time

    def with_truth(self, truth: Array) -> "Sample":
        outcome = truth if self.task.is_indirect else None
        return replace(self, y=self.task.learned(truth, self.weight), outcome=outcome)

    @property
    def has_two_classes(self) -> bool:
        return self.task.predicts_classes and self.positive is not None

    def weight_or_ones(self) -> Floats:
        return np.ones(len(self)) if self.weight is None else self.weight

    def class_sizes(self) -> list[float]:
        """The total weight of each class that occurs."""
        sizes = np.bincount(self.y, self.weight) if self.task.predicts_classes else np.zeros(0)
        return sizes[sizes > 0].tolist()

    def take(self, rows: Array | slice) -> "Sample":
        """A derived `y` is worked out anew, so that no row that is left out shapes it."""
        arrays = {name: getattr(self, name) for name in ("x", "weight", "group", "time", "row")}
        taken = replace(self, **{k: v[rows] for k, v in arrays.items() if v is not None})
        return taken.with_truth(self.truth[rows])


def summable(weight: Floats) -> Floats:
    """Weights in a unit whose sums and squares neither overflow nor vanish. Only ratios count."""
    largest = weight.max()
    return weight if largest == 0 or 1e-30 < largest < 1e30 else weight / largest
