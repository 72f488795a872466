"""A model's scores for rows that take some of their columns from other rows, their donors."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rfcli.arrays import Floats, Ints
from rfcli.explain.rerouting import DivergedPaths, PathDiffer, Sets
from rfcli.models.ensemble import Ensemble, ensemble_of
from rfcli.models.kinds.linear import Linear
from rfcli.models.model import HasMembers, Model
from rfcli.models.predictor import Predictor
from rfcli.parallel import stop_if_cancelled
from rfcli.trees.predict.routing import RowTable
from rfcli.trees.predict.votes import LeafValues

_VOTES_AT_ONCE = 1 << 17


@dataclass(frozen=True)
class Swapper:
    """Gives what `predictor.scores` would for every swap, without building the swapped rows."""

    predictor: Predictor
    sets: Sets

    def scores(self, x: Floats, donors: Ints) -> Floats:
        """(rows, donors, sets + 1, outputs) The last set is empty, so it has the rows' own scores.

        `donors` is (donors, rows) and points into `x`, whose leading rows are the ones scored.
        """
        model = ensemble_of(self.predictor.model) or self.predictor.model
        members = [self._of_member(index, x, donors) for index in range(len(self._members))]
        scores = model.combine(members) if isinstance(model, HasMembers) else members[0]
        if self.predictor.calibrator:
            scores = self.predictor.calibrator(scores)
        return scores.reshape(*donors.T.shape, self.sets.count + 1, -1)

    @cached_property
    def _members(self) -> list[Model | tuple[Ensemble, PathDiffer]]:
        model = ensemble_of(self.predictor.model) or self.predictor.model
        members = model.members if isinstance(model, HasMembers) else (model,)
        return [
            (m, PathDiffer(m.trees, self.sets)) if isinstance(m, Ensemble) else m for m in members
        ]

    def _of_member(self, index: int, x: Floats, donors: Ints) -> Floats:
        member = self._members[index]
        if isinstance(member, tuple):
            return _of_trees(*member, x, donors)
        if isinstance(member, Linear):
            return _of_linear(member, self.sets, x, donors)
        return _of_any(member, self.sets, x, donors)


def _of_any(model: Model, sets: Sets, x: Floats, donors: Ints) -> Floats:
    """The plain way, for a model of which nothing more is known: build the rows, and ask."""
    own, given = x[: donors.shape[1], None], x[donors.T]
    swapped = [
        model.predict(np.where(sets.of_feature == at, given, own).reshape(-1, x.shape[1]), 1)
        for at in range(sets.count)
    ]
    unswapped = model.predict(own[:, 0], 1).repeat(len(donors), axis=0)
    return np.stack([*swapped, unswapped], axis=1).reshape(-1, unswapped.shape[1])


def _of_linear(model: Linear, sets: Sets, x: Floats, donors: Ints) -> Floats:
    """Features add to the margin one by one, so a swap exchanges a set's share of it."""
    share = model.contributions(x)
    of_set = np.zeros((len(x), sets.count + 1, share.shape[2]))
    np.add.at(of_set.swapaxes(0, 1), sets.of_feature, share.swapaxes(0, 1))
    of_set[:, -1] = 0
    rows = donors.shape[1]
    margin = of_set[donors.T] - of_set[:rows, None]
    margin += (model.coefficients[0] + share[:rows].sum(axis=1))[:, None, None]
    return model.inverse_link(margin.reshape(-1, share.shape[2]))


def _of_trees(model: Ensemble, differ: PathDiffer, x: Floats, donors: Ints) -> Floats:
    """A diverged path changes the total by the difference between its leaf and the pair's own."""
    (count, rows), trees, table = donors.shape, model.trees, RowTable(model.trees.levels, x)
    own = np.zeros((rows, trees.outputs))
    change = np.zeros((rows, count, differ.sets.count + 1, trees.outputs))
    with_donors = np.vstack([np.arange(rows), donors])
    step = max(1, _VOTES_AT_ONCE // trees.outputs)
    for run in differ.runs(rows):
        stop_if_cancelled()
        tree = np.arange(run.start, run.stop).repeat(rows)
        leaf, paths = differ.diverge(
            table.tile(model.router, run), tree, np.tile(with_donors, len(run))
        )
        of_pair = _votes(model.leaves, leaf)
        own += of_pair.reshape(-1, *own.shape).sum(axis=0)
        for start in range(0, len(paths.pair), step):
            some = DivergedPaths._make(part[start : start + step] for part in paths)
            of_path = _votes(model.leaves, some.node)
            _add_changes(change, some, of_path - of_pair.take(some.pair, axis=0))
    total = (change + own[:, None, None]).reshape(-1, trees.outputs)
    return model.inverse_link(model.base + model.scale * total)


def _votes(leaves: LeafValues, leaf: Ints) -> Floats:
    """(leaves, outputs)"""
    if leaves.dense is not None:
        return leaves.dense.take(leaf, axis=0, mode="wrap")
    votes = np.zeros((len(leaf), leaves.trees.outputs))
    leaves.add(votes, leaf, np.arange(len(leaf)), complete=False)
    return votes


def _add_changes(total: Floats, paths: DivergedPaths, change: Floats) -> None:
    """Add each path's change (paths, outputs) to `total` once for each of its donors."""
    rows, donors, slots, outputs = total.shape
    entry = np.flatnonzero(change != 0)
    paths, output = paths.take(entry // outputs), entry % outputs
    first_cell = (paths.pair % rows * (donors * slots) + paths.set) * outputs + output
    member, donor = paths.members(donors)
    cell = first_cell.take(member, mode="wrap") + donor * (slots * outputs)
    np.add.at(total.reshape(-1), cell, change.take(entry).take(member, mode="wrap"))
