"""Importance on data where the truth is known: pure noise, and Friedman 1.

    python -m tests.benchmarks.importance_noise [--sets 50] [--rows 300]

Wanted: every kind of column has about the same mean rank, at most 7% of the intervals lie above
zero, at most 10% of the data sets confirm anything, and Friedman 1 confirms its five features.
"""

import argparse

import numpy as np
import pandas as pd

from rfcli.data.sample import Sample
from rfcli.explain.selection import select_features
from rfcli.models.kinds.forest import fit_forest
from rfcli.models.settings import ModelSettings
from rfcli.task import CLASSIFICATION, REGRESSION
from tests.explain.cases import out_of_bag_importance

KINDS = {"continuous": 0, "binary": 0, "1 to 10": 0, "4 levels": 4, "50 levels": 50, "blanks": 0}


def noise(seed, rows, mixed):
    """Twelve columns, two of each kind if `mixed`, and two classes that owe them nothing."""
    random = np.random.default_rng([seed, mixed])
    x, levels = random.normal(size=(rows, 12)), np.zeros(12, int)
    if mixed:
        for first, values in enumerate([2, 10, 4, 50], start=1):
            x[:, first::6] = random.integers(values, size=(rows, 2))
        x[:, 5::6] = np.where(random.random((rows, 2)) < 0.3, np.nan, x[:, 5::6])
        levels = np.tile(list(KINDS.values()), 2)
    return Sample(x, levels, CLASSIFICATION, random.integers(2, size=rows), ("0", "1"))


def friedman(seed, rows=1000):
    random = np.random.default_rng(seed)
    x = random.random((rows, 10))
    a, b, c, d, e = x.T[:5]
    y = 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e + random.normal(size=rows)
    return Sample(x, np.zeros(10, int), REGRESSION, y)


def on_noise(seed, rows, mixed, trees=200, repeats=10, jobs=1):
    """A line per feature of one data set."""
    sample = noise(seed, rows, mixed)
    forest = fit_forest(ModelSettings(trees=trees), sample, seed=seed, jobs=jobs)
    found = out_of_bag_importance(forest, sample, repeats=repeats, seed=seed, jobs=jobs)
    columns = {
        "kind": list(KINDS) * 2 if mixed else "continuous",
        "rank": pd.Series(-found.value).rank(),
        "mdi_rank": pd.Series(-forest.mdi()).rank(),
        "above_zero": found.low > 0,
    }
    return pd.DataFrame(columns)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name, default in {"sets": 50, "rows": 300, "jobs": 2}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    seeds, jobs = range(options.sets), options.jobs
    for mixed in (True, False):
        found = pd.concat(on_noise(seed, options.rows, mixed, jobs=jobs) for seed in seeds)
        alarms = sum(
            select_features(noise(seed, options.rows, mixed), seed=seed, jobs=jobs).confirmed.any()
            for seed in seeds
        )
        print(found.groupby("kind", sort=False).mean().round(3).to_string())
        print(f"intervals above zero: {found['above_zero'].mean():.1%}")
        print(f"data sets that confirm a feature: {alarms} of {len(seeds)}\n")
    exact = sum(
        select_features(friedman(seed), seed=seed, jobs=jobs).confirmed.tolist()
        == [True] * 5 + [False] * 5
        for seed in range(20)
    )
    print(f"Friedman 1, exactly the five true features confirmed: {exact} of 20")


if __name__ == "__main__":
    main()
