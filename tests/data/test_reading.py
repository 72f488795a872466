"""A table gives the same values however it was saved, or a message that names the cause."""

import csv
import gzip
import unicodedata
from itertools import zip_longest
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rfcli.errors import InputError
from rfcli.io import delimited, files, limits
from tests.data.tables import assert_same, chinese, column, load, mixed, saved, with_column

TABLE = mixed()
CLEAN = TABLE.to_csv(index=False)
HEADER, BODY = CLEAN.split("\n", 1)
LINES = CLEAN.splitlines(keepends=True)


def dated(spelling):
    return TABLE.assign(joined=pd.to_datetime(TABLE["joined"]).dt.strftime(spelling))


def with_line(number, line):
    return "".join([*LINES[: number - 1], line, *LINES[number - 1 :]])


VARIANTS = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("no\n", "no\r").replace("yes\n", "yes\r\n", 9),
    "no last line end": CLEAN.rstrip(),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")},
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "gzip": gzip.compress(CLEAN.encode()),
    **{f"separator {sep!r}": TABLE.to_csv(index=False, sep=sep) for sep in "\t;|"},
    "decimal comma": TABLE.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal comma": TABLE.to_csv(index=False, decimal=","),
    "all quoted": TABLE.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "spaces around cells": TABLE.map(lambda cell: f" {cell} ", na_action="ignore"),
    "title": "Customers, 2024\n\n" + CLEAN,
    "padded details": "Export,,,,\nRows,60,,,\n,,,,\n" + CLEAN,
    "group names": "Who,,When,,\n" + CLEAN,
    "units": with_line(2, ",EUR,date,years,\n"),
    "rule": with_line(2, "-,-,-,-,-\n"),
    "notes": CLEAN + "\nSource: a survey, of 2024\nBlank means unknown,,,,\n",
    "code fence": f"```csv\n{CLEAN}```\n",
    "summaries": CLEAN + "Total,123456.5,,,\nMean,2057.6,,48,\n",
    "key beside": "".join(
        f"{line.rstrip()},,{key}\n"
        for line, key in zip_longest(LINES, ["code", "a", "b"], fillvalue="")
    ),
    "row names": TABLE.to_csv(index_label=False),
    "empty rows": with_line(5, ",,,,\n\n   \n") + ",,,,\n\n",
    "empty columns": "".join(f",{line.rstrip()},,\n" for line in LINES),
    "separator after data rows": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "index column": TABLE.to_csv(),
    "total": CLEAN + "Total,123456.5,,,\n",
    "currency": TABLE.assign(amount=TABLE["amount"].map("${:,.2f}".format)),
    "NA for blanks": TABLE.to_csv(index=False, na_rep="NA"),
    **{
        f"dates {spelling}": dated(spelling)
        for spelling in ("%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y/%m/%d", "%d-%b-%y", "%B %d, %Y")
    },
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_variants_read_like_the_clean_file(variant):
    assert_same(load(VARIANTS[variant]), load(CLEAN))


def test_the_clean_file_has_its_own_values():
    dataset = load(CLEAN)
    pd.testing.assert_frame_equal(dataset.frame(dataset.train)[TABLE.columns], TABLE)


def test_one_chinese_table_in_five_formats():
    table = chinese()
    table.to_excel("t.xlsx", index=False)
    table.to_parquet("t.parquet")
    text = table.to_csv(index=False)
    files = [
        *(text.encode(name) for name in ("utf-8", "utf-8-sig", "gbk")),
        Path("t.xlsx"),
        Path("t.parquet"),
    ]
    datasets = [load(file, {"test": 0.25}, target="类别") for file in files]
    assert len({(dataset.hash, dataset.schema) for dataset in datasets}) == 1
    assert datasets[0].schema.level_names[-1] == ("上海", "北京", "广州")


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_the_first_foreign_text_may_come_late(encoding):
    table = with_column(["plain"] * 30_000 + ["北京市", "上海市"] * 5)
    levels = load(table.to_csv(index=False).encode(encoding)).schema.level_names[0]
    assert levels == ("plain", "上海市", "北京市")


def test_quotes_and_line_breaks_inside_cells():
    cells = ["two\nlines, " * 9 + "end", 'say "hi"', "plain"] * 20
    assert set(load(with_column(cells)).schema.level_names[0]) == set(cells)
    inches = "v,y\n" + '5" disk,a\nother,b\n' * 41
    assert load(inches).schema.level_names[0] == ('5" disk', "other")


