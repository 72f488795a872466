"""Growing many independent trees, a batch to a task."""

from itertools import pairwise

from rfcli.arrays import Floats
from rfcli.parallel import Progress, ordered_map
from rfcli.trees.bags import Bags
from rfcli.trees.criteria import Target
from rfcli.trees.growing import Grower
from rfcli.trees.trees import Trees, join

ROWS_PER_BATCH = 1 << 20
_MOST_TREES_PER_BATCH = 2000


def grow_all(
    grower: Grower,
    target: Target,
    bags: Bags,
    row_weight: Floats | None,
    trees: int,
    jobs: int,
    progress: Progress | None = None,
) -> Trees:
    def grow(batch: range) -> Trees:
        return grower.grow(target, batch, bags.weights(batch, row_weight))

    parts: list[Trees] = []
    for part in ordered_map(grow, _batches(trees, bags.rows, jobs), jobs):
        parts.append(part)
        if progress:
            progress(sum(map(len, parts)), trees)
    return join(parts)


def _batches(trees: int, rows: int, jobs: int) -> list[range]:
    """Equal batches, as large as memory allows, in a number that the jobs can share evenly."""
    largest = min(max(1, ROWS_PER_BATCH // rows), _MOST_TREES_PER_BATCH)
    count = min(trees, -(-trees // (largest * jobs)) * jobs)
    return [range(*ends) for ends in pairwise(k * trees // count for k in range(count + 1))]
