"""The synthetic populations. Each draws `rows` points; its keywords are the keys it takes."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.random import RandomState

from rfcli.arrays import Array, Floats, Ints
from rfcli.errors import InputError
from rfcli.randomness import stream
from rfcli.survival import as_outcome

Points = tuple[Floats, Array]
"""Features (rows, features), and class codes or quantities (rows,)."""


def _xorshift(state: int) -> Iterator[float]:
    mask = 2**64 - 1
    while True:
        state ^= (state << 13) & mask
        state ^= state >> 7
        state ^= (state << 17) & mask
        yield (state >> 11) / 2**53


def _labels(rows: int, share: float, random: RandomState) -> Ints:
    """Zeros and ones in random order, `share` of them ones."""
    return random.permutation(np.arange(rows) < _ones(rows, share)).astype(np.intp)


def _ones(rows: int, share: float) -> int:
    return min(max(int(rows * share + 0.5), 1), rows - 1)


def rectangle(rows: int, seed: int, *, label_noise: float = 0.1) -> Points:
    if seed == 0:
        raise InputError.of("generator.seed")
    draws = np.fromiter(_xorshift(seed), float, 4 * rows).reshape(rows, 4)
    plane = (draws[:, :2] - 0.25) * 6
    inside = ((plane >= 1) & (plane <= 4)).all(axis=1)
    flipped = draws[:, 3] < label_noise
    return np.column_stack([plane, draws[:, 2] * 6 - 1.5]), (inside ^ flipped).astype(np.intp)


def moons(rows: int, seed: int, *, noise: float = 0.25, imbalance: float = 0.5) -> Points:
    """The same points as scikit-learn's `make_moons`."""
    ones = _ones(rows, imbalance)
    upper, lower = np.linspace(0, np.pi, rows - ones), np.linspace(0, np.pi, ones)
    across = np.concatenate([np.cos(upper), 1 - np.cos(lower)])
    up = np.concatenate([np.sin(upper), 1 - np.sin(lower) - 0.5])
    random = RandomState(seed)
    order = random.permutation(rows)
    x = np.column_stack([across, up])[order] + random.normal(scale=noise, size=(rows, 2))
    return x, (order >= rows - ones).astype(np.intp)


def circles(rows: int, seed: int, *, noise: float = 0.15, imbalance: float = 0.5) -> Points:
    random = RandomState(seed)
    y = _labels(rows, imbalance, random)
    angle, radius = random.uniform(0, 2 * np.pi, rows), 1 - y / 2
    x = np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])
    return x + random.normal(scale=noise, size=x.shape), y


def xor(rows: int, seed: int, *, noise: float = 0.1, imbalance: float = 0.5) -> Points:
    random = RandomState(seed)
    y = _labels(rows, imbalance, random)
    x = random.uniform(-1, 1, (rows, 2))
    x[:, 1] = np.copysign(x[:, 1], x[:, 0] * (1 - 2 * y))
    return x + random.normal(scale=noise, size=x.shape), y


