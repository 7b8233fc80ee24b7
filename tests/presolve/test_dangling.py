"""Hidden binaries that constrain nothing are removed with their clauses."""

import numpy as np
import pytest
from exact import FITS, log_weights, p_value
from hypothesis import given, settings
from hypothesis import strategies as st

import truedraw as td
from truedraw._limits import Limits
from truedraw.backends.reading import Reading
from truedraw.presolve import hidden
from truedraw.presolve.dangling import dangling

INPUTS, GATES = 4, 6


def circuit(seed, rules):
    """AND gates, then random rows: clauses, some written as ≤, and some rows that are no clause."""
    rng, size = np.random.default_rng(seed), INPUTS + GATES
    rows = []
    for gate in range(INPUTS, size):
        a, b = np.eye(size)[rng.choice(gate, 2, replace=False)] * rng.choice([-1, 1], (2, 1))
        out = np.eye(size)[gate]
        rows += [a - out, b - out, out - a - b]
    extra = rng.choice([-1, 0, 1], (rules, size), p=[0.15, 0.7, 0.15])
    A = np.vstack([*rows, *extra])
    low = 1.0 - (A < 0).sum(axis=1)
    low[len(rows) :] += rng.random(rules) < 0.2
    flip = rng.random(len(A)) < 0.5
    A[flip] *= -1
    weights = np.r_[rng.normal(size=INPUTS), np.zeros(GATES)]
    ends = np.where(flip, -np.inf, low), np.where(flip, -low, np.inf)
    return td.Model.from_arrays(A, *ends, 0, 1, weights)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.integers(0, 3), st.integers(2, INPUTS))
def test_counts_match_enumeration(seed, rules, shown):
    model = circuit(seed, rules)
    over = model.names[:shown]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(hidden, "_MOST_REWRITTEN", 0)
        assert td.count(model, over=over) == len(log_weights(model, over=over))


def test_gates_that_nothing_uses_all_go():
    reading = Reading(circuit(0, rules=0), Limits())
    gone, stays = dangling(reading, np.arange(INPUTS + GATES) >= INPUTS, Limits())
    assert sorted(gone) == list(range(INPUTS, INPUTS + GATES))
    assert not stays.any()


def test_a_removed_gate_can_be_given_weight_later(monkeypatch):
    monkeypatch.setattr(hidden, "_MOST_REWRITTEN", 0)
    model = circuit(0, rules=0)
    over = model.names[:INPUTS]
    sampler = td.Sampler(model, over=over, seed=0)
    assert p_value(sampler.sample(3000).values, log_weights(model, over=over)) > FITS
    weights = np.r_[np.zeros(INPUTS), np.ones(GATES)]
    sampler.reweight(weights)
    weighed = td.Model.from_arrays(model.A, model.row_lower, model.row_upper, 0, 1, weights)
    assert p_value(sampler.sample(3000).values, log_weights(weighed, over=over)) > FITS
