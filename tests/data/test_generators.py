import numpy as np
import pytest
from sklearn.datasets import make_friedman1, make_moons
from sklearn.model_selection import train_test_split

from rfcli.data.dataset import load_dataset
from rfcli.data.generators import draw_sample
from rfcli.data.settings import DataSettings, SplitSettings
from rfcli.data.synthetic import POPULATIONS
from rfcli.errors import InputError


def draw(generator, rows=20_000, seed=0, **keys):
    return draw_sample(DataSettings(generator=generator, **keys), seed, rows)


def test_rectangle_is_the_published_one():
    dataset = load_dataset(DataSettings(), SplitSettings(test=200, shuffle=False))
    train, test = dataset.train, dataset.test
    assert train.x[0].tolist() == [-1.4999999852153405, 2.2509766788717087, 1.7595726058160883]
    assert (train.y[0], len(train), train.y.sum(), test.y.sum()) == (0, 300, 91, 60)
    inside = ((test.x[:, :2] >= 1) & (test.x[:, :2] <= 4)).all(axis=1)
    assert (inside == test.y).mean() == 0.92


def test_moons_and_their_test_rows_are_scikit_learns():
    data = DataSettings(generator="moons", rows=600, noise=0.25, noise_features=2)
    test = load_dataset(data, SplitSettings()).test
    x, y = make_moons(600, noise=0.25, random_state=42)
    x = np.column_stack([x, *(np.random.RandomState(seed).normal(size=600) for seed in (7, 8))])
    rows = np.sort(train_test_split(np.arange(600), random_state=42, stratify=y)[1])
    assert np.array_equal(test.x, x[rows]) and np.array_equal(test.y, y[rows])


def test_an_odd_count_of_moons_and_friedman1_match_too():
    assert np.array_equal(draw("moons", 31).x, make_moons(31, noise=0.25, random_state=0)[0])
    assert np.allclose(draw("friedman1", 50).y, make_friedman1(50, noise=1, random_state=0)[1])


@pytest.mark.parametrize("generator", POPULATIONS)
def test_every_seed_gives_fresh_rows_of_one_population(generator):
    first, second = (draw(generator, 8000, seed, noise_features=1) for seed in (1, 2))
    assert not (first.x == second.x).any()
    moments = [np.corrcoef(np.column_stack([s.x, s.x**2, s.y]).T) for s in (first, second)]
    assert np.abs(moments[0] - moments[1]).max() < 0.2
    assert abs(np.corrcoef(first.x[:, -1], first.y)[0, 1]) < 0.05


def test_the_best_rules_err_as_often_as_theory_says():
    two, three, ring = draw("twonorm"), draw("threenorm"), draw("ringnorm")
    shift = 2 / np.sqrt(20)
    along, across = (three.x @ (shift * signs) for signs in (np.ones(20), (-1.0) ** np.arange(20)))
    wide = -(ring.x**2).sum(axis=1) / 8 - 20 * np.log(2)
    narrow = -((ring.x - shift / 2) ** 2).sum(axis=1) / 2
    assert np.mean((two.x.sum(axis=1) < 0) != two.y) == pytest.approx(0.023, abs=0.004)
    assert np.mean((np.exp(across) > np.cosh(along)) != three.y) == pytest.approx(0.105, abs=0.01)
    assert np.mean((narrow > wide) != ring.y) == pytest.approx(0.015, abs=0.004)


def test_shapes_without_noise():
    xor, circles = draw("xor", noise=0), draw("circles", noise=0)
    assert np.array_equal(xor.x.prod(axis=1) < 0, xor.y)
    assert np.allclose(np.hypot(*circles.x.T), 1 - circles.y / 2)
    assert np.allclose(draw("waveform", noise=0).x.sum(axis=1), 36)
    clusters = draw("clusters", features=10, informative=5, redundant=2, classes=3)
    assert np.linalg.matrix_rank(clusters.x) == 8 and clusters.classes == ("0", "1", "2")


def test_imbalance_and_label_noise():
    assert draw("circles", imbalance=0.1).y.mean() == 0.1
    changed = draw("waveform").y != draw("waveform", label_noise=0.2).y
    assert changed.mean() == pytest.approx(0.2, abs=0.01)


@pytest.mark.parametrize(
    ("generator", "keys", "message"),
    [
        ("rectangle", {}, "never leaves 0"),
        ("moons", {"classes": 3}, "data.classes: moons does not take it"),
        ("friedman1", {"label_noise": 0.1}, "no classes"),
        ("moons", {"task": "regression"}, "task is classification"),
        ("clusters", {"features": 3, "informative": 5}, "do not fit"),
        ("twonorm", {"features": 100_000}, "2,000,000,000 cells; the limit"),
    ],
)
def test_impossible_requests_are_refused(generator, keys, message):
    with pytest.raises(InputError, match=message):
        draw(generator, **keys)
