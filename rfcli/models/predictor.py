"""A fitted model with all that it needs to answer for new rows. This is what a model file holds."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from rfcli.arrays import Array, Bools, Floats
from rfcli.data.schema import Schema
from rfcli.data.seen import SeenRows
from rfcli.errors import InputError
from rfcli.models.distributions.distribution import Distribution
from rfcli.models.ensemble import Ensemble
from rfcli.models.model import HasCoefficients, Model
from rfcli.models.neighbours import Neighbours
from rfcli.models.postprocess.calibration import Calibrator
from rfcli.models.postprocess.intervals import Widths
from rfcli.models.settings import ModelSettings
from rfcli.parallel import usable_cores
from rfcli.task import Task

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Predictor:
    settings: ModelSettings
    model: Model
    schema: Schema | None
    """None for a model that was fitted on bare arrays, and is never saved."""
    task: Task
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
    neighbours: Neighbours | None = None
    points: tuple[float, ...] = ()
    """Where `distribution` is given: the levels of the quantiles, or for survival the times."""

    def scores(self, x: Floats, jobs: int = 1) -> Floats:
        """(rows, outputs) Calibrated probabilities, or one column of values or anomaly scores."""
        scores = self.model.predict(x, jobs)
        return self.calibrator(scores) if self.calibrator else scores

    def decide(self, scores: Floats) -> Array:
        return self.task.decide(scores, self.positive, self.threshold)

    def bounds(self, x: Floats, scores: Floats, jobs: int = 1) -> tuple[Floats, Floats] | None:
        """The prediction interval of each row, if the model has intervals."""
        return self.widths.bounds(x, scores[:, 0], jobs) if self.widths else None

    def distribution(self, x: Floats, jobs: int = 1, out_of_bag: bool = False) -> Floats | None:
        """(rows, points) Each row's quantiles or survival curve, if the model has any."""
        if self.neighbours is None:
            return None
        assert isinstance(self.model, Ensemble)
        recipe = Distribution.of(self.task).recipe(self.neighbours.values, self.points)
        return self.neighbours.answers(recipe, len(self.points), self.model, x, jobs, out_of_bag)

    def outside(self, x: Floats) -> Bools:
        """(rows, features) Which numbers lie beyond any that were seen in training."""
        return (x < self.low) | (x > self.high)

    def predict(self, frame: "pd.DataFrame") -> Array:
        """Labels as the training table wrote them, or values or anomaly scores."""
        decisions = self.decide(self._scores_of(frame))
        if not self.task.predicts_classes:
            return decisions
        return np.array(self._schema.classes, dtype=object)[decisions]

    def predict_proba(self, frame: "pd.DataFrame") -> Floats:
        """(rows, classes) In the order of `schema.classes`."""
        if not self.task.predicts_classes:
            raise InputError.of("fit.no_probabilities", task=self.task)
        return self._scores_of(frame)

    def predict_distribution(self, frame: "pd.DataFrame") -> Floats:
        """(rows, points) The quantiles of `model.quantiles`, or the survival curves."""
        found = self.distribution(self._schema.encode(frame), usable_cores())
        if found is None:
            raise InputError.of("neighbours.no_distribution")
        return found

    def coefficients(self) -> list[dict[str, Any]]:
        """A row per output and term of a linear model or of a stack's head; else none."""
        if not isinstance(self.model, HasCoefficients):
            return []
        return self.model.coefficient_rows(self._schema, self.settings)

    @property
    def _schema(self) -> Schema:
        assert self.schema is not None, "fitted on bare arrays"
        return self.schema

    def _scores_of(self, frame: "pd.DataFrame") -> Floats:
        return self.scores(self._schema.encode(frame), usable_cores())
