"""Presolve keeps every feasible point, once, with its weight."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from exact import MODELS, log_weights, models
from hypothesis import given, settings
from whole import Whole

import truedraw as td
from truedraw._limits import Limits
from truedraw.presolve.determined import definitions
from truedraw.presolve.pipeline import Presolved


def presolved_weights(model):
    try:
        whole = Whole(model)
    except td.InfeasibleError:
        return []
    target = whole.planner.target
    points = np.array([*itertools.product(*(range(int(u) + 1) for u in target.program.upper))]).T
    points = points[:, (target.program.inequalities.slack(points) >= 0).all(axis=0)]
    computed = whole.planner.structure.computed
    assert (computed.complete(1.0 * points[computed.drawn]) == points).all()
    values = map(tuple, whole.values(points).astype(int).tolist())
    return sorted(zip(values, target.c @ points + whole.log_constant, strict=True))


@settings(max_examples=300, derandomize=True, deadline=None)
@given(models())
def test_the_points_and_their_weights_are_kept(model):
    truth = sorted(log_weights(model).items())
    assert presolved_weights(model) == [(x, pytest.approx(weight)) for x, weight in truth]


@pytest.mark.parametrize(("name", "found"), [("products", 5), ("thresholds", 3), ("shares", 1)])
def test_determined_variables_are_recognised(name, found):
    assert len(definitions(Whole(MODELS[name]()).planner.target.program)) == found


def test_an_indicator_that_is_only_implied_is_not_determined():
    model = td.Model.from_arrays([[1, -9]], None, 0, upper=[9, 1])
    assert not definitions(Whole(model).planner.target.program)


def test_components_are_separated():
    model = MODELS["parts"]()
    targets, _ = Presolved(model, None, model.log_weight, Limits()).targets(
        model.log_weight, Limits()
    )
    assert sorted(target.program.size for target in targets) == [1, 2, 3]


@pytest.mark.parametrize(
    ("row", "total", "count"),
    [([0.1, 0.2], 0.3, 1), ([1 / 3, 2 / 3], 1, 1), ([1e-7, 3e-7], 4e-7, 1), ([1, 1], 1.00001, 0)],
)
def test_decimal_rows_mean_what_they_say(row, total, count):
    assert td.count(td.Model.from_arrays([row], total, total)) == count


def test_bounds_that_the_rows_imply_need_not_be_declared():
    diamond = td.Model.from_arrays([[1, 1], [1, -1]], -2, 2, lower=None, upper=None)
    assert td.count(diamond) == 13


def test_a_continuous_slack_is_accepted():
    model = td.Model.from_arrays([[1.5, 2, 1]], 4, 4, upper=[3, 3, None])
    assert td.count(replace(model, integer=[True, True, False])) == 6


def test_a_determined_fraction_is_refused_for_being_one():
    half = td.Model.from_arrays([[1, -2]], 0, 0, upper=3, integrality=[1, 0])
    with pytest.raises(td.ModelError, match=r"'x1' is continuous.*whole number"):
        td.sample(half, over=["x1"])


def test_a_row_too_long_to_sum_exactly_is_refused():
    model = td.Model.from_arrays([[10**9 + 1, 10**9 + 3]], None, 10**17, upper=10**9)
    with pytest.raises(td.ModelError, match="'r0' needs more than 15 digits"):
        td.count(model)
