"""One config being run: its data and fitted models, each made once, for every analysis to share."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from rfcli.config import Config
from rfcli.data.dataset import load_dataset
from rfcli.data.folds import FoldPlan, check_folds
from rfcli.data.names import find_name
from rfcli.data.parts import Dataset
from rfcli.data.sample import Sample
from rfcli.errors import InputError
from rfcli.evaluation.scoring import Scored, cross_validate
from rfcli.explain.refitting import FoldAnswers
from rfcli.metrics.names import applies, headline
from rfcli.models.fits import Fits
from rfcli.models.fitting import Training, train
from rfcli.models.predictor import Predictor
from rfcli.models.settings import ModelSettings
from rfcli.models.storage.file import load
from rfcli.parallel import Progress
from rfcli.runs.folder import RunFolder
from rfcli.runs.record import Joined, SavedModel, Setup, Suspects
from rfcli.tuning.nested import Learner, rows_digest
from rfcli.words import Message, message
from rfcli.workers import shared_map

_LISTED = 100
_FEW_ROWS, _SECONDS_PER_MODEL = 2000, 0.1
_SMALLEST, _LARGEST = 1e-70, 1e70
"""The interval of a squared error rests on the target's fourth power, which must fit in a float."""


@dataclass(frozen=True)
class Reporter:
    """Where a session's messages go while it works. The default is silent."""

    note: Callable[[str], None] = lambda text: None
    warn: Callable[[str], None] = lambda text: None
    progress: Callable[[str], AbstractContextManager[Progress]] = lambda label: nullcontext(
        lambda done, total: None
    )


