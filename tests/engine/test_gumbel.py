"""The Gumbel search against enumeration, and the known mistakes that these tests must catch."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from assignments import CASES, staffing
from exact import FITS, MODELS, log_weights, log_z, p_value
from scipy import stats
from ways import LIMITS, partly_compiled, product, searched, split, tables, tilted
from whole import Whole

import truedraw as td
from truedraw.backends import backend_name
from truedraw.engine.envelopes.protocol import Tally
from truedraw.engine.gumbel import search as gumbel
from truedraw.engine.gumbel.flat import FlatEnvelope
from truedraw.engine.gumbel.search import Search
from truedraw.engine.refiners.matching import Matcher

N = 1500


def steep():
    """Few points with very different weights, so that a small bias shows."""
    return td.Model.from_arrays([[2, 3, 4, 1]], None, 5, log_weight=[1.4, 0.3, 2.0, -0.6])


def matched(planner):
    matcher = Matcher(planner.target)
    return matcher.refine(LIMITS) or matcher.refine(LIMITS)


def fit(model, plain, search=Search, backend="highs", n=N, way=tilted, truth=None):
    """p-values of the points against enumeration, and of the maxima against Gumbel(ln Z)."""
    whole, truth, rng = Whole(model), truth or log_weights(model), np.random.default_rng(0)
    target = whole.planner.target
    envelope = FlatEnvelope.over(target, LIMITS) if plain else way(whole.planner)
    searcher = search(target, envelope, backend, plain, LIMITS, tally := Tally())
    tops = [top for _ in range(n) if (top := searcher.top(1, rng)).points]
    assert tally.lp_solves > 0
    values = whole.values(np.stack([top.points[0] for top in tops], axis=1))
    maxima = [top.values[0] + whole.log_constant for top in tops]
    return p_value(values, truth), stats.kstest(maxima, stats.gumbel_r(log_z(truth)).cdf).pvalue


@pytest.mark.parametrize("plain", [False, True])
@pytest.mark.parametrize("model", [steep, MODELS["knapsack"], MODELS["products"]])
def test_points_and_maxima_have_the_right_distribution(model, plain):
    assert min(fit(model(), plain)) > FITS


@pytest.mark.parametrize("way", [split, product, partly_compiled, tables, searched])
@pytest.mark.parametrize("name", ["knapsack", "wide", "switched"])
def test_the_search_on_each_envelope(name, way):
    assert min(fit(MODELS[name](), False, way=way, n=800)) > FITS


@pytest.mark.parametrize("name", ["spare places", "teams", "a budget"])
def test_the_search_on_an_assignment(name):
    model, truth = staffing(*CASES[name])
    assert min(fit(model, False, way=matched, truth=truth, n=500)) > FITS


@pytest.mark.parametrize("way", [tilted, product, tables, searched, matched])
def test_the_top_two_are_drawn_without_replacement(way):
    model, truth = staffing(4, [2, 1, 1], [2, 1, 1], 3) if way is matched else (steep(), None)
    truth, whole, rng = truth or log_weights(model), Whole(model), np.random.default_rng(0)
    total = np.exp(log_z(truth))
    pairs = {
        a + b: truth[a] + truth[b] - np.log(total - np.exp(truth[a]))
        for a, b in itertools.permutations(truth, 2)
    }
    search = Search(whole.planner.target, way(whole.planner), "highs", False, LIMITS, Tally())
    tops = [whole.values(np.stack(search.top(2, rng).points, 1)).ravel() for _ in range(800)]
    assert p_value(tops, pairs) > FITS
    assert len(search.top(1000, rng).points) == len(truth)


@pytest.mark.parametrize("plain", [False, True])
@pytest.mark.parametrize("backend", ["cbc", "glpk", "scip", "cplex"])
def test_every_backend(backend, plain):
    try:
        backend_name(backend)
    except td.ModelError as error:
        pytest.skip(str(error))
    assert min(fit(steep(), plain, backend=backend)) > FITS


class ClosesIntegralNodes(Search):
    def branch(self, arrival, rng):
        point = arrival.node.fractional
        integral = point is not None and np.allclose(point, np.rint(point))
        is_root = arrival.node is self._roots[0]
        return [] if integral and not is_root else super().branch(arrival, rng)


class InheritsAcrossEnvelopes(Search):
    """Lowers q on a half to its LP bound, but keeps the noise that was drawn under the old q."""

    def _solve(self, node):
        super()._solve(node)
        if node.max_excess > -np.inf:
            node.region = replace(node.region, offset=node.region.offset + node.max_excess)
            node.max_excess = 0.0


class PrunesOnThePlainBound(Search):
    def ceiling(self, arrival):
        bounds = arrival.node.region.bounds()
        return arrival.noise + self._lp.maximise(self._target.c, *bounds).value


def test_closing_at_an_integral_lp_point_is_caught():
    assert fit(steep(), True, ClosesIntegralNodes)[0] < FITS


def test_inheriting_noise_across_envelopes_is_caught():
    assert fit(steep(), True, InheritsAcrossEnvelopes)[0] < FITS


def test_the_plain_bound_under_an_envelope_is_caught():
    model = td.Model.from_arrays([[2, 3, 4, 1]], 6, None, log_weight=[-1.4, -0.3, -2.0, -0.6])
    assert fit(model, False)[0] > FITS
    assert fit(model, False, PrunesOnThePlainBound, n=500)[0] < FITS


def test_leaving_out_the_truncation_is_caught(monkeypatch):
    monkeypatch.setattr(gumbel, "truncated_gumbel", lambda location, _, rng: rng.gumbel(location))
    assert fit(steep(), False)[1] < FITS


def test_noise_on_each_variable_is_caught():
    model = steep()
    points = np.array(list(truth := log_weights(model)))
    costs = model.log_weight + np.random.default_rng(0).logistic(size=(N, points.shape[1]))
    assert p_value(points[(costs @ points.T).argmax(axis=1)], truth) < FITS


@pytest.mark.parametrize("way", [tilted, product, tables, searched])
def test_the_parts_of_a_region_share_its_mass(way):
    region = way(Whole(MODELS["wide"]()).planner).region(0)
    while parts := region.split(None):
        masses = [part.log_mass for part in parts]
        assert np.logaddexp.reduce(masses) == pytest.approx(region.log_mass)
        region = parts[np.argmax(masses)]
    point = region.draw(np.random.default_rng(0))
    assert region.log_mass == pytest.approx(region.rates @ point + region.offset)
