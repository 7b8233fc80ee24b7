import dataclasses
import itertools

import numpy as np
import pandas as pd
import pytest

import truedraw as td
from truedraw.check.verdict import check

WEIGHTS = np.array([12, 85, 33, 47, 61, 8, 96, 25, 54, 70])
KNAPSACK = td.Model.from_arrays([WEIGHTS], None, 245, objective=-np.arange(10) / 10)
CUBE = np.array(list(itertools.product((0, 1), repeat=10)))
POINTS = CUBE[CUBE @ WEIGHTS <= 245]


def uniform(n=1000):
    return np.random.default_rng(0).choice(POINTS, n)


def test_exact_samples_pass_in_every_form():
    values = uniform()
    result = check(KNAPSACK, values)
    assert (result.passed, result.n, result.infeasible) == (True, 1000, 0)
    frame = pd.DataFrame(values, columns=KNAPSACK.names)
    for form in (
        values.tolist(),
        values + 1e-7,
        values.astype(bool),
        frame.iloc[:, ::-1].assign(note="text"),
        frame.to_dict("records"),
        frame.to_dict("list"),
    ):
        assert check(KNAPSACK, form) == result


@pytest.mark.parametrize("keywords", [{}, {"beta": 2.0}, {"within": 0.5}, {"over": ["x6", "x1"]}])
def test_keywords_choose_the_distribution(keywords):
    samples = td.sample(KNAPSACK, n=1000, seed=0, **keywords)
    plain = pd.DataFrame(uniform(), columns=KNAPSACK.names)
    assert check(KNAPSACK, samples, **keywords).passed
    assert check(KNAPSACK, plain, **keywords).passed == (not keywords)


def test_random_objective_samples_fail():
    costs = np.random.default_rng(0).normal(size=(10, 1000))
    result = check(KNAPSACK, POINTS[(POINTS @ costs).argmax(axis=0)])
    assert (result.passed, result.infeasible) == (False, 0)
    assert result.p_value < 1e-6


def test_cmsgen_samples_fail():
    solver = pytest.importorskip("pycmsgen").Solver(seed=0)
    for x in CUBE[CUBE @ WEIGHTS > 245]:
        if x @ WEIGHTS - WEIGHTS[x == 1].min() <= 245:  # a minimal cover
            solver.add_clause((-1 - np.flatnonzero(x)).tolist())
    result = check(KNAPSACK, [solver.solve()[1][1:11] for _ in range(1000)])
    assert (result.passed, result.infeasible) == (False, 0)


def test_the_most_skewed_variable_comes_first():
    values = uniform()
    values[:600, 5] = 0
    worst = check(KNAPSACK, values).skewed[0]
    assert (worst.name, worst.observed) == ("x5", values[:, 5].mean())
    assert worst.expected == pytest.approx(POINTS[:, 5].mean(), abs=0.04)


def test_infeasible_samples_are_listed():
    values = uniform().astype(float)
    values[3], values[5, 0], values[8, 1], values[9, 2] = 1, -1, 0.5, 1e300
    result = check(KNAPSACK, values)
    assert (result.passed, result.p_value, result.infeasible) == (False, 0, 4)
    assert result.infeasible_rows == (3, 5, 8, 9)


def test_feasibility_with_decimals_and_with_large_integers():
    decimal = td.Model.from_arrays([[0.1, 0.2]], 0.3, 0.3, upper=3)
    assert check(decimal, [[1, 1], [3, 0], [2, 0]]).infeasible_rows == (2,)
    large = td.Model.from_arrays([[10**14, 10**14 + 1]], None, 10**14)
    assert check(large, [[1, 0], [0, 1]]).infeasible_rows == (1,)


def test_hidden_variables_must_extend():
    model = td.Model.from_arrays([[1, 1, -2], [1, 0, 1]], [0.5, 0], [1, 2.5], upper=3)
    model = dataclasses.replace(model, integer=[True, True, False])
    values = [[1, 0], [0, 0], [1, 2], [2, 3]]
    assert check(model, values, over=["x0", "x1"]).infeasible_rows == (1, 3)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([], "no samples"),
        (np.zeros((3, 4)), "4 columns for 10 variables"),
        ([{"x0": 1}], "no column 'x1'"),
        ([[0] * 10, [0] * 9 + [None]], "sample 2 .* 'x9'"),
        ([["yes"] * 10], "'yes'"),
        ("samples.csv", "must be a table"),
    ],
)
def test_bad_values(values, message):
    with pytest.raises(td.ModelError, match=message):
        check(KNAPSACK, values)


def test_the_advice_at_a_limit_offers_no_keyword_that_check_lacks():
    with pytest.raises(td.LimitError, match="Try a longer time_limit") as error:
        check(KNAPSACK, uniform(), time_limit=1e-9)
    assert "exact=False" not in str(error.value)
