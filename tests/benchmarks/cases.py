"""The tables and settings that forests are raced on."""

import math
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.datasets import make_classification, make_friedman1, make_moons

from tests.benchmarks.tables import as_arrays, load_table


@dataclass
class Case:
    """Three quarters of the rows train. Text columns are integer codes for every library."""

    x: np.ndarray
    y: np.ndarray
    trees: int = 100
    criterion: str | None = None
    max_depth: int | None = None
    weight: np.ndarray | None = None
    categories: list[int] = field(default_factory=list)
    """Columns that rf, and only rf, orders per tree."""
    split: int = 0

    def __post_init__(self):
        order = np.random.default_rng(self.split).permutation(len(self.y))
        train, test = np.split(order, [len(order) * 3 // 4])
        self.x_test, self.y_test = self.x[test], self.y[test]
        self.x, self.y = self.x[train], self.y[train]
        self.weight = None if self.weight is None else self.weight[train]
        self.is_class = self.y.dtype.kind == "i"
        features = self.x.shape[1]
        self.max_features = math.isqrt(features) if self.is_class else max(1, features // 3)

    def score(self, predicted):
        """Accuracy or R² on the test rows."""
        if self.is_class:
            return float(np.mean(predicted == self.y_test))
        return float(1 - np.mean((predicted - self.y_test) ** 2) / self.y_test.var())


def clusters(rows, features, classes=2, **options):
    informative = min(features, 15)
    return make_classification(
        rows, features, n_informative=informative, n_redundant=0, n_classes=classes,
        random_state=0, **options,
    )  # fmt: skip


def moons():
    x, y = make_moons(600, noise=0.25, random_state=42)
    return Case(np.column_stack([x, np.random.default_rng(0).normal(size=(600, 2))]), y, 200)


def binary():
    x, y = clusters(20_000, 100)
    return Case((x > 0.5) * 1.0, y)


def blanks():
    x, y = clusters(20_000, 20)
    return Case(np.where(np.random.default_rng(0).random(x.shape) < 0.15, np.nan, x), y, 50)


def categories():
    x, y = clusters(20_000, 16)
    for column, levels in enumerate([4, 8, 12, 20, 30, 50, 100, 200]):
        level = x[:, column].argsort().argsort() * levels // len(x)
        x[:, column] = np.random.default_rng(column).permutation(levels)[level]
    return Case(x, y, 50, categories=list(range(8)))


GENERATED = {
    "moons": moons,
    "continuous": lambda: Case(*clusters(133_000, 50), 20),
    "200-rows": lambda: Case(*clusters(200, 4)),
    "million-rows": lambda: Case(*clusters(1_000_000, 16), 4),
    "5000-features": lambda: Case(*clusters(1000, 5000)),
    "10-classes": lambda: Case(*clusters(20_000, 30, 10), 50),
    "100-classes": lambda: Case(*clusters(20_000, 20, 100, class_sep=2.5), 20),
    "regression": lambda: Case(*make_friedman1(20_000, 15, noise=1, random_state=0), 50),
    "binary": binary,
    "imbalance": lambda: Case(*clusters(40_000, 20, weights=[0.99]), 50),
    "blanks": blanks,
    "categories": categories,
    "weights": lambda: Case(
        *clusters(20_000, 20), 50, weight=np.random.default_rng(0).lognormal(size=20_000)
    ),
    "entropy": lambda: Case(*clusters(20_000, 20, 3), 50, criterion="entropy"),
    "shallow": lambda: Case(*clusters(50_000, 20), max_depth=4),
}


def table_case(folder, name, split=0):
    x, y, _ = as_arrays(*load_table(folder, name))
    return Case(x, y, 200 if len(y) < 1000 else 100, split=split)


def case_makers(folder, only=None):
    """A function for each case, by name: the generated ones, and every CSV file of `folder`."""
    names = sorted(path.stem for path in Path(folder).glob("*.csv")) if folder else []
    makers = {name: partial(table_case, folder, name) for name in names} | GENERATED
    return {name: makers[name] for name in only or makers}
