"""A fitted model with all that it needs to answer for new rows. This is what a model file holds."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from rfcli.arrays import Array, Bools, Floats
from rfcli.data.schema import Schema
from rfcli.data.seen import SeenRows
from rfcli.errors import InputError
from rfcli.models.calibration import Calibrator
from rfcli.models.ensemble import Ensemble
from rfcli.models.intervals import Widths
from rfcli.models.linear import Linear
from rfcli.models.model import Model
from rfcli.models.settings import ModelSettings
from rfcli.models.stacking import Stack, input_names
from rfcli.models.threshold import decide
from rfcli.parallel import usable_cores

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Predictor:
    settings: ModelSettings
    model: Model
    schema: Schema | None
    """None for a model that was fitted on bare arrays, and is never saved."""
    task: str
    positive: int | None
    rows: int
    """How many rows trained it."""
    low: Floats
    """(features,) With `high`, the training range."""
    high: Floats
    calibrator: Calibrator | None = None
    threshold: float | None = None
    widths: Widths | None = None
    seen: SeenRows | None = None
    """Only in a model that is saved, from format 2 on."""

    def scores(self, x: Floats, jobs: int = 1) -> Floats:
        """(rows, outputs) Calibrated probabilities, or one column of values or anomaly scores."""
        scores = self.model.predict(x, jobs)
        return self.calibrator(scores) if self.calibrator else scores

    def decide(self, scores: Floats) -> Array:
        return decide(self.task, scores, self.positive, self.threshold)

    def bounds(self, x: Floats, scores: Floats, jobs: int = 1) -> tuple[Floats, Floats] | None:
        """The prediction interval of each row, if the model has intervals."""
        return self.widths.bounds(x, scores[:, 0], jobs) if self.widths else None

    def outside(self, x: Floats) -> Bools:
        """(rows, features) Which numbers lie beyond any that were seen in training."""
        return (x < self.low) | (x > self.high)

    def predict(self, frame: "pd.DataFrame") -> Array:
        """Labels as the training table wrote them, or values or anomaly scores."""
        decisions = self.decide(self._scores_of(frame))
        if self.task != "classification":
            return decisions
        return np.array(self._schema.classes, dtype=object)[decisions]

    def predict_proba(self, frame: "pd.DataFrame") -> Floats:
        """(rows, classes) In the order of `schema.classes`."""
        if self.task != "classification":
            raise InputError(f"A model for {self.task} has no class probabilities; use predict.")
        return self._scores_of(frame)

    def coefficients(self) -> list[dict[str, Any]]:
        """A row per output and term of a linear model or of a stack's head; else none."""
        schema = self._schema
        outputs = schema.classes or (schema.target or "",)
        if isinstance(self.model, Linear):
            return self.model.table(schema.features, schema.level_names, outputs, self.positive)
        if isinstance(self.model, Stack):
            inputs = input_names(self.settings, schema.classes)
            return self.model.head.table(inputs, (), outputs, self.positive)
        return []

    def validate(self) -> None:
        """Check that parts read from a file fit together, and then try them on a few rows."""
        schema, features = self._schema, len(self._schema.features)
        model = self.model
        if not isinstance(model, Ensemble | Linear | Stack):
            raise InputError("it holds no model")
        model.validate(features)
        bags = model.bags if isinstance(model, Ensemble) else None
        if self.widths:
            self.widths.errors.validate(features)
        x = np.repeat([[0.0], [1.0], [np.nan]], features, axis=1)
        scores = self.scores(x)
        answers = (self.decide(scores), *(self.bounds(x, scores) or ()))
        if not (
            self.task == schema.task
            and (bags is None or bags.rows == self.rows)
            and self.positive in (None, 0, 1)
            and (self.seen is None or self.seen.is_valid)
            and self.low.shape == self.high.shape == (features,)
            and scores.shape == (3, len(schema.classes) if self.task == "classification" else 1)
            and all(answer.shape == (3,) for answer in answers)
        ):
            raise InputError("the model does not match the columns it was trained on")

    @property
    def _schema(self) -> Schema:
        assert self.schema is not None, "fitted on bare arrays"
        return self.schema

    def _scores_of(self, frame: "pd.DataFrame") -> Floats:
        return self.scores(self._schema.encode(frame), usable_cores())
