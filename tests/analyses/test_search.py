"""`auto`, the report's search, and what contests need."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import rfcli
from rfcli import Experiment
from rfcli.models import fits, portfolio
from rfcli.models.kinds.blend import Validation, _greedy
from tests.running import rf
from tests.trees.cases import fit, mixed_sample, sample_of
from tests.trees.sharing import watch_workers

SEARCHED = ["auto", "tuned_forest", "boosting", "linear"]


def table(rows=240, classes=2, name="t.csv"):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, 4)), columns=list("abcd"))
    score = frame.a + frame.b + random.normal(0, 0.3, rows)
    y = (
        pd.qcut(score, classes, labels=["no", "yes", "zero"][:classes])
        if classes
        else np.exp(score)
    )
    frame.assign(y=y).to_csv(name, index=False)
    return frame.assign(y=y)


def run(*words):
    outcome = rf(*words, "--no-figures")
    assert outcome.status == 0, outcome.err
    return outcome


def test_weights_go_to_the_members_whose_errors_cancel():
    random = np.random.default_rng(0)
    y, error = random.normal(size=(2, 500, 1))
    scores = [y + error, y + 3 * random.normal(size=y.shape), y - error, y + 9]
    weights, _ = _greedy(Validation.of(scores, sample_of(y, y[:, 0])))
    assert (
        weights[0] == pytest.approx(weights[2], abs=0.05) and weights[1] < 0.11 and weights[3] == 0
    )


def test_a_seed_gives_one_blend_whatever_the_jobs(monkeypatch):
    sample = mixed_sample(200, 3)
    alone, members = fit(sample, kind="auto"), watch_workers(monkeypatch, fits)
    np.testing.assert_array_equal(
        alone.predict(sample.x), fit(sample, kind="auto", jobs=2).predict(sample.x)
    )
    assert members


def test_effort_follows_the_size_of_the_table():
    small, large = mixed_sample(500, 2), mixed_sample(60_000, 20)
    assert portfolio.validates_by_folds(small) and not portfolio.validates_by_folds(large)
    assert portfolio.boosting(large).learning_rate > portfolio.boosting(small).learning_rate
    assert portfolio.forests(large)[0].trees < portfolio.forests(small)[0].trees


def test_groups_cannot_fool_the_blend():
    random = np.random.default_rng(0)
    group = np.arange(60).repeat(5)
    x, y = random.normal(size=(60, 4))[group], random.normal(size=60)[group]
    model = fit(sample_of(x, y, group=group), kind="auto")
    assert min(member.loss for member in model.tried) > 0.8 * y.var()


def test_under_time_members_are_validated_on_the_latest_rows():
    model = fit(mixed_sample(200, 0, time=np.arange(200.0)), kind="auto")
    assert np.flatnonzero(~np.isnan(model.validation[:, 0])).tolist() == list(range(170, 200))


def test_rows_of_little_weight_do_not_move_the_blend():
    x = np.random.default_rng(0).normal(size=(400, 2))
    is_heavy = np.arange(400) % 2 == 0
    sample = sample_of(x, np.where(is_heavy, 1, -1) * x[:, 0], weight=np.where(is_heavy, 1, 1e-4))
    assert np.corrcoef(fit(sample, kind="auto").predict(x)[:, 0], x[:, 0])[0, 1] > 0.95


def test_auto_works_in_every_command():
    table()
    for command in ("train", "importance", "sweep"):
        run(
            command,
            "t.csv",
            "--target",
            "y",
            "--set",
            "model.kind=auto",
            "--set",
            "sweep.repeats=1",
            "--set",
            "split.test=0.5",
            "--out",
            command,
        )
    run("predict", "train", "t.csv", "--out", "new")
    members = pd.read_csv("train/members.csv")
    assert members["weight"].sum() == pytest.approx(1) and set(members["split"]) == {"test"}
    assert set(pd.read_csv("train/metrics.csv").query("model == 'auto'")["split"]) == {
        "train",
        "test",
    }
    assert set(pd.read_csv("importance/importance.csv")["feature"][:2]) == {"a", "b"}


def test_a_report_on_a_table_searches_and_fits_nothing_twice(monkeypatch):
    table()
    fitted, plain = Counter(), fits.Fits._fit

    def counting(own, settings, progress):
        fitted[settings.model_dump_json(), own.sample.x.shape, own.seed] += len(own.sample) == 180
        return plain(own, settings, progress)

    monkeypatch.setattr(fits.Fits, "_fit", counting)
    said = run(
        "report",
        "t.csv",
        "--target",
        "y",
        "--out",
        "r",
        "--jobs",
        1,
        "--refit",
        "--set",
        "split.test=0.25",
    ).out
    assert max(fitted.values()) == 1
    assert "Which model should I use?" in said and "Which forest settings are best?" in said
    assert set(pd.read_csv("r/train/comparison.csv")["model"]) == {"tree", "baseline", *SEARCHED}
    for name in ("forest", "tree", *SEARCHED, "best"):
        assert "trained on 240 rows" in run("predict", "r", "t.csv", "--model", name).out
    assert "Choose from forest, tree, auto" in rf("predict", "r", "t.csv", "--model", "x").err
    assert rf("report", "r", "--check").status == 0


def test_test_rows_have_no_say_in_the_best_model():
    frame = table(classes=0)
    first = Experiment(frame, "y", search=True)
    frame.loc[first.session.dataset.test.row - 1, "y"] *= 7
    one, other = first.train(), Experiment(frame, "y", search=True).train()
    assert one.summary.best_model == other.summary.best_model
    assert one.tables["members"]["weight"].equals(other.tables["members"]["weight"])


def test_without_a_search_the_best_is_chosen_when_it_is_asked_for():
    table()
    run("train", "t.csv", "--target", "y", "--set", "compare=tree,linear", "--out", "r")
    assert "by the linear model" in run("predict", "r", "t.csv", "--model", "best").out
    table(rows=200)
    assert "has changed" in rf("predict", "r", "t.csv", "--model", "best").err


@pytest.mark.parametrize(("classes", "columns"), [(2, ["y"]), (3, ["no", "yes", "zero"])])
def test_probabilities_can_be_handed_in(classes, columns):
    table(classes=classes)
    run("train", "t.csv", "--target", "y", "--trees", 10, "--out", "r")
    run("predict", "r", "t.csv", "--to", "a.csv", "--probability", "--out", "p")
    expected = pd.read_csv("p/predictions.csv")[
        ["p_yes"] if classes == 2 else [f"p_{c}" for c in columns]
    ]
    assert list(pd.read_csv("a.csv")) == ["row", *columns]
    np.testing.assert_allclose(pd.read_csv("a.csv")[columns], expected)
    assert "add --to" in rf("predict", "r", "t.csv", "--probability").err


@pytest.mark.parametrize("kind", ["forest", "tree", "boosting", "linear", "tuned_forest", "auto"])
def test_a_log_model_answers_in_the_targets_units(kind):
    frame = table(classes=0)
    logged = Experiment(
        frame.assign(y=np.log(frame.y)), "y", model={"kind": kind}, compare=[]
    ).train()
    result = Experiment(frame, "y", model={"kind": kind, "transform": "log"}, compare=[]).train()
    stored = rfcli.load(result.save("r", figures=False))
    np.testing.assert_allclose(stored.predict(frame), np.exp(logged.model.predict(frame)))
    assert "rmsle" in set(result.tables["metrics"]["metric"])
    assert "skewed" not in [finding.kind for finding in result.findings]


def test_zeros_are_allowed_under_the_logarithm_and_negative_targets_are_not():
    frame, model = table(classes=0), {"transform": "log", "trees": 20}
    study = Experiment(
        frame.assign(y=frame.y.round()), "y", data={"task": "regression"}, model=model
    )
    assert 0 <= study.train().model.predict(frame).min() < 0.2
    assert set(study.importance().tables["importance"]["feature"][:2]) == {"a", "b"}
    with pytest.raises(rfcli.InputError, match="never negative"):
        Experiment(frame.assign(y=frame.y - 1), "y", model=model).train()


def test_a_skewed_target_is_pointed_out_and_relative_errors_are_scikit_learns():
    result = Experiment(
        table(classes=0), "y", model={"trees": 20}, metrics=["rmsle", "mape"]
    ).train()
    assert "skewed" in [finding.kind for finding in result.findings]
    rows = result.tables["predictions"]
    found = (
        result.tables["metrics"].query("model == 'forest' and split == 'test'").set_index("metric")
    )
    for name, theirs in (
        ("rmsle", metrics.root_mean_squared_log_error),
        ("mape", metrics.mean_absolute_percentage_error),
    ):
        assert found.loc[name, "value"] == pytest.approx(theirs(rows.actual, rows.prediction))


def test_members_fit_on_a_cluster():
    distributed = pytest.importorskip("distributed")
    frame = table()
    with distributed.LocalCluster(
        n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        remote = Experiment(frame, "y", model={"kind": "auto"}).train(
            cluster=cluster.scheduler_address
        )
        assert cluster.scheduler.n_tasks >= 6
    local = Experiment(frame, "y", model={"kind": "auto"}).train()
    pd.testing.assert_frame_equal(remote.tables["members"], local.tables["members"])
