import itertools
import math

import numpy as np
import pandas as pd
import pytest
from puzzles import EXAMPLES
from whole import Whole
from writers import cp_sat_solutions

import truedraw as td
from truedraw.model import as_model

cp_model = pytest.importorskip("ortools.sat.python.cp_model")


def agrees_with_the_solver(model, variables):
    listed = set(cp_sat_solutions(model, variables))
    assert td.count(model) == len(listed) > 1
    samples = td.sample(model, min(len(listed), 200), replace=False, seed=0)
    assert set(zip(*samples.of(variables), strict=True)) <= listed


def optional_tasks(model, count, horizon):
    """Each may be absent, and may take no time."""
    tasks, variables = [], []
    for _ in range(count):
        start, size = model.new_int_var(0, horizon, ""), model.new_int_var(0, 2, "")
        end, present = model.new_int_var(1, horizon + 1, ""), model.new_bool_var("")
        tasks.append(model.new_optional_interval_var(start, size, end, present, ""))
        model.add(end == 1).only_enforce_if(~present)
        variables += [start, size, end, present]
    return tasks, variables


def test_tasks_that_are_optional_or_empty_do_not_overlap():
    tasks, variables = optional_tasks(model := cp_model.CpModel(), 2, 3)
    model.add_no_overlap([*tasks, model.new_fixed_size_interval_var(2, 2, "break")])
    agrees_with_the_solver(model, variables)


def test_cumulative_takes_variable_demands_and_capacity():
    tasks, variables = optional_tasks(model := cp_model.CpModel(), 2, 1)
    demand, capacity = model.new_int_var(0, 2, "demand"), model.new_int_var(-1, 3, "capacity")
    model.add_cumulative(tasks, [demand, 2], capacity)
    agrees_with_the_solver(model, [*variables, demand, capacity])


def test_boxes_do_not_overlap():
    """The solver judges each point, since its own list leaves out some places of an absent box."""
    model = cp_model.CpModel()
    x = [model.new_int_var(0, most, "x") for most in (1, 2, 2, 1, 1, 1, 1)]
    sizes = [2, 2, 0, 2, 1]
    sides = [model.new_fixed_size_interval_var(*p, "") for p in zip(x, sizes, strict=False)]
    sides.append(model.new_optional_fixed_size_interval_var(x[5], 1, x[6], ""))
    model.add_no_overlap_2d(sides[::2], sides[1::2])
    solver, accepted = cp_model.CpSolver(), set()
    solver.parameters.num_workers = 1
    solver.parameters.fix_variables_to_their_hinted_value = True
    for point in itertools.product(*(range(max(each.proto.domain) + 1) for each in x)):
        model.clear_hints()
        for variable, value in zip(x, point, strict=True):
            model.add_hint(variable, value)
        if solver.solve(model) == cp_model.OPTIMAL:
            accepted.add(point)
    assert td.count(model) == len(accepted)
    assert set(map(tuple, td.sample(model, len(accepted), replace=False).values)) == accepted


def test_inverse_assumptions_and_a_variable_divisor():
    model = cp_model.CpModel()
    x = [model.new_int_var(-1, 3, f"x{k}") for k in range(6)]
    y, rest, flag = (
        model.new_int_var(-4, 5, "y"),
        model.new_int_var(-9, 9, "r"),
        model.new_bool_var("f"),
    )
    model.add_inverse(x[:3], x[3:])
    model.add_modulo_equality(rest, y, x[0] + 2)
    model.add(y != 0).only_enforce_if(~flag)
    model.add_assumption(~flag)
    agrees_with_the_solver(model, [*x, y, rest, flag])


@pytest.mark.parametrize("seed", range(8 * EXAMPLES))
def test_rows_keep_their_meaning_in_variables_that_have_a_binary_for_each_value(seed):
    rng, model = np.random.default_rng(seed), cp_model.CpModel()
    x = [model.new_int_var(low, low + 4, "") for low in rng.integers(-3, 2, 4).tolist()]
    switch, plain = model.new_bool_var(""), model.new_int_var(0, 3, "")
    for _ in range(3):
        i, j = rng.permutation(4)[:2]
        a, b, c = rng.choice([-2, -1, 1, 1, 3], 3).tolist()
        forms = [x[i] + b * x[j], a * x[i], a * x[i] + 2 * b * switch, x[i] + b * x[j] + c * plain]
        form = forms[rng.integers(4)]
        rule = model.add([form == c, form <= c, form >= -c][rng.integers(3)])
        rule.only_enforce_if([[], [], [switch], [~switch]][rng.integers(4)])
    model.add_all_different(x[:2])
    model.add_all_different(x[1:])
    variables = [*x, switch, plain]
    listed = set(cp_sat_solutions(model, variables))
    assert td.count(model) == len(listed)
    if listed:
        samples = td.sample(model, len(listed), replace=False, seed=0)
        assert set(zip(*samples.of(variables), strict=True)) == listed


def test_presolve_leaves_only_the_binaries_of_all_different_variables():
    model = cp_model.CpModel()
    x = [model.new_int_var(1, 5, "") for _ in range(5)]
    model.add_all_different(x)
    model.add(x[0] + x[1] == x[2] + x[3])
    program = Whole(as_model(model)).planner.target.program
    assert program.A.shape == (5 + 5 + 1, 25)


def test_wide_variables_with_many_holes_differ():
    model, domain = cp_model.CpModel(), cp_model.Domain.from_intervals([[0, 40], [60, 70], [99]])
    x = [model.new_int_var_from_domain(domain, "x") for _ in range(3)]
    model.add_all_different(x)
    assert td.count(model) == 53 * 52 * 51


