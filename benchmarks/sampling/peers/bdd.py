"""Exact sampling from a binary decision diagram built by CUDD."""

from functools import reduce
from operator import and_
from tempfile import NamedTemporaryFile

import numpy as np
from dd import cudd
from scipy.sparse import csr_array
from scipy.sparse.csgraph import reverse_cuthill_mckee
from scipy.special import log_expit

from benchmarks.sampling.peers.binary import binary, fold


def levels(program):
    """Each bit's level: as written, unless another order halves the total span of the rows."""
    rows = [bits for bits, *_ in program.rows if bits]
    written = np.arange(program.size)
    mentioned = np.concatenate(rows)
    owner = np.repeat(np.arange(len(rows)), [len(bits) for bits in rows])
    incidence = csr_array((np.ones(len(owner)), (owner, mentioned)), (len(rows), program.size))
    by_first_mention = list(dict.fromkeys([*mentioned, *written]))
    banded = reverse_cuthill_mckee((incidence.T @ incidence).tocsr(), symmetric_mode=True)

    def span(level):
        return sum(np.ptp(level[bits]) for bits in rows)

    best = written
    for level in map(np.argsort, (by_first_mention, banded)):
        if 2 * span(level) < span(best):
            best = level
    return best


def conjunction(bdd, rows, level):
    """The rows, conjoined from the bottom of the order up."""
    bdd.declare(*map(str, range(len(level))))
    variables = [bdd.var(str(i)) for i in range(len(level))]

    def diagram(bits, coefficients, lower, upper):
        terms = sorted(zip(level[bits].tolist(), coefficients, strict=True))
        row = [variables[i] for i, _ in terms], [a for _, a in terms], lower, upper
        return fold(row, bdd.ite, bdd.true, bdd.false)

    parts = sorted((diagram(*row) for row in rows), key=lambda part: -part.level)
    return reduce(and_, parts)


def flatten(bdd, root):
    """Levels and (low, high) children, read from CUDD's dump, which beats a walk in Python.

    Node 2k is the dump's node k + 1, and node 2k + 1 its complement. So 0 is true and 1 false.
    """
    with NamedTemporaryFile("r", suffix=".dddmp") as file:
        bdd.dump(file.name, [root])
        next(line for line in file if line.startswith("1 T"))
        table = np.loadtxt(file, np.int64, comments=".", usecols=(1, 4, 3), ndmin=2)
    level, edges = np.r_[len(bdd.vars), table[:, 0]], np.r_[[[1, 1]], table[:, 1:]]
    children = 2 * (abs(edges) - 1) + (edges < 0)
    return level.repeat(2), np.stack([children, children ^ 1], axis=1).reshape(-1, 2)


def sample(model, n, seed):
    program = binary(model)
    level_of_bit = levels(program)
    bdd = cudd.BDD()
    bdd.configure(reordering=False)
    root = conjunction(bdd, program.rows, level_of_bit)
    level, children = flatten(bdd, root)

    # Each bit's weights are normalised, so the levels that an edge skips contribute a factor of 1.
    log_weight = program.log_weight[np.argsort(level_of_bit)]
    log_off, log_on = log_expit(-log_weight), log_expit(log_weight)
    log_mass = np.r_[0, -np.inf, np.zeros(len(level) - 2)]
    chance = np.zeros(len(level))
    layers = np.split(np.argsort(level), np.cumsum(np.bincount(level)))
    for i in reversed(range(program.size)):
        low, high = log_mass[children[layers[i]]].T
        log_mass[layers[i]] = np.logaddexp(low + log_off[i], high + log_on[i])
        chance[layers[i]] = np.exp(high + log_on[i] - log_mass[layers[i]])

    rng = np.random.default_rng(seed)
    bits, node = np.empty((program.size, n), np.int8), np.full(n, len(level) - 2 + root.negated)
    for i in range(program.size):
        here = level[node] == i
        bits[i] = rng.random(n) < np.where(here, chance[node], np.exp(log_on[i]))
        node = np.where(here, children[node, bits[i]], node)
    yield program.decode(bits[level_of_bit].T)