def clusters(
    rows: int,
    seed: int,
    *,
    features: int = 10,
    informative: int | None = None,
    redundant: int = 0,
    classes: int = 2,
    noise: float = 1.0,
    imbalance: float | None = None,
) -> Points:
    """Two Gaussian clusters a class; then mixtures of those columns; then noise."""
    informative = informative or max(1, (features - redundant + 1) // 2)
    if informative + redundant > features:
        raise InputError.of("generator.crowded", useful=informative, mixed=redundant, room=features)
    if imbalance is not None and classes > 2:
        raise InputError.of("generator.imbalance")
    centres, mixing = _cluster_layout(classes, informative, redundant)
    random = RandomState(seed)
    y = _labels(rows, imbalance, random) if imbalance else random.permutation(rows) % classes
    signal = centres[y, random.randint(2, size=rows)]
    signal += random.normal(scale=noise, size=signal.shape)
    # einsum, unlike BLAS, adds in one order on every machine.
    mixtures = np.einsum("ri,ij->rj", signal, mixing)
    rest = random.normal(size=(rows, features - informative - redundant))
    return np.hstack([signal, mixtures, rest]), y


def _cluster_layout(classes: int, informative: int, redundant: int) -> tuple[Floats, Floats]:
    """Centres (classes, 2, informative) and mixing weights, the same whatever the seed.

    Along every informative axis the clusters sit at evenly spaced places in a shuffled order.
    """
    layout = stream(0, "clusters")
    places = np.tile(np.linspace(-2, 2, 2 * classes)[:, None], informative)
    centres = layout.permuted(places, axis=0).reshape(classes, 2, informative)
    return centres, layout.uniform(-1, 1, (informative, redundant))


def friedman1(rows: int, seed: int, *, features: int = 10, noise: float = 1.0) -> Points:
    if features < 5:
        raise InputError.of("generator.friedman", features=features)
    random = RandomState(seed)
    x = random.uniform(size=(rows, features))
    a, b, c, d, e = x.T[:5]
    y = 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e
    return x, y + noise * random.normal(size=rows)


def twonorm(rows: int, seed: int, *, features: int = 20, imbalance: float = 0.5) -> Points:
    random = RandomState(seed)
    y = _labels(rows, imbalance, random)
    centres = (1 - 2 * y[:, None]) * 2 / np.sqrt(features)
    return centres + random.normal(size=(rows, features)), y


def threenorm(rows: int, seed: int, *, features: int = 20, imbalance: float = 0.5) -> Points:
    random = RandomState(seed)
    y = _labels(rows, imbalance, random)
    either_end = random.choice([-1, 1], size=(rows, 1))
    signs = np.where(y[:, None] == 0, either_end, (-1) ** np.arange(features))
    return signs * 2 / np.sqrt(features) + random.normal(size=(rows, features)), y


def ringnorm(rows: int, seed: int, *, features: int = 20, imbalance: float = 0.5) -> Points:
    random = RandomState(seed)
    y = _labels(rows, imbalance, random)
    normal = random.normal(size=(rows, features))
    return np.where(y[:, None] == 0, 2 * normal, normal + 1 / np.sqrt(features)), y


def waveform(rows: int, seed: int, *, noise: float = 1.0) -> Points:
    """Each of three classes blends two of three triangular waves, sampled at 21 points."""
    random = RandomState(seed)
    waves = np.maximum(6 - np.abs(np.arange(1, 22) - np.array([[11], [15], [7]])), 0)
    y = random.permutation(rows) % 3
    first, second = np.array([[0, 1], [0, 2], [1, 2]])[y].T
    blend = random.uniform(size=(rows, 1))
    x = blend * waves[first] + (1 - blend) * waves[second]
    return x + random.normal(scale=noise, size=x.shape), y


def outliers(
    rows: int, seed: int, *, features: int = 2, noise: float = 0.6, imbalance: float = 0.05
) -> Points:
    """Two tight clusters, and a few rows of class 1 scattered over a box around them."""
    random = RandomState(seed)
    y = _labels(rows, imbalance, random)
    usual = random.choice([-2, 2], (rows, 1)) + random.normal(scale=noise, size=(rows, features))
    return np.where(y[:, None] == 1, random.uniform(-6, 6, usual.shape), usual), y


def lifetimes(rows: int, seed: int, *, features: int = 6) -> Points:
    """Weibull times whose hazard depends on three features. About a third are censored."""
    random = RandomState(seed)
    x = random.normal(size=(rows, max(features, 3)))
    hazard = np.exp(x[:, 0] + 1.2 * (x[:, 1] > 0) - 0.6 * np.abs(x[:, 2]))
    time = 24 * (random.exponential(size=rows) / hazard) ** (2 / 3)
    followed = random.uniform(0, 72, rows)
    return x[:, :features], as_outcome(np.minimum(time, followed), time <= followed)


POPULATIONS: dict[str, Callable[..., Points]] = {
    "rectangle": rectangle,
    "moons": moons,
    "clusters": clusters,
    "circles": circles,
    "xor": xor,
    "friedman1": friedman1,
    "twonorm": twonorm,
    "threenorm": threenorm,
    "ringnorm": ringnorm,
    "waveform": waveform,
    "outliers": outliers,
    "lifetimes": lifetimes,
}
