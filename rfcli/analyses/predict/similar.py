"""The training rows that weigh most in each new row's prediction."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rfcli.analyses.result import Result
from rfcli.analyses.session import Session
from rfcli.arrays import Floats, Ints
from rfcli.errors import InputError
from rfcli.evaluation.tables import actual_columns
from rfcli.io.writing import beside
from rfcli.models.ensemble import Ensemble
from rfcli.models.neighbours import Neighbours
from rfcli.models.predictor import Predictor
from rfcli.words import message

SIMILAR_ROWS = 5


@dataclass(frozen=True)
class Similar:
    forest: Ensemble
    neighbours: Neighbours
    described: pd.DataFrame
    """Each training row's number, identifiers and target."""

    @classmethod
    def of(cls, session: Session, trained: Result[Any], predictor: Predictor) -> "Similar | None":
        """A model file holds no training rows, so they are read again."""
        forest = predictor.model
        if not (predictor.settings.traits.is_forest and isinstance(forest, Ensemble)):
            return None
        if forest.bags is None:
            return None
        try:
            dataset = Session(trained.config, frame=session.frame).dataset
        except InputError:
            dataset = None
        if dataset is None or dataset.hash != trained.data_hash:
            session.note(message("neighbours.no_table"))
            return None
        parts, sample = [dataset.train], dataset.train
        if dataset.test is not None and predictor.rows > len(sample):
            parts, sample = [dataset.train, dataset.test], dataset.all_labelled()[1]
        ids = pd.concat(map(dataset.ids, parts), ignore_index=True)
        own = {"training_row": sample.row, **actual_columns(dataset.schema, sample.truth)}
        places = np.arange(len(sample))
        neighbours = Neighbours.of(forest, sample.x, places, sample.weight, session.jobs)
        return cls(forest, neighbours, beside(pd.DataFrame(own), ids, at=1))

    def table(self, x: Floats, row: Ints, jobs: int) -> pd.DataFrame:
        place, weight = self.neighbours.heaviest(self.forest, x, SIMILAR_ROWS, jobs)
        own, rank = np.nonzero(~np.isnan(place))
        found = pd.DataFrame({"row": row[own], "rank": rank + 1, "weight": weight[own, rank]})
        return beside(
            found, self.described.take(place[own, rank].astype(int)).reset_index(drop=True)
        )
