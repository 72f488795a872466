"""The tables of `rf train` that are not scores: predictions, anomalies and what a model holds."""

import pandas as pd

from rfcli.commands.job import Job
from rfcli.evaluation.scoring import Scored
from rfcli.evaluation.tables import as_written, prediction_table
from rfcli.io.writing import beside
from rfcli.models.fitting import Training
from rfcli.models.predictor import Predictor
from rfcli.runs.folder import RunFolder

LISTED_ANOMALIES = 100


def write_predictions(
    job: Job, folder: RunFolder, predictor: Predictor, held_out: Scored
) -> dict[str, pd.DataFrame]:
    """Held-out and unlabelled rows; in a search for anomalies, every row."""
    dataset, label = job.dataset, held_out.model
    parts = [held_out]
    if predictor.task == "anomaly" and held_out.split == "test":
        parts.insert(0, Scored.of(label, "train", predictor, dataset.train, job.jobs))
    frames = [_rows(job, part, labelled=dataset.schema.target is not None) for part in parts]
    if dataset.unlabelled is not None:
        parts.append(Scored.of(label, "test", predictor, dataset.unlabelled, job.jobs))
        frames.append(_rows(job, parts[-1], labelled=False))
    table = pd.concat(frames, ignore_index=True)
    tables = {"predictions": table.sort_values(["split", "row"], kind="stable")}
    if predictor.task == "anomaly":
        tables["anomalies"] = _most_unusual(job, parts)
    for name, frame in tables.items():
        folder.write_table(name, frame)
    return tables


def _rows(job: Job, scored: Scored, labelled: bool) -> pd.DataFrame:
    schema, sample = job.dataset.schema, scored.sample
    table = prediction_table(schema, scored.scores, scored.predicted, scored.bounds)
    table.insert(0, "row", sample.row)
    table.insert(2, "split", scored.split)
    if labelled:
        table.insert(3, "actual", as_written(schema, sample.y))
    return beside(table, job.dataset.ids(sample), at=1)[scored.answered]


def _most_unusual(job: Job, parts: list[Scored]) -> pd.DataFrame:
    frames = []
    for part in parts:
        top = (-part.scores[:, 0]).argsort(kind="stable")[:LISTED_ANOMALIES]
        rows = job.dataset.frame(part.sample).iloc[top]
        frames.append(beside(rows.iloc[:, :1].assign(score=part.scores[top, 0]), rows.iloc[:, 1:]))
    table = pd.concat(frames, ignore_index=True)
    return table.sort_values("score", ascending=False, kind="stable").head(LISTED_ANOMALIES)


def write_model_tables(folder: RunFolder, trainings: dict[str, Training]) -> None:
    mdi, coefficients = [], []
    for label, training in trainings.items():
        predictor = training.predictor
        coefficients += [{"model": label, **term} for term in predictor.coefficients()]
        if hasattr(predictor.model, "mdi") and predictor.schema and predictor.task != "anomaly":
            shares = zip(predictor.schema.features, predictor.model.mdi(), strict=True)
            mdi += [{"model": label, "feature": name, "value": share} for name, share in shares]
    for name, rows in (("mdi", mdi), ("coefficients", coefficients)):
        if rows:
            folder.write_table(name, pd.DataFrame(rows))
