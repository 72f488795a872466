from pathlib import Path

import pytest

from rfcli.config.overrides import Overrides
from rfcli.config.saving import config_text
from rfcli.config.sources import resolve
from rfcli.errors import InputError


def load(text, encoding="utf-8"):
    Path("my.yaml").write_bytes(text.encode(encoding))
    return resolve("my.yaml", "train", Overrides()).config


def test_exponents_are_numbers():
    assert load("model: {kind: boosting, learning_rate: 1e-3}").model.learning_rate == 0.001
    assert load("sweep: {grid: {penalty: [1e-3, 1E2]}}").sweep.grid == {"penalty": [0.001, 100]}


def test_yes_and_no_are_labels_where_labels_go_and_switches_where_switches_do():
    config = load(
        "data: {positive: yes}\nmodel: {class_weight: {yes: 3, no: 1, 007: 2}, bootstrap: no}"
    )
    assert config.model.class_weight == {"yes": 3, "no": 1, "007": 2}
    assert (config.data.positive, config.model.bootstrap) == ("yes", False)


@pytest.mark.parametrize("name", ["1.50", "007", "True", "2024-01-01", "1e3", "12:30", "1_000"])
def test_column_names_stay_as_typed(name):
    data = load(f"data:\n  target: {name}\n  drop: [{name}]").data
    assert (data.target, data.drop) == (name, (name,))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them(encoding):
    config = load("data:\r\n  target: 年龄\r\n  path: sub\\a.csv\r\n", encoding)
    assert (config.data.target, config.data.path) == ("年龄", Path("sub/a.csv"))


def test_empty_files_and_sections_mean_the_defaults():
    assert load("") == load("# nothing\nmodel:\nsplit:\n")


def test_anchors_and_merges_work():
    config = load("model: &m {trees: 7, max_depth: 3}\ncompare: [{<<: *m, name: b, trees: 9}]")
    assert (config.compare[0].trees, config.compare[0].max_depth) == (9, 3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model:\n  trees: 5\n  trees: 6", r"my.yaml, line 3: the key 'trees' is repeated"),
        ("seed: 1\nmodel:\n  tress: 5", r"line 3: unknown key model.tress.*mean model.trees\?"),
        ("trees: 5", r"unknown key trees. Did you mean model.trees"),
        ("model: {n_estimators: 5}", r"Did you mean model.trees\?"),
        ("compare: [{kind: tree, max_dept: 1}]", r"Did you mean compare.0.max_depth\?"),
        ("model.trees: 5", r"indented on the next"),
        ("split: {zzz: 1}", r"The keys here are test, stratify"),
        ("model:\n  trees: many", r"line 2: model.trees: must be a whole number \(found 'many'\)"),
        ("model: {trees: 0}", r"model.trees: must be greater than or equal to 1 \(found 0\)"),
        ("model: {kind: linear, trees: 5}", r"kind linear does not take trees"),
        ("model: {kind: forrest}", r"model.kind: must be one of forest"),
        ("data: 5", r"data: must be a section"),
        ("metrics: [f2, auc]", r"auc is not a metric"),
        ("compare: [{name: a}, {name: a}]", r"two models are named 'a'"),
        ("compare: [{name: baseline}]", r"baseline is kept"),
        ("model:\n\ttrees: 5", r"line 2: YAML allows no tabs"),
        ('data: {path: "C:\\Users\\a.csv"}', r"backslash"),
        ("a: [1, 2\nb: 3", r"line 2: not valid YAML"),
        ("model:\n\xa0\xa0trees: 5", r"line 2: a no-break space"),
        ("seed: 1\nname：x", r"line 2: a fullwidth colon"),
        ("- 1\n- 2", r"must hold settings"),
        ("name: !!python/object/apply:os.getcwd []", r"tags are not read"),
        ("name: \0", r"Save it as UTF-8"),
    ],
)
def test_faults_name_the_place_and_the_fix(text, message):
    with pytest.raises(InputError, match=message):
        load(text)


LAUGHS = "a0: &a0 [x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(12)
)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# " + "x" * 300_000, "over 256 kB"),
        ("a: " + "[" * 50_000, "nested over 20 deep"),
        ("a: &a [*a]", "nested over 20 deep"),
        ("a: &a {<<: *a}", "nested over 20 deep"),
        (LAUGHS, "aliases expand to over 100,000"),
    ],
    ids=["size", "nesting", "cycle", "merge cycle", "aliases"],
)
def test_limits(text, message):
    with pytest.raises(InputError, match=message):
        load(text)


def test_models_of_one_kind_are_told_apart():
    config = load("model: tree\ncompare: [tree, {kind: tree, max_depth: 2}]")
    assert [model.label for model in config.models] == ["tree", "tree_2", "tree_3"]


def test_anomaly_and_isolation_imply_each_other():
    assert load("data: {task: anomaly}") == load("model: {kind: isolation}")


@pytest.mark.parametrize("name", ["null", "no", "1e3", "a: b", "#x", " pad ", "a\nb", "\x1b", "年"])
def test_a_saved_config_reads_back_the_same(name):
    config = load("data: {path: a.csv}\nmodel: {kind: boosting, learning_rate: 1e-7}")
    data = config.data.model_copy(update={"target": name, "drop": (name,)})
    model = config.model.updated({"name": name, "class_weight": {name: 2, "<<": 1}})
    config = config.model_copy(update={"data": data, "model": model})
    assert load(config_text(config, Path())) == config
