import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from exact import FITS, MODELS, log_weights, p_value

import truedraw as td
from truedraw.engine.conditioning import Compiled
from truedraw.engine.planner import Planner


def conditioned(model, given, **keywords):
    allowed = {
        model.names.index(name): {values} if isinstance(values, int) else values
        for name, values in given.items()
    }
    truth = log_weights(model, **keywords)
    return {x: w for x, w in truth.items() if all(x[j] in own for j, own in allowed.items())}


def count_planners(monkeypatch):
    planned = []
    start = Planner.__init__
    monkeypatch.setattr(Planner, "__init__", lambda *given: planned.append(start(*given)))
    return planned


@pytest.fixture
def no_compiling(monkeypatch):
    """The whole model gets only envelopes that reject."""
    monkeypatch.setattr(Planner, "exact_envelope", lambda *_: None)
    monkeypatch.setattr("truedraw.engine.planner.compilers", lambda *_: [])


CASES = [
    ("knapsack", {"x1": 1}),
    ("wide", {"x0": 9}),
    ("wide", {"x2": range(4, 21), "x1": {2, 3, 7, 11}}),  # on a slack, which presolve removes
    ("shares", {"x2": range(3, 17, 4), "x0": range(5, 99)}),
    ("multiples", {"x0": {0, 6, 7, 30, 66}}),
    ("signed", {"x0": range(-2, 1), "x2": {-3, 0, 1}}),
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


@pytest.mark.parametrize("method", ["compile", "gumbel", "gumbel-plain", "chain"])
@pytest.mark.parametrize(("name", "given"), CASES[2:6])
def test_ranges_and_sets_hold_under_each_method(name, given, method):
    model = MODELS[name]()
    n = 300 if method == "gumbel-plain" else 1000
    samples = td.sample(model, n, given=given, method=method, seed=0)
    assert p_value(samples.values, conditioned(model, given)) > FITS


@pytest.mark.usefixtures("no_compiling")
@pytest.mark.parametrize(("name", "given"), CASES)
def test_a_model_that_is_not_compiled_is_sifted_or_planned_again(name, given):
    model = MODELS[name]()
    samples = td.sample(model, 3000, given=given, seed=0)
    assert p_value(samples.values, conditioned(model, given)) > FITS


def test_weights_that_are_lost_under_a_condition_fail_that_test(monkeypatch):
    given = Compiled.given
    monkeypatch.setattr(Compiled, "given", lambda *own: replace(e := given(*own), c=0.5 * e.c))
    name, condition = CASES[2]
    samples = td.sample(model := MODELS[name](), 4000, given=condition, seed=0)
    assert p_value(samples.values, conditioned(model, condition)) < FITS


def test_a_compiled_model_is_never_planned_again(monkeypatch):
    sampler = td.Sampler(MODELS["shares"](), seed=0)
    planned = count_planners(monkeypatch)
    for value in range(8, 18):
        assert sampler.sample(given={"x2": value, "x1": range(5, 12)})[0]["x2"] == value
    assert not planned


def test_parts_that_the_condition_leaves_alone_are_not_planned_again(monkeypatch):
    A = np.kron(np.eye(5), [2, 3, 4, 5])
    model = td.Model.from_arrays(A, None, 6 + np.arange(5))
    sampler = td.Sampler(model, method="gumbel", seed=0)
    planned = count_planners(monkeypatch)
    for _ in range(2):
        assert sampler.sample(5, given={"x0": 1}).of("x0").all()
    assert len(planned) == 1


def test_a_sum_over_several_parts_and_a_long_range_with_a_step():
    A = [[1, -4096, -1, 0], [0, 0, 1, 1]]
    model = td.Model.from_arrays(A, [0, None], [0, 4096], 0, [None, 2**30, 4095, 256])
    sampler = td.Sampler(model, seed=0)
    straddling = sampler.sample(2000, given={"x0": range(2**40 - 2, 2**40 + 2), "x3": 2}).of("x0")
    assert p_value(straddling[:, None] - 2**40, {(-2,): 0, (0,): 0, (1,): 0}) > FITS
    for method in ("auto", "gumbel"):
        aligned = td.sample(model, 20, given={"x0": range(5, 2**70, 2**21)}, method=method, seed=0)
        assert (aligned.of("x0") % 2**21 == 5).all()
        assert len(set(aligned.of("x0"))) == 20


def test_distinct_samples_under_a_condition_run_out_where_it_does():
    model, given = MODELS["wide"](), {"x0": {3, 9}}
    truth = conditioned(model, given)
    sampler = td.Sampler(model, replace=False, seed=0)
    assert set(map(tuple, sampler.sample(len(truth), given=given).values.tolist())) == set(truth)
    with pytest.raises(td.InfeasibleError, match=f"only {len(truth)} exist"):
        sampler.sample(len(truth) + 1, given=given)


def test_a_sampler_and_its_error_pickle_after_conditions():
    sampler = td.Sampler(MODELS["shares"](), seed=0)
    with pytest.raises(td.InfeasibleError) as caught:
        sampler.sample(given={"x0": 21, "x1": 18})
    assert "'r0'" in str(pickle.loads(pickle.dumps(caught.value)))
    sampler.sample(given={"x2": range(9)})
    copy = pickle.loads(pickle.dumps(sampler))
    first, second = (each.sample(9, given={"x2": range(9)}).values for each in (sampler, copy))
    assert np.array_equal(first, second)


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
        ({"x0": [0, 1]}, td.ModelError, "a range or a set"),
        ({"x0": set()}, td.ModelError, "empty set"),
        ({"x0": range(1, 1)}, td.ModelError, "empty range"),
        ({"x0": {0, 0.5}}, td.ModelError, "whole number"),
        ({"x0": range(2, 9)}, td.InfeasibleError, "outside its bounds"),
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


def test_a_range_is_a_set_for_a_pattern_and_a_list_beside_a_collection():
    sampler = td.Sampler(td.Model.from_arrays(np.zeros((0, 3)), None, None, upper=9), seed=0)
    assert set(sampler.sample(200, given={"x*": range(2, 5)}).values.ravel()) == {2, 3, 4}
    names = ["x0", "x1", "x2"]
    assert sampler.sample(given=[(names, range(2, 5))]).values.tolist() == [[2, 3, 4]]
    mixed = sampler.sample(200, given=[(names, [range(2), {4, 8}, 7])]).values
    assert [set(column) for column in mixed.T] == [{0, 1}, {4, 8}, {7}]


def test_a_set_beside_a_collection_is_for_each_of_its_variables():
    sampler = td.Sampler(td.Model.from_arrays(np.zeros((0, 2)), None, None, upper=9), seed=0)
    values = sampler.sample(100, given=[(["x0", "x1"], {1, 8})]).values
    assert set(map(tuple, values)) == {(1, 1), (1, 8), (8, 1), (8, 8)}


def test_labels_that_repeat_lose_no_variable():
    sampler = td.Sampler(td.Model.from_arrays(np.zeros((0, 2)), None, None, upper=99), seed=0)
    table = pd.DataFrame({"variable": ["x0", "x1"], "value": [3, 4]}, index=[0, 0])
    assert sampler.sample(given=[(table.variable, table.value)]).values.tolist() == [[3, 4]]


@pytest.mark.parametrize(
    ("variables", "numbers"),
    [
        ({"x0", "x1"}, [1, 2]),
        (pd.Series(["x1", "x0"], [1, 0]), [2, 1]),
        (["x1", "x0"], pd.Series([2, 1], [1, 0])),
        (pd.Series(["x0", "x1"], ["a", "a"]), {"a": 1}),
        (pd.DataFrame({"a": ["x0"], "b": ["x1"]}), pd.DataFrame({"b": [2], "a": [1]})),
    ],
)
def test_collections_that_could_pair_in_two_ways_are_refused(variables, numbers):
    model = td.Model.from_arrays(np.zeros((0, 2)), None, None, upper=9)
    with pytest.raises(td.ModelError, match="which variable each value is for"):
        td.sample(model, given=[(variables, numbers)])
