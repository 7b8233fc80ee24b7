"""Rows that are too long for float64 keep their points, or are known not to."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import truedraw as td
from truedraw.backends.linear import Constraint
from truedraw.program.scaling import MAX_EXACT_SUM, has_same_points, integer_row

arrays = td.Model.from_arrays
SIZES = st.sampled_from([0, 1, 10**9, 10**17, 3 * 10**17, 10**30])
LONG = st.builds(lambda a, b, c: a * b + c, st.integers(-3, 3), SIZES, st.integers(-5, 5))


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.tuples(LONG, st.integers(0, 3)), max_size=4), st.booleans(), st.data())
def test_a_whole_row_loses_no_point_and_knows_when_it_gains_one(entries, equal, data):
    terms = {j: a for j, (a, _) in enumerate(entries) if a}
    upper = [top for _, top in entries]
    box = list(itertools.product(*(range(top + 1) for top in upper)))
    through = data.draw(st.sampled_from(box))
    miss = Fraction(data.draw(st.integers(-4, 4)), 2)
    row = Constraint(terms, sum(a * through[j] for j, a in terms.items()) + miss, equal)

    whole = integer_row(row, upper)
    sums = {x: sum(a * x[j] for j, a in whole.terms.items()) for x in box}
    kept = {x for x in box if whole.low <= sums[x] <= whole.high}
    truth = set(filter(row.holds, box))
    assert sum(abs(a) * upper[j] for j, a in whole.terms.items()) <= MAX_EXACT_SUM
    assert truth <= kept
    assert has_same_points(whole, row, upper) == (truth == kept)


def test_a_row_that_rounding_would_change_is_checked_exactly():
    """The last two terms are far below the rounding of the first two."""
    model = arrays([[1e15 + 1, -1e15, 0.001, 0.002]], 1.002, 1.002, 0, [1, 1, 2, 1])
    assert td.count(model) == 2
    drawn = np.unique(td.sample(model, 100, seed=0).values, axis=0)
    assert drawn.tolist() == [[1, 1, 0, 1], [1, 1, 2, 0]]
    assert td.check(model, [[1, 1, 0, 1], [1, 1, 1, 1]]).infeasible_rows == (1,)


def test_a_big_m_past_15_digits_is_cut_down():
    model = arrays([[0.001, 0.003, -1e18]], None, 0.01, 0, [100, 100, 1])
    assert td.log_partition(model, method="compile").value == pytest.approx(math.log(101**2 + 26))


def test_an_inexact_row_over_wide_ranges_lets_no_near_miss_in():
    """364,913π is 5.9·10⁻⁷ under 1,146,408, and the next multiple to come so near is far off."""
    model = arrays([[math.pi, -1]], 0, 1, [0, 1_146_408], [500_000, 1_146_408])
    assert td.count(model) == 0
    assert td.count(arrays([[math.pi, -1]], -1, 0, [0, 1_146_408], [500_000, 1_146_408])) == 1


def test_random_floats_are_counted():
    rng = np.random.default_rng(0)
    weights = rng.uniform(1, 2, 3)
    grid = np.array(list(np.ndindex(41, 41, 41)))
    assert td.count(arrays([weights], None, 80.0, 0, 40)) == np.sum(grid @ weights <= 80)
