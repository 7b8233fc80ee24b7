import itertools
from collections import Counter

import numpy as np
import pytest
from cluster.small import same_partition
from exact import FITS, p_value
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

import truedraw as td
from truedraw.cluster import (
    Different,
    Halfspaces,
    InteractiveClustering,
    Neighbors,
    NoFitError,
    Same,
    SimulatedUser,
)
from truedraw.cluster.concepts.halfspaces_hull import convex_hull

X = np.array([[0, 0], [1, 1], [2, 0], [0, 5], [1, 4], [5, 1], [6, 3], [5, 5]], dtype=float)
Y = [0, 0, 0, 1, 1, 2, 2, 2]
SQUARE = np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
TETRAHEDRON = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]]) / np.sqrt(3)


def prior(family):
    """{members: weight}, from every face of the cube, every point on it and every bias."""
    R, d = family.resolution, family.grid.shape[1]
    beyond = np.abs(family.grid).sum(axis=1).max() // 8 + 1
    bias = 8 * R * np.arange(-beyond, beyond + 1)[:, None]
    weights = Counter()
    for axis, end in itertools.product(range(d), (-R, R)):
        for others in itertools.product(range(-R, R + 1), repeat=d - 1):
            w = np.insert(np.array(others, dtype=int), axis, end)
            weights.update(map(tuple, (family.grid @ w + bias >= 0).tolist()))
    return weights


def valid(family, together, apart):
    """Validity on the answers' own rows: no hull is involved."""
    return {
        c: weight
        for c, weight in prior(family).items()
        if all(len({c[i] for i in rows}) == 1 for rows in together)
        and not any(all(c[i] for i in rows) for rows in apart)
    }


def truth(run, table, concepts):
    known = run._history.evidence
    weights = valid(concepts.over(table, None), known.together, known.apart)
    return {c: np.log(weight) for c, weight in weights.items()}


def in_hull(points, z):
    A = np.vstack([points.T, np.ones(len(points))])
    return linprog(np.zeros(len(points)), A_eq=A, b_eq=[*z, 1]).success


def caps(normals, m, margin):
    """Points of the unit ball beyond just one of the planes, and at least `margin` from each."""
    points = np.random.default_rng(0).uniform(-1, 1, (100 * m, normals.shape[1]))
    side = points @ normals.T - 0.4
    kept = (np.abs(side) >= margin).all(axis=1) & ((side > 0).sum(axis=1) == 1)
    kept &= np.linalg.norm(points, axis=1) <= 1
    return points[kept][:m], side[kept][:m].argmax(axis=1)


@pytest.mark.parametrize(
    ("d", "method", "n"),
    [(2, "auto", 20_000), (3, "auto", 20_000), (2, "compile", 20_000), (2, "gumbel", 500)],
)
def test_draws_match_enumeration(d, method, n):
    table, concepts = np.column_stack([X, [0, 2, 1, 3, 0, 0, 2, 1]]), Halfspaces(d, 4)
    run = InteractiveClustering(table, concepts, method=method, tolerance=0)
    run.tell([Same(0, 2), Different(1, 3), Different(2, 6)])
    draws, expected = run.posterior.sample(n), truth(run, table, concepts)
    assert p_value(draws, expected) > FITS
    bias = 8 / np.sqrt(n)
    assert p_value(draws, {c: w + bias * sum(c) for c, w in expected.items()}) < FITS


def test_draws_match_after_each_answer_of_a_run():
    concepts = Halfspaces(2, 6)
    run, user = InteractiveClustering(X, concepts, tolerance=0), SimulatedUser(Y)
    while not run.done:
        run.tell(user(run.ask()))
        assert p_value(run.posterior.sample(4000), truth(run, X, concepts)) > FITS
    assert same_partition(run.labels_, Y)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.integers(1, 3))
def test_the_model_has_one_point_for_each_valid_layer(seed, d):
    """On a small lattice, so that rows repeat and hulls are flat."""
    rng = np.random.default_rng(seed)
    family = Halfspaces(d, 2).over(rng.integers(0, 3, (9, d)).astype(float), None)
    together, apart = (
        [rng.choice(9, rng.integers(2, 5), replace=False) for _ in range(rng.integers(3))]
        for _ in range(2)
    )
    marked = rng.choice(9, 2, replace=False)
    encoding = family.encode(together, apart, marked, False)
    expected = valid(family, together, apart)
    assert td.count(encoding.model) == sum(expected.values())
    values = td.sample(encoding.model, 50, seed=0).values
    members = encoding.members(values)
    assert set(map(tuple, members.tolist())) <= expected.keys()
    assert np.array_equal(values[:, encoding.indicator[marked]], members[:, marked])


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.integers(1, 4), st.integers(1, 7))
def test_hulls_agree_with_a_linear_program(seed, d, count):
    points = np.random.default_rng(seed).integers(0, 3, (14, d))
    hull = convex_hull(points[:count])
    expected = [in_hull(points[:count], z) for z in points]
    assert hull.holds(points).tolist() == expected
    assert all(in_hull(points[hull.corners], z) for z in points[:count])


