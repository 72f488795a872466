"""`rf train`: fit the model and those compared with it, score them all, and save the main one."""

from dataclasses import replace

import pandas as pd

from rfcli.commands.facts import add_shared_facts
from rfcli.commands.illustrations import write_illustrations
from rfcli.commands.job import Job
from rfcli.commands.result import Result
from rfcli.commands.train_summary import summarise
from rfcli.commands.train_tables import write_model_tables, write_predictions
from rfcli.evaluation.curves import curve_table, reliability_table
from rfcli.evaluation.scoring import Scored, baselines
from rfcli.evaluation.tables import class_table, comparison_table, confusion_table, metrics_table
from rfcli.metrics.names import check_metric
from rfcli.models.fitting import Training, check_task, train
from rfcli.models.predictor import Predictor
from rfcli.models.settings import ModelSettings
from rfcli.models.storage import save
from rfcli.runs.folder import MODEL, RunFolder


def run(job: Job, folder: RunFolder, refit: bool = False) -> Result:
    _check_before_fitting(job)
    models = job.config.models
    trainings = {settings.label: _fit(job, folder, settings) for settings in models}
    held_out = [job.held_out(settings) for settings in models]
    main = trainings[job.config.model.label].predictor

    tables = _score_tables(job, held_out)
    for name, frame in tables.items():
        folder.write_table(name, frame)
    tables |= write_predictions(job, folder, main, held_out[0])
    write_model_tables(folder, trainings)
    write_illustrations(job, folder, trainings)

    is_refitted = refit and job.dataset.test is not None
    saved = _to_save(job, main, is_refitted)
    save(saved, folder.file(MODEL))
    _add_facts(job, folder, held_out, main, tables["metrics"])
    folder.facts["refit"] = is_refitted
    add_shared_facts(job, folder)
    result = summarise(folder.facts, tables, {k: t.seconds for k, t in trainings.items()})
    if refit:
        result.lines.append(f"The saved model was fitted on all {saved.rows:,} labelled rows.")
    return result


def _check_before_fitting(job: Job) -> None:
    sample = job.dataset.train
    for name in job.config.metrics:
        check_metric(name, sample.task, "metrics")
    for settings in job.config.models:
        check_task(settings, sample)


def _fit(job: Job, folder: RunFolder, settings: ModelSettings) -> Training:
    training = job.training(settings)
    folder.log(f"fitted {settings.label} in {training.seconds:.3f} s")
    for text in training.notes:
        job.note(text if settings == job.config.model else f"{settings.label}: {text}")
    return training


def _score_tables(job: Job, held_out: list[Scored]) -> dict[str, pd.DataFrame]:
    train_rows, extra = job.dataset.train, (*job.config.metrics, job.metric)
    main, *others = held_out
    scored = [
        part
        for settings, known in zip(job.config.models, held_out, strict=True)
        for part in _on_every_split(job, settings, known)
    ]
    guesses = baselines(train_rows, scored)
    others += [guess for guess in guesses if guess.split == main.split]
    tables = {"metrics": metrics_table([*scored, *guesses], extra)}
    if others:
        tables["comparison"] = comparison_table(main, others, extra)
    if train_rows.task != "regression":
        tables["curves"] = curve_table(held_out)
    if train_rows.task == "classification":
        tables["class_metrics"] = class_table(part for part in scored if part.split != "train")
        tables["confusion_matrix"] = confusion_table(main)
        tables["reliability"] = reliability_table(held_out)
    return {name: frame for name, frame in tables.items() if len(frame) or name == "metrics"}


def _on_every_split(job: Job, settings: ModelSettings, held_out: Scored) -> list[Scored]:
    if held_out.split == "train":
        return [held_out]
    training, sample = job.training(settings), job.dataset.train
    parts = [
        Scored.of(settings.label, "train", training.predictor, sample, job.jobs),
        job.out_of_bag(settings),
        job.out_of_fold(settings) if job.config.split.folds and held_out.split != "cv" else None,
        held_out,
    ]
    return list({part.split: part for part in parts if part is not None}.values())


def _to_save(job: Job, predictor: Predictor, refit: bool) -> Predictor:
    config, sample = job.config, job.dataset.train
    if refit:
        schema, sample = job.dataset.all_labelled()
        with job.progress("Refitting on all rows") as progress:
            predictor = train(
                config.model, sample, seed=config.seed, jobs=job.jobs,
                schema=schema, progress=progress,
            ).predictor  # fmt: skip
    if sample.task == "anomaly":  # Its labels never reach the model.
        return predictor
    return replace(predictor, seen=job.dataset.seen(sample))


def _add_facts(
    job: Job, folder: RunFolder, held_out: list[Scored], main: Predictor, metrics: pd.DataFrame
) -> None:
    config, first = job.config, held_out[0]
    lead = metrics[
        (metrics["model"] == first.model)
        & (metrics["split"] == first.split)
        & (metrics["metric"] == job.metric)
    ]
    folder.facts.update(
        model=first.model,
        task=main.task,
        split=first.split,
        held_out={part.model: part.split for part in held_out},
        headline=lead[["split", "metric", "value"]].iloc[0].to_dict() if len(lead) else None,
        settings={settings.label: settings.model_dump(mode="json") for settings in config.models},
        threshold=main.threshold,
        interval=config.model.interval,
        calibration=config.model.calibration,
        folds=config.split.folds,
        fingerprint=config.fingerprint(),
    )
