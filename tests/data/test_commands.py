"""`rf data` and `rf predict`, as a user runs them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rfcli.analyses.predict import compute, scoreboard
from rfcli.io import delimited
from tests.data.tables import apply, chinese, mixed, read, saved, train
from tests.running import rf

COLOURS = pd.DataFrame(
    {
        "PassengerId": [f"{number:03}" for number in range(90)],
        "colour": ["red", "green", "blue"] * 30,
        "size": np.random.default_rng(0).normal(size=90).round(3),
        "y": ["warm", "cool", "cool"] * 30,
    }
)


def accuracy(done):
    metrics = read(done, "metrics").set_index(["model", "split", "metric"])
    return float(metrics.loc[("forest", "test", "accuracy"), "value"])


def test_data_explains_each_column_without_a_target():
    done = rf("data", saved(COLOURS.assign(empty="")), "--no-figures")
    assert read(done, "columns")["role"].tolist() == [
        "id",
        "feature",
        "feature",
        "feature",
        "unused",
    ]
    assert "blue, green, red" in done.out and "'empty' (blank)" in done.out
    assert read(done, "train")["PassengerId"][7] == "007"


def test_data_shows_the_bags():
    done = rf("data", "moons", "--set", "figures.bootstrap=true", "--no-figures")
    counts = read(done, "bootstrap").astype(int).groupby("bag")["count"]
    assert counts.sum().tolist() == [450] * 3
    assert f"{(counts.obj > 0).mean():.1%}" in done.out and "1/e = 63.2%" in done.out


def test_a_prediction_does_not_depend_on_the_other_rows_or_on_column_order():
    train(COLOURS)
    full = read(apply(COLOURS))
    red = read(apply(COLOURS[COLOURS["colour"] == "red"]))
    assert red["p_warm"].tolist() == full["p_warm"][::3].tolist()
    shuffled = COLOURS.iloc[:, ::-1].assign(extra="?").rename(columns={"size": "SIZE "})
    assert read(apply(shuffled.to_csv(index=False, sep=";", decimal=","))).equals(full)
    assert "Blank in every row of the new table: 'size'" in apply(COLOURS.assign(size="")).err
    absent = apply(COLOURS.drop(columns="size"))
    assert absent.status == 2 and "'size'" in absent.err


def test_an_unseen_level_goes_the_way_of_a_blank_and_is_counted():
    train(COLOURS)
    done = apply("colour,size\npink,0.1\n,0.1\npink,0.2\n")
    assert read(done)["p_warm"][0] == read(done)["p_warm"][1]
    assert "2 rows of 'colour' ('pink')" in done.err


def test_types_are_replayed_and_never_guessed_anew():
    table = mixed()
    days = pd.to_datetime(table["joined"])
    train(table.assign(joined=days.dt.strftime("%d/%m/%Y")))
    iso, day_first = (
        read(apply(table.head(1).assign(joined=day))) for day in ("2024-02-01", "01/02/2024")
    )
    assert iso.equals(day_first)
    assert "'02/25/2024' is not a date" in apply(table.head(1).assign(joined="02/25/2024")).err
    assert "data row 1, column 'amount': 'much'" in apply(table.assign(amount="much")).err


@pytest.mark.parametrize("labels", [("5", "10"), ("hid", "hId"), ("007", "7a")])
def test_labels_are_written_as_given(labels):
    table = COLOURS.assign(y=[labels[0], labels[1], labels[1]] * 30)
    for done in (train(table, "--set", "data.categorical=y"), apply(table, "--to", "out.csv")):
        assert (
            set(read(done)["prediction"])
            == set(read(done, "confusion_matrix")["actual"])
            == {*labels}
        )
        assert {f"p_{label}" for label in labels} < set(read(done))
    assert (
        Path("out.csv").read_text().startswith(f"PassengerId,y\n000,{labels[0]}\n001,{labels[1]}\n")
    )


def test_seven_or_blank_is_a_perfect_fit():
    assert accuracy(train(pd.DataFrame({"v": [7, None] * 20, "y": ["A", "B"] * 20}))) == 1


def test_a_running_number_does_not_give_sorted_classes_away():
    noise = np.random.default_rng(0).normal(size=600)
    done = train(pd.DataFrame({"n": range(600), "noise": noise, "y": ["a"] * 300 + ["b"] * 300}))
    assert "'n' (identifier" in done.out and abs(accuracy(done) - 0.5) < 0.12


def test_a_class_of_one_row_runs_and_is_named():
    assert "only one row" in train(COLOURS.assign(y=["lone", *COLOURS["y"][1:]])).err


def test_a_workbook_with_an_empty_second_sheet_is_filled():
    table = chinese()
    with pd.ExcelWriter("表.xlsx") as writer:
        table[:60].to_excel(writer, sheet_name="训练", index=False)
        table[60:].assign(类别=None).to_excel(writer, sheet_name="预测", index=False)
    train(Path("表.xlsx"), "--sheet", "训练", target="类别")
    assert "'训练', '预测'" in apply(Path("表.xlsx")).err
    assert apply(Path("表.xlsx"), "--sheet", "预测", "--to", "结果.xlsx").status == 0
    filled = pd.read_excel("结果.xlsx", dtype=str)
    assert (
        list(filled) == ["编号", "类别"] and filled["编号"].tolist() == table["编号"][60:].tolist()
    )
    assert np.mean(filled["类别"].to_numpy() == table["类别"][60:].to_numpy()) >= 0.9


def test_a_table_with_no_header_is_matched_by_position():
    table = COLOURS[["y", "colour", "size"]]
    train(table.to_csv(index=False, header=False), "--set", "data.header=none", target="column1")
    done = apply(table.iloc[:, 1:].to_csv(index=False, header=False))
    assert read(done)["prediction"].tolist() == table["y"].tolist()


def test_only_rows_with_a_target_are_scored():
    train(COLOURS)
    done = apply(COLOURS.head(6).assign(size=0.5, y=["warm", "warm", "", "warm", "", "cool"]))
    assert accuracy(done) == 0.75 and "scores rest on: 4." in done.out and len(read(done)) == 6


def test_intervals_explanations_and_rows_outside_the_range():
    table = COLOURS.assign(y=COLOURS["size"] * 2)
    train(table, "--set", "model.interval=0.9")
    done = apply(table.head(2).assign(size=[0.1, 99]), "--explain")
    rows, shap = read(done), read(done, "shap").drop(columns="output").astype(float)
    low, prediction, high = (rows[name].astype(float) for name in ("low", "prediction", "high"))
    assert ((low < prediction) & (prediction < high)).all()
    assert rows["outside"].tolist() == ["", "size"] and "1 row, in 'size'" in done.err
    assert np.allclose(shap[["base", "colour", "size"]].sum(axis=1), prediction)


def test_blocks_change_nothing_and_what_is_kept_is_bounded(monkeypatch):
    train(COLOURS.assign(size=COLOURS["size"] + 0.0001))
    whole = read(apply(COLOURS))
    monkeypatch.setattr(delimited, "BLOCK_CELLS", 100)
    monkeypatch.setattr(compute, "_BLOCK_VALUES", 50)
    monkeypatch.setattr(compute, "_PLOTTED_ROWS", 30)
    monkeypatch.setattr(scoreboard, "_MOST_ROWS", 40)
    done = apply(COLOURS)
    assert read(done).equals(whole) and len(read(done, "predictions_sample")) == 30
    assert "a random 40 of the 90 rows" in done.out


def test_to_never_replaces_the_users_tables_or_leaves_half_a_file():
    train(COLOURS)
    for name in ("new.csv", "t.csv"):
        assert "would replace" in apply(COLOURS, "--to", name).err
        assert Path(name).read_bytes() == COLOURS.to_csv(index=False).encode()
    assert apply(COLOURS.assign(size="big"), "--to", "out.csv").status == 2
    assert not Path("out.csv").exists()
