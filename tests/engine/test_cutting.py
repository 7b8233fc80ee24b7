"""Envelopes with Farkas cuts, on spanning trees that a hidden flow keeps connected."""

import itertools
import pickle
from dataclasses import replace

import numpy as np
import pytest
from exact import FITS, p_value
from scipy import stats
from scipy.sparse.csgraph import connected_components
from whole import Whole

import truedraw as td
from benchmarks.sampling.continuous import spanning_trees
from truedraw._limits import Limits
from truedraw.engine.envelopes.protocol import Tally
from truedraw.engine.planner import Planner
from truedraw.engine.refiners.cutting import Cutter
from truedraw.engine.rejection import RejectionSampler

LIMITS = Limits()


def tree_model(nodes, links, spread=0.0):
    """The model, and the edge that each sampled variable stands for."""
    problem, options = spanning_trees(nodes, links)
    model = td.Model.from_pulp(problem)
    over = tuple(variable.name for variable in options["over"])
    edges = {}
    for columns in model.A.tolil().rows:
        first, *others = sorted(model.names[j] for j in columns)
        if first in over and len(others) == 1:
            edges[first] = tuple(map(int, others[0].split("_")[1:]))
    weight = np.random.default_rng(0).normal(0, spread, len(model.names)) * model.integer
    chosen = [name for name in model.names if name in over]
    return replace(model, over=tuple(chosen), log_weight=weight), [edges[name] for name in chosen]


def adjacency(edges, used, nodes):
    matrix = np.zeros((nodes, nodes))
    matrix[tuple(np.transpose(edges))] = used
    return matrix + matrix.T


def trees(model, edges, nodes):
    return {
        used: model.log_weight[model.integer] @ used
        for used in itertools.product((0, 1), repeat=len(edges))
        if sum(used) == nodes - 1 and connected_components(adjacency(edges, used, nodes))[0] == 1
    }


@pytest.mark.parametrize("steps", [1, 6])
def test_samples_are_exact_with_few_cuts_or_many(steps):
    model, edges = tree_model(8, 12, spread=0.7)
    whole = Whole(model)
    target = whole.planner.target
    cutter = Cutter(target, Planner)
    envelopes = [cutter.refine(LIMITS) for _ in range(steps + 1)]
    first, *_, last = filter(None, envelopes)
    assert last.log_mass < first.log_mass
    sampler = pickle.loads(pickle.dumps(RejectionSampler(target, last)))
    points = sampler.draw(6000, np.random.default_rng(0), LIMITS, Tally())
    truth = trees(model, edges, 8)
    assert p_value(whole.values(points), truth) > FITS
    assert p_value(whole.values(points), {x: 0.8 * w for x, w in truth.items()}) < FITS


@pytest.mark.parametrize("method", ["auto", "gumbel"])
def test_trees_that_are_a_tiny_share_of_the_proposals(method):
    """Strong weights crowd the links together. An edge's chance is known from Kirchhoff's laws."""
    model, edges = tree_model(14, 26, spread=2.0)
    conductance = np.exp(model.log_weight[model.integer])
    weighted = adjacency(edges, conductance, 14)
    inverse = np.linalg.pinv(np.diag(weighted.sum(axis=0)) - weighted)
    chance = conductance * [inverse[u, u] + inverse[v, v] - 2 * inverse[u, v] for u, v in edges]
    n = 1500 if method == "auto" else 20
    samples = td.sample(model, n, seed=0, method=method)
    assert all(connected_components(adjacency(edges, used, 14))[0] == 1 for used in samples.values)
    for times, p in zip(samples.values.sum(axis=0), chance, strict=True):
        assert stats.binomtest(times, n, min(p, 1)).pvalue > FITS
    assert method == "gumbel" or samples.stats.acceptance_rate > 0.05
