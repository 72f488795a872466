"""`rf importance` as a user runs it."""

import json

import numpy as np
import pandas as pd
import pytest

from tests.running import rf


@pytest.fixture
def table(tmp_path):
    """Leaving falls with months and is likeliest on the monthly plan; `paid` follows `months`."""
    random = np.random.default_rng(0)
    months, plan = random.integers(1, 70, 300), random.choice(["monthly", "yearly", "long"], 300)
    risk = 2 * (plan == "monthly") - months / 20 + random.normal(0, 0.4, 300)
    columns = {
        "months": months,
        "paid": np.where(np.arange(300) % 30, months * random.uniform(40, 60, 300), np.nan),
        "plan": plan,
        "base": random.normal(size=300),
        "day": np.arange(300) // 3,
        "risk": risk,
        "left": np.where(risk > -0.7, "yes", "no"),
    }
    pd.DataFrame(columns).to_csv(tmp_path / "t.csv", index=False)
    return tmp_path / "t.csv"


def importance(table, *settings, target="left", jobs=1):
    options = [part for key in ("importance.repeats=2", *settings) for part in ("--set", key)]
    if not any("kind=" in setting for setting in settings):
        options += ["--trees", 20]
    dropped = {"left": "risk", "risk": "left"}[target]
    return rf(
        "importance", table, "--target", target, "--drop", dropped,
        "--jobs", jobs, "--no-figures", *options,
    )  # fmt: skip


def read(done, name):
    return pd.read_csv(done.folder / f"{name}.csv", encoding="utf-8-sig")


def facts(done):
    return json.loads((done.folder / "run.json").read_text(encoding="utf-8"))["facts"]


def test_the_default_run(table):
    done = importance(table)
    ranking, groups = read(done, "importance"), read(done, "groups")
    assert list(ranking) == ["feature", "method", "value", "low", "high", "rank", "percent"]
    assert ranking["method"].unique().tolist() == ["oob_permutation", "permutation", "mdi"]
    assert list(groups) == ["group", "features", "value", "low", "high", "rank"]
    assert set(groups["features"][:2]) == {"months; paid", "plan"}
    assert read(done, "weights")["weight"].sum() == pytest.approx(1)
    directions = read(done, "directions").set_index("feature")
    assert directions.loc["months", "direction"] == "falls"
    assert directions.loc["plan", "highest"] == "monthly"
    assert "– paid" in done.out and "left = yes falls" in done.out


def test_every_table_is_the_same_for_any_jobs(table):
    extras = [f"importance.{key}=true" for key in ("shap", "select", "per_class")]
    one, three = (importance(table, *extras, jobs=jobs) for jobs in (1, 3))
    files = sorted(path.name for path in one.folder.glob("*.csv"))
    assert len(files) == 10
    for name in files:
        assert (one.folder / name).read_bytes() == (three.folder / name).read_bytes(), name
    verdicts = read(one, "selection").set_index("feature")["verdict"]
    assert sorted(verdicts.index[verdicts == "confirmed"]) == ["months", "paid", "plan"]
    assert facts(one)["selection"]["selected"] > 0.8
    by_class = read(one, "class_importance")
    assert by_class.groupby("class").size().to_dict() == {"no": 5, "yes": 5}


