"""Whether p-values, the feature curve, interactions and conditional importance tell the truth.

Each study runs on generated tables whose truth is known. `--cases` picks among them.
"""

import numpy as np
import pandas as pd

from rfcli import Experiment
from rfcli.analyses.importance.inference_section import INTERACTION_RATE
from tests.benchmarks.racing import options


def table(seed, rows, features):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, features))
    return pd.DataFrame(x, columns=[f"x{at}" for at in range(1, features + 1)]), random


def ranked(frame, y, trees=200, **importance):
    settings = {"dependence": 0, "groups": "none", **importance}
    study = Experiment(frame.assign(y=y), "y", model={"trees": trees}, importance=settings)
    return study.importance().tables


def leading(tables):
    table = tables["importance"]
    return table[table["method"] == table["method"].iloc[0]].set_index("feature")


def no_signal():
    found = []
    for seed in range(100):
        frame, random = table(seed, 80, 30)
        frame.iloc[:, :10] = frame.iloc[:, :10].round()
        y = random.normal(size=80)
        found.append(leading(ranked(frame, y > 0 if seed % 2 else y, 10, p_values=True)))
    small = np.mean([own["p_value"] < 0.05 for own in found])
    claims = sum((own["q_value"] < 0.05).any() for own in found)
    return f"p < 0.05 for {small:.1%} of features; a q < 0.05 in {claims} of 100"


def wide_signal():
    counts = []
    for seed in range(10, 14):
        frame, random = table(seed, 200, 1000)
        y = random.random(200) < 0.5
        frame.iloc[:, :10] += 0.9 * y[:, None]
        called = leading(ranked(frame, y, p_values=True))["q_value"] < 0.05
        true = int(called[frame.columns[:10]].sum())
        counts.append((true, int(called.sum()) - true))
    return f"of 10 signals among 1,000 features, (found, false): {counts}"


def curve_on_noise():
    curves = []
    for seed in range(8):
        frame, _ = table(seed, 100, 2000)
        curves.append(ranked(frame, np.arange(100) % 2, 100, curve=True)["feature_curve"])
    every = pd.concat(curves)
    means = every.groupby("features")["value"].mean()
    above = (every["low"] > 0.5).mean()
    return f"accuracy {means.min():.2f} to {means.max():.2f}; {above:.0%} of intervals above 0.5"


def pairs():
    first = claimed = false = 0
    for seed in range(100, 120):
        random = np.random.default_rng(seed)
        x = pd.DataFrame(random.random((1000, 10)), columns=[f"x{at}" for at in range(1, 11)])
        rest = 20 * (x.x3 - 0.5) ** 2 + 10 * x.x4 + 5 * x.x5 + random.normal(size=1000)
        top = ranked(x, rest + 10 * np.sin(np.pi * x.x1 * x.x2), 100, interactions=True)[
            "interactions"
        ].iloc[0]
        first += (is_true := {top["first"], top["second"]} == {"x1", "x2"})
        claimed += is_true and top["q_value"] < INTERACTION_RATE
        additive = rest + 10 * np.sin(np.pi * x.x1) + 8 * x.x2
        y = additive > additive.median() if seed % 2 else additive
        false += (
            ranked(x, y, 100, interactions=True)["interactions"]["q_value"] < INTERACTION_RATE
        ).any()
    return f"of 20, the true pair led {first} and was claimed in {claimed}; false claims {false}"


def companion():
    below = {"conditional": 0, "oob_permutation": 0}
    for seed in range(20):
        x, random = table(seed, 500, 6)
        x["x2"] = 0.8 * x.x1 + 0.6 * x.x2
        y = 2 * x.x1 + 0.4 * x.x3 + random.normal(size=500)
        table_of = ranked(x, y, method="conditional")["importance"].set_index(["method", "feature"])
        for method in below:
            below[method] += int(table_of["value"][method, "x2"] < table_of["value"][method, "x3"])
    return f"the companion ranks below the weak feature, of 20: {below}"


def main():
    studies = {
        own.__name__: own for own in (no_signal, wide_signal, curve_on_noise, pairs, companion)
    }
    for name in options(__doc__).parse_args().cases or studies:
        print(f"{name}: {studies[name]()}", flush=True)


if __name__ == "__main__":
    main()
