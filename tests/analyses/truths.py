"""Tables whose truth is known, and what a default report says of them."""

import re

import numpy as np
import pandas as pd

from tests.running import rf

KINDS = ("plain", "copied rows", "repeated subjects", "500 features", "tuned")
THIRTY_SIX = "{max_depth: [2, 4, 8, none], min_samples_leaf: [1, 5, 10], max_features: [1, 3, 5]}"


def table(kind, seed, signal, task="classification"):
    """The target depends on x0 alone, and with no `signal` on nothing."""
    random = np.random.default_rng([seed, KINDS.index(kind)])
    units, repeats = {"copied rows": (120, 3), "repeated subjects": (100, 4)}.get(kind, (200, 1))
    x = random.normal(size=(units, 500 if kind == "500 features" else 6))
    y = 2 * signal * x[:, 0] + random.normal(size=units)
    frame = pd.DataFrame(x).add_prefix("x").round(3)
    frame["y"] = y.round(3) if task == "regression" else np.where(y > 0, "a", "b")
    frame = frame.loc[frame.index.repeat(repeats)]
    if kind == "repeated subjects":
        frame.iloc[:, :-1] += random.normal(0, 0.2, (len(frame), 6)).round(3)
        frame.insert(0, "patient_id", [f"P{unit}" for unit in frame.index])
    return frame.sample(frac=1, random_state=seed)


def report_text(source, *options):
    folder = rf("report", source, "--no-figures", "--quiet", *options).folder
    return (folder / "report.md").read_text(encoding="utf-8")


def claims_on(kind, seed, signal, task="classification", options=()):
    """Whether the report says that the model beats guessing, and the features that it names."""
    table(kind, seed, signal, task).to_csv("t.csv", index=False)
    source = ["t.csv", "--target", "y", *options]
    if kind == "tuned":
        grid = ("--set", f"sweep.grid={THIRTY_SIX}", "--set", "split.folds=5", "--repeats", 1)
        source = [rf("sweep", *source, *grid, "--no-figures").folder / "best.yaml"]
        source += ["--set", "sweep={repeats: 1}"]
    text = report_text(*source)
    skill = "is clearly better than guessing" in text or "has learned something" in text
    assert skill != ("no better than chance" in text)
    leaning = re.search(r"leans most on (.*?)\.", text)
    return skill, set(re.findall(r"\w+", leaning[1] if leaning else "")) - {"and"}
