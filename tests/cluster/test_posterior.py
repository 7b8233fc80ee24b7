from functools import partial

import numpy as np
import pytest
from cluster.small import in_box, prior
from exact import FITS, p_value
from scipy.stats import binom

import truedraw as td
from truedraw.cluster import (
    Boxes,
    Different,
    InteractiveClustering,
    Neighbors,
    Same,
    SimulatedUser,
    Subsets,
)
from truedraw.cluster.evidence import merges
from truedraw.cluster.posterior import hoeffding_size
from truedraw.cluster.reference.validity import indicator

X = np.array([[0, 0], [1, 1], [2, 1], [0, 3], [1, 2], [3, 0], [3, 3], [4, 2]], dtype=float)
Y = [0, 0, 0, 1, 1, 2, 2, 2]
CLASSES = [Subsets(), Subsets(closure="box"), Neighbors(), Boxes()]


def truth(concepts, answers):
    boxed = concepts in (Boxes(), Subsets(closure="box"))
    weights = prior(concepts, X, merges(answers))
    valid = indicator(answers, np.array(list(weights)), partial(in_box, X) if boxed else np.unique)
    return {c: np.log(w) for (c, w), ok in zip(weights.items(), valid, strict=True) if ok}


def answered(concepts, **options):
    run = InteractiveClustering(X, concepts, tolerance=0, **options)
    run.tell([Same(0, 2), Different(1, 3), Different(2, 6)])
    return run


@pytest.mark.parametrize(("method", "n"), [("auto", 20_000), ("gumbel", 500)])
@pytest.mark.parametrize("concepts", CLASSES, ids=repr)
def test_draws_match_prior_times_validity(concepts, method, n):
    run = answered(concepts, method=method)
    draws, expected = run.posterior.sample(n), truth(concepts, run.answers)
    assert draws.dtype == bool
    assert p_value(draws, expected) > FITS
    biased = {c: weight + 0.4 * sum(c) for c, weight in expected.items()}
    assert p_value(draws, biased) < FITS


@pytest.mark.parametrize("concepts", CLASSES, ids=repr)
def test_draws_match_after_each_answer_of_a_run(concepts):
    """The driver's doublings are not part of the posterior."""
    run, user = (
        InteractiveClustering(X, concepts, tolerance=0),
        SimulatedUser(Y, strategy="largest"),
    )
    while not run.done:
        run.tell(user(run.ask()))
        assert p_value(run.posterior.sample(4000), truth(concepts, run.answers)) > FITS


def test_the_model_has_one_point_for_each_valid_subset():
    run = answered(Subsets())
    assert td.count(run.posterior.model) == len(truth(Subsets(), run.answers))


def test_the_consistency_interval_covers_at_its_stated_rate():
    run, trials, delta = answered(Neighbors()), 300, 0.2
    expected = truth(Neighbors(), run.answers)
    weight = np.exp(list(expected.values()))
    chance = weight @ np.array(list(expected))[:, [5, 7]].all(axis=1) / weight.sum()
    found = [run.posterior.consistency([5, 7], epsilon=0.05, delta=delta) for _ in range(trials)]
    misses = sum(not c.low <= chance <= c.high for c in found)
    assert 0 < misses <= binom.ppf(0.999, trials, delta)
    assert np.mean([c.value for c in found]) == pytest.approx(chance, abs=0.005)
    assert all(c.high - c.low <= 0.1 + 1e-12 for c in found)


def test_consistency_of_sets_that_the_answers_settle():
    posterior = answered(Subsets()).posterior
    assert posterior.consistency([1, 3]).value == 0
    assert posterior.consistency([]).value == 1
    assert posterior.sample(0).shape == (0, len(X))


def test_hoeffding_size():
    assert hoeffding_size(0.02, 0.01) == 6623


@pytest.mark.parametrize(
    ("rows", "options", "error", "message"),
    [
        ([8], {}, td.ModelError, "0 to 7"),
        ([-1], {}, td.ModelError, "0 to 7"),
        ([0.5], {}, td.ModelError, "row numbers"),
        ([0], {"epsilon": 0}, td.ModelError, "between 0 and 1"),
        ([0], {"delta": np.nan}, td.ModelError, "between 0 and 1"),
        ([0], {"epsilon": 1e-9}, td.LimitError, "larger"),
    ],
)
def test_bad_requests(rows, options, error, message):
    with pytest.raises(error, match=message):
        answered(Subsets()).posterior.consistency(rows, **options)
