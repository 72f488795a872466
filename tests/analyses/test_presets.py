"""The presets against scikit-learn's results on the same rows, given as mean and deviation.

Forests agree in distribution only, so these tests average over the seeds 0, 1, 2, ... They allow
three standard errors of the difference, with the reference taken as a mean of 15 seeds.
"""

import numpy as np
import pytest

from rfcli.analyses.session import Session
from rfcli.config.overrides import Overrides
from rfcli.config.sources import resolve
from rfcli.metrics.scores import score
from rfcli.models.fitting import train
from rfcli.runs.folder import RunFolder
from tests.benchmarks.breiman import BREIMAN, breiman_error
from tests.running import rf

SEEDS = 15


def trained(session, settings, seed):
    return train(settings, session.dataset.train, seed=seed, jobs=1)


def preset(name):
    return Session(resolve(name, "train", Overrides()).config)


def run(command, name, *options):
    return RunFolder.open(rf(command, name, "--no-figures", *options).folder)


def near(mean, deviation, seeds=SEEDS):
    rounding = 0.0005
    return pytest.approx(mean, abs=3 * deviation * (1 / seeds + 1 / 15) ** 0.5 + rounding)


def scores(session, settings, sample):
    """Each metric's mean over the seeds."""
    predictors = (trained(session, settings, seed).predictor for seed in range(SEEDS))
    each = [score(sample.task, sample.y, p.scores(sample.x), positive=1) for p in predictors]
    return {name: np.mean([found[name] for found in each]) for name in each[0]}


@pytest.mark.parametrize(
    ("depth", "train", "test", "deviation"),
    [(4, 0.937, 0.855, 0), (8, 0.990, 0.800, 0.013), (20, 1, 0.788, 0.013)],
)
def test_rectangle_with_one_tree(depth, train, test, deviation):
    session = preset("rectangle")
    tree = session.config.compare[0].updated({"max_depth": depth})
    assert scores(session, tree, session.dataset.train)["accuracy"] == near(train, deviation)
    assert scores(session, tree, session.dataset.test)["accuracy"] == near(test, deviation)


def test_rectangle_by_size_and_depth():
    def accuracies(*options):
        table = run("sweep", "rectangle", "--repeats", SEEDS, *options).read_table("sweep")
        table = table.query("model == 'forest' and split == 'test' and metric == 'accuracy'")
        return table.groupby(["trees", "max_depth"])["value"].mean().to_dict()

    expected = {
        (1, 8): near(0.799, 0.030),
        (5, 8): near(0.842, 0.017),
        (11, 8): near(0.856, 0.015),
        (25, 8): near(0.867, 0.010),
        (51, 8): near(0.871, 0.008),
        (101, 8): near(0.873, 0.004),
        (51, 4): near(0.881, 0.009),
        (51, 20): near(0.869, 0.009),
    }
    assert accuracies("--set", "model.voting=soft") == expected
    # The preset's own hard votes move the figures by up to 0.005.
    for setting, value in accuracies().items():
        assert abs(value - expected[setting].expected) <= expected[setting].tolerance + 0.005


def test_rectangle_importance():
    tables = [
        run("importance", "rectangle", "--seed", n).read_table("importance") for n in range(5)
    ]
    drops = sum(t.query("method == 'permutation'").set_index("feature")["value"] for t in tables)
    expected = {"x1": 0.181, "x2": 0.162, "x3": 0.002}
    assert (drops / 5).to_dict() == {name: near(mean, 0.008, 5) for name, mean in expected.items()}


def test_moons():
    session = preset("moons")
    (forest, tree), train, test = session.config.models, session.dataset.train, session.dataset.test
    found = scores(session, forest, test)
    assert (found["accuracy"], found["roc_auc"]) == (near(0.928, 0.002), near(0.970, 0.002))
    assert scores(session, tree, test)["accuracy"] == near(0.880, 0.008)
    trainings = [trained(session, forest, seed) for seed in range(SEEDS)]
    assert np.mean([t.out_of_bag_decisions != train.y for t in trainings]) == near(0.071, 0.003)
    mdi = np.mean([t.predictor.model.mdi() for t in trainings], axis=0)
    assert mdi == pytest.approx([0.376, 0.503, 0.064, 0.056], abs=0.005)
    matrix = run("train", "moons").read_table("confusion_matrix").iloc[:, 1:].to_numpy()
    assert np.abs(matrix - [[69, 6], [5, 70]]).max() <= 2


def test_bagging_shows_three_models_and_the_bags():
    regions = run("train", "bagging").read_table("regions")
    assert set(regions["model"]) == {"tree", "bagging", "forest"}
    counts = run("data", "bagging").read_table("bootstrap")["count"]
    assert (counts == 0).mean() == pytest.approx(0.368, abs=0.06)


def test_out_of_bag_accuracy_tracks_test_accuracy():
    table = run("sweep", "oob").read_table("sweep").query("trees == 150 and metric == 'accuracy'")
    accuracy = table.groupby("split")["value"].mean()
    assert accuracy["train"] == 1
    assert accuracy["oob"] == pytest.approx(accuracy["test"], abs=0.07)  # two standard errors


def test_crosscheck_agrees_with_scikit_learn():
    table = run("sweep", "crosscheck", "--repeats", 3).read_table("sweep")
    table = table.query("split == 'test' and metric == 'accuracy'")
    accuracy = table.groupby("model")["value"].agg(["mean", "count"])
    assert accuracy["count"].to_dict() == {"forest": 15, "sklearn": 15}
    assert accuracy["mean"]["forest"] == pytest.approx(accuracy["mean"]["sklearn"], abs=0.025)


def test_variance_follows_the_formula_and_fewer_features_lower_rho():
    table = run("sweep", "variance", "--trees", 2, "--set", "data.rows=60").read_table("variance")
    assert table["measured"].to_numpy() == pytest.approx(table["formula"].to_numpy(), rel=0.15)
    rho = table.astype({"max_features": str}).groupby("max_features")["rho"].first()
    assert rho["1"] < rho["third"] < rho["all"]


@pytest.mark.parametrize("name", ["comparison", "regression", "anomaly"])
def test_the_further_presets_beat_guessing(name):
    lead = run("train", name, "--set", "data.rows=300", "--trees", 20).info["facts"]["headline"]
    assert lead["value"] > 0.6


@pytest.mark.parametrize("name", BREIMAN)
def test_breimans_synthetic_sets(name):
    assert breiman_error(name, repeats=8) == pytest.approx(BREIMAN[name], abs=2)
