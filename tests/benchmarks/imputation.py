"""Imputation against IterativeImputer over scikit-learn's forest, on one core.

    python -m tests.benchmarks.imputation FOLDER [TABLE ...] [--trees 30] [--rows 600] [--seed 0]

A fifth of the number cells are hidden. The error is their RMSE in standard deviations. Both sides
grow as many trees with every feature as a candidate, and theirs runs for as many rounds as ours.
"""

import argparse
import time
import warnings

import numpy as np
from sklearn.ensemble import RandomForestRegressor
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer

from rfcli.models.imputation import impute
from rfcli.models.settings import ModelSettings
from tests.benchmarks.tables import load_table

TABLES = ["concrete", "winequality-red", "glass", "diamonds"]


def compare(truth, trees, seed):
    hidden = np.random.default_rng(seed).random(truth.shape) < 0.2
    x, width = np.where(hidden, np.nan, truth), truth.shape[1]

    def error(filled):
        return np.sqrt(np.mean(((filled - truth) / truth.std(axis=0))[hidden] ** 2))

    settings, started = ModelSettings(trees=trees, max_features="all"), time.perf_counter()
    ours = impute(x, np.zeros(width, int), range(width), settings, seed=seed, jobs=1)
    between = time.perf_counter()
    forest = RandomForestRegressor(trees, random_state=seed)
    with warnings.catch_warnings(action="ignore"):
        theirs = IterativeImputer(forest, max_iter=ours.rounds, tol=0).fit_transform(x)
    seconds, their_seconds = between - started, time.perf_counter() - between
    stated = np.sqrt(np.mean([(own / plain) ** 2 for own, plain in ours.errors.values()]))
    return (
        f"{ours.rounds} rounds, error {error(ours.x):.3f} (stated {stated:.3f}) against "
        f"{error(theirs):.3f}, {seconds:.2f} s against {their_seconds:.2f} s, "
        f"{their_seconds / seconds:.1f} times as fast"
    )


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder")
    parser.add_argument("tables", nargs="*", default=TABLES)
    for name, default in (("trees", 30), ("rows", 600), ("seed", 0)):
        parser.add_argument(f"--{name}", type=int, default=default)
    given = parser.parse_args()
    for name in given.tables:
        frame = load_table(given.folder, name)[0].select_dtypes("number").dropna()
        truth = frame.sample(min(given.rows, len(frame)), random_state=0).to_numpy(float)
        print(name, truth.shape, compare(truth, given.trees, given.seed), flush=True)


if __name__ == "__main__":
    main()
