from dataclasses import replace

import numpy as np
import pytest

from rfcli.data.folds import FoldPlan
from rfcli.data.settings import SplitSettings
from rfcli.errors import InputError
from rfcli.evaluation.scoring import Scored, cross_validate
from rfcli.models.settings import ModelSettings
from rfcli.tuning.settings import SweepSettings
from rfcli.tuning.sweep import Sweep
from rfcli.tuning.trials import attempt
from tests.models.samples import fitted, in_time, mixed

TRAIN, TEST = mixed(), mixed(seed=1)


def planned(grid, models=("forest",), train=TRAIN, test=TEST, **more):
    settings = SweepSettings(**{"grid": grid, "repeats": 1} | more)
    models = [ModelSettings.model_validate(model) for model in models]
    return Sweep(settings, models, train, test, SplitSettings(), seed=1)


def swept(*arguments, **options):
    sweep = planned(*arguments, **options)
    for trial in sweep.trials:
        sweep.record(trial, attempt(trial, sweep.bench, 1))
    return sweep


def brier(scored):
    return pytest.approx(scored.voted().estimates()["brier"].value)


@pytest.mark.parametrize(
    ("model", "fits"),
    [
        ({}, 1),
        ({"voting": "hard"}, 1),
        ({"kind": "extra_trees", "bootstrap": True, "class_weight": "balanced"}, 1),
        ({"calibration": "platt"}, 4),  # a fit per depth, and the uncalibrated single tree
        ({"kind": "boosting", "early_stopping": None}, 3),
    ],
)
def test_shared_fits_score_as_separate_fits_do(model, fits):
    sweep = swept({"trees": [6, 3], "max_depth": [2, "none", 4]}, [model])
    assert (len(sweep.shown()), len(sweep.trials)) == (6, fits)
    for point in sweep.shown():
        training = fitted(TRAIN, **point.settings.model_dump())
        test = Scored.of("", "test", training.predictor, TEST, 1)
        assert sweep.average(point, "test", "brier").mean == brier(test)
        if out_of_bag := Scored.out_of_bag("", training, TRAIN):
            assert sweep.average(point, "oob", "brier").mean == brier(out_of_bag)


def test_less_memory_changes_no_score(monkeypatch):
    grid = {"trees": [3, 6], "max_depth": [1, 2, 4, None]}
    roomy = swept(grid).table()
    monkeypatch.setattr("rfcli.tuning.depths.VALUES_AT_ONCE", 1500)
    assert swept(grid).table().equals(roomy)


def test_test_rows_have_no_say_in_the_best():
    grid = {"min_samples_leaf": [100, 5], "trees": [20]}
    flipped = swept(grid, test=replace(TEST, y=1 - TEST.y))
    assert flipped.best().settings == swept(grid).best().settings
    assert flipped.best().settings.min_samples_leaf == 5


def test_a_score_on_few_out_of_bag_rows_cannot_win():
    for seed in range(5):
        noise = replace(TRAIN, y=np.random.default_rng(seed).permutation(TRAIN.y))
        assert swept({"trees": [1, 2, 20]}, train=noise).best().settings.trees == 20


@pytest.mark.parametrize(
    ("grid", "train"),
    [({"trees": [3], "bootstrap": [True, False]}, TRAIN), ({"trees": [2, 3]}, in_time(TRAIN))],
)
def test_folds_judge_where_out_of_bag_rows_cannot(grid, train):
    sweep = swept(grid, train=train)
    assert sweep.judged_on == "cv"
    assert ("oob" in set(sweep.table()["split"])) == (train.time is None)
    point = sweep.shown()[0]

    def answer(rows, held):
        return [Scored.of("", "cv", fitted(rows, **point.settings.model_dump()).predictor, held, 1)]

    (plain,) = cross_validate(answer, train, [FoldPlan(42)])
    assert sweep.average(point, "cv", "brier").mean == brier(plain)


def test_compared_models_vary_only_in_the_keys_they_take():
    table = swept({"trees": [1, 4], "max_depth": [2, None]}, ["forest", "tree", "linear"]).table()
    settings = table[["model", "trees", "max_depth"]].drop_duplicates().to_numpy().tolist()
    assert [row for row in settings if row[0] != "forest"] == [
        ["tree", None, 2],
        ["linear", None, None],
        ["tree", None, "none"],
    ]


def test_the_single_tree_is_the_forest_of_one():
    sweep = swept({"trees": [1, 4]}, repeats=2)
    first = sweep.table().query("trees == 1")
    assert sweep.single_tree()["value"].tolist() == first["value"].tolist()
    assert first.groupby("repeat")["value"].sum().nunique() == 2


def test_a_sample_of_a_huge_grid_is_distinct_and_repeatable():
    values = list(range(2, 1002))
    grid = dict.fromkeys(["trees", "max_depth", "min_samples_leaf", "min_samples_split"], values)
    assert len(planned(grid, sample=7).shown()) == 7
    assert planned(grid, sample=7).points == planned(grid, sample=7).points
    with pytest.raises(InputError, match="1,000,000,000,000 settings"):
        planned(grid)


@pytest.mark.parametrize(
    ("grid", "more", "message"),
    [
        ({"penalty": [1]}, {}, "forest does not take penalty"),
        ({"trees": [5, 0]}, {}, "trees: 0"),
        ({"kind": ["forrest"]}, {}, "kind: forrest"),
        ({"trees": [5]}, {"metric": "r2"}, "not a metric for classification"),
    ],
)
def test_bad_grids_are_refused_before_any_fit(grid, more, message):
    with pytest.raises(InputError, match=message):
        planned(grid, **more)


def test_unlabelled_anomalies_report_stability_and_no_best():
    sweep = swept({"trees": [2, 50]}, ["isolation"], train=mixed("anomaly"), test=None)
    few, many = sweep.table()["value"]
    assert few < many
    assert many > 0.8
    assert sweep.best() is None
