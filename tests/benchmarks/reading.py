"""Reading, training on and predicting a large table, beside pandas and scikit-learn.

python -m tests.benchmarks.reading [--rows 1000000] [--trees 100] [--only read,workbook]

Each figure comes from a fresh process. "typed" ends with columns of known type; "split" goes on to
the search for copies and the matrices of training and test rows.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from tests.benchmarks.racing import Table, interleaved

MAKE = """
import numpy as np, pandas as pd
random = np.random.default_rng(0)
for start in range(0, {rows}, 50_000):
    x = random.normal(size=(min(50_000, {rows} - start), 30))
    y = x[:, :5].sum(axis=1) + x[:, 5] * x[:, 6] + random.normal(size=len(x)) > 0
    frame = pd.DataFrame(x.round({digits})).add_prefix("x").assign(y=y.astype(int))
    frame.to_csv({path!r}, mode="a", header=start == 0, index=False)
"""
TIMED = """
import time, pandas as pd
from rfcli.data.dataset import load_dataset
from rfcli.data.inference import infer
from rfcli.data.preparing import prepare
from rfcli.data.settings import DataSettings, SplitSettings

data, split = DataSettings(path={path!r}, target="y"), SplitSettings()
wall, cpu = time.perf_counter(), time.process_time()
{statement}
print(time.perf_counter() - wall, time.process_time() - cpu)
"""
READERS = {
    "pandas": "pd.read_csv(data.path)",
    "rf, typed": "block = prepare(data, True).block; [infer(block, n) for n in block.columns]",
    "rf, split": "load_dataset(data, split)",
}
WORKBOOK_READERS = {
    "openpyxl": "pd.read_excel(data.path, engine='openpyxl')",
    "calamine": "pd.read_excel(data.path, engine='calamine')",
    "rf": READERS["rf, split"],
}
SKLEARN = """
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split
x = pd.read_csv({path!r})
y = x.pop("y")
x, x_test, y, y_test = train_test_split(x, y, random_state=42, stratify=y)
RandomForestClassifier({trees}, n_jobs=-1, random_state=0).fit(x, y).score(x_test, y_test)
"""


def measure(*arguments):
    """Seconds, peak megabytes and the output of a Python process."""
    started = time.perf_counter()
    child = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.PIPE)
    with child.stdout:
        output = child.stdout.read()
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        sys.exit(f"failed: {arguments}")
    return time.perf_counter() - started, usage.ru_maxrss / 1024, output


def table(folder, rows, digits=4):
    path = folder / f"{rows}-{digits}.csv"
    if not path.exists():
        measure("-c", MAKE.format(rows=rows, digits=digits, path=str(path)))
    return str(path)


def rf(folder, command, *arguments):
    return measure("-m", "rfcli", command, *arguments, "--quiet", "--out", folder / command)


def read_once(path, statement):
    _, peak, output = measure("-c", TIMED.format(path=path, statement=statement))
    seconds, cpu = map(float, output.split())
    return seconds, f"{cpu:.2f} CPU s, {peak:.0f} MB"


def read(folder, rows, trees):
    results = Table("decimals", *READERS)
    for digits in (4, 15):
        path = table(folder, rows, digits)
        readers = {name: partial(read_once, path, code) for name, code in READERS.items()}
        found = interleaved(readers, rounds=7)
        bare = found["pandas"][0]
        results.row(
            str(digits), *(f"{s:.2f} s ({s / bare:.1f}), {cost}" for s, cost in found.values())
        )


def workbook(folder, rows, trees):
    source = table(folder, rows // 20)
    path = Path(source).with_suffix(".xlsx")
    if not path.exists():
        measure(
            "-c", f"import pandas; pandas.read_csv({source!r}).to_excel({str(path)!r}, index=False)"
        )
    readers = {name: partial(read_once, str(path), code) for name, code in WORKBOOK_READERS.items()}
    for name, (seconds, cost) in interleaved(readers, rounds=3).items():
        print(f"workbook of {rows // 20:,} rows, {name}: {seconds:.2f} s, {cost}")


def predict(folder, rows, trees):
    rf(folder, "train", table(folder, 5000), "--target", "y", "--trees", 10, "--no-figures")
    for size in (rows // 10, rows // 2, rows):
        seconds, peak, _ = rf(folder, "predict", folder / "train", table(folder, size))
        print(f"predict {size:,} rows: {seconds:.1f} s, {peak:.0f} MB")


def train(folder, rows, trees):
    for size in (rows // 10, rows):
        path = table(folder, size)
        seconds, peak, _ = rf(folder, "train", path, "--target", "y", "--trees", trees)
        print(f"train {size:,} rows, {trees} trees: {seconds:.1f} s, {peak:.0f} MB")
    seconds, peak, _ = measure("-c", SKLEARN.format(path=path, trees=trees))
    print(f"pandas and scikit-learn, {rows:,} rows: {seconds:.1f} s, {peak:.0f} MB")


def main():
    parts = {"read": read, "workbook": workbook, "predict": predict, "train": train}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--trees", type=int, default=100)
    parser.add_argument("--only", default=",".join(parts))
    parser.add_argument("--keep", type=Path, help="a folder in which the tables are kept for reuse")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.only.split(","):
            parts[name](options.keep or Path(scratch), options.rows, options.trees)


if __name__ == "__main__":
    main()
