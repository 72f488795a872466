"""Regularised logistic and ridge regression on numbers, blanks and categories."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rfcli.arrays import Floats, Ints
from rfcli.data.sample import Sample
from rfcli.data.schema import Schema
from rfcli.errors import InputError
from rfcli.models import solver
from rfcli.models.ensemble import Link, apply_link
from rfcli.models.settings import ModelSettings
from rfcli.models.solver import Design, respond, solve

FURTHEST = 1e12
"""In standard deviations: the bound that keeps a margin finite whatever the input."""


@dataclass(frozen=True)
class Scaling:
    """Features to design columns: 1, the numbers, their blank flags, then each category's levels.

    A number is standardised and a blank takes the mean. A category has one more level, for blanks.
    """

    levels: Ints
    """(features,)"""
    low: Floats
    """(numbers,) With `high`, the finite extremes, which stand in for infinities."""
    high: Floats
    centre: Floats
    spread: Floats
    flagged: Ints
    """Which of the numbers had blanks in training."""

    @property
    def columns(self) -> int:
        return 1 + len(self.levels) + len(self.flagged) + int(self.levels.sum())

    def design(self, x: Floats) -> Design:
        numbers, sizes = x[:, self.levels == 0], self.levels[self.levels > 0]
        blank = np.isnan(numbers)
        numbers = np.where(np.isinf(numbers), numbers.clip(self.low, self.high), numbers)
        with np.errstate(over="ignore"):
            scaled = ((numbers - self.centre) / self.spread).clip(-FURTHEST, FURTHEST)
        dense = np.column_stack(
            [np.ones(len(x)), np.where(blank, 0, scaled), blank[:, self.flagged]]
        )
        first_column = dense.shape[1] + np.cumsum(sizes + 1) - (sizes + 1)
        level = np.fmin(x[:, self.levels > 0], sizes).astype(np.intp)  # fmin: a blank is the last
        return Design(dense, np.ascontiguousarray((first_column + level).T), self.columns)

    def terms(
        self, features: Sequence[str], level_names: Sequence[Sequence[str]]
    ) -> list[tuple[str, str]]:
        """The feature and level of each column."""
        numbers = [features[index] for index in np.flatnonzero(self.levels == 0).tolist()]
        terms = [("(intercept)", ""), *((name, "") for name in numbers)]
        terms += [(numbers[index], "(blank)") for index in self.flagged]
        for index in np.flatnonzero(self.levels).tolist():
            terms += [(features[index], level) for level in (*level_names[index], "(blank)")]
        return terms


def _centre_and_spread(values: Floats, weight: Floats) -> tuple[Floats, Floats]:
    """The weighted mean and standard deviation of each column, over its finite values."""
    known = np.isfinite(values)
    unit = np.abs(values).max(axis=0, where=known, initial=1e-300)  # so that squares stay finite
    values = np.where(known, values, 0) / unit
    total = np.maximum(weight @ known, 1e-300)
    centre = weight @ values / total
    spread = np.sqrt(weight @ (known * (values - centre) ** 2) / total)
    # A constant's spread is rounding error, which must not be blown up into a signal.
    return centre * unit, np.where(spread > 1e-13, spread * unit, np.maximum(unit, 1))


def _finite_range(x: Floats) -> tuple[Floats, Floats]:
    """Each column's least and greatest finite value; 0 and 0 if it has none."""
    known = np.isfinite(x)
    low = x.min(axis=0, where=known, initial=np.inf)
    high = x.max(axis=0, where=known, initial=-np.inf)
    return np.where(low <= high, low, 0), np.where(low <= high, high, 0)


def _learn_scaling(sample: Sample, weight: Floats) -> Scaling:
    numbers = sample.x[:, sample.levels == 0]
    low, high = _finite_range(numbers)
    centre, spread = _centre_and_spread(numbers.clip(low, high), weight)
    flagged = np.flatnonzero(np.isnan(numbers).any(axis=0))
    return Scaling(sample.levels, low, high, centre, spread, flagged)


