"""Computing stored results again, and comparing the two number by number."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from rfcli.analyses.result import Analysis
from rfcli.analyses.session import Session
from rfcli.errors import InputError
from rfcli.report.studies import Study, running_order, studies_of
from rfcli.runs.creation import new_run
from rfcli.runs.folder import RECORD, RunFolder
from rfcli.runs.tables import labels, numbers
from rfcli.words import Message, joined, message

RELATIVE, ABSOLUTE = 1e-4, 1e-6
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
        for name in sorted({*stored.table_names, *fresh.table_names}):
            self._note(f"{place}{name}.csv", self._file_changes(stored, fresh, name))
        before_facts, after_facts = (dict(_leaves(r.info["facts"])) for r in (stored, fresh))
        changes = [
            message("drift.value", place=key, old=value, new=after_facts[key])
            for key, value in before_facts.items()
            if key in after_facts and not _agree(value, after_facts[key])
        ]
        self._note(f"{place}{RECORD}", changes)

    def _file_changes(self, stored: RunFolder, fresh: RunFolder, name: str) -> Iterable[str]:
        try:
            before, after = (
                r.read_table(name) if name in r.table_names else None for r in (stored, fresh)
            )
        except ValueError:
            return [message("drift.unreadable")]
        if before is None or after is None:
            return [message("drift.new_file") if before is None else message("drift.gone")]
        self.compared += before.size
        return _table_changes(before, after)

    def _note(self, file: str, changes: Iterable[str]) -> None:
        changes = iter(changes)
        shown = list(islice(changes, NAMED_PER_FILE))
        if more := sum(1 for _ in changes):
            shown.append(message("drift.more", count=more))
        self.lines += [message("list.placed", place=file, text=text) for text in shown]

    def verdict(self) -> Message:
        key, lines = "drift.found" if self.lines else "drift.none", joined("list.lines", self.lines)
        return message(key, lines=lines, count=self.compared, relative=RELATIVE, absolute=ABSOLUTE)


def check_report(sessions: Sequence[Session], out: Path | None) -> Drift:
    """Against the report in `out`, or else the runs that the sessions came from."""
    studies, drift = studies_of(sessions), Drift()
    _check_arguments(studies, out)
    for study in studies:
        home = out / study.folder_name if out and len(studies) > 1 else out
        for name, session in _sessions(study):
            path = home / name if home else study.results[name].folder.path
            if not (path / RECORD).is_file():
                drift.lines.append(message("drift.no_run", path=path))
                continue
            with TemporaryDirectory() as scratch, new_run(name, "check", Path(scratch)) as fresh:
                stored = RunFolder.open(path)
                options = {"refit": True} if stored.info["facts"].get("refit") else {}
                Analysis.named(name).run(session, fresh, **options)
                drift.compare(stored, fresh, f"{path}/")
    return drift


def _check_arguments(studies: list[Study], out: Path | None) -> None:
    if out is None and not all(study.results for study in studies):
        raise InputError.of("drift.needs_stored")
    if out is not None and RunFolder.open(out).command != "report":
        raise InputError.of("drift.not_report", out=out)
    if any("predict" in study.results for study in studies):
        raise InputError.of("drift.predict")


def _sessions(study: Study) -> Iterator[tuple[str, Session]]:
    """Sessions that use no saved model: one for each distinct config."""
    sessions: dict[str, Session] = {}
    for name in running_order():
        if name in study.results or not study.results:
            config = (study.results.get(name) or study.session).config
            fresh = Session(config, jobs=study.session.jobs, reporter=study.session.reporter)
            yield name, sessions.setdefault(config.model_dump_json(), fresh)


def _table_changes(before: pd.DataFrame, after: pd.DataFrame) -> Iterator[str]:
    if list(before.columns) != list(after.columns):
        changed = ", ".join(sorted(set(before.columns) ^ set(after.columns))[:10])
        yield message("drift.columns" if changed else "drift.order", names=changed)
    elif len(before) != len(after):
        yield message("drift.rows", old=len(before), new=len(after))
    else:
        keys = before[[name for name in before if name in _KEY_COLUMNS]].to_numpy()
        for name in before.columns:
            old, new = before[name].to_numpy(), after[name].to_numpy()
            for row in np.flatnonzero(~_same_cells(before[name], after[name])):
                key = " ".join(str(cell) for cell in keys[row] if pd.notna(cell))
                place = message("drift.cell", line=row + 2, key=key and f" ({key})", column=name)
                yield message("drift.value", place=place, old=old[row], new=new[row])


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
