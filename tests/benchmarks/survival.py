"""Race the survival forest against scikit-survival's, on the five tables that it ships."""

import numpy as np
from sksurv import datasets
from sksurv.ensemble import RandomSurvivalForest
from sksurv.metrics import concordance_index_censored, integrated_brier_score
from sksurv.preprocessing import OneHotEncoder

from rfcli.data.schema import Schema
from rfcli.models.fitting import train
from rfcli.models.settings import ModelSettings
from rfcli.survival import as_outcome
from rfcli.task import SURVIVAL
from tests.benchmarks.peers import timed
from tests.benchmarks.racing import Table, options

TABLES = ("gbsg2", "whas500", "veterans_lung_cancer", "aids", "flchain")
TREES = 100


def load(name):
    """Both get the same numbers. flchain's `chapter` is the cause of death."""
    frame, y = getattr(datasets, f"load_{name}")()
    frame = OneHotEncoder().fit_transform(frame.drop(columns="chapter", errors="ignore"))
    return frame.fillna(frame.median()).to_numpy(float), y


def ours(x, y, times, seed, jobs):
    event, time = (y[field] for field in y.dtype.names)
    columns = Schema.of_numbers([str(at) for at in range(x.shape[1])]).columns
    schema = Schema(columns, "time", SURVIVAL, horizons=tuple(times))
    settings = ModelSettings(trees=TREES, min_samples_leaf=SURVIVAL.min_samples_leaf)
    return train(
        settings, schema.sample(x, as_outcome(time, event)), seed=seed, jobs=jobs
    ).predictor


def theirs(x, y, leaf, seed, jobs):
    forest = RandomSurvivalForest(TREES, min_samples_leaf=leaf, n_jobs=jobs, random_state=seed)
    return forest.fit(x, y)


def one_split(x, y, seed, given):
    """(contestants, 3) The C-index, the integrated Brier score and the seconds to fit."""
    test, rest = np.split(np.random.default_rng(seed).permutation(len(x)), [len(x) // 4])
    event, time = (y[field] for field in y.dtype.names)
    times = np.linspace(*np.quantile(time[test], [0.1, 0.8]), 30)

    def scored(seconds, risk, curves):
        c_index = concordance_index_censored(event[test], time[test], risk)[0]
        return c_index, integrated_brier_score(y, y[test], curves, times), seconds

    seconds, own = timed(ours, x[rest], y[rest], times, seed, given.jobs)
    found = [scored(seconds, own.scores(x[test])[:, 0], own.distribution(x[test]))]
    seconds, peer = timed(theirs, x[rest], y[rest], given.leaf, seed, given.jobs)
    curves = peer.predict_survival_function(x[test], return_array=True)
    curves = np.c_[np.ones(len(test)), curves][:, peer.unique_times_.searchsorted(times, "right")]
    return [*found, scored(seconds, peer.predict(x[test]), curves)]


def main():
    parser = options(__doc__)
    parser.add_argument("--leaf", type=int, default=3, help="theirs; 3 is its default")
    given = parser.parse_args()
    table = Table("table", "C-index", "theirs", "Brier", "theirs", "seconds", "theirs", "× fit")
    for name in given.cases or TABLES:
        x, y = load(name)
        found = np.array([one_split(x, y, seed, given) for seed in range(given.rounds)])
        scores, seconds = found[..., :2].mean(axis=0).T, np.median(found[..., 2], axis=0)
        cells = [f"{value:.4f}" for value in (*scores.ravel(), *seconds)]
        table.row(name, *cells, float(seconds[1] / seconds[0]))
    table.close()


if __name__ == "__main__":
    main()
