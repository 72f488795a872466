"""Compare each tree kind with scikit-learn's counterpart on a folder of tables.

Scores are means over splits: accuracy or R², and for isolation the ROC-AUC of finding the rarest
class. The gap is ours less theirs, with its standard error over the splits.
"""

import numpy as np
from sklearn import ensemble, metrics

from rfcli.data.sample import Sample
from rfcli.models.fits import fit_model
from rfcli.models.settings import ModelSettings
from rfcli.task import TASKS
from tests.benchmarks.cases import table_case
from tests.benchmarks.peers import timed
from tests.benchmarks.racing import Table, options

TABLES = "adult,letter,spam,diamonds,khan,sonar,glass,penguins,credit_data,concrete,titanic"
KINDS = {
    "forest": {"trees": 100},
    "extra_trees": {"trees": 100},
    "isolation": {"trees": 100},
    "adaboost": {"trees": 100},
}


def counterpart(kind, case, jobs):
    """scikit-learn's model of a kind."""
    task, trees = "Classifier" if case.is_class else "Regressor", KINDS[kind]["trees"]

    def build(name, **settings):
        return getattr(ensemble, name)(random_state=case.split, **settings)

    if kind == "isolation":
        return build("IsolationForest", n_estimators=trees, n_jobs=jobs)
    if kind == "adaboost":
        return build("AdaBoostClassifier", n_estimators=trees)
    name = "RandomForest" if kind == "forest" else "ExtraTrees"
    return build(name + task, n_estimators=trees, max_features=case.max_features, n_jobs=jobs)


def run_ours(kind, case, jobs):
    task = "anomaly" if kind == "isolation" else "classification" if case.is_class else "regression"
    classes = tuple(map(str, range(case.y.max() + 1))) if task == "classification" else ()
    sample = Sample(case.x, np.zeros(case.x.shape[1], int), TASKS[task], case.y, classes)
    tried = {"max_features": case.max_features} if kind in ("forest", "extra_trees") else {}
    settings = ModelSettings(kind=kind, **KINDS[kind], **tried)
    seconds, model = timed(lambda: fit_model(settings, sample, seed=case.split, jobs=jobs))
    scores = model.predict(case.x_test, jobs)
    return seconds, scored(kind, case, scores.argmax(axis=1) if classes else scores[:, 0])


def run_theirs(kind, case, model):
    seconds, _ = timed(model.fit, case.x, case.y)
    output = (
        -model.score_samples(case.x_test) if kind == "isolation" else model.predict(case.x_test)
    )
    return seconds, scored(kind, case, output)


def scored(kind, case, output):
    if kind != "isolation":
        return case.score(output)
    labels, counts = np.unique(case.y_test, return_counts=True)
    return metrics.roc_auc_score(case.y_test == labels[counts.argmin()], output)


def split_of(folder, name, split, kind):
    case = table_case(folder, name, split)
    if kind in ("adaboost", "isolation"):
        # scikit-learn's AdaBoost takes no blanks, so both sides get the training medians.
        median = np.nanmedian(case.x, axis=0)
        case.x, case.x_test = (np.where(np.isnan(x), median, x) for x in (case.x, case.x_test))
    return case


def compare(kind, folder, name, rounds, jobs):
    """The cells of one row, or None where the kind does not apply."""
    case = table_case(folder, name)
    if kind in ("adaboost", "isolation") and not case.is_class:
        return None
    runs = []
    for split in range(rounds * (3 if case.x.size < 20_000 else 1)):
        case = split_of(folder, name, split, kind)
        theirs = run_theirs(kind, case, counterpart(kind, case, jobs))
        runs.append([run_ours(kind, case, jobs), theirs])
    seconds, scores = np.moveaxis(np.array(runs), 2, 0)
    gap, typical = scores[:, 0] - scores[:, 1], np.median(seconds, axis=0)
    cells = [f"{t:.3f} ({s:.3f})" for t, s in zip(typical, scores.mean(axis=0), strict=True)]
    error = gap.std(ddof=1) / np.sqrt(len(gap)) if len(gap) > 1 else np.nan
    return *cells, f"{gap.mean():+.4f} ± {error:.4f}", *(float(t) for t in typical[1:] / typical[0])


def main():
    parser = options(__doc__)
    parser.add_argument("--kinds", type=lambda text: text.split(","), default=list(KINDS))
    given = parser.parse_args()
    for kind in given.kinds:
        table = Table(kind, "rf", "sklearn", "score gap", "× sklearn")
        for name in given.cases or TABLES.split(","):
            if cells := compare(kind, given.tables, name, given.rounds, given.jobs):
                table.row(name, *cells)
        table.close()


if __name__ == "__main__":
    main()
