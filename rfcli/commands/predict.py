"""`rf predict`: apply a saved model to a new table, a block of rows at a time."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rfcli.arrays import Array, Bools, Floats
from rfcli.commands.destination import answer_writer
from rfcli.commands.job import Job
from rfcli.commands.predict_scores import Scoreboard
from rfcli.commands.result import Result, Table
from rfcli.config.saving import input_paths
from rfcli.data.replay import Replay
from rfcli.data.reservoir import Reservoir
from rfcli.data.settings import NO_GROUP, DataSettings
from rfcli.errors import InputError
from rfcli.evaluation.tables import prediction_table
from rfcli.explain.shap_tables import shap_scale, shap_table
from rfcli.io.cells import Block, as_text
from rfcli.io.writing import Append, beside, table_writer
from rfcli.models.predictor import Predictor
from rfcli.models.storage import load
from rfcli.runs.folder import RunFolder
from rfcli.text import counted, listing, quoted

_BLOCK_VALUES = 2_000_000
_PLOTTED_ROWS, _PLOTTED_CELLS = 20_000, 1_000_000
_SHOWN_ROWS, _SHOWN_COLUMNS = 5, 7
_NAMED_OUTSIDE = 5


@dataclass
class _Output:
    """A table of the run that is written as it is made, and sampled for the figures."""

    append: Append
    first: pd.DataFrame | None = None
    sample: Reservoir = field(default_factory=lambda: Reservoir(_PLOTTED_ROWS, _PLOTTED_CELLS))

    def add(self, frame: pd.DataFrame) -> None:
        self.append(frame)
        self.sample.add(frame)
        if self.first is None:
            self.first = frame.head(_SHOWN_ROWS).copy()


@dataclass
class _Pass:
    """One pass of a model over a table."""

    predictor: Predictor
    replay: Replay
    scoreboard: Scoreboard
    jobs: int
    outputs: dict[str, _Output]
    answers: Append | None
    is_keyed: bool | None = None
    """Whether the first identifier alone tells the rows apart, as far as the first block shows."""
    outside_rows: int = 0
    outside_features: Counter[str] = field(default_factory=Counter)

    def blocks(self) -> Iterator[Block]:
        """Cut so that the results of a block stay small, however many classes there are."""
        schema = self.replay.schema
        per_row = max(len(schema.classes), 1)
        per_row *= len(schema.features) if "shap" in self.outputs else 4
        for block in self.replay.blocks():
            yield from block.cut(max(1, _BLOCK_VALUES // per_row))

    def predict(self, block: Block) -> None:
        predictor, schema = self.predictor, self.replay.schema
        x, targets = self.replay.encode(block)
        scores = predictor.scores(x, self.jobs)
        bounds = predictor.bounds(x, scores, self.jobs)
        self.scoreboard.add(block, x, targets, scores, bounds)
        table = prediction_table(schema, scores, predictor.decide(scores), bounds)
        table.insert(0, "row", block.row_numbers)
        if schema.target in block.columns:
            table.insert(2, "actual", self._actual(block, targets))
        table["outside"] = self._name_outside(predictor.outside(x))
        ids = pd.DataFrame(
            {n: as_text(block.columns[n]).strings() for n in self.replay.identifiers}
        )
        self.outputs["predictions"].add(beside(table, ids, at=1))
        if "shap" in self.outputs:
            self.outputs["shap"].add(shap_table(predictor, x, block.row_numbers, self.jobs))
        if self.answers:
            name = "score" if schema.task == "anomaly" else str(schema.target)
            # A subject or a date that repeats does not say which row is meant.
            if self.is_keyed is None:
                self.is_keyed = not ids.empty and ids.iloc[:, 0].is_unique
            key = ids.iloc[:, :1] if self.is_keyed else beside(table[["row"]], ids)
            self.answers(beside(table["prediction"].to_frame(name), key, at=0))

    def _actual(self, block: Block, targets: Floats) -> Array:
        schema = self.replay.schema
        if schema.task == "regression":
            return targets
        written = as_text(block.columns[str(schema.target)]).strings()
        known = ~np.isnan(targets)
        written[known] = np.array(schema.classes, dtype=object)[targets[known].astype(np.intp)]
        return written

    def _name_outside(self, outside: Bools) -> Array:
        """For each row, the first few features that lie beyond the training range."""
        features = np.array(self.replay.schema.features, dtype=object)
        names = np.full(len(outside), None, dtype=object)
        for row in np.flatnonzero(outside.any(axis=1)):
            beyond = features[outside[row]]
            names[row] = "; ".join(beyond[:_NAMED_OUTSIDE]) + "; ..." * (
                len(beyond) > _NAMED_OUTSIDE
            )
            self.outside_rows += 1
        self.outside_features += Counter(dict(zip(features, outside.sum(axis=0), strict=True)))
        return names

    @property
    def warnings(self) -> list[str]:
        if not self.outside_rows:
            return self.replay.warnings
        features = [name for name, _ in self.outside_features.most_common()]
        return [
            *self.replay.warnings,
            f"Outside the training range, where the model has no evidence: "
            f"{counted(self.outside_rows, 'row')}, in {listing(features, _NAMED_OUTSIDE)}. "
            "The column 'outside' of predictions.csv marks them.",
        ]


def run(
    job: Job,
    folder: RunFolder,
    *,
    file: Path,
    to: Path | None = None,
    force: bool = False,
    explain: bool = False,
    reading: dict[str, Any] | None = None,
) -> Result:
    """`reading` holds the `data` keys that describe `file`. The run's own do not carry over."""
    assert job.source_run is not None and job.source_run.model_path is not None
    predictor = load(job.source_run.model_path)
    assert predictor.schema is not None
    if explain:
        folder.facts["shap_scale"] = shap_scale(predictor)
    options = DataSettings(**(reading or {}))
    group = [predictor.seen.group] if predictor.seen and predictor.seen.group else []
    replay = Replay.of(
        predictor.schema, file, options, "--sheet", group, trained_on=job.config.data
    )
    scoreboard = Scoreboard(predictor, knows_rows=options.group != NO_GROUP)
    tables = [file, *(path for _, path in input_paths(job.config))]
    with ExitStack() as files:
        answers = files.enter_context(answer_writer(to, force, tables, folder)) if to else None
        names = ["predictions", "shap"] if explain else ["predictions"]
        outputs = {
            n: _Output(files.enter_context(table_writer(folder.file(f"{n}.csv")))) for n in names
        }
        work = _Pass(predictor, replay, scoreboard, job.jobs, outputs, answers)
        _predict_all(job, work)
    folder.facts["file"] = file.name
    if predictor.seen:
        for text in predictor.seen.not_scored(scoreboard.trained_on, scoreboard.members, file.name):
            job.warn(text)
    elif predictor.task != "anomaly" and scoreboard.kept.seen:
        job.warn(
            "This model is of format 1 and does not know its training rows, so the scores are too "
            "good if the table holds any of them. Train it again to have them left out."
        )
    return _finish(job, folder, work, to)


