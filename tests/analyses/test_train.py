import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, roc_auc_score

from rfcli.analyses.session import Session
from rfcli.config import Config
from rfcli.models.storage.file import load
from rfcli.runs.folder import RunFolder
from tests.running import rf


def train(source, *sets, trees=30, more=()):
    options = [word for text in sets for word in ("--set", text)]
    return RunFolder.open(
        rf("train", source, "--no-figures", "--trees", trees, *options, *more).folder
    )


def metrics(run):
    return run.read_table("metrics").set_index(["model", "split", "metric"]).sort_index()


def splits(run, model="forest"):
    return set(metrics(run).loc[model].index.get_level_values("split"))


def test_the_tables_of_a_run_agree_with_each_other():
    run = train("moons", "metrics=f2")
    rows, scores = run.read_table("predictions"), metrics(run)["value"]
    accuracy = accuracy_score(rows["actual"], rows["prediction"])
    assert scores["forest", "test", "accuracy"] == pytest.approx(accuracy)
    area = roc_auc_score(rows["actual"], rows["p_1"])
    assert scores["forest", "test", "roc_auc"] == pytest.approx(area)
    matrix = run.read_table("confusion_matrix").iloc[:, 1:].to_numpy()
    assert matrix.tolist() == pd.crosstab(rows["actual"], rows["prediction"]).to_numpy().tolist()
    curve = run.read_table("curves").query("model == 'forest' and curve == 'roc'")
    assert np.trapezoid(curve["y"], curve["x"]) == pytest.approx(area)
    gaps = run.read_table("comparison").set_index(["model", "metric"])["value"]
    assert gaps["tree", "f2"] == pytest.approx(
        scores["tree", "test", "f2"] - scores["forest", "test", "f2"]
    )
    assert scores["baseline", "test", "accuracy"] == scores["baseline", "test", "roc_auc"] == 0.5


@pytest.mark.parametrize("source", ["moons", "regression", "anomaly"])
def test_every_held_out_metric_has_an_interval_around_it(source):
    table = train(source).read_table("metrics")
    held_out = table if source == "anomaly" else table.query("split != 'train'")
    held_out = held_out.query("metric != 'coverage'")
    assert len(held_out) >= 2
    assert held_out.eval("low <= value <= high").all()


def test_fit_times_are_shown_but_not_stored():
    done = rf("train", "moons", "--no-figures")
    assert "Fit (s)" in done.out
    assert "fitted forest in" in (done.folder / "run.log").read_text()


def test_rows_with_no_out_of_bag_vote_are_left_out_and_counted():
    random = np.random.default_rng(0)
    x = random.random(200)
    pd.DataFrame({"x": x, "y": 1000 + x}).to_csv("t.csv", index=False)
    run = train("t.csv", "data.target=y", "split.test=0", trees=3)
    scores = metrics(run)["value"]["forest", "oob"]
    assert scores["coverage"] == pytest.approx(1 - (1 - 1 / np.e) ** 3, abs=0.1)
    assert scores["rmse"] < 0.05
    assert len(run.read_table("predictions")) == round(200 * scores["coverage"])


def test_folds_replace_the_split_and_answer_every_row_once():
    run = train("moons", "split.folds=4")
    assert splits(run) == {"train", "oob", "cv"}
    assert run.read_table("predictions")["row"].tolist() == list(range(1, 601))
    assert 0.85 < metrics(run)["value"]["forest", "cv", "accuracy"] < 0.97


def test_with_no_test_rows_a_model_without_bags_is_cross_validated():
    run = train("moons", "split.test=0")
    assert (splits(run), splits(run, "tree")) == ({"train", "oob"}, {"train", "cv"})
    assert any("cross-validation" in note for note in run.info["facts"]["notes"])


def test_three_rows_are_enough_to_run():
    pd.DataFrame({"x": [1.5, 2.5, 3.5], "y": list("pqp")}).to_csv("t.csv", index=False)
    assert splits(train("t.csv", "data.target=y", "split.test=0"), "tree") == {"train", "cv"}


