"""A linear model over the out-of-fold predictions of other models."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from rfcli.arrays import Floats
from rfcli.data.folds import FoldPlan
from rfcli.data.sample import Sample
from rfcli.data.schema import Schema
from rfcli.errors import InputError
from rfcli.models.ensemble import Ensemble, Link
from rfcli.models.fits import fit_model
from rfcli.models.kinds.linear import Linear, fit_linear
from rfcli.models.model import has_scores, out_of_fold_scores
from rfcli.models.settings import MAX_STACKED, ModelSettings
from rfcli.parallel import Progress
from rfcli.randomness import derive_seed


@dataclass(frozen=True)
class Stack:
    members: tuple[Ensemble | Linear, ...]
    head: Linear

    def predict(self, x: Floats, jobs: int = 1) -> Floats:
        return self.combine([member.predict(x, jobs) for member in self.members])

    def combine(self, member_scores: Sequence[Floats]) -> Floats:
        return self.head.predict(_side_by_side(member_scores))

    def linked(self, link: Link) -> "Stack":
        return replace(self, head=self.head.linked(link))

    def coefficient_rows(self, schema: Schema, settings: ModelSettings) -> list[dict[str, Any]]:
        inputs = _input_names(settings, schema.classes)
        return self.head.table(inputs, (), schema.outputs, schema.positive)

    def validate(self, features: int) -> None:
        if len(self.members) > MAX_STACKED:
            raise InputError("its stack is too large")
        for member in self.members:
            member.validate(features)
        inputs = _side_by_side([member.predict(np.zeros((1, features))) for member in self.members])
        self.head.validate(inputs.shape[1])


def _side_by_side(scores: Sequence[Floats]) -> Floats:
    """Of two classes' probabilities, the first says nothing that the second does not."""
    return np.hstack([each[:, 1:] if each.shape[1] == 2 else each for each in scores])


def _input_names(settings: ModelSettings, classes: Sequence[str]) -> list[str]:
    """What each input of the head is, in the order of `_side_by_side`."""
    shown = classes[1:] if len(classes) == 2 else classes
    endings = [f": {label}" for label in shown] or [""]
    return [member.label + ending for member in settings.models for ending in endings]


def fit_stack(
    settings: ModelSettings,
    sample: Sample,
    *,
    seed: int,
    jobs: int,
    progress: Progress | None = None,
) -> Stack:
    members: list = []
    held_out = []
    for index, member in enumerate(settings.models):
        fit = partial(fit_model, member, seed=derive_seed(seed, "member", index), jobs=jobs)
        held_out.append(out_of_fold_scores(fit, sample, FoldPlan(seed, settings.folds), jobs))
        members.append(fit(sample))
        if progress:
            progress(len(members), len(settings.models))
    inputs = _side_by_side(held_out)
    stacked = replace(sample, x=inputs, levels=np.zeros(inputs.shape[1], np.intp))
    return Stack(tuple(members), fit_linear(stacked.take(has_scores(inputs)), settings.penalty))
