"""Survival, quantiles and proximities, from the command line."""

import numpy as np
import pandas as pd
import pytest

from rfcli import Experiment, InputError
from rfcli.data.synthetic import lifetimes
from rfcli.runs.folder import RunFolder
from tests.figures.inspection import inspect
from tests.running import rf

SURVIVAL = ("--target", "days", "--event", "died", "--trees", 20)


def run(*arguments):
    return RunFolder.open(rf(*arguments, "--no-figures").folder)


def written(frame, path):
    frame.to_csv(path, index=False)
    return path


def patients(rows=300, seed=0):
    x, outcome = lifetimes(rows, seed, features=4)
    frame = pd.DataFrame(x.round(3), columns=list("abcd"))
    return frame.assign(days=np.abs(outcome).round(1), died=(outcome > 0).astype(int))


@pytest.fixture
def table(tmp_path):
    return written(patients(), tmp_path / "patients.csv")


@pytest.mark.parametrize("split", ["test=0.25", "test=0", "folds=3", "repeats=2"])
def test_survival_beats_kaplan_meier(table, split):
    folder = run("train", table, *SURVIVAL, "--set", f"split.{split}")
    gap = folder.read_table("comparison").query("model == 'baseline'").set_index("metric")
    assert gap.loc["c_index", "high"] < 0 < gap.loc["integrated_brier", "value"]
    curves = folder.read_table("predictions").filter(regex="^s_").to_numpy()
    assert (np.diff(curves) <= 0).all() and 0 <= curves.min() < curves.max() <= 1
    groups = folder.read_table("risk_groups").query("time == 10").set_index("group")
    assert groups.loc["low", "observed"] > groups.loc["high", "observed"] + 0.2


def test_a_time_is_counted_once_whether_or_not_it_was_censored(table):
    columns = run("data", table, *SURVIVAL[:4]).read_table("columns").set_index("column")
    assert columns.loc["days", "distinct"] == patients()["days"].nunique()


def test_a_saved_survival_forest_scores_and_explains_new_rows(table, tmp_path):
    trained, new = run("train", table, *SURVIVAL), patients(100, seed=1)
    known = run("predict", trained.path, written(new, tmp_path / "new.csv"), "--explain")
    assert known.read_table("metrics").set_index("metric").loc["c_index", "value"] > 0.6
    assert known.read_table("predictions")["actual_event"].tolist() == new["died"].tolist()
    similar = known.read_table("similar")
    assert (
        similar["actual_time"].tolist() == patients()["days"][similar["training_row"] - 1].tolist()
    )
    bare = run("predict", trained.path, written(new[list("abcd")], tmp_path / "bare.csv"))
    assert "metrics" not in bare.table_names
    assert bare.read_table("predictions")["s_10"].equals(known.read_table("predictions")["s_10"])


def test_the_report_on_survival_finds_the_drivers_and_adds_no_models(table):
    asked = [
        f"--set=importance.{key}" for key in ("p_values=true", "permutations=19", "curve=true")
    ]
    folder = run("report", table, *SURVIVAL, *asked, "--set=importance.interactions=true").path
    models = set(pd.read_csv(folder / "train/metrics.csv")["model"])
    assert models == {"forest", "tree", "baseline"}
    assert "cv" in set(pd.read_csv(folder / "train/metrics.csv")["split"])  # as it is small
    ranking = pd.read_csv(folder / "importance/importance.csv").query("method == 'oob_permutation'")
    assert ranking["feature"].tolist()[:2] == ["a", "b"] and ranking["p_value"].iloc[0] <= 0.05


def test_a_sweep_scores_the_curves_of_each_depth_as_training_does(table):
    options = ("--set", "sweep.metric=integrated_brier", "--max-depth", "2,5", "--repeats", 1)
    swept = run("sweep", table, *SURVIVAL, *options).read_table("sweep")
    trained = run("train", table, *SURVIVAL, "--max-depth", 2).read_table("metrics")
    wanted = "model == 'forest' and split == 'oob' and metric == 'integrated_brier'"
    found = swept.query(f"{wanted} and max_depth == 2 and trees == 20")["value"].item()
    assert found == pytest.approx(trained.query(wanted)["value"].item())


