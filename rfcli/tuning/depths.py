"""Scoring several depths of a forest while sending the rows down its trees only once.

A row's leaf in a tree that is cut short is an ancestor of its leaf in the whole tree. So each leaf
is given its ancestors' values as further outputs.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rfcli.arrays import Floats
from rfcli.models.ensemble import Ensemble
from rfcli.trees.nodes import (
    in_parts,
    node_values,
    node_weights,
    splits_by_depth,
    with_leaf_values,
)
from rfcli.trees.trees import Trees, join

VALUES_AT_ONCE = 2**26


@dataclass(frozen=True)
class Layers:
    """One model at several depths."""

    depths: Sequence[int | None]
    deepest: Ensemble
    combined: Ensemble | None
    """Its outputs are those of each depth in turn. None where there is one depth."""

    def scores(
        self, x: Floats, counts: Sequence[int], jobs: int, out_of_bag: bool
    ) -> Iterator[tuple[tuple[int, int | None], Floats]]:
        """Each tree count and depth, with its scores."""
        per_count = len(x) * len(self.depths) * self.deepest.grown.outputs
        at_once = max(VALUES_AT_ONCE // 8 // per_count, 1)
        for start in range(0, len(counts), at_once):
            some = counts[start : start + at_once]
            for count, scores in zip(some, self._staged(x, some, jobs, out_of_bag), strict=True):
                for layer, depth in enumerate(self.depths):
                    yield (count, depth), scores[:, layer].copy()

    def _staged(self, x: Floats, counts: Sequence[int], jobs: int, out_of_bag: bool) -> Floats:
        """(counts, rows, depths, outputs)"""
        if self.combined is None:
            return self.deepest.staged(x, counts, jobs, out_of_bag=out_of_bag)[:, :, None]
        raw = self.combined.staged(x, counts, jobs, out_of_bag=out_of_bag)
        return self.deepest.inverse_link(raw.reshape(len(counts), len(x), len(self.depths), -1))


def in_layers(model: Ensemble, depths: Sequence[int | None]) -> Iterator[Layers]:
    """As many depths at a time as memory allows. They descend, from the model's own."""
    while depths:
        values = len(model.grown.jump) * model.grown.outputs
        at_once = max(VALUES_AT_ONCE // values, 1) if model.vote is None else 1
        some, depths = depths[:at_once], depths[at_once:]
        combined = None
        if len(some) > 1:
            trees = join([_with_ancestors(part, some[1:]) for part in in_parts(model.grown)])
            combined = Ensemble(trees, bags=model.bags)
        yield Layers(some, model, combined)
        if depths:
            model = model.cut(depths[0])


def _with_ancestors(trees: Trees, depths: Sequence[int | None]) -> Trees:
    value, levels = node_values(trees, node_weights(trees)), splits_by_depth(trees)
    leaf = np.flatnonzero(trees.jump == 0)
    outputs = [value.take(leaf, axis=0)]
    for depth in depths:
        ancestor = np.arange(len(value))
        for node in levels[depth:]:
            left = node + trees.jump.take(node)
            ancestor[left] = ancestor[left + 1] = ancestor.take(node)
        outputs.append(value.take(ancestor.take(leaf), axis=0))
    return with_leaf_values(trees, np.hstack(outputs))
