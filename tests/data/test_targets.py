"""Whether a target holds classes or quantities, and which class is the positive one."""

import numpy as np
import pytest

from rfcli.errors import InputError
from rfcli.task import REGRESSION
from tests.data.tables import load, with_target


@pytest.mark.parametrize(
    ("cells", "classes", "positive"),
    [
        (["10", "5", "5"], ("5", "10"), "10"),
        (["0", "1", "1", "NA"], ("0", "1"), "1"),
        (["+1", "-1"], ("-1", "+1"), "+1"),
        (["No", "Yes", "Yes", "NA"], ("No", "Yes"), "Yes"),
        (["bad", "good", "good", "?"], ("bad", "good"), "bad"),
        (["1.0", "2.0", "3.0"], ("1.0", "2.0", "3.0"), None),
        (["NA", "EU", "AS"], ("AS", "EU", "NA"), None),
        (["1.5", "2", "3"], (), None),
        (list(range(21)), (), None),
    ],
)
def test_the_task_and_the_positive_class(cells, classes, positive):
    dataset = load(with_target(cells * 5))
    assert (dataset.schema.classes, dataset.schema.positive_label) == (classes, positive)
    assert ("classification" if classes else "regression") in dataset.notes[1]


def test_the_task_can_be_set():
    assert load(with_target([1, 2, 3] * 5), task="regression").schema.task == REGRESSION
    assert len(load(with_target(list(range(30)) * 2), task="classification").schema.classes) == 30
    anomalies = load(with_target(["odd", *["usual"] * 9]), task="anomaly")
    assert (
        anomalies.schema.classes == ("usual", "odd") and anomalies.train.y.tolist() == [1] + [0] * 9
    )


def test_blank_targets_are_dropped_and_counted():
    dataset = load(with_target(["a", "", "b", " ", *"ab" * 13]))
    assert dataset.train.row[:3].tolist() == [1, 3, 5]
    assert dataset.warnings == ["Dropped 2 rows with no target."]


@pytest.mark.parametrize(
    ("cells", "keys", "message"),
    [
        (["a"] * 9, {}, "only one class, 'a'"),
        ([""] * 9, {}, "blank in every row"),
        ([1.5, 2.5, np.inf], {}, "data row 3, column 'y': 'inf' is infinite"),
        ([*range(12), 66], {}, "data row 13.*sum of the column"),
        (["a", "b"], {"task": "regression"}, "data row 1.*needs numbers"),
        (["a", "b"], {"positive": "c"}, "no class 'c'"),
        (["a", "b"], {"target": None}, "data.target: 'v', 'y'"),
        (["a", "b"], {"target": "yy"}, "Did you mean 'y'"),
        (["a", "b"], {"drop": "y"}, "target and has another role"),
        (["a", "b"], {"drop": "v"}, "no column to learn from"),
    ],
)
def test_unusable_targets(cells, keys, message):
    with pytest.raises(InputError, match=message):
        load(with_target(cells), **keys)


def test_the_target_forgives_case_and_spaces_unless_two_fit():
    table = with_target(["a", "b"]).rename(columns={"y": "Sale Price"})
    assert load(table, target="saleprice").schema.target == "Sale Price"
    with pytest.raises(InputError, match="'Sale Price', 'sale price'"):
        load(table.assign(**{"sale price": 1}), target="saleprice")


RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("values", "task"),
    [
        (RANDOM.integers(62, 75, 200), "regression"),
        (np.arange(50, 1001, 50).repeat(9), "regression"),
        (RANDOM.poisson(6, 24), "regression"),
        (RANDOM.poisson(6, 400), "regression"),
        (np.repeat(range(3, 9), [3, 12, 90, 80, 20, 4]), "classification"),
        (np.arange(10).repeat(6), "classification"),
        (np.arange(1, 16).repeat(8), "classification"),
    ],
    ids=["pulse", "prices", "few counts", "counts", "ratings", "digits", "numbered classes"],
)
def test_whole_numbers_are_classes_only_as_a_scale_or_a_numbering(values, task):
    assert load(with_target(values)).schema.task.name == task


@pytest.mark.parametrize(
    ("common", "rare", "positive"),
    [
        ("positive", "negative", "positive"),
        ("是", "否", "是"),
        ("阳性", "阴性", "阳性"),
        ("违约", "未违约", "违约"),
        ("Y", "N", "Y"),
        ("1", "-1", "1"),
        ("1", "2", "2"),
        ("2", "1", "1"),
        ("M", "F", "F"),
    ],
)
def test_the_positive_class_is_the_word_for_yes_or_else_the_rarer(common, rare, positive):
    assert load(with_target([common, common, rare] * 9)).schema.positive_label == positive
