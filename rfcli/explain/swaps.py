"""A model's scores for rows that take some of their columns from other rows, their donors."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rfcli.arrays import Floats, Ints
from rfcli.explain.detours import CASES_AT_ONCE, Sets, Surveyor
from rfcli.models.crosscheck import SklearnForest
from rfcli.models.ensemble import Ensemble
from rfcli.models.linear import Linear
from rfcli.models.model import Model
from rfcli.models.predictor import Predictor
from rfcli.models.stacking import Stack
from rfcli.parallel import stop_if_cancelled
from rfcli.trees.routing import Sheet


def own_form(model: Model) -> Model:
    """scikit-learn's trees are explained as an ensemble of ours that gives the same answers."""
    return model.as_ensemble() if isinstance(model, SklearnForest) else model


@dataclass(frozen=True)
class Swapper:
    """Gives what `predictor.scores` would for every swap, without building the swapped rows."""

    predictor: Predictor
    sets: Sets

    def scores(self, x: Floats, donors: Ints) -> Floats:
        """(rows, donors, sets + 1, outputs) The last set is empty, so it has the rows' own scores.

        `donors` is (donors, rows) and points into `x`, whose leading rows are the ones scored.
        """
        model = self.predictor.model
        members = [self._of_member(index, x, donors) for index in range(len(self._members))]
        scores = model.combine(members) if isinstance(model, Stack) else members[0]
        if self.predictor.calibrator:
            scores = self.predictor.calibrator(scores)
        return scores.reshape(*donors.T.shape, self.sets.count + 1, -1)

    @cached_property
    def _members(self) -> list[Linear | tuple[Ensemble, Surveyor]]:
        model = own_form(self.predictor.model)
        members: tuple = model.members if isinstance(model, Stack) else (model,)
        return [m if isinstance(m, Linear) else (m, Surveyor(m.trees, self.sets)) for m in members]

    def _of_member(self, index: int, x: Floats, donors: Ints) -> Floats:
        member = self._members[index]
        if isinstance(member, Linear):
            return _of_linear(member, self.sets, x, donors)
        return _of_trees(*member, x, donors)


def _of_linear(model: Linear, sets: Sets, x: Floats, donors: Ints) -> Floats:
    """Features add to the margin one by one, so a swap exchanges a set's share of it."""
    share = model.contributions(x)
    of_set = np.zeros((len(x), sets.count + 1, share.shape[2]))
    np.add.at(of_set, (slice(None), sets.of_feature), share)
    of_set[:, -1] = 0
    rows = donors.shape[1]
    margin = of_set[donors.T] - of_set[:rows, None]
    margin += (model.coefficients[0] + share[:rows].sum(axis=1))[:, None, None]
    return model.finish(margin.reshape(-1, share.shape[2]))


def _of_trees(model: Ensemble, surveyor: Surveyor, x: Floats, donors: Ints) -> Floats:
    """A detour gains its leaf's vote and loses that of the pair's own leaf."""
    (count, rows), slots = donors.shape, surveyor.sets.count + 1
    sheet, ballots, trees = Sheet(model.router, x), model._ballots, model.trees
    own = np.zeros((rows, trees.outputs))
    gained, lost = np.zeros((2, rows * count * slots, trees.outputs))
    with_donors = np.vstack([np.arange(rows), donors])
    step = max(1, CASES_AT_ONCE // donors.size)
    for start in range(0, len(trees), step):
        stop_if_cancelled()
        run = range(start, min(start + step, len(trees)))
        row = np.tile(np.arange(rows), len(run))
        tree = np.arange(run.start, run.stop).repeat(rows)
        leaf, detours = surveyor.survey(sheet.tile(run), tree, np.tile(with_donors, len(run)))
        cell = (row.take(detours.pair, mode="wrap") * count + detours.donor) * slots + detours.set
        ballots.add(own, leaf, row, complete=True)
        ballots.add(gained, detours.leaf, cell, complete=False)
        ballots.add(lost, leaf.take(detours.pair, mode="wrap"), cell, complete=False)
    total = (gained - lost).reshape(rows, -1, trees.outputs) + own[:, None]
    return model.finish(model.base + model.scale * total.reshape(-1, trees.outputs))
