import codecs
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from rfcli.analyses.predict.scoreboard import Reservoir
from rfcli.io.writing import read_csv, table_writer, write_csv

AWKWARD = [
    "=1+1",
    "@a",
    "-x",
    "+b",
    "'=q",
    "-1",
    "-",
    "007",
    "NA",
    "a,b",
    'a"b',
    "a\nb",
    "a\rb",
    "年龄",
]


def test_what_is_written_is_read_back():
    count = len(AWKWARD)
    frame = pd.DataFrame(
        {
            "=name": AWKWARD,
            "code": ["007", "7"] * (count // 2),
            "whole": np.arange(count),
            "real": np.append(np.random.default_rng(0).normal(size=count - 1), np.nan),
        }
    )
    write_csv(frame, Path("t.csv"))
    pd.testing.assert_frame_equal(read_csv(Path("t.csv")), frame, check_exact=True)


def test_only_formulas_get_an_apostrophe():
    write_csv(pd.DataFrame({"=a": ["=1+1", "-1", "-2+3", "<=50K"]}), Path("t.csv"))
    assert Path("t.csv").read_bytes() == b"'=a\n'=1+1\n-1\n'-2+3\n<=50K\n"


def test_text_beyond_ascii_is_marked_for_excel_even_in_a_late_block():
    with table_writer(Path("t.csv")) as append:
        append(pd.DataFrame({"a": ["x"]}))
        append(pd.DataFrame({"a": ["年"]}))
    assert Path("t.csv").read_bytes() == codecs.BOM_UTF8 + "a\nx\n年\n".encode()


def test_a_workbook_holds_text_as_text():
    with table_writer(Path("t.xlsx")) as append:
        append(pd.DataFrame({"a": ["=1+1", "007", "12", "#N/A"], "b": list("1234")}))
    sheet = openpyxl.load_workbook("t.xlsx").active
    cells = [(cell.value, cell.data_type) for cell in sheet["A"]]
    assert cells[1:] == [("=1+1", "s"), ("007", "s"), ("12", "s"), ("#N/A", "s")]
    assert [cell.value for cell in sheet["B"]] == ["b", 1, 2, 3, 4]


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_a_failed_write_leaves_the_earlier_file(name):
    Path(name).write_text("earlier")
    with pytest.raises(KeyboardInterrupt), table_writer(Path(name)) as append:
        append(pd.DataFrame({"a": [1]}))
        raise KeyboardInterrupt
    assert [path.read_text() for path in Path().iterdir()] == ["earlier"]


def test_a_reservoir_is_uniform_and_ignores_the_block_size():
    kept = []
    for size in (700, 5000):
        reservoir = Reservoir(rows=1000, cells=10**6)
        for start in range(0, 35_000, size):
            reservoir.add(pd.DataFrame({"row": range(start, start + size)}))
        kept.append(reservoir.rows["row"].tolist())
    assert kept[0] == kept[1] == sorted(kept[0]) and len(kept[0]) == 1000
    assert np.mean(kept[0]) == pytest.approx(17_500, abs=1000)
