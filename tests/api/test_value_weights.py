import math
import pickle
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pulp
import pytest
from exact import FITS, MODELS, log_weights, log_z, models, p_value
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import truedraw as td
from truedraw.api.value_weights import _Staircase


def weight_of(own, value):
    if callable(own):
        return own(value)
    return math.prod(w for k, w in own.items() if value in (k if isinstance(k, range) else [k]))


def weighted(model, weights, **keywords):
    truth = {}
    for point, log in log_weights(model, **keywords).items():
        values = dict(zip(keywords.get("over", model.names), point, strict=True))
        if factor := math.prod(weight_of(own, values[name]) for name, own in weights.items()):
            truth[point] = log + math.log(factor)
    return truth


CASES = {
    "knapsack": {"x0": {1: 4}, "x3": {0: 3, 1: 0.5}, "x5": {1: 0}},
    "signed": {"x0": {-2: 5, 1: 0}, "x2": lambda k: 1 + k * k, "x3": {range(2): 0.2}},
    "shares": {"x0": {9: 8, range(5, 13): 0.4}, "x2": {range(0, 26, 3): 0}},
    "multiples": {"x0": lambda k: 1 / (1 + k % 4), "x2": {0: 3}},
}


@pytest.mark.parametrize("method", ["auto", "compile", "gumbel", "gumbel-plain", "chain"])
@pytest.mark.parametrize("name", CASES)
def test_weights_on_values_match_enumeration(name, method):
    model = MODELS[name]()
    n = {"gumbel-plain": 100, "gumbel": 1500}.get(method, 3000)
    samples = td.sample(model, n, weights=CASES[name], method=method, seed=0)
    assert samples.names == list(model.names)
    assert p_value(samples.values, weighted(model, CASES[name])) > FITS


@pytest.mark.parametrize("name", CASES)
def test_weights_that_are_a_third_too_weak_fail_that_test(name, monkeypatch):
    of = _Staircase.of
    monkeypatch.setattr(
        _Staircase, "of", lambda *own: replace(s := of(*own), log_heights=s.log_heights / 1.5)
    )
    samples = td.sample(model := MODELS[name](), 3000, weights=CASES[name], seed=0)
    assert p_value(samples.values, weighted(model, CASES[name])) < FITS


@settings(derandomize=True, deadline=None, max_examples=60)
@given(models(), st.integers(0, 2**32))
def test_the_total_weight_is_that_of_enumeration(model, seed):
    rng = np.random.default_rng(seed)
    weights = {
        name: {int(k): rng.choice([0, 0.1, 3, 7]) for k in rng.integers(-3, 9, rng.integers(1, 9))}
        for name in model.names[: rng.integers(1, 4)]
    }
    if truth := weighted(model, weights, beta=0.3, within=6):
        result = td.log_partition(model, weights=weights, beta=0.3, within=6)
        assert result.value == pytest.approx(log_z(truth))
    else:
        with pytest.raises(td.InfeasibleError):
            td.log_partition(model, weights=weights, within=6)


def test_they_outlast_new_log_weights_conditions_and_pickling():
    model, weights = MODELS["signed"](), CASES["signed"]
    sampler = pickle.loads(pickle.dumps(td.Sampler(model, weights=weights, seed=0)))
    sampler.reweight(log_weight := [0.5, 0, 0, -0.4, 0])
    truth = weighted(replace(model, log_weight=log_weight), weights)
    truth = {x: w for x, w in truth.items() if x[2] in (-3, 0, 1)}
    assert p_value(sampler.sample(3000, given={"x2": {-3, 0, 1}}).values, truth) > FITS


@pytest.mark.parametrize("total", [12, 400])
def test_factorials_give_the_hypergeometric_distribution(total):
    problem = pulp.LpProblem("table")
    cells = [problem.add_variable(f"c{k}", 0, 1000, cat="Integer") for k in range(4)]
    for a, b in [(0, 1), (2, 3), (0, 2), (1, 3)]:
        problem += cells[a] + cells[b] == total
    weights = [(cells, lambda k: Fraction(1, math.factorial(k)))]
    first = td.sample(problem, 2000, weights=weights, seed=0).of(cells[0])
    logs = stats.hypergeom(2 * total, total, total).logpmf(range(total + 1))
    assert p_value(first[:, None], {(k,): log for k, log in enumerate(logs)}) > FITS


