import itertools
import random

import numpy as np
import pytest
from exact import FITS, p_value
from puzzles import EXAMPLES
from writers import cpmpy_solutions

import truedraw as td

cp = pytest.importorskip("cpmpy")

GLOBALS = {
    "all equal": lambda x: cp.AllEqual(x[:3]),
    "all equal except": lambda x: cp.AllEqualExceptN(x, 0),
    "different except": lambda x: cp.AllDifferentExcept0(x),
    "if": lambda x: cp.IfThenElse(x[0] > 0, x[1] == 2, x[2] != x[3]),
    "increasing": lambda x: cp.Increasing(x),
    "decreasing": lambda x: cp.DecreasingStrict(x[:3]),
    "precedence": lambda x: cp.Precedence(x, [0, 1]),
    "lex": lambda x: cp.LexLess(x[:2], x[2:]),
    "lex chain": lambda x: cp.LexChainLessEq(x.reshape(2, 2)),
    "cardinality": lambda x: cp.GlobalCardinalityCount(x[:3], [0, 1], [x[3], 1]),
    "count": lambda x: cp.Count(x[:3], x[3]) + cp.Among(x, [0, 2]) == 3,
    "values": lambda x: cp.NValue(x) == 2,
    "inverse": lambda x: cp.Inverse(x[:2], x[2:]),
    "short table": lambda x: cp.ShortTable(x[:3], [[0, "*", 1], ["*", 2, 1], [2, 2, 2]]),
    "empty tasks": lambda x: cp.NoOverlap(x[:2], [x[2], 2], [x[3], x[1] + 2]),
    "optional tasks": lambda x: cp.NoOverlapOptional(x[:2], [2, 1], is_present=list(x[2:] > 0)),
    "reservoir": lambda x: cp.Reservoir(x[:3], [2, -1, -1], 0, 2),
    "matrix": lambda x: cp.cpm_array([[1, 2, 0], [0, 1, 1]])[x[0], x[1]] == x[2],
    "division": lambda x: (x[0] * 3) // x[1] + x[2] % x[3] <= 1,
    "power": lambda x: x[0] ** 3 - x[1] ** 2 > x[2],
    "bounded abs": lambda x: (abs(x[0] - x[1]) < x[2]) & (x[3] >= cp.max(x[:2])),
}


@pytest.mark.parametrize("negated", [False, True])
@pytest.mark.parametrize("name", GLOBALS)
def test_a_constraint_holds_where_cpmpy_evaluates_it_to_true(name, negated):
    x = cp.intvar(-1, 2, shape=4)
    matches_evaluation(~GLOBALS[name](x) if negated else GLOBALS[name](x), x)


def matches_evaluation(constraint, x):
    truth = {}
    for point in itertools.product(*(range(each.lb, each.ub + 1) for each in x)):
        for variable, value in zip(x, point, strict=True):
            variable._value = value
        if cp.expressions.utils.argval(constraint):
            truth[point] = 0.0
    model = cp.Model(constraint)
    assert td.count(model, over=x) == len(truth)
    if truth:
        assert p_value(td.sample(model, 2000, over=x, seed=0).values, truth) > FITS / 10


# Each has `u`, which is undefined at some points, where a decomposition would hide or drop it.
WITH_UNDEFINED = {
    "different except": lambda u, y: cp.AllDifferentExcept0([u, y]),
    "equal except": lambda u, y: cp.AllEqualExceptN([u, y], 0),
    "alone": lambda u, y: cp.Increasing([u]) | cp.AllEqual([u]) | cp.LexChainLess([[u, y]]),
    "count": lambda u, y: cp.Count([u, y], 1) <= 1,
    "among": lambda u, y: cp.Among([u, y], [1]) == 1,
    "values": lambda u, y: cp.NValue([u, y]) <= 2,
    "values except": lambda u, y: cp.NValueExcept([u, y], 1) <= 1,
    "cardinality": lambda u, y: cp.GlobalCardinalityCount([u, y], [1], [1]),
    "precedence": lambda u, y: cp.Precedence([y, u], [0, 1]),
    "cumulative": lambda u, y: cp.Cumulative([u, y], [1, 1], demand=1, capacity=1),
    "reservoir": lambda u, y: cp.Reservoir([u, y], [1, -1], 0, 1),
    "absent task": lambda u, y: cp.NoOverlapOptional([u, y], [1, 1], is_present=[y > 0, True]),
    "absent load": lambda u, y: cp.CumulativeOptional([y], [1], None, [u], 1, [y > 0]),
    "absent event": lambda u, y: cp.ReservoirOptional([u], [1], 0, 1, [y > 0]),
}
UNDEFINED = {
    "index": lambda i, y: cp.cpm_array([1, 2])[i],
    "divisor": lambda i, y: y // i,
    "modulus": lambda i, y: y % (i - 1),
}


@pytest.mark.parametrize("undefined", UNDEFINED)
@pytest.mark.parametrize("name", WITH_UNDEFINED)
def test_an_undefined_argument_makes_the_whole_global_false(name, undefined):
    i, y, holds = cp.intvar(0, 3), cp.intvar(0, 2), cp.intvar(0, 1)
    constraint = WITH_UNDEFINED[name](UNDEFINED[undefined](i, y), y)
    matches_evaluation(constraint, [i, y])
    matches_evaluation(constraint == holds, [i, y, holds])


def test_counts_with_an_index_out_of_range():
    i, y = cp.intvar(0, 3), cp.intvar(0, 2)
    items = [cp.cpm_array([1, 2])[i], y]
    assert td.count(cp.Model(cp.AllDifferentExcept0(items))) == 4
    assert td.count(cp.Model(cp.Count(items, 1) <= 1)) == 5
    assert td.count(cp.Model(cp.NValue(items) <= 2)) == 6
    assert td.count(cp.Model(~(cp.Among(items, [1]) == 1))) == 9


