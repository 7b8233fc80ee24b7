"""Bounds that the rows imply, and the messages for variables that have none in reach."""

import numpy as np
import pytest

import truedraw as td
from truedraw._limits import Limits
from truedraw.backends.reading import Reading
from truedraw.presolve.bounds import implied_bounds

arrays = td.Model.from_arrays


def test_implied_bounds():
    A = [[0.1, 0.1, 0, 0], [1, -1, 0, 0], [-0.5, 0, 1, 0], [0, 1, 0, -1]]
    rows = A, [0, 0, 0, None], [0.6, 0, 0, 0]
    model = arrays(*rows, None, [None, 50, None, None], integrality=[1, 1, 0, 1])
    lower, upper = implied_bounds(Reading(model, Limits()), np.arange(4) < 2, Limits())
    assert (lower[:3] <= 0).all()
    assert (upper[:3] >= [3, 3, 1.5]).all()
    assert np.isfinite([lower[:3], upper[:3]]).all()
    assert upper[3] == np.inf
    assert td.count(model, over=["x0", "x1"]) == 4


def test_bounds_that_only_several_rows_imply():
    diamonds = np.kron(np.eye(3), [[1, 1], [1, -1]])
    model = arrays(diamonds, -2, 2, None, None)
    lower, upper = implied_bounds(Reading(model, Limits()), model.integer, Limits())
    assert (lower.tolist(), upper.tolist()) == ([-2] * 6, [2] * 6)


def test_bounds_that_only_a_long_ring_of_rows_implies():
    """x0 ≤ x1 ≤ … ≤ x99, and the two ends bound each other."""
    A = np.eye(100) - np.eye(100, k=1)
    A[-1, [0, -1]] = -1, 2
    A = np.vstack([A, np.eye(100)[-1] - 2 * np.eye(100)[0]])
    model = arrays(A, None, [0] * 99 + [1, 1], None, None)
    lower, upper = implied_bounds(Reading(model, Limits()), model.integer, Limits())
    assert (set(lower), set(upper)) == ({-1}, {1})


@pytest.mark.parametrize("rows", [([[1, 1]], None, -1), ([[2, -2]], 1, 1)])
def test_infeasible_is_said_before_unbounded(rows):
    with pytest.raises(td.InfeasibleError, match="'r0'"):
        td.sample(arrays(*rows, upper=None))


@pytest.mark.parametrize(
    ("lower", "upper"), [(0, 2**64 - 1), (-(2**63), 2**63 - 1), (-(2**51), 0), (2**60, 2**60)]
)
@pytest.mark.parametrize("A", [[[1, 0]], [[1, 1]]])
def test_a_64_bit_range_is_refused_for_its_size(A, lower, upper):
    model = arrays(A, None, None, [0, lower], [1, upper])
    with pytest.raises(td.ModelError, match=r"'x1' reaches .*2\^50.*32 bits"):
        td.sample(model)


def test_a_64_bit_range_that_the_rows_narrow_is_sampled():
    assert td.count(arrays([[1, 1]], None, 3, 0, 2**64 - 1)) == 10


@pytest.mark.parametrize("upper", [None, 1e30])
def test_a_missing_bound_is_called_that(upper):
    with pytest.raises(td.ModelError, match="'x0' is unbounded"):
        td.sample(arrays([[1, -1]], None, 3, 0, upper))


@pytest.mark.parametrize("infinity", [1e20, 1e30])
def test_a_solvers_infinity_may_stand_in_both_rows_and_bounds(infinity):
    assert td.count(arrays([[1, 1]], -infinity, 3, 0, infinity)) == 10


def test_a_solvers_infinity_in_a_row_does_not_hide_a_real_bound():
    """x1 = x0 and x2 = x1, but the last row is the first to give x2 a lower bound."""
    A = [[1, -1, 0], [0, 1, -1], [1, 0, 1]]
    model = td.Model.from_arrays(
        A, [0, 0, -1e30], [0, 0, 4], [0, None, None], [5, None, None], integrality=[1, 0, 0]
    )
    samples = td.sample(model, 3, replace=False, seed=0)
    assert sorted(samples.values.tolist()) == [[0, 0, 0], [1, 1, 1], [2, 2, 2]]


@pytest.mark.parametrize(("is_integer", "over"), [(1, ["x0"]), (0, None)])
def test_a_determined_variable_that_is_not_sampled_may_be_huge(is_integer, over):
    model = td.Model.from_arrays(
        [[10**9, -1]], 0, 0, upper=[10**7, None], integrality=[1, is_integer]
    )
    assert td.count(model, over=over) == 10**7 + 1
    assert td.sample(model, over=over, seed=0).names == ["x0"]
