"""A whole sweep: what it will run, and what its trials come to."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Any

import numpy as np
import pandas as pd

from rfcli.arrays import Floats
from rfcli.data.sample import Sample
from rfcli.data.settings import SplitSettings
from rfcli.metrics.names import check_metric, headline, higher_is_better
from rfcli.models.settings import ModelSettings
from rfcli.tuning.growth import Growth, growth_metric
from rfcli.tuning.plan import (
    SINGLE_TREE,
    Point,
    Trial,
    grids_of,
    plan_points,
    plan_trials,
    settings_key,
)
from rfcli.tuning.settings import SweepSettings
from rfcli.tuning.trials import STABILITY, Bench, Measure, has_out_of_bag

LEAST_COVERAGE = 0.8
"""An out-of-bag score on fewer of the rows than this is not compared with the others."""


@dataclass(frozen=True)
class Average:
    mean: float
    spread: float | None
    """The standard deviation over repeats, where there are several."""
    repeats: int


class Sweep:
    def __init__(
        self,
        settings: SweepSettings,
        models: Sequence[ModelSettings],
        train: Sample,
        test: Sample | None,
        split: SplitSettings,
        seed: int,
        repeated_trees: int | None = None,
    ) -> None:
        self.main, self.repeats = models[0], settings.repeats
        self.grids = [list(grid) for grid in grids_of(settings, self.main)]
        self.points = plan_points(settings, models, seed)
        self.bench = Bench(train, test, split, self._metrics(settings.metric, train))
        self.metric = self.bench.metrics[0]
        cross_validated = {m.label for m in models if self._needs_folds(m.label)}
        self.judged_on = "cv" if self.main.label in cross_validated else "oob"
        self.trials = plan_trials(
            self.points, settings.repeats, seed, cross_validated, repeated_trees
        )
        self._measured: dict[tuple[str, str], dict[int, list[Measure]]] = defaultdict(dict)

    def record(self, trial: Trial, measures: Iterable[Measure]) -> None:
        keys = [(trial.model, settings_key(stage)) for stage in trial.stages]
        for measure in measures:
            self._measured[keys[measure.stage]].setdefault(trial.repeat, []).append(measure)

    def values(self, point: Point, keys: Iterable[str] | None = None) -> dict[str, Any]:
        """A point's swept keys as table cells: those of its own grid, unless `keys` are given."""
        own = point.settings.model_dump(mode="json")
        keys = self.grids[point.grid - 1] if keys is None else keys
        return {key: _cell(point.settings, key, own[key]) for key in keys if key in own}

    def table(self) -> pd.DataFrame:
        """In the order of the grids, whatever the order in which the trials ended."""
        keys = list(dict.fromkeys(key for grid in self.grids for key in grid))
        rows = []
        for point in self.shown():
            cells = self.values(point, keys)
            start = (point.model, point.grid, *(cells.get(key) for key in keys))
            rows += [(*start, *rest) for rest in self._rows(point)]
        columns = ["model", "grid", *keys, "repeat", "split", "metric", "value"]
        # As objects, so that max_features 1 (a count) and 1.0 (a share) stay apart.
        frame = pd.DataFrame(rows, columns=columns, dtype=object)
        return frame.astype({"grid": int, "repeat": int, "value": float})

    def single_tree(self) -> pd.DataFrame:
        rows = [row for p in self.points if p.grid == SINGLE_TREE for row in self._rows(p)]
        return pd.DataFrame(rows, columns=["repeat", "split", "metric", "value"])

    def shown(self) -> list[Point]:
        return [point for point in self.points if point.grid != SINGLE_TREE]

    def average(self, point: Point, split: str, metric: str | None = None) -> Average | None:
        wanted = (split, metric or self.metric)
        found = [row[3] for row in self._rows(point) if row[1:3] == wanted]
        if not found:
            return None
        return Average(fmean(found), stdev(found) if len(found) > 1 else None, len(found))

    def ranked(self, points: Iterable[Point]) -> list[Point]:
        """Best first, and equals in their own order. Test rows have no say in it."""
        sign = 1 if higher_is_better(self.metric) else -1

        def merit(point: Point) -> tuple[float, ...]:
            found = self.average(point, self.judged_on)
            coverage = self.average(point, self.judged_on, "coverage")
            comparable = coverage is None or coverage.mean >= LEAST_COVERAGE
            return (comparable, found.repeats, sign * found.mean) if found else ()

        return sorted(points, key=merit, reverse=True)

    def best(self) -> Point | None:
        """The main model's best setting, if any has a score to be judged by."""
        families: dict[tuple[int, str], list[Point]] = defaultdict(list)
        for point in self.shown():
            if point.model == self.main.label and self.average(point, self.judged_on):
                sizeless = point.settings.model_copy(update={"trees": 1})
                families[point.grid, settings_key(sizeless)].append(point)
        return next(iter(self.ranked(map(self._with_enough_trees, families.values()))), None)

    def _with_enough_trees(self, points: list[Point]) -> Point:
        """Of settings that differ in their trees alone."""
        points, split = sorted(points, key=lambda point: point.settings.trees), self.judged_on
        metric = growth_metric(points[0].settings.kind, self.bench.train.task, self.metric)

        def means(name: str, otherwise: float) -> Floats:
            found = (self.average(point, split, name) for point in points)
            return np.array([each.mean if each else otherwise for each in found])

        trees = np.array([point.settings.trees for point in points], float)
        curve = Growth(metric, split, trees, means(metric, np.inf), 0 * trees, means("coverage", 1))
        return points[curve.enough]

    def _rows(self, point: Point) -> list[tuple[int, str, str, float]]:
        by_repeat = self._measured[point.model, settings_key(point.settings)]
        return [(repeat, *each[1:]) for repeat in sorted(by_repeat) for each in by_repeat[repeat]]

    def _metrics(self, asked: str, train: Sample) -> tuple[str, ...]:
        if not train.task.is_supervised and not train.y.any():
            return (STABILITY,)
        if asked == "auto":
            # Class weights and thresholds move decisions, to which a ranking is blind.
            own = [p.settings for p in self.points if p.model == self.main.label]
            decides = any(s.class_weight for s in own) or len({s.threshold for s in own}) > 1
            is_moved = train.task.predicts_classes and decides
            asked = "balanced_accuracy" if is_moved else headline(train.task, train.class_sizes())
        check_metric(asked, train.task, "sweep.metric")
        return tuple(dict.fromkeys((asked, *train.task.swept_metrics)))

    def _needs_folds(self, label: str) -> bool:
        """A compared model is never chosen from, so test rows are evidence enough for it."""
        bench = self.bench
        if bench.split.folds:
            return True
        own = [point.settings for point in self.points if point.model == label]
        if all(has_out_of_bag(settings, bench.train) for settings in own):
            return False
        return label == self.main.label or bench.test is None


def _cell(settings: ModelSettings, key: str, value: Any) -> Any:
    if key == "models":
        return json.dumps([member.chosen() for member in settings.models], ensure_ascii=False)
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, bool):
        return str(value).lower()
    return "none" if value is None else value
