"""From scores to decisions, and the choice of a threshold between two classes."""

import numpy as np

from rfcli.arrays import Array, Floats, Ints
from rfcli.metrics.scores import score

CANDIDATES = 200


def decide(task: str, scores: Floats, positive: int | None, threshold: float | None) -> Array:
    """(rows,) Class codes, or the values or anomaly scores themselves."""
    if task != "classification":
        return scores[:, 0]
    if threshold is None or positive is None:
        return scores.argmax(axis=1)
    return np.where(scores[:, positive] >= threshold, positive, 1 - positive)


def choose_threshold(
    metric: str, scores: Floats, y: Ints, weight: Floats | None, positive: int
) -> float:
    """The threshold with the best metric; of equals, the one nearest a half."""

    def merit(threshold: float) -> tuple[float, float]:
        predicted = decide("classification", scores, positive, threshold)
        found = score(
            "classification", y, scores,
            predicted=predicted, positive=positive, weight=weight, names=[metric],
        )  # fmt: skip
        return float(np.nan_to_num(found.get(metric, 0))), -abs(threshold - 0.5)

    return max(_candidates(scores[:, positive], y == positive), key=merit)


def _candidates(probability: Floats, is_positive: Array) -> list[float]:
    """The best cut lies just under some positive row's score, so only those gaps are tried."""
    distinct = np.unique(np.append(probability, 0))
    above = np.searchsorted(distinct, np.sort(probability[is_positive]))
    above = np.unique(above[:: len(above) // CANDIDATES + 1])
    above = above[above > 0]
    return [0.5, *((distinct[above - 1] + distinct[above]) / 2).tolist()]
