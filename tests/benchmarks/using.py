"""Race what follows the fit against scikit-learn: predicting, scoring, storing, and peak memory.

Times are theirs over ours, so above 1 is a win. Sizes are ours over theirs, so below 1 is a win.
Peak memory is that of a fresh process that loads the table and fits, plus its helpers'.
"""

import copy
import pickle
import subprocess
import sys
import tempfile
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path

from sklearn import ensemble

import rfcli
from rfcli.data.columns import Column
from rfcli.data.sample import Sample
from rfcli.data.schema import Schema
from rfcli.models.fitting import train
from rfcli.models.settings import ModelSettings
from rfcli.models.storage.file import load, save
from rfcli.task import TASKS
from tests.benchmarks.cases import case_makers
from tests.benchmarks.peers import estimator, for_rf, timed
from tests.benchmarks.racing import Table, interleaved, options

_MEMORY = """
import os, pathlib, pickle, sys
forest, x, y, weight = pickle.load(open(sys.argv[1], "rb"))
forest.fit(x, y, weight)
peak = 0
for status in pathlib.Path("/proc").glob("[0-9]*/status"):
    try:
        facts = dict(line.split(":", 1) for line in status.read_text().splitlines())
    except OSError:
        continue
    if os.getpid() in (int(facts["Pid"]), int(facts["PPid"])):
        peak += int(facts.get("VmHWM", "0").split()[0])
print(peak / 1024)
"""


def peak_megabytes(forest, x, case, folder):
    """Linux only. The processes' peaks are added, though they need not coincide."""
    (folder / "job").write_bytes(pickle.dumps((forest, x, case.y, case.weight)))
    return float(subprocess.check_output([sys.executable, "-c", _MEMORY, folder / "job"]))


def ratio(ours, theirs, rounds):
    times = interleaved({"rf": partial(timed, ours), "sklearn": partial(timed, theirs)}, rounds)
    return times["sklearn"][0] / times["rf"][0]


def as_predictor(forest, case):
    task = "classification" if case.is_class else "regression"
    classes = tuple(map(str, getattr(forest, "classes_", [])))
    sample = Sample(case.x, forest.forest_.trees.levels, TASKS[task], case.y, classes)
    columns = [
        Column(f"x{k}", levels=tuple(map(str, range(n)))) for k, n in enumerate(sample.levels)
    ]
    schema = Schema(
        tuple(replace(c, kind="category") if c.levels else c for c in columns), "y", task, classes
    )
    settings = ModelSettings(trees=case.trees)
    return train(settings, sample, seed=0, jobs=1, schema=schema, model=forest.forest_).predictor


def out_of_bag_ratio(ours, theirs, case, jobs):
    """A warm start with no new trees makes scikit-learn compute the score and nothing else."""
    again = copy.copy(theirs).set_params(warm_start=True, oob_score=True)
    with warnings.catch_warnings(action="ignore"):
        seconds, _ = timed(again.fit, case.x, case.y, case.weight)
    return seconds / timed(replace(ours.forest_).out_of_bag, case.x, jobs)[0]


def measure(case, jobs, rounds, folder):
    ours, theirs = estimator(rfcli, case, jobs), estimator(ensemble, case, jobs)
    x, x_test = for_rf(case, case.x), for_rf(case, case.x_test)
    memory = peak_megabytes(ours, x, case, folder), peak_megabytes(theirs, case.x, case, folder)
    ours.fit(x, case.y, case.weight), theirs.fit(case.x, case.y, case.weight)
    many = ratio(partial(ours.predict, x_test), partial(theirs.predict, case.x_test), rounds)
    out_of_bag = out_of_bag_ratio(ours, theirs, case, jobs)
    # Threads only slow scikit-learn down on one row, so it gets none.
    theirs.set_params(n_jobs=1)
    one = ratio(partial(ours.predict, x_test[:1]), partial(theirs.predict, case.x_test[:1]), rounds)
    model, pickled, predictor = (
        folder / "model.npz",
        folder / "model.pickle",
        as_predictor(ours, case),
    )
    saving = ratio(
        partial(save, predictor, model),
        lambda: pickled.write_bytes(pickle.dumps(theirs)),
        1,
    )
    loading = ratio(partial(load, model), lambda: pickle.loads(pickled.read_bytes()), 1)
    size = model.stat().st_size / pickled.stat().st_size
    return many, one, out_of_bag, saving, loading, size, memory[0] / memory[1], f"{memory[0]:.0f}"


def main():
    given = options(__doc__).parse_args()
    table = Table(
        "case", "predict", "one row", "out of bag", "save", "load", "file size", "memory", "our MB"
    )
    with tempfile.TemporaryDirectory() as folder:
        for name, make in case_makers(given.tables, given.cases).items():
            table.row(name, *measure(make(), given.jobs, given.rounds, Path(folder)))
    table.close()


if __name__ == "__main__":
    main()
