"""Importance on data whose truth is known, and the cases that mislead simpler methods."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from rfcli.data.sample import Sample
from rfcli.explain.association import association, find_groups, mid_ranks
from rfcli.explain.dependence import direction
from rfcli.explain.effects import Effects, chosen_rows
from rfcli.explain.selection import Selection, select_features
from rfcli.task import CLASSIFICATION
from tests.benchmarks.importance_noise import friedman, noise, on_noise
from tests.explain.cases import out_of_bag_importance
from tests.trees.cases import fit, sample_of


def importance(sample, repeats=2, **settings):
    return out_of_bag_importance(fit(sample, **settings), sample, repeats=repeats)


def test_identical_columns_share_equally():
    random = np.random.default_rng(0)
    signal = random.normal(size=300)
    sample = sample_of(np.tile(signal, (5, 1)).T, signal + random.normal(0, 0.5, 300) > 0)
    forest = fit(sample, trees=500, max_features="all")
    value = out_of_bag_importance(forest, sample).value
    np.testing.assert_allclose([value / value.sum(), forest.mdi()], 0.2, atol=0.05)


def test_a_binary_signal_beats_continuous_noise():
    random = np.random.default_rng(0)
    signal = random.integers(2, size=1000)
    y = random.random(1000) < 0.4 + 0.2 * signal
    found = importance(sample_of(np.c_[signal, random.normal(size=1000)], y))
    assert found.low[0] > 0
    assert found.low[1] < 0 < found.high[1] and abs(found.value[1]) < found.value[0]


def test_a_rare_class_still_shows_its_signal():
    random = np.random.default_rng(0)
    y = np.arange(2000) < 60
    x = random.normal(size=(2000, 5))
    x[:, 0] += 2.5 * y
    found = importance(sample_of(x, y), trees=60)
    assert found.low[0] > max(found.high[1:].max(), 0)


def test_noise_of_any_kind_is_not_rewarded():
    found = pd.concat(on_noise(seed, 120, True, trees=40, repeats=1) for seed in range(30))
    ranks = found.groupby("kind")[["rank", "mdi_rank"]].mean()
    assert ranks["rank"].between(5, 8).all()
    assert not ranks["mdi_rank"].between(5, 8).all()
    assert found["above_zero"].mean() <= 0.07


def test_intervals_do_not_shrink_away_with_repeats():
    few, many = (importance(friedman(0, 300), repeats, trees=60) for repeats in (2, 48))
    assert ((many.high - many.low) > 0.6 * (few.high - few.low)).all()


def test_intervals_count_groups_not_their_rows():
    rise = np.random.default_rng(0).normal(size=(3, 20))
    once = Effects(rise, np.arange(20)).importance(sample_of(np.zeros(20), np.zeros(20)))
    copies = sample_of(np.zeros(200), np.zeros(200), group=np.tile(np.arange(20) * 3, 10))
    np.testing.assert_allclose(Effects(np.tile(rise, 10), np.arange(200)).importance(copies), once)
    expected = stats.t.interval(0.95, 19, rise.mean(axis=1), stats.sem(rise, axis=1))
    np.testing.assert_allclose(once[1:], expected, atol=1e-3)


def test_more_rows_are_measured_for_a_rare_class():
    common, rare = (sample_of(np.zeros(50_000), np.arange(50_000) < k) for k in (20_000, 250))
    assert [len(chosen_rows(sample, "auto", 0)) for sample in (common, rare)] == [10_000, 40_000]


def test_friedman_confirms_exactly_its_five_features():
    assert select_features(friedman(0), seed=0, jobs=1).confirmed.tolist() == [1] * 5 + [0] * 5


def test_noise_is_seldom_confirmed():
    found = [select_features(noise(seed, 80, seed % 2), seed=0, jobs=1) for seed in range(6)]
    assert sum(selection.confirmed.any() for selection in found) <= 1


def test_columns_that_only_describe_a_group_are_not_confirmed():
    random = np.random.default_rng(0)
    group = np.arange(30).repeat(8)
    x = random.normal(size=(30, 8))[group] + random.normal(0, 0.01, (240, 8))
    sample = sample_of(x, random.normal(size=30)[group], group=group)
    assert not select_features(sample, seed=0, jobs=1).confirmed.any()
    assert select_features(replace(sample, group=None), seed=0, jobs=1).confirmed.all()


def test_verdicts():
    of_features = np.array([[9, 3, 0.5], [9, 3, 3], [9, 3, 0.5]])
    verdicts = Selection(of_features, np.array([1, 2, 4])).verdicts
    assert verdicts.tolist() == ["confirmed", "tentative", "rejected"]


def test_association_is_the_usual_measure_for_each_pair_of_kinds():
    random = np.random.default_rng(0)
    hidden = random.normal(size=(2000, 1)) + random.normal(0, 0.6, (2000, 4))
    x = np.c_[hidden[:, 0], np.exp(hidden[:, 1]), np.digitize(hidden[:, 2:], [-1, 0, 1])]
    found = association(x, np.array([0, 0, 4, 4]))
    ranks = pd.Series(stats.rankdata(x[:, 0]))
    ratio = ranks.groupby(x[:, 2]).transform("mean").std() / ranks.std()
    cramer = stats.contingency.association(pd.crosstab(x[:, 2], x[:, 3]))
    expected = [stats.spearmanr(x[:, 0], x[:, 1])[0], ratio, cramer]
    np.testing.assert_allclose(found[[0, 0, 2], [1, 2, 3]], expected, atol=0.003)


def test_many_levels_blanks_and_constants_are_not_associated_by_chance():
    x = np.random.default_rng(0).integers(25, size=(40, 5)).astype(float)
    x[:, 3], x[:, 4] = np.nan, 1
    assert find_groups(association(x, np.array([25, 25, 0, 0, 2])), 0.75) == []


def test_a_chain_of_neighbours_does_not_become_one_group():
    strength = 1 - 0.2 * np.abs(np.subtract.outer(np.arange(6), np.arange(6)))
    assert find_groups(strength, 0.75) == [[0, 1], [2, 3], [4, 5]]


def test_mid_ranks():
    ranks = mid_ranks(np.array([7, 1, np.nan, 7, 3]))
    np.testing.assert_array_equal(ranks, [0.75, 0.125, np.nan, 0.75, 0.375])


@pytest.mark.parametrize(
    ("curve", "word"),
    [
        ([0, 5, 4.5, 10], "rises"),
        ([9, 3, 0, 0.5], "falls"),
        ([0, 5, 4, 9, 1], "peak"),
        ([5, 0, 8], "dip"),
        ([0, 6, 2, 9], "mixed"),
        ([0, 0.6, 0.2, 0.9], "flat"),
        ([0, 0.3, 0.6, 0.9], "rises"),
        ([3, 3], "flat"),
    ],
)
def test_direction(curve, word):
    assert direction(np.array(curve, float), widest=10) == word


def test_a_wide_table_gets_enough_trees_to_confirm_its_many_signals():
    random = np.random.default_rng(0)
    y, x = np.arange(60) % 2, random.normal(size=(60, 1000))
    x[:, :60] += 2 * y[:, None]
    sample = Sample(x, np.zeros(1000, int), CLASSIFICATION, y, ("a", "b"), 1)
    confirmed = select_features(sample, seed=0, jobs=1).confirmed
    assert confirmed[:60].sum() >= 45 and confirmed[60:].sum() <= 2
