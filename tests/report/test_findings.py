"""Each finding on data made to deserve it, and none on data that does not."""

import numpy as np
import pandas as pd
import pytest

from rfcli.report.growth import Growth
from tests.report.examples import report_on, settings

ROWS = 600


@pytest.fixture
def frame():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(ROWS, 3)), columns=["a", "b", "c"])
    return frame.assign(y=(frame["a"] + frame["b"] + random.normal(0, 0.4, ROWS) > 0).astype(int))


def findings(frame, folder, *options, counts="[30, 40]"):
    quick = settings(f"sweep.grid={{trees: {counts}}}", "importance.dependence=0")
    report = report_on(frame, folder, "--target", "y", "--trees", "40", *quick, *options)
    lines = (report / "report.md").read_text(encoding="utf-8").splitlines()
    return "\n".join(line for line in lines if line.startswith("- "))


def test_a_sound_analysis_has_none(frame, tmp_path):
    assert findings(frame, tmp_path) == ""


def test_random_labels_are_no_better_than_chance(frame, tmp_path):
    frame["y"] = np.random.default_rng(1).integers(2, size=ROWS)
    assert "no better than chance" in findings(frame, tmp_path)


def test_a_rare_class_hides_behind_accuracy_without_being_called_chance(frame, tmp_path):
    noisy = frame["a"] + np.random.default_rng(1).normal(0, 0.7, ROWS)
    found = findings(frame.assign(y=np.where(noisy > 1.6, "rare", "usual")), tmp_path)
    assert "class imbalance" in found
    assert "of class rare" in found
    assert "chance" not in found


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_a_feature_that_gives_the_target_away_is_named(frame, tmp_path, task):
    if task == "regression":
        frame["y"] = frame["a"] + frame["b"]
    frame["invoice"] = 3 * frame["y"] + 0.01 * frame["c"]
    assert "give the target away: invoice" in findings(frame, tmp_path)


def test_repeated_training_rows_part_out_of_bag_from_test(frame, tmp_path):
    frame["y"] ^= np.random.default_rng(1).random(ROWS) < 0.25
    table = pd.concat([frame[:150]] * 3 + [frame[450:]])
    found = findings(table, tmp_path, *settings("split={test: 150, shuffle: false}"))
    assert "far above the test score" in found


def test_a_curve_that_is_still_falling_asks_for_more_trees(frame, tmp_path):
    frame["y"] = frame["a"] + frame["b"] + frame["c"]
    found = findings(frame, tmp_path, "--set", "sweep.repeats=4", counts="[1, 10]")
    assert "still falling at 10 trees" in found


def test_a_better_rival_is_named(frame, tmp_path):
    frame["y"] = frame["a"] + frame["b"] + frame["c"]
    assert "linear model clearly beats" in findings(frame, tmp_path, "--set", "compare=linear")


@pytest.mark.parametrize(
    ("metric", "scores", "error", "enough", "improving"),
    [
        ("accuracy", [0.8, 0.897, 0.9], 0, 1, False),
        ("accuracy", [0.8, 0.85, 0.9], 0, 2, True),
        ("accuracy", [0.8, 0.85, 0.9], 0.05, 2, False),
        ("rmse", [900, 505, 500], 0, 1, False),
        ("rmse", [900, 500, 700], 0, 1, False),
    ],
)
def test_enough_trees(metric, scores, error, enough, improving):
    curve = Growth(metric, "oob", np.array([1, 10, 100]), np.array(scores), np.full(3, error), 5000)
    assert (curve.enough, curve.still_improving) == (enough, improving)
