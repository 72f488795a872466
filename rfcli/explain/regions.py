"""Decision regions: models refitted on two features, and their answers over that plane."""

import numpy as np

from rfcli.arrays import Floats
from rfcli.data.sample import Sample
from rfcli.explain.detours import Sets
from rfcli.explain.effects import chosen_rows
from rfcli.explain.permutation import permutation_effects
from rfcli.models.predictor import Predictor

CELLS = 120
"""Along each side."""
MARGIN = 0.05
_RANKING_ROWS = 300


def leading_plane(predictor: Predictor, sample: Sample, seed: int, jobs: int) -> list[int] | None:
    """The two numbers with more than two values that the model leans on most, if there are two."""
    rows = chosen_rows(sample, _RANKING_ROWS, seed)
    x = np.sort(sample.x[rows], axis=0)
    distinct = 1 + ((x[1:] != x[:-1]) & np.isfinite(x[1:])).sum(axis=0)
    numbers = np.flatnonzero((sample.levels == 0) & (distinct > 2))
    if len(numbers) > 2:
        sets = Sets.singles(x.shape[1])
        effects = permutation_effects(
            predictor, sample, rows, sets, repeats=1, seed=seed, jobs=jobs
        )
        numbers = numbers[np.argsort(-effects.importance(sample).value[numbers], kind="stable")]
    return sorted(numbers[:2].tolist()) if len(numbers) >= 2 else None


def grid_over(x: Floats) -> Floats:
    """(CELLS * CELLS, 2) Points that cover two columns."""
    return np.stack(np.meshgrid(*map(_side, x.T)), axis=-1).reshape(-1, 2)


def _extent(known: Floats) -> tuple[float, float]:
    """The range, less any few values so far out that they would squeeze the rest into a strip."""
    low, near_low, near_high, high = np.quantile(known, [0, 0.01, 0.99, 1])
    reach = (near_high - near_low) / 4 or np.inf
    return max(low, near_low - reach), min(high, near_high + reach)


def _side(column: Floats) -> Floats:
    known = column[np.isfinite(column)]
    low, high = _extent(known) if len(known) else (0.0, 0.0)
    margin = MARGIN * (high - low) or 0.5
    side = np.linspace(low - margin, high + margin, CELLS)
    # Rounded to a hundredth of a cell, so that the saved table stays small.
    return side.round(2 - int(np.floor(np.log10(side[-1] - side[0]) - np.log10(CELLS))))
