import itertools
import math

import numpy as np
import pytest

import truedraw as td
from truedraw._limits import UNLIMITED
from truedraw.model.indicators import Indicator, with_indicators


@pytest.mark.parametrize("seed", range(20))
def test_rows_may_bound_the_variables_of_an_indicator(seed):
    """x is bounded by a row of its own, and y and z only through x."""
    rng = np.random.default_rng(seed)
    A = np.array([[0, 1, 0, 0], [0, -1, 1, 0], [1, 0, 1, -1]]) * rng.choice([-0.5, 1, 3], (3, 1))
    reach = np.abs(A).max(axis=1)
    low, high = -reach * rng.integers(0, 3, 3), reach * rng.integers(0, 3, 3)
    model = td.Model.from_arrays(A, low, high, [0, None, None, None], [1, None, None, None])
    terms = rng.choice([-2, -0.5, 1, 3], 3)
    value = seed % 2
    indicator = Indicator("if", 0, value, dict(enumerate(terms.tolist(), 1)), low=-1, high=2)
    switched = with_indicators(model, [indicator], UNLIMITED)

    x = np.array(list(itertools.product((0, 1), *[range(-8, 9)] * 3)))

    def holds(model):
        activity = x @ model.A.toarray().T
        return ((activity >= model.row_lower) & (activity <= model.row_upper)).all(axis=1)

    total = x[:, 1:] @ terms
    wanted = holds(model) & ((x[:, 0] != value) | ((total >= -1) & (total <= 2)))
    assert holds(switched).tolist() == wanted.tolist()
    assert switched.upper.tolist() == [1, math.inf, math.inf, math.inf]


def test_a_variable_that_nothing_bounds_is_named():
    model = td.Model.from_arrays([[0, 1, -1]], None, 3, 0, [1, None, None])
    with pytest.raises(td.ModelError, match="give 'x1' an upper bound"):
        with_indicators(model, [Indicator("if", 0, 1, {1: 1}, high=2)], UNLIMITED)
