"""Race the quantile forest against quantile-forest, and see how its memory grows with the rows."""

import tracemalloc
from functools import partial

import numpy as np

from rfcli.data.synthetic import friedman1
from rfcli.models.distributions.quantiles import pinball
from rfcli.models.fitting import train
from rfcli.models.settings import ModelSettings
from tests.benchmarks.cases import table_case
from tests.benchmarks.peers import timed
from tests.benchmarks.racing import Table, options
from tests.benchmarks.tables import as_sample

LEVELS = (0.05, 0.25, 0.5, 0.75, 0.95)
TABLES = ("concrete", "winequality-red", "bike", "diamonds")
TREES = 100


def ours(x, y, new, seed, jobs, **more):
    settings = ModelSettings(**{"trees": TREES, "quantiles": LEVELS} | more)
    predictor = train(settings, as_sample(x, y, False), seed=seed, jobs=jobs).predictor
    return predictor.distribution(new, jobs)


def theirs(x, y, new, seed, jobs):
    """With as many features per split as ours tries."""
    from quantile_forest import RandomForestQuantileRegressor

    tried = max(2 * x.shape[1] // 3, min(x.shape[1], 3))
    forest = RandomForestQuantileRegressor(
        TREES, max_features=tried, n_jobs=jobs, random_state=seed
    )
    return forest.fit(x, y).predict(new, quantiles=list(LEVELS))


def race(case, seed, jobs):
    """(contestants, 3) Seconds, pinball loss, and the share between the outer quantiles."""
    found, y = [], case.y_test
    for contestant in (ours, theirs):
        seconds, own = timed(contestant, case.x, case.y.astype(float), case.x_test, seed, jobs)
        inside = np.mean((own[:, 0] <= y) & (y <= own[:, -1]))
        found.append((seconds, pinball(y, own, np.array(LEVELS), None).value, inside))
    return found


def bounds(case, seed, jobs):
    """(2, 2) Coverage and width: of `interval`, and of quantiles widened to cover out of bag."""
    sample, x, y = (
        as_sample(case.x[:8000], case.y[:8000].astype(float), False),
        case.x_test,
        case.y_test,
    )
    training = train(
        ModelSettings(interval=0.9, quantiles=(0.05, 0.95)), sample, seed=seed, jobs=jobs
    )
    predictor, (low, high) = training.predictor, training.out_of_bag_distribution.T
    margin = np.quantile(np.maximum(low - sample.y, sample.y - high), 0.9, method="higher")
    both = (
        predictor.bounds(x, predictor.scores(x)),
        (predictor.distribution(x) + np.array([-margin, margin])).T,
    )
    return [(np.mean((low <= y) & (y <= high)), np.mean(high - low)) for low, high in both]


def intervals(given):
    table = Table("table", "inside the interval", "inside the quantiles", "their width ÷ its")
    for name in given.cases or TABLES:
        seeds = range(given.rounds)
        found = [bounds(table_case(given.tables, name, seed), seed, given.jobs) for seed in seeds]
        inside, width = np.mean(found, axis=0).T
        table.row(name, *(f"{share:.1%}" for share in inside), float(width[1] / width[0]))


def memory():
    """Of fitting 20 trees and predicting as many rows again."""
    table = Table("rows", "peak MB", "bytes per row")
    for rows in (25_000, 50_000, 100_000, 200_000):
        x, y = friedman1(rows, 0)
        tracemalloc.start()
        ours(x, y, x, 0, 1, trees=20)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        table.row(f"{rows:,}", f"{peak / 1e6:.0f}", f"{peak / rows:.0f}")


def main():
    parser = options(__doc__)
    parser.add_argument("--memory", action="store_true")
    parser.add_argument("--intervals", action="store_true")
    given = parser.parse_args()
    if given.memory:
        return memory()
    if given.intervals:
        return intervals(given)
    table = Table("table", "loss ÷ theirs", "inside 90%", "theirs", "× fit and predict")
    for name in given.cases or TABLES:
        case = partial(table_case, given.tables, name)
        found = np.array([race(case(seed), seed, given.jobs) for seed in range(given.rounds)])
        seconds, (loss, inside) = np.median(found[..., 0], axis=0), found[..., 1:].mean(axis=0).T
        shares = (f"{share:.1%}" for share in inside)
        table.row(name, float(loss[0] / loss[1]), *shares, float(seconds[1] / seconds[0]))
    return table.close()


if __name__ == "__main__":
    main()
