"""Copies, subjects and series: which rows stay together, and which are never scored."""

import numpy as np
import pandas as pd
import pytest

from rfcli.data.copies import joined_groups, row_keys
from rfcli.data.folds import FoldPlan
from rfcli.data.seen import SeenRows
from rfcli.models.kinds.forest import bags_for
from rfcli.models.settings import ModelSettings
from tests.data.tables import load, saved, summary
from tests.running import rf

SPLIT = {"test": 0.25}


def noise(rows, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 3)).round(2), columns=["a", "b", "c"])
    return frame.assign(y=random.choice(["up", "down"], rows))


def visits(name="patient_id", spell="P{}".format, subjects=40):
    return noise(4 * subjects).assign(**{name: [spell(row // 4) for row in range(4 * subjects)]})


def sales(shops=1):
    days = pd.date_range("2023-01-01", periods=210).repeat(shops)
    frame = pd.DataFrame({"day": days.strftime("%Y-%m-%d"), "shop": list(range(shops)) * 210})
    wobble = np.random.default_rng(0).normal(size=len(days))
    return frame.assign(y=100 + 30 * (days.weekday >= 5) + 20 * frame["shop"] + wobble)


def trained(frame, *sets):
    options = [word for pair in sets for word in ("--set", pair)]
    done = rf("train", saved(frame), "--target", "y", "--trees", 40, "--no-figures", *options)
    metrics = pd.read_csv(done.folder / "metrics.csv").query("model == 'forest'")
    return done, metrics.set_index(["split", "metric"])["value"]


def test_copies_stay_together_in_splits_folds_and_bags():
    dataset = load(pd.concat([noise(100)] * 3), SPLIT)
    train = dataset.train
    original = (train.row - 1) % 100
    assert dataset.copies == 200 and not set(original) & set((dataset.test.row - 1) % 100)
    for fitted, held in FoldPlan(0).splits(train):
        assert not set(original[fitted]) & set(original[held])
    for drawn in bags_for(ModelSettings(), train, 0)[0].counts(range(5)):
        assert not set(original[drawn > 0]) & set(original[drawn == 0])
    assert len(np.unique(dataset.all_labelled()[1].group)) == 100


def test_copies_of_random_labels_score_as_chance_and_that_is_said():
    done, score = trained(pd.concat([noise(300)] * 3))
    assert "Copies of an earlier row, in every feature and the target: 600 rows" in done.out
    assert max(score["test", "accuracy"], score["oob", "accuracy"]) < 0.65
    assert trained(pd.concat([noise(300)] * 3), "data.group=none")[1]["test", "accuracy"] > 0.9


@pytest.mark.parametrize("columns", [1, 3, 8, 12])
@pytest.mark.parametrize("related", [0, 1])
def test_rows_that_coincide_by_chance_are_split_and_scored_as_usual(columns, related):
    def answers(seed):
        random = np.random.default_rng(seed)
        z = random.normal(size=(400, columns + 1)) + related * random.normal(size=(400, 1))
        return pd.DataFrame(np.where(z > 0, "yes", "no"), columns=[*"abcdefghijkl"[:columns], "y"])

    dataset = load(answers(0), test_path=saved(answers(1), "test.csv"))
    assert (dataset.train.group, len(dataset.test)) == (None, 400)


def test_training_rows_in_the_test_table_are_predicted_and_counted_but_not_scored():
    saved(pd.concat([noise(120), noise(30, seed=1)]), "test.csv")
    done, _ = trained(noise(120), "data.test_path=test.csv")
    predictions = pd.read_csv(done.folder / "predictions.csv")
    assert "coincidence explains: 120." in done.err
    assert (len(predictions), predictions["actual"].count()) == (150, 30)
    saved(noise(120), "test.csv")
    assert "test" not in trained(noise(120), "data.test_path=test.csv")[1]


def test_the_keys_of_rows_never_change_and_outlast_a_spreadsheet():
    columns = [np.array([0.1, np.nan, -0.0]), np.array([1, 2, 3])]
    assert row_keys(columns).tolist() == [
        12935209982104432582,
        12078903569409898969,
        8270342540530103962,
    ]
    x = np.random.default_rng(0).normal(size=(200, 3))
    resaved = np.vectorize(lambda value: float(f"{value:.15g}"))(x)
    assert SeenRows.of(x, x[:, 0]).matches(resaved).mean() > 0.98


def test_groups_that_share_a_copy_become_one():
    joined = joined_groups(np.array([0, 0, 1, 1, 2, 2, 3]), np.array([0, 1, 1, 2, 2, 3, 4]))
    assert joined.tolist() == [0, 0, 0, 0, 0, 0, 3]


@pytest.mark.parametrize(
    "name", ["id", "patient_id", "PatientID", "Subject", "孕妇代码", "engine_id"]
)
@pytest.mark.parametrize("spell", ["P{}".format, int])
def test_a_repeating_column_named_like_a_subject_is_the_group(name, spell):
    dataset = load(visits(name, spell), SPLIT)
    assert summary(dataset, name)["role"] == "group" and name not in dataset.schema.features
    assert not set(dataset.ids(dataset.train)[name]) & set(dataset.ids(dataset.test)[name])
    assert any("named like a subject" in note for note in dataset.notes)


@pytest.mark.parametrize(
    ("name", "subjects"), [("town", 40), ("admission_type_id", 40), ("patient", 2), ("shop_id", 6)]
)
def test_other_repeating_columns_stay_features(name, subjects):
    assert name in load(visits(name, subjects=subjects)).schema.features


def test_a_subject_stays_a_feature_where_the_same_ones_come_again():
    table = visits().assign(visit=np.arange(160) % 4, entry=np.arange(160))
    others = saved(visits(spell="Q{}".format).assign(visit=4, entry=0), "others.csv")
    same = saved(table.assign(visit=4), "same.csv")
    for again in (
        {"keep": "patient_id"},
        {"time": "visit"},
        {"test_path": same},
        {"group": "none"},
    ):
        dataset = load(table, SPLIT, **again)
        assert "patient_id" in dataset.schema.features and dataset.train.group is None
    for new in ({"time": "entry"}, {"test_path": others}, {"drop": "patient_id"}):
        assert load(table, SPLIT, **new).group == "patient_id"


def test_a_table_of_just_date_and_target_learns_the_week():
    done, score = trained(sales().drop(columns="shop"), "data.time=day")
    predictions = pd.read_csv(done.folder / "predictions.csv")
    assert score["test", "r2"] > 0.9 and predictions["day"].iloc[-1] == "2023-07-29"
    saved("day\n2023-07-30\n2023-07-31\n", "next.csv")
    assert "Blank" not in rf("predict", done.folder, "next.csv", "--to", "answers.csv").err
    sunday, monday = pd.read_csv("answers.csv", index_col="day")["y"]
    assert sunday > 120 > monday


@pytest.mark.parametrize(("folds", "split"), [("null", "test"), (4, "cv")])
def test_series_that_run_side_by_side_are_all_tested_on_their_latest_rows(folds, split):
    done, score = trained(sales(3), "data.time=day", "data.group=shop", f"split.folds={folds}")
    assert score[split, "r2"] > 0.9
    assert set(pd.read_csv(done.folder / "predictions.csv")["shop"]) == {0, 1, 2}


@pytest.mark.parametrize("kind", ["extra_trees", "stacking"])
@pytest.mark.parametrize("command", ["train", "sweep", "importance"])
def test_every_command_copes_with_four_groups(command, kind):
    table = saved(noise(80).assign(site=np.arange(80) % 4))
    members = ("--set", "model.models=[linear]") if kind == "stacking" else ("--trees", 5)
    sets = ("--set", f"model.kind={kind}", "--set", "data.group=site", "--set", "sweep.repeats=1")
    done = rf(command, table, "--target", "y", *sets, *members, "--no-figures")
    assert (done.status, "failed" in done.err) == (0, False), done.err
    assert (done.folder / "best.yaml").exists() == (command == "sweep")


def test_the_few_test_rows_of_a_known_subject_are_not_scored():
    mostly_new = visits(spell=lambda number: f"P{number + 35}").assign(a=9)
    for group in (None, "patient_id"):
        dataset = load(visits(), test_path=saved(mostly_new, "test.csv"), group=group)
        assert (len(dataset.test), dataset.left_out) == (140, {"known_subject": 20})
    done = rf("predict", trained(visits(), "split.test=0")[0].folder, "test.csv", "--to", "a.csv")
    assert "'patient_id' that has training rows: 20." in done.err and "rest on: 140." in done.out
    assert list(pd.read_csv("a.csv")) == ["row", "patient_id", "y"]


def test_of_several_identifiers_the_subject_is_the_widest_that_holds_the_finest():
    table = visits().assign(sample_id=np.arange(160) % 4)
    assert load(table).group == "patient_id"
    assert load(table.assign(household_id=np.arange(160) // 8)).group == "household_id"
    assert load(noise(3000).assign(pid=np.arange(3000) % 3)).group is None


def test_copies_are_found_despite_changed_labels_and_later_times():
    table = pd.concat([noise(150)] * 3, ignore_index=True)
    flipped = table.assign(y=table["y"].where(table.index % 12 > 0, "up"))
    assert len(np.unique(load(flipped).train.group)) == 150
    later = pd.concat([noise(150), noise(150)[:30], noise(30, seed=1)]).assign(t=range(210))
    assert load(later, {"test": 60}, time="t").left_out == {"late": 30}


def test_the_rows_left_to_score_in_a_coarse_table_are_not_just_the_surprising_ones():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(5, size=(1200, 4)), columns=list("abcd"))
    frame["y"] = np.where((frame["a"] > 2) ^ (random.random(1200) < 0.1), "rare", "usual")
    done, score = trained(frame)
    again = pd.read_csv(rf("predict", done.folder, "t.csv", "--no-figures").folder / "metrics.csv")
    assert abs(again.set_index("metric")["value"]["accuracy"] - score["test", "accuracy"]) < 0.1