@pytest.mark.parametrize(
    ("settings", "rows", "reason"),
    [
        (["model.kind=tree"], {"permutation": "test", "mdi": "train"}, "no out-of-bag"),
        (["model.kind=linear"], {"permutation": "test"}, "not a sum of trees"),
        (["model.kind=stacking", "model.models=[tree, linear]"], {"permutation": "test"}, "sum"),
        (
            ["model.kind=sklearn", "model.trees=5"],
            {"permutation": "test", "mdi": "train"},
            "out-of",
        ),
        (["data.time=day"], {"permutation": "test", "mdi": "train"}, "future"),
        (["data.time=day", "split.test=0"], {"permutation": "cv", "mdi": "train"}, "future"),
        (["model.kind=linear", "split.test=0"], {"permutation": "cv"}, "cross-validated"),
        (["model.kind=tree", "split.folds=300"], {"permutation": "cv", "mdi": "train"}, "75 folds"),
        (["split.test=0"], {"oob_permutation": "oob", "mdi": "train"}, ""),
        (["split.folds=3"], {"oob_permutation": "oob", "permutation": "cv", "mdi": "train"}, ""),
        (["data.group=day"], {"oob_permutation": "oob", "permutation": "test", "mdi": "train"}, ""),
        (
            ["importance.metric=roc_auc"],
            {"permutation": "test", "oob_permutation": "oob", "mdi": "train"},
            "tree by tree",
        ),
    ],
)
def test_the_next_best_method_is_used_and_named(table, settings, rows, reason):
    done = importance(table, *settings)
    assert facts(done)["importance_rows"] == rows
    assert facts(done)["importance_method"] == next(iter(rows))
    assert reason in done.out + done.err
    assert (read(done, "groups")["low"][:2] > 0).all()


@pytest.mark.parametrize(
    ("target", "settings", "scale"),
    [
        ("risk", [], "predicted value"),
        ("left", ["data.positive=no"], "probability"),
        ("left", ["model.kind=boosting", "model.trees=10", "data.positive=no"], "log-odds"),
        ("left", ["model.kind=adaboost", "model.trees=10"], "class score before the softmax"),
    ],
)
def test_shap_values_add_up_and_point_the_right_way(table, target, settings, scale):
    done = importance(table, "importance.method=shap", *settings, target=target)
    shap = read(done, "shap")
    assert facts(done)["shap_scale"] == scale
    total = shap["base"] + shap.iloc[:, 4:].sum(axis=1)
    np.testing.assert_allclose(total, shap["prediction"], atol=1e-12)
    is_monthly = pd.read_csv(table)["plan"][shap["row"] - 1].to_numpy() == "monthly"
    assert (shap["plan"][is_monthly].mean() < 0) == ("data.positive=no" in settings)


def test_selection_without_test_rows_is_scored_on_rows_that_did_not_choose(table):
    done = importance(table, "importance.select=true", "data.time=day", "split.test=0")
    scores = facts(done)["selection"]
    assert scores["split"] == "holdout" and scores["selected"] > 0.8


def test_near_copies_rank_first_as_a_group(tmp_path):
    random = np.random.default_rng(0)
    strong, weak = random.normal(size=(2, 500))
    frame = pd.DataFrame(strong[:, None] + random.normal(0, 0.1, (500, 20))).add_prefix("copy")
    frame.assign(weak=weak, y=strong + 0.6 * weak > 0).to_csv(tmp_path / "t.csv", index=False)
    done = rf("importance", tmp_path / "t.csv", "--target", "y", "--trees", 30, "--no-figures")
    groups = read(done, "groups")
    assert [len(names.split("; ")) for names in groups["features"]] == [20, 1]
    assert groups["low"][0] > groups["high"][1]


def test_anomalies_are_traced_to_their_column(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 4)), columns=list("abcd"))
    frame.loc[:14, "c"] += 12
    frame.to_csv(tmp_path / "t.csv", index=False)
    options = ["--task", "anomaly", "--trees", 50, "--set", "importance.shap=true", "--no-figures"]
    done = rf("importance", tmp_path / "t.csv", *options)
    ranking = read(done, "importance")
    assert ranking["feature"][ranking["rank"] == 1].tolist() == ["c", "c"]


def test_named_groups(table):
    done = importance(table, "importance.groups={noise: [Base, day]}")
    assert facts(done)["groups"] == {"noise": ["base", "day"]}
    assert read(done, "groups")["group"].iloc[-1] == "noise"
    assert not (importance(table, "importance.groups=none").folder / "groups.csv").exists()


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("importance.groups={a: [montsh]}", "Did you mean 'months'"),
        ("importance.groups={a: [months], b: [months, paid]}", "already in 'a'"),
        ("importance.metric=rmse", "not a metric for classification"),
    ],
)
def test_bad_settings_are_named(table, setting, message):
    done = importance(table, setting)
    assert done.status == 2 and message in done.err
