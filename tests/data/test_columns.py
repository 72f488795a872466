"""How cells become features, and which columns are left out."""

import json
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook

from rfcli.data.dates import read_dates
from rfcli.data.inference import learn_frame
from rfcli.data.schema import Schema
from rfcli.errors import InputError
from rfcli.models.storage.parts import decode, encode
from tests.data.tables import column, load, mixed, saved, summary, with_column
from tests.running import start_python

RANDOM = np.random.default_rng(0)
MEASURED = [f"{value:.1f}" for value in RANDOM.normal(50, 9, 40)]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "12", "1,23,456"], [1234.5, 12, 123456]),
        (["1.234,5", "12,5", "7"], [1234.5, 12.5, 7]),
        (["1\xa0234,5", "12,5"], [1234.5, 12.5]),
        (["1,234", "56"], [1234, 56]),
        (["$1,200", "-$5", "($7.50)", "3", "$ -"], [1200, -5, -7.5, 3, 0]),
        (["12 €", "3,5 €"], [12, 3.5]),
        (["12.5%", "50 %", "0"], [0.125, 0.5, 0]),
        (["(5)", "6-", "−7", "１２"], [-5, -6, -7, 12]),
        (["1 year", "2 years"], [1, 2]),
        (["1:30", "12:00:00"], [1.5, 12]),
        (["45:00", "56:15", "1:00:00", "1:30:00"], [0.75, 0.9375, 1, 1.5]),
        (["18.00.00", "09.30.00", "23.45.00"], [18, 9.5, 23.75]),
        (["NA", "?", " ", "#DIV/0!", "7", "inf"], [np.nan] * 4 + [7, np.inf]),
    ],
)
def test_numbers_as_people_write_them(cells, values):
    assert np.array_equal(load(with_column(cells)).train.x[:, 0], values, equal_nan=True)


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-05T14:30:00",
        "2024-03-05 15:30:00+01:00",
        "2024/3/5 14:30",
        "5/3/24 2:30 PM",
        "Tue, 5 Mar 2024 14:30:00 GMT",
        "March 5th, 2024 14:30",
        "2024年3月5日 14:30",
    ],
)
def test_date_spellings(text):
    assert read_dates([text], "day_first") == pytest.approx(19787 + 14.5 / 24, abs=1e-9)


def test_a_date_gives_its_varying_parts():
    dataset = load(with_column(["2024-03-05 14:30", "2024-04-07 09:00", ""]))
    assert dataset.schema.features[:4] == ("v", "v (month)", "v (weekday)", "v (hour)")
    assert dataset.train.x[:2, 1:4].tolist() == [[3, 2, 14], [4, 7, 9]]
    assert np.isnan(dataset.train.x[2, :4]).all()
    assert dataset.schema.format_value(0, dataset.train.x[0, 0]) == "2024-03-05 14:30:00"


@pytest.mark.parametrize(
    "levels",
    [
        ("AS", "EU", "NA"),
        ("Brick", "None"),
        ("hId", "hid"),
        ("007", "7a"),
        ("02134", "10001"),
        ("1", "2", "3+"),
    ],
)
def test_levels_are_kept_as_written(levels):
    dataset = load(with_column(levels * 10))
    assert dataset.schema.level_names[0] == levels and not np.isnan(dataset.train.x).any()


def test_spellings_of_a_boolean_are_one_level():
    schema = load(with_column(["true", "TRUE", "true", "false"])).schema
    assert schema.level_names[0] == ("false", "true")
    assert schema.encode(pd.DataFrame({"v": [True, False], "other": 1}))[:, 0].tolist() == [
        1,
        0,
    ]


@pytest.mark.parametrize(
    ("cells", "stray"),
    [
        (MEASURED, "12,5kg"),
        (MEASURED, "12,5"),
        (MEASURED, "15%"),
        (["1", "2"] * 5, "12,5kg"),
        ([f"{number},500" for number in range(1, 30)], "12,5"),
        (["2024-01-15"] * 20, "2024-02-30"),
        (["25/01/2024"] * 20, "01/25/2024"),
    ],
)
def test_a_stray_cell_is_named(cells, stray):
    table = with_column([*cells[:4], stray, *cells[4:]])
    with pytest.raises(InputError, match=f"data row 5, column 'v': '{stray}'"):
        load(table)
    assert summary(load(table, drop="v"), "v")["reason"] == "dropped"
    assert summary(load(table, categorical="v"), "v")["type"] == "category"


def test_a_hyphen_before_a_word_is_not_a_minus_sign():
    dataset = load(with_column(["1-star", "3-star", "5-star"] * 8))
    assert dataset.schema.level_names[0] == ("1-star", "3-star", "5-star")
    assert load(with_column(["12-€", "3 €"] * 8)).train.x[:2, 0].tolist() == [-12, 3]


def stored(schema):
    return decode(json.loads(json.dumps(encode(schema, "Schema", None))), "Schema", None)


