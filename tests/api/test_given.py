import numpy as np
import pytest
from exact import FITS, MODELS, log_weights, p_value

import truedraw as td
from truedraw.engine.planner import Planner


def conditioned(model, given, **keywords):
    fixed = {model.names.index(name): value for name, value in given.items()}
    truth = log_weights(model, **keywords)
    return {x: w for x, w in truth.items() if all(x[j] == v for j, v in fixed.items())}


CASES = [
    ("knapsack", {"x1": 1}),  # common
    ("wide", {"x0": 9}),  # near the point at which sifting gives up
    ("thresholds", {"x0": 2, "x2": 0}),
    ("parts", {"x0": 1, "x7": -1}),
]


@pytest.mark.parametrize("used", [False, True])
@pytest.mark.parametrize(("name", "given"), CASES)
def test_the_condition_holds_once_and_the_rest_is_exact(name, given, used):
    sampler = td.Sampler(model := MODELS[name](), seed=0)
    sampler.sample(100 * used)
    assert p_value(sampler.sample(4000, given=given).values, conditioned(model, given)) > FITS
    assert p_value(sampler.sample(4000).values, log_weights(model)) > FITS


def test_new_weights_reach_a_condition_that_was_used_before():
    sampler = td.Sampler(td.Model.from_arrays([[1, 1, 1]], None, 2), seed=0)
    sampler.sample(10, given={"x0": 1})
    sampler.reweight({"x1": 30})
    assert sampler.sample(50, given={"x0": 1}).values.tolist() == [[1, 1, 0]] * 50


def test_within_keeps_the_optimum_of_the_whole_model():
    model = td.Model.from_arrays([[1, 1]], 1, None, upper=3, objective=[1, 2])
    sampler = td.Sampler(model, within=2, replace=False, seed=0)
    assert sorted(sampler.sample(2, given={"x1": 1}).values.tolist()) == [[0, 1], [1, 1]]
    with pytest.raises(td.InfeasibleError, match="with the given values"):
        sampler.sample(1, given={"x1": 2})


def test_parts_that_the_condition_leaves_alone_are_not_planned_again(monkeypatch):
    A = np.kron(np.eye(5), [2, 3, 4, 5])
    sampler, planned = td.Sampler(td.Model.from_arrays(A, None, 6 + np.arange(5)), seed=0), []
    start = Planner.__init__
    monkeypatch.setattr(Planner, "__init__", lambda *given: planned.append(start(*given)))
    for _ in range(2):
        assert sampler.sample(5, given={"x0": 1}).of("x0").all()
    assert len(planned) == 1


def test_batches_give_the_same_samples():
    first, second = (td.Sampler(MODELS["parts"](), seed=0) for _ in range(2))
    batches = [batch.values for batch in second.batches(300, given={"x0": 1})]
    assert np.array_equal(first.sample(300, given={"x0": 1}).values, np.concatenate(batches))


@pytest.mark.parametrize(
    ("given", "error", "message"),
    [
        ({"y": 1}, td.ModelError, "given names 'y'"),
        ({"x2": 1}, td.ModelError, "not sampled"),
        ({"x0": 0.5}, td.ModelError, "whole number"),
        ({"x0": "1"}, td.ModelError, "finite number"),
        ("x0", td.ModelError, "dict from variables"),
        ({"x0": 2}, td.InfeasibleError, "outside its bounds"),
        ([("x0", 1), ("x0", 0)], td.InfeasibleError, "two different values"),
        ({"x0,x1": 1}, td.InfeasibleError, "with the given values.*'r0'"),
    ],
)
def test_a_bad_condition_is_explained(given, error, message):
    model = td.Model.from_arrays([[1, 1, 1]], None, 1)
    with pytest.raises(error, match=message):
        td.sample(model, over=["x0", "x1"], given=given)


def test_numbers_may_come_in_the_shape_of_their_variables():
    sampler = td.Sampler(td.Model.from_arrays(np.zeros((0, 4)), None, None, upper=9), seed=0)
    grid = np.array([["x0", "x1"], ["x2", "x3"]])
    for variables, numbers in [
        (grid, [[1, 2], [3, 4]]),
        (grid.tolist(), np.array([[1, 2], [3, 4]])),
        ({"a": grid[0], "b": grid[1]}, {"b": (3, 4), "a": (1, 2)}),
    ]:
        assert sampler.sample(given=[(variables, numbers)]).values.tolist() == [[1, 2, 3, 4]]
    with pytest.raises(td.ModelError, match="different shapes"):
        sampler.sample(given=[(grid, [1, 2, 3, 4])])
