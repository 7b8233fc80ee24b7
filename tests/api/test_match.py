from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from exact import FITS, MODELS, log_weights, models, p_value
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize, minimize_scalar
from scipy.special import softmax, xlogy

import truedraw as td
from truedraw._limits import Limits
from truedraw.api.distribution import Distribution
from truedraw.api.fitting import ExponentialFamily


@pytest.fixture
def nothing_compiles(monkeypatch):
    monkeypatch.setattr(
        Distribution, "means", lambda _, columns, *__, **___: np.full(len(columns), np.nan)
    )


def chances(model, **keywords):
    truth = log_weights(model, **keywords)
    return np.array(list(truth)), softmax(list(truth.values()))


def nearest_with_means(points, prior, columns, targets):
    """The convex program itself, over the chances of the points: no weights are involved."""
    rows, sums = np.vstack([np.ones(len(points)), points[:, columns].T]), np.r_[1, targets]
    best = minimize(
        lambda p: xlogy(p, p / prior).sum(),
        prior,
        jac=lambda p: np.log(p / prior) + 1,
        bounds=[(1e-12, 1)] * len(points),
        constraints={"type": "eq", "fun": lambda p: rows @ p - sums, "jac": lambda p: rows},
        method="SLSQP",
        options={"ftol": 1e-14, "maxiter": 1000},
    )
    assert best.success
    return best.x


CASES = [
    ("knapsack", {"x0": 0.3, "x2": 0.2, "x4": 0.3}),
    ("assignment", {"x0": 0.4, "x5": 0.4, "x15": 0.1}),
    ("signed", {"x0": 0.5, "x3": 1.0}),
]


@pytest.mark.parametrize(("name", "targets"), CASES)
def test_the_result_is_that_of_a_direct_convex_solve(name, targets):
    points, prior = chances(model := MODELS[name]())
    columns = [model.names.index(each) for each in targets]
    best = nearest_with_means(points, prior, columns, list(targets.values()))
    sampler = td.Sampler(model, seed=0)
    result = sampler.match(targets)
    assert (result.met, result.exact, result.stderr) == (True, True, 0)
    assert result.error < 1e-6
    weights = model.log_weight.copy()
    weights[columns] = list(result.log_weight.values())
    assert softmax(points @ weights) == pytest.approx(best, abs=1e-5)
    truth = dict(zip(map(tuple, points.tolist()), np.log(best), strict=True))
    assert p_value(sampler.sample(5000).values, truth) > FITS


@pytest.mark.usefixtures("nothing_compiles")
@pytest.mark.parametrize(("name", "targets"), CASES)
def test_a_search_by_samples_comes_as_near_as_it_reports(name, targets):
    points, _ = chances(model := MODELS[name]())
    columns = [model.names.index(each) for each in targets]
    result = td.Sampler(model, seed=0).match(targets)
    assert (result.met, result.exact) == (True, False)
    weights = model.log_weight.copy()
    weights[columns] = list(result.log_weight.values())
    means = softmax(points @ weights) @ points[:, columns]
    assert means == pytest.approx(list(targets.values()), abs=3 * result.stderr)


@pytest.mark.parametrize("compiles", [True, False])
@pytest.mark.parametrize("coefficient", [1, 1.5], ids=["in the LP", "only in the hull"])
def test_targets_out_of_reach_give_the_nearest_and_a_warning(coefficient, compiles, request):
    if not compiles:
        request.getfixturevalue("nothing_compiles")
    model = td.Model.from_arrays([[1, 1, 0]], None, coefficient)
    with pytest.warns(UserWarning, match="'x[01]' gets 0.[46].*'x[01]' gets 0.[46]") as caught:
        result = td.Sampler(model, seed=0).match({"x0": 0.8, "x1": 0.6, "x2": 0.1})
    assert "x2" not in str(caught[0].message)
    assert not result.met
    tolerance = 1e-4 + 4 * result.stderr
    assert list(result.means.values()) == pytest.approx([0.6, 0.4, 0.1], abs=tolerance)


