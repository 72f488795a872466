"""Race boosting against `HistGradientBoosting` at equal settings: one fit, and five folds."""

from functools import partial
from pathlib import Path

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from threadpoolctl import threadpool_limits

from rfcli.data.folds import FoldPlan
from rfcli.models.fits import fit_model
from rfcli.models.settings import ModelSettings
from tests.benchmarks.cases import table_case
from tests.benchmarks.peers import timed
from tests.benchmarks.racing import Table, options
from tests.benchmarks.tables import as_sample

ROUNDS = 60
EQUAL = {"max_depth": 4, "min_samples_leaf": 10, "learning_rate": 0.1, "max_bins": 255}


def ours(sample, folds):
    """A patience of all the rounds runs the folds to the end."""
    stopping = {"early_stopping": ROUNDS if folds else None}
    plain = {"max_features": "all", "split_noise": 0, "penalty": 1}
    settings = ModelSettings(kind="boosting", trees=ROUNDS, **EQUAL, **stopping, **plain)
    return fit_model(settings, sample, seed=0, jobs=1)


def theirs(sample):
    build = HistGradientBoostingClassifier if sample.classes else HistGradientBoostingRegressor
    model = build(max_iter=ROUNDS, early_stopping=False, l2_regularization=1, **EQUAL)
    return model.fit(sample.x, sample.y)


def their_folds(sample):
    predict = "predict_proba" if sample.classes else "predict"
    return FoldPlan(0).cross_fit(sample, lambda rest, held: getattr(theirs(rest), predict)(held.x))


def race(case):
    sample = as_sample(case.x, case.y, case.is_class)
    jobs = partial(ours, sample, False), partial(theirs, sample)
    (our_time, our_model), (their_time, their_model) = map(timed, jobs)
    if case.is_class:
        truth, their_scores = (
            np.eye(sample.outputs)[case.y_test],
            np.zeros((len(case.y_test), sample.outputs)),
        )
        their_scores[:, their_model.classes_] = their_model.predict_proba(case.x_test)
    else:
        truth, their_scores = case.y_test[:, None], their_model.predict(case.x_test)[:, None]
    losses = [
        np.square(each - truth).sum() for each in (our_model.predict(case.x_test, 1), their_scores)
    ]
    folds = timed(their_folds, sample)[0] / timed(ours, sample, True)[0]
    return float(losses[0] / losses[1]), their_time / our_time, folds


def main():
    given = options(__doc__).parse_args()
    table = Table("table", "loss ÷ theirs", "× one fit", "× five folds")
    with threadpool_limits(given.jobs):
        for name in given.cases or sorted(path.stem for path in Path(given.tables).glob("*.csv")):
            table.row(name, *race(table_case(given.tables, name)))
    table.close()


if __name__ == "__main__":
    main()
