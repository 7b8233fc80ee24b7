"""The Gumbel search against enumeration, and the known mistakes that these tests must catch."""

import numpy as np
import pytest
from exact import FITS, MODELS, log_weights, log_z, p_value
from scipy import stats
from whole import Whole

import truedraw as td
from truedraw._limits import Limits
from truedraw.backends import backend_name
from truedraw.engine.envelopes import geometric
from truedraw.engine.envelopes.protocol import Tally
from truedraw.engine.envelopes.split import Splitter
from truedraw.engine.gumbel import search as gumbel
from truedraw.engine.gumbel.search import Arrival, Search, flat_envelope

LIMITS = Limits()
N = 1500


def steep():
    """Few points with very different weights, so that a small bias shows."""
    return td.Model.from_arrays([[2, 3, 4, 1]], None, 5, log_weight=[1.4, 0.3, 2.0, -0.6])


def fit(model, plain, search=Search, backend="highs", n=N):
    """p-values of the points against enumeration, and of the maxima against Gumbel(ln Z)."""
    whole, truth, rng = Whole(model), log_weights(model), np.random.default_rng(0)
    target, computed = whole.planner.target, whole.planner.computed
    tilt = Splitter(target, computed, LIMITS).tighten
    envelope = flat_envelope(target, LIMITS) if plain else tilt(LIMITS)
    searcher = search(envelope, backend, plain, LIMITS, tally := Tally())
    tops = [top for _ in range(n) if (top := searcher.top(1, rng)).points]
    assert tally.lp_solves > 0
    values = whole.values(np.stack([top.points[0] for top in tops], axis=1))
    maxima = [top.values[0] + whole.log_constant for top in tops]
    return p_value(values, truth), stats.kstest(maxima, stats.gumbel_r(log_z(truth)).cdf).pvalue


@pytest.mark.parametrize("plain", [False, True])
@pytest.mark.parametrize("model", [steep, MODELS["knapsack"], MODELS["products"]])
def test_points_and_maxima_have_the_right_distribution(model, plain):
    assert min(fit(model(), plain)) > FITS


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
        relaxed = arrival.node.relaxed
        integral = relaxed is not None and np.allclose(relaxed, np.rint(relaxed))
        return (
            []
            if integral and arrival.node.log_mass < self._envelope.log_mass
            else (super().branch(arrival, rng))
        )


class InheritsAcrossEnvelopes(Search):
    """Lowers q on a half to its LP bound, but keeps the noise that was drawn under the old q."""

    def _solve(self, node):
        super()._solve(node)
        if node.bound > -np.inf:
            node.offset += node.bound
            node.log_mass += node.bound
            node.bound = 0.0


class PrunesOnThePlainBound(Search):
    def ceiling(self, arrival):
        node = arrival.node
        cost = self._envelope.target.c
        return arrival.noise + self._lp.maximise(cost, node.lower, node.upper).value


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


def test_the_halves_of_a_node_share_its_mass():
    planner, rng = Whole(MODELS["wide"]()).planner, np.random.default_rng(0)
    envelope = Splitter(planner.target, planner.computed, LIMITS).tighten(LIMITS)
    search = Search(envelope, "highs", False, LIMITS, Tally())
    node, noise, _ = next(search._root_arrivals(rng))
    point = geometric.draw(node.rates, node.lower, node.upper, rng)
    left, right = search.branch(Arrival(node, noise, point), rng)
    assert np.logaddexp(left.node.log_mass, right.node.log_mass) == pytest.approx(node.log_mass)
    assert max(left.noise, right.noise) < noise
    assert left.node.contains(point) != right.node.contains(point)
