"""Which figures a run gets, and what each is drawn from."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

import pandas as pd

from rfcli.figures.grids import Grid, grids
from rfcli.figures.plot import Plot
from rfcli.figures.reading import Reader, typed
from rfcli.figures.rows import training_rows
from rfcli.figures.settings import FigureSettings
from rfcli.figures.tables import Facts
from rfcli.runs.creation import slug


@dataclass(frozen=True)
class Entry:
    painter: str
    needs: tuple[str, ...]  # tables that must exist and have rows
    uses: tuple[str, ...] = ()  # tables that add to the figure if they exist
    when: Callable[[pd.DataFrame, Facts], object] = lambda first_table, facts: True


def _scored_quantities(predictions: pd.DataFrame, facts: Facts) -> bool:
    known = "actual" in predictions and predictions["actual"].notna().any()
    return bool(facts["task"] == "regression" and known)


def _has_bounds(predictions: pd.DataFrame, facts: Facts) -> bool:
    return _scored_quantities(predictions, facts) and {"low", "high"} <= set(predictions)


def _several(column: str) -> Callable[[pd.DataFrame, Facts], bool]:
    return lambda table, facts: table.dropna(subset="value")[column].nunique() > 1


# The slowest come first, so that the processes which draw them finish together.
FIGURES = {
    "dependence": Entry("effects.dependence", ("dependence", "directions")),
    "regions": Entry("models.regions", ("regions", "region_points")),
    "shap": Entry("effects.shap", ("shap",), ("shap_features",)),
    "tree": Entry("tree.tree", ("tree",)),
    "bootstrap": Entry("data.bootstrap", ("bootstrap",)),
    "importance_methods": Entry("importance.methods", ("importance",), when=_several("method")),
    "confusion_matrix": Entry("classes.confusion_matrix", ("confusion_matrix",)),
    "leaderboard": Entry("models.leaderboard", ("metrics", "comparison"), when=_several("model")),
    "roc": Entry("classes.roc", ("curves",), ("metrics",)),
    "precision_recall": Entry("classes.precision_recall", ("curves",), ("metrics",)),
    "reliability": Entry("classes.reliability", ("reliability",)),
    "predicted_actual": Entry(
        "predictions.against_actual", ("predictions",), (), _scored_quantities
    ),
    "residuals": Entry("predictions.residuals", ("predictions",), (), _scored_quantities),
    "intervals": Entry("predictions.intervals", ("predictions",), (), _has_bounds),
    "anomalies": Entry("predictions.anomalies", ("anomalies", "predictions")),
    "predictions": Entry(
        "predictions.distribution", ("predictions",), when=lambda table, _: "split" not in table
    ),
    "mdi": Entry("models.mdi", ("mdi",)),
    "coefficients": Entry("models.coefficients", ("coefficients",)),
    "variance": Entry("sweep.variance", ("variance",)),
    "importance": Entry("importance.ranking", ("importance",)),
    "importance_groups": Entry(
        "importance.groups", ("groups", "importance"), when=lambda _, facts: facts.get("groups")
    ),
    "importance_classes": Entry("importance.per_class", ("class_importance",)),
    "selection": Entry("importance.selection", ("selection",)),
    "runs": Entry("models.runs", ("runs",)),
}


def plan(read: Reader, facts: Facts, settings: FigureSettings) -> list[Plot]:
    read = cache(typed(read))
    plots = [*_data_plots(read, facts, settings), *_sweep_plots(read, facts, settings)]
    for name, entry in FIGURES.items():
        tables = _tables(read, entry.needs)
        if len(tables) == len(entry.needs) and entry.when(tables[entry.needs[0]], facts):
            tables |= _tables(read, entry.uses)
            plots.append(Plot(name, entry.painter, tables, facts, settings))
    return plots


def _tables(read: Reader, names: tuple[str, ...]) -> dict[str, pd.DataFrame]:
    return {name: table for name in names if (table := read(name)) is not None and len(table)}


def _data_plots(read: Reader, facts: Facts, settings: FigureSettings) -> Iterator[Plot]:
    train, columns = read("train"), read("columns")
    if train is None or columns is None or not facts["features"]:
        return
    rows = training_rows(train, columns, facts)
    for name, painter in (("distributions", "data.distributions"), ("data", "data.overview")):
        yield Plot(name, painter, {}, {**facts, "rows": rows}, settings)


def _sweep_plots(read: Reader, facts: Facts, settings: FigureSettings) -> Iterator[Plot]:
    sweep, taken = read("sweep"), Counter[str]()
    for grid in [] if sweep is None else grids(sweep, facts):
        for name, painter in _views(grid):
            taken[name] += 1
            numbered = name if taken[name] == 1 else f"{name}_{taken[name]}"
            tables = _tables(read, ("single_tree",))
            yield Plot(numbered, painter, tables, {**facts, "grid": grid}, settings)


def _views(grid: Grid) -> Iterator[tuple[str, str]]:
    if len(grid.keys) == 1:
        yield f"sweep_{slug(grid.keys[0])}", "sweep.curve"
        return
    yield "sweep_heatmap", "sweep.heat_map"
    if len(grid.keys) > 2:
        yield "sweep_settings", "sweep.settings"
    elif "trees" in grid.keys:
        yield "sweep_trees", "sweep.curves"
