import numpy as np
import pulp
import pytest
from model_points import fields, points

from truedraw import Model, ModelError, count, sample
from truedraw.model import as_model, read
from truedraw.model.pulp_io import add_variable


def example(objective=True):
    problem = pulp.LpProblem("example", pulp.LpMaximize)
    x10 = add_variable(problem, "x10", -2, 3, "Integer")
    x2 = add_variable(problem, "x2", None, None, "Binary")
    y = add_variable(problem, "y", 0, None)
    problem += 2 * x10 + 1 <= 4 - x2, "cap"
    problem += x2 + 0.5 * y == 1
    problem += x10 >= y
    if objective:
        problem += 3 * x10 - y + 7
    return problem


def test_reads_every_part_alike_in_every_version():
    model = as_model(example())
    assert model.names == ("x2", "x10", "y")
    assert model.row_names[0] == "cap"
    assert model.A.toarray().tolist() == [[1, 2, 0], [1, 0, 0.5], [0, 1, -1]]
    assert model.row_lower.tolist() == [-np.inf, 1, 0]
    assert model.row_upper.tolist() == [3, 1, np.inf]
    assert (model.lower.tolist(), model.upper.tolist()) == ([0, -2, 0], [1, 3, np.inf])
    assert model.integer.tolist() == [True, True, False]
    assert (model.objective.tolist(), model.objective_constant) == ([0, -3, 1], -7)
    assert model.maximise


def test_problem_is_unchanged_and_the_dummy_is_ignored():
    problem = example(objective=False)
    before = fields(Model.from_pulp(problem))
    assert problem.objective is None
    assert problem.dummyVar is None
    problem.solve(pulp.HiGHS(msg=False))
    assert fields(Model.from_pulp(problem)) == before


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_listed_variable_is_sampled_though_no_row_mentions_it():
    problem = pulp.LpProblem("p")
    x = [add_variable(problem, name, 0, 1, "Integer") for name in "cba"]
    if hasattr(problem, "addVariables"):  # PuLP 4 has listed them already
        problem.addVariables(x)
    problem += x[0] + x[1] <= 1
    assert count(problem) == 6
    assert count(problem, over=[x[2]]) == 2


def test_reading_does_not_list_a_variable_for_good():
    problem = example()
    problem.setObjective(2 * add_variable(problem, "passing", 0, 1))
    assert "passing" in Model.from_pulp(problem).names
    problem.setObjective(pulp.lpSum([]))
    unread = example()
    unread.setObjective(2 * add_variable(unread, "passing", 0, 1))
    unread.setObjective(pulp.lpSum([]))
    assert [v.name for v in problem.variables()] == [v.name for v in unread.variables()]


def test_a_sample_is_read_by_variable_and_assigned():
    problem = pulp.LpProblem("p")
    x, y = (add_variable(problem, name, 0, 3, "Integer") for name in "xy")
    problem += x + 2 * y == 7
    samples = sample(problem, 40, seed=0)
    assert {(point[x], point[y]) for point in samples} == {(1, 3), (3, 2)}
    samples.assign(5, problem)
    assert [x.varValue, y.varValue] == samples.values[5].tolist()


@pytest.mark.parametrize("category", ["continuous", "integer", "binary", None])
def test_a_category_that_pulp_does_not_know_is_continuous_as_pulp_solves_it(category):
    problem = pulp.LpProblem("typo", pulp.LpMaximize)
    x = add_variable(problem, "x", 0, 3, category)
    problem += x
    problem += 2 * x <= 5
    with pytest.raises(ModelError, match="'x' is continuous"):
        count(problem)
    with pytest.raises(ModelError, match="continuous"):
        count(problem, over=[add_variable(problem, "unmentioned", 0, 3, category)])
    problem.solve(pulp.HiGHS(msg=False))
    assert x.varValue == 2.5


def test_round_trip():
    model = Model.from_pulp(example())
    assert fields(Model.from_pulp(model.to_pulp())) == fields(model)


def test_round_trip_keeps_ranges_empty_rows_and_unmentioned_variables():
    model = Model.from_arrays([[1, 2, 0], [0, 0, 0], [1, 1, 0]], [1, -1, None], [3, 1, None], 0, 2)
    assert points(Model.from_pulp(model.to_pulp())).tolist() == points(model).tolist()


def test_names_that_pulp_would_spell_alike_stay_apart():
    model = Model.from_arrays([[1, 2, 3, 4]], 0, 4, names=["a-b", "a_b", "x[-1]", "x[+1]"])
    copy = Model.from_pulp(model.to_pulp())
    weights = dict(zip(copy.names, copy.A.toarray()[0], strict=True))
    assert weights == {"a_b_0": 1, "a_b": 2, "x__1_": 3, "x__1__3": 4}


@pytest.mark.parametrize("objective", [True, False])
@pytest.mark.parametrize("writer", ["writeLP", "writeMPS"])
def test_files_written_by_pulp(tmp_path, writer, objective):
    path = tmp_path / f"model.{writer[5:]}"
    getattr(example(objective), writer)(str(path))
    model = read(path)
    weights = dict(zip(model.names, model.objective, strict=True))
    assert weights == {"x2": 0, "x10": -3 * objective, "y": 1 * objective}


def test_duplicate_names():
    problem = pulp.LpProblem("twins")
    try:
        problem += add_variable(problem, "x", 0, 1) + add_variable(problem, "x", 0, 2) <= 1
    except (pulp.PulpError, ValueError):
        pytest.skip("this PuLP refuses duplicates itself")
    with pytest.raises(ModelError, match="duplicate variable name 'x'"):
        Model.from_pulp(problem)


def test_sos_is_refused():
    problem = example()
    members = {v: i for i, v in enumerate(problem.variables()[:2], 1)}
    if hasattr(problem, "add_sos_group"):
        problem.add_sos_group(pulp._rustcore.SosKind.Sos1, "s", members)
    else:
        problem.sos1["s"] = members
    with pytest.raises(ModelError, match="SOS"):
        Model.from_pulp(problem)


def test_other_objects_are_refused():
    with pytest.raises(ModelError, match="not list"):
        as_model([[1, 2]])