def test_the_closure_is_the_rows_in_the_hull():
    family = Halfspaces().over(X, None)
    assert family.closure(np.array([0, 2, 3, 7])).tolist() == [0, 1, 2, 3, 4, 7]


@pytest.mark.parametrize("d", [2, 3])
def test_every_plane_with_the_stated_margin_is_in_the_class(d):
    from truedraw.cluster.concepts.halfspaces import _whitened

    rng, R = np.random.default_rng(d), 6
    table = rng.normal(size=(25, d))
    z, concepts = _whitened(table, d), prior(Halfspaces(d, R).over(table, None))
    for normal in rng.normal(size=(30, d)):
        side = z @ normal / np.linalg.norm(normal) - rng.uniform(-1, 1)
        clear = np.abs(side) >= 1.4 / R
        assert (np.array(list(concepts))[:, clear] == (side > 0)[clear]).all(axis=1).any()


@pytest.mark.parametrize(
    ("normals", "resolution", "margin"), [(SQUARE, 32, 0.05), (TETRAHEDRON, 12, 0.12)]
)
def test_a_thousand_points_are_recovered_in_under_100_answers(normals, resolution, margin):
    table, y = caps(normals, 1000, margin)
    assert len(table) == 1000
    run = InteractiveClustering(table, Halfspaces(resolution=resolution), tolerance=0)
    assert run.fit(SimulatedUser(y), max_questions=99).done
    assert same_partition(run.labels_, y)


def test_embeddings_are_reduced_to_their_leading_components():
    rng = np.random.default_rng(0)
    table, y = caps(SQUARE, 60, 0.2)
    wide = 1e6 + table @ rng.normal(size=(2, 300)) + rng.normal(0, 0.1, (60, 300))
    run = InteractiveClustering(wide, Halfspaces(2, 8), tolerance=0).fit(
        SimulatedUser(y), max_questions=60
    )
    assert run.done


@pytest.mark.parametrize(
    ("table", "y"),
    [
        ([[0.1, 0.7]], [0]),
        ([[0.1, 0.7]] * 3, [0, 0, 0]),
        ([[0.1, 0], [0.1, 1], [0.1, 1], [0.1, 5]], [0, 0, 0, 1]),
        ([[0, 0], [1e-200, 3e-200], [5e-200, 15e-200]], [0, 0, 1]),
    ],
    ids=["one row", "equal rows", "a constant column", "tiny and on a line"],
)
def test_flat_tables(table, y):
    run = InteractiveClustering(table, Halfspaces(), tolerance=0).fit(
        SimulatedUser(y), max_questions=20
    )
    assert run.done


def test_a_cluster_between_two_others_does_not_fit_and_the_answers_carry_over():
    table, y = np.array([[0, 0], [1, 0], [4, 0], [5, 0], [8, 0], [9, 0]]), [0, 0, 1, 1, 2, 2]
    run = InteractiveClustering(table, Halfspaces(), tolerance=0)
    run.tell([Same(2, 3), Different(1, 2), Different(3, 4)])
    with pytest.raises(NoFitError, match="Neighbors"):
        run.ask()
    run.continue_with(Neighbors())
    assert same_partition(run.fit(SimulatedUser(y)).labels_, y)


def test_a_journal_keeps_the_options(tmp_path):
    run = InteractiveClustering(
        X, Halfspaces(2, np.int64(5)), journal=tmp_path / "answers", tolerance=0
    )
    run.fit(SimulatedUser(Y), max_questions=2)
    resumed = InteractiveClustering.resume(tmp_path / "answers", X)
    assert np.array_equal(resumed.posterior.sample(200), run.posterior.sample(200))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dimensions": 0}, "at least 1"),
        ({"dimensions": 2.5}, "whole number"),
        ({"dimensions": 7}, "at most 6"),
        ({"resolution": 10**9}, "at most 1024"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(td.ModelError, match=message):
        Halfspaces(**options)
