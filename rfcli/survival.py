"""Times to an event, where some rows left before theirs was seen.

One number holds a row's outcome: its time, with a minus sign if it was censored, even at 0.
"""

import numpy as np

from rfcli.arrays import Array, Bools, Floats, Ints

_MOST_STEPS = 256
_FEWEST_TIMES = 12


def as_outcome(time: Floats, event: Array) -> Floats:
    return np.copysign(time, np.where(event, 1, -1))


def had_event(outcome: Floats) -> Bools:
    return ~np.signbit(outcome)


def logrank_scores(outcome: Floats, weight: Floats | None = None) -> Floats:
    """Peto and Peto's: the share of the rows that outlast a row, less the share that it outlasts.

    Their squared-error split is a weighted log-rank test's, but for the variance term. The plain
    test's scores have a long tail, which ranks worse on small tables.
    """
    known, event = ~np.isnan(outcome), had_event(outcome)
    weight = known * (1.0 if weight is None else weight)
    step = np.unique_inverse(np.abs(np.nan_to_num(outcome)))[1]
    hazard = _hazard(np.bincount(step, weight * event), np.bincount(step, weight))
    curve = np.r_[1, (1 - hazard).cumprod()]
    return np.where(known, curve[step + 1] + event * curve[step] - 1, np.nan)


def round_times(outcome: Floats) -> tuple[float, ...]:
    """Evenly spaced round times, up to where a tenth of the rows are still followed."""
    time = np.abs(outcome[~np.isnan(outcome)])
    end = float(np.quantile(time[time > 0], 0.9))
    power = 10.0 ** np.floor(np.log10(end / _FEWEST_TIMES))
    step = max(size * power for size in (1, 2, 5) if size * power <= end / _FEWEST_TIMES * 1.001)
    return tuple(float(f"{k * step:.6g}") for k in range(1, int(end / step) + 1))


def steps_of(outcome: Floats, times: Array) -> Floats:
    """Where a curve is worked out: at `times` and at the events, of which many are thinned."""
    events = np.unique(outcome[had_event(outcome)])
    return np.union1d(events[:: len(events) // _MOST_STEPS + 1], times)


def cells_of(outcome: Floats, steps: Floats) -> Ints:
    """Twice the number of steps at which a row was at risk, plus 1 if the last was its event."""
    time = np.abs(outcome)
    is_seen = had_event(outcome) & (time <= steps[-1])
    return np.where(
        is_seen, 2 * steps.searchsorted(time) + 3, 2 * steps.searchsorted(time, "right")
    )


def curves_of(weight_of_cell: Floats) -> Floats:
    """(..., steps) Kaplan-Meier curves, from weights (..., 2 * steps + 2) by `cells_of`."""
    censored, events = weight_of_cell[..., 2::2], weight_of_cell[..., 3::2]
    return (1 - _hazard(events, events + censored)).cumprod(axis=-1)


def kaplan_meier(outcome: Floats, weight: Floats | None, times: Array) -> Floats:
    """The share of rows with no event by each time."""
    steps = np.union1d(np.abs(outcome), times)
    cells = np.bincount(cells_of(outcome, steps), weight, 2 * len(steps) + 2)
    return curves_of(cells.astype(float))[steps.searchsorted(times)]


def uncensored_share(outcome: Floats, weight: Floats, times: Array, before: bool) -> Floats:
    """Kaplan-Meier for being followed past each time, or up to it. Of ties, events come first."""
    steps, step = np.unique_inverse(np.abs(outcome))
    leaving, censored = np.bincount(step, weight), np.bincount(step, weight * ~had_event(outcome))
    followed = leaving[::-1].cumsum()[::-1] - leaving + censored
    curve = np.r_[1, (1 - censored / np.where(followed > 0, followed, 1)).cumprod()]
    return curve[steps.searchsorted(times, "left" if before else "right")]


def _hazard(events: Array, leaving: Array) -> Floats:
    at_risk = leaving[..., ::-1].cumsum(axis=-1)[..., ::-1]
    return events / np.where(at_risk > 0, at_risk, 1)
