"""One config being run: its data and fitted models, each made once, and a voice for the user."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from rfcli.config import Config
from rfcli.models.model import FOLDS
from rfcli.models.settings import FINISHING_KEYS, FOREST_KINDS, ModelSettings
from rfcli.parallel import Progress
from rfcli.runs.folder import RunFolder

if TYPE_CHECKING:
    from rfcli.data.dataset import Dataset
    from rfcli.evaluation.scoring import Scored
    from rfcli.models.fitting import Training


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
    _out_of_fold: dict[str, Scored] = field(default_factory=dict)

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
        from rfcli.commands.target_size import check_target_size
        from rfcli.data.dataset import load_dataset

        dataset = load_dataset(self.config.data, self.config.split, self.needs_target, self.jobs)
        if self.needs_target:
            check_target_size(dataset)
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
        from rfcli.models.fitting import train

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

    def held_out(self, settings: ModelSettings) -> Scored:
        """The most direct honest evidence there is: test rows, folds, or out-of-bag rows."""
        from rfcli.evaluation.scoring import Scored

        label, training, dataset = settings.label, self.training(settings), self.dataset
        if dataset.test is not None:
            return Scored.of(label, "test", training.predictor, dataset.test, self.jobs)
        if self.config.split.folds:
            return self.out_of_fold(settings)
        if dataset.train.task == "anomaly":
            return Scored.of(label, "train", training.predictor, dataset.train, self.jobs)
        scored = Scored.out_of_bag(label, training, dataset.train)
        if scored is not None and scored.answered.any():
            return scored
        self.note(f"With no test or out-of-bag rows, {label} is scored by cross-validation.")
        return self.out_of_fold(settings)

    @property
    def fold_count(self) -> int:
        """As configured, or else the usual number, as far as the rows or groups allow."""
        sample = self.dataset.train
        units = len(sample) if sample.group is None else len(set(sample.group.tolist()))
        return self.config.split.folds or max(2, min(FOLDS, units - (sample.time is not None)))

    def out_of_fold(self, settings: ModelSettings) -> Scored:
        from rfcli.evaluation.crossvalidation import cross_validate

        key, split = settings.model_dump_json(), self.config.split
        if key not in self._out_of_fold:
            sample = self.dataset.train
            with self.progress(f"Cross-validating {settings.label}") as progress:
                self._out_of_fold[key] = cross_validate(
                    settings, sample, self.fold_count, split_seed=split.seed,
                    stratify=split.stratify, seed=self.config.seed, jobs=self.jobs,
                    progress=progress,
                )  # fmt: skip
        return self._out_of_fold[key]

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
        from rfcli.models.storage import load

        path = self.source_run and self.source_run.model_path
        is_main = (settings, seed) == (self.config.model, self.config.seed)
        # scikit-learn's forest is saved without its bags, so it would lose its out-of-bag scores.
        if not path or not is_main or self.overridden or settings.kind == "sklearn":
            return None
        run = RunFolder.open(path.parent)
        if run.info.get("data_hash") != self.dataset.hash:
            self.warn("The data has changed since the run was made, so the model is refitted.")
        elif run.facts.get("refit"):
            self.note("The saved model has seen the test rows, so one is fitted without them.")
        elif (
            run.facts.get("fingerprint") == self.config.fingerprint()
            and (saved := load(path)).settings == settings
        ):
            self.note("Using the run's saved model.")
            return saved.model
        return None


def _recipe(settings: ModelSettings) -> dict[str, Any]:
    return settings.model_dump(exclude={"name", "trees", *FINISHING_KEYS})
