"""The isolation forest: random cuts set an unusual row apart in few steps."""

from dataclasses import replace

import numpy as np

from rfcli.arrays import Array, Floats
from rfcli.data.sample import Sample
from rfcli.models.ensemble import Ensemble
from rfcli.models.settings import ModelSettings
from rfcli.parallel import Progress
from rfcli.trees.bags import Bags
from rfcli.trees.columns import prepare_columns
from rfcli.trees.grow.forest import ForestBuilder
from rfcli.trees.grow.frontier import Limits
from rfcli.trees.grow.grower import Grower
from rfcli.trees.nodes import node_depths
from rfcli.trees.response import Response


def fit_isolation(
    settings: ModelSettings,
    sample: Sample,
    *,
    seed: int,
    jobs: int,
    progress: Progress | None = None,
) -> Ensemble:
    rows = len(sample)
    drawn = min(settings.max_samples, rows)
    columns = prepare_columns(sample.x, sample.levels, jobs, ranked=False)
    grower = Grower.of(columns, Limits(1, max_depth=max(1, (drawn - 1).bit_length())), seed)
    bags = Bags(seed, rows, replace=False, fraction=drawn / rows)
    builder = ForestBuilder(grower, Response.none(rows), bags, None, range(settings.trees))
    trees = builder.grow(jobs, progress)
    path = node_depths(trees)[trees.jump == 0] + _usual_path(trees.leaf_weight)
    relative_path = path / max(1.0, _usual_path(np.array([drawn]))[0])
    return Ensemble(replace(trees, entry_value=relative_path), link="isolation")


def _usual_path(rows: Array) -> Floats:
    """The mean number of random cuts that isolate one of so many rows."""
    count = rows.astype(np.intp)
    harmonic = np.concatenate([[0], (1 / np.arange(1, count.max() + 1)).cumsum()])
    return 2 * (harmonic[count] - 1)
