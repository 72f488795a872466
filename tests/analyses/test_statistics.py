"""The statistics that referees ask for."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from rfcli import Experiment, InputError
from rfcli.analyses.importance.summary import FeatureRanking, ImportanceSummary
from rfcli.explain.conditional import stand_ins
from rfcli.explain.refitting import p_values, q_values, shuffled_target
from rfcli.metrics.estimate import mean_of
from rfcli.metrics.intervals import interval
from rfcli.metrics.scores import estimates, score
from rfcli.task import CLASSIFICATION
from tests.running import rf
from tests.trees.cases import sample_of

SMALL = {"model": {"trees": 30}, "compare": []}


def table(rows=300, features=5, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame(random.normal(size=(rows, features))).add_prefix("x"), random.normal(
        size=rows
    )


def said(result):
    return " ".join([*result.section.texts, *result.section.points])


@pytest.mark.parametrize("classes", [2, 3])
def test_the_metrics_and_their_influences_are_the_textbooks(classes):
    random = np.random.default_rng(0)
    y, weight = random.integers(classes, size=150), random.uniform(0.5, 2, 150)
    scores = random.dirichlet(np.ones(classes), 150) + 0.4 * np.eye(classes)[y]
    guess, own = (
        scores.argmax(axis=1),
        {"positive": 1 if classes == 2 else None, "names": CLASSIFICATION.other_metrics},
    )
    found, codes = (
        estimates(CLASSIFICATION, y, scores, weight=weight, **own),
        range(classes == 2, classes),
    )
    expected = {
        "kappa": metrics.cohen_kappa_score(y, guess, sample_weight=weight),
        "mcc": metrics.matthews_corrcoef(y, guess, sample_weight=weight),
        "specificity": np.mean(
            [metrics.recall_score(y != c, guess != c, sample_weight=weight) for c in codes]
        ),
        "npv": np.mean(
            [metrics.precision_score(y != c, guess != c, sample_weight=weight) for c in codes]
        ),
    }
    assert {name: found[name].value for name in expected} == pytest.approx(expected)
    gaps = [stats.ks_2samp(scores[y == c, c], scores[y != c, c]).statistic for c in codes]
    assert score(CLASSIFICATION, y, scores, **own)["ks"] == pytest.approx(np.mean(gaps))
    for row in range(5):
        nudged = score(
            CLASSIFICATION, y, scores, weight=weight * (1 + 1e-6 * (np.arange(150) == row)), **own
        )
        for name, each in found.items():
            assert (nudged[name] - each.value) * 1e6 == pytest.approx(
                each.influence()[row], abs=1e-6
            )


def test_thresholds_and_the_calibration_slope_follow_from_the_predictions():
    x, noise = table(600)
    result = Experiment(x.assign(y=(x.x0 + noise > 0.5) * 1), "y", **SMALL).train()
    rows, at = (
        result.tables["predictions"],
        result.tables["thresholds"].set_index("threshold").loc[0.3],
    )
    truth, flagged = rows.actual.astype(int) == 1, rows.p_1 >= 0.3
    assert at.recall == pytest.approx(metrics.recall_score(truth, flagged))
    assert at.lift == pytest.approx(truth[flagged].mean() / truth.mean())
    assert at.net_benefit == pytest.approx(
        (truth & flagged).mean() - (~truth & flagged).mean() * 3 / 7
    )
    stated = rows[["p_1"]].clip(0.005, 0.995)
    log_odds = np.log(stated / (1 - stated))
    slope, low, high = result.summary.calibration_slope
    assert low < slope < high
    assert slope == pytest.approx(
        LogisticRegression(C=1e9).fit(log_odds, truth).coef_[0, 0], abs=0.01
    )


@pytest.mark.parametrize("folds", [None, 3])
def test_repeats_cannot_shrink_the_interval_below_what_the_rows_allow(folds):
    x, noise = table(120)
    frame = x.assign(y=(x.x0 + noise > 0) * 1)
    result = Experiment(
        frame, "y", split={"repeats": 30, "folds": folds}, model={"kind": "linear"}, compare=[]
    ).train()
    lead, each = (
        result.scores.get("accuracy"),
        result.tables["repeats"].query("metric == 'accuracy'"),
    )
    assert lead["split"] == "cv" and lead["value"] == pytest.approx(each["value"].mean())
    assert each["value"].nunique() > 3 and lead["high"] - lead["low"] > 0.12
    assert result.tables["predictions"]["row"].is_unique and "Over 30" in said(result)


def test_a_split_by_time_cannot_be_repeated():
    x, y = table()
    with pytest.raises(InputError, match="random split"):
        Experiment(x.assign(y=y), "y", data={"time": "x0"}, split={"repeats": 2}).train()


def test_the_default_report_cross_validates_a_small_table():
    x, noise = table(60, 2)
    x.assign(y=x.x0 + noise).to_csv("t.csv", index=False)
    done = rf("report", "t.csv", "--target", "y", "--no-figures", "--trees", 10)
    assert (
        "cross-validated rows" in done.out
        and "folds: 5" in (done.folder / "config.yaml").read_text()
    )
    assert rf("report", done.folder, "--check").status == 0


def test_p_values_are_uniform_on_noise_and_reach_below_one_over_the_shuffles():
    random = np.random.default_rng(0)
    values = random.exponential(size=(101, 2000)) * random.uniform(0.1, 10, 2000)
    assert 0.035 < (p_values(values) < 0.05).mean() < 0.065
    values[0, :10] = 20 * values[:, :10].max(axis=0)
    p = p_values(values)
    assert (q_values(p)[:10] < 0.05).all() and p.min() == 1 / 200_001
    np.testing.assert_allclose(q_values(p), stats.false_discovery_control(p))


def test_shuffled_targets_keep_groups_and_series_together():
    y, random = np.arange(40.0), np.random.default_rng(0)
    grouped = shuffled_target(sample_of(y, y % 10, group=np.arange(40) % 10), random).y.reshape(
        4, 10
    )
    assert (grouped == grouped[0]).all() and grouped[0].tolist() != sorted(grouped[0])
    rotated = shuffled_target(sample_of(y, y, time=y), random).y
    assert rotated[0] and np.count_nonzero(np.diff(rotated) != 1) == 1


@pytest.mark.parametrize("kind", ["forest", "linear"])
def test_a_driver_is_significant(kind):
    x, noise = table(150)
    settings = {"p_values": True, "permutations": 39, "dependence": 0}
    model = {"kind": kind} | ({"trees": 20} if kind == "forest" else {})
    result = Experiment(
        x.assign(y=2 * x.x1 + noise), "y", model=model, importance=settings
    ).importance()
    assert set(result.tables["importance"].query("q_value < 0.05")["feature"]) == {"x1"}
    assert result.summary.significance.model_p == 0.025 and "smallest p" in said(result)


def test_percent_is_the_rise_over_the_unshuffled_loss():
    x, noise = table()
    study = Experiment(x.assign(y=1e5 * (x.x0 + noise)), "y", metrics=["mse"], **SMALL)
    top = study.importance().tables["importance"].groupby("method").first()
    loss = 100 * top["value"] / top["percent"]
    mse = (
        study.train()
        .tables["metrics"]
        .query("model == 'forest' and metric == 'mse'")
        .set_index("split")["value"]
    )
    assert loss["permutation"] == pytest.approx(mse["test"])
    assert mse["oob"] < loss["oob_permutation"] < 2.5 * mse["oob"] and np.isnan(loss["mdi"])


def test_only_a_clear_reversal_is_a_disagreement():
    value = np.array([5, 1, 1, 5])
    rows = pd.DataFrame(
        {
            "method": ["oob_permutation"] * 2 + ["permutation"] * 2,
            "feature": list("abab"),
            "value": value,
        }
    )
    summary = ImportanceSummary(
        importance_method="oob_permutation", importance_metrics={}, importance_rows={}
    )
    ranking = FeatureRanking(summary, rows.assign(low=value - 1), None)
    assert ranking.disagreement() == ("a", "b")
    assert replace(ranking, importance=rows.assign(low=value - 9)).disagreement() is None


@pytest.mark.parametrize("split", [{"test": 0.4}, {"test": 0}])
def test_features_chosen_from_noise_never_score_above_chance(split):
    x, _ = table(100, 300)
    x.assign(y=np.arange(100) % 2).to_csv("t.csv", index=False)
    settings = {"curve": True, "dependence": 0, "groups": "none"}
    result = Experiment("t.csv", "y", importance=settings, split=split, **SMALL).importance()
    assert result.tables["feature_curve"]["value"].mean() < 0.6
    trained = Experiment(result.save("r", figures=False) / "selected.yaml").train()
    assert trained.setup.features == len(result.summary.smallest.features)
    assert trained.setup.split == ("test" if split["test"] else "cv") and trained.scores.lacks_skill
    assert "oob" not in set(trained.tables["metrics"]["split"])


def test_the_smallest_set_is_the_drivers():
    x, noise = table(300, 12)
    frame = x.assign(y=2 * x.x3 - 2 * x.x7 + noise / 2)
    result = Experiment(frame, "y", importance={"curve": True}, **SMALL).importance()
    assert sorted(result.summary.smallest.features) == ["x3", "x7"]
    assert result.figures["feature_curve"].axes


def test_a_product_is_an_interaction_and_a_sum_is_none():
    x, noise = table(800, 4)
    product, total = (
        Experiment(
            x.assign(y=y + x.x2 + noise / 2), "y", importance={"interactions": True}, **SMALL
        ).importance()
        for y in (x.x0 * (x.x1 > 0) * 3, 2 * x.x0 + x.x1**2)
    )
    assert (
        "interaction between x0 and x1." in said(product) and product.figures["interactions"].axes
    )
    assert "confirmed no interaction" in said(total)


def test_a_step_is_described_with_its_place():
    x, noise = table(600, 2)
    result = Experiment(x.assign(y=4 * (x.x0 > 0.5) + x.x1 + noise / 4), "y", **SMALL).importance()
    rows = result.tables["directions"].set_index("feature")
    assert 0 < rows.step_from["x0"] < 0.5 < rows.step_to["x0"] < 1 and np.isnan(
        rows.step_from["x1"]
    )
    assert "steps up where x0" in said(result)


@pytest.mark.parametrize(
    "model",
    [{"trees": 50, "max_features": 1}, {"kind": "extra_trees", "trees": 50, "max_features": 1}],
)
def test_a_companion_has_no_conditional_importance(model):
    x, noise = table(1200, 3)
    x["x1"] = 0.8 * x.x0 + 0.6 * x.x1
    study = Experiment(
        x.assign(y=3 * x.x0 + 0.6 * x.x2 + noise / 2),
        "y",
        model=model,
        importance={"method": "conditional"},
    )
    value = study.importance().tables["importance"].pivot_table("value", "feature", "method")
    assert value["conditional"]["x1"] < value["conditional"]["x2"] < value["conditional"]["x0"]
    assert value["permutation"]["x1"] > 3 * value["conditional"]["x1"]


def test_stand_ins_are_a_columns_own_values_among_like_rows():
    x = np.random.default_rng(0).normal(size=(400, 3))
    x[:, 1], x[:5, 2] = x[:, 0] > 0, np.nan
    drawn = stand_ins(x, np.array([0, 2, 0]), 0)[0]
    np.testing.assert_array_equal(np.sort(drawn, axis=0), np.sort(x, axis=0))
    assert (drawn[:, 1] == x[:, 1]).mean() > 0.95 and (drawn[:, 2] != x[:, 2]).mean() > 0.95


def test_the_summary_and_associations_are_those_of_pandas():
    x, noise = table(200, 2)
    frame = x.assign(
        x1=(x.x1 - x.x0).mask(noise > 1.5),
        town=np.where(noise > 0, "a", "b"),
        y=np.where(x.x0 > 0, "u", "v"),
    )
    tables = Experiment(frame, "y").data().tables
    rows = (
        tables["summary"].fillna({"class": "", "level": ""}).set_index(["column", "class", "level"])
    )
    expected = frame.x1[frame.y == "u"].describe().to_numpy()
    np.testing.assert_allclose(
        rows.loc[("x1", "u", ""), ["count", "mean", "sd", "min", "q1", "median", "q3", "max"]],
        expected,
    )
    assert rows.loc[("town", "", "a"), "share"] == pytest.approx((frame.town == "a").mean())
    found = {frozenset(row[:2]): row[3] for row in tables["associations"].to_numpy()}
    assert found[frozenset(["x0", "x1"])] == pytest.approx(
        frame.x0.corr(frame.x1, "spearman"), abs=0.05
    )
    cramer = stats.contingency.association(pd.crosstab(frame.town, frame.y))
    assert found[frozenset(["town", "y"])] == pytest.approx(cramer, abs=1e-4)


def test_the_summary_is_weighted():
    frame = pd.DataFrame(
        {"x": [1.5, 2.5, 9.5, 4.5] * 5, "w": [1, 1, 5, 1] * 5, "y": np.arange(20) ** 1.1}
    )
    row = Experiment(frame, "y", data={"weight": "w"}).data().tables["summary"].iloc[0]
    assert (row["mean"], row["median"], row["count"]) == (pytest.approx(7), 9.5, 20)


@pytest.mark.parametrize("case", ["correlated", "levels", "log_odds", "ordered"])
def test_an_additive_target_of_any_form_has_no_interaction(case):
    x, noise = table(2000, 3)
    level = (x.x2.rank() % 20).astype(int)
    effect = np.sin(level * 2.0) * 1.5
    frame = {
        "correlated": x.assign(x1=0.9 * x.x0 + 0.44 * x.x1).eval("y = x0**2 + x1 + @noise / 5"),
        "levels": x.assign(x0="k" + level.astype(str), x1=x.x1 / 2 + effect, y=3 * effect + x.x1),
        "log_odds": x.assign(y=3 * x.x0 + 3 * x.x1 + 1.7 * noise > 0),
        "ordered": x.assign(y=pd.cut(x.x0 + x.x1 + noise / 2, [-99, -1, 1, 99], labels=[*"LMH"])),
    }[case]
    settings = {"interactions": True, "dependence": 0, "groups": "none"}
    result = Experiment(frame, "y", importance=settings, **SMALL).importance()
    assert "confirmed no interaction" in said(result)


def test_shuffles_keep_unequal_groups_whole_and_weights_with_what_they_belong_to():
    group, random = np.arange(8).repeat(np.arange(1, 9)), np.random.default_rng(0)
    x, weight = np.arange(36.0), np.arange(1, 37.0)
    shuffled = shuffled_target(sample_of(x, group * 1.0, group=group, weight=weight), random)
    assert len({*zip(group, shuffled.y, strict=True)}) == len({*shuffled.y}) == 8
    assert (shuffled.weight == weight).all()
    by_class = shuffled_target(sample_of(x, group % 2, weight=1.0 + group % 2), random)
    assert (by_class.weight == 1 + by_class.y).all()


@pytest.mark.filterwarnings("ignore:No feature")
def test_features_are_chosen_again_only_among_those_that_were_candidates():
    x, noise = table(200, 4)
    x.assign(giveaway=noise + x.x0 / 9, y=noise + x.x0 / 9).to_csv("t.csv", index=False)
    study = Experiment(
        "t.csv", "y", data={"use": list(x)}, split={"folds": 3}, importance={"curve": True},
        model={"trees": 20, "quantiles": [0.5]},
    )  # fmt: skip
    selected = study.importance().save("r", figures=False) / "selected.yaml"
    trained = Experiment(selected).train()
    assert trained.scores.lacks_skill and trained.config.model.quantiles == (0.5,)
    assert Experiment(selected, data={"use": ["giveaway"]}).train().scores.lead["value"] > 0.8
    with pytest.raises(InputError, match="flattered"):
        Experiment(selected, importance={"p_values": True}).importance()


def test_a_drifting_class_share_is_no_skill_under_forward_folds():
    x, noise = table(3000, 3)
    frame = x.assign(t=np.arange(3000), y=noise < np.linspace(-1.6, 0.3, 3000))
    study = Experiment(frame, "y", data={"time": "t"}, split={"folds": 5}, model="linear")
    scores = study.train().scores
    assert scores.lacks_skill and scores.get("roc_auc")["value"] < 0.55


def test_errors_that_last_over_time_widen_an_interval():
    errors = np.random.default_rng(0).exponential(size=10).repeat(30)
    alone, in_time = (interval("mae", mean_of(errors), None, t) for t in (None, np.arange(300.0)))
    assert np.ptp(in_time) > 3 * np.ptp(alone)


def test_a_true_model_of_a_rare_class_has_a_calibration_slope_of_1():
    x, _ = table(40_000, 1)
    chance = 1 / (1 + np.exp(5 - 1.5 * x.x0))
    frame = x.assign(y=np.random.default_rng(1).random(len(x)) < chance)
    _, low, high = (
        Experiment(frame, "y", model="linear", compare=[]).train().summary.calibration_slope
    )
    assert low < 1 < high


def test_an_association_is_that_of_the_rows_that_have_both():
    x, noise = table(200, 2)
    frame = x.assign(x0=x.x0.mask(noise > 0.5), x1=(x.x0 + x.x1).mask(noise < -0.5), y=noise)
    pairs = Experiment(frame, "y").data().tables["associations"].query("first != 'y'")
    assert pairs["value"].item() == pytest.approx(frame.corr("spearman").x0.x1, abs=1e-4)


def test_a_companion_that_is_the_square_of_a_driver_drops_too():
    x, noise = table(1000, 2)
    frame = x.assign(x1=x.x0**2 + x.x1 / 5, y=x.x0 + noise / 2)
    settings = {"method": "conditional", "dependence": 0, "groups": "none"}
    found = Experiment(frame, "y", importance=settings, **SMALL).importance().tables["importance"]
    value = found.set_index(["method", "feature"])["value"]
    assert value["conditional", "x1"] < value["oob_permutation", "x1"] / 4
