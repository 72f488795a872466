"""The one plan for folds, and the one loop that fits on some rows and answers for the others."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import TypeVar

import numpy as np

from rfcli.arrays import Array, Ints
from rfcli.data.sample import Sample
from rfcli.data.settings import SplitSettings
from rfcli.data.splits import (
    Split,
    holdout,
    sides,
    split_in_time,
    time_cuts,
    units_of,
    with_test_rows,
)
from rfcli.errors import InputError
from rfcli.parallel import Progress
from rfcli.randomness import derive_seed, stream

Value = TypeVar("Value")
USUAL_FOLDS = 5


@dataclass(frozen=True)
class FoldPlan:
    """A unit is a row, or a group of rows that stay together in splits, folds and bags."""

    seed: int
    most: int = USUAL_FOLDS
    """There are fewer folds where there are too few units or times."""
    stratify: bool = True
    test: float | None = None
    """In place of folds, one split that tests this share or count of the rows."""

    @classmethod
    def of(cls, split: SplitSettings) -> "FoldPlan":
        return cls(split.seed, split.folds or USUAL_FOLDS, split.stratify)

    def repeated(self, count: int) -> list["FoldPlan"]:
        seeds = [derive_seed(self.seed, "split repeat", number) for number in range(1, count)]
        return [self, *(replace(self, seed=seed) for seed in seeds)]

    def splits(self, sample: Sample) -> list[Split]:
        """With time, each fold tests on one period and trains on all before it."""
        if self.test is not None:
            return [holdout(sample, self.test, self.seed, self.stratify)]
        count = max(2, min(self.most, possible_folds(sample)))
        check_folds(sample, count)
        if sample.time is not None:
            starts = [len(sample) * (fold + 1) // (count + 1) for fold in range(count)]
            periods = pairwise([*time_cuts(sample, starts), np.inf])
            return with_test_rows([split_in_time(sample, *period) for period in periods])
        unit_of_row, strata = units_of(sample, self.stratify)
        dealing_order = np.lexsort((stream(self.seed, "folds").random(len(strata)), strata))
        fold_of_unit = np.argsort(dealing_order) % count
        return [sides(fold_of_unit[unit_of_row] == fold) for fold in range(count)]

    def cross_fit(
        self,
        sample: Sample,
        answer: Callable[[Sample, Sample], Value],
        progress: Progress | None = None,
        each: Callable[..., Iterable[Value]] = map,
    ) -> list[tuple[Ints, Value]]:
        """Each fold's rows, with `answer(rows to learn from, rows to answer for)`.

        Whatever is chosen from the data is chosen inside `answer`, from its first argument.
        `each` is a `map` over the folds, which may work on several at once.
        """
        splits, answers = self.splits(sample), []
        found = each(partial(_answered, answer, sample), splits)
        for (_, held), value in zip(splits, found, strict=True):
            answers.append((held, value))
            if progress:
                progress(len(answers), len(splits))
        return answers


def _answered(answer: Callable[[Sample, Sample], Value], sample: Sample, split: Split) -> Value:
    return answer(*map(sample.take, split))


def possible_folds(sample: Sample) -> int:
    if sample.time is not None:
        return len(np.unique(sample.time)) - 1
    return len(sample) if sample.group is None else len(np.unique(sample.group))


def check_folds(sample: Sample, count: int) -> None:
    if (possible := possible_folds(sample)) < count:
        is_timed = sample.time is not None
        unit = "times" if is_timed else "rows" if sample.group is None else "groups"
        needed, found = count + is_timed, possible + is_timed
        raise InputError.of(f"splitting.few_{unit}", folds=count, needed=needed, found=found)


def in_row_order(folds: Sequence[tuple[Ints, Array]], rows: int, blank: float = np.nan) -> Array:
    """The folds' answers as one array. Rows that no fold tested, the earliest, are `blank`."""
    first = folds[0][1]
    pooled = np.full((rows, *first.shape[1:]), blank, first.dtype)
    for held, answers in folds:
        pooled[held] = answers
    return pooled
