"""What the rest of the code needs of a distribution."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, NamedTuple

from rfcli.arrays import Floats
from rfcli.data.sample import Sample
from rfcli.metrics.estimate import Estimate
from rfcli.models.neighbours import Recipe
from rfcli.task import Task


class Predicted(NamedTuple):
    sample: Sample
    score: Floats
    """(rows,)"""
    values: Floats
    """(rows, points)"""
    points: Sequence[float]


@dataclass(frozen=True)
class Distribution:
    prefix: str
    """Of its columns among the predictions, one for each point."""
    recipe: Callable[[Floats, Sequence[float]], Recipe]
    """Takes the distinct truths of the training rows, and the points."""
    baseline: Callable[[Sample, Sequence[float]], Floats]
    """(points,) The one answer that ignores the features."""
    estimates: Callable[[Predicted], dict[str, Estimate]]
    table_name: str
    table: Callable[[Predicted], Iterable[dict[str, Any]]]
    """Its parts, each by column."""
    pools_repeats: bool = True
    """Otherwise the table is of the first repeat alone."""

    @staticmethod
    def of(task: Task) -> "Distribution":
        return import_module(f"rfcli.models.distributions.{task.distribution}").DISTRIBUTION
