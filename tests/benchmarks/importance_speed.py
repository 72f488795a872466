"""Permutation importance against scikit-learn's, and SHAP values against the `shap` package.

    python -m tests.benchmarks.importance_speed [--tables DIR] [--jobs 2]

Both sides get forests of equal settings, the same test rows and the same number of shuffles. For
SHAP both explain the very same trees, so the values are compared too. `shap` is used if installed.
"""

import importlib.util
from functools import partial

import numpy as np
from sklearn.datasets import make_classification
from sklearn.inspection import permutation_importance

from rfcli.data.splits import holdout
from rfcli.explain.effects import chosen_rows
from rfcli.explain.permutation import permutation_effects
from rfcli.explain.rerouting import Sets
from rfcli.explain.shap import shap_values
from rfcli.models.fits import fit_model
from rfcli.models.fitting import train
from rfcli.models.settings import ModelSettings
from tests.benchmarks.peers import timed
from tests.benchmarks.racing import Table, interleaved, options
from tests.benchmarks.tables import as_arrays, as_sample, load_table
from tests.explain.cases import out_of_bag_importance


def samples(given):
    tables = {"generated": (*make_classification(8000, 20, n_informative=8, random_state=0), True)}
    if given.tables:
        names = given.cases or ("spam", "adult", "diamonds")
        tables = {name: as_arrays(*load_table(given.tables, name)) for name in names}
    for name, (x, y, is_class) in tables.items():
        # shap reads blanks in scikit-learn's trees its own way, so they get a code of their own.
        sample = as_sample(np.nan_to_num(x, nan=-1), y, is_class)
        settings = ModelSettings(kind="sklearn", trees=given.trees)
        fitted, test = map(sample.take, holdout(sample, 0.25, 0))
        yield name, fitted, test, fit_model(settings, fitted, seed=0, jobs=2)


def race(rounds, *calls):
    """Each call's median seconds and last answer."""
    return interleaved({call: partial(timed, call) for call in calls}, rounds).values()


def permutation_cells(fitted, test, peer, given):
    predictor = train(ModelSettings(trees=given.trees), fitted, seed=0, jobs=2).predictor
    rows, sets = chosen_rows(test, "all", 0), Sets.singles(test.x.shape[1])
    shared = {"repeats": given.repeats, "seed": 0, "jobs": given.jobs}
    scoring = "neg_brier_score" if test.classes else "neg_mean_squared_error"
    (ours, own), (theirs, other), (bagged, _) = race(
        given.rounds,
        lambda: permutation_effects(predictor, test, rows, sets, **shared).importance(test).value,
        lambda: permutation_importance(
            peer.forest, test.x, test.y, scoring=scoring,
            n_repeats=given.repeats, n_jobs=given.jobs, random_state=0,
        ).importances_mean,
        lambda: out_of_bag_importance(predictor.model, fitted, jobs=given.jobs),
    )  # fmt: skip
    agreement = np.corrcoef(own, other)[0, 1]
    return f"{ours:.2f}", f"{theirs:.2f}", theirs / ours, f"{agreement:.3f}", f"{bagged:.2f}"


def shap_cells(test, peer, given):
    import shap

    x, same_trees = test.x[: given.shap_rows], peer.as_ensemble()
    (ours, own), (theirs, other) = race(
        given.rounds,
        lambda: shap_values(same_trees, x, given.jobs)[1],
        lambda: shap.TreeExplainer(peer.forest).shap_values(x, check_additivity=False),
    )
    gap = np.abs(own.swapaxes(1, 2).reshape(other.shape) - other).max() / np.abs(other).max()
    return f"{ours:.2f}", f"{theirs:.2f}", theirs / ours, f"{gap:.0e}"


def main():
    parser = options(__doc__.splitlines()[0])
    parser.add_argument("--runs", dest="rounds", type=int, help="the same as --rounds")
    for name, default in {"trees": 100, "repeats": 10, "shap-rows": 50}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    given = parser.parse_args()
    cases = list(samples(given))
    table = Table("permutation", "rf s", "sklearn s", "ratio", "correlation", "once out of bag, s")
    for name, fitted, test, peer in cases:
        table.row(name, *permutation_cells(fitted, test, peer, given))
    table.close()
    if not importlib.util.find_spec("shap"):
        print("\nshap is not installed.")
        return
    table = Table("SHAP", "rf s", "shap s", "ratio", "largest difference / largest value")
    for name, _, test, peer in cases:
        table.row(name, *shap_cells(test, peer, given))
    table.close()


if __name__ == "__main__":
    main()
