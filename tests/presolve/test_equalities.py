"""Solving equalities and removing slack keep every point, once."""

import itertools

import numpy as np
import pytest
from exact import MODELS, log_weights
from hypothesis import given, settings
from hypothesis import strategies as st
from whole import Whole

import truedraw as td
from truedraw.presolve import equalities
from truedraw.presolve.components import components


def points_after_presolve(model):
    try:
        whole = Whole(model)
    except td.InfeasibleError:
        return []
    program = whole.planner.target.program
    grid = np.array([*itertools.product(*(range(int(top) + 1) for top in program.upper))]).T
    grid = grid[:, (program.inequalities.slack(grid) >= 0).all(axis=0)]
    return sorted(map(tuple, whole.values(grid).astype(int).tolist()))


def system(seed):
    rng = np.random.default_rng(seed)
    upper = rng.permutation([rng.integers(16, 40), rng.integers(1, 20), *rng.integers(1, 5, 2)])
    A = rng.choice([0, 0, 1, -1, 2, -3, 4, 6], (rng.integers(1, 5), 4))
    centre = A @ rng.integers(0, upper + 1) + (rng.random(len(A)) < 0.15)
    return td.Model.from_arrays(A, centre, centre + 5 * (rng.random(len(A)) < 0.2), 0, upper)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.integers(0, 2**32))
def test_generated_systems_keep_their_points_when_solving_is_forced(seed):
    model = system(seed)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(equalities, "_MIN_LOG_GAIN", -3)
        assert points_after_presolve(model) == sorted(log_weights(model))


def test_a_basis_of_only_some_solutions_is_noticed(monkeypatch):
    def doubled(*arguments):
        origin, basis = lattice(*arguments)
        return origin, [[2 * x for x in basis[0]], *basis[1:]]

    model, lattice = MODELS["multiples"](), equalities._lattice
    assert points_after_presolve(model) == sorted(log_weights(model))
    monkeypatch.setattr(equalities, "_lattice", doubled)
    assert len(points_after_presolve(model)) < len(log_weights(model))


@pytest.mark.parametrize("name", ["multiples", "wide"])
def test_no_equality_is_left(name):
    program = Whole(MODELS[name]()).planner.target.program
    assert (program.row_lower < program.row_upper).all()


@pytest.mark.parametrize("top", [1, 1000])
def test_forty_equalities_in_forty_variables_have_their_one_solution(top):
    rng = np.random.default_rng(0)
    A, x = rng.integers(-9, 10, (40, 40)), rng.integers(0, top + 1, 40)
    model = td.Model.from_arrays(A, A @ x, A @ x, upper=top)
    assert td.sample(model, time_limit=60).values.tolist() == [x.tolist()]
    off = A @ x + np.eye(40)[0]
    assert td.count(td.Model.from_arrays(A, off, off, upper=top), time_limit=60) == 0


def test_many_tiny_components_become_one_part():
    A = td.Model.from_arrays(np.kron(np.eye(10), np.ones(3)), None, 1).A
    upper = np.r_[np.full(3, 99.0), np.ones(27)]
    assert len(components(A)) == 10
    assert [(len(v), len(r)) for v, r in components(A, upper)] == [(27, 9), (3, 1)]


@pytest.mark.parametrize("seed", range(40))
def test_a_row_over_a_choice_is_dropped_only_if_it_always_holds(seed):
    rng = np.random.default_rng(seed)
    rows = [[1, 1, 1, 1, 0, 0], [0, 1, 2, 3, 0, -1], [*rng.integers(-2, 4, 4), seed % 2, 0]]
    lower, upper = [seed % 5 > 0, 0, -rng.integers(-1, 4)], [1, 0, rng.integers(1, 5)]
    model = td.Model.from_arrays(rows, lower, upper, upper=[1] * 5 + [rng.integers(2, 5)])
    assert points_after_presolve(model) == sorted(log_weights(model))
