"""One config being run: its data and fitted models, each made once, and a voice for the user."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

from rfcli.commands.target_size import check_target_size
from rfcli.config import Config
from rfcli.data.dataset import load_dataset
from rfcli.data.folds import FoldPlan, check_folds
from rfcli.data.parts import Dataset
from rfcli.data.sample import Sample
from rfcli.evaluation.crossvalidation import cross_validate
from rfcli.evaluation.scoring import Scored
from rfcli.evaluation.tuning import choose_again, rows_digest
from rfcli.metrics.names import applies, headline
from rfcli.models.fitting import Training, train
from rfcli.models.forest import auto_rule
from rfcli.models.predictor import Predictor
from rfcli.models.settings import FINISHING_KEYS, FOREST_KINDS, ModelSettings
from rfcli.models.storage import load
from rfcli.parallel import Progress
from rfcli.results.study import auto_features
from rfcli.runs.folder import RunFolder


@dataclass(frozen=True)
class Voice:
    """Where a job's messages go while it works. The default is silent."""

    note: Callable[[str], None] = lambda text: None
    warn: Callable[[str], None] = lambda text: None
    progress: Callable[[str], AbstractContextManager[Progress]] = lambda label: nullcontext(
        lambda done, total: None
    )


@dataclass
class Job:
    config: Config
    source_run: RunFolder | None = None
    overridden: bool = False
    """Whether the command line changed the source run's data, split, seed or model."""

    jobs: int = 1
    figures: bool = True
    needs_target: bool = True
    findable: bool = False
    """Whether a run that `--out` sends elsewhere may become `latest`. A scratch run may not."""
    voice: Voice = field(default_factory=Voice)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    folders: list[RunFolder] = field(default_factory=list)
    """The runs being written, which record the data's hash as soon as it is known."""
    _trainings: dict[tuple[str, int], Training] = field(default_factory=dict)
    _held_out: dict[str, Scored] = field(default_factory=dict)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)
            self.voice.note(text)

    def warn(self, text: str) -> None:
        if text not in self.warnings:
            self.warnings.append(text)
            self.voice.warn(text)

    def progress(self, label: str) -> AbstractContextManager[Progress]:
        return self.voice.progress(label)

    @property
    def has_dataset(self) -> bool:
        return "dataset" in self.__dict__

    @cached_property
    def dataset(self) -> Dataset:

        dataset = load_dataset(self.config.data, self.config.split, self.needs_target)
        if self.needs_target:
            check_target_size(dataset)
            if self.config.split.folds:
                check_folds(dataset.train, self.config.split.folds)
        for text in dataset.notes:
            self.note(text)
        for text in dataset.warnings:
            self.warn(text)
        for folder in self.folders:
            folder.info["data_hash"] = dataset.hash
            folder.save_info()
        return dataset

    def training(self, settings: ModelSettings, seed: int | None = None) -> Training:
        """The model fitted on the training rows. No trees are grown twice."""

        key = (settings.model_dump_json(), self.config.seed if seed is None else seed)
        if key not in self._trainings:
            sample, schema = self.dataset.train, self.dataset.schema
            model = self._cut_from_earlier(settings, key[1]) or self._saved_model(settings, key[1])
            with self.progress(f"Fitting {settings.label}") as progress:
                self._trainings[key] = train(
                    settings, sample, seed=key[1], jobs=self.jobs,
                    schema=schema, progress=progress, model=model,
                )  # fmt: skip
        return self._trainings[key]

    @property
    def metric(self) -> str:
        """The metric that leads: the one that the config tunes for, or else the data's own."""
        asked, sample = self.config.sweep.metric, self.dataset.train
        return asked if applies(asked, sample.task) else headline(sample.task, sample.class_sizes())

    def is_tuned(self, settings: ModelSettings) -> bool:
        return settings == self.config.model and bool(self.config.tunings)

    def has_fair_test_rows(self, settings: ModelSettings) -> bool:
        """Whether there are test rows, and none of them had a say in these settings."""
        rows = rows_digest(self.dataset.train)
        tunings = self.config.tunings if self.is_tuned(settings) else ()
        return self.dataset.test is not None and all(tuning.rows == rows for tuning in tunings)

    def learn(self, settings: ModelSettings, rows: Sample) -> Predictor:
        """All that is learned from data, from these rows alone: a sweep's choice too."""
        seed, jobs = self.config.seed, self.jobs
        if self.is_tuned(settings):
            self.note(
                "A sweep chose these settings, so the choice is made again without the rows that "
                "score it. The saved model has the config's own."
            )
            settings = choose_again(self.config.tunings, settings, rows, seed=seed, jobs=jobs)
        return train(settings, rows, seed=seed, jobs=jobs).predictor

    def held_out(self, settings: ModelSettings) -> Scored:
        """The most direct honest evidence there is: test rows, folds, or out-of-bag rows."""
        key = settings.model_dump_json()
        if key not in self._held_out:
            self._held_out[key] = self._score(settings)
        return self._held_out[key]

    def out_of_bag(self, settings: ModelSettings) -> Scored | None:
        """None for a tuned model too, as these are the rows that chose it."""
        if self.is_tuned(settings):
            return None
        return Scored.out_of_bag(settings.label, self.training(settings), self.dataset.train)

    def _score(self, settings: ModelSettings) -> Scored:
        label, dataset, split = settings.label, self.dataset, self.config.split
        predictor = self.training(settings).predictor
        if dataset.test is not None:
            if not self.has_fair_test_rows(settings):
                predictor = self.learn(settings, dataset.train)
            return Scored.of(label, "test", predictor, dataset.test, self.jobs)
        if split.folds:
            return self.out_of_fold(settings)
        if dataset.train.task == "anomaly":
            return Scored.of(label, "train", predictor, dataset.train, self.jobs)
        scored = self.out_of_bag(settings)
        if scored is not None and scored.answered.any():
            return scored
        self.note(f"With no test or out-of-bag rows, {label} is scored by cross-validation.")
        return self.out_of_fold(settings)

    def out_of_fold(self, settings: ModelSettings) -> Scored:
        plan, learn = FoldPlan.of(self.config.split), partial(self.learn, settings)
        with self.progress(f"Cross-validating {settings.label}") as progress:
            sample = self.dataset.train
            return cross_validate(settings.label, learn, sample, plan, self.jobs, progress)

    def _cut_from_earlier(self, settings: ModelSettings, seed: int) -> Any:
        """A forest's first k trees are the k-tree forest."""
        for (_, earlier_seed), training in self._trainings.items():
            earlier, model = training.predictor.settings, training.predictor.model
            if earlier_seed != seed or _recipe(earlier) != _recipe(settings):
                continue
            if earlier.trees == settings.trees:
                return model
            if earlier.trees > settings.trees and settings.kind in FOREST_KINDS:
                return model.first(settings.trees)  # type: ignore[attr-defined]
        return None

    def _saved_model(self, settings: ModelSettings, seed: int) -> Any:
        """The source run's model, if fitting again would give that very model."""

        path = self.source_run and self.source_run.model_path
        is_main = (settings, seed) == (self.config.model, self.config.seed)
        # scikit-learn's forest is saved without its bags, so it would lose its out-of-bag scores.
        if not path or not is_main or self.overridden or settings.kind == "sklearn":
            return None
        run, task = RunFolder.open(path.parent), self.dataset.train.task
        if run.info.get("data_hash") != self.dataset.hash:
            self.warn("The data has changed, or is now split otherwise, so the model is refitted.")
        elif run.facts.get("refit"):
            self.note("The saved model has seen the test rows, so one is fitted without them.")
        elif settings.max_features == "auto" and auto_features(run.facts) != auto_rule(task):
            self.note("max_features: auto has changed since the run, so the model is refitted.")
        elif (
            run.facts.get("fingerprint") == self.config.fingerprint()
            and (saved := load(path)).settings == settings
        ):
            self.note("Using the run's saved model.")
            return saved.model
        return None


def _recipe(settings: ModelSettings) -> dict[str, Any]:
    return settings.model_dump(exclude={"name", "trees", *FINISHING_KEYS})
