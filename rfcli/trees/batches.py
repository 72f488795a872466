"""Growing many independent trees, a batch to a task."""

from functools import partial
from itertools import pairwise

from rfcli.arrays import Floats
from rfcli.parallel import Progress, ordered_map
from rfcli.trees.bags import Bags
from rfcli.trees.criteria import Target
from rfcli.trees.growing import Grower
from rfcli.trees.trees import Trees, join
from rfcli.workers import shared_map

ROWS_PER_BATCH = 1_250_000
_MOST_BYTES_TO_COPY = 24 << 20
"""Each helper process needs its own copy of the columns, so larger ones are shared by threads."""
_SECONDS_PER_CELL = 8e-9
_SECONDS_WORTH_A_JOB = 0.002


def grow_all(
    grower: Grower,
    target: Target,
    bags: Bags,
    row_weight: Floats | None,
    trees: int,
    jobs: int,
    progress: Progress | None = None,
) -> Trees:
    seconds = trees * _seconds_per_tree(grower, bags)
    jobs = max(1, min(jobs, int(seconds / _SECONDS_WORTH_A_JOB)))
    grow = partial(_grow, grower, target, bags, row_weight)
    batches, columns = _batches(trees, bags.rows, jobs), grower.columns
    if columns.table.nbytes + columns.values.nbytes > _MOST_BYTES_TO_COPY:
        grown = ordered_map(grow, batches, jobs)
    else:
        grown = shared_map(grow, batches, jobs, seconds)
    parts: list[Trees] = []
    for part in grown:
        parts.append(part)
        if progress:
            progress(sum(map(len, parts)), trees)
    return join(parts)


def _grow(
    grower: Grower, target: Target, bags: Bags, row_weight: Floats | None, batch: range
) -> Trees:
    return grower.grow(target, batch, bags.weights(batch, row_weight))


def _seconds_per_tree(grower: Grower, bags: Bags) -> float:
    """A rough guess, which only decides how the work is shared."""
    draws = bags.rows * bags.fraction
    depth = min(int(draws).bit_length(), grower.limits.max_depth or 64)
    return (bags.rows + draws * depth * (grower.limits.max_features + 1)) * _SECONDS_PER_CELL


def _batches(trees: int, rows: int, jobs: int) -> list[range]:
    """Equal batches, as large as memory allows, in a number that the jobs can share evenly."""
    largest = max(1, ROWS_PER_BATCH // rows)
    count = min(trees, -(-trees // (largest * jobs)) * jobs)
    return [range(*ends) for ends in pairwise(k * trees // count for k in range(count + 1))]
