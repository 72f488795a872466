"""Each stage of the grower, by itself."""

import numpy as np
import pytest

from rfcli.trees.columns import prepare_columns
from rfcli.trees.draws import Draws
from rfcli.trees.grow.assembly import SplitLog
from rfcli.trees.grow.categories import order_categories
from rfcli.trees.grow.frontier import Frontier, Limits, roots
from rfcli.trees.grow.leaves import InBagRows
from rfcli.trees.grow.partition import Splits, partition
from rfcli.trees.grow.sampler import FeatureSampler
from rfcli.trees.grow.scheduler import NodeScheduler
from rfcli.trees.response import Response
from rfcli.trees.search.blocks import pad, similar_runs
from rfcli.trees.search.candidates import Cuts
from rfcli.trees.search.criteria import choose_criterion
from rfcli.trees.search.layouts import END_TO_END, SIDE_BY_SIDE
from rfcli.trees.search.orderings import Counted, Sorted

Y = np.array([5.0, 1.0, 3.0, 3.0, 9.0, 7.0])
WEIGHT = np.array([[1, 2, 0, 1, 1, 3], [0, 0, 1, 1, 0, 0]])


def start():
    """Two trees. The second drew only two rows with one target."""
    draws, size = Draws.of(Response(Y), WEIGHT)
    return draws, roots(size, np.array([11, 22], np.uint64))


def test_draws_are_each_trees_rows_in_order_of_the_target():
    draws, nodes = start()
    used = draws.packed[1 : 1 + nodes.size.sum()]
    assert draws.row(used).tolist() == [1, 3, 0, 5, 4, 2, 3]
    assert draws.weight(used).tolist() == [2, 1, 1, 3, 1, 1, 1]
    assert (nodes.start.tolist(), nodes.size.tolist()) == ([1, 6], [5, 2])


def test_the_sampler_meets_every_feature_once_and_favours_none():
    sampler = FeatureSampler.of(0, 7)
    keys, tried = sampler.root_keys(range(7000)), np.zeros(7000, int)
    first, rest = (sampler.sample(sampler.starts(keys, tried + k), n) for k, n in ((0, 3), (3, 4)))
    assert (np.sort(np.vstack([first, rest]), axis=0) == np.arange(7)[:, None]).all()
    np.testing.assert_allclose(np.bincount(first[0]), 1000, rtol=0.1)


def test_the_frontier_keeps_mixed_nodes_largest_first():
    draws, nodes = start()
    frontier = Frontier(draws, Response(Y), Limits(1), features=2)
    root = frontier.of_roots(nodes)
    assert root.tree.tolist() == [0]
    children = frontier.of_children(root, np.array([2], np.int32))
    assert (children.start.tolist(), children.size.tolist()) == ([3, 1], [3, 2])
    assert (children.depth.tolist(), children.node_slot.tolist()) == ([1, 1], [2, 1])
    assert len({*children.key, *root.key}) == 3


def test_a_node_with_no_cut_tries_again_until_no_feature_is_left():
    draws, nodes = start()
    frontier = Frontier(draws, Response(Y), Limits(1, max_depth=1), features=2)
    root = frontier.of_roots(nodes)
    again = frontier.of_children(root, root.size)
    assert (again.tried.tolist(), again.depth.tolist(), again.key) == ([1], [0], root.key)
    assert not len(frontier.of_children(again, again.size))
    assert not len(frontier.of_children(root, np.array([2], np.int32)))


def test_the_scheduler_gives_out_every_node_once_and_the_large_ones_first():
    size = np.array([90_000, 80_000, 9000, 8000, 40, 30])
    scheduler, nodes = NodeScheduler(slots=5), roots(size, np.zeros(6, np.uint64))
    turns = []
    while len(nodes := scheduler.next_nodes(nodes)):
        turns.append(nodes.size.tolist())
        nodes = nodes.part(0, 0)
    assert turns == [[90_000, 80_000], [9000, 8000], [40, 30]]


