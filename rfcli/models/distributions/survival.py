"""Survival forests: the points are times, and the values the chance of no event by then."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from rfcli.arrays import Floats
from rfcli.data.sample import Sample
from rfcli.metrics.estimate import Estimate
from rfcli.metrics.survival import integrated_brier
from rfcli.models.distributions.distribution import Distribution, Predicted
from rfcli.models.neighbours import Recipe, Weights
from rfcli.survival import cells_of, curves_of, kaplan_meier, steps_of

RISK_GROUPS = ("low", "middle", "high")


def _recipe(outcomes: Floats, times: Sequence[float]) -> Recipe:
    steps = steps_of(outcomes, np.asarray(times))
    cell, wanted = cells_of(outcomes, steps), steps.searchsorted(times)

    def curves(weights: Weights) -> Floats:
        return curves_of(weights.by_column(cell.take(weights.code), 2 * len(steps) + 2))[:, wanted]

    return curves


def _baseline(train: Sample, times: Sequence[float]) -> Floats:
    return kaplan_meier(train.truth, train.weight, np.array(times))


def _estimates(predicted: Predicted) -> dict[str, Estimate]:
    sample, _, curves, times = predicted
    found = integrated_brier(sample.truth, curves, times, sample.weight_or_ones())
    return {"integrated_brier": found}


def _risk_groups(predicted: Predicted) -> Iterator[dict[str, Any]]:
    """Thirds of the rows by their risk, which their own outcomes had no say in."""
    sample, risk, curves, points = predicted
    third, weight = np.quantile(risk, [1 / 3, 2 / 3]).searchsorted(risk), sample.weight_or_ones()
    for number in np.unique(third[weight > 0]):
        rows = third == number
        outcome = sample.truth[rows]
        times = np.sort(np.abs(outcome))
        steps = steps_of(outcome, np.r_[0, points, times[-1]])
        steps = steps[steps <= min(points[-1], times[-1])]
        means = np.average(curves[rows], axis=0, weights=weight[rows])
        mean_at = dict(zip(points, means, strict=True))
        yield {
            "group": RISK_GROUPS[number], "time": steps,
            "observed": kaplan_meier(outcome, weight[rows], steps),
            "predicted": [mean_at.get(step, np.nan) for step in steps],
            "at_risk": len(times) - times.searchsorted(steps),
        }  # fmt: skip


DISTRIBUTION = Distribution(
    "s", _recipe, _baseline, _estimates, "risk_groups", _risk_groups,
    pools_repeats=False,  # They would count a row several times among those at risk.
)  # fmt: skip
