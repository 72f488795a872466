"""Which methods of importance suit a job's model and split, and on which rows each is measured."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from rfcli.arrays import Ints
from rfcli.commands.job import Job
from rfcli.data.folds import FoldPlan, possible_folds
from rfcli.data.sample import Sample
from rfcli.explain.detours import Sets
from rfcli.explain.effects import Effects, chosen_rows
from rfcli.explain.losses import DEFAULT_METRIC, ROW_LOSSES
from rfcli.explain.out_of_bag import per_tree_effects
from rfcli.explain.permutation import permutation_effects
from rfcli.explain.settings import ImportanceSettings, Method
from rfcli.explain.swaps import own_form
from rfcli.metrics.names import check_metric
from rfcli.models.ensemble import Ensemble
from rfcli.models.predictor import Predictor

ROW_NAMES = {"oob": "out-of-bag", "test": "test", "cv": "cross-validated", "train": "training"}
FEWEST_IN_FOLD = 4
SHUFFLING: tuple[Method, ...] = ("oob_permutation", "permutation")


def chosen_metric(settings: ImportanceSettings, task: str) -> str:
    if settings.metric in ("auto", DEFAULT_METRIC[task]):
        return DEFAULT_METRIC[task]
    check_metric(settings.metric, task, "importance.metric")
    return "squared_error" if settings.metric == "mse" else settings.metric


@dataclass
class Study:
    job: Job
    _singles: dict[tuple[Method, str], Effects] = field(default_factory=dict)

    @property
    def settings(self) -> ImportanceSettings:
        return self.job.config.importance

    @cached_property
    def predictor(self) -> Predictor:
        predictor = self.job.training(self.job.config.model).predictor
        return replace(predictor, model=own_form(predictor.model))

    @property
    def metric(self) -> str:
        return chosen_metric(self.settings, self.job.dataset.train.task)

    def obstacle(self, method: Method) -> str | None:
        """Why a method does not apply, if it does not."""
        model, sample = self.predictor.model, self.job.dataset.train
        kind = f"model.kind {self.predictor.settings.kind}"
        if method == "permutation":
            return None
        if not isinstance(model, Ensemble):
            return f"{kind} is not a sum of trees"
        if method == "mdi" and sample.task == "anomaly":
            return f"{kind} cuts at random"
        if method != "oob_permutation":
            return None
        if not model.has_out_of_bag or not model.left_out(range(min(model.tree_count, 10))).any():
            return "this model has no out-of-bag rows"
        return (
            None if sample.time is None else "with data.time the trees have seen those rows' future"
        )

    @cached_property
    def leading(self) -> Method:
        wanted = self.settings.method
        obstacle = self.obstacle(wanted)
        if obstacle is None and wanted == "oob_permutation" and self.metric not in ROW_LOSSES:
            obstacle = f"{self.metric} cannot be measured tree by tree"
        if obstacle is None:
            return wanted
        rows = ROW_NAMES[self.split("permutation")]
        self.job.note(f"Ranking by permutation on {rows} rows, not {wanted}: {obstacle}.")
        return "permutation"

    @cached_property
    def methods(self) -> list[Method]:
        """The leading method, then those shown beside it."""
        wanted: list[Method] = [self.leading, "oob_permutation"]
        # Refitting on folds that nobody asked for is worth it only where nothing else will do.
        if self.split("permutation") != "cv" or self.job.config.split.folds:
            wanted.append("permutation")
        wanted += ["permutation", "mdi"] if self.obstacle("oob_permutation") else ["mdi"]
        if self.settings.shap:
            wanted.append("shap")
            if obstacle := self.obstacle("shap"):
                self.job.warn(f"No SHAP values: {obstacle}. See coefficients.csv from `rf train`.")
        return [method for method in dict.fromkeys(wanted) if not self.obstacle(method)]

    @property
    def shuffling(self) -> Method:
        """The method for groups and classes, which only shuffling can measure."""
        return next(method for method in self.methods if method in SHUFFLING)

    def split(self, method: Method) -> str:
        """The rows that a method is measured on."""
        dataset = self.job.dataset
        if method in ("oob_permutation", "mdi"):
            return "train" if method == "mdi" else "oob"
        if dataset.test is not None and len(dataset.test) > 1:
            return "test"
        return "train" if method == "shap" or dataset.train.task == "anomaly" else "cv"

    def sample(self, method: Method) -> Sample:
        dataset = self.job.dataset
        return dataset.test if dataset.test and self.split(method) == "test" else dataset.train

    def metric_of(self, method: Method) -> str:
        if method not in SHUFFLING:
            return "impurity" if method == "mdi" else "mean_abs_shap"
        return self.metric if method == "permutation" else self.row_metric

    @property
    def row_metric(self) -> str:
        """The chosen metric if each row has a loss by it, else the default."""
        return self.metric if self.metric in ROW_LOSSES else DEFAULT_METRIC[self.predictor.task]

    def of_features(self, method: Method, metric: str) -> Effects:
        if (method, metric) not in self._singles:
            sets = Sets.singles(len(self.job.dataset.schema.features))
            self._singles[method, metric] = self.of_sets(method, metric, sets)
        return self._singles[method, metric]

    def of_sets(self, method: Method, metric: str, sets: Sets) -> Effects:
        job, sample, rows = self.job, self.sample(method), self._rows(method)
        judges = self._judges(rows) if method == "permutation" else []
        with job.progress(f"Shuffling {ROW_NAMES[self.split(method)]} rows") as progress:
            options: dict = {"repeats": self.settings.repeats, "seed": job.config.seed}
            options |= {"jobs": job.jobs, "metric": metric, "progress": progress}
            if method == "oob_permutation":
                assert isinstance(self.predictor.model, Ensemble)
                return per_tree_effects(self.predictor.model, sample, rows, sets, **options)
            return Effects.joined(
                [permutation_effects(judge, sample, own, sets, **options) for judge, own in judges]
            )

    def _rows(self, method: Method) -> Ints:
        sample = self.sample(method)
        rows = chosen_rows(sample, self.settings.rows, self.job.config.seed)
        if len(rows) < (len(sample) if sample.weight is None else np.count_nonzero(sample.weight)):
            self.job.note(
                f"Importance is measured on {len(rows):,} of the {len(sample):,} "
                f"{ROW_NAMES[self.split(method)]} rows, drawn at random (importance.rows)."
            )
        return rows

    def _judges(self, rows: Ints) -> list[tuple[Predictor, Ints]]:
        """Each model with those of the rows that it was not fitted on."""
        if self.split("permutation") != "cv":
            return [(self.predictor, rows)]
        judges = [(judge, rows[np.isin(rows, held)]) for held, judge in self._fold_models]
        return [(judge, own) for judge, own in judges if len(own)]

    @cached_property
    def _fold_models(self) -> list[tuple[Ints, Predictor]]:
        job, config, sample = self.job, self.job.config, self.job.dataset.train
        # Within a fold of one row or one group, as in leave-one-out, a shuffle changes nothing.
        plan = FoldPlan.of(config.split)
        if sample.time is None and (most := possible_folds(sample) // FEWEST_IN_FOLD) < plan.most:
            plan = replace(plan, most=max(2, most))
        if config.split.folds not in (None, plan.most):
            job.note(f"Importance uses {plan.most} folds, so that each has enough rows to shuffle.")
        with job.progress(f"Cross-validating {config.model.label}") as progress:
            return plan.cross_fit(sample, lambda rows, _: job.learn(config.model, rows), progress)
