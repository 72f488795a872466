"""One pass over a new table, a block of rows at a time."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rfcli.analyses.contents import Draft
from rfcli.analyses.predict.destination import answer_writer
from rfcli.analyses.predict.scoreboard import Reservoir, Scoreboard
from rfcli.analyses.predict.similar import Similar
from rfcli.analyses.result import Result
from rfcli.analyses.session import Session
from rfcli.analyses.train.search import BEST, best_label
from rfcli.arrays import Array, Bools, Floats
from rfcli.config.saving import input_paths
from rfcli.data.replay import Replay
from rfcli.data.settings import NO_GROUP, DataSettings
from rfcli.errors import InputError
from rfcli.evaluation.tables import actual_columns, prediction_table
from rfcli.explain.shap_tables import shap_scale, shap_table
from rfcli.io.cells import Block, as_text
from rfcli.io.writing import Append, beside
from rfcli.models.predictor import Predictor
from rfcli.runs.record import Summary
from rfcli.text import listing
from rfcli.words import Message, message

_BLOCK_VALUES = 2_000_000
_PLOTTED_ROWS, _PLOTTED_CELLS = 20_000, 1_000_000
_NAMED_OUTSIDE = 5


class PredictSummary(Summary):
    file: str
    predicted_rows: int
    scored_rows: int
    scorable_rows: int = 0
    """If there are more than were scored, those were drawn at random."""
    familiar_rows: int = 0
    """Those with a target that were not scored, as they or their groups trained the model."""
    outside_rows: int
    trained_rows: int
    shap_scale: str = ""


@dataclass
class _Output:
    """A table of the run that is written as it is made, and sampled for the figures."""

    append: Append
    sample: Reservoir = field(default_factory=lambda: Reservoir(_PLOTTED_ROWS, _PLOTTED_CELLS))

    def add(self, frame: pd.DataFrame) -> None:
        self.append(frame)
        self.sample.add(frame)


@dataclass
class _Pass:
    """One pass of a model over a table."""

    predictor: Predictor
    replay: Replay
    scoreboard: Scoreboard
    jobs: int
    outputs: dict[str, _Output]
    answers: Append | None
    as_probability: bool
    similar: Similar | None
    is_keyed: bool | None = None
    """Whether the first identifier alone tells the rows apart, as far as the first block shows."""
    outside_rows: int = 0
    outside_features: Counter[str] = field(default_factory=Counter)

    def blocks(self) -> Iterator[Block]:
        """Cut so that the results of a block stay small, however many classes there are."""
        schema = self.replay.schema
        per_row = max(len(schema.classes), 1)
        per_row *= len(schema.features) if "shap" in self.outputs else 4
        per_row += len(self.predictor.points)
        for block in self.replay.blocks():
            yield from block.cut(max(1, _BLOCK_VALUES // per_row))

    def predict(self, block: Block) -> None:
        predictor, schema = self.predictor, self.replay.schema
        x, targets = self.replay.encode(block)
        scores = predictor.scores(x, self.jobs)
        bounds = predictor.bounds(x, scores, self.jobs)
        distribution = predictor.distribution(x, self.jobs)
        self.scoreboard.add(block, x, targets, scores, bounds, distribution)
        table = prediction_table(
            schema, scores, predictor.decide(scores), bounds, distribution, predictor.points
        )
        table.insert(0, "row", block.row_numbers)
        if schema.target in block.columns:
            table = beside(table, pd.DataFrame(self._actual(block, targets)), at=2)
        table["outside"] = self._name_outside(predictor.outside(x))
        ids = pd.DataFrame(
            {n: as_text(block.columns[n]).strings() for n in self.replay.identifiers}
        )
        self.outputs["predictions"].add(beside(table, ids, at=1))
        if "shap" in self.outputs:
            self.outputs["shap"].add(shap_table(predictor, x, block.row_numbers, self.jobs))
        if self.similar:
            self.outputs["similar"].append(self.similar.table(x, block.row_numbers, self.jobs))
        if self.answers:
            # A subject or a date that repeats does not say which row is meant.
            if self.is_keyed is None:
                self.is_keyed = not ids.empty and ids.iloc[:, 0].is_unique
            key = ids.iloc[:, :1] if self.is_keyed else beside(table[["row"]], ids)
            self.answers(beside(self._answers(table["prediction"], scores), key, at=0))

    def _answers(self, prediction: pd.Series, scores: Floats) -> pd.DataFrame:
        schema = self.replay.schema
        if not self.as_probability:
            return prediction.to_frame("score" if schema.task.output else str(schema.target))
        if schema.positive is None:
            return pd.DataFrame(scores, columns=list(schema.classes))
        return pd.DataFrame({schema.target: scores[:, schema.positive]})

    def _actual(self, block: Block, targets: Floats) -> dict[str, Any]:
        schema = self.replay.schema
        if not schema.task.has_labels:
            return actual_columns(schema, targets)
        written = as_text(block.columns[str(schema.target)]).strings()
        known = ~np.isnan(targets)
        written[known] = np.array(schema.classes, dtype=object)[targets[known].astype(np.intp)]
        return {"actual": written}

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
    def warnings(self) -> list[Message]:
        if not self.outside_rows:
            return self.replay.warnings
        dated = {n: message("predict.date_part", name=n) for n in self.replay.schema.date_parts}
        features = [dated.get(name, name) for name, _ in self.outside_features.most_common()]
        names, count = listing(features, _NAMED_OUTSIDE), self.outside_rows
        return [*self.replay.warnings, message("predict.outside", count=count, names=names)]


def compute(
    draft: Draft,
    *,
    trained: Result[Any],
    table: Path | pd.DataFrame,
    reading: DataSettings,
    explain: bool = False,
    to: Path | None = None,
    force: bool = False,
    model: str | None = None,
    probability: bool = False,
) -> PredictSummary:
    """`reading` describes the table, as the run's own settings do not. `to` needs a folder."""
    session = draft.session
    predictor = trained.model if model is None else _named_model(session, trained, model)
    own = {"model": predictor.settings.label, "kind": predictor.settings.kind}
    draft.trained = trained.setup.model_copy(update=own)
    assert predictor.schema is not None
    if probability and not predictor.task.predicts_classes:
        raise InputError.of("predict.no_probability", task=predictor.task)
    if probability and to is None:
        raise InputError.of("predict.probability_to")
    scale = shap_scale(predictor) if explain else ""
    similar = Similar.of(session, trained, predictor) if explain else None
    group = [predictor.seen.group] if predictor.seen and predictor.seen.group else []
    replay = Replay.of(predictor.schema, table, reading, "data.sheet", group, session.config.data)
    scoreboard = Scoreboard(predictor, knows_rows=reading.group != NO_GROUP)
    with ExitStack() as files:
        answers = None
        if to is not None:
            assert draft.folder is not None and isinstance(table, Path)
            in_use = [table, *(path for _, path in input_paths(session.config))]
            answers = files.enter_context(answer_writer(to, force, in_use, draft.folder))
        names = ["predictions", "shap"] if explain else ["predictions"]
        names += ["similar"] if similar else []
        outputs = {name: _Output(files.enter_context(draft.stream(name))) for name in names}
        work = _Pass(
            predictor, replay, scoreboard, session.jobs, outputs, answers, probability, similar
        )
        _predict_all(session, work)
    for name, output in outputs.items():
        if output.sample.is_partial:
            draft.tables[f"{name}_sample"] = output.sample.rows
    is_logged = bool(predictor.settings.transform)
    draft.tables |= scoreboard.tables([*session.config.metrics, *["rmsle"] * is_logged])
    file = table.name if isinstance(table, Path) else replay.table.name
    for text in [*scoreboard.warnings(file), *work.warnings]:
        session.warn(text)
    if to is not None and not replay.identifiers:
        session.note(message("predict.numbered", file=to.name))
    return PredictSummary(
        file=file, predicted_rows=outputs["predictions"].sample.seen,
        scored_rows=len(scoreboard.rows),
        scorable_rows=scoreboard.kept.seen - scoreboard.trained_on,
        familiar_rows=scoreboard.trained_on + scoreboard.members, outside_rows=work.outside_rows,
        trained_rows=predictor.rows, shap_scale=scale,
    )  # fmt: skip


def _named_model(session: Session, trained: Result[Any], name: str) -> Predictor:
    if name == BEST and name not in trained.models:
        name = trained.summary.best_model or _chosen_now(session, trained)
    if name not in trained.models:
        raise InputError.of("predict.no_model", name=name, names=", ".join([*trained.models, BEST]))
    return trained.models[name]


def _chosen_now(session: Session, trained: Result[Any]) -> str:
    """Only a search pays for the choice beforehand."""
    if len(trained.models) == 1:
        return trained.setup.model
    if session.dataset.hash != trained.data_hash:
        raise InputError.of("predict.best_data", names=", ".join(trained.models))
    return best_label(session)


def _predict_all(session: Session, work: _Pass) -> None:
    table, rows = work.replay.table, 0
    with session.progress(message("progress.predict")) as progress:
        for block in work.blocks():
            work.predict(block)
            rows += block.rows
            progress(rows, max(rows, table.grid.estimated_rows()))
    if rows == 0:
        raise InputError.of("layout.only_header", source=table.source)
    for text in work.replay.notes(rows):
        session.note(text)
