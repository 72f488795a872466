import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from rfcli.trees.columns import prepare_columns
from rfcli.trees.trees import LARGEST

NEIGHBOURS = st.integers(-3, 3).map(lambda steps: 1.0 + steps * 2.0**-52)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.floats() | NEIGHBOURS, min_size=1, max_size=40))
def test_ranks_are_dense_and_lead_back_to_the_values(numbers):
    x = np.column_stack([numbers, np.negative(numbers)])
    columns = prepare_columns(x, np.zeros(2, int), jobs=1)
    for column, ranks, first in zip(x.T, columns.table, columns.first_value, strict=True):
        expected = np.where(np.isnan(column), np.inf, column.clip(-LARGEST, LARGEST))
        np.testing.assert_array_equal(ranks, np.unique_inverse(expected)[1] + 1)
        np.testing.assert_array_equal(columns.values[first + ranks], expected)
