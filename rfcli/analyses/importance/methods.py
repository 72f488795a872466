"""Which methods of importance suit the model and split, and on which rows each is measured."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from rfcli.analyses.session import Session
from rfcli.arrays import Bools, Ints
from rfcli.data.folds import FoldPlan, possible_folds
from rfcli.data.sample import Sample
from rfcli.errors import InputError
from rfcli.explain.conditional import stand_ins
from rfcli.explain.effects import Effects, chosen_rows
from rfcli.explain.losses import ROW_LOSSES
from rfcli.explain.out_of_bag import per_tree_effects
from rfcli.explain.permutation import permutation_effects
from rfcli.explain.rerouting import Sets
from rfcli.explain.settings import ImportanceSettings, Method
from rfcli.metrics.names import OF_DISTRIBUTIONS, check_metric
from rfcli.models.ensemble import Ensemble, ensemble_of
from rfcli.models.predictor import Predictor
from rfcli.task import Task
from rfcli.words import message

FEWEST_IN_FOLD = 4
MOST_REPEATS, _SHUFFLED_TREES, _SHUFFLED_ROWS = 10, 400, 4000
SHUFFLING: tuple[Method, ...] = ("oob_permutation", "permutation")


def chosen_metric(settings: ImportanceSettings, task: Task) -> str:
    if settings.metric in ("auto", task.row_loss):
        return task.row_loss
    check_metric(settings.metric, task, "importance.metric")
    if settings.metric in OF_DISTRIBUTIONS:
        raise InputError.of("fit.not_of_score", name=settings.metric, other=task.headline)
    return "squared_error" if settings.metric == "mse" else settings.metric


@dataclass
class Methods:
    session: Session
    _singles: dict[tuple[Method, str], Effects] = field(default_factory=dict)

    @property
    def settings(self) -> ImportanceSettings:
        return self.session.config.importance

    @cached_property
    def predictor(self) -> Predictor:
        predictor = self.session.training(self.session.config.model).predictor
        return replace(predictor, model=ensemble_of(predictor.model) or predictor.model)

    @property
    def metric(self) -> str:
        return chosen_metric(self.settings, self.session.dataset.train.task)

    def obstacle(self, method: Method) -> str | None:
        """Why a method does not apply, if it does not."""
        model, sample = self.predictor.model, self.session.dataset.train
        kind = self.predictor.settings.kind
        if method in ("permutation", "conditional"):
            return None
        if not isinstance(model, Ensemble):
            return message("ranking.not_trees", kind=kind)
        if method == "mdi" and not sample.task.is_supervised:
            return message("ranking.random_cuts", kind=kind)
        if method != "oob_permutation":
            return None
        if not model.has_out_of_bag or not model.left_out(range(min(model.tree_count, 10))).any():
            return message("ranking.no_oob")
        return None if sample.time is None else message("ranking.future")

    @cached_property
    def leading(self) -> Method:
        wanted = self.settings.method
        obstacle = self.obstacle(wanted)
        if obstacle is None and wanted == "oob_permutation" and self.metric not in ROW_LOSSES:
            obstacle = message("ranking.not_by_tree", metric=self.metric)
        if obstacle is None:
            return wanted
        rows = self.split("permutation")
        self.session.note(message("ranking.instead", rows=rows, method=wanted, why=obstacle))
        return "permutation"

    @cached_property
    def shown(self) -> list[Method]:
        """The leading method, then those shown beside it."""
        wanted: list[Method] = [self.leading, "oob_permutation"]
        # Refitting on folds that nobody asked for is worth it only where nothing else will do.
        config = self.session.config
        if self.split("permutation") != "cv" or (config.split.folds and not config.search):
            wanted.append("permutation")
        wanted += ["permutation", "mdi"] if self.obstacle("oob_permutation") else ["mdi"]
        if self.settings.shap:
            wanted.append("shap")
            if obstacle := self.obstacle("shap"):
                self.session.warn(message("ranking.no_shap", why=obstacle))
        return [method for method in dict.fromkeys(wanted) if not self.obstacle(method)]

    @property
    def shuffling(self) -> Method:
        """The method for groups and classes, which only shuffling can measure."""
        return next(method for method in self.shown if method in SHUFFLING)

    def split(self, method: Method) -> str:
        """The rows that a method is measured on."""
        dataset, method = self.session.dataset, self._plain(method)
        if method in ("oob_permutation", "mdi"):
            return "train" if method == "mdi" else "oob"
        if dataset.test is not None and len(dataset.test) > 1:
            return "test"
        return "train" if method == "shap" or not dataset.train.task.is_supervised else "cv"

    def sample(self, method: Method) -> Sample:
        dataset = self.session.dataset
        return dataset.test if dataset.test and self.split(method) == "test" else dataset.train

    def metric_of(self, method: Method) -> str:
        if (method := self._plain(method)) not in SHUFFLING:
            return "impurity" if method == "mdi" else "mean_abs_shap"
        return self.metric if method == "permutation" else self.row_metric

    @property
    def row_metric(self) -> str:
        """The chosen metric if each row has a loss by it, else the default."""
        return self.metric if self.metric in ROW_LOSSES else self.predictor.task.row_loss

    def of_features(self, method: Method, metric: str) -> Effects:
        if (method, metric) not in self._singles:
            sets = Sets.singles(len(self.session.dataset.schema.features))
            self._singles[method, metric] = self.of_sets(method, metric, sets)
        return self._singles[method, metric]

    def of_sets(self, method: Method, metric: str, sets: Sets) -> Effects:
        session, sample, rows = self.session, self.sample(method), self._rows(method)
        drawn = None
        if method == "conditional":
            drawn = stand_ins(sample.x[rows], sample.levels, session.config.seed)
        method = self._plain(method)
        judges = self._judges(rows) if method == "permutation" else []
        with session.progress(message("progress.shuffle", rows=self.split(method))) as progress:
            options: dict = {"repeats": self._repeats(method, rows), "seed": session.config.seed}
            options |= {"jobs": session.jobs, "metric": metric, "progress": progress}
            if method == "oob_permutation":
                forest = self.predictor.model
                assert isinstance(forest, Ensemble)
                return per_tree_effects(forest, sample, rows, sets, stand_ins=drawn, **options)
            parts = []
            for judge, own in judges:
                options["stand_ins"] = None if drawn is None else drawn[:, own]
                parts.append(permutation_effects(judge, sample, rows[own], sets, **options))
            return Effects.joined(parts)

    def _plain(self, method: Method) -> Method:
        """Conditional importance is one of the two plain kinds, with other donors."""
        if method != "conditional":
            return method
        return "permutation" if self.obstacle("oob_permutation") else "oob_permutation"

    def _repeats(self, method: Method, rows: Ints) -> int:
        """Out of bag, each tree has a shuffle of its own."""
        if self.settings.repeats != "auto":
            return self.settings.repeats
        if method == "oob_permutation":
            return min(MOST_REPEATS, math.ceil(_SHUFFLED_TREES / self.predictor.settings.trees))
        return min(MOST_REPEATS, max(2, math.ceil(_SHUFFLED_ROWS / len(rows))))

    def _rows(self, method: Method) -> Ints:
        sample = self.sample(method)
        rows = chosen_rows(sample, self.settings.rows, self.session.config.seed)
        if len(rows) < (len(sample) if sample.weight is None else np.count_nonzero(sample.weight)):
            counts = {"count": len(rows), "total": len(sample)}
            self.session.note(message("ranking.sampled", rows=self.split(method), **counts))
        return rows

    def _judges(self, rows: Ints) -> list[tuple[Predictor, Bools]]:
        """Each model, and which of the rows it was not fitted on."""
        if self.split("permutation") != "cv":
            return [(self.predictor, np.ones(len(rows), bool))]
        judges = [(judge, np.isin(rows, held)) for held, judge in self._fold_models]
        return [(judge, own) for judge, own in judges if own.any()]

    @cached_property
    def _fold_models(self) -> list[tuple[Ints, Predictor]]:
        session, config, sample = self.session, self.session.config, self.session.dataset.train
        # Within a fold of one row or one group, as in leave-one-out, a shuffle changes nothing.
        plan = FoldPlan.of(config.split)
        if sample.time is None and (most := possible_folds(sample) // FEWEST_IN_FOLD) < plan.most:
            plan = replace(plan, most=max(2, most))
        if config.split.folds not in (None, plan.most):
            session.note(message("ranking.folds", folds=plan.most))
        with session.progress(message("progress.folds", model=config.model.label)) as progress:
            return plan.cross_fit(
                sample, lambda rows, _: session.learn(config.model, rows), progress
            )
