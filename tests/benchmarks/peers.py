"""Each library's forest at equal settings. A peer that is not installed is left out.

A runner takes a case and a thread count, and returns the seconds of fitting and the predictions
for the test rows; or None where the library lacks a setting. With `whole`, the time also covers
the out-of-bag score and out-of-bag permutation importance.
"""

import importlib.util
import multiprocessing
import shutil
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

import rfcli
from rfcli.data.sample import Sample
from rfcli.task import TASKS
from tests.explain.cases import out_of_bag_importance


def timed(function, *arguments):
    start = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - start, result


def estimator(module, case, jobs, **more):
    """For libraries with scikit-learn's interface."""
    kind = module.RandomForestClassifier if case.is_class else module.RandomForestRegressor
    more |= {"criterion": case.criterion} if case.criterion else {}
    return kind(
        case.trees, max_features=case.max_features, max_depth=case.max_depth, n_jobs=jobs,
        random_state=case.split, **more,
    )  # fmt: skip


def for_rf(case, x):
    if not case.categories:
        return x
    return pd.DataFrame(x).astype(dict.fromkeys(case.categories, "category"))


def rf(case, jobs, whole=False):
    forest, x = estimator(rfcli, case, jobs, oob_score=whole), for_rf(case, case.x)
    seconds, _ = timed(forest.fit, x, case.y, case.weight)
    if whole:
        task = "classification" if case.is_class else "regression"
        classes = tuple(map(str, getattr(forest, "classes_", [])))
        layout = forest._layout
        sample = Sample(layout.encode(x, "rf"), layout.levels, TASKS[task], case.y, classes)
        start = time.perf_counter()
        out_of_bag_importance(forest.forest_, sample, repeats=1, seed=0, jobs=jobs)
        seconds += time.perf_counter() - start
    return seconds, forest.predict(for_rf(case, case.x_test))


def scikit_learn(case, jobs, whole=False):
    from sklearn import ensemble

    if whole:
        return None
    forest = estimator(ensemble, case, jobs)
    return timed(forest.fit, case.x, case.y, case.weight)[0], forest.predict(case.x_test)


def onedal(case, jobs, whole=False):
    """With its default of 256 bins, so its splits on continuous columns are not exact."""
    from sklearnex import ensemble

    if case.criterion or np.isnan(case.x).any():
        return None
    if whole:
        return _onedal_whole(case, jobs)
    forest = estimator(ensemble, case, jobs)
    return timed(forest.fit, case.x, case.y, case.weight)[0], forest.predict(case.x_test)


def _onedal_whole(case, jobs):
    import daal4py

    daal4py.daalinit(jobs)
    task = "classification" if case.is_class else "regression"
    classes = [int(case.y.max()) + 1] if case.is_class else []
    training = getattr(daal4py, f"decision_forest_{task}_training")(
        *classes, method="hist", nTrees=case.trees, featuresPerNode=case.max_features,
        maxTreeDepth=case.max_depth or 0, minObservationsInLeafNode=1, minBinSize=1,
        bootstrap=True, varImportance="MDA_Raw", resultsToCompute="computeOutOfBagError",
    )  # fmt: skip
    weight = None if case.weight is None else case.weight[:, None]
    seconds, result = timed(training.compute, case.x, case.y[:, None] * 1.0, weight)
    prediction = getattr(daal4py, f"decision_forest_{task}_prediction")(*classes)
    return seconds, prediction.compute(case.x_test, result.model).prediction[:, 0]


def ydf(case, jobs, whole=False):
    import ydf as library

    library.verbose(0)
    learner = library.RandomForestLearner(
        label="y", task=library.Task.CLASSIFICATION if case.is_class else library.Task.REGRESSION,
        weights=None if case.weight is None else "weight", num_trees=case.trees, min_examples=1,
        max_depth=case.max_depth + 1 if case.max_depth else -1, num_threads=jobs,
        num_candidate_attributes=case.max_features, winner_take_all=False,
        compute_oob_performances=whole, compute_oob_variable_importances=whole,
    )  # fmt: skip
    train, test = ({f"x{k}": c for k, c in enumerate(x.T.copy())} for x in (case.x, case.x_test))
    train |= {"y": case.y} | ({} if case.weight is None else {"weight": case.weight})
    seconds, model = timed(learner.train, train)
    return seconds, model.predict_class(test).astype(int) if case.is_class else model.predict(test)


_RANGER = """
a <- as.integer(commandArgs(TRUE)); names(a) <- c("features", "class", "trees", "mtry", "depth", "jobs", "whole")
read <- function(name) readBin(name, "double", file.size(name) / 8)
table <- function(name) matrix(read(name), ncol = a["features"], byrow = TRUE, dimnames = list(NULL, paste0("x", 1:a["features"])))
x <- table("x"); y <- read("y"); if (a["class"]) y <- factor(y)
weight <- if (file.exists("weight")) read("weight")
grow <- function(trees) ranger::ranger(x = x, y = y, num.trees = trees, mtry = a["mtry"], max.depth = a["depth"],
  min.node.size = 1, num.threads = a["jobs"], case.weights = weight, oob.error = a["whole"] == 1, verbose = FALSE,
  importance = if (a["whole"]) "permutation" else "none")
if (length(x) < 1e6) invisible(grow(1)) else invisible(loadNamespace("ranger"))
start <- Sys.time(); forest <- grow(a["trees"]); seconds <- as.numeric(Sys.time() - start, units = "secs")
predicted <- predict(forest, table("test"), verbose = FALSE)$predictions
writeBin(c(seconds, as.numeric(as.character(predicted))), "result")
"""  # noqa: E501


def ranger(case, jobs, whole=False):
    if case.criterion or np.isnan(case.x).any():
        return None
    numbers = [case.x.shape[1], case.is_class, case.trees, case.max_features]
    numbers += [case.max_depth or 0, jobs, whole]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "run.R").write_text(_RANGER)
        arrays = {"x": case.x, "y": case.y, "test": case.x_test, "weight": case.weight}
        for key, values in arrays.items():
            if values is not None:
                values.astype(float).tofile(folder / key)
        command = ["Rscript", "run.R", *(str(int(number)) for number in numbers)]
        subprocess.run(command, cwd=folder, check=True)
        result = np.fromfile(folder / "result")
    return result[0], result[1:]


def apart(runner):
    """In a process of its own: the next fit here would pay for the small blocks that it frees."""
    pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
    return lambda *arguments: pool.submit(runner, *arguments).result()


def installed():
    """The runners that can run here, by name."""
    probe = ["Rscript", "-e", "library(ranger)"]
    has_ranger = (
        shutil.which("Rscript") and not subprocess.run(probe, capture_output=True).returncode
    )
    found = {
        "rf": rf,
        "sklearn": scikit_learn,
        "oneDAL": importlib.util.find_spec("sklearnex") and apart(onedal),
        "ranger": has_ranger and ranger,
        "YDF": importlib.util.find_spec("ydf") and apart(ydf),
    }
    return {name: runner for name, runner in found.items() if runner}