def test_floats_are_read_exactly():
    values = [0.1 + 0.2, np.nextafter(0.1 + 0.2, 1), 1e-300, 1700000000.0000002]
    assert load(with_column(values)).train.x[:, 0].tolist() == values


def test_words_far_below_numbers_keep_the_spelling_of_all(monkeypatch):
    monkeypatch.setattr("rfcli.data.layout._HEAD_ROWS", 20)
    cells = ["1.50", "2.50"] * 30 + ["small", "large"] * 30
    assert set(load(with_column(cells)).schema.level_names[0]) == set(cells)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            with_line(40, "Paris,1,2023-01-01,30,yes,extra\n"),
            "line 40 has 6 cells where the table has 5",
        ),
        (with_line(40, "Paris,1,2023-01-01,yes\n"), "line 40 has 4 cells"),
        (with_line(2, "Paris,1,5,2023-01-01,30,\n"), "line 2 has 6 cells"),
        (CLEAN + "Paris,12", "line 62 has 2 cells"),
        (with_line(40, '"Paris,1,2023-01-01,30,yes\n'), "line 40: a cell opens a double quote"),
        (CLEAN.replace("age", "amount", 1), "line 1: the column name 'amount' is repeated"),
        (BODY, "no header.*data.header: none"),
        ("Ann,red,a\n" + "Bo,red,a\nCy,blue,b\n" * 9, "no header"),
        ("v;y\n1,234;a\n2,500;b\n", "'1,234'.*data.decimal"),
        (with_column(["01/02/2024", "03/04/2024"]), "'01/02/2024'.*data.dates"),
        (dated("%y-%m-%d"), "data.dates"),
        (HEADER, "no data rows"),
        ("\n\n", "is empty"),
        (b"\xd0\xcf\x11\xe0rest", "not a workbook without a password"),
        (gzip.compress(CLEAN.encode())[:-40], "damaged"),
        (Path("absent.csv"), "does not exist"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_faults_are_named(content, message):
    with pytest.raises(InputError, match=message):
        load(content)


def test_keys_settle_what_is_in_doubt():
    assert load("v;y\n1,234;a\n2,500;b\n", decimal=",").train.x[0] == 1.234
    assert load("v;y\n1,234;a\n2,500;b\n", decimal=".").train.x[0] == 1234
    assert load(BODY, header="none", target="column5").schema.features[0] == "column1"
    assert_same(load("a,b,c,d,y\n" + CLEAN, header=2), load(CLEAN))
    assert_same(load(dated("%y-%m-%d"), dates="year_first"), load(CLEAN))
    assert_same(load(TABLE.to_csv(index=False, sep="~"), separator="~"), load(CLEAN))
    assert "Zürich" in load(CLEAN.encode("cp850"), encoding="cp850").schema.level_names[0]
    with pytest.raises(InputError, match=r"not all utf-8 text.*data\.encoding"):
        load(CLEAN.encode("cp1252"), encoding="utf-8")


def test_names_may_be_numbers_and_cells_may_be_parted_by_spaces():
    assert load("400,402.5,y\n1.5,2.5,a\n3.5,1.5,b\n").schema.features == ("400", "402.5")
    assert load("0,1,2\n1.5,2.5,0\n3.5,1.5,1\n", target="2").schema.features == ("0", "1")
    assert load("a  b  y\n1.5 2.5 u\n3.5   1 v\n").train.x.tolist() == [[1.5, 2.5], [3.5, 1]]


def book(**sheets):
    with pd.ExcelWriter("t.xlsx") as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, index=False, startrow=2, startcol=1)
            writer.sheets[name]["A1"] = "A title"
    return Path("t.xlsx")


def test_the_sheet_with_the_target_is_found():
    typed = TABLE.assign(joined=pd.to_datetime(TABLE["joined"]))
    path = book(
        notes=pd.DataFrame({"key": ["a"], "means": ["b"]}), new=typed.assign(y=None), old=typed
    )
    assert_same(load(path), load(CLEAN))


def test_sheets_in_doubt_are_listed():
    path = book(first=TABLE, second=TABLE.head(30))
    with pytest.raises(InputError, match=r"'first', 'second'.*data.sheet"):
        load(path)
    assert len(load(path, sheet="Second").train) == len(load(path, sheet="2").train) == 30
    assert len(load(path, sheet="first", test_sheet="second", group="none").test) == 30