def test_nobody_is_shut_out_to_bring_the_others_nearer():
    """Person 0 is in three groups with one seat each. Least squares would give them no chance."""
    groups = np.c_[np.ones(3), np.kron(np.eye(3), np.ones(3))]
    with pytest.warns(UserWarning, match="cannot all be met"):
        result = td.Sampler(td.Model.from_arrays(groups, None, 1)).match({"*": 0.5})
    best = minimize_scalar(
        lambda p: -np.log(p * (1 - p)) - 9 * np.log((1 - p) * (2 + p)), bounds=(0, 1)
    )
    assert result.means["x0"] == pytest.approx(best.x, abs=1e-4)
    assert best.x > 0.08


@pytest.mark.filterwarnings("ignore:the targets cannot")
@pytest.mark.parametrize("seed", [*range(6), 18, 35, 47, 50, 54])
def test_no_feasible_point_leads_nearer_to_the_targets(seed):
    rng = np.random.default_rng(seed)
    upper = rng.integers(1, 4, 5)
    A = rng.integers(1, 7, (2, 5)) * [[1], [-1]]
    model = td.Model.from_arrays(A, None, A @ upper * [0.45, 0.2], upper=upper)
    targets = rng.uniform(0.3, 0.9, 5) * upper
    result = td.Sampler(model).match(dict(zip(model.names, targets, strict=True)))
    means = np.array(list(result.means.values()))
    slope = (upper - targets) / (upper - means) - targets / np.maximum(means, targets / 100)
    assert ((chances(model)[0] - means) @ slope).min() > -1e-3


@pytest.mark.parametrize("target", [5, 4e5, 1e6 - 20])
def test_a_wide_variable_meets_a_target_anywhere_in_its_range(target):
    model = td.Model.from_arrays([[1, 1]], None, 1e6, upper=np.inf)
    result = td.Sampler(model).match({"x0": target})
    assert result.met
    assert result.means["x0"] == pytest.approx(target, rel=1e-4)


@pytest.mark.usefixtures("nothing_compiles")
@pytest.mark.parametrize("target", [500_005, 500_025])
def test_a_search_by_samples_moves_a_variable_that_spreads_little_within_wide_bounds(target):
    model = td.Model.from_arrays([[1, -1]], 500_000, 500_000, upper=[1e6, 30])
    result = td.Sampler(model, seed=0).match({"x0": target})
    assert result.met
    assert result.error < 4 * result.stderr


@pytest.mark.usefixtures("nothing_compiles")
def test_a_search_by_samples_moves_a_total_of_many_terms():
    terms = 100
    model = td.Model.from_arrays([[-1] + [1] * terms], 0, 0, upper=[10 * terms] + [10] * terms)
    result = td.Sampler(model, seed=0).match({"x0": 600})  # three standard deviations up
    assert result.met
    assert result.error < 4 * result.stderr


@pytest.mark.usefixtures("nothing_compiles")
@pytest.mark.parametrize("seed", range(4))
def test_a_search_by_samples_is_not_carried_off_by_a_rare_far_value(seed):
    """x0 is 2,000 to 2,010, or once in 8,000 samples 1,000 more."""
    model = td.Model.from_arrays(
        [[1, -1000, -1]], 2000, 2000, upper=[4000, 1, 10], log_weight=[0, -9, 0]
    )
    assert td.Sampler(model, seed=seed).match({"x0": 2007}).error < 5


def test_a_second_match_replaces_the_first():
    sampler = td.Sampler(td.Model.from_arrays(np.zeros((0, 2)), None, None))
    sampler.match({"x0": 0.9})
    sampler.match({"x1": 0.2})
    assert sampler.marginals()["mean"].tolist() == pytest.approx([0.5, 0.2])


@pytest.mark.parametrize(
    ("targets", "message"),
    [({}, "at least one"), ({"y": 1}, "names 'y'"), ({"x0": np.nan}, "finite"), ([1], "dict")],
)
def test_bad_targets_are_explained(targets, message):
    with pytest.raises(td.ModelError, match=message):
        td.Sampler(MODELS["knapsack"]()).match(targets)


@pytest.mark.parametrize("name", MODELS)
def test_marginals_are_exact_where_the_model_compiles(name):
    points, prior = chances(model := MODELS[name]())
    frame = td.marginals(model)
    assert frame["mean"].to_numpy() == pytest.approx(prior @ points)
    assert frame["low"].equals(frame["high"])


