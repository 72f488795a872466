"""Quantile forests: the points are levels from 0 to 1."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from rfcli.arrays import Array, Floats
from rfcli.data.sample import Sample
from rfcli.metrics.estimate import Estimate, mean_of
from rfcli.metrics.intervals import interval
from rfcli.models.distributions.distribution import Distribution, Predicted
from rfcli.models.neighbours import Recipe, Weights


def recipe(targets: Floats, levels: Sequence[float]) -> Recipe:
    """The least targets that reach these shares of the weight."""

    def quantiles(weights: Weights) -> Floats:
        order = (weights.row * len(targets) + weights.code).argsort()
        reached = np.r_[0, weights.share.take(order).cumsum()]
        ends = weights.row.searchsorted(np.arange(weights.rows + 1))[:, None]
        # The allowance keeps rounding from deciding, where a share is reached exactly.
        place = reached.searchsorted(reached[ends[:-1]] + levels - 1e-9) - 1
        place = place.clip(ends[:-1], ends[1:] - 1)
        return targets.take(weights.code.take(order.take(place)))

    return quantiles


def pinball(y: Floats, quantiles: Floats, levels: Array, weight: Floats | None) -> Estimate:
    """Averaged over the levels, of which `quantiles` has a column each."""
    above = y[:, None] - quantiles
    return mean_of((above * (levels - (above < 0))).mean(axis=1), weight)


def _baseline(train: Sample, levels: Sequence[float]) -> Floats:
    return np.quantile(train.y, levels, method="inverted_cdf", weights=train.weight)


def _estimates(predicted: Predicted) -> dict[str, Estimate]:
    sample, _, own, levels = predicted
    y, weight = sample.y, sample.weight_or_ones()
    found = {"pinball": pinball(y, own, np.array(levels), weight)}
    if len(levels) > 1:
        found["quantile_coverage"] = mean_of((own[:, 0] <= y) & (y <= own[:, -1]), weight)
    return found


def _by_level(predicted: Predicted) -> Iterator[dict[str, Any]]:
    sample = predicted.sample
    for level, own in zip(predicted.points, predicted.values.T, strict=True):
        found = {
            "pinball": pinball(sample.y, own[:, None], np.array([level]), sample.weight),
            "at_most": mean_of(sample.y <= own, sample.weight),
        }
        rows = ((each.value, *interval(name, each, *sample.ties)) for name, each in found.items())
        value, low, high = zip(*rows, strict=True)
        yield {"quantile": level, "metric": list(found), "value": value, "low": low, "high": high}


DISTRIBUTION = Distribution("q", recipe, _baseline, _estimates, "quantiles", _by_level)
