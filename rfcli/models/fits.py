"""Models fitted on one sample under one seed, each of them once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from rfcli.arrays import Floats
from rfcli.data.folds import FoldPlan, in_row_order
from rfcli.data.sample import Sample
from rfcli.data.splits import holdout
from rfcli.errors import InputError
from rfcli.models.ensemble import Link, apply_link
from rfcli.models.kind import NEIGHBOUR_KEYS, POSTPROCESS_KEYS
from rfcli.models.model import VALIDATION_SHARE, Model, class_weights, out_of_bag_scores
from rfcli.models.portfolio import validates_by_folds
from rfcli.models.settings import ModelSettings, check_task
from rfcli.parallel import Progress
from rfcli.workers import shared_map

_SECONDS_PER_CELL = 3e-6
"""Of a member of a blend, roughly. It decides only whether workers are started."""

_Key = tuple[str, int]


def fit_model(
    settings: ModelSettings,
    sample: Sample,
    *,
    seed: int,
    jobs: int,
    progress: Progress | None = None,
) -> Model:
    """The model alone, without calibration, threshold or intervals."""
    return Fits(sample, seed, jobs).model(settings, progress)


def class_weighted(settings: ModelSettings, sample: Sample) -> Sample:
    if settings.class_weight is None:
        return sample
    weight = class_weights(settings.class_weight, sample)[sample.y]
    return replace(sample, weight=weight if sample.weight is None else weight * sample.weight)


@dataclass
class Fits:
    sample: Sample
    seed: int
    jobs: int
    cluster: str | None = None
    """The address of a Dask scheduler, for `prepare`."""
    sized_for: Sample | None = None
    """The rows whose size picks a blend's members, so that folds try the same ones."""
    _models: dict[_Key, Any] = field(default_factory=dict)
    _validations: dict[_Key, Floats] = field(default_factory=dict)

    def model(self, settings: ModelSettings, progress: Progress | None = None) -> Model:
        if not self._has(settings):
            check_task(settings, self.sample)
            self._models[_key(settings)] = self._fit(settings, progress)
        return self._models[_key(settings)]

    def validation(self, settings: ModelSettings) -> Floats:
        """(rows, outputs) Scores from models that did not learn from the row; NaN if there is none.

        They are for making choices, and not for reporting: boosting stopped by these rows.
        """
        if (key := _key(settings)) not in self._validations:
            self._validations[key] = self._validate(settings)
        return self._validations[key]

    def prepare(self, models: Sequence[ModelSettings], progress: Progress | None = None) -> None:
        """Fit and validate those that are still missing, side by side. List the slowest first."""
        missing = [settings for settings in models if not self._has(settings)]
        task = partial(_fitted_and_validated, self.sample, self.seed)
        done: Iterable[tuple[ModelSettings, Any]]
        if self.cluster and missing:
            from rfcli.cluster import run_on_cluster

            done = run_on_cluster(task, missing, self.cluster)
        else:
            seconds = len(missing) * self.sample.x.size * _SECONDS_PER_CELL
            done = zip(missing, shared_map(task, missing, self.jobs, seconds), strict=True)
        for count, (settings, outcome) in enumerate(done, 1):
            if isinstance(outcome, str):
                raise InputError.of("list.placed", place=settings.label, text=outcome)
            self._models[_key(settings)], self._validations[_key(settings)] = outcome
            if progress:
                progress(count, len(missing))

    @cached_property
    def link(self) -> Link:
        """What undoes `model.transform`. A target that has zeros is raised by 1 first."""
        return "exp" if self.sample.y.min() > 0 else "expm1"

    def transformed(self, y: Floats) -> Floats:
        return np.log(y) if self.link == "exp" else np.log1p(y)

    @cached_property
    def _of_logarithm(self) -> "Fits":
        sample = replace(self.sample, y=self.transformed(self.sample.y))
        return Fits(sample, self.seed, self.jobs, self.cluster, self.sized_for)

    def _has(self, settings: ModelSettings) -> bool:
        """A forest's first k trees are the k-tree forest."""
        recipe, trees = key = _key(settings)
        larger = (m for (r, t), m in self._models.items() if r == recipe and t > trees)
        nests = settings.traits.is_forest and settings.pruning != "cv"
        if key not in self._models and nests and (found := next(larger, None)):
            self._models[key] = found.first(trees)
        return key in self._models

    def _fit(self, settings: ModelSettings, progress: Progress | None) -> Model:
        kind = settings.traits
        if settings.transform:
            plain: Any = self._of_logarithm.model(settings.updated({"transform": None}), progress)
            return plain.linked(self.link)
        if kind.blends:
            return kind.fitter()(settings, self, progress)
        sample = self.sample if kind.averages else class_weighted(settings, self.sample)
        return kind.fitter()(settings, sample, seed=self.seed, jobs=self.jobs, progress=progress)

    def _validate(self, settings: ModelSettings) -> Floats:
        sample, seed, jobs = self.sample, self.seed, self.jobs
        if settings.transform:
            plain = settings.updated({"transform": None})
            return apply_link(self.link, self._of_logarithm.validation(plain))
        model = self.model(settings)
        if (own := getattr(model, "validation", None)) is not None:
            return own
        if (out_of_bag := out_of_bag_scores(model, sample, jobs)) is not None:
            return out_of_bag
        splits = (
            FoldPlan(seed).splits(sample)
            if validates_by_folds(sample)
            else [holdout(sample, VALIDATION_SHARE, seed % 2**32)]
        )
        fit = partial(fit_model, settings, seed=seed, jobs=jobs)
        folds = [
            (held, fit(sample.take(rest)).predict(sample.x[held], jobs)) for rest, held in splits
        ]
        return in_row_order(folds, len(sample))


def _key(settings: ModelSettings) -> _Key:
    aside = {"name", "trees", *POSTPROCESS_KEYS, *NEIGHBOUR_KEYS}
    return settings.model_dump_json(exclude=aside), settings.trees


def _fitted_and_validated(
    sample: Sample, seed: int, settings: ModelSettings
) -> tuple[Model, Floats]:
    fits = Fits(sample, seed, jobs=1)
    return fits.model(settings), fits.validation(settings)
