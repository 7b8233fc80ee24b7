"""Each kind of envelope, forced: it lies above the target, and rejection from it is exact."""

from dataclasses import replace

import numpy as np
import pytest
from exact import FITS, MODELS, log_weights, log_z, models, p_value
from hypothesis import assume, given, settings
from scipy import stats
from ways import LIMITS, WAYS, finished, flat, partly_compiled, product, split, tables, tilted
from whole import Whole

import truedraw as td
from truedraw.engine.envelopes import geometric
from truedraw.engine.envelopes.protocol import Tally
from truedraw.engine.refiners.compilers import Eliminator
from truedraw.engine.rejection import RejectionSampler


def draw(whole, envelope, n):
    sampler, tally = RejectionSampler(whole.planner.target, envelope, 0.05, 100), Tally()
    return whole.values(sampler.draw(n, np.random.default_rng(0), LIMITS, tally)), tally


@pytest.mark.parametrize("weighted", [True, False])
@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", MODELS)
def test_rejection_matches_enumeration(name, way, weighted):
    model = MODELS[name]()
    model = replace(model, log_weight=model.log_weight * weighted)
    whole, truth = Whole(model), log_weights(model)
    envelope = way(whole.planner)
    values, tally = draw(whole, envelope, 20_000)
    assert p_value(values, truth) > FITS
    # A proposal is accepted with chance Z / mass, so this checks the mass too.
    chance = np.exp(log_z(truth) - whole.log_constant - envelope.log_mass)
    assert chance <= 1 + 1e-9
    assert stats.binomtest(tally.accepted, tally.proposed, min(chance, 1)).pvalue > FITS


def test_each_way_is_really_taken():
    def planner(name):
        return Whole(MODELS[name]()).planner

    assert tilted(planner("knapsack")).log_mass < flat(planner("knapsack")).log_mass - 0.5
    for name in ("knapsack", "wide", "assignment", "products"):
        assert len(split(planner(name)).boxes) > 1
        assert not partly_compiled(planner(name)).exact
        assert tables(planner(name)).exact
    for name in ("wide", "assignment", "products"):
        assert partly_compiled(planner(name)).log_mass < product(planner(name)).log_mass - 0.01
    assert partly_compiled(planner("knapsack")).relaxed.multipliers.any()
    for name in ("knapsack", "signed", "assignment", "products"):
        forced = planner(name)
        assert finished(Eliminator(forced.structure, forced.target)).exact


@pytest.mark.parametrize("way", WAYS)
@settings(max_examples=40, derandomize=True, deadline=None)
@given(model=models())
def test_generated_models(way, model):
    assume(len(truth := log_weights(model)) > 1)
    whole = Whole(model)
    envelope = way(whole.planner)
    values, tally = draw(whole, envelope, 2000)
    assert p_value(values, truth) > FITS / 10
    chance = np.exp(log_z(truth) - whole.log_constant - envelope.log_mass)
    assert chance <= 1 + 1e-9
    assert stats.binomtest(tally.accepted, tally.proposed, min(chance, 1)).pvalue > FITS / 10


def test_accepting_every_feasible_proposal_is_noticed():
    model = MODELS["knapsack"]()
    whole = Whole(model)
    points = product(whole.planner).draw(20_000, np.random.default_rng(0))
    points = points[:, (whole.planner.target.program.inequalities.slack(points) >= 0).all(axis=0)]
    assert p_value(whole.values(points), log_weights(model)) < 1e-20


@pytest.mark.parametrize("rate", [0, 1e-9, -0.3, 2, -3])
def test_the_truncated_geometric(rate):
    x = np.arange(-3, 9)
    truth = {(int(value),): rate * value for value in x}
    ranges = np.full((3, 20_000), [[rate], [-3.0], [8.0]])
    assert geometric.log_mass(*ranges)[0] == pytest.approx(log_z(truth))
    assert geometric.mean(*ranges)[0] == pytest.approx(x @ np.exp(rate * x - log_z(truth)))
    assert p_value(geometric.draw(*ranges, np.random.default_rng(0))[:, None], truth) > FITS


def test_a_huge_range_is_even_in_its_first_and_last_digits():
    model = td.Model.from_arrays([[1, 1, 1]], 10**12, 10**12, upper=10**12)
    x = td.sample(model, 20_000, seed=0).values
    assert (x.sum(axis=1) == 10**12).all()
    for column in x.T:
        assert stats.kstest(column / 1e12, stats.beta(1, 2).cdf).pvalue > FITS
        assert stats.chisquare(np.bincount(column % 64)).pvalue > FITS