def test_stored_numbers_beside_text_with_decimal_commas():
    path = book(only=with_column([1.234, "1.234,5", 2.125, "7,25"]))
    assert load(path).train.x[:, 0].tolist() == [1.234, 1234.5, 2.125, 7.25]


def test_limits(monkeypatch):
    with pytest.raises(InputError, match="100,001 columns; the limit is 100,000"):
        load("a," * 100_000 + "y\n")
    with pytest.raises(InputError, match="1,001 classes; the limit is 1,000"):
        load(pd.DataFrame({"v": 0.5, "y": [f"c{number}" for number in range(1001)] * 2}))
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1000)
    monkeypatch.setattr(files, "MAX_WORKBOOK_BYTES", 1000)
    for packed in (saved(VARIANTS["gzip"]), book(only=TABLE)):
        with pytest.raises(InputError, match="unpacks to"):
            load(packed)
    monkeypatch.setattr(limits, "MAX_ROWS", 20)
    monkeypatch.delattr(delimited.TextGrid, "_parse")  # the estimate alone must refuse it
    with pytest.raises(InputError, match=r"about 6\d rows; the limit is 20"):
        load(CLEAN)


@pytest.mark.parametrize("rows", [6, 200])
@pytest.mark.parametrize(
    ("header", "encoding"),
    [
        ("年龄,收入,y", "gbk"),
        ("x1,结果,y", "gbk"),
        ("Größe,Höhe,y", "cp1252"),
        ("temp °C,price €,y", "cp1252"),
        ("año,size µm,y", "cp1252"),
    ],
)
def test_a_few_foreign_letters_among_numbers_tell_the_encoding(header, encoding, rows):
    lines = [header, *(f"{row * 7 % 11}.5,{row * 5 % 13}.25,{row % 2}" for row in range(rows))]
    assert load("\r\n".join(lines).encode(encoding)).schema.features == tuple(header.split(",")[:2])


@pytest.mark.parametrize(
    ("levels", "encoding"),
    [
        (("男", "女"), "gbk"),
        (("臺北市", "高雄市", "臺中市"), "big5"),
        (("Москва", "Казань", "Самара"), "cp1251"),
        (("Łódź", "Kraków", "Gdańsk"), "cp1250"),
    ],
)
def test_labels_in_legacy_encodings(levels, encoding):
    text = with_column(levels * 40).to_csv(index=False)
    assert set(load(text.encode(encoding)).schema.level_names[0]) == set(levels)


def test_plain_text_is_called_utf_8():
    assert "(utf-8, commas)" in load(with_column([1, 2, 4])).notes[0]


def test_a_decimal_comma_may_first_show_far_down():
    text = "v;w;y\n" + "0;1;a\n0;2;b\n" * 700 + "7,729;0,5;a\n"
    assert load(text).train.x[-1].tolist() == [7.729, 0.5]


@pytest.mark.parametrize("late", ["7975419990880662123", "02115"])
def test_an_identifier_keeps_its_spelling_however_late_it_shows(late):
    cells = [*map(str, range(30_000, 31_500)), late]
    assert column(load(with_column(cells, "order_id")), "order_id") == cells


def test_postcodes_are_levels_however_late_the_first_zero_comes():
    cells = ["10001", "60601"] * 700 + ["02115"]
    assert column(load(with_column(cells))) == cells


@pytest.mark.parametrize("separator", [" ", "\t"])
def test_a_header_one_name_short_leaves_row_names(separator):
    text = TABLE.set_axis([f"r{row}" for row in TABLE.index]).to_csv(
        sep=separator, index_label=False, na_rep="NA", quoting=csv.QUOTE_NONNUMERIC
    )
    assert_same(load(text), load(CLEAN))


@pytest.mark.parametrize(
    "rows",
    [
        "discrete,continuous,time,continuous,discrete\n,,,,class\n",
        "Where do you live?,What did you pay?,When did you join?,How old are you?,Content?\n"
        + ",".join(f'"{{""ImportId"":""QID{at}""}}"' for at in range(5))
        + "\n",
    ],
    ids=["types", "questions"],
)
def test_rows_that_describe_the_columns_are_skipped(rows):
    dataset = load(with_line(2, rows))
    assert_same(dataset, load(CLEAN))
    assert "2 rows under the header skipped" in dataset.notes[0]
