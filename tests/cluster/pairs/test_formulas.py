"""Each array expression against its formula, evaluated pair by pair."""

from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import entropy

from truedraw.cluster.pairs.aqm import metric
from truedraw.cluster.pairs.aqm.forest import forest_chances
from truedraw.cluster.pairs.aqm.fuzzy import fuzzy_memberships, onto_simplex
from truedraw.cluster.pairs.aqm.pckmeans import pckmeans
from truedraw.cluster.pairs.strategies import mee, npu

N, D, K = 12, 3, 3
SEEDS = pytest.mark.parametrize("seed", range(3))


def case(seed):
    """Rows, memberships, and the known same and different pairs."""
    rng, y = np.random.default_rng(seed), np.arange(N) % K
    known = np.triu(rng.random((N, N)) < 0.4, 1)
    known |= known.T
    X, H = rng.normal(size=(N, D)) + np.outer(y, [2, 1, 0]), rng.dirichlet([0.5] * K, N)
    return X, H, known & (y[:, None] == y), known & (y[:, None] != y)


def pair_lists(X, H, same, different):
    """The (w, δ) of S and S̃, then of D and D̃."""
    S, inferred_S, D_, inferred_D = [], [], [], []
    for i, j in combinations(range(N), 2):
        delta = X[i] - X[j]
        if same[i, j] or different[i, j]:
            (S if same[i, j] else D_).append((1, delta))
        elif H is not None and (c := H[i] @ H[j] - 1 / K) > 0:
            inferred_S.append((c * K / (K - 1), delta))
        elif H is not None:
            inferred_D.append((-c * K, delta))
    return (S, inferred_S), (D_, inferred_D)


def means(lists, term):
    return sum(np.mean([term(*pair) for pair in pairs], axis=0) for pairs in lists if pairs)


def least(objective, constraint, start):
    constraints = {"type": "ineq", "fun": lambda x: constraint(x) - 1}
    result = minimize(objective, start, method="SLSQP", constraints=constraints, tol=1e-10)
    assert result.success
    return result


@SEEDS
@pytest.mark.parametrize("augment", [True, False])
def test_the_diagonal_metric_is_the_optimum_of_its_program(seed, augment):
    X, H, same, different = case(seed)
    H, extra = H if augment else None, np.array([5, 100, 0.0])
    similar, dissimilar = pair_lists(X, H, same, different)
    b = 1000 * means(similar, lambda w, delta: w * delta**2) + extra
    d = means(dissimilar, lambda w, delta: np.sqrt(w) * np.abs(delta))
    a = metric.diagonal_metric(metric.weigh_pairs(X, same, different, H), extra)
    assert a / a.sum() == pytest.approx((d / b) ** 2 / np.sum((d / b) ** 2))
    root = least(lambda root: root**2 @ b / 1000, lambda root: root @ d, np.ones(D)).x
    assert np.sqrt(a) == pytest.approx(root, abs=1e-4)


@SEEDS
def test_the_full_metric_is_the_optimum_of_its_program(seed):
    X, H, same, different = case(seed)
    similar, dissimilar = pair_lists(X, H, same, different)
    extra = np.diag([5, 100, 1.0])

    def cost(flat):
        L = flat.reshape(D, D)
        scatter = means(similar, lambda w, delta: w * np.sum((delta @ L) ** 2))
        return scatter + np.trace(L.T @ extra @ L) / 1000

    def margin(flat):
        return means(dissimilar, lambda w, delta: w * np.linalg.norm(delta @ flat.reshape(D, D)))

    L = metric.full_factor(metric.weigh_pairs(X, same, different, H), extra)
    assert margin(L) == pytest.approx(1)
    assert cost(L) == pytest.approx(least(cost, margin, np.eye(D).ravel()).fun, rel=3e-3)


@SEEDS
def test_the_fuzzy_scatter(seed):
    X, H, *_ = case(seed)
    direct = np.zeros((D, D))
    for h in H.T:
        offsets = X - np.average(X, axis=0, weights=h**2)
        direct += sum(w * np.outer(offset, offset) for w, offset in zip(h**2, offsets, strict=True))
    assert metric.fuzzy_scatter(X, H, full=True) == pytest.approx(direct)
    assert metric.fuzzy_scatter(X, H, full=False) == pytest.approx(direct.diagonal())


@SEEDS
def test_mee_is_the_expected_fall_in_the_entropy_of_all_pairs(seed):
    r = case(seed)[1]
    r[:K] = np.eye(K)

    def total(r):
        p = np.array([r[i] @ r[j] for i, j in combinations(range(N), 2)])
        return entropy([p, 1 - p], base=2).sum()

    def placed(i, m):
        return np.vstack([r[:i], np.eye(K)[m], r[i + 1 :]])

    left = np.array([sum(r[i, m] * total(placed(i, m)) for m in range(K)) for i in range(N)])
    assert mee(r) == pytest.approx(total(r) - left, abs=1e-9)


def test_npu_is_entropy_for_each_expected_question():
    r = np.array([[0.25, 0.5, 0.25], [0, 0, 1]])
    assert npu(r) == pytest.approx([1.5 / (0.5 * 1 + 0.25 * 2 + 0.25 * 3), 0])


@SEEDS
def test_the_projection_is_the_nearest_point_of_the_simplex(seed):
    V = np.random.default_rng(seed).normal(size=(50, 4))
    H = onto_simplex(V)
    assert H.min() >= 0
    assert H.sum(axis=1) == pytest.approx(1)
    # No corner lies at an acute angle, which characterises a projection onto a convex set.
    assert max(np.sum((V - H) * (corner - H), axis=1).max() for corner in np.eye(4)) < 1e-9


def test_memberships_explain_the_known_pairs_and_infer_the_rest():
    same, different = np.zeros((2, 5, 5), bool)
    same[0, 1] = different[1, 2] = different[2, 3] = True
    start = np.vstack([[0.8, 0.2], np.full((4, 2), 0.5)])
    H = fuzzy_memberships(start, same | same.T, different | different.T)
    assert H[:, 0] == pytest.approx([1, 1, 0, 1, 0.5], abs=0.01)


@SEEDS
def test_pckmeans_ends_where_no_move_lowers_its_objective(seed):
    X, _, same, different = case(seed)
    centres, labels = pckmeans(X, X[:K], np.arange(N), same, different)

    def objective(labels):
        shared = labels[:, None] == labels
        return np.sum((X - centres[labels]) ** 2) + np.sum(same & ~shared | different & shared)

    moves = [np.where(np.arange(N) == i, m, labels) for i in range(N) for m in range(K)]
    assert min(map(objective, moves)) == pytest.approx(objective(labels))
    assert centres == pytest.approx(np.array([X[labels == m].mean(axis=0) for m in range(K)]))


def test_the_forest_favours_the_neighbourhood_in_a_rows_own_cluster():
    rng, y = np.random.default_rng(0), np.arange(60) % 3
    placed = np.where(np.arange(60) < 7, 2 - y, -1)
    r = forest_chances(rng.normal(size=(60, 2)) + 9 * y[:, None], y, placed, rng)
    assert r == pytest.approx(np.eye(3)[2 - y], abs=0.05)
