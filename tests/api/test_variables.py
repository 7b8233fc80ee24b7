import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pulp
import pytest

import truedraw as td
from truedraw.model.pulp_io import add_variable


@pytest.fixture
def roster():
    problem = pulp.LpProblem("roster")
    keys = [(name, day) for name in ("Ann Lee", "Bo") for day in range(3)]
    x = {key: add_variable(problem, f"x_{key}", cat="Binary") for key in keys}
    for day in range(3):
        problem += x["Ann Lee", day] + x["Bo", day] == 1
    return problem, x


def test_a_sample_is_indexed_by_the_variables(roster):
    problem, x = roster
    sample = td.sample(problem, seed=0)[0]
    other = pulp.LpProblem("other")  # PuLP 4's variables die with their problem
    stranger = add_variable(other, "stranger")
    assert sample[x] == {key: sample[variable.name] for key, variable in x.items()}
    assert sample[x["Bo", 1]] == sample.get(x["Bo", 1]) == 1 - sample[x["Ann Lee", 1]]
    assert x["Bo", 1] in sample
    assert stranger not in sample
    assert sample.get(stranger, 7) == 7
    assert pickle.loads(pickle.dumps(sample)) == sample
    for key in (stranger, "other", 0, None):
        with pytest.raises(KeyError):
            sample[key]


def test_of_keeps_the_shape(roster):
    problem, x = roster
    samples = td.sample(problem, 5, seed=0)
    grid = [[x[name, day] for day in range(3)] for name in ("Ann Lee", "Bo")]
    expected = np.array([[[sample[v.name] for sample in samples] for v in row] for row in grid])
    assert isinstance(samples.of(grid)[0], list)
    assert np.array_equal(samples.of(grid), expected)
    assert np.array_equal(samples.of(np.array(grid)), expected)
    assert np.array_equal(samples.of(x)["Bo", 2], expected[1, 2])
    assert np.array_equal(samples.of(pd.Series(grid[0], list("abc"))).loc["b"], expected[0, 1])
    assert samples.of([grid[0][0], 4])[1].tolist() == [4] * 5
    with pytest.raises(td.ModelError, match="'y' was not sampled"):
        samples.of("y")
    with pytest.raises(td.ModelError, match="expected variables"):
        samples.of(grid[0][0] + grid[0][1])


def test_samples_slice(roster):
    samples = td.sample(roster[0], 6, seed=0)
    assert list(samples[1:5:2]) == list(samples[[1, 3]]) == [samples[1], samples[np.int64(3)]]
    assert len(samples[np.arange(6) < 2].gaps) == 2
    assert len(samples[:0].to_pandas()) == 0
    with pytest.raises(TypeError, match=r"samples\.of"):
        samples[roster[1]["Bo", 0]]


@pytest.mark.parametrize(
    ("over", "names"),
    [
        ("x*", ["x[1,2]", "x[1,3]", "x?"]),
        ("y, x[1,*]", ["y", "x[1,2]", "x[1,3]"]),
        (["x?", "*2]", "x?"], ["x?", "x[1,2]"]),
        ("a,b", ["a,b"]),
    ],
)
def test_over_takes_patterns(over, names):
    model = td.Model.from_arrays([[1] * 5], None, 2, names=["x[1,2]", "x[1,3]", "x?", "y", "a,b"])
    assert td.sample(model, over=over).names == names


def test_over_may_name_a_variable_that_no_row_mentions(roster):
    problem, x = roster
    spare = add_variable(problem, "spare", 0, 4, cat="Integer")
    assert td.count(problem, over=[x, spare]) == 8 * 5
    td.sample(problem, over=[x, spare]).assign(0, problem)
    assert all(variable.varValue in (0, 1) for variable in x.values())


def test_a_model_may_show_no_variable():
    model = replace(td.Model.from_arrays([[2, 3]], 1, 4), over=())
    assert td.count(model) == 1
    assert list(td.sample(model, 2)) == [{}, {}]


def test_a_relative_gap_is_a_share_of_the_optimum():
    model = td.Model.from_arrays([[1]], None, 200, upper=300, objective=[-1])
    assert td.count(model, within="2%") == 5
    assert td.count(replace(model, objective_constant=-100), within=" 2.0 %") == 7
    for within in ("2", "-1%", "%"):
        with pytest.raises(td.ModelError, match="percentage"):
            td.count(model, within=within)


def test_integrality_marks_the_continuous_variables():
    model = td.Model.from_arrays([[1, -2]], 0, 0, upper=3, integrality=[1, 0])
    assert td.count(model) == 4
    with pytest.raises(td.ModelError, match="integrality"):
        td.Model.from_arrays([[1, 1]], 0, 1, integrality=[1, 4])