def test_floats_that_run_out_are_pointed_out():
    model = td.Model.from_arrays(np.zeros((0, 1)), None, None, upper=200)
    with pytest.warns(UserWarning, match="Fraction"):
        td.sample(model, weights={"x0": lambda k: 1 / math.factorial(k)})


def test_a_few_values_of_a_very_wide_variable():
    model = td.Model.from_arrays([[1, -(2**44)]], 0, None, upper=[2**48 - 1, 1])
    weights = {"x0": {range(4096): 2**37, 2**48 - 1: 2**47}}
    address = td.sample(model, 3000, weights=weights, seed=0).of("x0")
    kind = np.select([address < 4096, address == 2**48 - 1], [0, 1], 2)
    masses = np.log([2**49, 2**48, 2**49 - 2**44])
    assert p_value(kind[:, None], {(k,): log for k, log in enumerate(masses)}) > FITS


def test_check_and_forecast_take_weights():
    model, weights = MODELS["signed"](), CASES["signed"]
    samples = td.sample(model, 500, weights=weights, seed=1)
    assert td.check(model, samples, weights=weights)
    assert not td.check(model, samples)
    assert td.check(model, td.sample(model, 500, seed=1), weights=weights).infeasible
    count = math.exp(td.forecast(model, weights=weights).log_count)
    assert count == pytest.approx(len(weighted(model, weights)))


@pytest.mark.parametrize(
    ("weights", "error", "message"),
    [
        ({"y": {0: 1}}, td.ModelError, "weights names 'y'"),
        ({"x0": 2}, td.ModelError, "dict from values to weights"),
        ({"x0": [1, 2]}, td.ModelError, "dict from values to weights"),
        ({"x0": {0: -1}}, td.ModelError, "from 0 up"),
        ({"x0": {0: math.nan}}, td.ModelError, "from 0 up"),
        ({"x0": {0: math.inf}}, td.ModelError, "from 0 up"),
        ({"x0": {0: "2"}}, td.ModelError, "from 0 up"),
        ({"x0": {0.5: 1}}, td.ModelError, "whole number"),
        ({"x0": lambda k: 1 / k}, td.ModelError, "fails at the value 0"),
        ({"x0": lambda k: None}, td.ModelError, "from 0 up"),
        ({"x0": lambda k: 0}, td.InfeasibleError, "every value of 'x0'"),
        ({"x1": {0: 2}}, td.ModelError, "continuous"),
        ({"x2": lambda k: k}, td.ModelError, "keys are ranges"),
        ({"x3": {0: 2}}, td.ModelError, "'x3'.*do not determine"),
        ("x0", td.ModelError, "dict from variables"),
    ],
)
def test_bad_weights_are_explained(weights, error, message):
    model = td.Model.from_arrays(
        [[1, 1, 0, 1]], None, 5, 0, [3, 1, 10**9, 2], integrality=[1, 0, 1, 1]
    )
    with pytest.raises(error, match=message):
        td.sample(model, weights=weights, over="x0,x2")


def test_a_long_range_with_a_step_is_refused_even_if_its_start_is_barred():
    model = td.Model.from_arrays(np.zeros((0, 1)), None, None, upper=2**24)
    with pytest.raises(td.ModelError, match="remainder by the step"):
        td.sample(model, weights={"x0": {range(2**20): 0, range(0, 2**24, 4): 100}})


@pytest.mark.parametrize(
    ("barred", "condition"),
    [({range(3, 7): 0}, None), ({range(3, 7): 0, 1: 0}, None), ({0: 0}, {"x0": 0})],
)
def test_weights_of_zero_are_blamed_for_what_they_rule_out(barred, condition):
    model = td.Model.from_arrays([[1, 1]], 6, 6, upper=6)
    with pytest.raises(td.InfeasibleError, match="without the values of weight 0"):
        td.sample(model, weights={"x0,x1": barred}, given=condition)
