import sys
import warnings
from dataclasses import replace

import numpy as np
import pulp
import pytest
from exact import MODELS, log_weights, models
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist

import truedraw as td
from truedraw.decisions.spreading import Spread


@settings(derandomize=True, deadline=None, max_examples=40)
@given(models(4), st.sampled_from([None, 2]), st.integers(1, 5))
def test_they_are_distinct_solutions_with_the_optimum_first(model, within, n):
    truth = log_weights(model, within=within)
    assume(truth)
    with warnings.catch_warnings(record=True, action="always") as caught:
        plans = td.diverse(model, n, within, seed=0)
    points = set(map(tuple, plans.values.tolist()))
    assert points <= truth.keys()
    assert len(points) == len(plans) == min(n, len(truth))
    assert [f"has only {len(truth)}" in str(w.message) for w in caught] == [True] * (len(truth) < n)
    assert plans.values[0] @ model.objective == min(model.objective @ x for x in truth)
    assert not plans.exact
    assert "NOT random" in repr(plans)


@pytest.mark.parametrize("name", ["knapsack", "signed", "wide", "assignment", "thresholds"])
def test_they_are_as_far_apart_as_by_adding_the_farthest_point(name):
    model = MODELS[name]()
    units = 1 / np.maximum(model.upper - model.lower, 1)
    plans = td.diverse(model, 4, seed=0, time_limit=600).values * units
    points = np.array(list(log_weights(model))) * units
    greedy = [plans[0]]
    for _ in range(3):
        greedy.append(points[cdist(points, greedy, "cityblock").min(axis=1).argmax()])
    assert pdist(plans, "cityblock").min() >= pdist(greedy, "cityblock").min() - 1e-9


def test_an_interval_is_divided_evenly_and_a_seed_repeats():
    model = td.Model.from_arrays(np.zeros((0, 1)), None, None, upper=120, objective=1)
    first, second = (td.diverse(model, 4, seed=1, time_limit=600).values.ravel() for _ in range(2))
    assert first.tolist() == second.tolist()
    assert np.diff(np.sort(first)).min() >= 39


@pytest.mark.filterwarnings("error")
def test_continuous_variables_are_filled_in_and_integers_need_no_bounds():
    problem = pulp.LpProblem("plant")
    units = [problem.add_variable(f"units{k}", 0, cat="Integer") for k in range(2)]
    power = problem.add_variable("power", 2.5)
    problem += power <= units[0] + 2 * units[1]
    problem += pulp.lpSum(units) + power
    for within in (2, None):
        plans = td.diverse(problem, 3, within)
        assert plans.names == ["units0", "units1"]
        plans.assign(2, problem)
        assert problem.valid(1e-9)


def test_integers_too_wide_for_branching():
    model = td.Model.from_arrays(
        [[1, -4096, -1]], 0, 0, upper=[2**48, 2**36 - 1, 7], objective=[0, 0, 1]
    )
    plans = td.diverse(model, 4, seed=0, time_limit=60).values
    assert (plans @ [1, -4096, -1] == 0).all()
    assert pdist(plans / model.upper, "cityblock").min() >= 0.99


def test_at_the_time_limit_it_returns_what_it_has(monkeypatch):
    def stop(*_):
        raise td.LimitError("time_limit was reached")

    monkeypatch.setattr(Spread, "move_a_copy", stop)
    with pytest.warns(UserWarning, match="ended with 1 solution: time_limit"):
        assert len(td.diverse(MODELS["knapsack"](), 3)) == 1
    with pytest.raises(td.LimitError, match="no optimum"):
        td.diverse(MODELS["knapsack"](), 3, time_limit=0)


@pytest.mark.parametrize(
    ("change", "keywords", "error", "message"),
    [
        ({}, {"n": 0}, td.ModelError, "n must be"),
        ({}, {"n": 10**6}, td.ModelError, "at most"),
        ({}, {"over": "y"}, td.ModelError, "over names 'y'"),
        ({"integer": [0, 0]}, {}, td.ModelError, "no integer variable"),
        ({"integer": [1, 0]}, {"over": "x1"}, td.ModelError, "'x1' is continuous"),
        ({"row_lower": [3]}, {}, td.InfeasibleError, "'r0'"),
        ({"upper": None, "objective": -1}, {}, td.ModelError, "unbounded"),
    ],
)
def test_bad_input_is_explained(change, keywords, error, message):
    model = replace(td.Model.from_arrays([[1, 1]], 1, None), **change)
    with pytest.raises(error, match=message):
        td.diverse(model, **{"n": 2} | keywords)


def test_unbounded_integers_are_not_said_to_have_few_solutions():
    model = td.Model.from_arrays([[1, -5000]], 0, 0, upper=None, objective=1)
    with pytest.warns(UserWarning, match="only 1 within 1,000 of the optimum.*bound 'x0'"):
        td.diverse(model, 3)


def test_an_infinite_time_limit_is_no_limit(monkeypatch):
    monkeypatch.delattr(Spread, "move_a_copy")  # so only samples can answer
    model = td.Model.from_arrays([[1, -4096]], 0, 0, upper=2**40)
    assert len(td.diverse(model, 3, seed=0, time_limit=np.inf)) == 3


def test_no_bar_shows_for_wide_ranges_without_progress(monkeypatch):
    bars = []
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr(
        "truedraw.api.progress._bar", lambda progress, *_, **__: bars.append(progress)
    )
    td.diverse(td.Model.from_arrays([[1, 1]], None, 1e9, upper=1e9), 2, seed=0, progress=False)
    assert not bars
