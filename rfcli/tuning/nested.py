"""Making a sweep's choice again on other rows, so that no row which had a say scores it."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rfcli.data.sample import Sample
from rfcli.data.settings import SplitSettings
from rfcli.models.fits import Fits
from rfcli.models.fitting import Training, train
from rfcli.models.settings import ModelSettings
from rfcli.tuning.plan import grids_of
from rfcli.tuning.settings import SweepSettings, Tuning
from rfcli.tuning.sweep import Sweep
from rfcli.tuning.trials import attempt


@dataclass(frozen=True)
class Learner:
    """All that is learned from data, from the given rows alone: a sweep's choice too."""

    settings: ModelSettings
    tunings: Sequence[Tuning]
    seed: int

    def __call__(self, rows: Sample, jobs: int, fits: Fits | None = None) -> Training:
        settings = self.settings
        if self.tunings:
            settings = choose_again(self.tunings, settings, rows, seed=self.seed, jobs=jobs)
        return train(settings, rows, seed=self.seed, jobs=jobs, fits=fits)


def rows_digest(sample: Sample) -> str:
    return f"{zlib.crc32(np.asarray(sample.row, '<i8').tobytes()):08x}"


def tuning_of(
    sweep: Sweep, settings: SweepSettings, best: ModelSettings, target: str | None
) -> list[Tuning]:
    """The record of a sweep's choice; none if the main model had a single setting."""
    own = [point.settings for point in sweep.shown() if point.model == sweep.main.label]
    if all(each == best for each in own):
        return []
    grids = [
        {key: values for key, values in grid.items() if any(each.takes(key) for each in own)}
        or {"kind": [sweep.main.kind]}
        for grid in grids_of(settings, sweep.main)
    ]
    tuning = Tuning(
        start=sweep.main, best=best, grid=grids, sample=settings.sample, metric=sweep.metric,
        target=target, rows=rows_digest(sweep.bench.train),
    )  # fmt: skip
    return [tuning]


def choose_again(
    tunings: Sequence[Tuning], model: ModelSettings, sample: Sample, *, seed: int, jobs: int
) -> ModelSettings:
    """The setting that these rows alone would lead to, under one seed. Edits by hand are kept."""
    chosen = earlier = tunings[0].start
    for tuning in tunings:
        chosen, earlier = _edited(chosen, earlier, tuning.start), tuning.best
        asked = SweepSettings(
            grid=tuning.grid, sample=tuning.sample, metric=tuning.metric, repeats=1
        )
        sweep = Sweep(asked, [chosen], sample, None, SplitSettings(), seed)
        for trial in sweep.trials:
            if not isinstance(outcome := attempt(trial, sweep.bench, jobs), str):
                sweep.record(trial, outcome)
        chosen = best.settings if (best := sweep.best()) else chosen
    return _edited(chosen, earlier, model)


def _edited(model: ModelSettings, before: ModelSettings, after: ModelSettings) -> ModelSettings:
    if after.kind != before.kind:
        return after
    old, new = before.model_dump(), after.model_dump()
    return model.updated({k: v for k, v in new.items() if v != old[k] and model.takes(k)})
