"""How a stored sweep's score changes as trees are added."""

from dataclasses import replace

import numpy as np
import pandas as pd

from rfcli.evaluation.growth import Growth, growth_metric
from rfcli.figures.grids import ANY, Grid, grids
from rfcli.figures.tables import numbers, where
from rfcli.metrics.names import higher_is_better
from rfcli.results.study import Study


def growth(study: Study) -> Growth | None:
    """From the first grid that varies the tree count, at the best values of its other keys."""
    sweep = study.table("sweep")
    for grid in [] if sweep is None else grids(sweep, study.facts):
        if "trees" in grid.keys and (curves := _curves(study, grid)):
            sign = 1 if higher_is_better(grid.metric) else -1
            return max(curves, key=lambda curve: sign * curve[0])[1]
    return None


def _curves(study: Study, grid: Grid) -> list[tuple[float, Growth]]:
    """For each setting of the other keys: its swept score with enough trees, and its curve."""
    facts, scores = study.facts, grid.first_model()
    others = ["model", "split", *(key for key in grid.keys if key != "trees")]
    every_metric = replace(grid, rows=grid.every_metric).scores(*grid.keys, "metric")
    curves = []
    for _, own in scores[scores["trees"] != ANY].groupby(others, sort=False):
        own = own.iloc[np.argsort(numbers(own["trees"]))]
        setting = {key: own[key].iloc[0] for key in others}
        metric = growth_metric(setting.get("kind", facts["kind"]), facts["task"], grid.metric)
        loss, coverage = (
            _by_trees(where(every_metric, metric=name, **setting), own["trees"])
            for name in (metric, "coverage")
        )
        if len(own) > 1 and loss["value"].notna().all():
            curve = Growth(
                metric, setting["split"], numbers(own["trees"]), numbers(loss["value"]),
                numbers(loss["spread"]) / np.sqrt(facts["repeats"]),
                numbers(coverage["value"].fillna(1)),
            )  # fmt: skip
            curves.append((own["value"].iloc[curve.enough], curve))
    return curves


def _by_trees(rows: pd.DataFrame, trees: pd.Series) -> pd.DataFrame:
    return rows.set_index("trees").reindex(trees)
