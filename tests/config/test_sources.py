from pathlib import Path

import pytest

from rfcli.config.overrides import Overrides
from rfcli.config.saving import config_text
from rfcli.config.sources import presets, resolve
from rfcli.errors import InputError


def config_of(source, *sets, drop=(), sweeping=False, **flags):
    return resolve(source, "train", Overrides(sets, flags, drop, sweeping)).config


def test_a_flag_beats_set_which_beats_the_config_which_beats_the_default():
    Path("a.yaml").write_text("model: {trees: 1, max_depth: 1, min_samples_leaf: 7}")
    model = config_of("a.yaml", "model.trees=2", "model.max_depth=2", trees="3").model
    assert (model.trees, model.max_depth, model.min_samples_leaf, model.voting) == (3, 2, 7, "soft")


def test_drop_adds_to_the_configs():
    Path("a.yaml").write_text("data: {drop: notes}")
    assert config_of("a.yaml", drop=["a, b", "007"]).data.drop == ("notes", "a", "b", "007")


def test_in_a_sweep_listed_flags_replace_the_grids():
    config = config_of("rectangle", sweeping=True, trees="1,5", max_depth="4,none")
    assert config.sweep.grids == [{"trees": [1, 5], "max_depth": [4, "none"]}]
    assert config.model.trees == 51


def test_set_reaches_lists_mappings_and_list_items():
    sets = ("compare=tree,linear", "compare.0.max_depth=3", "model.class_weight={yes: 2}")
    config = config_of("moons", *sets, "sweep.grid.max_depth=2,4", "data.target=a #1: b")
    assert [(m.kind, m.max_depth) for m in config.compare] == [("tree", 3), ("linear", None)]
    assert config.model.class_weight == {"yes": 2}
    assert config.sweep.grid["max_depth"] == [2, 4]
    assert config.data.target == "a #1: b"


def test_a_new_kind_keeps_only_the_settings_that_it_takes():
    model = config_of("rectangle", "model.kind=tree").model
    assert (model.kind, model.trees, model.max_depth) == ("tree", 1, 8)


def test_asking_for_anomalies_sets_aside_the_models_that_need_a_target():
    config = config_of("rectangle", "model.trees=9", task="anomaly")
    assert [(model.kind, model.trees) for model in config.models] == [("isolation", 9)]


def test_a_setting_typed_with_a_new_kind_is_never_dropped():
    with pytest.raises(InputError, match=r"--set model.trees: .*linear does not take trees"):
        config_of("moons", "model.trees=5", "model.kind=linear")
    sets = ("model.max_depth=none", "model.kind=boosting")
    assert config_of("moons", *sets).model.max_depth is None


@pytest.mark.parametrize(
    ("sets", "flags", "message"),
    [
        (["model.trees"], {}, "write key.path=value"),
        (["model.tres=1"], {}, r"--set model.tres: unknown key.*model.trees\?"),
        (["sweep.grid.trees=1"], {}, "sweep.grid is a list of 2"),
        (["compare=[tree"], {}, "--set compare: not valid YAML"),
        ([], {"trees": "1,5"}, "rf sweep --trees 1,5"),
        ([], {"seed": "-1"}, "--seed: seed: must be greater"),
    ],
)
def test_faults_name_the_option(sets, flags, message):
    with pytest.raises(InputError, match=message):
        config_of("rectangle", *sets, **flags)


def test_paths_are_relative_to_the_config_but_typed_ones_to_the_working_directory():
    Path("sub").mkdir()
    Path("sub/a.yaml").write_text("data: {path: t.csv}")
    data = config_of("sub/a.yaml", "data.test_path=u.csv").data
    assert (data.path, data.test_path) == (Path("sub/t.csv"), Path("u.csv"))


def test_a_file_wins_over_a_preset_but_a_plain_folder_does_not():
    Path("moons").write_text("a,b\n1,2\n")
    Path("oob").mkdir()
    assert config_of("moons").data.path == Path("moons")
    assert config_of("oob").data.generator == "clusters"


def test_an_unknown_source_gets_the_nearest_name():
    with pytest.raises(InputError, match=r"Did you mean moons\?"):
        config_of("moon")


@pytest.mark.parametrize("name", presets())
def test_each_preset_survives_being_saved(name):
    config = config_of(name)
    Path("saved.yaml").write_text(config_text(config, Path()))
    assert config.name == name
    assert config_of("saved.yaml") == config


def test_drop_takes_the_wide_comma():
    assert config_of("moons", drop=["年龄，收入"]).data.drop == ("年龄", "收入")


def test_a_mapping_typed_without_spaces_is_shown_as_it_should_be():
    with pytest.raises(InputError, match=r"space after it: \{yes: 2\}"):
        config_of("moons", "model.class_weight={yes:2}")
