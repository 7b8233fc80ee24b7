"""Hold each way that works on a network to what a search on the rows alone finds."""

import math

import numpy as np
import pytest
from scipy import stats
from ways import LIMITS, enumerated, searched, shuffled, shuffled_with_lists

import truedraw as td
from truedraw._core import kernels
from truedraw.api.distribution import Distribution
from truedraw.api.options import Options
from truedraw.engine.planner import Planner
from truedraw.model import as_model
from truedraw.program.target import Target

PROPOSALS = 20_000
RARE = 1e-8  # a p-value, for a test that long runs make some 100,000 times


def solutions(network, **keywords):
    """Its outputs at each solution, in order."""
    found, is_all = kernels.DomainSearch(network.kernel, **keywords).solutions(10**7, 10**11)
    assert is_all
    return sorted(map(tuple, found.tolist()))


def check_networks(model, **options):
    """Each part's network, and the whole's, has the rows' points. Returns those networks."""
    try:
        distribution = Distribution(as_model(model), Options(**options), LIMITS)
    except td.InfeasibleError:
        return []
    whole = distribution.whole.target
    if _count(whole, searched) == 0:
        assert _count(whole, enumerated) in (0, None)
        return []
    parts = [part.target for part in distribution.parts]
    networks = map(_checked_network, parts if len(parts) == 1 else [*parts, whole])
    return [network for network in networks if network]


def _unweighted(target):
    return Planner(Target(target.program, 0 * target.c, None, target.describer))


def _count(target, way):
    try:
        envelope = way(_unweighted(target))
    except td.InfeasibleError:
        return 0
    return envelope and round(math.exp(envelope.log_mass))


def _checked_network(target):
    planner = _unweighted(target)
    if (network := planner.structure.network(LIMITS)) is None:
        return None
    listed = solutions(network)
    points = np.array(listed, dtype=float).T
    assert len(set(listed)) == len(listed) == _count(target, searched)
    assert ((points >= 0) & (points <= target.program.upper[:, None])).all()
    assert (target.program.inequalities.slack(points) >= 0).all()
    if network.has_structure:
        assert enumerated(planner).log_mass == pytest.approx(math.log(len(listed)))
    if network.has_structure and network.choices:
        for way in (shuffled, shuffled_with_lists):
            _check_shuffle(way(planner), listed)
    return network


def _check_shuffle(envelope, listed):
    batch = envelope.accept(PROPOSALS, 20 * len(listed), np.random.default_rng(0))
    drawn = set(map(tuple, batch.points.T.astype(int).tolist()))
    assert drawn <= set(listed)
    accepted, chance = batch.points.shape[1], len(listed) / math.exp(envelope.log_mass)
    assert chance <= 1 + 1e-9
    assert stats.binomtest(accepted, batch.proposed, min(chance, 1)).pvalue > RARE
    assert accepted < 20 * len(listed) or len(drawn) == len(listed)