@dataclass(frozen=True)
class Linear:
    scaling: Scaling
    link: Link
    coefficients: Floats
    """(columns, outputs) Two classes have one output: the log-odds of the second."""

    def predict(self, x: Floats, jobs: int = 1) -> Floats:
        return self.inverse_link(self.scaling.design(x).times(self.coefficients))

    def inverse_link(self, margins: Floats) -> Floats:
        if self.link != "logistic" and self.link != "softmax":
            return apply_link(self.link, margins)
        scores = respond(self.link, margins)
        return np.hstack([1 - scores, scores]) if self.link == "logistic" else scores

    def linked(self, link: Link) -> "Linear":
        return replace(self, link=link)

    def contributions(self, x: Floats) -> Floats:
        """(rows, features, outputs) With the intercept, they add up to the margins."""
        scaling, design = self.scaling, self.scaling.design(x)
        numbers = np.flatnonzero(scaling.levels == 0)
        terms = design.dense[:, 1:, None] * self.coefficients[1 : design.dense.shape[1]]
        parts = np.empty((*x.shape, self.coefficients.shape[1]))
        parts[:, numbers] = terms[:, : len(numbers)]
        parts[:, numbers[scaling.flagged]] += terms[:, len(numbers) :]
        parts[:, scaling.levels > 0] = self.coefficients[design.hot.T]
        return parts

    def validate(self, features: int) -> None:
        scaling, levels = self.scaling, self.scaling.levels
        per_number = (scaling.low, scaling.high, scaling.centre, scaling.spread)
        if not (
            levels.shape == (features,)
            and levels.min() >= 0
            and all(each.shape == (np.count_nonzero(levels == 0),) for each in per_number)
            and scaling.flagged.ndim == 1
            and self.coefficients.ndim == 2
            and len(self.coefficients) == scaling.columns > levels.max()
        ):
            raise InputError("the coefficients do not match the features")

    def coefficient_rows(self, schema: Schema, settings: ModelSettings) -> list[dict[str, Any]]:
        return self.table(schema.features, schema.level_names, schema.outputs, schema.positive)

    def table(
        self,
        features: Sequence[str],
        level_names: Sequence[Sequence[str]],
        outputs: Sequence[str],
        positive: int | None,
    ) -> list[dict[str, Any]]:
        """A row per output and term. With two classes, the log-odds are the positive one's."""
        coefficients = self.coefficients
        if self.link == "logistic":
            outputs = [outputs[0 if positive == 0 else 1]]
            coefficients = -coefficients if positive == 0 else coefficients
        terms = self.scaling.terms(features, level_names)
        return [
            {"output": output, "feature": feature, "level": level, "value": float(value)}
            for output, values in zip(outputs, coefficients.T, strict=True)
            for (feature, level), value in zip(terms, values, strict=True)
            if value != 0 or level != "(blank)"
        ]


def fit_linear(sample: Sample, penalty: float) -> Linear:
    weight = sample.weight_or_ones()
    scaling = _learn_scaling(sample, weight)
    design = scaling.design(sample.x)
    if not sample.task.has_labels:
        y = sample.y[:, None].astype(float)
        centre, spread = _centre_and_spread(y, weight)
        coefficients = solve(design, "identity", (y - centre) / spread, weight, penalty) * spread
        coefficients[0] += centre
        return Linear(scaling, "identity", coefficients)
    is_class = (sample.y[:, None] == np.arange(len(sample.classes))).astype(float)
    link: solver.Link = "logistic" if len(sample.classes) == 2 else "softmax"
    targets = is_class[:, 1:] if link == "logistic" else is_class
    return Linear(scaling, link, solve(design, link, targets, weight, penalty))


def fit_penalised(settings: ModelSettings, sample: Sample, **_: object) -> Linear:
    return fit_linear(sample, settings.penalty)
