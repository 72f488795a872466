"""The metrics that are a mean over rows, so that each row has a loss of its own.

Each takes scores (answers, outputs), which answer each case got, and each case's target. Many cases
share a leaf's answer, so whatever depends on the answer alone is worked out once.
"""

from collections.abc import Callable

import numpy as np

from rfcli.arrays import Array, Floats, Ints

RowLoss = Callable[[Floats, Ints, Array], Floats]


def brier(scores: Floats, answer: Ints, y: Array) -> Floats:
    """Squared distance from the true class; halved for two classes, where both say the same."""
    of_true_class = scores.take(answer * scores.shape[1] + y, mode="wrap")
    if scores.shape[1] == 2:
        return np.square(1 - of_true_class)
    length = np.einsum("ak,ak->a", scores, scores)
    return length.take(answer, mode="wrap") - 2 * of_true_class + 1


def wrong_class(scores: Floats, answer: Ints, y: Array) -> Floats:
    return (scores.argmax(axis=1).take(answer, mode="wrap") != y).astype(np.float64)


def squared_error(scores: Floats, answer: Ints, y: Array) -> Floats:
    return np.square(scores.take(answer, mode="wrap") - y)


def absolute_error(scores: Floats, answer: Ints, y: Array) -> Floats:
    return np.abs(scores.take(answer, mode="wrap") - y)


def ordinariness(scores: Floats, answer: Ints, y: Array) -> Floats:
    """Rises when a shuffle makes a row look less unusual."""
    return -scores.take(answer, mode="wrap")


ROW_LOSSES: dict[str, RowLoss] = {
    "brier": brier,
    "accuracy": wrong_class,
    "squared_error": squared_error,
    "mae": absolute_error,
    "anomaly_score": ordinariness,
}