def test_padding_repeats_the_last_row_without_weight():
    draws, nodes = start()
    block = pad(draws, nodes.start, nodes.size, slots=1)
    assert (block.row[:, 1].tolist(), block.weight[:, 1].tolist()) == (
        [2, 3, 3, 3, 3],
        [1, 1, 0, 0, 0],
    )
    runs = similar_runs(np.array([100, 99, 50, 49, 48]), most=1000, worth=10)
    assert list(runs) == [slice(0, 2), slice(2, 5)]


@pytest.mark.parametrize("layout", [END_TO_END, SIDE_BY_SIDE])
@pytest.mark.parametrize("length", [7, 40])
def test_sorting_and_counting_give_the_sums_left_of_each_cut(layout, length):
    random, node = np.random.default_rng(0), np.arange(3)
    ranks = np.asarray(random.integers(1, 5, (length, 3), np.uint8), order=layout.order)
    stat = np.asarray(random.integers(1, 9, (length, 3), np.int32), order=layout.order)
    expected = np.array([(stat * (ranks <= rank)).sum(axis=0) for rank in range(1, 5)])
    counted = Counted(ranks, np.ones(3, np.uint8), 4, node, layout)
    np.testing.assert_array_equal(counted.left_sums(stat), expected)
    sums = Sorted(ranks, 4, node, 3, layout).left_sums(stat)
    for rank in range(ranks.min(axis=0).max(), 5):
        np.testing.assert_array_equal(
            sums[(ranks <= rank).sum(axis=0) - 1, node], expected[rank - 1]
        )


def test_scores_are_in_the_order_of_the_fall_in_squared_error():
    draws, nodes = start()
    block = pad(draws, nodes.start[:1], nodes.size[:1], slots=1)
    criterion = choose_criterion(Response(Y), 8, small_weights=False)
    ordering = Sorted(np.arange(5)[:, None], 5, np.zeros(1, int), 1, block.layout)
    with np.errstate(invalid="ignore", divide="ignore"):
        score, _ = criterion.score(ordering, criterion.draw_stats(block))
    y, weight = Y[block.row[:, 0]], block.weight[:, 0]
    sides = [np.split(y.repeat(weight), [weight[:cut].sum()]) for cut in range(1, 5)]
    error = [sum(side.var() * len(side) for side in both) for both in sides]
    assert np.argsort(-score[:4, 0]).tolist() == np.argsort(error).tolist()


def test_a_partition_keeps_the_order_on_each_side():
    draws, nodes = start()
    block = pad(draws, nodes.start[:1], nodes.size[:1], slots=1)
    cells = np.array([[9], [2], [7], [1], [2]], np.uint8)
    cuts = Cuts(np.zeros(1, int), np.array([2], np.uint8), np.zeros(1, np.int8), cells)
    splits = partition(draws.packed, nodes.start[:1], block, cuts)
    assert draws.row(draws.packed[1:8]).tolist() == [3, 5, 4, 1, 0, 2, 3]
    assert (splits.left_size.tolist(), splits.above.tolist()) == ([3], [7])


def test_a_log_of_splits_becomes_trees_with_midpoints_and_weighted_means():
    draws, nodes = start()
    columns = prepare_columns(Y[:, None] * 10, np.zeros(1, int), jobs=1)
    log = SplitLog(nodes, order_categories(columns, Response(Y), WEIGHT, 0, range(2)))
    column, at, blank_side, above, left_size = np.array([[0], [2], [0], [3], [2]])
    log.add(nodes.part(0, 1), [Splits(column, at, blank_side, above, left_size)])
    trees = log.batch(InBagRows(draws, Response(Y), None)).trees
    assert (trees.size.tolist(), trees.jump.tolist()) == ([3, 1], [1, 0, 0, 0])
    assert (trees.threshold[0], trees.leaf_weight.tolist()) == (40, [3, 5, 2])
    np.testing.assert_allclose(trees.entry_value, [5 / 3, 7, 3])
