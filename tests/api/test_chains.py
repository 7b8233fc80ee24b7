"""`method="chain"` and `exact=False`."""

import pickle

import numpy as np
import pytest
from exact import FITS, MODELS, log_weights, models, p_value
from hypothesis import given, settings
from scipy.linalg import block_diag
from scipy.special import comb

import truedraw as td
from benchmarks.sampling import field, heavy_modes
from truedraw.api import sources
from truedraw.engine.chain import ensemble, mode_search
from truedraw.engine.chain.landscape import Landscape
from truedraw.engine.chain.portfolio import ChainPortfolio
from truedraw.engine.chain.protocol import SearchOutcome


def chain(model, n, **keywords):
    return td.sample(model, n, method="chain", **{"seed": 0} | keywords)


def switch_off_mode_search(monkeypatch):
    monkeypatch.setattr(mode_search.ModeSearch, "step", lambda *_: None)
    monkeypatch.setattr(mode_search.ModeSearch, "is_done", True)


def margins(rows, columns):
    """Tables of 0 and 1 that are half ones in each row and column."""
    A = np.vstack([np.kron(np.eye(rows), np.ones(columns)), np.tile(np.eye(columns), rows)])
    sums = np.r_[np.full(rows, columns // 2), np.full(columns, rows // 2)]
    return A, sums


def wells(size, log_odds):
    """A switch, the last variable, forces all others to be at most 1, or at least 8, of 9."""
    A = np.c_[np.eye(size), np.full(size, -8)]
    return td.Model.from_arrays(A, 0, 1, 0, [9] * size + [1], [0] * size + [log_odds])


def magnet(size, flipped):
    """Spins with all their products: one well has few ones, and a heavier, narrower one has most.

    No variable is constant in the wide well. The first `flipped` spins are negated.
    """
    first, second = np.triu_indices(size, 1)
    unit, pull, coupling = np.eye(size + len(first)), -5.0, 10.3 / (size - 1)
    negated = np.arange(size) < flipped
    spins, both = unit[:size] * np.where(negated, -1, 1)[:, None], unit[size:]
    a, b, one_a, one_b = spins[first], spins[second], 1 * negated[first], 1 * negated[second]
    A = np.vstack([both - a, both - b, a + b - both])
    weight = pull * spins.sum(axis=0) + coupling * both.sum(axis=0)
    model = td.Model.from_arrays(A, None, np.r_[one_a, one_b, 1 - one_a - one_b], log_weight=weight)
    ones = np.arange(size + 1)
    mass = comb(size, ones) * np.exp(pull * ones + coupling * comb(ones, 2))
    return model, negated, mass[ones > size / 2].sum() / mass.sum()


@pytest.mark.parametrize("name", MODELS)
def test_samples_follow_the_target(name):
    model = MODELS[name]()
    samples = chain(model, 4000)
    assert p_value(samples.values, log_weights(model)) > FITS
    assert not samples.exact
    assert "NOT exact" in repr(samples[:3])
    assert 1 <= samples.stats.rhat <= 1.05
    assert 2500 < samples.stats.ess <= 4000


@settings(max_examples=25, deadline=None, derandomize=True)
@given(models())
def test_random_models_with_beta_and_within(model):
    if truth := log_weights(model, beta=0.2, within=4):
        assert p_value(chain(model, 800, beta=0.2, within=4).values, truth) > FITS
    else:
        with pytest.raises(td.InfeasibleError):
            chain(model, 10)


def test_hidden_variables_do_not_weigh_a_point():
    A = [[2, 1, 0, 3, 2, 0], [0, 2, 1, -2, 3, 5], [1, 0, -1, 2, -3, 2]]
    model = td.Model.from_arrays(A, [3, 4, -2], [8, 9, 3], 0, [2, 2, 1, 3, 3, 2])
    over = list(model.names[:3])
    truth = log_weights(model, over=over)
    assert p_value(chain(model, 1000, over=over).values, truth) > FITS
    assert p_value(chain(model, 1000).values[:, :3], truth) < 1e-12


def test_wide_integers_in_an_equality():
    values = chain(td.Model.from_arrays([[1, 1, 1]], 10**9, 10**9, 0, 10**9), 2000).values
    assert (values.sum(axis=1) == 10**9).all()
    tenths = np.minimum(10 * (1 - values[:, :1] / 10**9) ** 2, 9)  # uniform, in a triangle
    assert p_value(tenths, {(k,): 0.0 for k in range(10)}) > FITS


def test_the_seed_alone_fixes_the_samples():
    model = MODELS["assignment"]()
    values = chain(model, 300).values
    assert (chain(model, 300, n_jobs=2, time_limit=500).values == values).all()
    batches = td.Sampler(model, method="chain", seed=0).batches(300)
    assert (np.concatenate([batch.values for batch in batches]) == values).all()
    assert (chain(model, 300, seed=1).values != values).any()


def test_a_sampler_is_pickled_reweighted_and_conditioned():
    model = MODELS["knapsack"]()
    sampler = td.Sampler(model, method="chain", seed=0)
    sampler.sample(5)
    copy = pickle.loads(pickle.dumps(sampler))
    assert (copy.sample(20).values == sampler.sample(20).values).all()
    sampler.reweight(np.zeros(7))
    truth = dict.fromkeys(log_weights(model), 0.0)
    assert p_value(sampler.sample(2000).values, truth) > FITS
    samples = sampler.sample(1000, given={model.names[1]: 1})
    assert p_value(samples.values, {x: 0.0 for x in truth if x[1]}) > FITS
    assert not samples.exact


def test_distinct_samples_are_not_called_exact():
    samples = chain(MODELS["knapsack"](), 20, replace=False)
    assert len(np.unique(samples.values, axis=0)) == 20
    assert not samples.exact


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("size", "log_odds"), [(3, 1.0), (40, 1.0), (40, -2.5)])
def test_two_wells_are_weighed_rightly_or_refused(size, log_odds, seed, monkeypatch):
    monkeypatch.setattr(ensemble.Chains, "patience", 3e8)
    try:
        samples = chain(wells(size, log_odds), 1000, seed=seed)
    except td.LimitError as error:
        assert "do not agree on variables such as 'x" in str(error)  # noqa: PT017
    else:
        assert p_value(samples.values[:, -1:], {(0,): 0, (1,): log_odds}) > FITS


@pytest.mark.parametrize("flipped", [0, 20])
def test_a_well_that_no_start_falls_into_is_not_overlooked(flipped, monkeypatch):
    monkeypatch.setattr(ensemble.Chains, "patience", 3e8)
    model, negated, heavy = magnet(40, flipped)
    assert heavy > 0.9
    base = Landscape.draw_base
    monkeypatch.setattr(Landscape, "draw_base", lambda *a: np.r_[negated, base(*a)[40:]])
    with pytest.raises(td.LimitError, match="do not agree"):
        chain(model, 100)
    switch_off_mode_search(monkeypatch)
    assert (chain(model, 100).values[:, :40] != negated).mean() < 0.1


def test_exact_false_is_exact_where_that_is_quick():
    model = MODELS["parts"]()
    samples = td.sample(model, 100, seed=0, exact=False)
    assert samples.exact
    assert samples.stats.rhat is None
    assert samples.stats.ess is None
    assert (samples.values == td.sample(model, 100, seed=0).values).all()


def test_exact_false_chooses_for_each_part(monkeypatch):
    started = []
    monkeypatch.setattr(
        sources, "ChainPortfolio", lambda *a: started.append(a[0]) or ChainPortfolio(*a)
    )
    A, sums = margins(20, 20)
    model = td.Model.from_arrays(block_diag(A, [[2, 3, 4]]), np.r_[sums, 0], np.r_[sums, 6])
    samples = td.sample(model, 200, seed=0, exact=False)
    assert not samples.exact
    assert samples.stats.method == "chain"
    assert [target.program.size for target in started] == [400]
    assert abs(samples.values[:, :400].mean(axis=0) - 0.5).max() < 0.17


def test_exact_false_draws_exactly_where_the_chains_fail(monkeypatch):
    monkeypatch.setattr(ensemble.Chains, "patience", 0)
    monkeypatch.setattr(sources, "_QUICK_WORK", 1)
    model = MODELS["knapsack"]()
    samples = td.sample(model, 2000, seed=0, exact=False)
    assert samples.exact
    assert p_value(samples.values, log_weights(model)) > FITS


def test_a_league_whose_schedules_lie_far_apart():
    model = td.Model.from_pulp(field.round_robin(1 / 3))
    assert td.check(model, chain(model, 2000)).passed


def test_exact_must_be_a_truth_value():
    with pytest.raises(td.ModelError, match="exact must be True or False"):
        td.sample(MODELS["knapsack"](), exact="no")


def is_right_or_refused(case):
    verdicts = heavy_modes.share_verdict, heavy_modes.log_partition_verdict
    return all(verdict(case, seed=0) in ("right", "refused") for verdict in verdicts)


@pytest.mark.parametrize("form", ["sum", "continuous"])
def test_a_rare_heavy_bundle_among_decoys_is_not_left_out(form, monkeypatch):
    monkeypatch.setattr(ensemble.Chains, "patience", 5e8)
    case = heavy_modes.bundles(48, 8, 7, 60 if form == "sum" else 10, 20, form)
    assert is_right_or_refused(case)
    switch_off_mode_search(monkeypatch)
    assert heavy_modes.share_verdict(case, seed=0) == "WRONG"
    assert heavy_modes.log_partition_verdict(case, seed=0) == "WRONG"


def test_a_mode_without_the_heaviest_point_is_not_left_out(monkeypatch):
    monkeypatch.setattr(ensemble.Chains, "patience", 5e8)
    monkeypatch.setattr(mode_search, "heaviest_points", lambda *_: ())
    assert is_right_or_refused(heavy_modes.passwords(64, 26, 100, 3, "sum"))


def test_the_solver_finds_a_heavy_mode_by_itself(monkeypatch):
    monkeypatch.setattr(ensemble.Chains, "patience", 5e8)
    monkeypatch.setattr(mode_search, "_changes", lambda *_: ())
    monkeypatch.setattr(mode_search, "_ANNEALED_STARTS", 0)
    assert is_right_or_refused(heavy_modes.passwords(64, 26, 20, 3, "sum"))


def test_an_unfinished_search_is_no_agreement(monkeypatch):
    monkeypatch.setattr(ensemble.Chains, "patience", 5e8)
    monkeypatch.setattr(mode_search.ModeSearch, "_extremes", lambda *_: ())
    monkeypatch.setattr(Landscape, "mend", lambda *_: SearchOutcome(None, 1e6))
    monkeypatch.setattr(mode_search, "point_in", lambda *_: None)
    with pytest.raises(td.LimitError, match=r"may have missed solutions.* values of 'flag0000'"):
        chain(heavy_modes.passwords(40, 30, 1, 1).problem, 10, beta=1)


def test_variables_that_only_a_solver_shows_to_be_constant():
    """The last is 1 only if three pigeons have two holes to themselves."""
    homes = np.c_[np.kron(np.eye(3), np.ones(2)), -np.ones(3)]
    holes = np.c_[np.tile(np.eye(2), 3), np.zeros(2)]
    model = td.Model.from_arrays(np.r_[homes, holes], [0] * 5, [2, 2, 2, 1, 1])
    assert p_value(chain(model, 2000).values, log_weights(model)) > FITS


def test_ln_z_weighs_hidden_variables():
    case = heavy_modes.bundles(10, 4, 3, 1, 2, "continuous")
    truth = td.log_partition(case.problem, beta=1, **case.keywords).value
    estimate = td.log_partition(case.problem, beta=1, method="chain", seed=0, **case.keywords)
    assert estimate.stderr < 0.15
    assert estimate.value == pytest.approx(truth, abs=3 * estimate.stderr)