@pytest.mark.parametrize(
    ("labels", "positive"),
    [(["no", "yes"], None), (["Alive", "Dead"], None), ([False, True], None), ([1, 2], 2)],
)
def test_an_event_may_be_spelled_in_several_ways(labels, positive):
    frame, data = patients(60), {"event": "died", "positive": positive}
    spelled = frame.assign(died=np.array(labels)[frame["died"]])
    rows = Experiment(spelled, target="days", data=data).data().tables["train"]
    assert rows["died"].tolist() == frame["died"][rows["row"] - 1].tolist()


@pytest.mark.parametrize(
    ("changes", "options", "words"),
    [
        ({"days": lambda frame: frame["days"] - 5}, (), "is negative"),
        ({"days": "soon"}, (), "not a length of time"),
        ({"died": 0}, (), "no event"),
        ({"died": lambda frame: frame["died"] + 1}, (), "whether the event happened"),
        ({}, ("--task", "regression"), "is for survival"),
        ({}, ("--set", "model.kind=boosting"), "is not for survival"),
        ({}, ("--set", "model.quantiles=0.5"), "is for regression"),
    ],
)
def test_what_survival_cannot_use_is_refused(tmp_path, changes, options, words):
    table = written(patients(60).assign(**changes), tmp_path / "bad.csv")
    done = rf("train", table, *SURVIVAL, *options)
    assert done.status == 2 and words in " ".join(done.err.split())


def test_quantiles_reach_the_predictions_of_both_commands(table):
    options = ("--trees", 30, "--set", "model.quantiles=0.9,0.1", "--set", "model.interval=0.8")
    trained = run("train", table, "--target", "a", *options)
    predicted = run("predict", trained.path, table)
    own, again = (each.read_table("predictions").set_index("row") for each in (trained, predicted))
    assert (own["q_0.1"] <= own["q_0.9"]).all()
    assert own["q_0.9"].equals(again["q_0.9"][own.index])
    assert trained.read_table("quantiles").equals(predicted.read_table("quantiles"))
    assert {"pinball", "quantile_coverage"} <= set(trained.read_table("metrics")["metric"])


def proximity_map(labels):
    frame = patients(400)[list("abcd")]
    model = {"trees": 60, "proximity": True}
    result = Experiment(frame.assign(y=labels(frame)), target="y", model=model, split={"test": 0})
    return result.train().tables["proximity_map"]


def test_the_map_parts_the_classes_and_the_outliers_are_the_wrong_labels():
    table = proximity_map(lambda frame: (frame["a"] > 0) ^ (frame.index % 40 == 0))
    assert (table["row"].head(10) % 40 == 1).sum() >= 8
    assert abs(np.corrcoef(table["x"], pd.factorize(table["actual"])[0])[0, 1]) > 0.7


def test_the_map_shows_no_classes_in_noise():
    table = proximity_map(lambda frame: frame.index % 2)
    assert table[["x", "y"]].corrwith(table["actual"].astype(int)).abs().max() < 0.25


def test_the_figures_are_drawn_with_no_fault():
    study = Experiment("survival", data={"rows": 120}, model={"trees": 5, "proximity": True})
    plots = [plot for plot in study.train().plots if plot.name in ("risk_groups", "proximity_map")]
    assert [inspect(plot)[1] for plot in plots] == [[], []]


def test_similar_rows_need_the_training_table_unchanged(table, tmp_path):
    trained, new = run("train", table, *SURVIVAL), written(patients(5, 1), tmp_path / "new.csv")
    written(patients(seed=2), table)
    done = rf("predict", trained.path, new, "--explain", "--no-figures")
    assert "similar" not in RunFolder.open(done.folder).table_names
    assert "has changed" in " ".join((done.out + done.err).split())


def test_rare_events_are_shared_between_training_and_test_rows():
    frame = patients(200).assign(died=(np.arange(200) < 8).astype(int))
    for seed in range(5):
        study = Experiment(frame, "days", data={"event": "died"}, split={"seed": seed})
        assert (study.session.dataset.test.truth > 0).sum() == 2


def test_pruning_by_folds_is_refused_where_bags_are_needed_and_works_elsewhere(table):
    pruned = ("--set", "model.pruning=cv")
    with pytest.raises(InputError, match="keeps no bags"):
        Experiment(table, "days", data={"event": "died"}, model={"pruning": "cv"}).train()
    trained = run("train", table, "--target", "days", "--trees", 3, *pruned)
    assert "similar" not in run("predict", trained.path, table, "--explain").table_names
