"""Forest weights against their dense definition, and the recipes over them."""

from dataclasses import replace

import numpy as np
import pytest

from rfcli.errors import InputError
from rfcli.models import neighbours
from rfcli.models.neighbours import Neighbours, leaves_of, proximities
from rfcli.models.storage.file import load, save
from rfcli.survival import kaplan_meier
from tests.models.samples import fitted, mixed, noisier_to_the_right


def dense(forest, sample, x, out_of_bag=False, jobs=1):
    rows = len(sample)
    own = Neighbours.of(forest, sample.x, np.arange(rows), sample.weight, jobs)
    return own.answers(lambda w: w.by_column(w.code, rows), rows, forest, x, jobs, out_of_bag)


@pytest.mark.parametrize("kind", ["forest", "extra_trees"])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_the_weighted_mean_is_the_prediction(kind, is_weighted):
    sample, new = mixed("regression"), mixed("regression", 30, seed=1).x
    sample = replace(sample, weight=np.arange(200.0) % 4) if is_weighted else sample
    forest = fitted(sample, kind=kind, trees=12, min_samples_leaf=3).predictor.model
    np.testing.assert_allclose(dense(forest, sample, new) @ sample.y, forest.predict(new)[:, 0])


def test_out_of_bag_no_row_leans_on_itself_or_its_group():
    sample = replace(mixed("regression"), group=np.arange(200) // 4)
    forest = fitted(sample, trees=4).predictor.model
    weights = dense(forest, sample, sample.x, out_of_bag=True)
    assert 0 < np.isnan(weights[:, 0]).sum() < 100
    np.testing.assert_allclose(weights @ sample.y, forest.out_of_bag(sample.x)[:, 0])
    assert not np.nansum(weights[sample.group[:, None] == sample.group])


def test_batches_and_jobs_change_nothing(monkeypatch):
    sample = mixed("regression")
    forest = fitted(sample, trees=9, min_samples_leaf=4).predictor.model
    whole = dense(forest, sample, sample.x, out_of_bag=True)
    for name, size in {
        "_PAIRS_IN_A_BLOCK": 300,
        "_WEIGHTS_AT_ONCE": 20,
        "PAIRS_AT_ONCE": 70,
    }.items():
        monkeypatch.setattr(neighbours, name, size)
    np.testing.assert_array_equal(dense(forest, sample, sample.x, True, jobs=2), whole)


def test_quantiles_are_those_of_the_weights():
    sample, new, levels = (
        mixed("regression"),
        mixed("regression", 20, seed=1).x,
        [0.013, 0.51, 0.977],
    )
    sample = replace(sample, y=sample.y.round(1))
    predictor = fitted(sample, trees=10, min_samples_leaf=3, quantiles=levels[::-1]).predictor
    expected = [
        np.quantile(sample.y, levels, method="inverted_cdf", weights=weights)
        for weights in dense(predictor.model, sample, new)
    ]
    np.testing.assert_array_equal(predictor.distribution(new), expected)


@pytest.mark.parametrize("transform", [None, "log"])
def test_quantiles_cover_and_widen_with_the_noise(transform):
    sample, new = noisier_to_the_right(1500, 0), noisier_to_the_right(1500, 1)
    settings = {
        "trees": 40,
        "min_samples_leaf": 20,
        "quantiles": [0.1, 0.9],
        "transform": transform,
    }
    low, high = fitted(replace(sample, y=sample.y + 20), **settings).predictor.distribution(new.x).T
    assert np.mean((low <= new.y + 20) & (new.y + 20 <= high)) == pytest.approx(0.8, abs=0.05)
    assert (high - low)[new.x[:, 0] > 0.7].mean() > 2 * (high - low)[new.x[:, 0] < 0.3].mean()


def test_a_curve_is_the_weighted_kaplan_meier():
    sample, new = mixed("survival"), mixed("survival", 20, seed=1).x
    assert len(set(np.signbit(sample.outcome[sample.outcome == 0]))) == 2
    predictor = fitted(sample, trees=10, min_samples_leaf=5).predictor
    expected = [
        kaplan_meier(sample.outcome, weights, np.array(sample.horizons))
        for weights in dense(predictor.model, sample, new)
    ]
    np.testing.assert_allclose(predictor.distribution(new), expected, atol=1e-12)


def test_the_heaviest_rows_come_first():
    sample = mixed()
    forest = fitted(sample, trees=10).predictor.model
    rows, shares = Neighbours.of(forest, sample.x, np.arange(200)).heaviest(forest, sample.x[:9], 2)
    weights = dense(forest, sample, sample.x[:9])
    np.testing.assert_allclose(shares, -np.sort(-weights)[:, :2])
    np.testing.assert_allclose(shares, np.take_along_axis(weights, rows.astype(int), axis=1))


def test_proximity_is_the_share_of_common_leaves():
    sample = mixed(rows=60)
    forest = fitted(sample, trees=7).predictor.model
    leaf = leaves_of(forest, sample.x)
    np.testing.assert_allclose(proximities(forest, sample.x), (leaf[:, None] == leaf).mean(axis=2))


def test_a_file_whose_leaves_do_not_match_is_refused(tmp_path):
    predictor = fitted(mixed("regression"), trees=3, quantiles=0.5).predictor
    cut = replace(predictor.neighbours, values=predictor.neighbours.values[:9])
    save(replace(predictor, neighbours=cut), tmp_path / "model.npz")
    with pytest.raises(InputError, match="damaged"):
        load(tmp_path)
