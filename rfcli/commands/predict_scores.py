"""Scoring those rows of a new table that have a target."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from rfcli.arrays import Floats
from rfcli.commands.result import Table
from rfcli.data.reservoir import Reservoir
from rfcli.data.rows import in_known_group
from rfcli.data.targets import as_y
from rfcli.evaluation.curves import curve_table
from rfcli.evaluation.scoring import Scored
from rfcli.evaluation.tables import class_table, confusion_table, metrics_table
from rfcli.io.cells import Block
from rfcli.models.predictor import Predictor
from rfcli.runs.folder import RunFolder
from rfcli.text import counted

# Ranking metrics need all their rows at once, so past these sizes a random sample is scored.
_MOST_ROWS, _MOST_VALUES = 250_000, 5_000_000


class Scoreboard:
    def __init__(self, predictor: Predictor, knows_rows: bool) -> None:
        self.predictor = predictor
        self.kept = Reservoir(_MOST_ROWS, _MOST_VALUES)
        """Columns: whether training had such features, the target, the scores, and any bounds."""
        self.seen = predictor.seen if knows_rows else None
        self.matches = self.members = 0

    def add(
        self,
        block: Block,
        x: Floats,
        targets: Floats,
        scores: Floats,
        bounds: tuple[Floats, Floats] | None,
    ) -> None:
        scored, matches = ~np.isnan(targets), np.zeros(len(x), bool)
        if self.seen and scored.any():
            members = in_known_group(self.seen, block) & scored
            self.members, scored = self.members + int(members.sum()), scored & ~members
            matches = self.seen.matches(x) & scored
        self.matches += int(matches.sum())
        values = np.column_stack([matches, targets, scores, *(bounds or ())])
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

    def write(self, folder: RunFolder, extra_metrics: Sequence[str]) -> list[Table]:
        """Save the scores in the run, and return the table to show, if any row had a target."""
        if not len(self.rows):
            return []
        scored = self._scored()
        tables = {"metrics": metrics_table([scored], extra_metrics)}
        if scored.sample.task != "regression":
            tables["curves"] = curve_table([scored])
        if scored.sample.task == "classification":
            tables["class_metrics"] = class_table([scored])
            tables["confusion_matrix"] = confusion_table(scored)
        for name, frame in tables.items():
            if len(frame):
                folder.write_table(name, frame)
        rows = f"the {counted(self.kept.seen - self.trained_on, 'row')} with a target"
        rows += " that are new to the model" if self.trained_on or self.members else ""
        if self.kept.is_partial:
            rows = f"a random {len(scored.sample):,} of {rows}"
        shown = tables["metrics"].drop(columns=["model", "split"])
        return [Table("Scores", shown, f"On {rows}, with 95% intervals.")] if len(shown) else []

    def _scored(self) -> Scored:
        predictor, values = self.predictor, self.rows
        schema = predictor.schema
        assert schema is not None
        targets, scores, bounds = values[:, 0], values[:, 1:], None
        if predictor.widths is not None:
            scores, bounds = scores[:, :-2], (scores[:, -2], scores[:, -1])
        sample = schema.sample(values[:, :0], as_y(schema, targets))
        label = predictor.settings.label
        return Scored(label, "test", sample, scores, predictor.decide(scores), bounds)
