"""Small helpers for building samples and forests in tests."""

from dataclasses import fields

import numpy as np

from rfcli.data.sample import Sample
from rfcli.models.fits import fit_model
from rfcli.models.settings import ModelSettings
from rfcli.task import CLASSIFICATION, REGRESSION


def sample_of(x, y, levels=None, **per_row):
    x, y = np.asarray(x, float).reshape(len(y), -1), np.asarray(y)
    levels = np.zeros(x.shape[1], int) if levels is None else np.asarray(levels)
    if y.dtype.kind == "f":
        return Sample(x, levels, REGRESSION, y, **per_row)
    classes = tuple(map(str, range(max(2, y.max() + 1))))
    return Sample(x, levels, CLASSIFICATION, y.astype(int), classes, **per_row)


def fit(sample, seed=0, jobs=1, **settings):
    return fit_model(ModelSettings(**settings), sample, seed=seed, jobs=jobs)


def mixed_sample(rows, classes, seed=0, **per_row):
    """Continuous, tied, blank and category columns; `classes` is 0 for a quantity."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 6))
    x[:, 1], x[:, 2], x[:, 3] = x[:, 1].round(), random.integers(7, size=rows), x[:, 3] > 1
    score = x[:, 0] + x[:, 1] + x[:, 2] % 2 + random.normal(0, 0.5, rows)
    x[:, [0, 2, 4]] = np.where(random.random((rows, 3)) < 0.1, np.nan, x[:, [0, 2, 4]])
    y = score.argsort().argsort() * classes // rows if classes else score
    return sample_of(x, y, [0, 0, 7, 0, 0, 0], **per_row)


def assert_same_trees(first, second):
    for field in fields(first):
        np.testing.assert_array_equal(
            getattr(first, field.name), getattr(second, field.name), field.name
        )
