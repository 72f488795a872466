"""Survival's estimates and metrics against their definitions, on rows with many ties."""

import numpy as np
import pytest
from sklearn.metrics import mean_pinball_loss

from rfcli.metrics.intervals import interval
from rfcli.metrics.survival import c_index, integrated_brier
from rfcli.models.distributions.quantiles import pinball
from rfcli.survival import as_outcome, kaplan_meier, logrank_scores, round_times
from tests.models.samples import mixed


def rows(count, seed=0):
    """Outcomes, risks, and the true curves at 1, 2 and 3."""
    random = np.random.default_rng(seed)
    risk = random.normal(size=count).round(1)
    time, followed = np.ceil(random.exponential([3 / np.exp(risk), np.full(count, 6)]))
    curve = np.exp(-np.exp(risk)[:, None] * [1, 2, 3] / 3)
    return as_outcome(np.minimum(time, followed), time <= followed), risk, curve, time


def test_kaplan_meier_and_the_scores_by_hand():
    outcome = np.array([1.0, -2, 2, 3, -4])
    assert kaplan_meier(outcome, None, np.array([0.5, 1, 2.5, 9])) == pytest.approx(
        [1, 0.8, 0.6, 0.3]
    )
    assert logrank_scores(outcome) == pytest.approx([0.8, -0.4, 0.4, -0.1, -0.7])
    assert round_times(np.arange(1001.0)) == tuple(range(50, 901, 50))


def test_rows_that_are_left_out_shape_no_score():
    sample = mixed("survival")
    other = sample.with_truth(np.r_[sample.outcome[:100], -sample.outcome[100:]])
    assert (sample.y[:100] != other.y[:100]).any()
    np.testing.assert_array_equal(sample.take(slice(100)).y, other.take(slice(100)).y)


def test_the_c_index_counts_pairs_and_its_influence_is_its_slope():
    (outcome, risk, *_), weight = rows(70), 1.0 + np.arange(70) % 3
    time, event = np.abs(outcome), outcome > 0
    is_first = event[:, None] & ((time[:, None] < time) | ((time[:, None] == time) & ~event))
    right = (1 + np.sign(risk[:, None] - risk)) / 2
    found = c_index(outcome, risk, weight)
    assert found.value == pytest.approx(
        np.average(right, weights=is_first * np.outer(weight, weight))
    )
    nudged = [c_index(outcome, risk, weight * (1 + 1e-6 * own)).value for own in np.eye(70)]
    assert found.influence() == pytest.approx((np.array(nudged) - found.value) / 1e-6, abs=1e-6)


def test_the_brier_score_is_what_it_would_be_without_censoring():
    outcome, _, curve, time = rows(40_000)
    found = integrated_brier(outcome, curve, (1, 2, 3), np.ones(len(time))).value
    assert found == pytest.approx(np.mean(((time[:, None] > [1, 2, 3]) - curve) ** 2), abs=0.002)


def test_the_intervals_hold_the_true_values():
    def scored(count, seed):
        (outcome, risk, curve, _), weight = rows(count, seed), np.ones(count)
        brier = integrated_brier(outcome, curve, (1, 2, 3), weight)
        return {"c_index": c_index(outcome, risk, weight), "integrated_brier": brier}

    trials = [scored(150, seed) for seed in range(1, 201)]
    for name, truth in scored(40_000, 0).items():
        low, high = np.array([interval(name, trial[name]) for trial in trials]).T
        assert 0.91 <= np.mean((low <= truth.value) & (truth.value <= high)) <= 0.995


def test_pinball_loss_is_scikit_learns():
    y, guess, weight = np.random.default_rng(0).random((3, 50))
    expected = mean_pinball_loss(y, guess, alpha=0.2, sample_weight=weight)
    assert pinball(y, guess[:, None], np.array([0.2]), weight).value == pytest.approx(expected)
