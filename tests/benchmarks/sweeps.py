"""A sweep of 6 tree counts by 4 depths, against scikit-learn's grid of fits.

    python -m tests.benchmarks.sweeps [--tables DIR]

Both sides score every setting on the training, out-of-bag and test rows. The last column is the
ratio against a grid that scores the test rows alone.
"""

import itertools
import time
import warnings
from functools import partial

from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from rfcli.data.settings import SplitSettings
from rfcli.data.splits import holdout
from rfcli.models.kinds.forest import candidate_count
from rfcli.models.settings import ModelSettings
from rfcli.tuning.settings import SweepSettings
from rfcli.tuning.sweep import Sweep
from rfcli.tuning.trials import attempt
from tests.benchmarks.racing import Table, interleaved, options
from tests.benchmarks.tables import as_arrays, as_sample, load_table

GRID = {"trees": [5, 10, 25, 50, 100, 200], "max_depth": [4, 8, 16, None]}


def ours(train, test, jobs, clock):
    started = clock()
    settings = SweepSettings(grid=GRID, repeats=1, metric=train.task.headline)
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
    parser = options(__doc__)
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine")
    given = parser.parse_args()
    clock = time.process_time if given.cpu_time else time.perf_counter
    cases = {"generated": (*make_classification(5000, random_state=0), True)}
    if given.tables:
        names = given.cases or ("spam", "adult", "diamonds")
        cases = {name: as_arrays(*load_table(given.tables, name)) for name in names}
    warnings.filterwarnings("ignore", "Some inputs do not have OOB")
    table = Table("table", "rf s (score)", "scikit-learn s (score)", "ratio", "test only")
    for name, arrays in cases.items():
        sample = as_sample(*arrays)
        shared = (*map(sample.take, holdout(sample, 0.25, 0)), given.jobs, clock)
        own, own_score = interleaved({"rf": partial(ours, *shared)}, given.rounds)["rf"]
        # A grid of 24 fits takes long enough to be timed once.
        peer, peer_score = theirs(*shared, test_only=False)
        lean, _ = theirs(*shared, test_only=True)
        cells = f"{own:.2f} ({own_score:.3f})", f"{peer:.2f} ({peer_score:.3f})"
        table.row(name, *cells, peer / own, lean / own)
    table.close()


if __name__ == "__main__":
    main()
