"""The file that `rf predict --to` writes, which may lie anywhere among the user's own."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rfcli.errors import InputError
from rfcli.files import check_free
from rfcli.io.writing import Append, table_writer
from rfcli.runs.finding import list_runs
from rfcli.runs.folder import RECORD, RunFolder, read_log

_OWN_TABLES = (
    *("predictions", "predictions_sample", "shap", "shap_sample"),
    *("metrics", "class_metrics", "confusion_matrix", "curves"),
    *("quantiles", "risk_groups", "similar"),
)


@contextmanager
def answer_writer(
    to: Path, force: bool, tables: Sequence[Path], folder: RunFolder
) -> Iterator[Append]:
    """`tables` are the ones in use, which not even `force` may replace."""
    _check_name(to, tables, folder)
    if to.parent.samefile(folder.home):
        path = folder.file(to.name)  # one of this run's results, and replaced along with them
    else:
        path = to.resolve() if to.is_symlink() else to
        if to.exists() and not force and not _was_written_by_rf(to, folder):
            raise InputError.of("predict.to_exists", to=to)
        check_free(path)
    with table_writer(path) as append:
        yield append
    folder.log(_entry(path))


def _check_name(to: Path, tables: Sequence[Path], folder: RunFolder) -> None:
    if to.is_dir() or not to.parent.is_dir():
        raise InputError.of("predict.to_folder", to=to)
    if to.exists() and any(table.exists() and to.samefile(table) for table in tables):
        raise InputError.of("predict.to_data", to=to)
    if to.parent.samefile(folder.home):
        is_taken = to.name.lower().removesuffix(".csv") in _OWN_TABLES
    else:
        is_taken = (to.parent / RECORD).is_file() and RunFolder.open(to.parent).owns(to.name)
    if is_taken:
        raise InputError.of("predict.to_run", to=to)


def _was_written_by_rf(path: Path, folder: RunFolder) -> bool:
    runs = [folder.home, *(run.path for run in list_runs() if run.command == folder.command)]
    entry = _entry(path)
    return any(text == entry for run in runs for _, text in read_log(run))


def _entry(path: Path) -> str:
    """In the log and not the record, since a workbook's bytes depend on the clock."""
    with path.open("rb") as file:
        return f"wrote answers with SHA-256 {hashlib.file_digest(file, 'sha256').hexdigest()}"