def test_a_divisor_that_is_always_zero_leaves_no_solution():
    y = cp.intvar(0, 2)
    rule = cp.Cumulative([y // cp.intvar(0, 0), y], [1, 1], demand=1, capacity=1)
    assert td.count(cp.Model(rule)) == 0
    assert td.count(cp.Model(~rule)) == 3


def test_a_present_task_has_no_negative_length():
    rule = cp.NoOverlapOptional([cp.intvar(0, 1)], [cp.intvar(-2, 1)], is_present=[cp.boolvar()])
    assert td.count(cp.Model(rule)) == 12


def test_a_condition_inside_a_function_keeps_what_is_undefined_as_the_solver_does():
    i, y = cp.intvar(0, 3), cp.intvar(0, 2)
    rule = cp.max([cp.cpm_array([1, 2])[i] == 1, y]) * (y // i > 0) <= 1
    assert td.count(cp.Model(rule)) == len(cpmpy_solutions([rule], [i, y])) == 10


def test_distinct_values_of_wide_variables_are_counted():
    x = cp.intvar(0, 99, shape=3)
    assert td.count(cp.Model(cp.NValueExcept(x, 0) == 1)) == 99 * (2**3 - 1)


def test_a_count_takes_a_list_of_rows_as_the_solver_does():
    x = cp.intvar(0, 2, shape=(2, 2))
    rule = cp.Count(list(x), 1) == 3
    assert td.count(cp.Model(rule)) == len(cpmpy_solutions([rule], list(x.flat))) == 8


def test_fractions_are_refused_where_only_integers_have_a_meaning():
    x = cp.intvar(0, 5)
    with pytest.raises(td.ModelError, match="division of fractions"):
        td.count(cp.Model(x // 2.5 == 1))
    with pytest.raises(td.ModelError, match="Power"):
        td.count(cp.Model(cp.Power(x, 0.5) <= 2))


def nested_number(rng, x, depth):
    if not depth:
        return rng.choice(x)
    a, b = (nested_number(rng, x, rng.randrange(depth)) for _ in range(2))
    return rng.choice(
        [
            lambda: a + rng.choice([-2, 1, 3]) * b + rng.randint(-3, 3),
            lambda: a * b,
            lambda: abs(a - b),
            lambda: cp.max([a, b]) - cp.min([b, 1]),
            lambda: a // rng.choice([-3, 2]) + b % 3,
            lambda: cp.Element([a, 2, b], rng.choice(x)),
            lambda: a + nested_condition(rng, x, depth - 1),
        ]
    )()


def nested_condition(rng, x, depth):
    if not depth or rng.random() < 0.4:
        a, b = (nested_number(rng, x, rng.randint(0, depth)) for _ in range(2))
        return rng.choice([a <= b, a > b, a == b, a != b, a == 1, cp.AllDifferent(a, b, x[0])])
    p, q = (nested_condition(rng, x, depth - 1) for _ in range(2))
    return rng.choice([p | q, p & q, p ^ q, p.implies(q), ~(p & q), p == q])


@pytest.mark.parametrize("seed", range(5 * EXAMPLES))
def test_expressions_nest_in_any_way(seed):
    rng = random.Random(seed)
    x = [cp.intvar(-2, 3), cp.intvar(0, 1), cp.intvar(-1, rng.choice([2, 36]))]
    matches_evaluation(nested_condition(rng, x, 3), x)


def test_queens_are_those_that_the_solver_lists():
    queens, rows = cp.intvar(1, 6, shape=6, name="queen"), np.arange(6)
    rules = [cp.AllDifferent(each) for each in (queens, queens + rows, queens - rows)]
    samples = td.sample(cp.Model(rules), 4, replace=False, seed=0)
    assert set(map(tuple, samples.of(queens).T)) == set(cpmpy_solutions(rules, queens))


def test_arrays_keep_their_shape_and_names_sort_by_number():
    x = cp.boolvar(shape=(2, 11), name="x")
    samples = td.sample(cp.Model(x[0] == ~x[1]), 3, seed=0)
    assert samples.names == [each.name for each in x.flat]
    assert samples.of(x).shape == (2, 11, 3)
    assert np.array_equal(samples[1][x[0]], samples[1][~x[1]])


def test_an_objective_may_be_nonlinear():
    x = cp.intvar(0, 3, shape=2)
    model = cp.Model(minimize=cp.max(x) + (x[0] == x[1]))
    points = itertools.product(range(4), repeat=2)
    truth = {(a, b): -0.7 * (max(a, b) + (a == b)) for a, b in points}
    assert p_value(td.sample(model, 3000, beta=0.7, seed=0).values, truth) > FITS


def test_what_cannot_be_read_is_named():
    x = cp.intvar(0, 3, shape=4)
    with pytest.raises(td.ModelError, match=r"DirectConstraint .* is not supported"):
        td.count(cp.Model(cp.DirectConstraint("AddAllDifferent", x)))
    with pytest.raises(td.ModelError, match="two variables are named 'y'"):
        td.count(cp.Model(cp.intvar(0, 1, name="y") < cp.intvar(0, 5, name="y")))
    with pytest.raises(td.ModelError, match=r"cpmpy.Model, not"):
        td.count(x[0] < x[1])


@pytest.mark.parametrize("constraint", [cp.AllDifferentExceptN, cp.AllEqualExceptN])
def test_a_variable_as_the_exempt_value_is_refused(constraint):
    x = cp.intvar(0, 3, shape=3)
    with pytest.raises(td.ModelError, match="except_n #0: 'idle' is not a constant"):
        td.count(cp.Model(constraint(x, cp.intvar(0, 3, name="idle"))))
