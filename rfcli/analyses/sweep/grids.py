"""The grids of a sweep, summarised over seeds, and how its score changes as trees are added."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rfcli.analyses.result import Result
from rfcli.analyses.sweep.compute import SweepSummary
from rfcli.metrics.names import higher_is_better
from rfcli.runs.tables import held_out_split, labels, numbers, where
from rfcli.tuning.growth import Growth, growth_metric

CHOOSING_ORDER = ("cv", "oob", "test")  # settings are judged without the test rows if possible
ANY = ""  # stands for the value of a key that a model does not take


@dataclass(frozen=True)
class GridScores:
    keys: list[str]
    metric: str
    rows: pd.DataFrame  # of sweep.csv: this grid and this metric, with the keys' values as text
    every_metric: pd.DataFrame  # the same, for all the metrics

    def scores(self, *keys: str) -> pd.DataFrame:
        """Per model, split and setting: `value`, the mean over `seeds`, and their `spread`."""
        groups = self.rows.groupby(["model", "split", *keys], sort=False)["value"]
        return (
            groups.agg(value="mean", spread="std", seeds="count")
            .fillna({"spread": 0})
            .reset_index()
        )

    def values(self, key: str) -> list[str]:
        """Numbers in rising order, then words such as `none` as they were listed."""
        listed = self.rows.loc[self.rows[key] != ANY, key].drop_duplicates()
        return list(listed.iloc[np.argsort(numbers(listed), kind="stable")])

    def first_model(self) -> pd.DataFrame:
        """The scores of each full setting of the first model, on the split that judges them."""
        scores = where(self.scores(*self.keys), model=self.rows["model"].iloc[0])
        return where(scores, split=held_out_split(scores, CHOOSING_ORDER))


def grids(result: Result[SweepSummary]) -> list[GridScores]:
    sweep, summary = result.table("sweep"), result.summary
    if sweep is None:
        return []
    found = []
    for number, keys in enumerate(summary.grids, start=1):
        rows = sweep[numbers(sweep["grid"]) == number]
        rows = rows.dropna(subset="value")
        rows = rows.assign(**{key: labels(rows[key]).fillna(ANY) for key in keys})
        varied = [key for key in keys if rows.loc[rows[key] != ANY, key].nunique() > 1]
        if "kind" in keys:  # the main model's name would belie the other kinds that it becomes
            rows = rows.assign(model=rows["model"].replace(result.setup.model, "main model"))
        if len(own := where(rows, metric=summary.metric)):
            found.append(GridScores(varied or list(keys[:1]), summary.metric, own, rows))
    return found


def growth(result: Result[SweepSummary]) -> Growth | None:
    """From the first grid that varies the tree count, at the best values of its other keys."""
    for grid in grids(result):
        if "trees" in grid.keys and (curves := _curves(result, grid)):
            sign = 1 if higher_is_better(grid.metric) else -1
            return max(curves, key=lambda curve: sign * curve[0])[1]
    return None


def _curves(result: Result[SweepSummary], grid: GridScores) -> list[tuple[float, Growth]]:
    """For each setting of the other keys: its swept score with enough trees, and its curve."""
    setup, scores = result.setup, grid.first_model()
    others = ["model", "split", *(key for key in grid.keys if key != "trees")]
    every_metric = replace(grid, rows=grid.every_metric).scores(*grid.keys, "metric")
    curves = []
    for _, own in scores[scores["trees"] != ANY].groupby(others, sort=False):
        own = own.iloc[np.argsort(numbers(own["trees"]))]
        setting = {key: own[key].iloc[0] for key in others}
        metric = growth_metric(setting.get("kind", setup.kind), setup.task, grid.metric)
        loss, coverage = (
            _by_trees(where(every_metric, metric=name, **setting), own["trees"])
            for name in (metric, "coverage")
        )
        if len(own) > 1 and loss["value"].notna().all():
            curve = Growth(
                metric, setting["split"], numbers(own["trees"]), numbers(loss["value"]),
                numbers(loss["spread"]) / np.sqrt(numbers(loss["seeds"])),
                numbers(coverage["value"].fillna(1)),
            )  # fmt: skip
            curves.append((own["value"].iloc[curve.enough], curve))
    return curves


def _by_trees(rows: pd.DataFrame, trees: pd.Series) -> pd.DataFrame:
    return rows.set_index("trees").reindex(trees)