@dataclass
class Session:
    config: Config
    source_run: RunFolder | None = None
    overridden: bool = False
    """Whether the caller changed the source run's data, split, seed or model."""
    frame: pd.DataFrame | None = None
    """The table, where it was given in place of a file."""
    jobs: int = 1
    reporter: Reporter = field(default_factory=Reporter)
    cluster: str | None = None
    """The address of the Dask scheduler that fits the members of blends."""
    unsplit_rows: int = 0
    """A table of up to so many rows gets no test rows."""
    notes: list[Message] = field(default_factory=list)
    warnings: list[Message] = field(default_factory=list)
    _dataset: Dataset | None = None
    _trainings: dict[str, Training] = field(default_factory=dict)
    _out_of_fold: dict[str, Scored] = field(default_factory=dict)
    _fits: Fits | None = None
    _held_out: dict[str, Scored] = field(default_factory=dict)

    def note(self, text: Message) -> None:
        if text not in self.notes:
            self.notes.append(text)
            self.reporter.note(text)

    def warn(self, text: Message) -> None:
        if text not in self.warnings:
            self.warnings.append(text)
            self.reporter.warn(text)

    def progress(self, label: Message) -> AbstractContextManager[Progress]:
        return self.reporter.progress(label)

    def has_many_rows(self, few: int) -> bool:
        """As far as is known without reading the table."""
        parts = self._dataset.parts.values() if self._dataset else ()
        return sum(len(part.sample) for part in parts) > few

    def explore(self, need_target: bool = False) -> Dataset:
        """The data, which may have no target."""
        data = self.config.data
        lacks_target = data.path and data.target is None and data.task != "anomaly"
        if self._dataset is None or (need_target and lacks_target):
            self._dataset = load_dataset(
                data, self.config.split, need_target, self.frame, self.unsplit_rows
            )
            known = [own.column for own in self._dataset.summaries] + [
                *self._dataset.schema.features
            ]
            for name in self.config.figures.labels:
                find_name(name, known, "figures.labels")
            for text in self._dataset.notes:
                self.note(text)
            for text in self._dataset.warnings:
                self.warn(text)
        return self._dataset

    @cached_property
    def dataset(self) -> Dataset:
        """The data, checked to be fit to learn from."""
        dataset = self.explore(need_target=True)
        _check_target_size(dataset)
        if self.config.split.folds:
            check_folds(dataset.train, self.config.split.folds)
        split, is_timed = self.config.split, dataset.train.time is not None
        is_fixed = not split.folds and (dataset.has_test_table or not split.shuffle)
        if split.repeats > 1 and (is_timed or is_fixed):
            raise InputError.of("splitting.no_repeats")
        return dataset

    def setup(self, held_out: Sequence[Scored] = ()) -> Setup:
        """`held_out` is what scored each model, the main one first."""
        config, dataset = self.config, self.explore()
        schema, train, data = dataset.schema, dataset.train, config.data
        return Setup(
            name=config.name,
            source=data.path.name if data.path else data.generator or "rectangle",
            task=train.task,
            target=schema.target,
            classes=list(train.classes),
            positive=schema.positive_label,
            features=len(schema.features),
            train_rows=len(train),
            test_rows=len(dataset.test or ()),
            model=config.model.label,
            kind=config.model.kind,
            trees=config.model.trees,
            auto_features=train.task.max_features,
            leading_metric=self.metric,
            left_out=dataset.left_out,
            date_parts=list(schema.date_parts),
            group=dataset.group,
            copies=dataset.copies,
            joins=[Joined(**join) for join in dataset.joins],
            missing={name: list(codes) for name, codes in schema.cleaning.missing[:_LISTED]},
            suspects=Suspects(**dataset.suspects),
            notes=list(self.notes),
            split=held_out[0].split if held_out else None,
            held_out={part.model: part.split for part in held_out},
        )

    @property
    def fits(self) -> Fits:
        """On the training rows, so that no trees are grown twice."""
        self._fits = self._fits or self.fits_on(self.dataset.train)
        self._fits.cluster = self.cluster
        return self._fits

    def fits_on(self, rows: Sample) -> Fits:
        return Fits(rows, self.config.seed, self.jobs, self.cluster, self.dataset.train)

    def training(self, settings: ModelSettings) -> Training:
        """The model fitted on the training rows."""
        if (key := settings.model_dump_json()) not in self._trainings:
            model = self._saved_model(settings)
            with self.progress(message("progress.fit", model=settings.label)) as progress:
                self._trainings[key] = train(
                    settings, self.dataset.train, seed=self.config.seed, jobs=self.jobs,
                    schema=self.dataset.schema, progress=progress, model=model, fits=self.fits,
                )  # fmt: skip
        return self._trainings[key]

    @property
    def metric(self) -> str:
        """The metric that leads: the one that the config tunes for, or else the data's own."""
        asked, sample = self.config.sweep.metric, self.explore().train
        return asked if applies(asked, sample.task) else headline(sample.task, sample.class_sizes())

    def is_tuned(self, settings: ModelSettings) -> bool:
        return settings == self.config.model and bool(self.config.tunings)

    def has_fair_test_rows(self, settings: ModelSettings) -> bool:
        """Whether there are test rows, and none of them had a say in these settings."""
        rows = rows_digest(self.dataset.train)
        tunings = self.config.tunings if self.is_tuned(settings) else ()
        return self.dataset.test is not None and all(tuning.rows == rows for tuning in tunings)

    def learner(self, settings: ModelSettings) -> Learner:
        if not self.is_tuned(settings):
            return Learner(settings, (), self.config.seed)
        self.note(message("fit.chosen_again"))
        return Learner(settings, self.config.tunings, self.config.seed)

    def learn(self, settings: ModelSettings, rows: Sample) -> Predictor:
        return self.learner(settings)(rows, self.jobs).predictor

    @property
    def is_resampled(self) -> bool:
        """Whether every model is judged by refitting it, and not by one split or by its bags."""
        split, dataset, choice = self.config.split, self.dataset, self.config.feature_choice
        if choice and (dataset.test is None or choice.rows != rows_digest(dataset.train)):
            return True
        return bool(split.folds or split.repeats > 1) and not dataset.has_test_table

    def held_out(self, settings: ModelSettings) -> Scored:
        """The most direct honest evidence there is: test rows, folds, or out-of-bag rows."""
        key = settings.model_dump_json()
        if key not in self._held_out:
            self._held_out[key] = self._score(settings)
        return self._held_out[key]

    def out_of_bag(self, settings: ModelSettings) -> Scored | None:
        """None where these are the rows that chose the settings or the features."""
        if self.is_tuned(settings) or self.config.feature_choice:
            return None
        return Scored.out_of_bag(settings.label, self.training(settings), self.dataset.train)

    def on_test_rows(self, settings: ModelSettings) -> Scored:
        dataset, predictor = self.dataset, self.training(settings).predictor
        assert dataset.test is not None
        if not self.has_fair_test_rows(settings):
            predictor = self.learn(settings, dataset.train)
        return Scored.of(settings.label, "test", predictor, dataset.test, self.jobs)

    def _score(self, settings: ModelSettings) -> Scored:
        label, dataset, predictor = settings.label, self.dataset, self.training(settings).predictor
        if self.is_resampled:
            return self.out_of_fold(settings)
        if dataset.test is not None:
            return self.on_test_rows(settings)
        if not dataset.train.task.is_supervised:
            return Scored.of(label, "train", predictor, dataset.train, self.jobs)
        scored = self.out_of_bag(settings)
        if scored is not None and scored.answered.any():
            return scored
        self.note(message("fit.by_folds", model=label))
        return self.out_of_fold(settings)

    def out_of_fold(self, settings: ModelSettings) -> Scored:
        self.cross_validate([settings])
        return self._out_of_fold[settings.model_dump_json()]

    def cross_validate(self, models: Sequence[ModelSettings]) -> None:
        """Have `out_of_fold` ready for models that share their fits in each fold."""
        due = {key: m for m in models if (key := m.model_dump_json()) not in self._out_of_fold}
        if not due:
            return

        sample, plans = self._resampling()
        choice = self.config.feature_choice
        wide = self._with_every_feature(sample, choice.among) if choice else sample

        answer = FoldAnswers(
            [self.learner(model) for model in due.values()], self.dataset.train, self.jobs,
            self.cluster, None if wide is sample else self.learner(self.config.model),
        )  # fmt: skip
        each: Any = map
        # A small table's fits are too short to share, so each core takes whole folds.
        if len(wide) <= _FEW_ROWS and not (self.cluster or plans[0].test):
            seconds = len(due) * len(plans) * _SECONDS_PER_MODEL
            answer = replace(answer, jobs=1)
            each = partial(shared_map, jobs=self.jobs, seconds=seconds)
        label = next(iter(due.values())).label
        with self.progress(message("progress.folds", model=label)) as progress:
            scored = cross_validate(answer, wide, plans, progress, each)
        self._out_of_fold |= zip(due, scored, strict=True)

    def _resampling(self) -> tuple[Sample, list[FoldPlan]]:
        split, dataset = self.config.split, self.dataset
        sample, plan = dataset.train, FoldPlan.of(split)
        if dataset.test is not None and not dataset.has_test_table:
            sample = dataset.all_labelled()[1]
            plan = (
                replace(plan, test=len(dataset.test) / len(sample)) if split.repeats > 1 else plan
            )
        return sample, plan.repeated(split.repeats)

    def _with_every_feature(self, sample: Sample, among: tuple[str, ...]) -> Sample:
        """The same rows as they were before the features were chosen, to choose them again."""
        self.note(message("fit.features_again"))
        data = self.config.data.model_copy(update={"use": among})
        wide = load_dataset(data, self.config.split, True, self.frame).all_labelled()[1]
        assert wide.row is not None and sample.row is not None
        x = wide.x[pd.Index(wide.row).drop_duplicates().get_indexer(pd.Index(sample.row))]
        return replace(sample, x=x, levels=wide.levels)

    def _saved_model(self, settings: ModelSettings) -> Any:
        """The source run's model, if fitting again would give that very model."""
        path = self.source_run and self.source_run.model_path
        is_main = settings == self.config.model
        # Another library's forest is saved without its bags, and a blend without its idle members.
        kind = settings.traits
        is_partial = kind.blends or (kind.averages and not kind.is_forest)
        if not path or not is_main or self.overridden or is_partial:
            return None
        run, task = RunFolder.open(path.parent), self.dataset.train.task
        stored = run.summary(SavedModel)
        if run.info.get("data_hash") != self.dataset.hash:
            self.warn(message("fit.data_changed"))
        elif stored.refit:
            self.note(message("fit.saw_test"))
        elif settings.max_features == "auto" and run.setup.auto_features != task.max_features:
            self.note(message("fit.auto_changed"))
        elif (
            stored.fingerprint == self.config.fingerprint()
            and (saved := load(path)).settings == settings
        ):
            self.note(message("fit.saved"))
            return saved.model
        return None


def _check_target_size(dataset: Dataset) -> None:
    if dataset.train.task.has_labels:
        return
    parts = [part for part in (dataset.train, dataset.test) if part is not None]
    size = max(np.abs(part.y).max(initial=0) for part in parts)
    if size and not _SMALLEST <= size <= _LARGEST:
        raise InputError.of(
            "target.size", name=dataset.schema.target, size=size, low=_SMALLEST, high=_LARGEST
        )