@pytest.mark.usefixtures("nothing_compiles")
def test_marginals_have_intervals_elsewhere():
    points, prior = chances(model := MODELS["signed"]())
    frame = td.marginals(model, confidence=0.999, seed=0)
    assert (frame["low"] < prior @ points).all()
    assert (frame["high"] > prior @ points).all()
    assert (frame["high"] - frame["low"]).max() < 0.3


@pytest.mark.parametrize(
    ("A", "total", "upper", "log_weight"),
    [
        ([[1, 1]], 1, 1, [-200, 0]),
        ([[1, 1]], 1, 1, [0, -200]),
        ([[1, 1, 1]], 1, 1, [0, -100, -300]),
        ([[1, 1]], 100, 100, [-90, 0]),
        ([[1, 1]], 100, 100, [0, -90]),
        ([[1, 1, 1]], 9, [5, 5, 9], [0, 0, -120]),
        ([[3, 5, 1]], 40, 20, [-80, 0, -80]),
    ],
    ids=["copy", "its twin", "choice", "wide copy", "its wide twin", "slack", "lattice"],
)
def test_tiny_means_keep_their_digits(A, total, upper, log_weight):
    model = td.Model.from_arrays(A, total, total, upper=upper, log_weight=log_weight)
    points, prior = chances(model)
    assert (prior @ points).min() < 1e-30
    assert td.marginals(model)["mean"].to_numpy() == pytest.approx(prior @ points, rel=1e-9, abs=0)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(models(), st.sampled_from([0, 1, 20]))
def test_exact_means_stay_within_bounds_and_keep_their_digits(model, steepness):
    model = replace(model, log_weight=steepness * model.log_weight)
    assume(log_weights(model))
    points, prior = chances(model)
    means = td.marginals(model)["mean"].to_numpy()
    assert (model.lower <= means).all()
    assert (means <= model.upper).all()
    one_signed = (model.lower >= 0) | (model.upper <= 0)
    assert means[one_signed] == pytest.approx((prior @ points)[one_signed], rel=1e-7, abs=1e-290)


@pytest.mark.parametrize("compiles", [True, False])
def test_chances_of_values_are_met_with_the_most_entropy(compiles, request):
    if not compiles:
        request.getfixturevalue("nothing_compiles")
    model = td.Model.from_arrays([[1, 1]], None, 7, upper=[6, 3])
    sampler = td.Sampler(model, seed=0)
    sampler.match({"x0": {3: 0.9}})  # which the next replaces
    result = sampler.match({"x0": {0: 0.2, 6: 0.5}}, n=20_000)
    assert result.met
    assert result.means["x0"] == pytest.approx({0: 0.2, 6: 0.5}, abs=0.015)
    points = log_weights(model)
    ways = Counter(x[0] if x[0] in (0, 6) else None for x in points)
    chance = {0: 0.2 / ways[0], 6: 0.5 / ways[6]}
    truth = {x: np.log(chance.get(x[0], 0.3 / ways[None])) for x in points}
    assert p_value(sampler.sample(3000).values, truth) > FITS
    assert sampler.match({"x0": 1.5}).met
    assert sampler.marginals(20_000)["mean"]["x0"] == pytest.approx(1.5, abs=0.08)


@pytest.mark.parametrize("evaluations", [0, 4])
def test_at_the_time_limit_the_nearest_weights_so_far_stay(evaluations, monkeypatch):
    sampler = td.Sampler(MODELS["knapsack"](), seed=0, time_limit=60)
    before = sampler.marginals()["mean"]["x0"]
    calls = iter(range(evaluations))
    means = ExponentialFamily.means

    def until_the_limit(tilted):
        if next(calls, None) is None:
            monkeypatch.setattr(Limits, "has_expired", True)
            raise td.LimitError("time_limit was reached")
        return means(tilted)

    monkeypatch.setattr(ExponentialFamily, "means", until_the_limit)
    with pytest.warns(UserWarning, match="time_limit"):
        result = sampler.match({"x0": 0.9})
    assert not result.met
    after = sampler.marginals()["mean"]["x0"]
    if evaluations:
        assert before < after == pytest.approx(result.means["x0"])
    else:
        assert after == pytest.approx(before)


