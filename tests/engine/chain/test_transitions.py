"""The kernel against a transition matrix that is written out from its definition."""

import itertools
from functools import cache

import numpy as np
import pytest
from scipy import stats
from scipy.sparse import csr_array

from truedraw._limits import Limits
from truedraw.engine.chain.landscape import FOCUS, Landscape
from truedraw.engine.chain.penalties import Penalties
from truedraw.program.program import Program

INF = np.inf
PENALTIES = Penalties.walled(np.array([0, 0.8, 1.1]))
PROGRAMS = {
    "binary": ([[1, 1, 1, 0, 0], [0, 2, -1, 3, 1]], [1, 0], [1, 3], [1] * 5),
    "integer": ([[1, 2, -1], [3, 1, 0]], [2, -INF], [2, 9], [5, 2, 1]),
    "product": (
        [[-1, 0, 0, 1], [0, -1, 0, 1], [1, 1, 0, -1], [0, 0, 1, 2], [1, 0, 1, 0]],
        [-INF, -INF, -INF, -INF, 1],
        [0, 0, 1, 3, INF],
        [1, 1, 3, 1],
    ),
}


class Explicit:
    """Every point of the box, with its weight and the chance of each proposal from it."""

    def __init__(self, name):
        A, low, high, upper = (np.array(part, dtype=float) for part in PROGRAMS[name])
        c = np.random.default_rng(0).normal(0, 0.5, len(upper))
        self.program = Program(csr_array(A), low, high, upper)
        self.landscape = Landscape.of(self.program, c, Limits())
        assert list(self.landscape.gates) == ([3] if name == "product" else [])
        box = itertools.product(*(range(int(top) + 1) for top in upper))
        self.points = list(dict.fromkeys(map(self.computed, box)))
        self.index = {point: i for i, point in enumerate(self.points)}
        self.feasible = np.array([not self.violations(x).any() for x in self.points])
        target = np.exp(np.array(self.points) @ c)[self.feasible]
        self.target = target / target.sum()
        self.weights = np.exp([self.log_weight(x) for x in self.points])
        self.proposals = np.array([self.proposals_from(x) for x in self.points])

    def computed(self, x):
        return (*x[:3], x[0] * x[1]) if self.landscape.gates else tuple(x)

    def violations(self, x):
        """By side: how much each row is too high, and too low."""
        activity, program = self.program.A @ x, self.program
        sides = np.c_[activity - program.row_upper, program.row_lower - activity]
        return np.maximum(sides, 0).ravel()

    def log_weight(self, x):
        violations, landscape = self.violations(x), self.landscape
        total = int((1 + (violations - 1) // np.repeat(landscape.units, 2))[violations > 0].sum())
        past = max(0, total - PENALTIES.height)
        penalty = PENALTIES.table[total - past] + past * PENALTIES.tail_slope
        return landscape.c @ x - landscape.prices @ violations - penalty

    def proposals_from(self, x):
        mending, free = self.landscape.mending().toarray(), self.landscape.free
        broken = np.flatnonzero(self.violations(x))
        unfocused = (1 - FOCUS if len(broken) else 1) / 2
        lists = [(unfocused, 2 * free), (unfocused, 2 * free + 1)]
        for side in broken:
            moves = [move for move in np.flatnonzero(mending[:, side]) if move // 2 in free]
            lists.append((FOCUS / len(broken), moves))
        row = np.zeros(len(self.points))
        for chance, moves in lists:
            steps = [(move // 2, 1 if move % 2 else -1) for move in moves]
            steps = [(j, sign) for j, sign in steps if 0 <= x[j] + sign <= self.program.upper[j]]
            for j, sign in steps:
                top = int(self.program.upper[j])
                for size in range(1, top + 1):
                    alike = sum(k.bit_length() == size.bit_length() for k in range(top + 1))
                    if 0 <= x[j] + sign * size <= top:
                        y = self.computed((*x[:j], x[j] + sign * size, *x[j + 1 :]))
                        row[self.index[y]] += chance / len(steps) / top.bit_length() / alike
        return row

    def matrix(self, hastings=True):
        back = self.proposals.T if hastings else self.proposals
        moves = np.minimum(self.proposals, back * self.weights / self.weights[:, None])
        return moves + np.diag(1 - moves.sum(axis=1))

    def error(self, visits):
        """The total variation distance from the target, of the visits to feasible points."""
        return abs(visits[self.feasible] / visits[self.feasible].sum() - self.target).sum() / 2


explicit = cache(Explicit)


def stationary(matrix):
    equations = np.vstack([matrix.T - np.eye(len(matrix)), np.ones(len(matrix))])
    return np.linalg.lstsq(equations, np.r_[np.zeros(len(matrix)), 1], rcond=None)[0]


def fit(observed, expected):
    """Pearson's test of counts by state and next state, with rare cells pooled."""
    if observed[expected < 1e-12].any():
        return 0.0
    common = expected >= 5
    observed = np.r_[observed[common], observed[~common].sum()]
    expected = np.r_[expected[common], expected[~common].sum() + 1e-9]
    freedom = len(observed) - 1 - common.any(axis=1).sum()
    return stats.chi2.sf(((observed - expected) ** 2 / expected).sum(), freedom)


def kernel(chain):
    start = np.array(chain.points[0])
    return chain.landscape.chain(PENALTIES, start, np.random.default_rng(1))


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_stationary_distribution_is_the_target(name):
    chain = explicit(name)
    assert chain.error(stationary(chain.matrix())) < 1e-9
    assert chain.error(stationary(chain.matrix(hastings=False))) > 0.01


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_kernel_steps_by_that_matrix(name):
    chain = explicit(name)
    walk, once, path = kernel(chain), np.ones(1), []
    for _ in range(60_000):
        path.append(chain.index[tuple(walk.point().tolist())])
        walk.anneal(once, 1)
    counts = np.zeros(chain.proposals.shape)
    np.add.at(counts, (path[:-1], path[1:]), 1)
    visits = counts.sum(axis=1, keepdims=True)
    assert fit(counts, visits * chain.matrix()) > 1e-4
    assert fit(counts, visits * chain.matrix(hastings=False)) < 1e-12


@pytest.mark.parametrize("name", PROGRAMS)
def test_every_feasible_step_is_watched_and_not_only_returns(name):
    chain = explicit(name)
    points, _ = kernel(chain).watch(1, 60, 30_000, 10**10)
    seen = np.bincount([chain.index[tuple(x)] for x in points.tolist()], None, len(chain.points))
    matrix = chain.matrix()
    returns = ((stationary(matrix) * ~chain.feasible) @ matrix)[chain.feasible] + 1e-9
    assert seen[chain.feasible].sum() == 30_000
    assert stats.chisquare(seen[chain.feasible], 30_000 * chain.target).pvalue > 1e-4
    assert stats.chisquare(seen[chain.feasible], 30_000 * returns / returns.sum()).pvalue < 1e-12
