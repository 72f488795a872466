"""Measuring the claim that B trees have variance ρσ² + (1 - ρ)σ²/B.

Axes: training sets, trees, test points, outputs. Every variance is taken at a fixed test point,
over training sets and trees, and then averaged over the points and outputs.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from rfcli.arrays import Floats
from rfcli.data.sample import Sample
from rfcli.errors import InputError
from rfcli.models.kind import POSTPROCESS_KEYS
from rfcli.models.kinds.forest import fit_forest
from rfcli.models.settings import ModelSettings
from rfcli.parallel import Progress
from rfcli.randomness import derive_seed
from rfcli.tuning.plan import tree_ladder
from rfcli.tuning.settings import VarianceSettings

Draw = Callable[[int, int], Sample]
"""A fresh sample of the population, from a seed and a number of rows."""


def check_model(model: ModelSettings) -> None:
    if not model.traits.is_forest or not model.takes("trees"):
        raise InputError.of("tuning.variance_kind", kind=model.kind)


def variance_table(
    settings: VarianceSettings,
    model: ModelSettings,
    draw: Draw,
    rows: int,
    *,
    seed: int,
    jobs: int,
    progress: Progress | None = None,
) -> pd.DataFrame:
    points = draw(derive_seed(seed, "variance points"), settings.test_points).x
    counts = tree_ladder(settings.trees)
    # Twice the trees: one half is measured, and the other gives σ² and ρ. From the same trees,
    # the formula would hold by algebra alone.
    plain = model.model_copy(
        update={
            "trees": 2 * settings.trees,
            "class_weight": None,
            **dict.fromkeys(POSTPROCESS_KEYS),
        }
    )
    rules = settings.max_features if model.takes("max_features") else (model.max_features,)
    table: list[dict[str, Any]] = []
    for done, rule in enumerate(rules):
        forest, spreads = plain.model_copy(update={"max_features": rule}), _Spreads(counts)
        for index in range(settings.training_sets):
            sample = draw(derive_seed(seed, "variance set", index), rows)
            own_seed = derive_seed(seed, "variance trees", index)
            fitted = fit_forest(forest, sample, seed=own_seed, jobs=jobs)
            spreads.add(fitted.staged(points, range(1, forest.trees + 1), jobs))
            if progress:
                sets = settings.training_sets
                progress(done * sets + index + 1, len(rules) * sets)
        table += [{"max_features": str(rule), **row} for row in spreads.rows()]
    return pd.DataFrame(table)


class _Spreads:
    """Gathers, for each training set, what the variances need of its forest."""

    def __init__(self, counts: list[int]) -> None:
        self.counts, self.half = counts, counts[-1]
        self.forests: list[Floats] = []
        self.other_means: list[Floats] = []
        self.within: list[float] = []

    def add(self, running_means: Floats) -> None:
        sums = running_means * np.arange(1, len(running_means) + 1)[:, None, None]
        other_trees = np.diff(sums[self.half - 1 :], axis=0)
        self.forests.append(running_means[np.subtract(self.counts, 1)])
        self.other_means.append(other_trees.mean(axis=0))
        self.within.append(other_trees.var(axis=0, ddof=1).mean())

    def rows(self) -> list[dict[str, float]]:
        within = float(np.mean(self.within))
        # A mean of finitely many trees still holds a share of the variance within its set.
        shared = float(np.var(self.other_means, axis=0, ddof=1).mean()) - within / self.half
        sigma2 = shared + within
        rho = shared / sigma2 if sigma2 > 0 else 0.0
        measured = np.var(self.forests, axis=0, ddof=1).mean(axis=(1, 2))
        return [
            {
                "trees": trees,
                "measured": float(value),
                "formula": rho * sigma2 + (1 - rho) * sigma2 / trees,
                "sigma2": sigma2,
                "rho": rho,
            }
            for trees, value in zip(self.counts, measured, strict=True)
        ]
