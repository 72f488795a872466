"""Race `auto` against CatBoost's defaults and AutoGluon's medium preset, if they are installed.

Each gets the features and the split that `rf` makes of a table. The loss is the Brier score or the
squared error on the test rows, and the seconds are those of the fit.
"""

import tempfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd

from rfcli import Experiment
from rfcli.models.fits import fit_model
from rfcli.models.settings import ModelSettings
from tests.benchmarks.peers import timed
from tests.benchmarks.racing import Table, options
from tests.benchmarks.tables import load_table

AUTOGLUON_SECONDS = 60


def as_frame(sample):
    """Categories as text, with a level for blanks."""
    columns = zip(sample.x.T, sample.levels, strict=True)
    return pd.DataFrame(
        {f"x{at}": x.astype(str) if levels else x for at, (x, levels) in enumerate(columns)}
    )


def in_columns(probabilities, classes, sample):
    scores = np.zeros((len(probabilities), sample.outputs))
    scores[:, np.asarray(classes, int)] = probabilities
    return scores


def ours(kind):
    def run(train, test, jobs):
        seconds, model = timed(
            lambda: fit_model(ModelSettings(kind=kind), train, seed=0, jobs=jobs)
        )
        return seconds, model.predict(test.x, jobs)

    return run


def catboost(train, test, jobs):
    from catboost import CatBoostClassifier, CatBoostRegressor

    model = (CatBoostClassifier if train.classes else CatBoostRegressor)(
        verbose=0, thread_count=jobs, allow_writing_files=False,
        cat_features=np.flatnonzero(train.levels).tolist(),
    )  # fmt: skip
    seconds, _ = timed(model.fit, as_frame(train), train.y)
    if not train.classes:
        return seconds, model.predict(as_frame(test))[:, None]
    return seconds, in_columns(model.predict_proba(as_frame(test)), model.classes_, test)


def autogluon(train, test, jobs):
    from autogluon.tabular import TabularPredictor

    task = {0: "regression", 2: "binary"}.get(len(train.classes), "multiclass")
    with tempfile.TemporaryDirectory() as scratch:
        metric = "log_loss" if train.classes else "rmse"
        model = TabularPredictor("y", task, metric, path=f"{scratch}/model", verbosity=0)
        rows = as_frame(train).assign(y=train.y)
        limits = {"time_limit": AUTOGLUON_SECONDS, "num_cpus": jobs}
        seconds, _ = timed(lambda: model.fit(rows, presets="medium_quality", **limits))
        if not train.classes:
            return seconds, model.predict(as_frame(test)).to_numpy()[:, None]
        scores = model.predict_proba(as_frame(test))
        return seconds, in_columns(scores.to_numpy(), scores.columns, test)


def loss(scores, test):
    truth = np.eye(test.outputs)[test.y] if test.classes else test.y[:, None]
    return float(np.square(scores - truth).sum(axis=1).mean())


def main():
    parser = options(__doc__)
    parser.add_argument("--peers", type=lambda text: text.split(","), default=None)
    given = parser.parse_args()
    peers = {run.__name__: run for run in (catboost, autogluon) if find_spec(run.__name__)}
    peers = {name: run for name, run in peers.items() if name in (given.peers or peers)}
    rivals = {"forest": ours("forest"), **peers}
    table = Table("table", "seconds", *(f"loss ÷ {n}" for n in rivals), *(f"× {n}" for n in peers))
    for name in given.cases or sorted(path.stem for path in Path(given.tables).glob("*.csv")):
        frame, target = load_table(given.tables, name)
        runs = []
        for seed in range(given.rounds):
            data = Experiment(frame, target, split={"seed": seed}).session.dataset
            found = (
                run(data.train, data.test, given.jobs) for run in (ours("auto"), *rivals.values())
            )
            runs.append([(seconds, loss(scores, data.test)) for seconds, scores in found])
        seconds, losses = np.mean(runs, axis=0).T
        ratios = [*(losses[0] / losses[1:]), *(seconds[2:] / seconds[0])]
        table.row(name, f"{seconds[0]:.2f}", *map(float, ratios))
    table.close()


if __name__ == "__main__":
    main()
