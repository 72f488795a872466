"""Finding columns that carry much the same information."""

import numpy as np

from rfcli.arrays import Array, Floats, Ints

MAX_LEVELS = 30
"""A category's rarer levels are pooled, so that one column cannot fill the memory."""


def mid_ranks(column: Floats) -> Floats:
    """Ranks scaled into (0, 1). Ties share their mean rank, and blanks stay blank.

    [7, 1, nan, 7, 3] gives [0.75, 0.125, nan, 0.75, 0.375].
    """
    known = ~np.isnan(column)
    _, value_of_row, counts = np.unique(column[known], return_inverse=True, return_counts=True)
    ranks = np.full(len(column), np.nan)
    ranks[known] = (np.cumsum(counts) - counts / 2)[value_of_row] / known.sum()
    return ranks


def association(x: Floats, levels: Ints, plain: bool = False) -> Array:
    """(features, features) How closely each pair of columns goes together, from 0 to 1.

    Each column becomes orthonormal directions in row space: one for a number's ranks, k - 1 for k
    levels. The overlap of two columns' directions is then Spearman's correlation, the correlation
    ratio or Cramér's V, whichever fits their kinds. The overlap expected by chance is taken off,
    unless `plain` asks for the textbook values, with the sign of a correlation.
    """
    bases = [
        _level_basis(column) if count else _rank_basis(column)
        for column, count in zip(x.T, levels, strict=True)
    ]
    widths = np.array([basis.shape[1] for basis in bases], dtype=np.float32)
    directions = np.hstack(bases, dtype=np.float32)
    products, starts = directions.T @ directions, (np.cumsum(widths) - widths).astype(np.intp)
    overlap = np.square(products)
    if len(overlap) > len(bases):
        overlap = np.add.reduceat(np.add.reduceat(overlap, starts, axis=0), starts, axis=1)
    if plain:
        strength = np.sqrt(np.minimum(overlap / np.minimum.outer(widths, widths), 1))
        return np.where(np.add.outer(levels, levels), strength, products[np.ix_(starts, starts)])
    chance = np.outer(widths, widths / max(len(x) - 1, 1))
    room = np.maximum(np.minimum.outer(widths, widths) - chance, 1e-3)
    return np.sqrt(np.clip((overlap - chance) / room, 0, 1))


def find_groups(strength: Array, threshold: float) -> list[list[int]]:
    """Groups of two or more features in which every pair reaches the threshold.

    Asking it of every pair stops a chain of neighbours from joining unrelated columns.
    """
    # Single precision leaves identical columns a hair short of 1.
    strength = np.where(strength >= threshold - 1e-5, strength, 0)
    np.fill_diagonal(strength, 0)
    free = np.asarray(strength.any(axis=1))
    groups = []
    for founder in np.argsort(-strength.max(axis=1), kind="stable"):
        if free[founder]:
            members = _gather(int(founder), strength, free)
            free[members] = False
            groups.append(sorted(members))
    return [members for members in groups if len(members) > 1]


def _gather(founder: int, strength: Array, free: Array) -> list[int]:
    """Keep adding the free feature whose weakest tie to the members is strongest."""
    members = [founder]
    weakest_tie = strength[founder] * free
    while weakest_tie.any():
        members.append(int(weakest_tie.argmax()))
        weakest_tie = np.minimum(weakest_tie, strength[members[-1]])
    return members


def _rank_basis(column: Floats) -> Floats:
    centred = np.nan_to_num(mid_ranks(column) - 0.5)
    return (centred / (np.linalg.norm(centred) or 1.0))[:, None]


def _level_basis(column: Floats) -> Floats:
    _, level_of_row, counts = np.unique(column, return_inverse=True, return_counts=True)
    if len(counts) == 1:
        return np.zeros((len(column), 1))
    # One level is left out, since the others imply it. The pooled rare ones go with it.
    common = np.argsort(-counts, kind="stable")[: min(len(counts), MAX_LEVELS) - 1]
    indicators = level_of_row[:, None] == common
    return np.linalg.qr(indicators - indicators.mean(axis=0)).Q
