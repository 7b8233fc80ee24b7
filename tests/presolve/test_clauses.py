"""Simplifying clauses removes hidden binaries, and keeps the values of the others that extend."""

import time

import numpy as np
import pytest
from exact import FITS, log_weights, p_value
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array, eye_array, vstack

import truedraw as td
from truedraw._limits import Limits
from truedraw.presolve import hidden
from truedraw.program.clauses import simplified
from truedraw.program.program import Program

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
        patch.setattr(hidden, "_MAX_REWRITTEN", 0)
        assert td.count(model, over=over) == len(log_weights(model, over=over))


@pytest.mark.parametrize("is_thorough", [False, True])
def test_gates_that_nothing_uses_all_go(is_thorough):
    model = circuit(0, rules=0)
    program = Program(model.A, model.row_lower, model.row_upper, model.upper)
    rest, variables = simplified(program, INPUTS, Limits(), is_thorough)
    assert variables.tolist() == list(range(INPUTS))
    assert rest.A.shape == (0, INPUTS)


def test_a_removed_gate_can_be_given_weight_later(monkeypatch):
    monkeypatch.setattr(hidden, "_MAX_REWRITTEN", 0)
    model = circuit(0, rules=0)
    over = model.names[:INPUTS]
    sampler = td.Sampler(model, over=over, seed=0)
    assert p_value(sampler.sample(3000).values, log_weights(model, over=over)) > FITS
    weights = np.r_[np.zeros(INPUTS), np.ones(GATES)]
    sampler.reweight(weights)
    weighed = td.Model.from_arrays(model.A, model.row_lower, model.row_upper, 0, 1, weights)
    assert p_value(sampler.sample(3000).values, log_weights(weighed, over=over)) > FITS


def as_cnf(A):
    A = csr_array(A, dtype=float)
    low = 1.0 - (A < 0).sum(axis=1)
    return Program(A, low, np.full(len(low), np.inf), np.ones(A.shape[1]))


def test_tiny_means_after_a_gate_has_lost_its_weight():
    """x3 is x0 and x1, and x2 is not x0."""
    cnf = as_cnf([[1, 0, 0, -1], [0, 1, 0, -1], [-1, -1, 0, 1], [1, 0, 1, 0], [-1, 0, -1, 0]])
    model = td.Model.from_arrays(cnf.A, cnf.row_lower, None, 0, 1, [0, 0, 0, 1])
    sampler = td.Sampler(model, over=model.names[:3])
    sampler.reweight([40, 0, 0, 0])
    assert np.allclose(sampler.marginals()["mean"], [1, 0.5, np.exp(-40)], atol=0)


def test_a_long_clause_is_not_copied_for_each_unit():
    """Each variable implies the one before, and the first is 0. That leaves only the last."""
    size = 20_000
    implications = eye_array(size - 2, size) - eye_array(size - 2, size, k=1)
    program = as_cnf(vstack([csr_array(np.ones((1, size))), implications, -eye_array(1, size)]))
    start = time.process_time()
    rest, _ = simplified(program, size, Limits())
    assert time.process_time() - start < 1
    assert rest.A.nnz == rest.A.shape[0] == size
