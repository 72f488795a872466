import numpy as np
import pytest
from sklearn import metrics as sk

from rfcli.errors import InputError
from rfcli.metrics.estimate import t_quantile
from rfcli.metrics.names import check_metric, higher_is_better
from rfcli.metrics.scores import estimates, score
from rfcli.task import ANOMALY, CLASSIFICATION, REGRESSION

EXTRA = ("f2", "f0.5", "f1_macro", "precision_weighted", "recall_macro", "f2_weighted")


def classified(classes, weighted, rows=120, seed=0):
    """Probabilities in steps of a twentieth, so that ties and exact zeros occur."""
    random = np.random.default_rng(seed)
    y = random.integers(classes, size=rows)
    leaning = np.eye(classes)[y] * 0.6 + random.dirichlet(np.ones(classes) / 2, rows)
    scores = random.multinomial(20, leaning / leaning.sum(axis=1, keepdims=True)) / 20
    return y, scores, random.uniform(0.2, 3, rows) if weighted else None


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("classes", "positive"), [(2, 0), (2, 1), (5, None)])
def test_classification_agrees_with_scikit_learn(classes, positive, weighted):
    y, scores, weight = classified(classes, weighted)
    labels, w = scores.argmax(axis=1), {"sample_weight": weight}
    usual = {"average": "macro"} if positive is None else {"pos_label": positive}
    truth, chances = np.eye(classes)[y], scores
    if positive is not None:
        truth, chances = y == positive, scores[:, positive]
    expected = {
        "accuracy": sk.accuracy_score(y, labels, **w),
        "balanced_accuracy": sk.balanced_accuracy_score(y, labels, **w),
        "precision": sk.precision_score(y, labels, **usual, **w),
        "recall": sk.recall_score(y, labels, **usual, **w),
        "f1": sk.f1_score(y, labels, **usual, **w),
        "roc_auc": sk.roc_auc_score(truth, chances, **w),
        "pr_auc": sk.average_precision_score(truth, chances, **w),
        "brier": sk.brier_score_loss(y, scores, **w),
        "log_loss": sk.log_loss(y, scores, **w),
        "f2": sk.fbeta_score(y, labels, beta=2, **usual, **w),
        "f0.5": sk.fbeta_score(y, labels, beta=0.5, **usual, **w),
        "f1_macro": sk.f1_score(y, labels, average="macro", **w),
        "precision_weighted": sk.precision_score(y, labels, average="weighted", **w),
        "recall_macro": sk.recall_score(y, labels, average="macro", **w),
        "f2_weighted": sk.fbeta_score(y, labels, beta=2, average="weighted", **w),
    }
    names = (*CLASSIFICATION.metrics, *EXTRA)
    found = score(CLASSIFICATION, y, scores, positive=positive, weight=weight, names=names)
    assert found == pytest.approx(expected, rel=1e-10)


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
def test_classes_that_are_absent_or_never_predicted_count_as_in_scikit_learn():
    y, labels = np.array([0, 0, 1, 1, 2]), np.array([0, 3, 1, 0, 0])
    found = score(CLASSIFICATION, y, np.eye(5)[labels])
    assert found["balanced_accuracy"] == pytest.approx(sk.balanced_accuracy_score(y, labels))
    for name in ("precision", "recall", "f1"):
        theirs = getattr(sk, f"{name}_score")(y, labels, average="macro", zero_division=0)
        assert found[name] == pytest.approx(theirs)


@pytest.mark.parametrize("weighted", [False, True])
def test_regression_agrees_with_scikit_learn(weighted):
    random = np.random.default_rng(1)
    y = 1e9 + random.normal(size=80)
    guess, weight = y + random.normal(size=80) / 2, random.random(80) if weighted else None
    theirs = {
        "rmse": sk.root_mean_squared_error,
        "mae": sk.mean_absolute_error,
        "r2": sk.r2_score,
        "mse": sk.mean_squared_error,
    }
    expected = {name: metric(y, guess, sample_weight=weight) for name, metric in theirs.items()}
    found = score(REGRESSION, y, guess[:, None], weight=weight, names=theirs)
    assert found == pytest.approx(expected)


def test_anomaly_scores_are_ranked_against_the_marks():
    y, scores, _ = classified(2, False)
    found = score(ANOMALY, y, scores[:, 1:])
    assert found["roc_auc"] == pytest.approx(sk.roc_auc_score(y, scores[:, 1]))
    assert found["pr_auc"] == pytest.approx(sk.average_precision_score(y, scores[:, 1]))


def test_given_decisions_are_scored_in_place_of_the_top_class():
    y, scores = np.array([0, 1, 1]), np.array([[0.9, 0.1], [0.7, 0.3], [0.6, 0.4]])
    assert score(CLASSIFICATION, y, scores, predicted=y, names=["accuracy"]) == {"accuracy": 1}


def test_what_the_rows_cannot_define_is_nan():
    one_class = score(CLASSIFICATION, np.zeros(3, int), np.full((3, 2), 0.5), positive=1)
    assert [name for name, value in one_class.items() if np.isnan(value)] == ["roc_auc", "pr_auc"]
    assert np.isnan(score(REGRESSION, np.full(3, 0.1), np.ones((3, 1)))["r2"])
    assert np.isnan(list(score(REGRESSION, np.zeros(0), np.zeros((0, 1))).values())).all()


@pytest.mark.parametrize("classes", [0, 2, 4])
def test_influence_is_the_derivative_by_a_rows_weight(classes):
    y, scores, weight = classified(classes or 3, True, rows=40)
    options = {"task": CLASSIFICATION, "names": (*CLASSIFICATION.metrics, *EXTRA)}
    if not classes:
        y, options = y.astype(float), {"task": REGRESSION, "names": ("rmse", "mae", "r2")}
    options |= {"y": y, "scores": scores, "positive": 1 if classes == 2 else None}
    before = estimates(weight=weight, **options)
    for row in range(0, 40, 3):
        after = score(weight=weight * np.exp(1e-6 * (np.arange(40) == row)), **options)
        for name, estimate in before.items():
            slope = (after[name] - estimate.value) / 1e-6
            assert estimate.influence()[row] == pytest.approx(slope, abs=1e-6), name


def test_t_quantile_matches_the_tables():
    table = {1: 12.706, 4: 2.776, 5: 2.571, 10: 2.228, 30: 2.042, 1000: 1.962}
    assert {degrees: t_quantile(degrees) for degrees in table} == pytest.approx(table, abs=1e-3)


def test_names_are_checked_against_the_task():
    assert higher_is_better("f2") and not higher_is_better("log_loss")
    with pytest.raises(InputError, match=r"sweep\.metric: 'accuracy'.*rmse, mae, r2"):
        check_metric("accuracy", REGRESSION, "sweep.metric")


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_errors_whose_squares_are_out_of_range_are_still_scored(scale):
    y, predicted = np.array([1.0, 2, 4, 8]), np.array([[2.0], [2], [3], [5]])
    plain, scaled = (
        score(REGRESSION, y, predicted),
        score(REGRESSION, y * scale, predicted * scale),
    )
    assert scaled["rmse"] / scale == pytest.approx(plain["rmse"])
    assert scaled["r2"] == pytest.approx(plain["r2"])
