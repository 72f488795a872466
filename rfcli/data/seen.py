"""Knowing the rows and the subjects that trained a model, so that they never score it."""

import hashlib
import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from rfcli.arrays import Array, Bools, Floats, Ints
from rfcli.data.copies import find_copies, row_keys
from rfcli.data.names import level_key
from rfcli.words import Message, message


@dataclass(frozen=True)
class SeenRows:
    """Hashes, from which the rows cannot be had back.

    Rows are known by their features alone. With the target too, the rows that were left to score
    would be those that contradict the training rows.
    """

    keys: Ints
    by_chance: float
    """The share of new rows that will have a training row's features without being a copy."""
    group: str | None = None
    """The column whose rows were kept together."""
    group_keys: Ints | None = None

    @classmethod
    def of(
        cls, x: Floats, y: Array, group: str | None = None, members: Iterable[str] = ()
    ) -> "SeenRows":
        keys = row_keys(x.T)
        distinct, size = np.unique_counts(keys)
        if len(distinct) < len(keys) and (copies := find_copies([*x.T, y])):
            size = np.unique_counts(keys[np.unique(copies[0], return_index=True)[1]]).counts
        by_chance = float(size[size > 1].sum() / size.sum())
        return cls(distinct, by_chance, group, np.unique(_text_keys(members)) if group else None)

    @property
    def is_valid(self) -> bool:
        return self.keys.ndim == 1 and len(self.keys) > 0 and 0 <= self.by_chance <= 1

    def matches(self, x: Floats) -> Bools:
        keys = row_keys(x.T)
        return self.keys.take(self.keys.searchsorted(keys), mode="clip") == keys

    def are_copies(self, matches: int, rows: int) -> bool:
        """Whether so many matches among so many rows are more than coincidence."""
        share = self.by_chance
        variance = share * (1 - share) * (1 / max(rows, 1) + 2 / len(self.keys))
        return matches > rows * (share + 3 * math.sqrt(variance))

    def has_members(self, members: Iterable[str]) -> Bools:
        """Which of these groups had training rows."""
        return np.isin(_text_keys(members), () if self.group_keys is None else self.group_keys)

    def not_scored(self, copies: int, members: int, table: str) -> list[Message]:
        return [
            message(key, table=table, group=self.group, count=count)
            for key, count in (("grouping.seen_rows", copies), ("grouping.seen_groups", members))
            if count
        ]


def _text_keys(texts: Iterable[str]) -> Ints:
    digests = (
        hashlib.sha256(level_key(text).encode(errors="replace")).digest()[:8] for text in texts
    )
    return np.frombuffer(b"".join(digests), "<u8")
