"""The ways that large tables save time and memory change no tree and no prediction."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rfcli.trees import columns
from rfcli.trees.search import orderings, splits
from tests.trees.cases import assert_same_trees, fit, mixed_sample, sample_of


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    seed=st.integers(0, 10**6),
    target=st.sampled_from(["even", "rare", "normal", "outliers"]),
    signal=st.sampled_from([0, 0.2, 5]),
    min_leaf=st.sampled_from([1, 1, 20]),
    bootstrap=st.booleans(),
    weighted=st.booleans(),
)
def test_screening_finds_the_cuts_that_sorting_does(
    seed, target, signal, min_leaf, bootstrap, weighted
):
    random = np.random.default_rng(seed)
    x = random.normal(size=(600, 5))
    score = signal * (x[:, 0] + x[:, 2] ** 2) + random.normal(size=600)
    x[:, 1], x[:, 2], x[:, 4] = x[:, 1].round(), x[:, 2].round(2), x[:, 0]
    x[:, 2:4] = np.where(random.random((600, 2)) < 0.2, np.nan, x[:, 2:4])
    y = {
        "even": (score > np.median(score)) * 1,
        "rare": (score > np.quantile(score, 0.98)) * 1,
        "normal": score,
        "outliers": 1e9 + score * np.exp(3 * random.normal(size=600)),
    }[target]
    sample = sample_of(x, y, weight=random.lognormal(0, 2, 600) if weighted else None)
    options = {"trees": 3, "max_features": 4, "min_samples_leaf": min_leaf, "bootstrap": bootstrap}
    sorted_trees = fit(sample, seed, **options).grown
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(splits, "FEWEST_DRAWS_TO_SCREEN", 65)
        patch.setattr(splits, "CELLS_WORTH_SCREENING", 1)
        assert_same_trees(sorted_trees, fit(sample, seed, **options).grown)


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_few_classes_are_summed_as_many_are(criterion, monkeypatch):
    sample = mixed_sample(400, 4)
    in_turn = fit(sample, trees=10, criterion=criterion).grown
    monkeypatch.setattr(orderings, "MOST_CLASSES_IN_TURN", 0)
    assert_same_trees(in_turn, fit(sample, trees=10, criterion=criterion).grown)


@pytest.mark.parametrize("kind", ["forest", "boosting", "adaboost"])
@pytest.mark.parametrize("rows", [5, 400])
def test_thresholds_are_the_same_when_read_from_the_table(kind, rows, monkeypatch):
    sample = mixed_sample(rows, 2)
    sample.x[:3, 5] = np.inf, -np.inf, 1e-320
    kept = fit(sample, kind=kind, trees=6).grown
    monkeypatch.setattr(columns, "MOST_VALUES", 3)
    assert_same_trees(kept, fit(sample, kind=kind, trees=6, jobs=2).grown)