@pytest.mark.parametrize("other", ["0.5", "0,5"])
def test_a_decimal_comma_is_replayed_on_a_cell_that_does_not_prove_it(other):
    rows = "".join(f"{n},25;{n}{other};{'ab'[n % 2]}\n" for n in range(1, 20))
    schema = stored(load("v;other;y\n" + rows).schema)
    for cell, value in {"3,125": 3.125, "3.5": 3.5}.items():
        assert schema.encode(pd.DataFrame({"v": [cell], "other": 1}))[0, 0] == value


def test_durations_are_hours_however_long():
    hours = [1.5, 26, 2400.25, -3.5, np.nan]
    frame = pd.DataFrame({"v": pd.to_timedelta(hours, "h")})
    np.testing.assert_array_equal(Schema(learn_frame(frame)).encode(frame)[:, 0], hours)


def test_a_workbook_may_hold_durations_past_a_day():
    book = Workbook()
    book.active.append(["v", "y"])
    for hours in range(40):
        book.active.append([timedelta(hours=hours, minutes=30), "ab"[hours % 2]])
    book.save("t.xlsx")
    assert load(Path("t.xlsx")).train.x[:, 0].tolist() == [hours + 0.5 for hours in range(40)]


def test_numeric_turns_strays_into_blanks_in_new_tables_too():
    dataset = load(with_column(["12,5kg", *MEASURED]), numeric="v")
    new = dataset.schema.encode(pd.DataFrame({"v": ["heavy", "3"], "other": 1}))
    assert np.isnan([dataset.train.x[0, 0], new[0, 0]]).all() and new[1, 0] == 3


@pytest.mark.parametrize(
    ("name", "cells", "role", "reason"),
    [
        ("n", np.arange(100) + 17, "id", "running number"),
        ("X", RANDOM.permutation(100), "id", "running number"),
        ("Sample", np.cumsum(RANDOM.integers(1, 6, 100)), "id", "running number"),
        ("CustomerId", RANDOM.choice(10**9, 100), "id", "by its name"),
        ("v", [f"K{number}" for number in range(100)], "id", "different in every row"),
        ("v", [f"note on case {number}" for number in range(100)], "unused", "free text"),
        ("v", [7] * 100, "unused", "constant"),
        ("v", [""] * 100, "unused", "blank"),
        ("v", np.sort(RANDOM.normal(size=100)), "feature", ""),
        ("price", RANDOM.choice(5000, 100, replace=False), "feature", ""),
        ("Season", np.arange(1961, 2021), "feature", ""),
        ("FiscalYear", np.arange(1, 31), "feature", ""),
        ("age", np.arange(18, 66), "feature", ""),
        ("年份", np.arange(60, 113), "feature", ""),
        ("distance", np.arange(1, 31), "feature", ""),
        ("obs", np.arange(2001, 2301), "id", "running number"),
        ("student_id", np.arange(2001, 2041), "id", "by its name"),
        ("store_id", RANDOM.integers(0, 9, 100), "feature", ""),
        ("v", [f"L{number % 50}" for number in range(100)], "feature", ""),
        ("v", [7, ""] * 50, "feature", ""),
        ("v", [*MEASURED, "05"], "feature", ""),
    ],
)
def test_columns_left_out_and_kept(name, cells, role, reason):
    dataset = load(with_column(cells, name))
    assert summary(dataset, name)["role"] == role and reason in summary(dataset, name)["reason"]
    assert (f"'{name}' (" in " ".join(dataset.notes)) == (role != "feature")
    if reason not in ("constant", "blank"):
        assert name in load(with_column(cells, name), keep=name).schema.features


def test_levels_come_from_the_training_rows_until_a_refit():
    table = with_column(["old", "older"] * 10 + ["new"] * 4)
    dataset = load(table, {"test": 4, "shuffle": False})
    assert (
        dataset.schema.level_names[0] == ("old", "older") and np.isnan(dataset.test.x[:, 0]).all()
    )
    assert dataset.frame(dataset.test)["v"].tolist() == ["new"] * 4
    schema, sample = dataset.all_labelled()
    assert [schema.level_names[0][int(code)] for code in sample.x[:, 0]] == table["v"].tolist()


def test_weight_and_group_are_no_features_and_time_gives_its_calendar():
    table = mixed().assign(w=np.arange(60) % 4)
    dataset = load(table, {"test": 0.25}, weight="w", time="joined")
    calendar = (f"joined ({part})" for part in ("year", "month", "weekday"))
    assert dataset.schema.features == ("city", "amount", *calendar, "age")
    assert dataset.train.time.max() < dataset.test.time.min()
    assert np.array_equal(dataset.train.weight, (dataset.train.row - 1) % 4)
    assert len(set(load(table, group="city").train.group)) == 3
    with pytest.raises(InputError, match=r"column 'age': an empty cell.*is not a weight"):
        load(table, weight="age")


