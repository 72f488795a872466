"""Scoring those rows of a new table that have a target, in bounded memory."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from rfcli.arrays import Floats
from rfcli.data.rows import in_known_group
from rfcli.data.targets import as_y
from rfcli.evaluation.scoring import Scored
from rfcli.evaluation.tables import (
    class_table,
    confusion_table,
    curve_table,
    distribution_tables,
    metrics_table,
)
from rfcli.io.cells import Block
from rfcli.models.predictor import Predictor
from rfcli.randomness import stream
from rfcli.words import Message, message

# Ranking metrics need all their rows at once, so past these sizes a random sample is scored.
_MOST_ROWS, _MOST_VALUES = 250_000, 5_000_000


class Scoreboard:
    def __init__(self, predictor: Predictor, knows_rows: bool) -> None:
        self.predictor = predictor
        self.kept = Reservoir(_MOST_ROWS, _MOST_VALUES)
        """Columns: whether training had such features, the target, the scores, any bounds,
        and any distribution."""
        self.seen = predictor.seen if knows_rows else None
        self.matches = self.members = 0

    def add(
        self,
        block: Block,
        x: Floats,
        targets: Floats,
        scores: Floats,
        bounds: tuple[Floats, Floats] | None,
        distribution: Floats | None = None,
    ) -> None:
        scored, matches = ~np.isnan(targets), np.zeros(len(x), bool)
        if self.seen and scored.any():
            members = in_known_group(self.seen, block) & scored
            self.members, scored = self.members + int(members.sum()), scored & ~members
            matches = self.seen.matches(x) & scored
        self.matches += int(matches.sum())
        more = [*(bounds or ()), *([] if distribution is None else [distribution])]
        values = np.column_stack([matches, targets, scores, *more])
        self.kept.add(pd.DataFrame(values[scored]))

    @property
    def trained_on(self) -> int:
        """How many of the rows are taken for training rows."""
        are_copies = self.seen and self.seen.are_copies(self.matches, self.kept.seen)
        return self.matches if are_copies else 0

    @property
    def rows(self) -> Floats:
        """The rows to score."""
        values = self.kept.rows.to_numpy()
        return values[values[:, 0] == 0 if self.trained_on else slice(None), 1:]

    def warnings(self, table: str) -> list[Message]:
        if self.predictor.seen:
            return self.predictor.seen.not_scored(self.trained_on, self.members, table)
        is_scored = self.predictor.task.is_supervised and self.kept.seen
        return [message("predict.old_model")] if is_scored else []

    def tables(self, extra_metrics: Sequence[str]) -> dict[str, pd.DataFrame]:
        if not len(self.rows):
            return {}
        scored = self._scored()
        tables = {"metrics": metrics_table([scored], extra_metrics)} | distribution_tables(scored)
        if scored.sample.task.has_labels:
            tables["curves"] = curve_table([scored])
        if scored.sample.task.predicts_classes:
            tables["class_metrics"] = class_table([scored])
            tables["confusion_matrix"] = confusion_table(scored)
        return {name: table for name, table in tables.items() if len(table)}

    def _scored(self) -> Scored:
        predictor, values = self.predictor, self.rows
        schema = predictor.schema
        assert schema is not None
        targets, scores, bounds = values[:, 0], values[:, 1:], None
        distribution = None
        if count := len(predictor.points):
            scores, distribution = scores[:, :-count], scores[:, -count:]
        if predictor.widths is not None:
            scores, bounds = scores[:, :-2], (scores[:, -2], scores[:, -1])
        sample = schema.sample(values[:, :0], as_y(schema, targets))
        label = predictor.settings.label
        return Scored(
            label,
            "test",
            sample,
            scores,
            predictor.decide(scores),
            bounds,
            distribution=distribution,
            points=predictor.points,
        )


class Reservoir:
    """Gives each row a random lot and keeps the rows with the lowest, in their order."""

    def __init__(self, rows: int, cells: int) -> None:
        self.seen = 0
        self.rows = pd.DataFrame()
        self._limits = rows, cells
        self._lots = stream(0, "reservoir")

    @property
    def is_partial(self) -> bool:
        return self.seen > len(self.rows)

    def add(self, frame: pd.DataFrame) -> None:
        frame = frame.set_axis(self._lots.random(len(frame)))
        self.rows = pd.concat([self.rows, frame]) if self.seen else frame
        self.seen += len(frame)
        size = min(self._limits[0], max(1, self._limits[1] // frame.shape[1]))
        if len(self.rows) > size:
            lots = self.rows.index
            self.rows = self.rows[lots <= lots.sort_values()[size - 1]]
