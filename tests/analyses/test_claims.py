"""The report's sentences, against tables whose truth is known."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from rfcli.explain.dependence import direction
from tests.analyses.truths import KINDS, claims_on, report_text, table
from tests.running import rf

QUICK = ("--trees", 60, "--set", "sweep.repeats=1", "--set", "importance.repeats=3")
TRUTHS = {
    "rising": (lambda t: 3 * t.x, r"As x grows from \S+ to \S+, .* rises from"),
    "falling": (lambda t: -np.exp(2 * t.x), r"As x grows from \S+ to \S+, .* falls from"),
    "U-shaped": (lambda t: 5 * t.x**2, r"falls, then rises; it is lowest at −?0\.[0-3]"),
    "peaked": (lambda t: -4 * np.abs(t.x), r"rises, then falls; it is highest at −?0\.[0-3]"),
    "a step": (lambda t: 3 * (t.x > 0.2), r"steps up where x passes from \S+ to 0\.[234]"),
    "a wave": (lambda t: 2 * np.sin(7 * t.x), "goes up and down"),
    "an interaction": (lambda t: 10 * t.x * t.z, "Which way x moves .* no overall direction"),
}


def features(rows, seed):
    random = np.random.default_rng(seed)
    return pd.DataFrame(random.uniform(-1, 1, (rows, 4)), columns=list("xzuv")), random


def said(frame, *options):
    frame.to_csv("t.csv", index=False)
    return report_text("t.csv", "--target", "y", *QUICK, *options)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("truth", TRUTHS)
def test_the_drivers_and_their_shapes_are_the_true_ones(truth, seed):
    (effect, sentence), (frame, random) = TRUTHS[truth], features(500, seed)
    text = said(frame.assign(y=effect(frame) + random.normal(0, 0.5, 500)))
    named = set(re.search(r"leans most on (.*?)\.", text)[1].split(" and "))
    assert named == ({"x", "z"} if truth == "an interaction" else {"x"})
    assert re.search(sentence, text) and "is clearly better than guessing" in text
    assert ("held as they are" in text) == (truth != "an interaction")


@pytest.mark.parametrize(("sign", "shape"), [(1, "dip"), (-1, "peak")])
def test_one_turn_is_counted_once(sign, shape):
    for points in range(5, 30):
        curve = sign * np.linspace(-1, 1, points) ** 2
        assert direction(curve, widest=1) == shape


def test_every_level_is_tried_however_rare():
    frame, random = features(600, 0)
    town = np.array([f"town{code}" for code in random.integers(30, size=600)], object)
    town[:12], town[12:24] = "Lowtown", "Hightown"
    price = 100 - 90 * (town == "Lowtown") + 90 * (town == "Hightown") + random.normal(size=600)
    text = said(frame.assign(town=town, y=price))
    assert re.search(r"held as they are, .* highest for Hightown .* lowest for Lowtown", text)


def test_unequal_classes_are_judged_by_a_metric_that_they_cannot_flatter():
    frame, random = features(1500, 0)
    is_rare = frame.x + random.normal(0, 0.7, 1500) > 0.95
    text = said(frame.assign(y=np.where(is_rare, "ill", "well")), "--out", "r")
    assert re.search(r"reaches ROC-AUC 0\.[78].* Guessing gives 0.5. The model is clearly", text)
    assert "| Model | ROC-AUC |" in text and "ROC-AUC by number of trees" in text
    text = report_text("t.csv", "--target", "y", *QUICK, "--set", "sweep.metric=accuracy")
    assert "By this score the model is not clearly better than guessing" in text


def test_several_unequal_classes_lead_with_balanced_accuracy():
    frame, _ = features(300, 0)
    text = said(frame.assign(y=np.digitize(frame.x, [0.5, 0.8])))
    assert "reaches balanced accuracy" in text


@pytest.mark.parametrize("rows", [60, 120, 200])
def test_the_number_of_trees_is_that_of_best_yaml_and_has_every_row_behind_it(rows):
    text = said(table("plain", rows, signal=1).head(rows), "--out", "r")
    trees = yaml.safe_load(Path("r/sweep/best.yaml").read_text())["model"]["trees"]
    answer = re.search(r"How many trees are enough\?\*\* (.*)", text)[1]
    assert trees >= 10 and "Brier score" in answer
    assert re.search(f"(count of|to|tried,) {trees}\\b", answer)


@pytest.mark.parametrize("kind", KINDS[:4])
def test_noise_gets_no_claim_and_a_planted_signal_is_found(kind):
    """`tests.benchmarks.false_claims` counts over many more tables."""
    noise = [claims_on(kind, seed, 0, options=QUICK) for seed in range(3)]
    assert sum(skill or bool(named) for skill, named in noise) <= 1
    assert claims_on(kind, 0, 2, "regression", QUICK) == (True, {"x0"})


def test_a_model_no_better_than_chance_gets_no_directions():
    table("plain", 0, signal=0).to_csv("t.csv", index=False)
    done = rf("importance", "t.csv", "--target", "y", *QUICK, "--no-figures")
    assert set(pd.read_csv(done.folder / "directions.csv")["direction"]) == {"flat"}
    assert "may be noise" in done.out and "no better than chance" in done.out


@pytest.mark.parametrize(
    ("language", "sentence"),
    [
        ("en", "has 100 rows .* left out 7 with no target, and used 93"),
        ("zh", "100 .*剔除 7 .* 93"),
    ],
)
def test_rows_with_no_target_are_counted_as_read_and_left_out(language, sentence):
    frame, _ = features(100, 0)
    frame = frame.assign(y=frame.x.where(frame.index >= 7), u=frame.u.where(frame.index >= 3))
    text = said(frame, "--language", language)
    assert re.search(sentence, text)
    assert re.search(r"\| y \|.*\| 7 \| 93 ", text) and re.search(r"\| u \|.*\| 3 \| 97 ", text)


def test_following_the_level_of_a_random_walk_is_no_skill():
    walks = np.random.default_rng(0).normal(size=(4, 300)).cumsum(axis=1)
    days = pd.date_range("2021-01-01", periods=300)
    for walk in walks:
        text = said(pd.DataFrame({"day": days, "y": walk}), "--set", "data.time=day")
        assert "clearly better" not in text


def test_a_prediction_of_unequal_classes_gets_its_finding():
    frame, random = features(1200, 0)
    frame["y"] = np.where(frame.x + random.normal(0, 0.7, 1200) > 0.95, "ill", "well")
    frame[:600].to_csv("t.csv", index=False)
    frame[600:].to_csv("new.csv", index=False)
    run = rf("train", "t.csv", "--target", "y", "--trees", 30, "--no-figures").folder
    assert "hides a class imbalance" in rf("predict", run, "new.csv", "--no-figures").out