def test_a_test_table_is_read_by_what_training_learned():
    table = mixed().assign(w=2)
    test = saved(
        table.head(5).drop(columns="w").assign(y=["yes", "", "no", "", "maybe"], city="Oslo"),
        "new.csv",
    )
    dataset = load(table, {"test": 0.25}, test_path=test, weight="w")
    assert (len(dataset.train), dataset.test.row.tolist()) == (60, [1, 3])
    assert dataset.unlabelled.row.tolist() == [2, 4, 5] and np.isnan(dataset.test.x[:, 0]).all()
    assert "5 rows of 'city' ('Oslo')" in dataset.warnings[0] and "'maybe'" in dataset.warnings[1]
    assert len(dataset.all_labelled()[1].weight) == 62


def test_a_schema_survives_json_and_encodes_a_frame_alike():
    dataset = load(mixed())
    schema = stored(dataset.schema)
    typed = mixed().assign(joined=lambda frame: pd.to_datetime(frame["joined"]))
    assert schema == dataset.schema
    assert learn_frame(typed.drop(columns="y")) == schema.columns
    assert np.array_equal(schema.encode(typed.iloc[:, ::-1]), dataset.train.x, equal_nan=True)
    with pytest.raises(TypeError, match="not 'number'"):
        decode({"name": "a", "kind": "other"}, "Column", None)


def test_schemas_and_splits_need_no_pandas():
    code = "import sys, rfcli.data.generators, rfcli.data.splits; sys.exit('pandas' in sys.modules)"
    assert start_python("-c", code, stdout=None, stderr=None).wait() == 0


def test_a_limit_is_a_number_just_past_it():
    dataset = load(with_column(["<0.02", "0.02", "0.021", "3", "8.99", "9", ">9"]))
    values = dataset.train.x[:, 0]
    assert (np.diff(values) > 0).all() and np.allclose(values[[0, -1]], [0.02, 9])
    assert "just past it: 'v' (2 cells)" in " ".join(dataset.notes)


def test_age_bands_are_levels():
    assert load(with_column(["<18", "18-65", ">65"] * 4)).schema.kinds[0] == "category"


def test_eight_digits_are_dates_only_if_all_of_them_are():
    assert column(load(with_column([20150101, 20151231]))) == ["2015-01-01", "2015-12-31"]
    assert load(with_column([20150101, 20151231] * 9 + [20151399])).schema.kinds[0] == "number"


@pytest.mark.parametrize(
    ("cells", "years"),
    [
        (["25/03/55", "14/07/68", "30/01/87", "13/12/01"], [1955, 1968, 1987, 2001]),
        (["25/03/55", "14/07/1948", "30/01/1962"], [1955, 1948, 1962]),
        (["25/03/19", "14/07/24", "30/01/31"], [2019, 2024, 2031]),
    ],
)
def test_two_digit_years_stay_near_the_others(cells, years):
    assert [int(day[:4]) for day in column(load(with_column(cells)))] == years


def test_a_code_far_below_the_rest_is_a_blank_in_new_tables_too():
    dataset = load(
        with_column([*MEASURED, -200, -200]), test_path=saved(with_column([-200, 7]), "new.csv")
    )
    assert np.isnan(dataset.train.x[:, 0]).tolist() == [False] * 40 + [True] * 2
    assert np.isnan(dataset.test.x[:, 0]).tolist() == [True, False]
    assert "-200 in 'v'" in " ".join(dataset.notes)


@pytest.mark.parametrize(
    "cells",
    [
        [*MEASURED, -200],
        [*range(-20, 20), -20],
        [-200, -200, -150, -120, 3, 40],
        [-1, -1, 5, 6, 7, 9],
    ],
    ids=["once", "a range", "company", "small"],
)
def test_other_negative_numbers_are_values(cells):
    assert not np.isnan(load(with_column(cells)).train.x[:, 0]).any()


def test_a_measurement_that_counts_up_is_a_feature():
    heat = np.arange(10, 60)
    table = pd.DataFrame({"heat": heat, "v": heat % 3 + 0.5, "y": heat + RANDOM.normal(size=50)})
    assert load(table).schema.features == ("heat", "v")
    assert load(pd.DataFrame({"x": heat, "y": heat**2})).schema.features == ("x",)


def test_numeric_is_refused_for_a_column_of_words():
    with pytest.raises(InputError, match=r"'low'.*not a number, like most of its column"):
        load(with_column(["low", "high"] * 9 + ["3"]), numeric="v")


@pytest.mark.parametrize(
    ("trained", "given", "message"),
    [("{}", "1.52%", "'1.52%' is not a plain number"), ("{}%", "7", "'7' has no % sign.*7%")],
)
def test_a_percent_sign_may_neither_come_nor_go(trained, given, message):
    new = saved(with_column([given]), "new.csv")
    with pytest.raises(InputError, match=f"column 'v': {message}"):
        load(with_column([trained.format(cell) for cell in MEASURED]), test_path=new)
