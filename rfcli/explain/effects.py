"""What shuffling did to each row, and the mean of that with its interval."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rfcli.arrays import Bools, Floats, Ints
from rfcli.data.sample import Sample
from rfcli.metrics.intervals import margin_of
from rfcli.randomness import stream

USUAL_ROWS = 10_000
RARE_ROWS = 200
"""How many rows outside the largest class a measurement should hold."""


class Importance(NamedTuple):
    """Each (sets,). The bounds of the 95% interval are NaN where there is none."""

    value: Floats
    low: Floats
    high: Floats

    @classmethod
    def without_interval(cls, value: Floats) -> "Importance":
        return cls(value, np.full(len(value), np.nan), np.full(len(value), np.nan))


@dataclass(frozen=True)
class Effects:
    """A set is one or more columns that are shuffled together."""

    rise: Floats
    """(sets, rows) How much worse each row was predicted, averaged over the shuffles."""
    row: Ints
    """(rows,) Their positions in the sample."""
    loss: Floats | None = None
    """(rows,) Before any shuffle."""

    @classmethod
    def joined(cls, parts: Sequence["Effects"]) -> "Effects":
        losses = [part.loss for part in parts if part.loss is not None]
        rise, row = np.hstack([p.rise for p in parts]), np.concatenate([p.row for p in parts])
        return cls(rise, row, np.concatenate(losses) if losses else None)

    def keep(self, kept: Bools) -> "Effects":
        loss = None if self.loss is None else self.loss[kept]
        return self if kept.all() else Effects(self.rise[:, kept], self.row[kept], loss)

    def mean_loss(self, sample: Sample) -> float:
        """NaN where there is none of which a rise could be a share."""
        weight = sample.weight_or_ones()[self.row]
        total = 0 if self.loss is None else (self.loss * weight).sum()
        return float(total / weight.sum()) if total > 0 else np.nan

    def importance(self, sample: Sample) -> Importance:
        """The mean over rows. Its interval is for the sampling of rows, groups or times."""
        weight = sample.weight_or_ones()[self.row]
        if not weight.sum() > 0:
            return Importance.without_interval(np.full(len(self.rise), np.nan))
        share = weight / weight.sum()
        value = np.einsum("sr,r->s", self.rise, share)
        pull = (self.rise - value[:, None]) * share
        group = None if sample.group is None else sample.group[self.row]
        margin = margin_of(pull, group, None if sample.time is None else sample.time[self.row])
        return Importance(value, value - margin, value + margin)


def chosen_rows(sample: Sample, limit: int | str, seed: int) -> Ints:
    """At most `limit` rows, in random order: a shuffle is then a rotation of the list."""
    order = stream(seed, "measured rows").permutation(len(sample))
    if sample.weight is not None:
        order = order[sample.weight[order] > 0]
    if isinstance(limit, int):
        return order[:limit]
    return order if limit == "all" else order[: _enough_rows(sample)]


def _enough_rows(sample: Sample) -> int:
    if not sample.task.predicts_classes:
        return USUAL_ROWS
    rare = len(sample) - np.bincount(sample.y).max()
    return max(USUAL_ROWS, RARE_ROWS * len(sample) // max(int(rare), 1))
