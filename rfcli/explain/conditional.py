"""Donors for conditional importance: rows that are alike in the other features.

A feature is predicted from those that it is most associated with, and then trades values only
between rows with nearly the same prediction. What it shares with the others is left as it was.
"""

import numpy as np

from rfcli.arrays import Floats, Ints
from rfcli.data.sample import Sample
from rfcli.explain.association import association, mid_ranks
from rfcli.models.kinds.linear import fit_linear
from rfcli.randomness import stream
from rfcli.task import CLASSIFICATION, REGRESSION

DRAWS = 10
NEIGHBOURS = 8
LEAST_ASSOCIATION = 0.1
MOST_PARTNERS, ROWS_PER_PARTNER = 10, 20
_FITTED_ROWS, _MOST_LEVELS, _MOST_FOLDED = 2000, 20, 500


def stand_ins(x: Floats, levels: Ints, seed: int) -> Floats:
    """(draws, rows, features) Each cell holds that feature's value in a row like this one."""
    rows, random = len(x), stream(seed, "conditional")
    ranks = np.where(levels, x, np.column_stack([mid_ranks(column) - 0.5 for column in x.T]))
    strength = association(x[:_FITTED_ROWS], levels)
    # A partner may also tell by how far it lies from its middle, as x does of its square.
    if x.shape[1] <= _MOST_FOLDED:
        folded = np.where(levels, x, np.abs(ranks))[:_FITTED_ROWS]
        strength = np.maximum(strength, _across(x[:_FITTED_ROWS], folded, levels))
    np.fill_diagonal(strength, 0)
    most, drawn = (
        int(np.clip(rows // ROWS_PER_PARTNER, 1, MOST_PARTNERS)),
        np.empty((DRAWS, *x.shape)),
    )
    for feature, own in enumerate(strength):
        partners = np.argsort(-own, kind="stable")[:most]
        partners = partners[own[partners] > LEAST_ASSOCIATION]
        expected = _expected(ranks, levels, feature, partners) if len(partners) else np.zeros(rows)
        for draw in drawn:
            # Each draw cuts the order into runs at other places, and shuffles within them.
            order = np.lexsort((random.random(rows), expected))
            run = (np.arange(rows) + random.integers(NEIGHBOURS)) // NEIGHBOURS
            order = order[np.lexsort((random.random(rows), run))]
            following = np.where(
                np.diff(run, append=-1), run.searchsorted(run), np.arange(rows) + 1
            )
            draw[order, feature] = x[order[following], feature]
    return drawn


def _across(x: Floats, others: Floats, levels: Ints) -> Floats:
    """(features, others) The association of each column of one table with each of another."""
    return association(np.hstack([x, others]), np.tile(levels, 2))[: len(levels), len(levels) :]


def _expected(ranks: Floats, levels: Ints, feature: int, partners: Ints) -> Floats:
    """(rows,) A number that is alike where the partners say the same about the feature."""
    numbers = ranks[:, partners[levels[partners] == 0]]
    # The cubes let a rank stand for a value with long tails.
    x = np.column_stack([ranks[:, partners], numbers**2, numbers**3])
    own_levels = np.r_[levels[partners], np.zeros(2 * numbers.shape[1], int)]
    known = np.flatnonzero(~np.isnan(ranks[:, feature]))[:_FITTED_ROWS]
    y = ranks[known, feature]
    if not levels[feature]:
        return fit_linear(Sample(x[known], own_levels, REGRESSION, y), 1).predict(x)[:, 0]
    _, code, counts = np.unique(y, return_inverse=True, return_counts=True)
    code = np.minimum(np.argsort(np.argsort(-counts, kind="stable"))[code], _MOST_LEVELS - 1)
    classes = tuple(map(str, range(max(code.max() + 1, 2))))
    chance = fit_linear(Sample(x[known], own_levels, CLASSIFICATION, code, classes), 1).predict(x)
    return chance.argmax(axis=1) + chance.max(axis=1)
