import itertools

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

from truedraw._core import kernels
from truedraw.engine.tables.switches import switch_rows
from truedraw.program.program import Program


def program(row, bound, upper):
    return Program(
        csr_array([row * 1.0]), np.array([-np.inf]), np.array([1.0 * bound]), 1.0 * upper
    )


def with_switch_rows(program):
    found = kernels.find_switches(program.compiled())
    extended = switch_rows(program, found).with_rows(program) if found else program
    return extended, [variable for _, variable in found]


def holds(program, points):
    return program.inequalities.slack(points) >= 0


def test_the_added_row_holds_the_terms_at_zero_unless_the_switch_is_on():
    extended, held = with_switch_rows(program(np.array([2, 3, 4, 2, -7]), 0, np.ones(5)))
    assert extended.A.toarray()[0].tolist() == [1, 1, 1, 1, -4]
    assert extended.row_upper[0] == 0
    assert set(held) == {4}


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.integers(0, 2**32))
def test_no_point_is_lost(seed):
    rng = np.random.default_rng(seed)
    row = np.r_[rng.integers(2, 6, 4), rng.integers(6, 14)] * rng.choice([-1, 1], 5)
    upper = np.r_[rng.integers(1, 3, 4), 1]
    given = program(row, np.minimum(row, 0) @ upper + abs(row[-1]) + rng.integers(-1, 4), upper)
    points = np.array(list(itertools.product(*map(range, upper + 1))), dtype=float).T
    if rng.random() < 0.5:  # the same row, as a lower bound
        given = Program(-given.A, -given.row_upper, -given.row_lower, given.upper)
    extended, _ = with_switch_rows(given)
    assert (holds(extended, points).all(axis=0) == holds(given, points)[0]).all()
