"""Test scores of `linear` and `stacking` beside scikit-learn's, averaged over splits.

    python -m tests.benchmarks.linear_models [--tables DIR] [--splits N] [NAME ...]

The stack is a 50-tree forest and a linear model, on at most 5,000 rows.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from sklearn import ensemble
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_diabetes, load_wine
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from rfcli.data.splits import holdout
from rfcli.metrics.names import headline
from rfcli.metrics.scores import score
from rfcli.models.fits import fit_model
from rfcli.models.kinds.forest import candidate_count
from rfcli.models.settings import ModelSettings
from tests.benchmarks.racing import Table
from tests.benchmarks.tables import load_table, with_categories

OURS = {
    "linear": ModelSettings(kind="linear"),
    "stacking": ModelSettings(kind="stacking", models=[{"trees": 50}, "linear"]),
}


def peer(kind, sample, seed):
    is_number = sample.levels == 0
    solver = LogisticRegression(max_iter=2000) if sample.classes else Ridge()
    columns = make_column_transformer(
        (make_pipeline(StandardScaler(), SimpleImputer()), is_number),
        (MissingIndicator(error_on_new=False), is_number),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), ~is_number),
    )
    linear = make_pipeline(columns, solver)
    if kind == "linear":
        return linear
    ending = "Classifier" if sample.classes else "Regressor"
    forest = getattr(ensemble, f"RandomForest{ending}")(
        50, max_features=candidate_count("auto", sample), random_state=seed
    )
    return getattr(ensemble, f"Stacking{ending}")([("forest", forest), ("linear", linear)], solver)


def compare(kind, sample, seed):
    """Our score and seconds, then scikit-learn's."""
    order = np.random.default_rng(seed).permutation(len(sample))
    sample = sample.take(order[: 5000 if kind == "stacking" else None])
    train, test = map(sample.take, holdout(sample, 0.25, seed))
    started = time.process_time()
    ours = fit_model(OURS[kind], train, seed=seed, jobs=1)
    between = time.process_time()
    theirs = peer(kind, train, seed).fit(train.x, train.y)
    seconds = between - started, time.process_time() - between
    name = headline(sample.task)
    own = score(sample.task, test.y, ours.predict(test.x, 1), names=[name])[name]
    return own, seconds[0], theirs.score(test.x, test.y), seconds[1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--tables", type=Path)
    parser.add_argument("--splits", type=int, default=5)
    options = parser.parse_args()
    bundled = {"wine": load_wine, "diabetes": load_diabetes}
    tables = {name: (load(as_frame=True).frame, "target") for name, load in bundled.items()}
    if options.tables:
        names = options.names or sorted(path.stem for path in options.tables.glob("*.csv"))
        tables = {name: load_table(options.tables, name) for name in names}
    results = Table("table", "kind", "rf (CPU s)", "scikit-learn (CPU s)", "difference")
    for name, table in tables.items():
        sample = with_categories(*table)
        for kind in OURS:
            runs = np.array([compare(kind, sample, seed) for seed in range(options.splits)])
            own, own_time, other, other_time = runs.mean(axis=0)
            error = np.std(runs[:, 0] - runs[:, 2], ddof=1) / len(runs) ** 0.5
            cells = f"{own:.3f} ({own_time:.2f})", f"{other:.3f} ({other_time:.2f})"
            results.row(name, kind, *cells, f"{own - other:+.3f} ± {error:.3f}")


if __name__ == "__main__":
    main()
