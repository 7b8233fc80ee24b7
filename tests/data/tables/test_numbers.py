import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from truedraw.data.tables.numbers import Column


def values(cells, decimal=None):
    return Column.of("x", pd.Series(cells, dtype=object)).values(decimal, set(), ",")


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1\u202f234,5", 1234.5),
        ("1’234.5", 1234.5),
        ("(12)", -12),
        ("−3", -3),
        ("3-", -3),
        ("-$5", -5),
        ("5 €", 5),
        ("40 mm", 40),
        ("12%", 12),
        ("1,5E-2", 0.015),
        ("１２", 12),
        *[(cell, np.nan) for cell in ("2024-01-05", "05.01.2024", "12:30", "1/2", "inf", "1e999")],
    ],
)
def test_numbers_as_people_type_them(cell, value):
    assert np.array_equal(values([cell]), [value], equal_nan=True)


def test_another_unit_is_unreadable_not_converted():
    assert np.array_equal(values(["5 kg", "6 kg", "700 g", "7"]), [5, 6, np.nan, 7], equal_nan=True)


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=5), st.sampled_from(".,"))
def test_formatted_numbers_come_back(cents, mark):
    swap = str.maketrans(".,", ",.") if mark == "," else {}
    cells = [f"{cent / 100:,.2f}".translate(swap) for cent in cents]
    assert values(cells).tolist() == [cent / 100 for cent in cents]