def test_big_m_comes_from_rows_where_the_bounds_are_idle():
    model = cp_model.CpModel()
    x, y = (model.new_int_var(0, 2**60, name) for name in "xy")
    model.add(x != y)
    model.add(x + y <= 9)
    assert td.count(model) == 55 - 5


def test_names_may_repeat_and_constants_get_no_column():
    model = cp_model.CpModel()
    x = [model.new_bool_var(name) for name in ("x", "x", "", "y")]
    seven = model.new_constant(7)
    model.add_bool_or([False, x[0]])
    samples = td.sample(model, 9, given={~x[1]: 1}, seed=0)
    assert samples.names == ["x#0", "x#1", "#2", "y"]
    assert samples[0][[x[0], ~x[0], x[1], seven]] == [1, 0, 0, 7]
    with pytest.raises(td.ModelError, match="constant 7"):
        td.sample(model, given={seven: 8})


def test_weights_count_the_constants_among_the_variables():
    model = cp_model.CpModel()
    row = [model.new_int_var(1, 3, "x"), model.new_constant(3), model.new_constant(1)]
    result = td.log_partition(model, weights=zip([row], [{3: 5}], strict=True))
    assert result.value == pytest.approx(math.log((1 + 1 + 5) * 5))
    result = td.log_partition(model, weights=[(row, lambda value: value + 1)])
    assert result.value == pytest.approx(math.log((2 + 3 + 4) * 4 * 2))
    with pytest.raises(td.InfeasibleError, match="constant 3"):
        td.sample(model, weights=[(row, {3: 0})])


def test_a_series_keeps_its_index():
    model = cp_model.CpModel()
    x = model.new_bool_var_series("x", pd.Index(["Ann", "Bo"]))
    model.add_exactly_one(x)
    assert td.sample(model, 4, seed=0).of(x).sum().tolist() == [1] * 4


@pytest.mark.parametrize("factor", [2, 0.25])
def test_the_objective_keeps_its_sense_and_offset(factor):
    model = cp_model.CpModel()
    model.maximize(factor * model.new_int_var(0, 3, "x") + 5)
    expected = np.log(np.exp(factor * np.arange(4) + 5).sum())
    assert td.log_partition(model, beta=1).value == pytest.approx(expected)


def test_what_cannot_be_read_is_named():
    model = cp_model.CpModel()
    model.add_reservoir_constraint([model.new_int_var(0, 2, "")], [1], 0, 1).with_name("tank")
    with pytest.raises(td.ModelError, match="tank: CP-SAT's reservoir constraint is not supported"):
        td.count(model)
    model.new_int_var(3, 2, "empty")
    with pytest.raises(td.ModelError, match="invalid"):
        td.count(model)
    with pytest.raises(td.ModelError, match="CpModel, not CpSolver"):
        td.count(cp_model.CpSolver())


def test_a_conflict_names_the_constraints():
    model = cp_model.CpModel()
    x = [model.new_int_var(0, 1, f"x{k}") for k in range(3)]
    model.add_all_different(x).with_name("pigeons")
    with pytest.raises(td.InfeasibleError, match="pigeons"):
        td.sample(model)


def test_an_empty_model_has_one_point_and_a_false_one_has_none():
    model = cp_model.CpModel()
    assert td.count(model) == 1
    model.add(False)
    assert td.count(model) == 0


ON_NOTHING = {
    "all different": (lambda m, x: m.add_all_different([]), True),
    "and": (lambda m, x: m.add_bool_and([]), True),
    "at most one": (lambda m, x: m.add_at_most_one([]), True),
    "no overlap": (lambda m, x: m.add_no_overlap([]), True),
    "no overlap in 2d": (lambda m, x: m.add_no_overlap_2d([], []), True),
    "cumulative": (lambda m, x: m.add_cumulative([], [], 0), True),
    "forbidden": (lambda m, x: m.add_forbidden_assignments([x], []), True),
    "product": (lambda m, x: m.add_multiplication_equality(1, []), True),
    "or": (lambda m, x: m.add_bool_or([]), False),
    "xor": (lambda m, x: m.add_bool_xor([]), False),
    "exactly one": (lambda m, x: m.add_exactly_one([]), False),
    "allowed": (lambda m, x: m.add_allowed_assignments([x], []), False),
}


@pytest.mark.parametrize("name", ON_NOTHING)
def test_a_constraint_on_an_empty_list_is_true_or_false(name):
    add, holds = ON_NOTHING[name]
    model = cp_model.CpModel()
    x = model.new_bool_var("x")
    constraint = add(model, x)
    assert td.count(model) == len(cp_sat_solutions(model, [x])) == 2 * holds
    constraint.only_enforce_if(x)
    assert td.count(model) == len(cp_sat_solutions(model, [x])) == 1 + holds


def test_the_max_of_nothing_is_false_and_cannot_be_enforced():
    model = cp_model.CpModel()
    x = model.new_bool_var("x")
    constraint = model.add_max_equality(x, [])
    assert td.count(model) == len(cp_sat_solutions(model, [x])) == 0
    constraint.only_enforce_if(x)
    with pytest.raises(td.ModelError, match="max of nothing"):
        td.count(model)


def test_a_model_too_large_to_write_is_refused_at_once():
    model = cp_model.CpModel()
    model.add_all_different([model.new_int_var(0, 1999, "") for _ in range(2000)])
    with pytest.raises(td.ModelError, match="helper variables"):
        td.count(model)
