"""Each kind of block in a shuffle envelope, forced, under rejection and the Gumbel search."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from exact import FITS, log_z, p_value
from scipy import stats
from structured import STRUCTURED, different, truth_of, weighted
from ways import LIMITS, enumerated, shuffled, shuffled_with_lists
from whole import Whole

import truedraw as td
from truedraw.engine import planner
from truedraw.engine.envelopes import blocks, shuffle
from truedraw.engine.envelopes.blocks import Kind
from truedraw.engine.envelopes.protocol import Tally
from truedraw.engine.gumbel.search import Search
from truedraw.engine.rejection import RejectionSampler

CASES = [
    ("free_choices", shuffled, Kind.SINGLE),
    ("free_choices", shuffled_with_lists, Kind.LISTED),
    ("different", shuffled, Kind.BY_MEMBERS),
    ("spare_values", shuffled, Kind.BY_MEMBERS),
    ("teams", shuffled, Kind.BY_MEMBERS),
    ("tour", shuffled, Kind.BY_MEMBERS),
    ("uneven_strata", shuffled, Kind.BY_CLASSES),
]


def rejection_fit(model, way, n=10_000):
    """p-values of the points, and of the share accepted, which tests the mass."""
    whole, truth, tally = Whole(model), truth_of(model), Tally()
    envelope = pickle.loads(pickle.dumps(way(whole.planner)))
    sampler = RejectionSampler(whole.planner.target, envelope, 0.05, 100)
    values = whole.values(sampler.draw(n, np.random.default_rng(0), LIMITS, tally))
    chance = np.exp(log_z(truth) - whole.log_constant - envelope.log_mass)
    if chance > 1 + 1e-9:
        return p_value(values, truth), 0.0
    return p_value(values, truth), stats.binomtest(n, tally.proposed, min(chance, 1)).pvalue


def search_fit(model, way, n=1200):
    """p-values of the points, and of the maxima against Gumbel(ln Z)."""
    whole, truth, rng = Whole(model), truth_of(model), np.random.default_rng(0)
    search = Search(whole.planner.target, way(whole.planner), "highs", False, LIMITS, Tally())
    tops = [search.top(1, rng) for _ in range(n)]
    values = whole.values(np.stack([top.points[0] for top in tops], axis=1))
    maxima = [top.values[0] + whole.log_constant for top in tops]
    return p_value(values, truth), stats.kstest(maxima, stats.gumbel_r(log_z(truth)).cdf).pvalue


@pytest.mark.parametrize("scale", [0, 0.25])
@pytest.mark.parametrize(("name", "way", "kind"), CASES)
def test_rejection_matches_enumeration(name, way, kind, scale):
    model = weighted(STRUCTURED[name](), scale)
    assert {block.kind for block in way(Whole(model).planner)._blocks} == {kind}
    assert min(rejection_fit(model, way)) > FITS


@pytest.mark.parametrize(("name", "way"), [case[:2] for case in CASES])
def test_the_gumbel_search_matches_enumeration(name, way):
    assert min(search_fit(weighted(STRUCTURED[name]()), way)) > FITS


def test_a_search_that_often_draws_nothing_but_misses(monkeypatch):
    monkeypatch.setattr(shuffle, "_MAX_MISSES", 3)
    assert min(search_fit(weighted(different()), shuffled)) > FITS


@pytest.mark.parametrize("name", STRUCTURED)
def test_listed_solutions_have_their_weights(name):
    assert min(rejection_fit(weighted(STRUCTURED[name]()), enumerated, 4000)) > FITS


def test_tables_of_counts_that_are_equally_likely_are_noticed(monkeypatch):
    stratified = blocks.Blocks._stratified

    def even(self, group):
        block = stratified(self, group)
        return replace(block, chances=np.linspace(0, 1, len(block.chances) + 1)[1:])

    monkeypatch.setattr(blocks.Blocks, "_stratified", even)
    assert rejection_fit(STRUCTURED["uneven_strata"](), shuffled)[0] < 1e-20


def test_a_ceiling_below_some_weights_is_noticed(monkeypatch):
    most_weight = shuffle._log_weight_bound
    monkeypatch.setattr(shuffle, "_log_weight_bound", lambda *given: most_weight(*given) - 3)
    assert max(rejection_fit(weighted(different(), 0.8), shuffled)) < 1e-20


def test_misses_that_take_no_time_are_noticed(monkeypatch):
    draw = shuffle._WholeRegion.draw_past_misses
    monkeypatch.setattr(
        shuffle._WholeRegion, "draw_past_misses", lambda *given: (draw(*given)[0], 0)
    )
    assert search_fit(different(), shuffled, 400)[1] < 1e-20


@pytest.fixture
def shuffles_first(monkeypatch):
    """As on a model that is too large to compile: a shuffle is used wherever there is one."""
    plan = planner.Planner.plan

    def shuffling(self, *given, **keywords):
        shufflers = [each for each in self.refiners if isinstance(each, planner.Shuffler)]
        envelope = shuffled(self) if shufflers else None
        return (
            RejectionSampler(self.target, envelope, 0.05)
            if envelope
            else plan(self, *given, **keywords)
        )

    monkeypatch.setattr(planner.Planner, "plan", shuffling)


@pytest.mark.usefixtures("shuffles_first")
@pytest.mark.parametrize("method", ["auto", "gumbel"])
def test_distinct_samples_reach_points_that_a_shuffle_would_never_keep(method):
    model = replace(different(), log_weight=8 * np.eye(4).ravel())
    truth = truth_of(model)
    assert max(truth.values()) - min(truth.values()) > 15
    samples = td.sample(model, len(truth), replace=False, method=method, seed=0)
    assert set(map(tuple, samples.values.tolist())) == truth.keys()


@pytest.mark.usefixtures("shuffles_first")
@pytest.mark.parametrize("n", [2, 5])  # so that the repeat ends a batch, or is inside one
def test_a_stopped_search_that_gives_a_repeat_marks_the_distinct_samples_after_it(n, monkeypatch):
    top, tops = Search.top, []

    def second_is_stopped(*given):
        tops.append(tops[0]._replace(gap=0.5) if len(tops) == 1 else top(*given))
        return tops[-1]

    monkeypatch.setattr(Search, "top", second_is_stopped)
    samples = td.sample(different(), n, replace=False, anytime=True, seed=0)
    assert not samples.exact
    assert samples.gaps.tolist() == [0] + [0.5] * (n - 1)


@pytest.mark.usefixtures("shuffles_first")
def test_a_sampler_that_is_pickled_reweighted_and_given_values():
    model = weighted(STRUCTURED["teams"]())
    sampler = td.Sampler(replace(model, log_weight=-model.log_weight), seed=0)
    sampler.sample(10)
    sampler = pickle.loads(pickle.dumps(sampler))
    sampler.reweight(model.log_weight)
    truth = truth_of(model)
    assert p_value(sampler.sample(4000).values, truth) > FITS
    values = sampler.sample(4000, given={model.names[7]: 1}).values
    assert p_value(values, {point: w for point, w in truth.items() if point[7]}) > FITS


@pytest.mark.usefixtures("shuffles_first")
@pytest.mark.parametrize("method", ["auto", "gumbel"])
def test_a_shuffle_under_hidden_variables(method):
    model = STRUCTURED["free_choices"]()
    model = replace(model, log_weight=weighted(model).log_weight * (np.arange(10) < 6))
    truth = {point[:6]: weight for point, weight in truth_of(model).items()}
    samples = td.sample(model, 600, over=model.names[:6], method=method, seed=0)
    assert p_value(samples.values, truth) > FITS
