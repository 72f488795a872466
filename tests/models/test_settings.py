import pytest
from pydantic import ValidationError

from rfcli.errors import InputError
from rfcli.models.kind import KINDS
from rfcli.models.settings import ModelSettings
from tests.models.samples import fitted, mixed


@pytest.mark.parametrize("kind", KINDS)
def test_a_dump_validates_again(kind):
    settings = ModelSettings.model_validate(kind)
    dump = settings.model_dump(mode="json")
    assert set(dump) == {"name", "kind", *KINDS[kind].keys}
    assert ModelSettings.model_validate(dump) == settings


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"kind": "linear", "trees": 5}, "linear does not take trees"),
        ({"learning_rate": 0.1}, "forest does not take learning_rate"),
        ({"trees": 10**6}, "100000"),
        ({"trees": True}, "must be a number"),
        ({"max_features": 1.5}, "share up to 1.0"),
        ({"class_weight": {"a": -1}}, "above 0"),
        ({"threshold": "recall"}, "metric to choose"),
        ({"kind": "tree", "class_weight": "balanced_subsample"}, "no bags"),
        ({"kind": "stacking", "models": ["stacking"]}, "cannot be stacked"),
        ({"kind": "stacking", "models": [{"calibration": "platt"}]}, "on the stack itself"),
    ],
)
def test_bad_settings_are_refused(given, message):
    with pytest.raises(ValidationError, match=message):
        ModelSettings.model_validate(given)


def test_none_may_be_written_as_a_word():
    assert ModelSettings(kind="boosting", max_depth="none").max_depth is None


def test_a_new_kind_keeps_only_what_was_chosen_and_still_applies():
    boosting = ModelSettings(min_samples_leaf=7, voting="hard").updated({"kind": "boosting"})
    assert boosting == ModelSettings(kind="boosting", min_samples_leaf=7)


@pytest.mark.parametrize(
    ("data", "settings", "message"),
    [
        ({"task": "regression"}, {"calibration": "platt"}, "is for classification"),
        ({"task": "regression"}, {"criterion": "gini"}, "is for classification"),
        ({"task": "regression"}, {"kind": "adaboost"}, "kind from: .*boosting"),
        ({}, {"interval": 0.9}, "is for regression"),
        ({}, {"kind": "isolation"}, "data.task=anomaly"),
        ({"task": "anomaly"}, {}, "kind from: isolation"),
        ({"classes": 3}, {"threshold": 0.3}, "two classes"),
    ],
)
def test_settings_must_suit_the_task(data, settings, message):
    with pytest.raises(InputError, match=message):
        fitted(mixed(**data), **settings)
