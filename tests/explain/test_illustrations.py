"""The rules of a single tree, and the tables behind the decision regions."""

import re

import numpy as np
import pandas as pd
import pytest

from rfcli.data.columns import Column
from rfcli.data.schema import Schema
from rfcli.explain.rules import TreeRules
from rfcli.task import REGRESSION
from tests.explain.test_command import facts, read
from tests.running import rf
from tests.trees.cases import fit, mixed_sample

LEVELS = tuple("ABCDEFG")
COLUMNS = tuple(
    Column(name, "category", LEVELS) if name == "c" else Column(name) for name in "abcdef"
)


def holds(condition, x):
    """Read a condition as a person would."""
    if condition.startswith("("):
        test = condition[1:].removesuffix(" or is blank)")
        return holds(test, x) | np.isnan(x[:, "abcdef".index(re.search(r"\b[a-f]\b", test)[0])])
    if found := re.fullmatch(r"(\w) is (not )?(.*?)( and is not blank)?", condition):
        column = x[:, "abcdef".index(found[1])]
        if found[3] == "blank":
            return np.isnan(column) != bool(found[2])
        listed = np.isin(column, [LEVELS.index(level) for level in re.findall("[A-G]", found[3])])
        return (listed != bool(found[2])) & ~np.isnan(column)
    low, name, sign, cut = re.fullmatch(r"(?:(\S+) < )?(\w) (<=|>) (\S+)", condition).groups()
    column = x[:, "abcdef".index(name)]
    return (
        column > float(cut)
        if sign == ">"
        else (float(low or "-inf") < column) & (column <= float(cut))
    )


@pytest.mark.parametrize("seed", range(4))
def test_each_row_meets_one_rule_which_gives_the_trees_answer(seed):
    sample = mixed_sample(300, 3, seed)
    tree = fit(sample, kind="tree")
    text = TreeRules(tree, Schema(COLUMNS, "y", classes=sample.classes), sample.x).rules()
    met, answer = np.zeros(300), np.zeros(300)
    for rule in text.split("\n\n"):
        *conditions, conclusion = [line.split(" ", 1)[1] for line in rule.splitlines()]
        rows = np.all([holds(condition, sample.x) for condition in conditions], axis=0)
        assert f"of {rows.sum()} row" in conclusion
        met += rows
        answer[rows] = int(conclusion.split()[2])
    assert (met == 1).all()
    assert (answer == tree.predict(sample.x).argmax(axis=1)).all()


def test_the_drawing_sends_rows_that_pass_a_rule_to_its_yes_side():
    sample = mixed_sample(300, 0)
    schema = Schema(COLUMNS, "y", REGRESSION)
    nodes = TreeRules(fit(sample, kind="tree"), schema, sample.x).nodes()
    reached, rules = {0: np.ones(300, bool)}, {node["node"]: node["rule"] for node in nodes}
    for node in nodes[1:]:
        passes = holds(rules[node["parent"]], sample.x)
        rows = reached[node["node"]] = reached[node["parent"]] & (passes == (node["side"] == "yes"))
        assert rows.sum() == node["rows"]
        assert float(node["prediction"]) == pytest.approx(sample.y[rows].mean(), rel=1e-5)


def test_regions_lie_on_the_two_features_that_matter():
    done = rf("train", "moons", "--trees", 20, "--max-features", 3, "--no-figures")
    assert facts(done)["plane"] == ["x1", "x2"]
    assert min(facts(done)["plane_scores"].values()) > 0.85
    grid = read(done, "regions").query("model == 'forest'")
    grid = grid.pivot_table(index="y", columns="x", values="value")
    assert grid.shape == (120, 120) and grid.iloc[0, 60] == 1 and grid.iloc[-1, 60] == 0
    assert len(read(done, "region_points")) == 600
    assert (done.folder / "rules.txt").read_text(encoding="utf-8").startswith("# tree\n\nif ")


def test_categories_make_no_plane(tmp_path):
    frame = pd.DataFrame({"c": list("abc") * 10, "n": np.arange(30) % 7, "y": list("ppq") * 10})
    frame.to_csv(tmp_path / "t.csv", index=False)
    command = ["train", tmp_path / "t.csv", "--target", "y", "--trees", 3, "--no-figures"]
    assert "plane" not in facts(rf(*command))
    done = rf(*command, "--set", "figures.plane=[c, n]")
    assert done.status == 2 and "'c' is a category" in done.err
