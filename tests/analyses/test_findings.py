"""Each finding on data made to deserve it, and none on data that does not."""

import re

import numpy as np
import pandas as pd
import pytest

from rfcli.runs.folder import RunFolder
from rfcli.tuning.growth import Growth
from tests.report.examples import report_on, settings
from tests.running import rf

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
    found = findings(
        table, tmp_path, *settings("split={test: 150, shuffle: false}", "data.group=none")
    )
    assert "far above the test score" in found


def test_a_curve_that_is_still_falling_asks_for_more_trees(frame, tmp_path):
    frame["y"] = frame["a"] + frame["b"] + frame["c"]
    found = findings(frame, tmp_path, "--set", "sweep.repeats=4", counts="[1, 10]")
    assert "still falling at 10 trees" in found


def test_a_better_rival_is_named(frame, tmp_path):
    frame["y"] = frame["a"] + frame["b"] + frame["c"]
    assert "linear model clearly beats" in findings(frame, tmp_path, "--set", "compare=linear")


@pytest.mark.parametrize("command", ["data", "train", "sweep", "importance"])
def test_every_command_names_a_feature_that_gives_the_target_away(frame, command):
    frame.assign(invoice=3 * frame["y"] + 0.01 * frame["c"]).to_csv("t.csv", index=False)
    done = rf(command, "t.csv", "--target", "y", "--trees", 10, "--no-figures", "--quiet")
    assert "! A feature may give the target away: invoice" in done.out
    assert RunFolder.open(done.folder).info["findings"][0]["kind"] == "giveaway"


@pytest.mark.parametrize("spell", [lambda code: f"K{code}", lambda code: code * 7919 % 1009])
def test_many_levels_that_fix_the_target_point_to_data_group(frame, spell):
    code = np.arange(ROWS) // 6
    level = np.random.default_rng(1).normal(size=ROWS)[code]
    frame.assign(bed=list(map(spell, code)), y=level + frame["a"] / 2).to_csv("t.csv", index=False)
    command = ("data", "t.csv", "--target", "y", "--no-figures")
    assert re.search(r"! The many values of bed .* data\.group", rf(*command).out)
    for answer in ("data.group=bed", "data.keep=bed"):
        assert "!" not in rf(*command, "--set", answer).out


def test_a_measurement_in_whole_numbers_is_not_taken_for_a_subject(frame):
    age = np.arange(ROWS) % 50
    frame.assign(age=age, y=age / 10 + frame["a"]).to_csv("t.csv", index=False)
    assert "!" not in rf("data", "t.csv", "--target", "y", "--no-figures").out


@pytest.mark.parametrize(
    ("metric", "scores", "error", "enough", "improving"),
    [
        ("brier", [0.2, 0.102, 0.1], 0, 1, False),
        ("brier", [0.2, 0.15, 0.1], 0, 2, True),
        ("brier", [0.2, 0.15, 0.1], 0.05, 2, False),
        ("brier", [0.0, 0.101, 0.1], 0, 1, False),  # one tree, lucky on the few rows it left out
        ("rmse", [900, 505, 500], 0, 1, False),
        ("rmse", [900, 500, 700], 0, 1, False),
    ],
)
def test_enough_trees(metric, scores, error, enough, improving):
    trees, coverage = np.array([1, 10, 100]), np.array([0.37, 0.99, 1])
    curve = Growth(metric, "oob", trees, np.array(scores), np.full(3, error), coverage)
    assert (curve.enough, curve.still_improving) == (enough, improving)
