from dataclasses import replace

import numpy as np
import pytest

from rfcli.errors import InputError
from tests.models.samples import fitted, in_time, mixed, noisier_to_the_right


@pytest.mark.parametrize(
    ("settings", "prepare"),
    [({"trees": 50}, None), ({"kind": "linear"}, None), ({"trees": 20}, in_time)],
)
def test_intervals_cover_their_share_in_every_fifth(settings, prepare):
    fifths, ratios = [], []
    for seed in range(3):
        sample, test = noisier_to_the_right(1000, seed), noisier_to_the_right(2000, seed + 10)
        predictor = fitted(
            prepare(sample) if prepare else sample, interval=0.9, **settings
        ).predictor
        scores = predictor.scores(test.x)
        low, high = predictor.bounds(test.x, scores)
        order = np.argsort(scores[:, 0]).reshape(5, -1)
        fifths.append(((low <= test.y) & (test.y <= high))[order].mean(axis=1))
        ratios.append((high - low)[order[-1]].mean() / (high - low)[order[0]].mean())
    assert 0.87 <= np.mean(fifths) <= 0.93
    assert np.mean(fifths, axis=0).min() >= 0.85
    assert np.mean(ratios) > 1.5


def test_a_constant_target_has_intervals_of_no_width():
    sample = replace(mixed("regression"), y=np.full(200, 3.0))
    predictor = fitted(sample, trees=10, interval=0.9).predictor
    np.testing.assert_allclose(predictor.bounds(sample.x, predictor.scores(sample.x)), 3)


def test_too_few_rows_for_the_level_are_refused():
    with pytest.raises(InputError, match="needs about 99 held-out"):
        fitted(mixed("regression", 30), trees=20, interval=0.99)


def test_a_target_that_is_never_negative_gets_no_negative_bound():
    sample = mixed("regression", 300)
    sales = np.random.default_rng(0).exponential(size=300) ** 2
    for shift, is_negative in ((0, False), (-0.01, True)):
        predictor = fitted(replace(sample, y=sales + shift), trees=20, interval=0.9).predictor
        low, _ = predictor.bounds(sample.x, predictor.scores(sample.x))
        assert (low.min() < 0) == is_negative