def test_groups_bring_leaky_accuracy_down_to_chance():
    random = np.random.default_rng(0)
    subject = np.repeat(np.arange(300), 4)
    x = random.normal(size=(300, 4))[subject] + random.normal(size=(1200, 4)) / 100
    frame = pd.DataFrame(x).add_prefix("x").assign(subject=subject)
    frame.assign(y=random.integers(2, size=300)[subject]).to_csv("t.csv", index=False)
    leaky = metrics(train("t.csv", "data.target=y", "data.drop=subject", "data.group=none"))
    grouped = metrics(train("t.csv", "data.target=y", "data.group=subject"))
    for split, subjects in (("oob", 225), ("test", 75)):
        assert leaky["value"]["forest", split, "accuracy"] > 0.85
        value, low, high = grouped.loc["forest", split, "accuracy"]
        error = 0.5 / subjects**0.5
        assert abs(value - 0.5) < 3 * error
        assert high - low > 3 * error  # Counting rows would give under 2.


def test_with_a_time_column_no_out_of_bag_score_is_given_and_folds_run_forward():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"t": range(200), "x": random.random(200), "y": random.random(200)})
    frame.to_csv("t.csv", index=False)
    run = train("t.csv", "data.target=y", "data.time=t")
    assert splits(run) == {"train", "test"}
    assert run.read_table("predictions")["row"].min() == 151
    folded = train("t.csv", "data.target=y", "data.time=t", "split.folds=3")
    rows = folded.read_table("predictions")
    assert rows["row"].tolist() == list(range(rows["row"].min(), 201)) != list(range(1, 201))
    expected = (rows["actual"] - frame["y"].mean()).abs().mean()
    assert metrics(folded)["value"]["baseline", "cv", "mae"] == pytest.approx(expected)


def test_refit_scores_the_same_and_saves_a_model_of_all_rows():
    plain, refitted = train("moons"), train("moons", more=["--refit"])
    assert metrics(plain).equals(metrics(refitted))
    assert (load(plain.model_path).rows, load(refitted.model_path).rows) == (450, 600)
    again = RunFolder.open(rf("train", refitted.path, "--no-figures").folder)
    assert metrics(again).equals(metrics(plain))


def test_every_row_of_a_test_table_is_predicted_and_the_labelled_ones_are_scored():
    frame = pd.DataFrame({"key": [f"k{n}" for n in range(60)], "x": np.arange(60) % 7 / 2})
    frame["y"] = np.where(frame["x"] > 1, "007", "7a")
    frame[:40].to_csv("t.csv", index=False)
    frame[40:].assign(y=frame["y"].where(frame.index % 2 == 0)).to_csv("u.csv", index=False)
    run = train("t.csv", "data.target=y", "data.id=key", "data.test_path=u.csv")
    rows = run.read_table("predictions")
    assert rows["key"].tolist() == frame["key"][40:].tolist()
    assert rows["prediction"].tolist() == frame["y"][40:].tolist()
    assert rows["actual"].count() == run.info["facts"]["test_rows"] == 10


def test_anomalies_are_listed_from_a_table_with_no_target():
    x = np.random.default_rng(0).normal(size=(200, 2))
    x[16] = 9
    pd.DataFrame(x, columns=["score", "b"]).to_csv("t.csv", index=False)
    run = train("t.csv", "data.task=anomaly")
    assert run.read_table("anomalies")["row"][0] == 17
    assert (len(run.read_table("predictions")), len(run.read_table("metrics"))) == (200, 0)


def test_a_job_cuts_a_small_forest_from_a_large_one(monkeypatch):
    config = Config.model_validate({"model": {"trees": 20}})
    small = config.model.updated({"trees": 7})
    session, x = Session(config), Session(config).dataset.test.x
    expected = Session(config).training(small).predictor.scores(x)
    session.training(config.model)
    monkeypatch.setattr("rfcli.models.fitting.fit_model", None)
    assert np.array_equal(session.training(small).predictor.scores(x), expected)
