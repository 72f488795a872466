"""Comparing stored results with recomputed ones, number by number."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from rfcli.figures.tables import labels, numbers
from rfcli.runs.folder import RECORD, RunFolder

RELATIVE, ABSOLUTE = 1e-4, 1e-6
TOLERANCE = "0.01% plus 0.000001"
NAMED_PER_FILE = 10
_KEY_COLUMNS = (
    *("run", "model", "row", "feature", "group", "class", "method", "trees", "max_depth"),
    *("max_features", "repeat", "split", "metric"),
)


@dataclass
class Drift:
    compared: int = 0  # values
    lines: list[str] = field(default_factory=list)

    def compare(self, stored: RunFolder, fresh: RunFolder, place: str = "") -> None:
        """`place` goes before each file's name."""
        for name in sorted(_table_names(stored) | _table_names(fresh)):
            self._note(f"{place}{name}.csv", self._file_changes(stored, fresh, name))
        before_facts, after_facts = dict(_leaves(stored.facts)), dict(_leaves(fresh.facts))
        changes = [
            f"{key}: {value} is now {after_facts[key]}"
            for key, value in before_facts.items()
            if key in after_facts and not _agree(value, after_facts[key])
        ]
        self._note(f"{place}{RECORD}", changes)

    def _file_changes(self, stored: RunFolder, fresh: RunFolder, name: str) -> Iterable[str]:
        try:
            before, after = stored.table(name), fresh.table(name)
        except ValueError:
            return ["cannot be read"]
        if before is None or after is None:
            return ["missing from the stored run" if before is None else "no longer made"]
        self.compared += before.size
        return _table_changes(before, after)

    def _note(self, file: str, changes: Iterable[str]) -> None:
        changes = iter(changes)
        self.lines += [f"{file}: {change}" for change in islice(changes, NAMED_PER_FILE)]
        if more := sum(1 for _ in changes):
            self.lines.append(f"{file}: and {more:,} more")


def _table_names(run: RunFolder) -> set[str]:
    return {
        name.removesuffix(".csv") for name in run.files if name.endswith(".csv") and "/" not in name
    }


def _table_changes(before: pd.DataFrame, after: pd.DataFrame) -> Iterator[str]:
    if list(before.columns) != list(after.columns):
        changed = sorted(set(before.columns) ^ set(after.columns)) or ["their order"]
        yield f"columns differ: {', '.join(changed[:10])}"
    elif len(before) != len(after):
        yield f"{len(before):,} rows are now {len(after):,}"
    else:
        keys = before[[name for name in before if name in _KEY_COLUMNS]].to_numpy()
        for name in before.columns:
            old, new = before[name].to_numpy(), after[name].to_numpy()
            for row in np.flatnonzero(~_same_cells(before[name], after[name])):
                key = " ".join(str(cell) for cell in keys[row] if pd.notna(cell))
                yield f"line {row + 2}{key and f' ({key})'}, {name}: {old[row]} is now {new[row]}"


def _same_cells(before: pd.Series, after: pd.Series) -> np.ndarray:
    """Measurements agree within the tolerance; counts and text agree exactly."""
    if before.dtype.kind == after.dtype.kind != "O":
        same = ((before == after) | (before.isna() & after.isna())).to_numpy()
    else:
        same = (labels(before).fillna("") == labels(after).fillna("")).to_numpy()
    if before.dtype.kind == "i" and after.dtype.kind == "i":
        return same
    return same | _agree(numbers(before), numbers(after))


def _agree(before: Any, after: Any) -> Any:
    return np.isclose(after, before, rtol=RELATIVE, atol=ABSOLUTE)


def _leaves(value: Any, path: str = "facts") -> Iterator[tuple[str, float]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(inner, f"{path}.{key}")
    elif isinstance(value, int | float) and value == value:
        yield path, value
