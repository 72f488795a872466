"""Small reports that between them have every table. Each is computed once, without figures."""

import atexit
import shutil
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from tests.running import rf

LONG = "a very long description of a measurement, as a questionnaire would word it, part "
AWKWARD = ["$a_$", "<script>alert(1)</script>", "年龄", "_hidden", "[/red] 50% & x|y", "a/../b"]
QUICK = ("--set", "sweep.repeats=2", "--set", "importance.repeats=2", "--no-figures")

_scratch = tempfile.mkdtemp()
atexit.register(shutil.rmtree, _scratch)


def report_on(frame, folder, *options):
    folder.mkdir(exist_ok=True)
    frame.to_csv(folder / "table.csv", index=False)
    return rf("report", folder / "table.csv", *QUICK, *options, "--out", folder / "report").folder


def settings(*pairs):
    return [word for pair in pairs for word in ("--set", pair)]


@cache
def two_classes():
    random = np.random.default_rng(0)
    names = [*AWKWARD, LONG + "one", LONG + "two"]
    frame = pd.DataFrame(random.normal(size=(240, len(names))), columns=names)
    frame[LONG + "two"] = frame[LONG + "one"] + 0.05 * random.normal(size=240)
    frame["plan"] = random.choice(["$x^$", "月付", LONG], 240)
    push = 2 * frame["$a_$"] - frame["年龄"] + frame[LONG + "one"] + 2 * (frame["plan"] == "月付")
    frame["<b>y</b>"] = np.where(push + random.normal(size=240) > 1, "=1+1", "$no")
    frame.loc[:9, "年龄"] = np.nan
    options = settings(
        "compare=[tree, linear]", "figures.bootstrap=true", "model.calibration=platt",
        "importance={shap: true, select: true, per_class: true, repeats: 2}",
        "sweep.grid=[{trees: [2, 10, 30]}, {max_depth: [2, none]}]",
    )  # fmt: skip
    folder = Path(_scratch, "two")
    return report_on(frame, folder, "--target", "<b>y</b>", "--trees", "30", *options)


@cache
def many_classes():
    random = np.random.default_rng(1)
    codes = np.arange(208) % 26
    frame = pd.DataFrame(random.integers(9, size=(208, 120))).add_prefix("gene ")
    frame.iloc[:, :3] += 3 * np.c_[codes % 3, codes // 3 % 3, codes // 9]
    frame["kind"] = [f"{LONG}{code}" for code in codes]
    options = settings(
        "importance={per_class: true, repeats: 1, dependence: 2}",
        "sweep.grid={trees: [2, 8], max_depth: [2, 4]}",
    )
    return report_on(frame, Path(_scratch, "many"), "--target", "kind", "--trees", "8", *options)


@cache
def quantity():
    random = np.random.default_rng(2)
    frame = pd.DataFrame({"size": random.uniform(0, 5e6, 300), "tiny": random.normal(0, 1e-9, 300)})
    frame["day"] = pd.date_range("2020-01-01", periods=200).strftime("%Y-%m-%d")[
        np.arange(300) * 7 % 200
    ]
    frame["价格"] = 40 * frame["size"] * random.uniform(0.8, 1.2, 300) - 3e7
    options = settings(
        "model.interval=0.9", "importance.shap=true",
        "compare=[linear, tree, {kind: extra_trees, trees: 5}]",
        "sweep.grid={trees: [3, 9], max_depth: [2, 4], min_samples_leaf: [1, 5]}",
    )  # fmt: skip
    folder = Path(_scratch, "quantity")
    return report_on(frame, folder, "--target", "价格", "--trees", "20", *options)


@cache
def anomalies():
    frame = pd.DataFrame(np.random.default_rng(3).normal(size=(150, 2)), columns=["u", "v"])
    frame.iloc[41] = [9, -9]
    return report_on(frame, Path(_scratch, "anomalies"), "--task", "anomaly", "--trees", "20")


EXAMPLES = (two_classes, many_classes, quantity, anomalies)
