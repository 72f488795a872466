"""Where a table is ambiguous, every fix that the message offers gets the run going."""

import numpy as np
import pandas as pd
import pytest

from tests.data.tables import mixed, saved, with_column, with_target
from tests.running import rf

VALUES = np.random.default_rng(0).normal(50, 9, 30).round(1).tolist()
SORTED = pd.DataFrame({"case code": range(30), "v": VALUES, "y": ["a"] * 15 + ["b"] * 15})

DOUBTS = {
    "a code in the target": (
        with_target([*VALUES, -999, -999]),
        {
            'data.missing to {"y": ["-999"]}': ('data.missing={"y": ["-999"]}', "Dropped 2 rows"),
            'to {"y": []}': ('data.missing={"y": []}', "-999 to"),
        },
    ),
    "a code in a feature": (
        with_column([*VALUES, -999, -999]),
        {"data.missing to []": ("data.missing=[]", "-999 to")},
    ),
    "a running number": (
        SORTED,
        {
            "data.drop": ("data.drop=case code", "1 feature,"),
            "data.keep": ("data.keep=case code", "2 features"),
        },
    ),
    "two spellings": (
        with_target(["spam", "ham"] * 9 + ["Spam"]),
        {
            'data.relabel to {"spam": ["Spam"]}': ('data.relabel={"spam": ["Spam"]}', "2 classes"),
            "data.categorical": ("data.categorical=y", "3 classes"),
        },
    ),
    "NA as a class": (
        with_target(["cat", "dog", "NA"] * 6),
        {
            'data.missing to {"y": ["NA"]}': ('data.missing={"y": ["NA"]}', "2 classes"),
            "data.categorical": ("data.categorical=y", "3 classes"),
        },
    ),
    "a stray cell": (
        with_column([*VALUES, "12,5kg"]),
        {
            "data.numeric": ("data.numeric=v", "v number feature 1"),
            "data.categorical": ("data.categorical=v", "v category feature"),
            "data.drop": ("data.drop=v", "1 feature,"),
        },
    ),
    "a stray target": (
        with_target([1, 2, 3] * 9 + ["4+"]),
        {"--task classification": ("data.task=classification", "4 classes")},
    ),
    "the decimal mark": (
        "v;y\n" + "1,234;a\n2,500;b\n" * 4,
        {"'.'": ("data.decimal=.", "1234 to"), "','": ("data.decimal=,", "1.234 to")},
    ),
    "day and month": (
        with_column(["01/02/24", "03/04/24"] * 4),
        {
            "day_first": ("data.dates=day_first", "2024-02-01"),
            "month_first": ("data.dates=month_first", "2024-01-02"),
            "year_first": ("data.dates=year_first", "2001-02-24"),
        },
    ),
    "the encoding": (
        with_column(["élevé", "très bas"] * 4).to_csv(index=False).encode("cp1252"),
        {"cp1252 gives 'élevé très'": ("data.encoding=cp1252", "très bas, élevé")},
    ),
    "samples in columns": (
        mixed(12).rename(index="s{}".format).T.to_csv(index_label="name"),
        {"data.transpose to true": ("data.transpose=true", "Read 12 rows")},
    ),
}


@pytest.mark.parametrize("doubt", DOUBTS)
def test_following_the_advice(doubt):
    content, fixes = DOUBTS[doubt]
    command = ["data", saved(content), "--target", "y", "--no-figures"]
    first = rf(*command)
    assert (first.status == 0) == (doubt == "a code in a feature")
    for advice, (setting, outcome) in fixes.items():
        assert advice in " ".join((first.out + first.err).split())
        done = rf(*command, "--set", setting)
        assert done.status == 0, done.err
        written = (done.folder / "train.csv").read_text("utf-8")
        assert outcome in " ".join((done.out + done.err + written).split())
