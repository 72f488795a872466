"""Exact path-dependent SHAP values, for all nodes of a depth and many rows at once.

Give each feature on a leaf's path the factor `t * follows + (1 - t) * share`, where `follows` says
whether the row passes the path's tests of that feature, and `share` is the part of the training
weight that does. A feature's Shapley value is the integral over t in (0, 1) of the derivative of
the product by its factor, times `follows - share`. That is a polynomial, so Gauss-Legendre
quadrature gives it exactly; and as no factor is negative, deep trees lose no precision.

An edge is named by the node it leads to. Axes: edges, rows, points (of the quadrature).
"""

from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np

from rfcli.arrays import Floats, Ints
from rfcli.models.ensemble import Ensemble
from rfcli.parallel import Progress, ordered_map, stop_if_cancelled
from rfcli.trees.nodes import leaf_values, node_weights, splits_by_depth
from rfcli.trees.predict.routing import RowTable, Tile
from rfcli.trees.trees import Trees

_NODES_AT_ONCE = 1 << 12
_CELLS_AT_ONCE = 1 << 21


def shap_values(
    model: Ensemble, x: Floats, jobs: int = 1, progress: Progress | None = None
) -> tuple[Floats, Floats]:
    """The base (outputs,) and the values (rows, outputs, features), which add up to `model.raw`."""
    trees = model.trees
    step = max(1, _NODES_AT_ONCE // int(trees.size.max()))
    runs = [range(start, min(start + step, len(trees))) for start in range(0, len(trees), step)]
    base, values = np.zeros(trees.outputs), np.zeros((trees.outputs * trees.features, len(x)))
    parts = ordered_map(lambda run: _of_run(model, run, x), runs, jobs)
    for run, (own_base, cell, own_values) in zip(runs, parts, strict=True):
        base += own_base
        values[cell] += own_values
        if progress:
            progress(run.stop, len(trees))
    by_row = values.T.reshape(len(x), trees.outputs, trees.features)
    return model.base + model.scale * base, model.scale * by_row


@dataclass(frozen=True)
class _Edges:
    """The nodes of some trees, renumbered by depth. Each array is (nodes,)."""

    starts: Ints
    """(depths + 1,) Where each depth begins."""
    node: Ints
    """The number in `Trees`."""
    tree: Ints
    parent: Ints
    """A root is its own."""
    feature: Ints
    """What the edge tests; -1 at a root."""
    earlier: Ints
    """The nearest edge above that tests the same feature; else the root."""
    share: Floats
    distinct: int
    """The most features on any path."""

    @property
    def depths(self) -> list[slice]:
        """Every depth below the roots."""
        return [slice(start, stop) for start, stop in pairwise(self.starts[1:])]


def _edges(trees: Trees, weight: Floats) -> _Edges:
    roots, splits = trees.root[:-1], splits_by_depth(trees)
    above = np.concatenate([roots, *(split.repeat(2) for split in splits)])
    node = above.copy()
    node[len(roots) :] += trees.jump[above[len(roots) :]] + np.arange(len(node) - len(roots)) % 2
    parent = node.argsort()[above]
    feature = np.where(node == above, -1, trees.feature[above].astype(np.intp))
    earlier, searching = parent.copy(), np.arange(len(roots), len(node))
    while len(searching):
        found = feature[earlier[searching]]
        searching = searching.compress((found != feature[searching]) & (found >= 0))
        earlier[searching] = parent[earlier[searching]]
    starts = np.cumsum([0, len(roots), *(2 * len(split) for split in splits)])
    share, distinct = weight[node] / weight[above], np.zeros(len(node), np.intp)
    for start, stop in pairwise(starts[1:]):
        share[start:stop] *= share[earlier[start:stop]]
        distinct[start:stop] = distinct[parent[start:stop]] + (earlier[start:stop] < len(roots))
    tree = trees.root.searchsorted(node, side="right") - 1
    return _Edges(starts, node, tree, parent, feature, earlier, share, int(distinct.max()))


@cache
def _quadrature(degree: int) -> tuple[Floats, Floats]:
    """Points in (0, 1) and their weights, exact for polynomials below this degree."""
    points, weights = np.polynomial.legendre.leggauss(max(1, (degree + 1) // 2))
    return (points + 1) / 2, weights / 2


def _tables(edges: _Edges) -> tuple[Floats, Floats]:
    """By what each edge changes the product, and its feature's credit. Each (edges * 3, points).

    The three states: the row failed an earlier test of the feature, fails first here, or passes.
    """
    t, weight = _quadrature(edges.distinct)
    share, before = edges.share[:, None], edges.share[edges.earlier, None]
    fails, passes = share * (1 - t), share * (1 - t) + t
    passed = passes[edges.earlier]
    ratio = [np.broadcast_to(share / before, fails.shape), fails / passed, passes / passed]
    had = (1 - before) / passed
    credit = [np.zeros_like(had), -1 / (1 - t) - had, (1 - share) / passes - had]
    return np.hstack(ratio).reshape(-1, len(t)), (np.hstack(credit).reshape(-1, len(t)) * weight)


@dataclass(frozen=True)
class _Entries:
    """The (edge, output) pairs with a leaf below that adds to the output, in order of edge.

    With many classes most subtrees hold only a few, and the others cost nothing.
    """

    starts: Ints
    """(depths + 1,)"""
    edge: Ints
    value: Floats
    """0 at an inner node."""
    children: Ints
    """(2, entries) The entries to add up; the entry count stands for none."""
    cell: Ints
    """The output and the edge's feature, as one number."""


def _entries(edges: _Edges, value: Floats, features: int) -> _Entries:
    is_used = value != 0
    for depth in reversed(edges.depths):
        is_used[edges.parent[depth][::2]] = is_used[depth][::2] | is_used[depth][1::2]
    is_used[: edges.starts[1]] = False
    edge, output = is_used.nonzero()
    number = np.full((len(value) + 2, value.shape[1]), len(edge))
    number[edge, output] = np.arange(len(edge))
    left = np.full(len(value), len(value))
    left[edges.parent[edges.starts[1] :: 2]] = np.arange(edges.starts[1], len(value), 2)
    children = number[left[edge] + np.arange(2)[:, None], output]
    cell = output * features + edges.feature[edge]
    return _Entries(edge.searchsorted(edges.starts), edge, value[edge, output], children, cell)


def _of_run(model: Ensemble, run: range, x: Floats) -> tuple[Floats, Ints, Floats]:
    """Some trees' base, the (output, feature) cells that they touch, and values (cells, rows)."""
    trees = model.trees.part(run.start, run.stop)
    weight, value = node_weights(trees), leaf_values(trees)
    edges = _edges(trees, weight)
    base = np.einsum("n,nk->k", weight / weight[trees.root[:-1]].repeat(trees.size), value)
    entries = _entries(edges, value[edges.node], trees.features)
    ratio, credit = _tables(edges)
    order = entries.cell.argsort(kind="stable")
    cell, first = np.unique(entries.cell[order], return_index=True)
    values = np.empty((len(cell), len(x)))
    step = max(1, _CELLS_AT_ONCE // (max(len(order), len(edges.node)) * ratio.shape[1]))
    for start in range(0, len(x) if len(cell) else 0, step):
        stop_if_cancelled()
        state = _states(
            edges, RowTable(model.trees.levels, x[start : start + step]).tile(model.router, run)
        )
        earned = _earned(entries, _products(edges, ratio, state), credit, state)
        values[:, start : start + step] = np.add.reduceat(earned[order], first)
    return base, cell, values


def _states(edges: _Edges, tile: Tile) -> Ints:
    """(edges, rows) Which line of the tables applies."""
    above = edges.node[edges.parent, None]
    shift = tile.shift(tile.run.start + edges.tree[:, None])
    move = tile.step(above + tile.trees.root[tile.run.start], np.arange(tile.rows), shift)
    follows = move == edges.node[:, None] - above
    follows[: edges.starts[1]] = True
    for depth in edges.depths:
        follows[depth] &= follows[edges.earlier[depth]]
    return 3 * np.arange(len(follows))[:, None] + (follows.view(np.uint8) + follows[edges.earlier])


def _products(edges: _Edges, ratio: Floats, state: Ints) -> Floats:
    """(edges, rows, points) The product of the factors from the root down."""
    product = np.empty((*state.shape, ratio.shape[1]))
    product[: edges.starts[1]] = 1
    for depth in edges.depths:
        ratio.take(state[depth], axis=0, out=product[depth], mode="wrap")
        product[depth] *= product.take(edges.parent[depth], axis=0, mode="wrap")
    return product


def _earned(entries: _Entries, product: Floats, credit: Floats, state: Ints) -> Floats:
    """(entries, rows) What each edge adds to its feature's value, from the leaves up."""
    below = np.zeros((len(entries.edge) + 1, *product.shape[1:]))
    earned = np.empty(below[:-1].shape[:2])
    for start, stop in reversed(list(pairwise(entries.starts[1:]))):
        edge, own = entries.edge[start:stop], below[start:stop]
        np.multiply(product.take(edge, axis=0), entries.value[start:stop, None, None], out=own)
        for child in entries.children[:, start:stop]:
            own += below.take(child, axis=0, mode="wrap")
        earned[start:stop] = np.einsum("erp,erp->er", own, credit.take(state[edge], axis=0))
    return earned
