"""The grids of a sweep, summarised over seeds."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rfcli.figures.tables import Facts, held_out_split, labels, numbers, where

CHOOSING_ORDER = ("cv", "oob", "test")  # settings are judged without the test rows if possible
ANY = ""  # stands for the value of a key that a model does not take


@dataclass(frozen=True)
class Grid:
    keys: list[str]
    metric: str
    rows: pd.DataFrame  # of sweep.csv: this grid and this metric, with the keys' values as text
    every_metric: pd.DataFrame  # the same, for all the metrics

    def scores(self, *keys: str) -> pd.DataFrame:
        """Per model, split and setting: `value`, the mean over seeds, and their `spread`."""
        groups = self.rows.groupby(["model", "split", *keys], sort=False)["value"]
        return groups.agg(value="mean", spread="std").fillna({"spread": 0}).reset_index()

    def values(self, key: str) -> list[str]:
        """Numbers in rising order, then words such as `none` as they were listed."""
        listed = self.rows.loc[self.rows[key] != ANY, key].drop_duplicates()
        return list(listed.iloc[np.argsort(numbers(listed), kind="stable")])

    def first_model(self) -> pd.DataFrame:
        """The scores of each full setting of the first model, on the split that judges them."""
        scores = where(self.scores(*self.keys), model=self.rows["model"].iloc[0])
        return where(scores, split=held_out_split(scores, CHOOSING_ORDER))


def grids(sweep: pd.DataFrame, facts: Facts) -> list[Grid]:
    found = []
    for number, keys in enumerate(facts["grids"], start=1):
        rows = sweep[numbers(sweep["grid"]) == number]
        rows = rows.dropna(subset="value")
        rows = rows.assign(**{key: labels(rows[key]).fillna(ANY) for key in keys})
        varied = [key for key in keys if rows.loc[rows[key] != ANY, key].nunique() > 1]
        if "kind" in keys:  # the main model's name would belie the other kinds that it becomes
            rows = rows.assign(model=rows["model"].replace(facts["model"], "main model"))
        if len(own := where(rows, metric=facts["metric"])):
            found.append(Grid(varied or list(keys[:1]), facts["metric"], own, rows))
    return found
