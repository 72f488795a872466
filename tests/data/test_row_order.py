"""Shuffling the rows of a table changes no type, role or value."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rfcli.errors import InputError
from tests.data.tables import load

ROWS = 80
KINDS = {
    "zeros, then a decimal comma": ("0", "{whole},{three}"),
    "whole, then fractions": ("{whole}", "{whole}.5"),
    "thousands": ("{three}", "{whole},{three}"),
    "doubtful points": ("{whole}.{three}", "0.{three}"),
    "postcodes": ("10{three}", "02{three}"),
    "long codes": ("{row}", "7975419990880662{three}"),
    "running": ("{row}", "{row}"),
    "blank at first": ("", "{whole}.25"),
    "blank words": ("{whole}", "NA"),
    "a stray": ("{three}", "many"),
    "a code": ("{whole}.5", "-999"),
    "limits": ("{whole}.5", "<0.02"),
    "prices": ("{whole}", "${whole}"),
    "dates": ("0{digit}/0{digit}/55", "25/0{digit}/99"),
    "compact dates": ("20150{digit}01", "2015{three}9"),
    "clocks": ("5{digit}:59", "1:0{digit}:05"),
    "levels": ("red", "Grün"),
    "truths": ("true", "FALSE"),
}
"""A usual and a rare spelling: the rare one may come first, last or nowhere near the top."""


@st.composite
def tables(draw):
    random = np.random.default_rng(draw(st.integers(0, 2**16)))
    columns = {}
    for kind in draw(st.lists(st.sampled_from(list(KINDS)), min_size=1, max_size=3, unique=True)):
        rare = draw(st.sampled_from([1, 3, 30]))
        columns[kind] = [
            KINDS[kind][row >= ROWS - rare].format(
                row=row + 1, digit=random.integers(1, 10), whole=random.integers(1, 99),
                three=random.integers(100, 999),
            )
            for row in range(ROWS)
        ]  # fmt: skip
    targets = draw(st.sampled_from([["a", "b"], ["0", "1", "NA"], list(map(str, range(40, 70)))]))
    return pd.DataFrame(
        columns | {"w": random.integers(0, 9, ROWS), "y": random.choice(targets, ROWS)}
    )


def reading(table, separator):
    """What `rf` makes of the table, in the order of its index; None if it refuses."""
    try:
        dataset = load(table.to_csv(index=False, sep=separator))
    except InputError:
        return None
    frame = dataset.frame(dataset.train)
    frame.index = table.index[frame.pop("row") - 1]
    return dataset.schema, dataset.columns.to_csv(), frame.sort_index().to_csv()


@settings(max_examples=120, derandomize=True, deadline=None, database=None)
@given(tables(), st.sampled_from(",;\t"), st.integers(0, 99))
def test_the_order_of_the_rows_decides_nothing(table, separator, seed):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("rfcli.data.layout._HEAD_ROWS", 20)
        expected = reading(table, separator)
        assert reading(table[::-1], separator) == expected
        assert reading(table.sample(frac=1, random_state=seed), separator) == expected