@pytest.mark.parametrize(
    ("chances", "message"),
    [({}, "empty"), ({0: 2}, "from 0 to 1"), ({0: 0.7, 1: 0.7}, "add up"), ({"a": 1}, "number")],
)
def test_bad_chances_are_explained(chances, message):
    with pytest.raises(td.ModelError, match=message):
        td.Sampler(MODELS["wide"]()).match({"x0": chances})


def test_an_interrupted_match_leaves_no_weight_in_the_plans_of_a_condition(monkeypatch):
    model = td.Model.from_arrays([[2, 3, 4, 0, 0, 0], [0, 0, 0, 3, 4, 5]], None, [6, 8])
    sampler = td.Sampler(model, method="gumbel", seed=0)
    sampler.sample(given={"x0": 1})

    def interrupted(tilted, _):
        tilted.set_log_weights(np.array([3.0]))
        raise KeyboardInterrupt

    monkeypatch.setattr("truedraw.api.match.fit_exactly", interrupted)
    with pytest.raises(KeyboardInterrupt):
        sampler.match({"x3": 0.95})
    truth = {x: log for x, log in log_weights(model).items() if x[0]}
    assert p_value(sampler.sample(400, given={"x0": 1}).values, truth) > FITS


def test_chances_are_found_by_a_modellers_variable_and_by_its_negation():
    model = pytest.importorskip("ortools.sat.python.cp_model").CpModel()
    size, write = model.new_int_var(0, 6, "size"), model.new_bool_var("write")
    model.add(size + write <= 6)
    result = td.Sampler(model).match([(size, {0: 0.2, 6: 0.5}), (~write, {0: 0.1})])
    assert result.means[size] == pytest.approx({0: 0.2, 6: 0.5}, abs=1e-4)
    assert result.targets[[write, ~write]] == [{1: 0.1}, {0: 0.1}]


@pytest.mark.filterwarnings("ignore:the targets cannot all be met")
@pytest.mark.parametrize(("target", "nearest"), [(-10, 0), (5, 5), (33, 30)])
def test_an_exact_match_is_judged_by_the_range_that_the_rows_leave(target, nearest):
    offset = 20_000_000
    model = td.Model.from_arrays([[1, -1]], offset, offset, upper=[1e8, 30])
    result = td.Sampler(model).match({"x0": offset + target})
    assert result.met == (target == nearest)
    assert result.means["x0"] - offset == pytest.approx(nearest, abs=1e-3)


def test_a_negated_variable_has_the_opposite_log_weight():
    cp_model = pytest.importorskip("ortools.sat.python.cp_model")
    model = cp_model.CpModel()
    a, b = model.NewBoolVar("a"), model.NewBoolVar("b")
    model.AddBoolOr([a, b])
    result = td.Sampler(model).match({~a: 0.8})
    assert result.means[~a] == pytest.approx(0.8)
    assert result.log_weight[~a] == -result.log_weight[a] == pytest.approx(np.log(8))


def test_a_match_that_measures_nothing_says_that_the_earlier_one_is_gone(monkeypatch):
    sampler = td.Sampler(MODELS["knapsack"](), seed=0, time_limit=60)
    unmatched = sampler.marginals()["mean"]["x0"]
    sampler.match({"x0": 0.9})

    def at_the_limit(_):
        monkeypatch.setattr(Limits, "has_expired", True)
        raise td.LimitError("time_limit was reached")

    monkeypatch.setattr(ExponentialFamily, "means", at_the_limit)
    with pytest.warns(UserWarning, match="as they were before any match"):
        sampler.match({"x0": 0.8})
    assert sampler.marginals()["mean"]["x0"] == pytest.approx(unmatched)


def test_an_exact_match_that_falls_short_does_not_ask_for_more_samples(monkeypatch):
    monkeypatch.setattr("truedraw.api.fitting._MAX_EVALUATIONS", 1)
    with pytest.warns(UserWarning, match="were not reached: "):
        td.Sampler(MODELS["knapsack"]()).match({"x0": 0.9})
