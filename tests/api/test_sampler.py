"""The public sampler against enumeration: every method, and each option alone and combined."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from exact import FITS, MODELS, log_weights, log_z, models, p_value
from hypothesis import given, settings

import truedraw as td

METHODS = ["auto", "compile", "gumbel", "gumbel-plain"]
DRAWS = {"auto": 30_000, "compile": 30_000, "gumbel": 2000, "gumbel-plain": 500}


def helped():
    """Four choices with an objective, and a helper that they leave free."""
    A = [[2, 3, 4, 1, 0], [1, 1, 0, 0, -1], [0, 0, 2, -1, 1]]
    weights, objective = [0.4, -0.3, 0.8, 0.1, 0], [-2, -3, -1, 1, 0]
    return td.Model.from_arrays(A, None, [7, 1, 3], 0, [1, 1, 1, 1, 3], weights, objective)


@pytest.mark.parametrize("weighted", [True, False])
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", MODELS)
def test_every_method_matches_enumeration(name, method, weighted):
    model = MODELS[name]()
    model = replace(model, log_weight=model.log_weight * weighted)
    samples = td.sample(model, DRAWS[method], method=method, seed=0)
    assert samples.exact
    assert p_value(samples.values, log_weights(model)) > FITS


@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=25, derandomize=True, deadline=None)
@given(model=models())
def test_generated_models(method, model):
    if truth := log_weights(model):
        samples = td.sample(model, DRAWS[method] // 5, method=method, seed=0)
        assert p_value(samples.values, truth) > FITS / 10
    else:
        with pytest.raises(td.InfeasibleError, match="infeasible"):
            td.sample(model, method=method)


OPTIONS = [{"beta": 0.6}, {"within": 2}, {"over": ["x3", "x0", "x1", "x2"]}]
COMBINED = [
    {key: value for option in chosen for key, value in option.items()}
    for size in (1, 2, 3)
    for chosen in itertools.combinations(OPTIONS, size)
]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("options", COMBINED, ids="+".join)
def test_options_alone_and_combined(options, method):
    samples = td.sample(helped(), DRAWS[method], method=method, seed=0, **options)
    assert p_value(samples.values, log_weights(helped(), **options)) > FITS


def ordered_pairs(truth):
    chance = {x: np.exp(weight - log_z(truth)) for x, weight in truth.items()}
    return {
        a + b: np.log(chance[a] * chance[b] / (1 - chance[a]))
        for a, b in itertools.permutations(chance, 2)
    }


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("options", [OPTIONS[0], COMBINED[-1]], ids="+".join)
def test_distinct_samples_come_in_the_order_of_weighted_draws(options, method):
    sampler = td.Sampler(helped(), method=method, replace=False, seed=0, **options)
    pairs = [sampler.sample(2).values.ravel() for _ in range(600)]
    assert p_value(pairs, ordered_pairs(log_weights(helped(), **options))) > FITS


def test_distinct_samples_once_repeats_take_over():
    # Two components, and one point with nearly all the weight: a search must find the others.
    A = [[1, 1, 1, 0, 0], [0, 0, 0, 1, 1]]
    model = td.Model.from_arrays(A, None, 1, log_weight=[30, 0.8, -0.5, 30.5, 0])
    sampler = td.Sampler(model, replace=False, seed=0)
    pairs = [sampler.sample(2).values.ravel() for _ in range(200)]
    truth = log_weights(model)
    first = max(truth, key=truth.get)
    assert p_value(pairs, {first + x: w for x, w in truth.items() if x != first}) > FITS


@pytest.mark.parametrize("method", METHODS)
def test_all_the_distinct_samples_and_one_more(method):
    truth = log_weights(helped())
    sampler = td.Sampler(helped(), method=method, replace=False, seed=0)
    assert sorted(map(tuple, sampler.sample(len(truth)).values.tolist())) == sorted(truth)
    with pytest.raises(td.InfeasibleError, match=f"only {len(truth)} exist"):
        sampler.sample(len(truth) + 1)


@pytest.mark.parametrize("method", METHODS[:3])
def test_new_weights(method):
    model = MODELS["products"]()
    sampler = td.Sampler(model, method=method, seed=0)
    sampler.sample(2000)
    sampler.reweight(-model.log_weight)
    truth = log_weights(replace(model, log_weight=-model.log_weight))
    assert p_value(sampler.sample(2000).values, truth) > FITS
    sampler.reweight({"x1": 2})
    truth = log_weights(replace(model, log_weight=2 * np.eye(9)[1]))
    assert p_value(sampler.sample(2000).values, truth) > FITS


def test_neighbouring_samples_are_independent():
    truth = log_weights(model := helped())
    pairs = {a + b: truth[a] + truth[b] for a, b in itertools.product(truth, repeat=2)}
    for method in ("auto", "gumbel"):
        values = td.sample(model, 3 * DRAWS[method], method=method, seed=0).values
        assert p_value(values.reshape(-1, 10), pairs) > FITS


@pytest.mark.parametrize("method", METHODS)
def test_a_seed_repeats_and_later_calls_differ(method):
    first, second = (td.Sampler(helped(), method=method, seed=3) for _ in range(2))
    values = first.sample(50).values
    assert np.array_equal(values, np.concatenate([batch.values for batch in second.batches(50)]))
    assert not np.array_equal(values, first.sample(50).values)
    from_generator = [td.sample(helped(), 50, seed=np.random.default_rng(1)) for _ in range(2)]
    assert np.array_equal(*(samples.values for samples in from_generator))


def test_a_model_with_nothing_left_to_draw():
    model = td.Model.from_arrays([[1, 1]], 2, 2)
    for method in METHODS:
        assert td.sample(model, 3, method=method).values.tolist() == [[1, 1]] * 3
    assert td.sample(model, 0).values.shape == (0, 2)


def test_the_batches_of_one_call_never_mix_two_distributions():
    sampler = td.Sampler(td.Model.from_arrays([[1] * 8], None, 50, upper=9), replace=False, seed=0)
    batches = sampler.batches(2000)
    next(batches)
    sampler.reweight({"x0": 3})
    with pytest.raises(td.TruedrawError, match="reweighted between two batches"):
        list(batches)
