"""What `rf report moons` makes, by a plain scikit-learn and matplotlib script.

    python -m tests.benchmarks.plain_report OUT

It draws the same figures and writes the main tables. It is spared what scikit-learn does not
offer: out-of-bag permutation importance, intervals on metrics other than accuracy, and findings.
"""

import base64
import pickle
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn import metrics
from sklearn.calibration import calibration_curve
from sklearn.datasets import make_moons
from sklearn.ensemble import RandomForestClassifier
from sklearn.inspection import permutation_importance
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier, export_text, plot_tree

from tests.benchmarks.plain_sweep import save, sweep, write_sweep

NAMES = ["x1", "x2", "noise1", "noise2"]


def moons():
    x, y = make_moons(600, noise=0.25, random_state=42)
    noise = [np.random.RandomState(seed).normal(size=600) for seed in (7, 8)]
    x_train, x_test, y_train, y_test = train_test_split(
        np.column_stack([x, *noise]), y, test_size=0.25, random_state=42, stratify=y
    )
    return {"train": (x_train, y_train), "test": (x_test, y_test)}


def fit(x, y, oob=False):
    return {
        "forest": RandomForestClassifier(200, oob_score=oob, random_state=42).fit(x, y),
        "tree": DecisionTreeClassifier(random_state=42).fit(x, y),
    }


def show_data(splits, out):
    for name, (x, y) in splits.items():
        pd.DataFrame(x, columns=NAMES).assign(y=y).to_csv(out / f"{name}.csv", index=False)
    x, y = splits["train"]
    figure, (points, counts) = plt.subplots(1, 2, figsize=(5.6, 3.8), width_ratios=[2, 1])
    points.legend(*points.scatter(x[:, 0], x[:, 1], c=y, s=16).legend_elements())
    points.set(xlabel="x1", ylabel="x2")
    counts.barh(["0", "1"], np.bincount(y))
    save(figure, out / "data")
    figure, panels = plt.subplots(2, 2, figsize=(6.2, 4.3))
    for axes, name, column in zip(panels.flat, NAMES, x.T, strict=True):
        axes.hist([column[y == 0], column[y == 1]], 16, histtype="step", label=["0", "1"])
        axes.set(title=name, ylabel="Rows")
    axes.legend()
    save(figure, out / "distributions")
    figure, axes = plt.subplots(figsize=(4.4, 3.8))
    figure.colorbar(axes.imshow(np.corrcoef(x.T, y), vmin=-1, vmax=1))
    axes.set(xticks=range(5), xticklabels=[*NAMES, "y"], yticks=range(5), yticklabels=[*NAMES, "y"])
    save(figure, out / "associations")


def all_scores(y, p):
    on_labels = ("accuracy", "balanced_accuracy", "precision", "recall", "f1")
    on_scores = ("roc_auc_score", "average_precision_score", "brier_score_loss", "log_loss")
    return {name: getattr(metrics, f"{name}_score")(y, p > 0.5) for name in on_labels} | {
        name: getattr(metrics, name)(y, p) for name in on_scores
    }


def evaluate(models, splits, out):
    found = {
        (name, split): model.predict_proba(x)[:, 1]
        for name, model in models.items()
        for split, (x, _) in splits.items()
    }
    found["forest", "oob"] = models["forest"].oob_decision_function_[:, 1]
    truth = {split: y for split, (_, y) in splits.items()} | {"oob": splits["train"][1]}
    table = pd.DataFrame({key: all_scores(truth[key[1]], p) for key, p in found.items()})
    table.to_csv(out / "metrics.csv")
    y, test = truth["test"], {name: found[name, "test"] for name in models}
    pd.DataFrame(test).assign(actual=y).to_csv(out / "predictions.csv")
    show_curves(test, y, out)
    show_scores(test, y, out)
    return table


def show_curves(test, y, out):
    curves = {
        "roc": lambda p: metrics.roc_curve(y, p)[:2],
        "precision_recall": lambda p: metrics.precision_recall_curve(y, p)[1::-1],
        "reliability": lambda p: calibration_curve(y, p, n_bins=10)[::-1],
    }
    for name, curve in curves.items():
        figure, axes = plt.subplots(figsize=(4, 4.3))
        for model, p in test.items():
            axes.plot(*curve(p), label=model)
        axes.plot([0, 1], [0, 1], ":")
        axes.set(xlabel="x", ylabel="y", title=name)
        axes.legend()
        save(figure, out / name)
    false, true, cuts = metrics.roc_curve(y, next(iter(test.values())))
    hits, alarms, odds = true * y.mean(), false * (1 - y.mean()), cuts.clip(0, 0.99)
    figure, (rates, gains, benefit) = plt.subplots(1, 3, figsize=(6.5, 2.6))
    rates.plot(cuts, true, cuts, 1 - false)
    gains.plot(hits + alarms, true)
    benefit.plot(cuts, hits - alarms * odds / (1 - odds))
    save(figure, out / "thresholds")


