"""K-fold cross-validation, pooled into one answer per row."""

from collections.abc import Sequence

import numpy as np

from rfcli.arrays import Array, Ints
from rfcli.data.sample import Sample
from rfcli.data.splits import folds
from rfcli.evaluation.scoring import Scored
from rfcli.models.fitting import train
from rfcli.models.settings import ModelSettings
from rfcli.parallel import Progress


def cross_validate(
    settings: ModelSettings,
    sample: Sample,
    k: int,
    *,
    split_seed: int,
    stratify: bool,
    seed: int,
    jobs: int,
    progress: Progress | None = None,
) -> Scored:
    """Each row is answered by a model that never saw it. With times, the earliest have none."""
    splits = folds(sample, k, split_seed, stratify)
    parts = []
    for fitted_rows, held_rows in splits:
        predictor = train(settings, sample.take(fitted_rows), seed=seed, jobs=jobs).predictor
        parts.append(Scored.of(settings.label, "cv", predictor, sample.take(held_rows), jobs))
        if progress:
            progress(len(parts), len(splits))
    return pooled(parts, np.concatenate([held for _, held in splits]), sample)


def pooled(parts: Sequence[Scored], rows: Ints, sample: Sample) -> Scored:
    """The folds' answers in the sample's order; `rows` lists their rows, fold after fold."""

    def gather(arrays: list[Array], blank: float = np.nan) -> Array:
        joined = np.concatenate(arrays)
        filled = np.full((len(sample), *joined.shape[1:]), blank, joined.dtype)
        filled[rows] = joined
        return filled

    bounds = [part.bounds for part in parts if part.bounds is not None]
    raws = [part.scores if part.raw is None else part.raw for part in parts]
    return Scored(
        parts[0].model,
        "cv",
        sample,
        scores=gather([part.scores for part in parts]),
        predicted=gather([part.predicted for part in parts], blank=0),
        bounds=(gather([b[0] for b in bounds]), gather([b[1] for b in bounds])) if bounds else None,
        raw=gather(raws) if any(part.raw is not None for part in parts) else None,
    )
