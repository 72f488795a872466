"""Workbooks, archives and the files of statistics programs."""

import datetime
import io
import re
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import xlwt
from openpyxl import Workbook

from rfcli.errors import InputError
from tests.data.tables import assert_same, column, load, mixed, saved, with_column
from tests.running import rf

TABLE = mixed()
ROWS = [list(TABLE.columns), *TABLE.astype(object).where(TABLE.notna(), None).to_numpy().tolist()]


def zipped(members, name="t.zip"):
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
        for member, content in members.items():
            archive.writestr(member, content)
    return Path(name)


def workbook(rows, merged=(), formats=()):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    for cell, spelling in formats:
        book.active[cell].number_format = spelling
    book.save("t.xlsx")
    return Path("t.xlsx")


def rewritten(path, changes):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name).decode() for name in archive.namelist()}
    for old, new in changes.items():
        assert any(old in text for text in members.values())
        members = {name: text.replace(old, new) for name, text in members.items()}
    return zipped(members, path)


def write_xls(path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("only")
    for at, row in enumerate(ROWS):
        for position, value in enumerate(row):
            sheet.write(at, position, value)
    book.save(path)


def write_arff(path):
    names = "".join(f"@ATTRIBUTE '{name}' string\n" for name in TABLE)
    rows = TABLE.to_csv(index=False, header=False, na_rep="?", quotechar="'")
    saved(f"% A comment\n@RELATION people\n\n{names}@DATA\n{rows}", path)


def write_strict(path):
    usual, strict = "http://schemas.openxmlformats.org/", "http://purl.oclc.org/ooxml/"
    parts = ("spreadsheetml/2006/main", "officeDocument/2006/relationships")
    changes = {usual + part: strict + part.replace("2006/", "") for part in parts}
    rewritten(workbook(ROWS), changes).rename(path)


WRITERS = {
    "xls": write_xls,
    "ods": lambda path: TABLE.to_excel(path, index=False, engine="odf"),
    "strict.xlsx": write_strict,
    "dta": lambda path: TABLE.to_stata(path, write_index=False, version=118),
    "114.dta": lambda path: TABLE.to_stata(path, write_index=False, version=114),
    "sav": lambda path: pyreadstat.write_sav(TABLE, path),
    "arff": write_arff,
    "csv.zip": lambda path: zipped(
        {"data/t.csv": TABLE.to_csv(index=False), "README.txt": "Hello", "__MACOSX/._t": ""}, path
    ),
    "xlsx.zip": lambda path: zipped({"t.xlsx": workbook(ROWS).read_bytes()}, path),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_each_format_reads_like_csv(suffix):
    WRITERS[suffix](f"t.{suffix}")
    assert_same(load(Path(f"t.{suffix}")), load(TABLE))


def test_a_zip_of_several_tables_lists_them():
    path = zipped({"old.csv": TABLE.to_csv(index=False), "new.csv": TABLE[:9].to_csv(index=False)})
    with pytest.raises(InputError, match=r"'old.csv', 'new.csv'.*data.sheet"):
        load(path)
    assert len(load(path, sheet="new.csv").train) == 9


def test_formats_that_are_not_read_are_named():
    with pytest.raises(InputError, match="LIBSVM"):
        load("+1 1:0.5 7:1\n-1 2:0.25 3:1e-3\n")
    with tarfile.open("t.tgz", "w:gz") as archive:
        archive.addfile(tarfile.TarInfo("t.csv"), io.BytesIO())
    with pytest.raises(InputError, match="tar archive"):
        load(Path("t.tgz"))


def test_a_parquet_date_may_be_the_last_there_is():
    days = [datetime.date(2020, 5, 17), datetime.date(9999, 12, 31)]
    pq.write_table(pa.table({"v": days, "y": ["a", "b"]}), "t.parquet")
    assert column(load(Path("t.parquet"))) == ["2020-05-17", "9999-12-31"]


@pytest.mark.parametrize("number", [27, 31, 36, 50, 57, 58])
def test_excels_own_chinese_date_formats(number):
    rows = [["v", "y"], [45292, "a"], [45293, "b"]]
    path = workbook(rows, formats=[("A2", "mm-dd-yy"), ("A3", "mm-dd-yy")])
    rewritten(path, {'numFmtId="14"': f'numFmtId="{number}"'})
    assert column(load(path)) == ["2024-01-01", "2024-01-02"]


def test_stored_dates_beside_typed_ones():
    cells = [datetime.datetime(2024, 3, 5), "2024/3/6", "2024年3月7日", 20240308]
    with_column(cells).to_excel("t.xlsx", index=False)
    assert column(load(Path("t.xlsx"))) == [f"2024-03-0{day}" for day in range(5, 9)]


def test_a_merged_value_fills_its_range():
    rows = [
        ["site", "y"],
        *([site, row + 0.5] for row, site in enumerate(["north", "", "", "south", ""])),
    ]
    dataset = load(workbook(rows, merged=["A2:A4", "A5:A6"]))
    assert column(dataset, "site") == ["north"] * 3 + ["south"] * 2


def test_header_rows_are_joined_into_names():
    numbers = np.random.default_rng(0).random((20, 5)).tolist()
    top = [["Plant log"], ["flow", "inlet", None, "outlet"], [None, "pH", "COD", "pH", "COD"]]
    dataset = load(
        workbook(top + numbers, ["A1:E1", "A2:A3", "B2:C2", "D2:E2"]), target="outlet pH"
    )
    assert dataset.schema.features == ("flow", "inlet pH", "inlet COD", "outlet COD")
    assert len(dataset.train) == 20


def test_a_key_beside_and_notes_below_are_no_part_of_the_table():
    key = [["code", "meaning"], [1, "poor"], [2, "fair"], [3, "good"]]
    rows = [[*row, None, *extra] for row, extra in zip(ROWS, key, strict=False)] + ROWS[len(key) :]
    dataset = load(workbook([*rows, [], ["注：空白表示未检测到"], ["Source: our own survey"]]))
    assert_same(dataset, load(TABLE))
    assert "beside the table skipped, 2 rows below it skipped" in dataset.notes[0]


def test_a_cell_in_the_far_corner_is_refused_before_the_sheet_is_held():
    path = rewritten(workbook([*ROWS, ["stray"]]), {'r="A62"': 'r="XFD1048576"'})
    with pytest.raises(InputError, match="spans over 100,000,000 cells"):
        load(path)


def test_data_sums_up_every_sheet():
    with pd.ExcelWriter("t.xlsx") as writer:
        TABLE[["city", "age"]].to_excel(writer, sheet_name="who", index=False)
        TABLE[["amount", "y"]][:20].to_excel(writer, sheet_name="what", index=False)
    out = rf("data", "t.xlsx", "--no-figures").out
    assert re.search(
        "(?s)the sheet who.*city.*the sheet what.*amount.*holds the sheet who.*--sheet", out
    )
