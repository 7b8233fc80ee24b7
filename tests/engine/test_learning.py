"""The search that learns clauses agrees with enumeration, and one with a planted fault does not."""

import itertools
import math
from functools import cache

import numpy as np
import pytest
from exact import FITS, p_value
from scipy.sparse import block_diag, csr_array
from scipy.special import logsumexp, softmax

import truedraw as td
from truedraw._core import kernels
from truedraw.program.program import Program

NO_FAULT, SHORT_KEYS, NO_DISCARDING = range(3)
HUB, BLOCK, BLOCKS = 4, 6, 3
SEEDS = range(25)


def signs(rng, variables, length):
    chosen = rng.choice(variables, length, replace=False)
    return dict(zip(chosen, rng.choice([-1, 1], length), strict=True))


def clause(terms):
    """A row is its terms and its two bounds."""
    return terms, 1 - sum(a < 0 for a in terms.values()), np.inf


def random_clauses(rng, variables, upper, count=20):
    bits = variables[upper[variables] == 1]
    return [clause(signs(rng, bits, 3)) for _ in range(count)]


def parities(rng, variables, upper):
    rows = random_clauses(rng, variables, upper, 4)
    for _ in range(4):
        terms = signs(rng, variables[upper[variables] == 1], 3)
        for flips in [(1, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1)]:
            rows.append(clause({j: terms[j] * flip for j, flip in zip(terms, flips, strict=True)}))
    return rows


def gates(rng, variables, upper):
    """The last few are each an if-then-else of earlier ones."""
    rows = random_clauses(rng, variables, upper, 8)
    bits = variables[upper[variables] == 1]
    for at in range(len(bits) - 4, len(bits)):
        (test, sign), *branches = signs(rng, bits[:at], 3).items()
        for (branch, own), side in zip(branches, (sign, -sign), strict=True):
            rows += [clause({test: side, branch: own * way, bits[at]: -way}) for way in (1, -1)]
    return rows


def linear_rows(rng, variables, upper):
    rows = random_clauses(rng, variables, upper, 5)
    for _ in range(7):
        terms = {j: a * rng.integers(1, 4) for j, a in signs(rng, variables, 5).items()}
        least = sum(min(a, 0) * upper[j] for j, a in terms.items())
        most = sum(max(a, 0) * upper[j] for j, a in terms.items())
        low, high = np.round(rng.uniform(0.1, 0.35, 2) * (most - least))
        rows.append((terms, least + low, most - high))
    return rows


def as_program(rows, upper):
    A = np.zeros((len(rows), len(upper)))
    for line, (terms, _, _) in zip(A, rows, strict=True):
        line[list(terms)] = list(terms.values())
    low, high = np.array([row[1:] for row in rows], dtype=float).T
    return Program(csr_array(A), low.copy(), high.copy(), upper)


def blocks(rng, makers, integers):
    """Blocks that share only a hub, so that they fall apart once that is set."""
    order = rng.permutation(HUB + BLOCKS * BLOCK)
    upper = np.ones(len(order))
    upper[rng.choice(order, integers, replace=False)] = rng.integers(2, 5, integers)
    rows = []
    for own in order[HUB:].reshape(BLOCKS, BLOCK):
        rows += makers[rng.integers(len(makers))](rng, np.concatenate([order[:HUB], own]), upper)
    return as_program(rows, upper), order


def trap(rng):
    """A learned clause takes points from a component whose neighbour has none.

    With t, the search learns that a implies y. Without t, deciding s parts a from y. Under s, y has
    no value, so a seems impossible. Without s, the same component of a comes up again.
    """
    order = rng.permutation(18)
    t, s, a, b, p, q, r, y, z, w, *padding = order + 1
    clauses = [[-t, -y], [t, p], [t, q], [-a, p], [-a, q], [a, b], [r, a, b], [s, r], [-s, r]]
    clauses += [[-p, -q, y, z], [-p, -q, y, -z], [-s, -y, w], [-s, -y, -w]]
    # These make t the first decision, and a or s the second.
    clauses += [[-t, a, each] for each in padding[:4]] + [[t, s, each] for each in padding[4:]]
    rows = [clause({abs(lit) - 1: np.sign(lit) for lit in own}) for own in clauses]
    upper = np.ones(len(order))
    return as_program(rows + random_clauses(rng, order[10:], upper, 12), upper), order


KINDS = {
    "clauses": lambda rng: blocks(rng, [random_clauses], 0),
    "parities": lambda rng: blocks(rng, [parities], 0),
    "circuits": lambda rng: blocks(rng, [gates], 0),
    "pseudo-Boolean": lambda rng: blocks(rng, [linear_rows], 0),
    "integers": lambda rng: blocks(rng, [linear_rows], 2),
    "mixtures": lambda rng: blocks(rng, [random_clauses, parities, gates, linear_rows], 2),
    "traps": trap,
}


