"""Members weighed by their loss on rows that they did not learn from: `auto` and `tuned_forest`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from rfcli.arrays import Array, Bools, Floats
from rfcli.data.sample import Sample
from rfcli.errors import InputError
from rfcli.models import portfolio
from rfcli.models.ensemble import Ensemble, Link, apply_link
from rfcli.models.fits import Fits, class_weighted
from rfcli.models.model import has_scores
from rfcli.models.settings import MAX_STACKED, ModelSettings
from rfcli.parallel import Progress
from rfcli.randomness import stream

_STEPS = 30
_HEAD_START = 4
"""Steps that boosting and the default forest begin with, so that no lucky member takes all."""
_POWERS = (1, 1.25, 1.5, 2, 3, 4)
"""A mean of trees is too unsure of itself, which raising its probabilities to a power mends."""


class Member(NamedTuple):
    settings: ModelSettings
    loss: float
    """On the validation rows, before any power."""
    weight: float
    power: float


@dataclass(frozen=True)
class Blend:
    members: tuple[Any, ...]
    """Those whose weight is above 0."""
    weights: Floats
    powers: Floats
    link: Link = "identity"
    tried: tuple[Member, ...] = ()
    """Every member, for the tables. Never stored, like `validation`."""
    validation: Floats | None = None
    """(training rows, outputs) Each half of the rows, blended as the other half would have it."""

    def predict(self, x: Floats, jobs: int = 1) -> Floats:
        return self.combine([member.predict(x, jobs) for member in self.members])

    def combine(self, member_scores: Sequence[Floats]) -> Floats:
        return apply_link(self.link, _mixed(member_scores, self.weights, self.powers))

    def linked(self, link: Link) -> "Blend":
        return replace(self, link=link, validation=None)

    def as_ensemble(self) -> Ensemble | None:
        """A lone forest, without the bags whose rows chose it."""
        if (
            len(self.members) > 1
            or self.powers[0] != 1
            or not isinstance(self.members[0], Ensemble)
        ):
            return None
        alone = replace(self.members[0], bags=None)
        return alone if self.link == "identity" else alone.linked(self.link)

    def validate(self, features: int) -> None:
        shape, both = (len(self.members),), np.r_[self.weights, self.powers]
        if not (
            0 < len(self.members) <= MAX_STACKED
            and self.weights.shape == self.powers.shape == shape
            and ((both > 0) & (both <= max(_POWERS))).all()
        ):
            raise InputError("its blend is not valid")
        for member in self.members:
            member.validate(features)


@dataclass(frozen=True)
class Validation:
    """Several models' scores on the rows that all of them held out."""

    rows: Bools
    scores: list[Floats]
    truth: Floats
    """(rows, outputs) The target, or 1 for the true class."""
    weight: Floats

    @classmethod
    def of(cls, scores: Sequence[Floats], sample: Sample) -> "Validation":
        rows = np.all([*map(has_scores, scores), sample.weight_or_ones() > 0], axis=0)
        y, weight = sample.y[rows, None], sample.weight_or_ones()[rows, None]
        truth = y == np.arange(sample.outputs) if sample.task.predicts_classes else y
        return cls(rows, [each[rows] for each in scores], truth.astype(float), weight)

    def take(self, rows: Array) -> "Validation":
        scores = [each[rows] for each in self.scores]
        return Validation(self.rows, scores, self.truth[rows], self.weight[rows])

    def errors(self, scores: Floats) -> Floats:
        """Flat. Their squares add up to the Brier score or the mean squared error."""
        share = self.weight / self.weight.sum() / (2 if self.truth.shape[1] == 2 else 1)
        return ((scores - self.truth) * np.sqrt(share)).ravel()

    def loss(self, scores: Floats) -> float:
        return float(np.square(self.errors(scores)).sum())

    @property
    def losses(self) -> Floats:
        return np.array([self.loss(scores) for scores in self.scores])


def fit_auto(settings: ModelSettings, fits: Fits, progress: Progress | None) -> Blend:
    sample = fits.sized_for or fits.sample
    members = [portfolio.boosting(sample), *portfolio.forests(sample)]
    return _blend(settings, [*members, ModelSettings(kind="linear")], fits, _greedy, progress)


def fit_tuned_forest(settings: ModelSettings, fits: Fits, progress: Progress | None) -> Blend:
    members = portfolio.forests(fits.sized_for or fits.sample)
    return _blend(settings, members, fits, _best_alone, progress)


def _blend(
    settings: ModelSettings,
    members: list[ModelSettings],
    fits: Fits,
    weigh: Callable[[Validation], tuple[Floats, Floats]],
    progress: Progress | None,
) -> Blend:
    members = [member.updated({"class_weight": settings.class_weight}) for member in members]
    # The forests come last, as their even costs let the cores finish together.
    fits.prepare(sorted(members, key=lambda member: member.traits.is_forest), progress)
    sample = class_weighted(settings, fits.sample)
    held = Validation.of([fits.validation(member) for member in members], sample)
    weights, powers = weigh(held)
    unit = np.arange(len(sample)) if sample.group is None else np.unique_inverse(sample.group)[1]
    side = stream(fits.seed, "halves").permutation(len(sample))[unit[held.rows]] % 2 == 0
    validation = np.full((len(sample), sample.outputs), np.nan)
    for half in (side, ~side):
        blended = _mixed(held.take(half).scores, *weigh(held.take(~half)))
        validation[np.flatnonzero(held.rows)[half]] = blended
    kept = np.flatnonzero(weights)
    return Blend(
        tuple(fits.model(members[at]) for at in kept), weights[kept], powers[kept],
        tried=tuple(map(Member, members, held.losses, weights, powers)), validation=validation,
    )  # fmt: skip


def _best_alone(held: Validation) -> tuple[Floats, Floats]:
    return np.eye(len(held.scores))[held.losses.argmin()], np.ones(len(held.scores))


def _greedy(held: Validation) -> tuple[Floats, Floats]:
    """Add, again and again, the member that lowers the loss most (Caruana et al. 2004)."""
    choices = _POWERS if held.truth.shape[1] > 1 else (1,)
    powers = [min(choices, key=lambda k: held.loss(_sharpened(own, k))) for own in held.scores]
    errors = np.array(list(map(held.errors, map(_sharpened, held.scores, powers))))
    products, steps = np.einsum("ar,br->ab", errors, errors), np.zeros(len(errors))
    steps[:2] = _HEAD_START
    for _ in range(_STEPS):
        steps[(2 * (products * steps).sum(axis=1) + products.diagonal()).argmin()] += 1
    return steps / steps.sum(), np.array(powers, float)


def _mixed(scores: Sequence[Floats], weights: Floats, powers: Floats) -> Floats:
    parts = zip(scores, weights, powers, strict=True)
    return np.sum([weight * _sharpened(own, power) for own, weight, power in parts], axis=0)


def _sharpened(scores: Floats, power: float) -> Floats:
    if power == 1:
        return scores
    raised = np.maximum(scores, 0) ** power  # A swapped score can round to just below 0.
    return raised / np.einsum("rc->r", raised)[:, None]
