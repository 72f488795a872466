"""Ridge and logistic regression by Newton's method, with conjugate gradients for each step.

Axes: rows, columns (of the design; column 0 is the intercept), outputs.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from rfcli.arrays import Floats, Ints

Link = Literal["identity", "logistic", "softmax"]

NEWTON_STEPS = 100
GRADIENT_STEPS = 200
TOLERANCE = 1e-9
"""The least fall in the mean loss that is worth another step."""


@dataclass(frozen=True)
class Design:
    """A matrix whose 0/1 columns are never built, so that thousands of levels cost no memory."""

    dense: Floats
    """(rows, the first columns)"""
    hot: Ints
    """(categories, rows) The column in which each row has its 1."""
    columns: int

    def times(self, coefficients: Floats) -> Floats:
        product = self.dense @ coefficients[: self.dense.shape[1]]
        for column_of_row in self.hot:
            product += coefficients.take(column_of_row, axis=0)
        return product

    def transposed_times(self, per_row: Floats) -> Floats:
        product = np.zeros((self.columns, per_row.shape[1]))
        product[: self.dense.shape[1]] = self.dense.T @ per_row
        for output, values in enumerate(per_row.T):
            for column_of_row in self.hot:
                product[:, output] += np.bincount(column_of_row, values, self.columns)
        return product


def respond(link: Link, margins: Floats) -> Floats:
    """The predicted values or probabilities."""
    if link == "identity":
        return margins
    return np.exp(margins - _log_total(link, margins))


def _log_total(link: Link, margins: Floats) -> Floats:
    if link == "logistic":
        return np.logaddexp(0, margins)
    top = margins.max(axis=1, keepdims=True)
    return top + np.log(np.exp(margins - top).sum(axis=1, keepdims=True))


@dataclass(frozen=True)
class _Problem:
    design: Design
    link: Link
    targets: Floats
    weight: Floats
    """(rows, 1)"""
    penalty: Floats
    """(columns, 1)"""

    def loss(self, coefficients: Floats) -> float:
        margins = self.design.times(coefficients)
        if self.link == "identity":
            per_row = (margins - self.targets) ** 2 / 2
        else:
            matched = (margins * self.targets).sum(axis=1, keepdims=True)
            per_row = _log_total(self.link, margins) - matched
        return float((self.weight * per_row).sum() + (self.penalty * coefficients**2).sum() / 2)

    def gradient(self, coefficients: Floats, predicted: Floats) -> Floats:
        errors = self.weight * (predicted - self.targets)
        return self.design.transposed_times(errors) + self.penalty * coefficients

    def newton_step(self, predicted: Floats, gradient: Floats, squares: Design) -> Floats:
        slope = np.ones_like(predicted) if self.link == "identity" else predicted * (1 - predicted)

        def hessian_times(direction: Floats) -> Floats:
            moved = self.design.times(direction)
            if self.link == "softmax":
                moved = predicted * (moved - (predicted * moved).sum(axis=1, keepdims=True))
            else:
                moved = slope * moved
            return self.design.transposed_times(self.weight * moved) + self.penalty * direction

        diagonal = squares.transposed_times(self.weight * slope) + self.penalty
        return _conjugate_gradients(hessian_times, -gradient, diagonal)


def _conjugate_gradients(
    times: Callable[[Floats], Floats], wanted: Floats, diagonal: Floats
) -> Floats:
    """Solve times(step) = wanted roughly: Newton's next step mends what is left."""
    step, residual = np.zeros_like(wanted), wanted.copy()
    direction = residual / diagonal
    size = first_size = np.vdot(residual, direction)
    for _ in range(GRADIENT_STEPS):
        if size <= 1e-3 * first_size:
            break
        moved = times(direction)
        length = size / np.vdot(direction, moved)
        step += length * direction
        residual -= length * moved
        scaled = residual / diagonal
        size, last_size = np.vdot(residual, scaled), size
        direction = scaled + size / last_size * direction
    return step


def solve(design: Design, link: Link, targets: Floats, weight: Floats, penalty: float) -> Floats:
    """(columns, outputs) Minimise the summed loss plus penalty / 2 times the squared coefficients.

    Weights are scaled to average 1, so that their unit does not change the penalty's force.
    """
    if design.columns > 2 * len(targets) and not len(design.hot):
        # The answer lies in the span of the rows, whose orthonormal basis keeps the penalty.
        basis, reduced = np.linalg.qr(design.dense[:, 1:].T)
        dense = np.column_stack([design.dense[:, 0], reduced.T])
        found = solve(Design(dense, design.hot, dense.shape[1]), link, targets, weight, penalty)
        return np.vstack([found[0], basis @ found[1:]])
    penalties = np.full((design.columns, 1), penalty)
    penalties[0] = 1e-6  # next to nothing, but it keeps the intercept of an absent class finite
    problem = _Problem(design, link, targets, weight[:, None] / weight.mean(), penalties)
    squares = replace(design, dense=design.dense**2)
    coefficients = np.zeros((design.columns, targets.shape[1]))
    loss = problem.loss(coefficients)
    for _ in range(NEWTON_STEPS):
        predicted = respond(link, design.times(coefficients))
        gradient = problem.gradient(coefficients, predicted)
        step = problem.newton_step(predicted, gradient, squares)
        last_loss, (coefficients, loss) = loss, _descend(problem, coefficients, step, loss)
        if last_loss - loss <= TOLERANCE * len(targets):
            break
    return coefficients


def _descend(problem: _Problem, start: Floats, step: Floats, loss: float) -> tuple[Floats, float]:
    """Halve the step until it does not raise the loss."""
    for halvings in range(30):
        tried = start + step / 2**halvings
        if (new_loss := problem.loss(tried)) <= loss:
            return tried, new_loss
    return start, loss
