"""A sweep of 6 tree counts by 4 depths, against scikit-learn's grid of fits.

    python -m tests.benchmarks.sweeps [--tables DIR]

Both sides score every setting on the training, out-of-bag and test rows. The last column is the
ratio against a grid that scores the test rows alone.
"""

import argparse
import itertools
import statistics
import time
import warnings

import numpy as np
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from rfcli.data.sample import Sample
from rfcli.data.settings import SplitSettings
from rfcli.data.splits import holdout
from rfcli.evaluation.sweep import Sweep
from rfcli.evaluation.sweep_settings import SweepSettings
from rfcli.evaluation.sweep_trials import attempt
from rfcli.models.forest import candidate_count
from rfcli.models.settings import ModelSettings
from tests.benchmarks.tables import as_arrays, load_table

GRID = {"trees": [5, 10, 25, 50, 100, 200], "max_depth": [4, 8, 16, None]}


def as_sample(x, y, is_class):
    classes = tuple(map(str, range(y.max() + 1))) if is_class else ()
    task = "classification" if is_class else "regression"
    return Sample(x, np.zeros(x.shape[1], int), task, y, classes)


def ours(train, test, jobs, clock):
    started = clock()
    settings = SweepSettings(grid=GRID, repeats=1)
    sweep = Sweep(settings, [ModelSettings()], train, test, SplitSettings(), seed=0)
    for trial in sweep.trials:
        sweep.record(trial, attempt(trial, sweep.bench, jobs))
    sweep.table()
    return clock() - started, sweep.average(sweep.shown()[-1], "test").mean


def theirs(train, test, jobs, clock, test_only):
    kind = RandomForestClassifier if train.classes else RandomForestRegressor
    shared = {"max_features": candidate_count("auto", train), "n_jobs": jobs, "random_state": 0}
    started = clock()
    for trees, depth in itertools.product(*GRID.values()):
        forest = kind(trees, max_depth=depth, oob_score=not test_only, **shared)
        score = forest.fit(train.x, train.y).score(test.x, test.y)
        if not test_only:
            forest.score(train.x, train.y)
    return clock() - started, score


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine")
    options = parser.parse_args()
    clock = time.process_time if options.cpu_time else time.perf_counter
    cases = {"generated": (*make_classification(5000, random_state=0), True)}
    if options.tables:
        names = ("spam", "adult", "diamonds")
        cases = {name: as_arrays(*load_table(options.tables, name)) for name in names}
    warnings.filterwarnings("ignore", "Some inputs do not have OOB")
    print("table      rf s  score  sklearn s  score  ratio  test only")
    ratios = []
    for name, arrays in cases.items():
        sample = as_sample(*arrays)
        train, test = map(sample.take, holdout(sample, 0.25, 0))
        own, own_score = sorted(ours(train, test, options.jobs, clock) for _ in range(3))[1]
        peer, peer_score = theirs(train, test, options.jobs, clock, test_only=False)
        lean, _ = theirs(train, test, options.jobs, clock, test_only=True)
        ratios.append((peer / own, lean / own))
        print(
            f"{name:9} {own:5.2f}  {own_score:.3f}  {peer:9.2f}  {peer_score:.3f}"
            f"  {peer / own:5.1f}  {lean / own:9.1f}",
            flush=True,
        )
    means = (statistics.geometric_mean(column) for column in zip(*ratios, strict=True))
    print("geometric mean: {:.1f}, and {:.1f} against test only".format(*means))


if __name__ == "__main__":
    main()
