"""Hold-out splits that respect classes, groups and time."""

import math

import numpy as np
from numpy.random import RandomState

from rfcli.arrays import Bools, Ints
from rfcli.data.sample import Sample
from rfcli.errors import InputError

Split = tuple[Ints, Ints]
"""The positions of the training rows and of the test rows, each in ascending order."""


def holdout(
    sample: Sample, test: float, seed: int, stratify: bool = True, shuffle: bool = True
) -> Split:
    """Set aside `test` rows, a share or a count.

    Without groups or time these are the rows that scikit-learn's `train_test_split` picks,
    except that a stratified split leaves every class at least one training row.
    """
    rows = len(sample)
    count = math.ceil(test * rows) if test < 1 else int(test)
    if count >= rows == 1:
        raise InputError.of("splitting.lone_row")
    if count >= rows:
        raise InputError.of("splitting.no_training", test=test, rows=rows)
    if count == 0:
        return sides(np.zeros(rows, dtype=bool))
    if sample.time is not None:
        return with_test_rows([split_in_time(sample, time_cuts(sample, [rows - count])[0])])[0]
    unit_of_row, strata = units_of(sample, stratify)
    units = len(strata)
    if units < 2:
        raise InputError.of("splitting.one_group")
    count = min(max(round(count * units / rows), 1), units - 1)
    if not shuffle:
        return sides(unit_of_row >= units - count)
    return sides(_draw_test(strata, count, RandomState(seed % 2**32))[unit_of_row])


def sides(is_test: Bools) -> Split:
    return np.flatnonzero(~is_test), np.flatnonzero(is_test)


def units_of(sample: Sample, stratify: bool) -> tuple[Ints, Ints]:
    """What moves as one, a row or a group: each row's unit, and each unit's stratum."""
    first_row = unit_of_row = np.arange(len(sample))
    if sample.group is not None:
        _, first_row, unit_of_row = np.unique(sample.group, return_index=True, return_inverse=True)
    labels = sample.task.strata(sample.truth) if stratify else None
    if labels is None:
        return unit_of_row, np.zeros(len(first_row), dtype=np.intp)
    labels = labels[first_row].astype(np.intp)  # renumbered, as some classes may be absent
    return unit_of_row, (np.cumsum(np.bincount(labels) > 0) - 1)[labels]


def _draw_test(strata: Ints, count: int, random: RandomState) -> Bools:
    is_test = np.zeros(len(strata), dtype=bool)
    sizes = np.bincount(strata)
    if len(sizes) == 1:
        is_test[random.permutation(len(strata))[:count]] = True
        return is_test
    train_sizes = _apportion(sizes, len(strata) - count, random)
    _apportion(sizes - train_sizes, count, random)  # keeps the stream in step with scikit-learn's
    members = np.split(np.argsort(strata, kind="stable"), np.cumsum(sizes)[:-1])
    for units, train_size in zip(members, train_sizes, strict=True):
        is_test[units[random.permutation(len(units))[max(train_size, 1) :]]] = True
    return is_test


def _apportion(sizes: Ints, total: int, random: RandomState) -> Ints:
    """Share `total` in proportion to `sizes` by largest remainder, with ties drawn by lot."""
    exact = sizes / sizes.sum() * total
    shares = np.floor(exact).astype(np.intp)
    remainders = exact - shares
    for remainder in np.unique(remainders)[::-1]:
        left = total - int(shares.sum())
        if left == 0:
            break
        tied = np.flatnonzero(remainders == remainder)
        shares[random.choice(tied, size=min(len(tied), left), replace=False)] += 1
    return shares


def time_cuts(sample: Sample, positions: list[int]) -> list[float]:
    """The times at these positions in time order, moved on so that each has rows before it."""
    assert sample.time is not None
    moments = np.unique(sample.time)
    if len(moments) <= len(positions):
        raise InputError.of("splitting.time_cuts", needed=len(positions) + 1, found=len(moments))
    wanted = np.searchsorted(moments, np.sort(sample.time)[positions])
    cuts = [0]
    for done, moment in enumerate(wanted):
        cuts.append(min(max(moment, cuts[-1] + 1), len(moments) - len(wanted) + done))
    return moments[cuts[1:]].tolist()


def split_in_time(sample: Sample, start: float, stop: float = np.inf) -> Split:
    """Test on the period from `start` to `stop`, less the groups that were seen before it."""
    assert sample.time is not None
    is_train = sample.time < start
    is_test = ~is_train & (sample.time < stop)
    if sample.group is not None:
        is_test &= ~np.isin(sample.group, sample.group[is_train])
    return np.flatnonzero(is_train), np.flatnonzero(is_test)


def with_test_rows(splits: list[Split]) -> list[Split]:
    if kept := [split for split in splits if len(split[1])]:
        return kept
    raise InputError.of("splitting.group_and_time")
