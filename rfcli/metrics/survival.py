"""Metrics of risk scores and survival curves, against outcomes that may be censored."""

from collections.abc import Sequence

import numpy as np

from rfcli.arrays import Array, Floats, Ints
from rfcli.metrics.estimate import Estimate, mean_of, undefined
from rfcli.survival import had_event, uncensored_share


def c_index(outcome: Floats, risk: Floats, weight: Floats) -> Estimate:
    """Harrell's: of the pairs where one event is known to come first, the share ranked so."""
    event = had_event(outcome)
    # A row that is censored at the time of an event has outlasted it.
    order = 2 * np.unique_inverse(np.abs(outcome))[1] + ~event
    rank, first = np.unique_inverse(risk)[1], weight * event
    right, pairs = first * _pairs(order, rank, weight)
    total = pairs.sum()
    if not total > 0:
        return undefined(len(risk))
    value = float(right.sum() / total)

    def influence() -> Floats:
        as_second = weight * _pairs(order.max() - order, rank.max() - rank, first)
        return (right + as_second[0] - value * (pairs + as_second[1])) / total

    return Estimate(value, influence, int(event.sum()))


def _pairs(order: Ints, rank: Ints, weight: Floats) -> Floats:
    """(2, rows) The weight of later rows that rank lower, with ties as half; and of all later."""
    span = int(order.max()) + 1

    def later(block: Array, asked: Array) -> Floats:
        key = block * span + order
        ascending = key.argsort()
        key, summed = key[ascending], np.r_[0, weight[ascending].cumsum()]
        start = key.searchsorted(asked * span + order, "right")
        return summed[key.searchsorted((asked + 1) * span)] - summed[start]

    lower = later(rank, rank) / 2
    # A lower rank agrees in its leading bits, up to one that is 1 here and 0 there.
    for block in (rank >> bit for bit in range(int(rank.max()).bit_length())):
        lower += (block & 1) * later(block, block - 1)
    return np.array([lower, later(0 * rank, 0 * rank)])


def integrated_brier(
    outcome: Floats, curve: Floats, times: Sequence[float], weight: Floats
) -> Estimate:
    """Graf's Brier score, averaged over evenly spaced times at which some row is still followed.

    Rows whose fate is known stand in for those that were censored before.
    """
    time, at = np.abs(outcome), np.asarray(times)
    is_followed = at < time[weight > 0].max(initial=0)
    if not is_followed.any():
        return undefined(len(time))
    at, curve = at[is_followed], curve[:, is_followed]
    until_own = uncensored_share(outcome, weight, time, before=True)
    of_event = had_event(outcome) / np.where(until_own > 0, until_own, np.inf)
    of_survivor = 1 / uncensored_share(outcome, weight, at, before=False)
    loss = np.where(
        time[:, None] > at, (1 - curve) ** 2 * of_survivor, curve**2 * of_event[:, None]
    )
    return mean_of(loss.mean(axis=1), weight)
