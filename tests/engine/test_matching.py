"""The envelope for assignment rows, forced, against enumeration."""

import math

import numpy as np
import pytest
from assignments import CASES, staffing
from exact import FITS, log_z, p_value
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy import stats
from whole import Whole

import truedraw as td
from truedraw._limits import Limits
from truedraw.engine.envelopes import matching
from truedraw.engine.envelopes.assignment import find_assignment
from truedraw.engine.envelopes.protocol import Tally
from truedraw.engine.rejection import RejectionSampler


def fit(model, truth, n):
    """The p-values of the samples and of the share accepted; None if there is no assignment."""
    whole, tally = Whole(model), Tally()
    target = whole.planner.target
    if (found := find_assignment(target.program)) is None:
        return None
    envelope = matching.MatchingEnvelope(found, target.c, 0.0, Limits())
    points = RejectionSampler(target, envelope, 0.05, 100).draw(
        n, np.random.default_rng(0), Limits(), tally
    )
    chance = min(1, np.exp(log_z(truth) - whole.log_constant - envelope.log_mass))
    share = stats.binomtest(tally.accepted, tally.proposed, chance).pvalue
    return p_value(whole.values(points), truth), share


@pytest.mark.parametrize("name", CASES)
def test_rejection_matches_enumeration(name):
    assert min(fit(*staffing(*CASES[name]), 20_000)) > FITS


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(0, 2**32), st.sampled_from([None, 16, 20]))
def test_generated_assignments(seed, budget):
    rng = np.random.default_rng(seed)
    high = rng.choice([1, 1, 1, 2], rng.integers(3, 6))
    model, truth = staffing(4, high * (rng.random(len(high)) < 0.4), high, seed, budget)
    assume(len(truth) > 1)
    assume(result := fit(model, truth, 2000))
    assert min(result) > FITS / 10


def test_a_bound_that_does_not_nest_is_noticed(monkeypatch):
    monkeypatch.setattr(matching, "log_h", lambda r: np.log(1 + r))
    assert fit(*staffing(*CASES["square"]), 20_000)[0] < 1e-20


def test_the_inequality_that_makes_the_bounds_nest():
    r, a = np.r_[0, np.geomspace(1e-6, 1000, 3000)][:, None], np.linspace(0, 1, 201)
    assert (
        matching.log_h(r + a) - matching.log_h(r) >= a / np.exp(matching.log_h(r)) - 1e-14
    ).all()


def test_the_default_takes_it_where_no_diagram_fits():
    n = 40
    A = np.vstack([np.kron(np.eye(n), np.ones(n)), np.tile(np.eye(n), n)])
    model = td.Model.from_arrays(A, 1, 1, upper=1 - np.eye(n).ravel())
    matrices = td.sample(model, 3000, seed=0).values.reshape(-1, n, n)
    # A derangement has about Poisson(1/2) swapped pairs.
    swaps = (matrices * matrices.transpose(0, 2, 1)).sum(axis=(1, 2)) // 2
    assert stats.binomtest(int((swaps == 0).sum()), 3000, math.exp(-0.5)).pvalue > FITS