def _predict_all(job: Job, work: _Pass) -> None:
    table, rows = work.replay.table, 0
    with job.progress("Predicting") as progress:
        for block in work.blocks():
            work.predict(block)
            rows += block.rows
            progress(rows, max(rows, table.grid.estimated_rows()))
    if rows == 0:
        raise InputError(f"{table.source} has no data rows below its header.")
    for text in work.replay.notes(rows):
        job.note(text)


def _finish(job: Job, folder: RunFolder, work: _Pass, to: Path | None) -> Result:
    for name, output in work.outputs.items():
        if output.sample.is_partial:
            folder.write_table(f"{name}_sample", output.sample.rows)
    for text in work.warnings:
        job.warn(text)
    predictions, scoreboard = work.outputs["predictions"], work.scoreboard
    rows = predictions.sample.seen
    folder.facts.update(
        predicted_rows=rows,
        scored_rows=len(scoreboard.rows),
        outside_rows=work.outside_rows,
        trained_rows=work.predictor.rows,
    )
    assert predictions.first is not None
    first = predictions.first.iloc[:, :-1].iloc[:, :_SHOWN_COLUMNS].dropna(axis=1, how="all")
    result = Result(
        [Table("First predictions", first)], [_what_was_done(job, work.predictor, rows)]
    )
    result.tables += scoreboard.write(folder, job.config.metrics)
    if "shap" in work.outputs:
        scale = folder.facts["shap_scale"]
        result.lines.append(f"shap.csv splits each row's {scale} among the features.")
    if to is not None:
        if not work.replay.identifiers:
            job.note(f"With no identifier column (see --id), {to.name} numbers the rows.")
        result.lines.append(f"Wrote {to}.")
    return result


def _what_was_done(job: Job, predictor: Predictor, rows: int) -> str:
    assert job.source_run is not None and predictor.schema is not None
    target = predictor.schema.target
    what = "anomaly scores" if predictor.task == "anomaly" else quoted(str(target))
    return (
        f"Predicted {what} for {counted(rows, 'row')} with the {predictor.settings.label} of "
        f"{job.source_run.path}, which was trained on {counted(predictor.rows, 'row')}."
    )
