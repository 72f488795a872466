"""`rf impute` fills blanks well, and touches nothing else."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rfcli import Experiment
from rfcli.models.imputation import impute
from rfcli.models.settings import ModelSettings
from tests.running import rf

HEADER = ["id", "size", "change", "kind", "flag", "mass", "day", "=note"]


def cells(path, separator=","):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return np.array(list(csv.reader(file, delimiter=separator)), dtype=object)


def write_table(separator=",", decimal="."):
    random, rows = np.random.default_rng(0), []
    for row, size in enumerate(random.uniform(0, 10, 120)):
        numbers = [f"{value:.2f}".replace(".", decimal) for value in (size, 5 - size)]
        rest = ["大" if size > 5 else "-small", str(int(size > 3)), f"{size * 3:.0f} kg"]
        rows.append([f"{row:04}", *numbers, *rest, f"2020-01-{row % 28 + 1:02}", "+a, b"])
        if row % 2:
            rows[-1][1 + row // 2 % 6] = "NA" if row % 24 == 1 else ""
    with Path("t.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([HEADER, *rows])
    return cells("t.csv", separator)


def run(*options):
    return rf("impute", "t.csv", "--trees", 20, "--jobs", 1, *options)


@pytest.mark.parametrize(("separator", "decimal"), [(",", "."), (";", ",")])
def test_blanks_are_filled_in_their_columns_spelling_and_nothing_else_changes(separator, decimal):
    before, done = write_table(separator, decimal), run("--to", "full.csv")
    errors, after = pd.read_csv(done.folder / "imputation.csv"), cells("full.csv")
    blank = (before == "") | (before == "NA")
    assert (after[~blank] == before[~blank]).all()
    assert (after[:, 6] == before[:, 6]).all() and "Blanks remain in 'day'" in done.err
    assert all(set(after[:, at]) == set(before[:, at]) - {""} for at in (3, 4, 5))
    size, change = (
        np.array([float(c.replace(decimal, ".")) for c in after[1:, at]]) for at in (1, 2)
    )
    assert np.abs(size + change - 5).max() < 1
    assert errors["column"].tolist() == HEADER[1:6] and (errors["filled"] == 10).all()
    assert (errors["value"] < errors["baseline"] / 2).all()
    assert "flattered" in done.err and "Filled 50 blanks in 5 columns" in done.out
    assert "no blank to fill" in rf("impute", "full.csv", "--to", "again.csv").out
    assert Path("again.csv").read_bytes() == Path("full.csv").read_bytes()


def test_a_workbook_gets_numbers_as_numbers():
    write_table()
    assert "袋外误差" in run("--to", "full.xlsx", "--language", "zh").out
    table = pd.read_excel("full.xlsx", dtype=object, engine="openpyxl")
    assert table["id"][7] == "0007" and table["=note"][0] == "+a, b"
    assert all(isinstance(cell, int | float) and cell >= 0 for cell in table["size"])


def test_no_file_is_lost():
    write_table()
    original = Path("t.csv").read_bytes()
    Path("mine.csv").write_text("mine")
    assert run("--to", "t.csv", "--force").status == run("--to", "mine.csv").status == 2
    assert (Path("t.csv").read_bytes(), Path("mine.csv").read_text()) == (original, "mine")
    assert run("--to", "mine.csv", "--force").status == 0 and len(cells("mine.csv")) == 121


def test_a_lone_column_is_refused_and_leaves_no_file():
    write_table()
    done = run("--to", "full.csv", "--use", "size")
    assert done.status == 2 and "only usable column" in done.err
    assert not list(Path().glob("*full.csv"))


def test_an_experiment_fills_every_row_and_keeps_its_own_split():
    write_table()
    study = Experiment(pd.read_csv("t.csv").dropna(subset="kind"), "kind", model={"trees": 10})
    with pytest.warns(UserWarning):
        table = study.impute().tables["imputed"]
    assert len(table) == 110 and table["size"].notna().all()
    assert study.session.dataset.test is not None


def test_the_stated_error_is_not_flattered_by_the_fillings():
    x = np.random.default_rng(0).normal(size=(400, 3))
    x[np.random.default_rng(1).random(x.shape) < 0.4] = np.nan
    done = impute(x, np.zeros(3, int), range(3), ModelSettings(trees=30), seed=0, jobs=1)
    assert np.isfinite(done.x).all() and done.rounds < 10
    assert all(error > baseline for error, baseline in done.errors.values())


def with_codes():
    size = np.random.default_rng(0).normal(size=60).round(2)
    frame = pd.DataFrame({"size": size, "double": np.where(np.arange(60) % 7, 2 * size, np.nan)})
    codes = {"version": ["1.1", "1.10", "2E3"] * 20, "postcode": ["01234", "12345"] * 30}
    return frame.assign(**codes, phone=[f"+4420{row:04}" for row in range(60)])


def test_codes_stay_text_in_a_workbook():
    with_codes().to_csv("t.csv", index=False)
    rf("impute", "t.csv", "--to", "t.xlsx", "--trees", 5, "--set", "data.categorical=version")
    filled = pd.read_excel("t.xlsx", dtype=object, engine="openpyxl")
    for name in ("size", "version", "postcode", "phone"):
        assert filled[name].tolist() == with_codes()[name].tolist()


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_numbers_come_back_as_numbers_and_a_stated_filling_is_used():
    frame = with_codes()[["size", "double"]]
    filled = Experiment(frame, data={"fill": 0}).impute().tables["imputed"]
    pd.testing.assert_frame_equal(filled, frame.fillna(0))


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_copies_do_not_vouch_for_the_error():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 3)), columns=list("abc"))
    noise.loc[::5, "a"] = np.nan
    errors = Experiment(pd.concat([noise] * 4), model={"trees": 30}).impute().tables["imputation"]
    assert errors["value"].item() > 0.9 * errors["baseline"].item()
