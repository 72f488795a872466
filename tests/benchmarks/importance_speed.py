"""Permutation importance against scikit-learn's, and SHAP values against the `shap` package.

    python -m tests.benchmarks.importance_speed [--tables DIR] [--jobs 2]

Both sides get forests of equal settings, the same test rows and the same number of shuffles. For
SHAP both explain the very same trees, so the values are compared too. `shap` is used if installed.
"""

import argparse
import importlib.util
import statistics
import time

import numpy as np
from sklearn.datasets import make_classification
from sklearn.inspection import permutation_importance

from rfcli.data.sample import Sample
from rfcli.data.splits import holdout
from rfcli.explain.detours import Sets
from rfcli.explain.effects import chosen_rows
from rfcli.explain.out_of_bag import out_of_bag_importance
from rfcli.explain.permutation import permutation_effects
from rfcli.explain.shap import shap_values
from rfcli.models.fitting import fit_model, train
from rfcli.models.settings import ModelSettings
from tests.benchmarks.tables import as_arrays, load_table


def samples(folder):
    tables = {"generated": (*make_classification(8000, 20, n_informative=8, random_state=0), True)}
    if folder:
        tables = {k: as_arrays(*load_table(folder, k)) for k in ("spam", "adult", "diamonds")}
    for name, (x, y, is_class) in tables.items():
        task, classes = ("classification", ("0", "1")) if is_class else ("regression", ())
        # shap reads blanks in scikit-learn's trees its own way, so they get a code of their own.
        sample = Sample(np.nan_to_num(x, nan=-1), np.zeros(x.shape[1], int), task, y, classes)
        yield name, *map(sample.take, holdout(sample, 0.25, 0))


def race(runs, *contenders):
    """Each contender's median seconds, run in turn, and its last answer."""
    seconds, answers = [[] for _ in contenders], [None] * len(contenders)
    for _ in range(runs):
        for index, contender in enumerate(contenders):
            started = time.perf_counter()
            answers[index] = contender()
            seconds[index].append(time.perf_counter() - started)
    return [statistics.median(own) for own in seconds], answers


def permutation_ratio(fitted, test, peer, options):
    predictor = train(ModelSettings(trees=options.trees), fitted, seed=0, jobs=2).predictor
    rows, sets = chosen_rows(test, "all", 0), Sets.singles(test.x.shape[1])
    shared = {"repeats": options.repeats, "seed": 0, "jobs": options.jobs}
    scoring = "neg_brier_score" if test.classes else "neg_mean_squared_error"
    (ours, theirs, bagged), answers = race(
        options.runs,
        lambda: permutation_effects(predictor, test, rows, sets, **shared).importance(test).value,
        lambda: permutation_importance(
            peer.forest, test.x, test.y, scoring=scoring,
            n_repeats=options.repeats, n_jobs=options.jobs, random_state=0,
        ).importances_mean,
        lambda: out_of_bag_importance(predictor.model, fitted, jobs=options.jobs),
    )  # fmt: skip
    agreement = np.corrcoef(*answers[:2])[0, 1]
    print(
        f"  permutation {ours:6.2f} s against {theirs:6.2f} s: {theirs / ours:4.1f} times"
        f" (correlation {agreement:.3f}; one round out of bag takes {bagged:.2f} s)"
    )
    return theirs / ours


def shap_ratio(test, peer, options):
    import shap

    x, same_trees = test.x[: options.shap_rows], peer.as_ensemble()
    (ours, theirs), (own, other) = race(
        options.runs,
        lambda: shap_values(same_trees, x, options.jobs)[1],
        lambda: shap.TreeExplainer(peer.forest).shap_values(x, check_additivity=False),
    )
    gap = np.abs(own.swapaxes(1, 2).reshape(other.shape) - other).max() / np.abs(other).max()
    print(
        f"  SHAP        {ours:6.2f} s against {theirs:6.2f} s: {theirs / ours:4.1f} times"
        f" (largest difference {gap:.0e} of the largest value)"
    )
    return theirs / ours


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tables", help="a folder with spam.csv, adult.csv and diamonds.csv")
    for name, default in {
        "jobs": 2,
        "trees": 100,
        "repeats": 10,
        "shap-rows": 50,
        "runs": 3,
    }.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    ratios = {"permutation": [], "SHAP": []}
    for name, fitted, test in samples(options.tables):
        print(name)
        peer = fit_model(ModelSettings(kind="sklearn", trees=options.trees), fitted, seed=0, jobs=2)
        ratios["permutation"].append(permutation_ratio(fitted, test, peer, options))
        if importlib.util.find_spec("shap"):
            ratios["SHAP"].append(shap_ratio(test, peer, options))
    for name, own in ratios.items():
        verdict = f"{statistics.geometric_mean(own):.1f} times as fast" if own else "not installed"
        print(f"{name}: {verdict}")


if __name__ == "__main__":
    main()
