import numpy as np
import pytest
from writers import gurobi_model

import truedraw as td

gp = pytest.importorskip("gurobipy")


@pytest.fixture
def model():
    return gurobi_model()


def test_collections_keep_their_shape(model):
    x = model.addVars(["Ann", "Bo"], 2, vtype="B", name="x")
    grid = model.addMVar((2, 3), ub=2, vtype="I")
    model.addConstr(x.sum() == 1)
    model.addConstr(grid.sum(axis=0) == 2)
    samples = td.sample(model, 5, seed=0)
    assert sum(samples.of(x).values()).tolist() == [1] * 5
    assert np.array_equal(samples.of(grid).sum(axis=0), np.full((3, 5), 2))
    assert samples[0][grid[1, 2]] == samples.of(grid)[1, 2, 0]
    assert td.count(model, over=grid[0, :]) == 27


def test_functions_of_unbounded_variables_may_come_in_any_order(model):
    x, y = model.addVar(vtype="I"), model.addVar(vtype="I")
    gap, size, most = (model.addVar(lb=-gp.GRB.INFINITY) for _ in range(3))
    model.addConstr(most == gp.max_(size, y))
    model.addConstr(size == gp.abs_(gap))
    model.addConstr(gap == 0.5 * x - y)
    model.addConstr(x + y <= 9)
    model.addRange(most + y, 2.5, 4, "band")
    points = [(a, b) for a in range(10) for b in range(10 - a)]
    assert td.count(model) == sum(2.5 <= max(abs(a / 2 - b), b) + b <= 4 for a, b in points)


def test_continuous_variables_are_left_out_by_over(model):
    n, on = model.addVar(ub=5, vtype="I"), model.addVar(vtype="B")
    u, v, top = model.addVar(ub=2.5), model.addVar(ub=1), model.addVar()
    model.addConstr(top == gp.max_(u, v))
    model.addConstr(top >= n - 0.75)
    model.addConstr((on == 1) >> (u <= 0.5))
    model.addConstr(on * v <= 0.1)
    samples = td.sample(model, 200, over=[n, on], seed=0)
    assert set(map(tuple, samples.values)) == {(0, 0), (1, 0), (2, 0), (3, 0), (0, 1), (1, 1)}
    with pytest.warns(UserWarning, match="3 continuous variables left out"):
        assert td.count(model) == 6


def test_a_semi_integer_variable_may_be_zero(model):
    x = model.addVar(3, 5, vtype="N")
    assert set(td.sample(model, 100, seed=0).of(x)) == {0, 3, 4, 5}


def test_a_quadratic_objective_weighs_the_points(model):
    x = model.addVars(2, ub=2, vtype="I")
    model.setObjective((x[0] - x[1]) ** 2 + 1)
    expected = np.log(3 * np.exp(-1) + 4 * np.exp(-2) + 2 * np.exp(-5))
    assert td.log_partition(model, beta=1).value == pytest.approx(expected)


def test_a_solution_outlives_sampling(model):
    x = model.addVar(ub=3, obj=-1, vtype="I")
    model.optimize()
    td.sample(model)
    assert x.X == 3


@pytest.mark.parametrize(
    ("add", "message"),
    [
        (lambda m, x: m.addSOS(1, x), "SOS"),
        (lambda m, x: m.setParam("LazyConstraints", 1), "constraints that a callback adds"),
        (lambda m, x: m.addGenConstrPWL(*x, [0, 1], [0, 1], "curve"), r"PWL constraint \(curve\)"),
        (lambda m, x: m.addVar(1, 2, vtype="S", name="s"), "s: a semi-continuous"),
        (lambda m, x: m.addGenConstrOr(x[0], [m.addVar(-2, -1, vtype="I")]), "neither 0 nor 1"),
        (lambda m, x: m.addGenConstrAnd(x[0], [m.addVar(3, 4, vtype="N")]), "neither 0 nor 1"),
        (lambda m, x: [m.setObjectiveN(1 * x[k], k) for k in range(2)], "several objectives"),
        (lambda m, x: m.addConstr(x[0] == gp.abs_(m.addVar(-9e99, vtype="I", name="z"))), "'z'"),
    ],
)
def test_what_cannot_be_read_is_named(model, add, message):
    add(model, list(model.addVars(2, vtype="B").values()))
    with pytest.raises(td.ModelError, match=message):
        td.count(model)
