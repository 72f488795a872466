"""Race p-values and the feature curve against the same jobs on R's ranger, at equal settings."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np

from rfcli.data.folds import FoldPlan
from rfcli.explain.refitting import feature_curve, halvings, null_distribution
from rfcli.models.settings import ModelSettings
from rfcli.tuning.nested import Learner
from tests.benchmarks.cases import table_case
from tests.benchmarks.peers import timed
from tests.benchmarks.racing import Table, options
from tests.benchmarks.tables import as_sample

TREES, SHUFFLES = 200, 10
SCRIPT = """
given <- as.integer(commandArgs(TRUE)); sizes <- given[-(1:4)]
x <- as.matrix(read.csv("x.csv", header = FALSE)); y <- scan("y.csv", quiet = TRUE)
if (given[1]) y <- factor(y)
fit <- function(x, y, importance) ranger::ranger(
  x = x, y = y, num.trees = given[2], num.threads = given[4], min.node.size = 1, verbose = FALSE,
  importance = importance, mtry = max(1, floor(if (given[1]) sqrt(ncol(x)) else ncol(x) / 3)))
invisible(loadNamespace("ranger"))
shuffling <- system.time(for (i in 0:given[3]) fit(x, if (i) sample(y) else y, "permutation"))
fold <- sample(rep_len(1:5, nrow(x)))
curve <- system.time(for (k in 1:5) {
  model <- fit(x[fold != k, ], y[fold != k], "permutation")
  best <- order(-model$variable.importance)
  predict(model, x[fold == k, ], num.threads = given[4])
  for (size in sizes[-1]) {
    own <- x[, best[1:size], drop = FALSE]
    model <- fit(own[fold != k, , drop = FALSE], y[fold != k], "none")
    predict(model, own[fold == k, , drop = FALSE], num.threads = given[4])
  }
})
cat(shuffling[3], curve[3])
"""


def in_r(case, jobs):
    numbers = [case.is_class, TREES, SHUFFLES, jobs, *halvings(case.x.shape[1])]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "run.R").write_text(SCRIPT)
        np.savetxt(Path(folder, "x.csv"), case.x, delimiter=",")
        np.savetxt(Path(folder, "y.csv"), case.y)
        command = ["Rscript", "run.R", *(str(int(number)) for number in numbers)]
        done = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True)
    return np.array(done.stdout.split(), float)


def ours(case, jobs):
    settings = ModelSettings(trees=TREES, max_features="sqrt" if case.is_class else "third")
    learner, sample = Learner(settings, (), 0), as_sample(case.x, case.y, case.is_class)
    null_distribution(learner, sample.take(slice(30)), 20, jobs)  # It starts the workers.
    shuffling, _ = timed(null_distribution, learner, sample, SHUFFLES, jobs)
    return np.array([shuffling, timed(feature_curve, learner, sample, FoldPlan(0), jobs)[0]])


def main():
    given = options(__doc__).parse_args()
    table = Table("table", "p-values (s)", "curve (s)", "× p-values", "× curve")
    for name in given.cases or ("khan", "sonar", "concrete", "segment", "spam"):
        case = table_case(given.tables, name)
        own = ours(case, given.jobs)
        table.row(name, *(f"{each:.2f}" for each in own), *map(float, in_r(case, given.jobs) / own))
    table.close()


if __name__ == "__main__":
    main()
