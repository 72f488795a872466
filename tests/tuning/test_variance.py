from functools import partial

import numpy as np
import pytest

from rfcli.analyses.sweep.variance import _Spreads, variance_table
from rfcli.data.generators import draw_sample
from rfcli.data.settings import DataSettings
from rfcli.models.settings import ModelSettings
from rfcli.tuning.settings import VarianceSettings


@pytest.mark.parametrize("generator", ["friedman1", "twonorm"])
def test_measured_variance_follows_the_formula(generator):
    settings = VarianceSettings(training_sets=30, trees=10, max_features=[1, "all"])
    draw = partial(draw_sample, DataSettings(generator=generator))
    table = variance_table(settings, ModelSettings(), draw, 100, seed=0, jobs=1)
    np.testing.assert_allclose(table["measured"], table["formula"], rtol=0.15)
    rho = table.groupby("max_features")["rho"].first()
    assert 0 < rho["1"] < rho["all"] < 0.5


def test_a_known_variance_and_correlation_are_recovered():
    random, spreads = np.random.default_rng(0), _Spreads([1, 4])
    for _ in range(200):
        trees = random.normal(0, 1, (1, 100, 1)) + random.normal(0, 3**0.5, (8, 100, 1))
        spreads.add(trees.cumsum(axis=0) / np.arange(1, 9)[:, None, None])
    expected = {"trees": 4, "measured": 1.75, "formula": 1.75, "sigma2": 4, "rho": 0.25}
    assert spreads.rows()[1] == pytest.approx(expected, rel=0.05)