def enumerated(program, order):
    """Every point. They grow a variable at a time, while each row can still hold."""
    A, upper = program.A.toarray()[:, order], program.upper[order]
    points = np.zeros((1, 0))
    for j, top in enumerate(upper):
        values = np.tile(np.arange(top + 1), len(points))
        points = np.column_stack([np.repeat(points, int(top) + 1, axis=0), values])
        so_far, rest = points @ A[:, : j + 1].T, A[:, j + 1 :] * upper[j + 1 :]
        fits = so_far + np.minimum(rest, 0).sum(axis=1) <= program.row_upper
        fits &= so_far + np.maximum(rest, 0).sum(axis=1) >= program.row_lower
        points = points[fits.all(axis=1)]
    return points[:, np.argsort(order)].astype(np.int8)


@cache
def case(kind, seed):
    program, order = KINDS[kind](np.random.default_rng(seed))
    return program, enumerated(program, order)


@cache
def shadow(kind, seed, sampled):
    """The values of the first `sampled` variables that extend to a point."""
    points = case(kind, seed)[1][:, :sampled]
    numbers = np.ravel_multi_index(points.T, points.max(axis=0, initial=0) + 1)
    return points[np.unique(numbers, return_index=True)[1]]


def searched(rows, sampled, tree_weight=0, fault=NO_FAULT):
    search = kernels.Search(rows, sampled, 1000, tree_weight, fault)
    assert search.run(10**8, 2**30)
    return search.take()


def has_points(graph, points):
    """By their number, and by their total weight and means under random weights."""
    if not graph.roots or not len(points):
        return not graph.roots and not len(points)
    rates = np.random.default_rng(0).normal(size=points.shape[1])
    log_sum, means = graph.moments(rates)
    return (
        graph.counts_modulo(2**32 - 1, np.zeros(0, dtype=np.uint32))[0] == len(points)
        and math.isclose(log_sum, logsumexp(points @ rates), abs_tol=1e-9)
        and np.allclose(means, softmax(points @ rates) @ points, rtol=0, atol=1e-9)
    )


def mismatches(kind, fault):
    for seed, hidden, tree_weight in itertools.product(SEEDS, (0, 4, 10), (0, 1000)):
        program, _ = case(kind, seed)
        sampled = program.size - hidden
        graph = searched(program.compiled(), sampled, tree_weight, fault)
        if not has_points(graph, shadow(kind, seed, sampled)):
            yield seed, hidden, tree_weight


@pytest.mark.parametrize("kind", KINDS)
def test_the_search_matches_enumeration(kind):
    assert sum(len(case(kind, seed)[1]) > 1 for seed in SEEDS) > len(SEEDS) / 2
    assert not list(mismatches(kind, NO_FAULT))


@pytest.mark.parametrize(
    ("kind", "fault"), [*((kind, SHORT_KEYS) for kind in KINDS), ("traps", NO_DISCARDING)]
)
def test_a_planted_fault_does_not(kind, fault):
    assert any(mismatches(kind, fault))


@pytest.mark.parametrize("kind", KINDS)
def test_simplifying_first_changes_no_point(kind):
    for seed, hidden, is_thorough in itertools.product(SEEDS, (0, 10), (False, True)):
        program, points = case(kind, seed)
        sampled = program.size - hidden
        try:
            rows = kernels.simplified(program.compiled(), sampled, is_thorough, 10**7)
        except td.InfeasibleError:
            assert not len(points), seed
        else:
            assert has_points(searched(rows, sampled), shadow(kind, seed, sampled)), seed


@pytest.mark.parametrize("kind", KINDS)
def test_samples_of_a_projection_have_their_weights(kind):
    sampled = 12
    seed = next(seed for seed in SEEDS if len(shadow(kind, seed, sampled)) > 20)
    program, points = case(kind, seed)[0], shadow(kind, seed, sampled)
    rates = np.zeros(program.size)
    rates[:sampled] = np.random.default_rng(seed).normal(0, 0.5, sampled)
    bounds = program.row_lower, program.row_upper, 0, program.upper
    model = td.Model.from_arrays(program.A, *bounds, rates)
    truth = dict(zip(map(tuple, points.tolist()), points @ rates[:sampled], strict=True))
    samples = td.sample(model, 4000, over=model.names[:sampled], method="compile", seed=0)
    assert p_value(samples.values, truth) > FITS


def test_learned_units_do_not_make_the_work_quadratic():
    """In each copy, the first decision fails at once, which teaches a unit."""
    one = np.array(
        [[-1, 1, 0, 0, 0], [-1, 0, 1, 0, 0], [0, -1, -1, 0, 0], [1, 0, 0, 1, 1], [1, 0, 0, -1, -1]]
    )

    def work(copies):
        A = csr_array(block_diag([csr_array(one)] * copies), dtype=float)
        low = np.tile(1.0 - (one < 0).sum(axis=1), copies)
        program = Program(A, low, np.full(len(low), np.inf), np.ones(A.shape[1]))
        search = kernels.Search(program.compiled(), program.size, 10**6, 0)
        assert search.run(10**9, 2**30)
        return search.work

    assert work(4000) < 6 * work(1000)