def show_scores(test, y, out):
    figure, axes = plt.subplots(figsize=(3.3, 2.7))
    shown = metrics.ConfusionMatrixDisplay.from_predictions(y, test["forest"] > 0.5, ax=axes)
    pd.DataFrame(shown.confusion_matrix).to_csv(out / "confusion_matrix.csv")
    save(figure, out / "confusion_matrix")
    right = pd.DataFrame({name: (p > 0.5) == y for name, p in test.items()}).astype(float)
    right["guessing"] = (y == 0).astype(float)
    figure, panels = plt.subplots(1, 2, figsize=(6.4, 1.9), sharey=True)
    for axes, table in zip(panels, (right, right.sub(right["forest"], axis=0)), strict=True):
        axes.errorbar(table.mean(), table.columns, xerr=1.96 * table.sem(), fmt="o")
        axes.set_xlabel("Accuracy")
    save(figure, out / "leaderboard")


def show_models(models, splits, out):
    (x, y), (x_test, y_test) = splits["train"], splits["test"]
    (out / "model.pickle").write_bytes(pickle.dumps(models["forest"]))
    (out / "rules.txt").write_text(export_text(models["tree"], feature_names=NAMES))
    figure, axes = plt.subplots(figsize=(6.7, 3.8))
    plot_tree(models["tree"], max_depth=3, feature_names=NAMES, impurity=False, fontsize=7, ax=axes)
    save(figure, out / "tree")
    sides = [np.linspace(column.min(), column.max(), 120) for column in x.T[:2]]
    grid = np.stack(np.meshgrid(*sides), axis=-1).reshape(-1, 2)
    regions = pd.DataFrame(grid, columns=["x", "y"])
    figure, panels = plt.subplots(1, 2, figsize=(6.5, 3.9))
    for axes, (name, model) in zip(panels, fit(x[:, :2], y).items(), strict=True):
        regions[name] = model.predict(grid)
        axes.contourf(*sides, regions[name].to_numpy().reshape(120, 120), alpha=0.25)
        axes.scatter(*np.vstack([x, x_test]).T[:2], c=[*y, *y_test], s=9)
        axes.set(title=f"{name} {model.score(x_test[:, :2], y_test):.3f}", xlabel="x1", ylabel="x2")
    regions.to_csv(out / "regions.csv", index=False)
    save(figure, out / "regions")


def show_importance(models, splits, out):
    drop = permutation_importance(models["forest"], *splits["test"], n_repeats=10, random_state=0)
    table = pd.DataFrame(
        {name: model.feature_importances_ for name, model in models.items()}, NAMES
    )
    save(table.plot.barh(figsize=(4.4, 1.9), xlabel="MDI").figure, out / "mdi")
    table = table.assign(permutation=drop.importances_mean, spread=drop.importances_std)
    table.to_csv(out / "importance.csv")
    figure, axes = plt.subplots(figsize=(4.5, 1.8))
    axes.barh(NAMES, table["permutation"], xerr=table["spread"])
    axes.set_xlabel("Drop in accuracy")
    save(figure, out / "importance")
    figure, panels = plt.subplots(1, 2, figsize=(6, 1.9), sharey=True)
    for axes, method in zip(panels, ("permutation", "forest"), strict=True):
        axes.barh(NAMES, table[method])
        axes.set_title(method)
    save(figure, out / "importance_methods")
    return table


def show_dependence(forest, x, out):
    """One call of predict per feature, which is much faster than `partial_dependence`."""
    figure, panels = plt.subplots(2, 2, figsize=(6.2, 4.7), sharey=True)
    for feature, axes in enumerate(panels.flat):
        values = np.quantile(x[:, feature], np.linspace(0.02, 0.98, 16))
        rows = np.repeat(x[:150], len(values), axis=0)
        rows[:, feature] = np.tile(values, 150)
        curves = forest.predict_proba(rows)[:, 1].reshape(150, -1)
        pd.DataFrame(curves[:30]).to_csv(out / f"dependence_{feature}.csv")
        axes.plot(values, curves[:30].T, color="lightgrey", linewidth=0.4)
        axes.plot(values, curves.mean(axis=0), linewidth=2)
        axes.set(title=NAMES[feature], ylabel="P(1)")
    save(figure, out / "dependence")


def main(out):
    splits = moons()
    show_data(splits, out)
    models = fit(*splits["train"], oob=True)
    tables = [evaluate(models, splits, out), show_importance(models, splits, out)]
    show_models(models, splits, out)
    show_dependence(models["forest"], splits["train"][0], out)
    tables.append(write_sweep(sweep(splits, [1, 2, 5, 10, 20, 50, 100, 200, 400]), out))
    images = [base64.b64encode(file.read_bytes()).decode() for file in sorted(out.glob("*.svg"))]
    page = [table.to_html() for table in tables]
    page += [f'<img src="data:image/svg+xml;base64,{image}">' for image in images]
    (out / "report.html").write_text("\n".join(page))
    print(tables[0])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
