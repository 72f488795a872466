"""What `rf sweep --trees 1,5,25,101` makes, by a plain scikit-learn and matplotlib script.

    python -m tests.benchmarks.plain_sweep OUT

It is written to be quick: each forest is grown once, by warm start, and on one thread, which is
faster than two on so few rows.
"""

import sys
import warnings
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

plt.switch_backend("agg")
warnings.filterwarnings("ignore", "Some inputs do not have OOB scores")


def rectangle(rows=500, state=42):
    draws = []
    for _ in range(4 * rows):
        state ^= (state << 13) & (2**64 - 1)
        state ^= state >> 7
        state ^= (state << 17) & (2**64 - 1)
        draws.append((state >> 11) / 2**53)
    u = np.reshape(draws, (rows, 4))
    x = u[:, :3] * 6 - 1.5
    inside = ((x[:, :2] >= 1) & (x[:, :2] <= 4)).all(axis=1)
    return x, (inside ^ (u[:, 3] < 0.1)).astype(int)


def quick_scores(y, probability):
    right = (probability > 0.5) == y
    return {
        "accuracy": right.mean(),
        "balanced_accuracy": (right[y == 0].mean() + right[y == 1].mean()) / 2,
        "brier": np.mean((probability - y) ** 2),
    }


def sweep(splits, counts, **settings):
    rows = []
    for repeat in range(5):
        forest = RandomForestClassifier(
            warm_start=True, oob_score=True, random_state=repeat, **settings
        )
        tree = DecisionTreeClassifier(max_depth=settings.get("max_depth"), random_state=repeat)
        found = [("tree", None, *part) for part in score(tree.fit(*splits["train"]), splits)]
        for trees in counts:
            forest.set_params(n_estimators=trees).fit(*splits["train"])
            votes = forest.oob_decision_function_
            voted = votes.sum(axis=1) > 0
            oob = quick_scores(splits["train"][1][voted], votes[voted, 1])
            parts = [*score(forest, splits), ("oob", oob | {"coverage": voted.mean()})]
            found += [("forest", trees, *part) for part in parts]
        for model, trees, split, scores in found:
            rows += [(model, trees, repeat, split, *item) for item in scores.items()]
    return pd.DataFrame(rows, columns=["model", "trees", "repeat", "split", "metric", "value"])


def score(model, splits):
    return [(s, quick_scores(y, model.predict_proba(x)[:, 1])) for s, (x, y) in splits.items()]


def write_sweep(table, out):
    table.to_csv(out / "sweep.csv", index=False)
    table.query("trees == 1").to_csv(out / "single_tree.csv", index=False)
    accuracy = table.query("metric == 'accuracy'")
    summary = accuracy.groupby(["split", "trees"])["value"].agg(["mean", "std"])
    (out / "best.yaml").write_text(f"trees: {summary.loc['oob', 'mean'].idxmax():.0f}\n")
    figure, axes = plt.subplots(figsize=(5.8, 3.8))
    for split in ("train", "oob", "test"):
        mean, spread = summary.loc[split, "mean"], summary.loc[split, "std"]
        axes.plot(mean, marker="o", label=split)
        axes.fill_between(mean.index, mean - spread, mean + spread, alpha=0.15)
    tree = accuracy.query("model == 'tree' and split == 'test'")["value"].mean()
    axes.axhline(tree, linestyle=":", label="single tree")
    axes.axhline(summary.loc[("test", 1), "mean"], linestyle="--", label="one of its trees")
    axes.set(xscale="log", xlabel="Number of trees", ylabel="Accuracy")
    axes.set_xticks(mean.index, [f"{trees:.0f}" for trees in mean.index])
    axes.minorticks_off()
    axes.legend()
    save(figure, out / "sweep_trees")
    return summary


def save(figure, stem):
    figure.tight_layout()
    figure.set_layout_engine(None)  # or each save would lay it out again
    figure.savefig(stem.with_suffix(".png"), dpi=200)
    figure.savefig(stem.with_suffix(".svg"))
    plt.close(figure)


if __name__ == "__main__":
    x, y = rectangle()
    splits = {"train": (x[:300], y[:300]), "test": (x[300:], y[300:])}
    table = sweep(splits, [1, 5, 25, 101], max_depth=8, max_features=2)
    print(write_sweep(table, Path(sys.argv[1])))
