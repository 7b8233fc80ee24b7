"""The program over labellings against its formula, on every labelling of a few nodes."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chisquare

from truedraw.cluster.inference.claims import Claim
from truedraw.cluster.inference.joint import CellTree, JointPosterior

K, TOLERANCE, ERROR_RATE = 3, 0.25, 0.2
CELL = np.array([0, 0, 0, 1, 1, 1, 2, 2, 2])
TREE = CellTree(CELL, np.array([[0, 1], [1, 2]]), np.array([0.9, 0.3]), 0.6)
CLAIMS = [
    Claim(0, (0,), 1, True),
    Claim(1, (4,), 0, False),
    Claim(2, (1, 2, 3, 6), 0, True),
    Claim(3, (3, 5, 7, 8), 2, False),
]


def prior(seed):
    return 0.1 + 0.7 * np.random.default_rng(seed).dirichlet([1] * K, len(CELL))


def enumerated(chances, claims):
    """Each row's node; and each labelling of the nodes, with its chance and each slip's."""
    singled = sorted({claim.rows[0] for claim in claims if len(claim.rows) == 1})
    node = CELL.copy()
    node[singled] = 3 + np.arange(len(singled))
    unary = np.array(
        [*(chances[cell == CELL].mean(axis=0) for cell in range(3)), *chances[singled]]
    )
    edges = [(0, 1, 0.9), (1, 2, 0.3), *((CELL[row], node[row], 0.6) for row in singled)]
    labellings = np.array(list(product(range(K), repeat=len(unary))))
    weights, slips = [], []
    for z in labellings:
        shares = [np.mean(z[node[list(claim.rows)]] == claim.label) for claim in claims]
        fits = [
            (share >= 1 - TOLERANCE) == c.holds for share, c in zip(shares, claims, strict=True)
        ]
        answers = ERROR_RATE / K + (1 - ERROR_RATE) * np.array(fits, dtype=float)
        couplings = sum(J for a, b, J in edges if z[a] == z[b])
        weights.append(unary[np.arange(len(z)), z].prod() * np.exp(couplings) * answers.prod())
        slips.append(ERROR_RATE / K / answers)
    return node, labellings, np.array(weights) / sum(weights), np.array(slips)


claim_parts = st.tuples(
    st.sampled_from([(0,), (4,), (5,), (1, 2, 3, 6), (3, 7, 8), (0, 4, 5, 8)]),
    st.integers(0, K - 1),
    st.booleans(),
)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 100), st.lists(claim_parts, max_size=4))
def test_marginals_and_slips_are_those_of_the_formula(seed, parts):
    claims = [Claim(position, *own) for position, own in enumerate(parts)]
    joint = JointPosterior(TREE, prior(seed), claims, TOLERANCE, ERROR_RATE, {"seed": 0})
    node, labellings, chances, slips = enumerated(prior(seed), claims)
    assert list(joint.slips().values()) == pytest.approx((chances @ slips).tolist())
    for row in np.flatnonzero(node >= 3):
        assert joint.chances[row] == pytest.approx(np.bincount(labellings[:, node[row]], chances))


def test_rows_alike_have_the_marginals_of_their_cell():
    alike = prior(0)[CELL]
    joint = JointPosterior(TREE, alike, CLAIMS[2:], TOLERANCE, ERROR_RATE, {"seed": 0})
    _, labellings, chances, _ = enumerated(alike, CLAIMS[2:])
    marginals = np.array([np.bincount(labellings[:, cell], chances) for cell in CELL])
    assert joint.chances == pytest.approx(marginals)


@pytest.mark.parametrize("method", ["auto", "gumbel"])
def test_draws_follow_the_formula(method, monkeypatch):
    monkeypatch.setattr("truedraw.cluster.inference.joint._DRAWS", 6000)
    joint = JointPosterior(
        TREE, prior(1), CLAIMS, TOLERANCE, ERROR_RATE, {"seed": 0, "method": method}
    )
    _, labellings, chances, _ = enumerated(prior(1), CLAIMS)
    drawn = Counter(map(tuple, joint.draws.tolist()))
    seen = np.array([drawn[tuple(z)] for z in labellings.tolist()])

    def p_value(weights):
        due = weights * seen.sum() / weights.sum()
        bins = np.unique(np.where(due > 10, 1 + np.arange(len(due)), 0), return_inverse=True)[1]
        return chisquare(np.bincount(bins, seen), np.bincount(bins, due)).pvalue

    assert p_value(chances) > 1e-3 > p_value(chances * 1.4 ** (labellings[:, 1] == 0))
